//! From a table to the tests of its edges, by each method.

use anyhow::{Result, bail};
use bregman_core::generator::KullbackLeibler;
use bregman_core::{Contrast, Differentiable, Domain, Network, Noise, Samples};
use bregman_estimators::{
    Denoising, DensityMatching, EdgeTests, Estimator, NoiseContrastive, Perturbed, ScoreMatching,
    SiteLoss,
};
use bregman_models::{Boltzmann, Gaussian, NonNegative};
use bregman_noise::{Bernoulli, Folded, Jitter};
use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Method {
    /// Pseudolikelihood or score matching
    Default,
    RatioMatching,
    ProbabilityFlow,
    Perturbation,
    Denoising,
    Nce,
    DensityMatching,
}

impl Method {
    pub fn test(self, data: &Samples, seed: u64) -> Result<EdgeTests> {
        let (d, normal) = (data.columns(), || bregman_noise::Gaussian::fit(data));
        match data.domain() {
            Domain::Binary(_) => {
                let estimator = self.binary(data)?.seed(seed).l2(1.0);
                let fit = estimator.fit(Boltzmann::zeros(d)?, data)?;
                Ok(estimator.test_edges(&fit, data)?)
            }
            Domain::Real(_) => self.real(Gaussian::standard(d)?, normal()?, data, seed),
            _ => self.real(
                NonNegative::standard(d)?,
                Folded::new(&normal()?)?,
                data,
                seed,
            ),
        }
    }

    fn binary(self, data: &Samples) -> Result<Estimator<Boltzmann>> {
        let flips = || Contrast::new(KullbackLeibler, 0.5).map(SiteLoss::Contrast);
        Ok(match self {
            Self::Default => Estimator::new(SiteLoss::Pseudolikelihood),
            Self::RatioMatching => Estimator::new(SiteLoss::RatioMatching),
            Self::ProbabilityFlow => Estimator::new(SiteLoss::ProbabilityFlow),
            Self::Perturbation => Estimator::new(flips()?),
            Self::Nce => Estimator::new(NoiseContrastive::new(Bernoulli::fit(data)?)),
            Self::DensityMatching => Estimator::new(DensityMatching::new(Bernoulli::fit(data)?)),
            Self::Denoising => bail!("denoising needs real columns"),
        })
    }

    fn real<M: Network + Differentiable + Clone + 'static>(
        self,
        start: M,
        noise: impl Noise + 'static,
        data: &Samples,
        seed: u64,
    ) -> Result<EdgeTests> {
        let estimator = match self {
            Self::Default => Estimator::new(ScoreMatching::new()),
            Self::Denoising => Estimator::new(Denoising::new(0.1)),
            Self::Perturbation => Estimator::new(Perturbed::new(Jitter::new(data, 0.1)?.draws(4)?)),
            Self::Nce => Estimator::new(NoiseContrastive::new(noise)),
            Self::DensityMatching => Estimator::new(DensityMatching::new(noise)),
            Self::RatioMatching | Self::ProbabilityFlow => bail!("it needs binary columns"),
        };
        let estimator = estimator.seed(seed);
        Ok(estimator.test_edges(&estimator.fit(start, data)?, data)?)
    }
}
