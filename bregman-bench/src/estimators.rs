//! Timing several estimators of one model: a pass of each, and a converged fit.

use anyhow::Result;
use bregman_core::generator::Exponential;
use bregman_core::{Contrast, Discrete, Model, Noise, Samples};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, SiteLoss};

use crate::relative::Relative;

/// An estimator with its name in the tables.
pub type Entry<M> = (&'static str, Estimator<M>);

/// The site-wise estimators, pseudolikelihood first, and those that draw `noise`.
pub fn discrete<M: Discrete + Clone + 'static>(
    noise: impl Noise + Clone + 'static,
    nu: f64,
) -> Result<Vec<Entry<M>>> {
    let losses = [
        ("pseudolikelihood", SiteLoss::Pseudolikelihood),
        ("ratio matching", SiteLoss::RatioMatching),
        ("probability flow", SiteLoss::ProbabilityFlow),
        ("screening", SiteLoss::Screening),
        (
            "Eq. 16, site by site",
            SiteLoss::Contrast(Contrast::new(Exponential, 0.5)?),
        ),
    ];
    let mut all = Vec::from(losses.map(|(name, loss)| (name, Estimator::new(loss))));
    all.push((
        "NCE",
        Estimator::new(NoiseContrastive::new(noise.clone()).nu(nu)),
    ));
    all.push((
        "density matching",
        Estimator::new(DensityMatching::new(noise).nu(nu)),
    ));
    Ok(all)
}

/// Times one pass of each at `truth`, in the precision of all but the last passes of a fit.
pub fn add_passes<M: Model + Clone>(
    group: &mut Relative<'_>,
    entries: &[Entry<M>],
    truth: &M,
    data: &Samples,
) -> Result<()> {
    for (name, estimator) in entries {
        let mut objective = estimator.objective(truth, data)?;
        let mut point = truth.parameters().to_vec();
        point.resize(objective.dimension(), 0.0);
        objective.improve_start(&mut point);
        objective.allow_rough(true);
        let mut gradient = point.clone();
        group.add(
            name,
            || objective.evaluate(&point, &mut gradient),
            |_| String::new(),
        );
    }
    Ok(())
}

/// Times a fit of each from `start`, and notes its passes and the `error` of its model.
pub fn add_fits<M: Model + Clone>(
    group: &mut Relative<'_>,
    entries: &[Entry<M>],
    (start, data): (&M, &Samples),
    error: impl Fn(&M) -> f64,
) {
    for (name, estimator) in entries {
        group.add(
            name,
            || estimator.fit(start.clone(), data),
            |fit| match fit {
                Ok(fit) => {
                    let (report, error) = (fit.report(), error(fit.model()));
                    format!(
                        "{} in {} passes, error {error:.4}",
                        report.stop, report.passes
                    )
                }
                Err(refusal) => refusal.to_string(),
            },
        );
    }
}
