//! Whether a model is like its data: `check`, the check in `fit`, and the verdicts of the chains.

use serde_json::Value;

use crate::support::{Scratch, survey};

/// Twenty cells with a common input, of which 4.9% fire. Pseudolikelihood makes that 56%.
const COMMON_INPUT: &[u8] = include_bytes!("../cases/common_input_20.csv.gz");
const RATE: f64 = 0.0491;

fn figure(object: &Value, name: &str) -> f64 {
    object[name].as_f64().unwrap()
}

/// The share of ones in a table that `sample` wrote.
fn rate(scratch: &Scratch, file: &str) -> f64 {
    let text = scratch.text(file);
    let rows = text.lines().filter(|line| line.starts_with(['0', '1']));
    let cells = Vec::from_iter(rows.flat_map(|line| line.split(',')));
    cells.iter().filter(|&&cell| cell == "1").count() as f64 / cells.len() as f64
}

/// Rows of 30 columns, of which a quarter are mostly ones and the rest mostly zeros.
fn two_camps() -> String {
    let mut state = 1u64;
    let mut noisy = || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33).is_multiple_of(10)
    };
    let mut cell = |high: bool| u8::from(high != noisy()).to_string();
    let row =
        |row: usize| Vec::from_iter((0..30).map(|_| cell(row.is_multiple_of(4)))).join(",") + "\n";
    (0..600).map(row).collect()
}

#[test]
fn a_default_fit_that_is_unlike_its_data_goes_on_to_maximum_likelihood() {
    let scratch = Scratch::with("d.csv.gz", COMMON_INPUT);
    let fit = scratch
        .run("fit d.csv.gz --l2 1 -o m.npz --json")
        .succeeds();
    let fit = fit.says("goes on to maximum likelihood").json();
    assert!(fit["options"]["method"] == "likelihood" && fit["mismatch"].is_null());
    assert!(
        fit["instead_of"]
            .as_str()
            .unwrap()
            .starts_with("pseudolikelihood")
    );
    scratch.run("sample m.npz -n 10000 -o s.csv").succeeds();
    assert!((rate(&scratch, "s.csv") / RATE - 1.0).abs() < 0.05);

    let check = scratch
        .run("check m.npz d.csv.gz --json --plot c.svg")
        .succeeds()
        .json();
    assert!(figure(&check, "mean_error") < 0.006 && check["mismatch"].is_null());
    assert!(scratch.text("c.svg").contains("no gross mismatch"));
}

#[test]
fn likelihood_gives_covariances_as_good_as_a_resample() {
    let scratch = Scratch::with("d.csv.gz", COMMON_INPUT);
    scratch
        .run("fit d.csv.gz --method likelihood --l2 1 -o m.npz")
        .succeeds();
    let check = scratch.run("check m.npz d.csv.gz --json").succeeds().json();
    assert!(figure(&check, "correlation_r") > figure(&check, "resample_r"));
}

#[test]
fn a_stated_method_keeps_its_estimate_and_its_samples_are_marked() {
    let scratch = Scratch::with("d.csv.gz", COMMON_INPUT);
    let line = "fit d.csv.gz --method pseudolikelihood --l2 1 --json";
    let fit = scratch.run(&format!("{line} -o m.npz")).succeeds();
    let fit = fit.says("grossly unlike its data").json();
    assert!(
        fit["mismatch"]
            .as_str()
            .unwrap()
            .contains("0.049 in the data")
    );
    let unchecked = scratch.run(&format!("{line} --no-check")).succeeds().json();
    assert!(unchecked["mismatch"].is_null() && unchecked["objective"] == fit["objective"]);

    scratch
        .run("sample m.npz -n 2000 -o s.csv")
        .exits(3)
        .says("--method likelihood");
    assert!(rate(&scratch, "s.csv") > 0.5);
    let check = scratch.run("check m.npz d.csv.gz --draws 2000").succeeds();
    check.prints("unlike the data: the overall rate");

    let sparse = scratch.run("fit d.csv.gz --l1 1 --json").succeeds().json();
    assert!(sparse["options"]["method"] == "pseudolikelihood" && sparse["mismatch"].is_string());
}

#[test]
fn a_model_that_is_like_its_data_is_left_alone() {
    let scratch = Scratch::with("d.csv", survey());
    let fit = scratch.run("fit d.csv -o m.npz --json").succeeds().json();
    assert!(fit["options"]["method"] == "pseudolikelihood" && fit["mismatch"].is_null());
    let check = scratch.run("check m.npz d.csv --json").succeeds().json();
    assert!(figure(&check, "mean_error") < 0.02 && figure(&check, "correlation_r") > 0.95);
}

#[test]
fn chains_fit_sample_and_normalise_a_model_of_two_modes() {
    let scratch = Scratch::with("d.csv", two_camps());
    scratch
        .run("fit d.csv --method likelihood --l2 20 -o m.npz")
        .succeeds();
    assert!(scratch.array("m.npz", "typical_rows").len() >= 60);
    let drawn = scratch
        .run("sample m.npz -n 2000 -o s.csv --effort 0.2 --json")
        .succeeds()
        .json();
    assert!(figure(&drawn, "effective_chains") > 500.0);
    assert!((rate(&scratch, "s.csv") - 0.3).abs() < 0.03);
    // The table's own law has an entropy of 10.3 nats.
    let scored = scratch
        .run("eval m.npz d.csv --effort 0.2 --json")
        .succeeds()
        .json();
    assert!((figure(&scored, "log_likelihood") + 10.3).abs() < 0.5);
    scratch
        .run("fit d.csv --method likelihood --l2 20 --errors")
        .says("bootstrap");
}

#[test]
fn a_temperature_sharpens_or_flattens_the_draws() {
    let scratch = Scratch::with(
        "d.csv",
        "a,b\n".to_owned() + &"0,0\n0,0\n0,0\n0,1\n1,0\n1,1\n".repeat(50),
    );
    scratch.run("fit d.csv --l2 0 -o m.npz").succeeds();
    for temperature in [0.5, 2.0] {
        let line = format!("sample m.npz -n 20000 -o s.csv --temperature {temperature}");
        scratch.run(&line).succeeds();
        let exact = 2.0 / (3f64.powf(1.0 / temperature) + 3.0);
        assert!((rate(&scratch, "s.csv") - exact).abs() < 0.01);
    }
    scratch
        .run("sample m.npz -n 5 -o s.csv --temperature 0")
        .exits(2);
}

#[test]
fn chains_that_cannot_be_trusted_end_with_status_3() {
    // An all but unpenalised fit to fewer rows than columns is a glass.
    let mut state = 7u64;
    let mut bit = |_| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 63).to_string()
    };
    let table: String = (0..60)
        .map(|_| Vec::from_iter((0..100).map(&mut bit)).join(",") + "\n")
        .collect();
    let scratch = Scratch::with("d.csv", table);
    scratch
        .run("fit d.csv --l2 0.01 --no-check -o m.npz")
        .succeeds();
    scratch
        .run("sample m.npz -n 10 -o s.csv --effort 0.01")
        .exits(3)
        .says("--effort");
    scratch
        .run("eval m.npz d.csv --effort 0.01")
        .exits(3)
        .says("poorly estimated");
    assert!(scratch.text("s.csv").lines().count() >= 10);
}

#[test]
fn compare_does_not_rank_a_model_that_is_unlike_its_data() {
    // Copies of the rows lead cross-validation to a weak penalty.
    let scratch = Scratch::with("d.csv.gz", COMMON_INPUT.repeat(8));
    let line = "compare d.csv.gz --methods pseudolikelihood,likelihood --json";
    let methods = &scratch.run(line).succeeds().json()["methods"];
    assert_eq!(methods[0]["method"], "likelihood");
    assert!(
        methods[1]["failure"]
            .as_str()
            .unwrap()
            .contains("grossly unlike")
    );
}
