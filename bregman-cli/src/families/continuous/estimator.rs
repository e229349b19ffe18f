//! From the options to an estimator of a continuous model.

use anyhow::{Result, anyhow};
use bregman_core::generator::vector;
use bregman_core::{Differentiable, Domain, Noise, Samples, Scaling};
use bregman_estimators::{
    Denoising, DensityMatching, Estimator, NoiseContrastive, Perturbed, ScoreMatching,
};
use bregman_noise::{Error as NoiseError, Folded, Gaussian, Jitter, Mixture};

use crate::context::UsageError;
use crate::families::discrete;
use crate::model::{FitOptions, MethodName, NoiseName, ScoreGeneratorName};

const SIGMA: f64 = 0.1;
/// Shifts of each row, which bring the error of `perturbation` close to that of score matching.
const SHIFTS: usize = 4;

/// The estimator that the options describe, without its penalty or solver. Defaults are written
/// back to `options`.
pub fn estimator<M: Differentiable + Clone + 'static>(
    options: &mut FitOptions,
    start: &M,
    (data, names): (&Samples, &[String]),
    seed: u64,
) -> Result<Estimator<M>> {
    let usual = if start.has_kinks() {
        MethodName::Nce
    } else {
        MethodName::ScoreMatching
    };
    let method = *options.method.get_or_insert(usual);
    options.check()?;
    let estimator = match method {
        MethodName::ScoreMatching => Estimator::new(score_matching(options.score_generator)),
        MethodName::Denoising => {
            Estimator::new(Denoising::new(*options.sigma.get_or_insert(SIGMA)))
        }
        MethodName::Perturbation => {
            let shifts = Jitter::new(data, *options.sigma.get_or_insert(SIGMA))?.draws(SHIFTS)?;
            Estimator::new(Perturbed::new(shifts).generator(options.generator_or("kl")))
        }
        MethodName::Nce => {
            let method = NoiseContrastive::new(noise(options, data, names, seed)?);
            let method = method.generator(options.generator_or("logistic"));
            Estimator::new(method.nu(options.nu_or_default()))
        }
        MethodName::DensityMatching => {
            let method = DensityMatching::new(noise(options, data, names, seed)?);
            let method = method.generator(options.generator_or("kl"));
            Estimator::new(method.nu(options.nu_or_default()))
        }
        MethodName::Pseudolikelihood
        | MethodName::RatioMatching
        | MethodName::ProbabilityFlow
        | MethodName::Screening => {
            return Err(UsageError(format!(
                "{method} needs discrete columns; for real ones use score-matching, denoising, \
                 nce, density-matching or perturbation"
            ))
            .into());
        }
    };
    Ok(estimator.seed(seed))
}

fn score_matching(generator: Option<ScoreGeneratorName>) -> ScoreMatching {
    let method = ScoreMatching::new();
    match generator {
        None | Some(ScoreGeneratorName::Quadratic) => method,
        Some(ScoreGeneratorName::Quartic) => method.generator(vector::Quartic),
        Some(ScoreGeneratorName::LogCosh) => method.generator(vector::LogCosh),
        Some(ScoreGeneratorName::PseudoHuber) => method.generator(vector::PseudoHuber),
    }
}

/// The noise of `--noise`, folded if the data are non-negative.
pub fn noise(
    options: &mut FitOptions,
    data: &Samples,
    names: &[String],
    seed: u64,
) -> Result<Box<dyn Noise>> {
    let mixture = gaussians(options, data, seed).map_err(|error| match error.downcast_ref() {
        Some(&(NoiseError::ConstantColumn { column } | NoiseError::DependentColumn { column })) => {
            let name = crate::wording::quoted(&names[column]);
            anyhow!(
                "no Gaussian noise fits, as the covariance is singular: column {name} is constant \
                 or a linear function of those before it; --drop it, or use --noise independent"
            )
        }
        _ => error,
    })?;
    Ok(match data.domain() {
        Domain::NonNegative(_) => Box::new(Folded::mixture(&mixture)?),
        _ => Box::new(mixture),
    })
}

fn gaussians(options: &mut FitOptions, data: &Samples, seed: u64) -> Result<Mixture<Gaussian>> {
    let single = match options.noise {
        Some(NoiseName::Mixture(_)) | None => return discrete::mixture(options, data, seed),
        Some(NoiseName::Gaussian) => Gaussian::fit(data)?,
        Some(NoiseName::Independent) => {
            let scaling = Scaling::centred(data)?;
            Gaussian::independent(scaling.centre().to_vec(), scaling.scale())?
        }
        Some(NoiseName::Uniform) => {
            let advice =
                "--noise uniform needs discrete columns; use gaussian, independent or mixture:K";
            return Err(UsageError(advice.into()).into());
        }
    };
    Ok(Mixture::new(vec![1.0], vec![single])?)
}
