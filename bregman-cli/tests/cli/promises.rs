//! What the manual of the last release promised to scripts. Each list may only grow at its end.

use serde_json::Value;

use crate::support::{Scratch, clean, npy_f64, spelt};

const GENERAL: &str = "json seed threads quiet max-memory";
const READING: &str = "weights drop missing delimiter header row-labels skip decimal encoding";
const OF_A_FIT: &str = "model method converged status objective gradient_norm passes rows \
    total_weight variables names levels options seed notices warnings seconds";
const OF_A_DECOMPOSITION: &str =
    "converged status relative_error passes starts agreeing_starts surplus diverging";

/// Binary, categorical and real tables, an alignment and a tensor.
fn files() -> Scratch {
    let scratch = Scratch::with("bits.csv", clean());
    let level = |row: usize, j: usize, bit: u8| {
        ["lo", "mid", "hi"][(row + j) % 2 + usize::from(bit)].into()
    };
    scratch.write("levels.csv", format!("a,b,c,d\n{}", spelt(",", level)));
    let real = |row: usize, j: usize, bit: u8| {
        let noise = ((row * row * (j + 3) + 7 * j) as f64).sin();
        (2.0 + f64::from(bit) + noise).to_string()
    };
    scratch.write("reals.csv", format!("a,b,c,d\n{}", spelt(",", real)));
    let letter =
        |row: usize, j: usize, bit: u8| ["D", "E", "K"][(row + j) % 2 + usize::from(bit)].into();
    let record = |(row, line)| format!(">s{row}\n{line}\n");
    let records: String = spelt("", letter).lines().enumerate().map(record).collect();
    scratch.write("family.fasta", records);
    let outer = (0..27).map(|at| f64::from((at / 9 + 1) * (at / 3 % 3 + 1) * (at % 3 + 1)));
    scratch.write("cube.npy", npy_f64(&[3, 3, 3], &Vec::from_iter(outer)));
    scratch
}

#[track_caller]
fn has(object: &Value, members: &str) {
    for member in members.split_whitespace() {
        assert!(object.get(member).is_some(), "no {member} in {object}");
    }
}

#[track_caller]
fn starts(scratch: &Scratch, file: &str, columns: &str) {
    let text = scratch.text(file);
    let header = format!("{},", text.lines().next().unwrap());
    assert!(header.starts_with(&format!("{columns},")), "{header}");
}

/// The file has these arrays, with these numbers of entries.
#[track_caller]
fn holds(scratch: &Scratch, arrays: &[(&str, usize)]) {
    for &(name, len) in arrays {
        assert_eq!(scratch.array("m.npz", name).len(), len, "{name}");
    }
    let meta = scratch.meta("m.npz");
    has(&meta, "format_version release arrays model options seed");
    has(&meta["report"], "converged status passes warnings");
}

#[test]
fn every_flag_is_still_offered() {
    let fit = "output edges plot model method generator noise nu score-generator sigma experts \
        expert gaussian-term boost refit early-stop centres width l2 l1 gamma folds nodewise \
        bootstrap errors tol max-passes focus alphabet identity sequence-weights save-weights";
    let features =
        "target classes rank order score unlabeled control matrix-free output project at";
    for (command, own, reading) in [
        ("fit", fit, READING),
        ("show", "edges plot", ""),
        ("eval", "output", READING),
        ("sample", "rows output", ""),
        (
            "compare",
            "test output model methods noise nu max-passes",
            READING,
        ),
        ("ratio", "at output generator centres no-quadratic", READING),
        ("features", features, READING),
        ("cp", "rank symmetric output starts tol max-passes", ""),
    ] {
        let help = Scratch::new()
            .run(&format!("{command} --help"))
            .succeeds()
            .stdout;
        for flag in [own, reading, GENERAL]
            .into_iter()
            .flat_map(str::split_whitespace)
        {
            let offered = help
                .split_whitespace()
                .any(|word| word == format!("--{flag}"));
            assert!(offered, "{command} --{flag}");
        }
    }
}

#[test]
fn every_value_of_an_option_is_still_taken() {
    let methods = "pseudolikelihood ratio-matching probability-flow screening nce density-matching \
        perturbation score-matching denoising";
    for (flag, values) in [
        (
            "model",
            "boltzmann potts gaussian nonnegative experts kernel",
        ),
        ("method", methods),
        (
            "generator",
            "logistic exponential brier kl itakura-saito squared power:0.5",
        ),
        ("noise", "uniform independent gaussian mixture:3"),
        (
            "score-generator",
            "quadratic quartic log-cosh logcosh pseudo-huber",
        ),
        ("expert", "laplace logcosh log-cosh student softplus"),
        ("l1", "0.5 ebic cv"),
        ("l2", "0.5 cv auto"),
        ("nodewise", "and or"),
        ("missing", "drop impute error"),
        ("delimiter", "comma semicolon tab space , ;"),
        ("decimal", "point comma"),
    ] {
        for value in values.split_whitespace() {
            let line = format!("fit absent.csv --{flag} {value}");
            Scratch::new().run(&line).refuses("absent.csv");
        }
    }
}

#[test]
fn a_fit_gives_its_members_arrays_and_columns() {
    let scratch = files();
    let form = [
        ("precision", 16),
        ("linear", 4),
        ("centre", 4),
        ("scale", 4),
    ];
    for (options, arrays, columns) in [
        ("bits.csv", &[("fields", 4), ("couplings", 16)][..], ""),
        ("bits.csv --method nce", &[("log_normalizer", 1)], ""),
        ("levels.csv", &[("fields", 12), ("couplings", 54)], ",norm"),
        (
            "family.fasta --alphabet protein --sequence-weights none",
            &[("fields", 84)],
            ",norm",
        ),
        ("reals.csv", &[&form[..], &[("mean", 4)]].concat(), ""),
        ("reals.csv --model nonnegative", &form, ""),
        (
            "bits.csv --errors",
            &[("coupling_errors", 16)],
            ",standard_error,lower,upper,p_value,p_holm,p_fdr",
        ),
        (
            "reals.csv --bootstrap 100",
            &[("bootstrap_mean", 16), ("bootstrap_frequency", 16)],
            ",bootstrap_mean,bootstrap_error,bootstrap_lower,bootstrap_upper,bootstrap_frequency",
        ),
    ] {
        let line = format!("fit {options} -o m.npz --edges e.csv --json");
        let object = scratch.run(&line).succeeds().json();
        has(&object, OF_A_FIT);
        has(&object, "edges");
        has(&object["strongest_edges"][0], "source target weight");
        has(&object["options"], "method l2 tol max_passes missing");
        holds(&scratch, arrays);
        let meta = scratch.meta("m.npz");
        has(&meta["variables"], "names named");
        has(
            &meta["report"],
            "method objective gradient_norm rows total_weight",
        );
        starts(
            &scratch,
            "e.csv",
            &format!("i,j,source,target,weight{columns}"),
        );
        has(
            &scratch.run("show m.npz --json").succeeds().json(),
            OF_A_FIT,
        );
    }
    scratch
        .run("fit reals.csv --model kernel --centres 5 -o m.npz")
        .succeeds();
    holds(&scratch, &form);
    holds(
        &scratch,
        &[("centres", 20), ("coefficients", 5), ("width", 1)],
    );
    scratch
        .run("fit reals.csv --model experts -o m.npz")
        .succeeds();
    holds(&scratch, &[("filters", 16), ("centre", 4), ("scale", 4)]);
    assert_eq!(scratch.meta("m.npz")["options"]["expert"], "logcosh");
}

#[test]
fn the_other_commands_give_their_members_and_columns() {
    let scratch = files();
    scratch.run("fit bits.csv -o bits.npz").succeeds();
    let ratio = "converged method numerator_rows denominator_rows variables divergence \
        divergence_error overlap effective_rows width kernel_l2 quadratic_l2 objective \
        gradient_norm passes";
    for (line, members, columns) in [
        (
            "eval bits.npz bits.csv -o t.csv",
            "rows variables loss loss_name log_likelihood log_normalizer log_likelihood_error",
            "line,log_density",
        ),
        (
            "sample bits.npz -n 3 -o t.csv",
            "rows variables exact r_hat acceptance_rate",
            "a,b,c,d",
        ),
        (
            "compare bits.csv --methods screening -o t.csv",
            "model variables fitted_rows held_out_rows score methods",
            "method,score,standard_error,difference,difference_error,l2,fit_seconds,\
             tuning_seconds,failure",
        ),
        ("ratio reals.csv reals.csv -o t.csv", ratio, "line,ratio"),
        (
            "features reals.csv --target d --rank 1 --order 1 --project t.csv -o m.npz",
            &format!("rows variables rank order control {OF_A_DECOMPOSITION}"),
            "line,feature_1",
        ),
    ] {
        let object = scratch.run(&format!("{line} --json")).succeeds().json();
        has(&object, members);
        has(&object, "notices warnings seconds");
        starts(&scratch, "t.csv", columns);
    }
    holds(
        &scratch,
        &[("directions", 3), ("weights", 1), ("moment_1", 3)],
    );
    let object = scratch
        .run("cp cube.npy --rank 1 -o m.npz --json")
        .succeeds()
        .json();
    has(
        &object,
        &format!("shape rank symmetric weights {OF_A_DECOMPOSITION}"),
    );
    holds(
        &scratch,
        &[("weights", 1), ("factor_0", 3), ("factor_2", 3)],
    );
}

#[test]
fn each_exit_status_keeps_its_meaning() {
    let scratch = files();
    scratch.run("fit absent.csv").exits(1);
    scratch.run("fit bits.csv --unheard-of").exits(2);
    scratch.run("fit bits.csv --nu 3").exits(2);
    scratch
        .run("fit bits.csv --l2 1 --max-passes 1 --edges e.csv")
        .exits(3);
    assert!(
        scratch
            .text("e.csv")
            .lines()
            .skip(1)
            .all(|row| row.ends_with(",false"))
    );
}

/// The manual's Rust fragments, word for word. Its whole programs are doctests.
#[test]
fn the_fragments_of_the_manual_run() -> Result<(), Box<dyn std::error::Error>> {
    use bregman_core::Samples;
    use bregman_estimators::{Boosting, DensityRatio, Estimator, ScoreMatching, Tuning};
    use bregman_models::{Expert, Experts, Gaussian, Kernels, Sample};

    let draw = |seed| {
        Gaussian::standard(4)?
            .sample(200, seed)
            .map(|draws| draws.samples)
    };
    let (train, test) = (draw(1)?, draw(2)?);
    let (columns, values) = (4, train.rows().reals().to_vec());

    let data = Samples::real(columns, values)?;
    let fit = Estimator::new(ScoreMatching::new()).fit(Gaussian::standard(columns)?, &data)?;
    let graph = fit.into_converged()?.partial_correlations();
    assert!(graph[1].abs() < 0.25);

    let start = Kernels::drawn(&data, 100, 0)?;
    let chosen = Estimator::new(ScoreMatching::new()).select_l2(
        start,
        &data,
        &Tuning::cross_validation(5),
    )?;
    assert!(chosen.fit().converged());

    let (numerator, denominator) = (&train, &test);
    let fit = DensityRatio::new().fit(numerator, denominator)?;
    assert_eq!(fit.ratios(denominator)?.len(), 200);
    assert!(fit.divergence().abs() < 0.05, "{fit}");

    let noise = bregman_noise::Gaussian::fit(&train)?;
    let start = Experts::random(Expert::Laplace, 4, 12, 0)?;
    let boosted = Boosting::new(noise)
        .step(2)
        .held_out(test)
        .fit(start, &train)?;
    assert!((1..=6).contains(&boosted.stages().len()), "{boosted}");
    Ok(())
}
