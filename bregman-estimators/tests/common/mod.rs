//! What the tests of several topics share.

use bregman_core::Samples;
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
