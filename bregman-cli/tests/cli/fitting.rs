//! `fit` finds the right model, and says when it has not.

use approx::assert_abs_diff_eq;

use crate::support::*;

/// The couplings of the model that `examples/survey.csv` was drawn from. The rest are zero.
const SURVEY_COUPLINGS: [(usize, usize, f64); 9] = [
    (0, 1, 2.0),
    (0, 3, 1.0),
    (0, 7, 1.4),
    (1, 2, 1.2),
    (1, 5, -1.2),
    (2, 3, 1.6),
    (2, 6, -1.4),
    (3, 4, 1.2),
    (5, 6, 1.0),
];

const METHODS: [&str; 7] = [
    "pseudolikelihood",
    "ratio-matching",
    "probability-flow",
    "screening",
    "nce",
    "density-matching",
    "perturbation",
];

/// A 2×2 table with the odds ratio 6, as counts.
const COUNTS: &str = "a,b,n\n0,0,30000\n0,1,10000\n1,0,20000\n1,1,40000\n";

#[test]
fn the_survey_gives_back_its_network() {
    let found = parameters(survey(), "").0;
    for (i, j) in (0..8).flat_map(|i| (0..8).map(move |j| (i, j))) {
        let edge = SURVEY_COUPLINGS
            .iter()
            .find(|e| (e.0, e.1) == (i.min(j), i.max(j)));
        assert_abs_diff_eq!(
            found[8 + 8 * i + j],
            edge.map_or(0.0, |e| e.2),
            epsilon = 0.5
        );
    }
}

#[test]
fn every_method_finds_the_log_odds_ratio() {
    let expected = [
        (2.0f64 / 3.0).ln(),
        -(3f64.ln()),
        0.0,
        6f64.ln(),
        6f64.ln(),
        0.0,
    ];
    let generators = "logistic exponential brier kl itakura-saito squared power:0.3".split(' ');
    let noises = ["uniform", "independent", "mixture:2"];
    let variants = (METHODS.into_iter().map(String::from))
        .chain(generators.map(|name| format!("nce --generator {name}")))
        .chain(noises.map(|name| format!("nce --noise {name} --nu 20")))
        .chain(["perturbation --generator brier".into()]);
    for method in variants {
        let (found, run) = parameters(COUNTS, &format!("--weights n --l2 0 --method {method}"));
        assert_abs_diff_eq!(found[..], expected[..], epsilon = 0.02);
        let estimate = run.json()["log_normalizer"].as_f64();
        assert_eq!(
            estimate.is_some(),
            method.starts_with("nce") || method.starts_with("dens")
        );
        assert!(
            estimate.is_none_or(|z| (z - (10.0f64 / 3.0).ln()).abs() < 0.02),
            "{method}"
        );
    }
}

#[test]
fn the_reported_objective_is_the_documented_one() {
    let (found, run) = parameters(clean(), "--l2 3");
    let (fields, couplings) = found.split_at(4);
    let mut total = 3.0 * couplings.iter().map(|j| j * j).sum::<f64>() / 2.0;
    for row in bits() {
        for (site, &bit) in row.iter().enumerate() {
            let input = (0..4).map(|j| couplings[4 * site + j] * f64::from(row[j]));
            let logit = fields[site] + input.sum::<f64>();
            total += logit.exp().ln_1p() - f64::from(bit) * logit;
        }
    }
    let report = run.json();
    assert_abs_diff_eq!(
        report["objective"].as_f64().unwrap(),
        total / 120.0,
        epsilon = 1e-6
    );
    assert!(report["gradient_norm"].as_f64().unwrap() < 1e-5);
    assert!(report["converged"] == true && report["rows"] == 120 && report["variables"] == 4);
    assert!(
        report["passes"].is_u64() && report["seconds"].is_f64() && report["warnings"].is_array()
    );
}

#[test]
fn edges_are_listed_strongest_first() {
    let scratch = Scratch::with("t.csv", survey());
    scratch
        .run("fit t.csv -o m.npz --edges e.csv")
        .succeeds()
        .prints("poor_sleep  tired");
    let (text, couplings) = (scratch.text("e.csv"), scratch.array("m.npz", "couplings"));
    assert!(text.starts_with("i,j,source,target,weight\n1,2,poor_sleep,tired,"));
    let mut sizes = Vec::new();
    for line in text.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let [i, j] = [0, 1].map(|at| cells[at].parse::<usize>().unwrap() - 1);
        assert!(i < j && cells[4].parse() == Ok(couplings[8 * i + j]));
        sizes.push(couplings[8 * i + j].abs());
    }
    assert!(sizes.len() == 28 && sizes.is_sorted_by(|a, b| a >= b));
}

#[test]
fn a_constant_column_is_named_and_kept() {
    let expected = parameters(clean(), "--l2 1").0;
    let (found, run) = parameters(
        format!("a,b,c,d,flat\n{}", body().replace('\n', ",1\n")),
        "--l2 1",
    );
    assert_eq!(run.json()["levels"][4], serde_json::json!(["0", "1"]));
    run.says("flat is constant").prints("flat is constant");
    assert!(found[4].is_finite() && found[4] > 3.0);
    for (i, row) in found[5..].chunks(5).take(4).enumerate() {
        assert_abs_diff_eq!(row[..4], expected[4 + 4 * i..][..4], epsilon = 1e-3);
        assert_eq!(row[4], 0.0);
    }
}

#[test]
fn dependent_columns_have_no_unpenalised_estimate() {
    for flip in [0, 1] {
        let line = |row: &Vec<u8>| format!("{},{},{}\n", row[0], row[1], row[1] ^ flip);
        let rows: String = bits().iter().map(line).collect();
        let scratch = Scratch::with("t.csv", format!("a,left,right\n{rows}"));
        for method in METHODS {
            let run = scratch
                .run(&format!("fit t.csv --l2 0 --json --method {method}"))
                .exits(3);
            assert_eq!(
                run.says("left and right").says("no finite estimate").json()["converged"],
                false
            );
        }
        scratch.run("fit t.csv").succeeds();
    }
}

#[test]
fn an_unfinished_fit_is_written_and_marked() {
    let scratch = Scratch::with("t.csv", survey());
    let run = scratch.run("fit t.csv --max-passes 2 -o m.npz --edges e.csv --quiet");
    assert_eq!(run.exits(3).says("not converged").stdout, "");
    assert_eq!(scratch.meta("m.npz")["report"]["converged"], false);
    assert!(
        scratch
            .text("e.csv")
            .lines()
            .skip(1)
            .all(|line| line.ends_with(",false"))
    );
    scratch.run("show m.npz").exits(3).prints("not converged");
    scratch
        .run("eval m.npz t.csv")
        .succeeds()
        .says("not converged");
}

#[test]
fn degenerate_tables_give_a_finite_model() {
    for table in [
        "0,1,1\n",
        "a\n1\n0\n",
        "a,b\n1,1\n1,1\n",
        "0,1,1,0,1,0\n1,0,1,1,0,0\n",
    ] {
        for method in METHODS {
            let scratch = Scratch::with("t.csv", table);
            let run = scratch.run(&format!(
                "fit t.csv -o m.npz --model boltzmann --method {method}"
            ));
            assert!(matches!(run.status, Some(0 | 3)), "{table:?} {run:?}");
            assert!(
                scratch
                    .array("m.npz", "fields")
                    .iter()
                    .all(|field| field.is_finite())
            );
        }
    }
}

#[test]
fn a_seed_gives_the_same_bits_on_any_thread_count() {
    // Wide enough for Markov chains and annealing, and long enough for many shards.
    let survey = survey();
    let lines: Vec<&str> = survey.lines().skip(1).collect();
    let join = |row: usize| {
        [1, 3, 7, 11]
            .map(|step| lines[(row * step + step) % 1000])
            .join(",")
            + "\n"
    };
    let scratch = Scratch::with("t.csv", (0..1000).map(join).collect::<String>());
    let output = |command: &str, options: &str| {
        scratch
            .run(&format!("{command} -o out {options}"))
            .succeeds();
        scratch.bytes("out")
    };
    scratch.write("m.npz", output("fit t.csv", ""));
    for command in [
        "fit t.csv",
        "fit t.csv --method nce --nu 3",
        "sample m.npz -n 2000",
        "eval m.npz t.csv",
    ] {
        let single = output(command, "--seed 7 --threads 1");
        assert!(
            output(command, "--seed 7 --threads 2") == single,
            "{command}"
        );
        assert!(
            output(command, "--seed 7 --threads 5") == single,
            "{command}"
        );
        assert!(output(command, "--seed 8") != single, "{command}");
    }
}

#[test]
fn quiet_is_silent_and_every_command_has_an_example() {
    let scratch = Scratch::with("t.csv", body());
    let run = scratch.run("fit t.csv --quiet").succeeds();
    assert_eq!(run.stdout + &run.stderr, "");
    let help = scratch.run("--help").succeeds().stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines();
    let commands = listed.map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        let example = format!("\n  bregman {command} ");
        scratch
            .run(&format!("{command} --help"))
            .succeeds()
            .prints(&example);
    }
}
