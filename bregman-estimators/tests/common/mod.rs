//! What the tests of several topics share.

use bregman_core::{Model, Samples};
use bregman_estimators::Estimator;
use bregman_models::Boltzmann;

/// The Boltzmann machine that fits of `data` start from.
pub fn zeros(data: &Samples) -> Boltzmann {
    Boltzmann::zeros(data.columns()).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(work)
}

/// The tolerance is relative for expected values above 1.
#[track_caller]
pub fn assert_close(
    found: &[f64],
    expected: &[f64],
    tolerance: f64,
    context: impl std::fmt::Debug,
) {
    assert_eq!(found.len(), expected.len(), "{context:?}");
    for (k, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(close, "{context:?}: entry {k} is {found}, not {expected}");
    }
}

/// The objective and its gradient at the model's parameters, and at c where there is one.
pub fn evaluate<M: Model + Clone>(
    estimator: &Estimator<M>,
    model: &M,
    c: f64,
    data: &Samples,
) -> (f64, Vec<f64>) {
    let mut objective = estimator.objective(model, data).unwrap();
    let mut point = model.parameters().to_vec();
    point.resize(objective.dimension(), c);
    let mut gradient = vec![f64::NAN; point.len()];
    (objective.evaluate(&point, &mut gradient), gradient)
}
