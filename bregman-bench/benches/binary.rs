//! Each estimator of a Boltzmann machine against pseudolikelihood: a pass, and a converged fit.

use anyhow::Result;
use bregman_bench::Benchmark;
use bregman_bench::statistics::squared_error;
use bregman_core::Model;
use bregman_core::generator::Exponential;
use bregman_estimators::{Estimator, Perturbed};
use bregman_models::Boltzmann;
use bregman_noise::{Bernoulli, BitFlips};
use criterion::Criterion;

/// Variables, rows and ν: a centre, and each varied in turn.
const SIZES: [(usize, usize, f64); 7] = [
    (32, 4000, 10.0),
    (8, 4000, 10.0),
    (100, 4000, 10.0),
    (32, 1000, 10.0),
    (32, 16_000, 10.0),
    (32, 4000, 2.0),
    (32, 4000, 30.0),
];

/// The root mean square error of the couplings.
fn error(found: &[f64], truth: &Boltzmann) -> Result<f64> {
    let [found, truth] = [found, truth.parameters()].map(|all| &all[truth.sites()..]);
    Ok((squared_error(found, truth) / truth.len() as f64).sqrt())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for (sites, rows, nu) in SIZES {
        // Couplings shrink with the size, so that the interaction at a site stays the same.
        Benchmark::ising(0.3, 0.4 / (sites as f64).sqrt())
            .size(rows, sites, nu)
            .error(error)
            .with_built_in(|data| Ok(Bernoulli::fit(data)?), |each| each.l2(1.0))?
            .estimator("Eq. 16, general", move |_, _| {
                let general = Perturbed::new(BitFlips::new(sites)).generator(Exponential);
                Ok(Estimator::new(general).l2(1.0))
            })
            .criterion(&mut criterion, "binary")?;
    }
    criterion.final_summary();
    Ok(())
}
