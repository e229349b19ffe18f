use bregman_core::rand::RngExt;
use bregman_core::shared::states;
use bregman_core::{Model, Samples, SiteLoss, stream};
use bregman_models::Potts;

pub const LOSSES: [SiteLoss; 4] = [
    SiteLoss::Pseudolikelihood,
    SiteLoss::RatioMatching,
    SiteLoss::ProbabilityFlow,
    SiteLoss::Screening,
];

/// Parameters uniform within ±`scale`.
pub fn random_model(levels: &[usize], scale: f64, seed: u64) -> Potts {
    let (mut model, mut rng) = (Potts::zeros(levels).unwrap(), stream(seed, "model", 0));
    (model.parameters_mut()).fill_with(|| rng.random_range(-scale..scale));
    model
}

/// Rows that favour low states and copy their left neighbours, with uneven weights.
pub fn random_rows(levels: &[usize], rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "rows", 0);
    let mut state = 0;
    let mut draw = |&count: &usize| {
        if state >= count || rng.random_bool(0.7) {
            state = (count as f64 * rng.random::<f64>().powi(2)) as usize;
        }
        state as u8
    };
    let cells = levels.iter().cycle().take(rows * levels.len());
    let data = Samples::categorical(levels.to_vec(), cells.map(&mut draw).collect()).unwrap();
    let weights = (0..rows).map(|row| 0.25 + (row % 4) as f64 / 2.0);
    data.with_weights(weights.collect()).unwrap()
}

/// A line of descent: each row is the one before with two sites drawn afresh.
pub fn descendants(levels: &[usize], rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "descendants", 0);
    let (mut row, mut cells) = (vec![0; levels.len()], Vec::new());
    for _ in 0..rows {
        for _ in 0..2 {
            let site = rng.random_range(0..levels.len());
            row[site] = rng.random_range(0..levels[site]) as u8;
        }
        cells.extend_from_slice(&row);
    }
    Samples::categorical(levels.to_vec(), cells).unwrap()
}

/// Every row of the model's domain, weighted by its probability.
pub fn population(model: &impl Model) -> Samples {
    let domain = model.domain();
    let count = states::count(&domain, 1 << 16).unwrap();
    let rows = Samples::new(domain.clone(), states::rows(&domain, 0..count)).unwrap();
    let masses: Vec<f64> = model
        .log_densities(&rows)
        .unwrap()
        .iter()
        .map(|d| d.exp())
        .collect();
    let total: f64 = masses.iter().sum();
    rows.with_weights(masses.iter().map(|mass| mass / total).collect())
        .unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(close, "entry {at} is {found}, not {expected}");
    }
}
