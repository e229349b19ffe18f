//! Tables on which naive errors and intervals mislead.

use crate::inference::column;
use crate::support::{Scratch, fixture, survey};

fn edges(scratch: &Scratch, line: &str) -> String {
    scratch.run(&format!("{line} --edges e.csv")).succeeds();
    scratch.text("e.csv")
}

fn assert_close(found: &str, expected: &str, name: &str, tolerance: f64) {
    let (found, expected) = (column(found, name), column(expected, name));
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!(
            (a - b).abs() <= tolerance * b.abs(),
            "{name}: {a} against {b}"
        );
    }
}

#[test]
fn independent_columns_have_no_significant_edge() {
    for table in [
        &include_bytes!("../cases/noise_50x20.csv")[..],
        include_bytes!("../cases/noise_binary_100x20.csv"),
    ] {
        let run = Scratch::with("t.csv", table).run("fit t.csv --errors");
        run.succeeds().prints(" 0 of 190 edges at 5%");
    }
}

#[test]
fn gaps_widen_the_errors_but_less_than_dropping_their_rows() {
    let blanked = |(row, line): (usize, &str)| {
        let mut cells = Vec::from_iter(line.split(','));
        cells[row % 8] = if row % 3 == 0 { cells[row % 8] } else { "" };
        cells.join(",") + "\n"
    };
    let scratch = Scratch::with("whole.csv", survey());
    let table = String::from_iter(survey().lines().enumerate().map(blanked));
    scratch.write("gaps.csv", table);
    let [whole, kept, dropped] = ["whole.csv", "gaps.csv", "gaps.csv --missing drop"].map(|data| {
        let listed = edges(&scratch, &format!("fit {data} --errors"));
        column(&listed, "standard_error").iter().sum::<f64>()
    });
    // A sixth of the rows lack one of an edge's columns, and two thirds lack some column.
    assert!((1.07..1.25).contains(&(kept / whole)), "{kept} {whole}");
    assert!(dropped > 1.6 * whole, "{dropped} {whole}");
}

#[test]
fn too_few_rows_give_no_tests() {
    let lines = include_str!("../cases/noise_50x20.csv").lines().take(16);
    let scratch = Scratch::with("t.csv", lines.collect::<Vec<_>>().join("\n"));
    let run = scratch.run("fit t.csv --l2 5 --errors").succeeds();
    run.says("no standard error for 190 edges").says("too few");
}

#[test]
fn survey_weights_are_no_counts() {
    let scratch = Scratch::with("t.csv", include_str!("../cases/survey_weights.csv"));
    for line in ["fit --errors", "fit --bootstrap 50", "compare"] {
        let run = scratch.run(&format!("{line} t.csv --weights wt"));
        run.refuses("--sampling-weights");
    }
}

#[test]
fn a_column_of_one_odd_value_is_named_and_has_no_intervals() {
    let scratch = Scratch::with("t.csv", include_str!("../cases/one_nonzero.csv"));
    let line = "fit t.csv --model gaussian --bootstrap 200 --json -o m.npz --edges a.csv";
    let json = scratch.run(line).succeeds().says("\"x3\" in ").json();
    assert!((55..90).contains(&json["resamples_lacking_a_level"].as_u64().unwrap()));
    let listed = edges(&scratch, "show m.npz");
    for name in ["weight", "bootstrap_error"] {
        assert_close(&listed, &scratch.text("a.csv"), name, 1e-12);
    }
    for (j, lower) in column(&listed, "j")
        .iter()
        .zip(column(&listed, "bootstrap_lower"))
    {
        assert_eq!(lower.is_nan(), *j == 3.0);
    }
}

#[test]
fn a_few_resamples_give_no_interval() {
    let scratch = Scratch::with("s.csv", survey());
    let run = scratch.run("fit s.csv --bootstrap 5 --json").succeeds();
    let json = run.says("at least 40").json();
    assert!(json["strongest_edges"][0]["bootstrap_lower"].is_null());
}

#[test]
fn a_strong_penalty_changes_no_test() {
    let scratch = Scratch::with("s.csv", survey());
    let [weak, strong] =
        [0, 200].map(|l2| edges(&scratch, &format!("fit s.csv --errors --l2 {l2}")));
    let first = |table: &str, name| column(table, name)[0];
    assert!((first(&weak, "upper") - first(&strong, "upper")).abs() < 1e-3);
    assert!(first(&strong, "weight") < 0.5 * first(&weak, "weight"));
    assert_eq!(first(&strong, "lower"), first(&strong, "weight"));
}

#[test]
fn saved_tests_open() {
    let scratch = Scratch::with("m.npz", fixture("tests-v1.npz"));
    let listed = edges(&scratch, "show m.npz");
    let estimates = scratch.array("m.npz", "coupling_estimates");
    assert!(estimates.contains(&column(&listed, "estimate")[0]));
    assert!(
        column(&listed, "bootstrap_lower")
            .iter()
            .any(|x| x.is_nan())
    );
}

#[test]
fn sampling_weights_find_no_false_edge_and_their_scale_means_nothing() {
    let table = include_str!("../cases/survey_weights.csv");
    let scratch = Scratch::with("a.csv", table);
    scratch.write("b.csv", table.replace('\n', "e-4\n").replacen("e-4", "", 1));
    let run = scratch.run("fit a.csv --sampling-weights wt --errors");
    run.succeeds().prints(" 0 of 28 edges at 5%");
    let run = scratch.run("fit a.csv --sampling-weights wt --l1 ebic");
    run.succeeds().prints("no edges");
    let [a, b] = ["a", "b"].map(|file| {
        let options = "--sampling-weights wt --errors --bootstrap 60 --l2 cv";
        edges(&scratch, &format!("fit {file}.csv {options}"))
    });
    for name in ["weight", "p_value", "bootstrap_error"] {
        assert_close(&a, &b, name, 1e-3);
    }
    let compare = "compare a.csv --sampling-weights wt --methods pseudolikelihood";
    scratch.run(compare).succeeds();
}

#[test]
fn rows_repeated_in_a_cluster_count_once() {
    let table = survey();
    let (header, rows) = table.split_once('\n').unwrap();
    let numbered = rows
        .lines()
        .zip(1..)
        .map(|(row, k)| format!("{row},p{k}\n"));
    let repeated = numbered.collect::<String>().repeat(4);
    let scratch = Scratch::with("four.csv", format!("{header},person\n{repeated}"));
    scratch.write("one.csv", &table);
    let options = "--l2 0 --errors --bootstrap 150";
    let once = edges(&scratch, &format!("fit one.csv {options}"));
    let four = edges(
        &scratch,
        &format!("fit four.csv --cluster person {options}"),
    );
    assert_close(&four, &once, "standard_error", 0.03);
    assert_close(&four, &once, "bootstrap_error", 0.3);
}
