//! `--errors`.

use approx::assert_relative_eq;
use bregman_core::Noise;

use crate::support::{Scratch, spelt, survey};

/// The numbers of a column of a CSV file, with NaN for an empty cell.
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut lines = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let position = lines
        .next()
        .unwrap()
        .iter()
        .position(|cell| *cell == name)
        .unwrap();
    lines
        .map(|cells| cells[position].parse().unwrap_or(f64::NAN))
        .collect()
}

#[test]
fn a_two_by_two_table_gets_woolfs_interval() {
    let scratch = Scratch::with("t.csv", "a,b,n\n0,0,3000\n0,1,1000\n1,0,1000\n1,1,3000\n");
    let fit = "fit t.csv --weights n --l2 0 --errors -o m.npz --edges e.csv";
    scratch.run(fit).succeeds().prints("1 of 1 edge at 5%");
    let (edges, error) = (scratch.text("e.csv"), (8.0f64 / 3000.0).sqrt());
    for (name, expected) in [
        ("standard_error", error),
        ("lower", 9f64.ln() - 1.959964 * error),
        ("upper", 9f64.ln() + 1.959964 * error),
        ("estimate", 9f64.ln()),
    ] {
        assert_relative_eq!(column(&edges, name)[0], expected, max_relative = 1e-3);
    }
    let stored = scratch.array("m.npz", "coupling_errors");
    assert_relative_eq!(stored[..], [0.0, error, error, 0.0][..], epsilon = 1e-4);
}

#[test]
fn the_survey_gives_its_nine_true_edges_and_show_repeats_them() {
    let scratch = Scratch::with("s.csv", survey());
    let fit = scratch
        .run("fit s.csv --errors -o m.npz --edges a.csv --plot a.svg")
        .succeeds();
    let show = scratch
        .run("show m.npz --edges b.csv --plot b.svg")
        .succeeds();
    assert_eq!(fit.stdout, show.stdout);
    assert_eq!(scratch.text("a.svg"), scratch.text("b.svg"));
    let edges = scratch.text("a.csv");
    assert_eq!(edges, scratch.text("b.csv"));
    let [i, j, p] = ["i", "j", "p_holm"].map(|name| column(&edges, name));
    let significant = (0..p.len()).filter(|&k| p[k] < 0.05);
    let mut found: Vec<_> = significant.map(|k| (10.0 * i[k] + j[k]) as u8).collect();
    found.sort_unstable();
    assert_eq!(found, [12, 14, 18, 23, 26, 34, 37, 45, 67]);
}

#[test]
fn a_partial_correlation_has_its_textbook_error_in_any_units() {
    let law = bregman_noise::Gaussian::new(vec![0.0; 2], vec![1.0, 0.6, 0.6, 1.0]).unwrap();
    let rows = law.sample(4000, 0).unwrap();
    let line = |row: &[f64]| format!("{},{}\n", 1e8 * row[0], 1e-8 * row[1]);
    let scratch = Scratch::with(
        "r.csv",
        rows.rows().real_rows().map(line).collect::<String>(),
    );
    let json = scratch.run("fit r.csv --errors --json").succeeds().json();
    let error = json["strongest_edges"][0]["standard_error"]
        .as_f64()
        .unwrap();
    assert_relative_eq!(error, (1.0 - 0.36) / 4000f64.sqrt(), max_relative = 0.1);
}

#[test]
fn errors_that_cannot_be_had_are_withheld_or_refused() {
    let scratch = Scratch::with("s.csv", survey());
    let twins = spelt(",", |row, column, bit| match column {
        0 | 1 => (row % 2).to_string(),
        2 => "1".into(),
        _ => bit.to_string(),
    });
    scratch.write("twins.csv", twins);
    let run = scratch
        .run("fit twins.csv --errors --edges e.csv")
        .succeeds();
    run.says("no standard error for 1 edge").says("constant");
    let errors = column(&scratch.text("e.csv"), "standard_error");
    assert!(errors[0].is_nan() && errors[1] > 0.0);

    let hurried = scratch.run("fit s.csv --errors --max-passes 2 --edges e.csv");
    hurried.exits(3).says("no standard errors");
    assert!(!scratch.text("e.csv").contains("standard_error"));
    scratch.write(
        "wide.csv",
        ["0", "1"].map(|cell| [cell; 110].join(",") + "\n").concat(),
    );
    scratch.run("fit wide.csv --errors").refuses("at most 6000");
    scratch.write(
        "wide.csv",
        ["0", "1"].map(|cell| [cell; 100].join(",") + "\n").concat(),
    );
    scratch
        .run("fit wide.csv --errors --max-memory 100MB")
        .refuses("with --errors needs about");
}
