//! Penalties that the data choose: the default one, and EBIC on short tables.

use std::fs;
use std::path::Path;

use crate::support::{Scratch, survey};

const ISING_FIT: &str = "fit data --l1 ebic --nodewise and --json -o m.npz";

fn case(name: &str) -> Scratch {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    Scratch::with("data", fs::read(folder.join(name)).unwrap())
}

#[test]
fn the_default_penalty_gives_the_fit_of_the_number_that_it_reports() {
    let scratch = Scratch::with("data", survey());
    for options in [
        "",
        "--model potts",
        "--method ratio-matching",
        "--method nce --noise independent --nu 2",
        "--nodewise and",
        "--bootstrap 50",
    ] {
        let fit = |more: &str| {
            let line = format!("fit data --json --edges e.csv {options} {more}");
            (scratch.run(&line).succeeds().json(), scratch.text("e.csv"))
        };
        let (chosen, edges) = fit("");
        assert_eq!(chosen["options"]["l2"], "auto", "{options}");
        let (stated, same) = fit(&format!("--l2 {}", chosen["chosen_l2"]));
        assert!(stated["chosen_l2"].is_null());
        assert_eq!(edges, same, "{options}");
    }
}

#[test]
fn the_default_penalty_predicts_better_than_a_weak_one_from_few_rows() {
    let lines: Vec<String> = survey().lines().map(|line| format!("{line}\n")).collect();
    let scratch = Scratch::with("few", lines[..16].concat());
    scratch.write("all", survey());
    let [default, weak] = ["", "--l2 0.1"].map(|options| {
        let line = format!("fit few -o m.npz {options}");
        scratch.run(&line).succeeds();
        let scored = scratch.run("eval m.npz all --json").succeeds().json();
        scored["loss"].as_f64().unwrap()
    });
    assert!(default < 0.85 * weak, "{default} against {weak}");
}

#[test]
fn real_columns_take_an_automatic_penalty_on_request() {
    let line = "fit data --l2 auto --json";
    let report = case("noise_10x12.csv").run(line).succeeds().json();
    assert!(report["chosen_l2"].as_f64().unwrap() > 10.0, "{report}");
}

#[test]
fn ebic_keeps_no_edge_of_short_noise() {
    for options in ["", "--l2 1"] {
        let line = format!("fit data --l1 ebic --json {options}");
        let report = case("noise_10x12.csv").run(&line).succeeds().json();
        assert_eq!(report["edges"], 0, "{options}");
    }
}

/// The edges and the sum of their sizes are those of `peers/nodewise.R` with `thresh = 1e-11`.
#[test]
fn node_wise_ebic_is_isingfit_on_short_tables() {
    for (name, edges, strength) in [
        ("isingfit_constant_columns.csv", 7, 5.44),
        ("isingfit_walk_stops_early.csv", 14, 20.89),
        ("ebic_walk.csv", 54, 34.72),
        ("slopes_that_leave.csv", 5, 30.36),
    ] {
        let scratch = case(name);
        let report = scratch.run(ISING_FIT).succeeds().json();
        assert_eq!(report["edges"], edges, "{name}");
        let couplings = scratch.array("m.npz", "couplings");
        let found: f64 = couplings.iter().map(|weight| 0.5 * weight.abs()).sum();
        assert!((found / strength - 1.0).abs() < 2e-3, "{name}: {found}");
        if name == "ebic_walk.csv" {
            assert!((couplings[8 * 18 + 16] - 0.656).abs() < 2e-3);
        }
    }
}

#[test]
fn a_value_that_occurs_once_makes_no_edge_and_is_named() {
    let run = case("singleton.csv").run(ISING_FIT).succeeds();
    let run = run
        .says("rare1 occurs only once")
        .says("rare2 occurs only once");
    assert_eq!(run.json()["edges"], 0);
}
