//! The built-in estimators of discrete models, as entrants.

use anyhow::Result;
use bregman_core::generator::Exponential;
use bregman_core::{Contrast, Discrete, Noise, Samples};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, SiteLoss};

use crate::benchmark::Benchmark;

impl<M: Discrete + Clone + 'static> Benchmark<M> {
    /// Enters the site-wise estimators, pseudolikelihood first, and the two that draw the noise
    /// which `noise` fits to the rows. `penalise` gives each its penalty.
    ///
    /// # Errors
    /// If a built-in generator is refused.
    pub fn with_built_in<N: Noise + 'static>(
        mut self,
        noise: impl Fn(&Samples) -> Result<N> + Copy + 'static,
        penalise: impl Fn(Estimator<M>) -> Estimator<M> + Copy + 'static,
    ) -> Result<Self> {
        let by_sites = SiteLoss::Contrast(Contrast::new(Exponential, 0.5)?);
        for (name, loss) in [
            ("pseudolikelihood", SiteLoss::Pseudolikelihood),
            ("ratio matching", SiteLoss::RatioMatching),
            ("probability flow", SiteLoss::ProbabilityFlow),
            ("screening", SiteLoss::Screening),
            ("Eq. 16, site by site", by_sites),
        ] {
            self = self.estimator(name, move |_, _| Ok(penalise(Estimator::new(loss.clone()))));
        }
        Ok(self
            .estimator("NCE", move |data, case| {
                let method = NoiseContrastive::new(noise(data)?).nu(case.nu);
                Ok(penalise(Estimator::new(method)))
            })
            .estimator("density matching", move |data, case| {
                let method = DensityMatching::new(noise(data)?).nu(case.nu);
                Ok(penalise(Estimator::new(method)))
            }))
    }
}
