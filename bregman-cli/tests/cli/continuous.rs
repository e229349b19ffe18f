//! The Gaussian, non-negative and expert families.

use bregman_core::Samples;
use bregman_models::{Expert, Experts, Gaussian, NonNegative, Sample};

use crate::support::{Scratch, fixture};

const PRECISION: [f64; 9] = [2.0, -1.0, 0.0, -1.0, 2.0, 0.5, 0.0, 0.5, 1.0];

fn normal(rows: usize) -> Samples {
    Gaussian::new(&[1.0, -2.0, 0.0], &PRECISION)
        .unwrap()
        .sample(rows, 0)
        .unwrap()
        .samples
}

fn positive(rows: usize) -> Samples {
    NonNegative::new(&[1.0, 0.5, 1.0], &PRECISION)
        .unwrap()
        .sample(rows, 0)
        .unwrap()
        .samples
}

fn mixed(kind: Expert, rows: usize) -> Samples {
    Experts::new(kind, 3, &PRECISION)
        .unwrap()
        .sample(rows, 0)
        .unwrap()
        .samples
}

/// A table with the header `a,b,c`, whose rows are `change`d.
fn csv(rows: &Samples, change: impl Fn(&[f64]) -> [f64; 3]) -> String {
    let line = |[a, b, c]: [f64; 3]| format!("{a:e},{b:e},{c:e}\n");
    "a,b,c\n".to_owned()
        + &rows
            .rows()
            .real_rows()
            .map(change)
            .map(line)
            .collect::<String>()
}

fn folder(rows: &Samples) -> Scratch {
    Scratch::with("d.csv", csv(rows, |x| [x[0], x[1], x[2]]))
}

fn number(scratch: &Scratch, line: &str, member: &str) -> f64 {
    scratch.run(&format!("{line} --json")).succeeds().json()[member]
        .as_f64()
        .unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(
        close && found.len() == expected.len(),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn numbers_get_the_gaussian_closed_form_and_its_exact_likelihood() {
    use bregman_core::Noise;

    let (data, scratch) = (normal(300), folder(&normal(300)));
    let closed = bregman_noise::Gaussian::fit(&data).unwrap();
    scratch
        .run("fit d.csv -o m.npz --edges e.csv")
        .succeeds()
        .prints("Gaussian")
        .prints("partial correlations");
    let k = closed.precision();
    assert_close(&scratch.array("m.npz", "precision"), &k, 1e-12);
    assert_close(&scratch.array("m.npz", "mean"), closed.mean(), 1e-12);
    let strongest = scratch
        .text("e.csv")
        .lines()
        .nth(1)
        .unwrap()
        .strip_prefix("1,2,a,b,")
        .unwrap()
        .parse()
        .unwrap();
    assert_close(&[strongest], &[-k[1] / (k[0] * k[4]).sqrt()], 1e-12);
    let likelihood = data.mean(&closed.log_densities(&data).unwrap()).unwrap();
    scratch.write(
        "turned.csv",
        csv(&data, |x| [x[2], x[0], x[1]]).replace("a,b,c", "c,a,b"),
    );
    assert_close(
        &[number(&scratch, "eval m.npz turned.csv", "log_likelihood")],
        &[likelihood],
        1e-12,
    );
}

#[test]
fn every_suitable_method_reaches_nearly_the_same_likelihood() {
    let methods = [
        "score-matching --score-generator pseudo-huber",
        "perturbation",
        "nce --nu 3 --noise gaussian",
        "density-matching --nu 3 --noise mixture:2",
        "denoising",
    ];
    for (model, rows) in [
        ("gaussian", normal(1500)),
        ("nonnegative", positive(1500)),
        ("experts", mixed(Expert::LogCosh, 1500)),
    ] {
        let scratch = folder(&rows);
        let likelihood = |method: &str| {
            scratch
                .run(&format!(
                    "fit d.csv -o m.npz --model {model} --method {method}"
                ))
                .succeeds();
            number(&scratch, "eval m.npz d.csv", "log_likelihood")
        };
        let plain = likelihood("score-matching");
        // Eq. 21 runs away on so few rows of experts, and denoising needs all of space.
        let suitable = match model {
            "experts" => 1..5,
            "nonnegative" => 0..4,
            _ => 0..5,
        };
        for method in &methods[suitable] {
            assert_close(&[likelihood(method)], &[plain], 0.08);
        }
    }
}

#[test]
fn saved_models_score_their_training_data_as_the_fit_did_and_draw_rows() {
    let cases = [
        ("gaussian", normal(400), true),
        ("nonnegative", positive(800), false),
        (
            "experts --expert student",
            mixed(Expert::Student, 800),
            true,
        ),
        (
            "experts --expert softplus --experts 1 --l2 1",
            normal(400),
            false,
        ),
    ];
    for (model, rows, exact) in cases {
        let scratch = Scratch::with("d.csv", csv(&rows, |x| [1e-8 * x[0], x[1], 1e8 * x[2]]));
        let objective = number(
            &scratch,
            &format!("fit d.csv -o m.npz --model {model}"),
            "objective",
        );
        let (member, sign) = match model.starts_with("experts") {
            true => ("log_likelihood", -1.0),
            false => ("loss", 1.0),
        };
        // The objective of NCE is not a mean over the data alone.
        if !model.contains("softplus") {
            let found = sign * number(&scratch, "eval m.npz d.csv", member);
            assert_close(&[found], &[objective], 1e-10);
        }
        let drawn = scratch
            .run("sample m.npz -n 2000 -o s.csv --json")
            .succeeds()
            .json();
        assert_eq!(
            (drawn["exact"] == true, drawn["acceptance_rate"].is_null()),
            (exact, exact)
        );
        let [own, data] = ["s", "d"].map(|file| {
            number(
                &scratch,
                &format!("eval m.npz {file}.csv"),
                "log_likelihood",
            )
        });
        assert_close(&[own], &[data], 0.2);
    }
}

#[test]
fn units_and_row_weights_do_not_change_the_graph() {
    let rows = positive(400);
    let edges = |table: String, options: &str| -> Vec<f64> {
        let run = Scratch::with("d.csv", table)
            .run(&format!("fit d.csv --json {options}"))
            .succeeds()
            .json();
        run["strongest_edges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|edge| edge["weight"].as_f64().unwrap())
            .collect()
    };
    let plain = csv(&rows, |x| [x[0], x[1], x[2]]);
    for options in [
        "--l2 3",
        "--model nonnegative",
        "--method nce --nu 2 --noise gaussian",
        "--method denoising",
    ] {
        let scaled = csv(&rows, |x| [1e8 * x[0], 1e-8 * x[1], x[2]]);
        assert_close(
            &edges(scaled, options),
            &edges(plain.clone(), options),
            1e-7,
        );
        let doubled = plain.clone() + &plain["a,b,c\n".len()..];
        let weighted = plain.replace('\n', ",2\n").replacen(",2", ",w", 1);
        assert_close(
            &edges(weighted, &format!("{options} --weights w")),
            &edges(doubled, options),
            1e-7,
        );
    }
}

#[test]
fn laplace_experts_by_nce_estimate_ln_z() {
    let scratch = folder(&mixed(Expert::Laplace, 1500));
    let fit = scratch
        .run("fit d.csv -o m.npz --model experts --expert laplace --nu 10 --json")
        .succeeds()
        .json();
    assert_eq!(fit["options"]["method"], "nce");
    let exact = number(&scratch, "eval m.npz d.csv", "log_normalizer");
    assert_close(&scratch.array("m.npz", "log_normalizer"), &[exact], 0.05);
}

#[test]
fn wrong_pairings_say_what_to_try() {
    let scratch = folder(&normal(50));
    for (options, status, phrase) in [
        ("--model nonnegative", 1, "line 2, column"),
        (
            "--model experts --expert laplace --method score-matching",
            1,
            "kink",
        ),
        (
            "--method density-matching --generator itakura-saito",
            1,
            "try the KL",
        ),
        ("--method pseudolikelihood", 2, "needs discrete columns"),
        ("--method nce --noise uniform", 2, "use gaussian"),
        ("--sigma 0.5", 2, "--method denoising"),
        ("--experts 2", 2, "--model experts"),
        ("--model experts --experts 2", 2, "--gaussian-term"),
        ("--model experts --experts 100000000000", 1, "--max-memory"),
    ] {
        scratch
            .run(&format!("fit d.csv {options}"))
            .exits(status)
            .says(phrase);
    }
    Scratch::with("d.csv", crate::support::clean())
        .run("fit d.csv --method denoising")
        .exits(2)
        .says("real columns");
}

#[test]
fn degenerate_tables_get_a_model_or_a_plain_reason() {
    let rows = normal(60);
    let scratch = Scratch::with("copy.csv", csv(&rows, |x| [x[0], x[1], 2.0 * x[0]]));
    scratch
        .run("fit copy.csv -o m.npz")
        .exits(3)
        .says("column c is a linear function of column a");
    scratch.run("show m.npz").prints("no finite estimate");
    scratch.run("fit copy.csv --l2 5").succeeds();
    scratch
        .run("fit copy.csv --method nce")
        .refuses("column \"c\"");
    scratch.write("constant.csv", csv(&rows, |x| [x[0], 7.0, x[1]]));
    assert_eq!(
        scratch
            .run("fit constant.csv --json")
            .succeeds()
            .says("column b is constant")
            .json()["edges"],
        1
    );
    scratch.write("wide.csv", csv(&normal(2), |x| [x[0], x[1], x[2]]));
    scratch
        .run("fit wide.csv --model gaussian")
        .exits(3)
        .says("use a penalty");
    scratch.write("huge.csv", csv(&rows, |x| [x[0], 1e200 * x[1], x[2]]));
    scratch
        .run("fit huge.csv")
        .refuses("between 1e-100 and 1e100");
    scratch.run("fit constant.csv -o m.npz").succeeds();
    scratch.run("eval m.npz huge.csv").refuses("overflows");
}

#[test]
fn a_fit_that_is_no_distribution_is_marked_and_not_sampled() {
    let scratch = Scratch::with(
        "d.csv",
        csv(&normal(2000), |x| {
            [x[0], x[1], x[2]].map(|x| (1.5 * x).exp())
        }),
    );
    scratch
        .run("fit d.csv --model nonnegative -o m.npz")
        .exits(3)
        .says("no distribution");
    scratch
        .run("sample m.npz -n 5 -o s.csv")
        .refuses("no distribution");
    assert!(
        scratch
            .run("eval m.npz d.csv --json")
            .json()
            .get("log_likelihood")
            .is_none()
    );
}

#[test]
fn version_1_files_still_mean_the_same() {
    for (model, loss) in [
        ("gaussian", -1.378_865_167_012),
        ("nonnegative", -2.336_127_324_517),
        ("experts", -0.905_614_269_253),
    ] {
        let scratch = Scratch::with("m.npz", fixture(&format!("{model}-v1.npz")));
        scratch.write("d.csv", "a,b,c\n0.5,1.5,1\n2,0.25,0.75\n");
        assert_close(
            &[number(&scratch, "eval m.npz d.csv", "loss")],
            &[loss],
            1e-9,
        );
    }
}
