//! From a table to the tests of its edges, by each method.

use anyhow::{Result, bail};
use bregman_core::generator::KullbackLeibler;
use bregman_core::{Contrast, Differentiable, Domain, Imputable, Network, Noise, Samples};
use bregman_estimators::{
    Denoising, DensityMatching, EdgeTests, Estimator, Imputation, NoiseContrastive, Perturbed,
    ScoreMatching, SiteLoss,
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
    /// Tests the edges of `data`, or of the same rows `with_gaps`.
    pub fn test(self, data: &Samples, with_gaps: Option<&Samples>, seed: u64) -> Result<EdgeTests> {
        let (d, normal) = (data.columns(), || bregman_noise::Gaussian::fit(data));
        match data.domain() {
            Domain::Binary(_) => {
                let estimator = self.binary(data)?.l2(1.0);
                self.run(estimator, Boltzmann::zeros(d)?, (data, with_gaps), seed)
            }
            Domain::Real(_) => {
                let estimator = self.real(normal()?, data)?;
                self.run(estimator, Gaussian::standard(d)?, (data, with_gaps), seed)
            }
            _ => {
                let estimator = self.real(Folded::new(&normal()?)?, data)?;
                self.run(
                    estimator,
                    NonNegative::standard(d)?,
                    (data, with_gaps),
                    seed,
                )
            }
        }
    }

    fn run<M: Network + Imputable + Clone>(
        self,
        estimator: Estimator<M>,
        start: M,
        (data, with_gaps): (&Samples, Option<&Samples>),
        seed: u64,
    ) -> Result<EdgeTests> {
        let estimator = estimator.seed(seed);
        let Some(data) = with_gaps else {
            return Ok(estimator.test_edges(&estimator.fit(start, data)?, data)?);
        };
        let how = Imputation::new()
            .by_moments(self == Self::Default)
            .seed(seed);
        let imputed = how.fit(start, data, |model, rows| estimator.fit(model, rows))?;
        Ok(estimator.test_edges_with_gaps(imputed.fit(), data, &how)?)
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

    fn real<M: Differentiable + Clone + 'static>(
        self,
        noise: impl Noise + 'static,
        data: &Samples,
    ) -> Result<Estimator<M>> {
        Ok(match self {
            Self::Default => Estimator::new(ScoreMatching::new()),
            Self::Denoising => Estimator::new(Denoising::new(0.1)),
            Self::Perturbation => Estimator::new(Perturbed::new(Jitter::new(data, 0.1)?.draws(4)?)),
            Self::Nce => Estimator::new(NoiseContrastive::new(noise)),
            Self::DensityMatching => Estimator::new(DensityMatching::new(noise)),
            Self::RatioMatching | Self::ProbabilityFlow => bail!("it needs binary columns"),
        })
    }
}
