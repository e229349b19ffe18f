//! Each estimator of a Boltzmann machine against pseudolikelihood: a pass, and a converged fit.

use anyhow::Result;
use bregman_bench::relative::Relative;
use bregman_bench::spins::random_model;
use bregman_bench::statistics::squared_error;
use bregman_core::generator::Exponential;
use bregman_core::{Contrast, Model, Samples};
use bregman_estimators::{DensityMatching, Estimator, Fit, NoiseContrastive, Perturbed, SiteLoss};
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

const GENERAL: &str = "Eq. 16, general";

fn estimators(data: &Samples, nu: f64) -> Result<[(&'static str, Estimator<Boltzmann>); 8]> {
    let noise = Bernoulli::fit(data)?;
    let all = [
        (
            "pseudolikelihood",
            Estimator::new(SiteLoss::Pseudolikelihood),
        ),
        ("ratio matching", Estimator::new(SiteLoss::RatioMatching)),
        (
            "probability flow",
            Estimator::new(SiteLoss::ProbabilityFlow),
        ),
        ("screening", Estimator::new(SiteLoss::Screening)),
        (
            "Eq. 16, site kernel",
            Estimator::new(SiteLoss::Contrast(Contrast::new(Exponential, 0.5)?)),
        ),
        (
            GENERAL,
            Estimator::new(Perturbed::new(BitFlips::new(data.columns())).generator(Exponential)),
        ),
        (
            "NCE",
            Estimator::new(NoiseContrastive::new(noise.clone()).nu(nu)),
        ),
        (
            "density matching",
            Estimator::new(DensityMatching::new(noise).nu(nu)),
        ),
    ];
    Ok(all.map(|(name, estimator)| (name, estimator.l2(1.0))))
}

/// The passes of a fit, and the root mean square error of its couplings.
fn describe(fit: &Fit<Boltzmann>, truth: &Boltzmann) -> String {
    let sites = truth.sites();
    let (found, truth) = (
        &fit.model().parameters()[sites..],
        &truth.parameters()[sites..],
    );
    let error = (squared_error(found, truth) / truth.len() as f64).sqrt();
    format!(
        "{} in {} passes, error {error:.4}",
        fit.report().stop,
        fit.report().passes
    )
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
        for (name, estimator) in &estimators {
            let mut objective = estimator.objective(&truth, &data)?;
            let mut point = truth.parameters().to_vec();
            point.resize(objective.dimension(), 0.0);
            objective.improve_start(&mut point);
            let mut gradient = point.clone();
            passes.add(
                name,
                || objective.evaluate(&point, &mut gradient),
                |_| String::new(),
            );
        }
        passes.finish();

        let mut fits = Relative::new(&mut criterion, &format!("binary fit/{size}"));
        for (name, estimator) in &estimators {
            // Past 600 parameters it has no preconditioner, and one fit takes many seconds.
            if *name == GENERAL && sites > 32 {
                continue;
            }
            fits.add(
                name,
                || estimator.fit(start.clone(), &data),
                |fit| fit.map_or_else(|error| error.to_string(), |fit| describe(&fit, &truth)),
            );
        }
        fits.finish();
    }
    criterion.final_summary();
    Ok(())
}
