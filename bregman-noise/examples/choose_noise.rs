//! Fits ever closer noise to synthetic bits, and scores it on fresh rows.
//!
//! `cargo run -p bregman-noise --example choose_noise`

use bregman_noise::{Bernoulli, BernoulliMixture, Em, Error, Noise};

fn main() -> Result<(), Error> {
    // Three groups, each of which favours its own third of 24 columns.
    let group = |k| {
        Bernoulli::new(
            (0..24)
                .map(|i| if i % 3 == k { 0.8 } else { 0.1 })
                .collect(),
        )
    };
    let truth = BernoulliMixture::new(vec![0.5, 0.3, 0.2], vec![group(0)?, group(1)?, group(2)?])?;
    let (train, test) = (truth.sample(5000, 1)?, truth.sample(5000, 2)?);

    let fit = Em::new().select::<Bernoulli>(&train, &[1, 2, 3, 4, 6, 8])?;
    for (size, score) in &fit.held_out {
        println!("mixture of {size}: {score:.3} nats per held-out row");
    }
    println!("chosen weights: {:.3?}\n", fit.mixture.weights());

    let noises: [(&str, &dyn Noise); 4] = [
        ("fair bits", &Bernoulli::fair(24)),
        ("independent bits", &Bernoulli::fit(&train)?),
        ("chosen mixture", &fit.mixture),
        ("the truth", &truth),
    ];
    for (name, noise) in noises {
        let score = test.mean(&noise.log_densities(&test)?)?;
        println!("{name:16} {score:.3} nats per test row");
    }
    Ok(())
}
