//! A generator of your own, held to the laws of Bregman divergences and to an identity of your own.
//!
//! `cargo run -p bregman-core --features proptest --example own_generator`

use bregman_core::generator::Custom;
use bregman_core::laws::{self, strategies};
use bregman_core::{Error, Generator};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Ψ(u) = (u − 1) ln u, the sum of the Kullback-Leibler and Itakura-Saito generators.
fn jeffreys(u: f64) -> [f64; 4] {
    let (ln, v) = (u.ln(), u.recip());
    [
        (u - 1.0) * ln,
        ln + 1.0 - v,
        v + v * v,
        -v * v * (1.0 + 2.0 * v),
    ]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let generator = Custom::new("Jeffreys", jeffreys)?;
    laws::generator(&generator)?;

    let mut runner = TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    runner.run(&strategies::points(generator.domain()), |[a, b, c]| {
        laws::generator_at(&generator, [a, b, c])?;
        // An identity of this generator alone.
        let both_ways = generator.divergence(a, b) + generator.divergence(b, a);
        let expected = (a - b) * ((a / b).ln() + 1.0 / b - 1.0 / a);
        prop_assert!((both_ways - expected).abs() < 1e-10);
        Ok(())
    })?;
    println!("the Jeffreys generator obeys every law");

    // This one stops being convex at u = 5, and the failure says where it shows.
    let cubic = |u: f64| {
        [
            u * u * (15.0 - u),
            u * (30.0 - 3.0 * u),
            30.0 - 6.0 * u,
            -6.0,
        ]
    };
    let failure = laws::generator(&Custom::new("cubic", cubic)?).unwrap_err();
    println!("{failure}");
    assert!(matches!(failure, Error::Law { .. }));
    Ok(())
}

#[test]
fn the_generator_obeys_its_laws() {
    main().unwrap();
}
