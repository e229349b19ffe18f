//! `show`, `eval` and `sample`.

use approx::assert_abs_diff_eq;

use crate::support::*;

/// A saturated model, whose probabilities are those of this table: 0.3, 0.1, 0.2 and 0.4.
fn two_columns() -> Scratch {
    let counts = "rain,level,n\nno,1,30\nno,2,10\nyes,1,20\nyes,2,40\n";
    let scratch = Scratch::with("counts.csv", counts);
    scratch
        .run("fit counts.csv --weights n --l2 0 -o m.npz")
        .succeeds();
    scratch
}

#[test]
fn show_repeats_what_fit_said() {
    let scratch = Scratch::with("t.csv", survey());
    let fit = scratch
        .run("fit t.csv --method nce -o m.npz --edges fit.csv")
        .succeeds();
    let show = scratch.run("show m.npz --edges show.csv").succeeds();
    assert_eq!(fit.stdout, show.stdout);
    assert_eq!(scratch.text("fit.csv"), scratch.text("show.csv"));
    assert_eq!(
        scratch.run("show m.npz --edges -").stdout,
        scratch.text("fit.csv")
    );
}

#[test]
fn eval_gives_each_rows_log_density_and_the_weighted_mean() {
    let (scratch, probabilities) = (two_columns(), [0.3f64, 0.1, 0.2, 0.4]);
    let report = scratch
        .run("eval m.npz counts.csv --weights n -o d.csv --json")
        .succeeds()
        .json();
    let expected: f64 = probabilities.iter().map(|p| p * p.ln()).sum();
    assert_abs_diff_eq!(
        report["log_likelihood"].as_f64().unwrap(),
        expected,
        epsilon = 1e-6
    );
    assert_eq!(report["log_likelihood_error"], 0.0);
    let text = scratch.text("d.csv");
    assert!(text.starts_with("line,log_density\n2,") && text.lines().count() == 5);
    for (line, p) in text.lines().skip(1).zip(probabilities) {
        assert_abs_diff_eq!(line[2..].parse::<f64>().unwrap(), p.ln(), epsilon = 1e-4);
    }
}

#[test]
fn eval_matches_columns_by_name_or_else_by_position() {
    let scratch = two_columns();
    for table in [
        "Level,note,rain\n2,x,NO\n2,y,no\n",
        "no,2\n",
        "rain,level\nno,2\nyes,\n",
    ] {
        scratch.write("test.csv", table);
        let line = "eval m.npz test.csv --json --missing drop";
        let report = scratch.run(line).succeeds().json();
        assert_abs_diff_eq!(
            report["log_likelihood"].as_f64().unwrap(),
            0.1f64.ln(),
            epsilon = 1e-4
        );
    }
}

#[test]
fn eval_refuses_unseen_levels_and_mismatched_columns() {
    let scratch = two_columns();
    for (table, phrase) in [
        (
            "level,rain\n1,no\n1,yes\n2,hail\n1,no\n2,no\n",
            r#"line 4, column 2 ("rain"): the model has no level "hail""#,
        ),
        ("rain,height\nno,1\n", r#"lacks 1 expected column: "level""#),
        ("no,1,1\n", "3 columns where 2 are expected"),
    ] {
        scratch.write("test.csv", table);
        scratch.run("eval m.npz test.csv").refuses(phrase);
    }
}

#[test]
fn samples_follow_the_model_in_the_training_labels() {
    let scratch = two_columns();
    let text = scratch.run("sample m.npz -n 20000 -o -").succeeds().stdout;
    assert!(text.starts_with("rain,level\n") && text.lines().count() == 20_001);
    for (row, p) in [("no,1", 0.3), ("no,2", 0.1), ("yes,1", 0.2), ("yes,2", 0.4)] {
        let share = text.lines().filter(|&line| line == row).count() as f64 / 20_000.0;
        assert_abs_diff_eq!(share, p, epsilon = 0.015);
    }
    let refit = |name: &str| {
        scratch
            .run(&format!("sample m.npz -n 500 -o {name}"))
            .succeeds();
        parameters(scratch.bytes(name), "").0
    };
    assert_eq!(refit("s.npy"), refit("s.csv.gz"));
    assert!(scratch.bytes("s.csv.gz").starts_with(b"\x1f\x8b"));
}
