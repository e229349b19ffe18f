//! Each estimator of a Boltzmann machine against pseudolikelihood: a pass, and a converged fit.

use anyhow::Result;
use bregman_bench::estimators::{Entry, add_fits, add_passes, discrete};
use bregman_bench::relative::Relative;
use bregman_bench::spins::random_model;
use bregman_bench::statistics::squared_error;
use bregman_core::generator::Exponential;
use bregman_core::{Model, Samples};
use bregman_estimators::{Estimator, Perturbed};
use bregman_models::{Boltzmann, Sample};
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

fn estimators(data: &Samples, nu: f64) -> Result<Vec<Entry<Boltzmann>>> {
    let mut all = discrete(Bernoulli::fit(data)?, nu)?;
    let general = Perturbed::new(BitFlips::new(data.columns())).generator(Exponential);
    all.push(("Eq. 16, general", Estimator::new(general)));
    let penalise = |(name, estimator): Entry<Boltzmann>| (name, estimator.l2(1.0));
    Ok(all.into_iter().map(penalise).collect())
}

/// The root mean square error of the couplings.
fn error(found: &Boltzmann, truth: &Boltzmann) -> f64 {
    let [found, truth] = [found, truth].map(|model| &model.parameters()[model.sites()..]);
    (squared_error(found, truth) / truth.len() as f64).sqrt()
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for (sites, rows, nu) in SIZES {
        // Couplings shrink with the size, so that the interaction at a site stays the same.
        let truth = random_model(sites, 0.3, 0.4 / (sites as f64).sqrt(), 0)?;
        let data = truth.sample(rows, 0)?.samples;
        let (estimators, start) = (estimators(&data, nu)?, Boltzmann::zeros(sites)?);
        let size = format!("n={sites} rows={rows} nu={nu}");

        let mut passes = Relative::new(&mut criterion, &format!("binary pass/{size}"));
        add_passes(&mut passes, &estimators, &truth, &data)?;
        passes.finish();

        let mut fits = Relative::new(&mut criterion, &format!("binary fit/{size}"));
        add_fits(&mut fits, &estimators, (&start, &data), |found| {
            error(found, &truth)
        });
        fits.finish();
    }
    criterion.final_summary();
    Ok(())
}
