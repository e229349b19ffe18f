//! Every generator, and what the tests of them share.

use bregman_core::generator::*;
use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(2011),
        failure_persistence: None,
        ..Config::default()
    }
}

fn originals() -> Vec<Box<dyn Generator>> {
    let mut all: Vec<Box<dyn Generator>> = vec![
        Box::new(Logistic),
        Box::new(Exponential),
        Box::new(Brier),
        Box::new(KullbackLeibler),
        Box::new(ItakuraSaito),
        Box::new(Squared),
        Box::new(Semicircle),
    ];
    for beta in [-1.0, 0.0, 0.25, 0.5, 1.0, 1.5, 3.0] {
        all.push(Box::new(Power::new(beta).unwrap()));
    }
    all
}

/// The built-in generators and their reverses.
pub fn built_in() -> Vec<Box<dyn Generator>> {
    let reversed = originals()
        .into_iter()
        .map(|original| Box::new(Reversed::new(original)) as _);
    originals().into_iter().chain(reversed).collect()
}

pub fn all() -> Vec<Box<dyn Generator>> {
    let mut all = built_in();
    let own = |u: f64| {
        [
            u * u + 1.0 / u,
            2.0 * u - u.powi(-2),
            2.0 + 2.0 * u.powi(-3),
            -6.0 * u.powi(-4),
        ]
    };
    all.push(Box::new(Custom::new("own", own).unwrap()));
    all
}

/// The point a fraction of the way through a moderate part of the domain.
pub fn point(generator: &dyn Generator, fraction: f64) -> f64 {
    let domain = generator.domain();
    let (low, high) = (domain.start + 0.1, (domain.end - 0.1).min(6.0));
    low + fraction * (high - low)
}

/// The value, slope and curvature of the noise loss, then those of the data loss.
///
/// The log ratio is repeated so that both the vector loop and its remainder must agree.
pub fn losses(generator: &dyn Generator, log_ratio: f64) -> [f64; 6] {
    let log_ratios = [log_ratio; 67];
    let mut outputs = [[0.0; 67]; 6];
    let [a, b, c, d, e, f] = &mut outputs;
    generator.noise_loss(&log_ratios, a, b);
    generator.noise_curvature(&log_ratios, c);
    generator.data_loss(&log_ratios, d, e);
    generator.data_curvature(&log_ratios, f);
    outputs.map(|output| {
        assert!(output[0] == output[66] || output[0].is_nan() && output[66].is_nan());
        output[0]
    })
}

pub fn derivative(function: impl Fn(f64) -> f64, x: f64) -> f64 {
    (function(x + 1e-6) - function(x - 1e-6)) / 2e-6
}

/// Agreement to `tolerance`, absolute or relative.
#[track_caller]
pub fn assert_close(context: impl std::fmt::Debug, found: f64, expected: f64, tolerance: f64) {
    let close = approx::relative_eq!(
        found,
        expected,
        epsilon = tolerance,
        max_relative = tolerance
    );
    assert!(close, "{context:?}: {found} is not {expected}");
}
