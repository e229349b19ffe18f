//! Sweeps whose entrants have errors that are known in advance.

use anyhow::bail;
use bregman_core::Samples;
use bregman_models::Boltzmann;

use crate::{Axis, Benchmark, Measure};

fn at_zero() -> Benchmark<Boltzmann> {
    let problem = |_| Ok((Boltzmann::zeros(1)?, Samples::binary(1, vec![0, 1])?));
    Benchmark::new(problem).size(100, 3, 4.0).replicates(3)
}

#[test]
fn each_axis_is_varied_alone() {
    let benchmark = at_zero().enter("known", |_, case| {
        Ok(vec![
            case.columns as f64 / (case.rows as f64).sqrt() / case.nu.powi(2),
        ])
    });
    for (axis, slope) in [
        (Axis::Rows(&[100, 1000]), -1.0),
        (Axis::Columns(&[3, 6]), 2.0),
        (Axis::Nu(&[4.0, 0.5]), -4.0),
    ] {
        let results = benchmark.sweep(axis).unwrap();
        assert!((results.slopes(Measure::Error)[0] - slope).abs() < 1e-12);
        assert!((results.curves[0].1[0].median(Measure::Error) - 0.09 / 256.0).abs() < 1e-15);
    }
}

#[test]
fn a_missing_estimate_counts_against_its_entrant_and_names_stay_text() {
    let flaky = at_zero().enter("a|<b>&", |_, case| match case.seed {
        0 | 3 => bail!("singular"),
        4 => Ok(vec![f64::NAN]),
        _ => Ok(vec![0.1]),
    });
    let results = flaky.sweep(Axis::Rows(&[10, 100])).unwrap();
    assert_eq!(
        results.curves[0].1[1].failures,
        ["singular", "the error is NaN"]
    );
    let table = results.table(Measure::Error);
    assert!(
        table.ends_with("| a\\|<b>& | -2.00 | inf | none | 1, 2 |\n"),
        "{table}"
    );
    assert!(
        results
            .svg(Measure::Error)
            .unwrap()
            .contains("a|&lt;b&gt;&amp;")
    );
}

#[test]
fn likelihood_is_exact_or_absent() {
    let problem = |_| Ok((Boltzmann::zeros(23)?, Samples::binary(23, vec![0; 23])?));
    let wide = Benchmark::new(problem).replicates(1).with_baselines();
    let results = wide.sweep(Axis::Rows(&[1])).unwrap();
    assert!(results.curves[1].1[0].failures[0].contains("too many states"));
}

#[test]
fn mistakes_are_errors() {
    let message = |benchmark: Benchmark<Boltzmann>, rows: &[usize]| {
        benchmark.sweep(Axis::Rows(rows)).unwrap_err().to_string()
    };
    let short = || at_zero().enter("short", |_, _| Ok(Vec::new()));
    assert_eq!(
        message(short(), &[10]),
        "short gave 0 numbers for 1 parameters"
    );
    assert!(message(short(), &[0]).contains("positive"));
    assert!(message(short().replicates(0), &[10]).contains("replicates"));
    assert!(message(at_zero(), &[10]).contains("entrants"));
}
