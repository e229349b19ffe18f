use bregman_core::{Model, Samples};
use bregman_estimators::{Estimator, SiteLoss};
use bregman_models::{Boltzmann, Sample};

pub fn pseudolikelihood() -> Estimator<Boltzmann> {
    Estimator::new(SiteLoss::Pseudolikelihood)
}

/// A chain of sites whose neighbours have couplings of alternating sign.
pub fn chain(n: usize) -> Boltzmann {
    let mut couplings = vec![0.0; n * n];
    for i in 1..n {
        let coupling = if i % 2 == 0 { 1.5 } else { -1.2 };
        couplings[i * n + i - 1] = coupling;
        couplings[(i - 1) * n + i] = coupling;
    }
    let fields: Vec<f64> = (0..n).map(|i| 0.4 * (i % 3) as f64 - 0.6).collect();
    Boltzmann::new(&fields, &couplings).unwrap()
}

pub fn chain_rows(n: usize, rows: usize, seed: u64) -> Samples {
    chain(n).sample(rows, seed).unwrap().samples
}

/// The same table twice: with weights of 1, 2 and 3, and with rows repeated instead.
pub fn weighted_and_repeated(data: &Samples) -> (Samples, Samples) {
    let copies = |row: usize| 1 + row % 3;
    let weights = (0..data.len()).map(|row| copies(row) as f64).collect();
    let rows = data.rows().state_rows().enumerate();
    let states = rows
        .flat_map(|(row, states)| states.repeat(copies(row)))
        .collect();
    (
        data.clone().with_weights(weights).unwrap(),
        Samples::binary(data.columns(), states).unwrap(),
    )
}

/// Small tables that are each awkward in their own way.
pub fn degenerate_tables() -> Vec<(&'static str, Samples)> {
    let table = |columns: usize, rows: usize, cell: fn(usize, usize) -> bool| {
        let states = (0..rows * columns).map(|at| u8::from(cell(at / columns, at % columns)));
        Samples::binary(columns, states.collect()).unwrap()
    };
    vec![
        ("one row", table(3, 1, |_, j| j == 1)),
        ("one column", table(1, 20, |r, _| r % 3 == 0)),
        ("all constant", table(3, 20, |_, j| j == 1)),
        (
            "a constant column",
            table(3, 40, |r, j| j > 0 && (r >> j) % 2 == 0),
        ),
        (
            "duplicate columns",
            table(3, 40, |r, j| (r >> (j / 2)) % 2 == 0),
        ),
        (
            "a single one",
            table(
                3,
                40,
                |r, j| if j == 0 { r == 0 } else { (r >> j) % 2 == 0 },
            ),
        ),
        (
            "more columns than rows",
            table(30, 6, |r, j| (r * r + 3 * j * r + j) % 7 < 3),
        ),
    ]
}

pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (k, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "entry {k}: {a} against {b}");
    }
}

pub fn is_finite(model: &impl Model) -> bool {
    model
        .parameters()
        .iter()
        .all(|parameter| parameter.is_finite())
}

/// How many true edges a fit misses, and how many false ones it has.
pub fn mistakes(found: &[f64], truth: &[f64]) -> (usize, usize) {
    let count = |a: &[f64], b: &[f64]| {
        a.iter()
            .zip(b)
            .filter(|(a, b)| **a == 0.0 && **b != 0.0)
            .count()
            / 2
    };
    (count(found, truth), count(truth, found))
}
