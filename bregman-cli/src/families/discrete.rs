//! What the families on states share: their estimators and their evaluation.

use anyhow::Result;
use bregman_core::{Contrast, Discrete, Domain, Noise, Samples, SiteLoss};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive};
use bregman_models::LogNormalizer;
use bregman_noise::{Bernoulli, Categorical, Component, Mixture};

use crate::context::{Context, UsageError};
use crate::model::{Evaluation, FitOptions, MethodName, NoiseName};

/// The most components that a noise mixture gets unasked.
const MOST_COMPONENTS: usize = 16;

/// The estimator that the options describe, without its penalty or solver. Defaults are written
/// back to `options`.
pub fn estimator<M: Discrete + Clone + 'static>(
    options: &mut FitOptions,
    data: &Samples,
    seed: u64,
) -> Result<Estimator<M>> {
    let method = *options.method.get_or_insert(MethodName::Pseudolikelihood);
    options.check()?;
    if let Some(loss) = site_loss(options)? {
        return Ok(Estimator::new(loss).seed(seed));
    }
    let estimator = match method {
        MethodName::Nce => {
            let method = NoiseContrastive::new(noise(options, data, seed)?);
            let method = method.generator(options.generator_or("logistic"));
            Estimator::new(method.nu(options.nu_or_default()))
        }
        MethodName::DensityMatching => {
            let method = DensityMatching::new(noise(options, data, seed)?);
            let method = method.generator(options.generator_or("kl"));
            Estimator::new(method.nu(options.nu_or_default()))
        }
        _ => {
            let message = format!("{method} needs real columns; use pseudolikelihood or nce");
            return Err(UsageError(message).into());
        }
    };
    Ok(estimator.seed(seed))
}

/// The loss of the method, if it is a site-wise one.
pub fn site_loss(options: &mut FitOptions) -> Result<Option<SiteLoss>> {
    Ok(Some(match options.method {
        Some(MethodName::Pseudolikelihood) => SiteLoss::Pseudolikelihood,
        Some(MethodName::RatioMatching) => SiteLoss::RatioMatching,
        Some(MethodName::ProbabilityFlow) => SiteLoss::ProbabilityFlow,
        Some(MethodName::Screening) => SiteLoss::Screening,
        Some(MethodName::Perturbation) => {
            SiteLoss::Contrast(Contrast::new(options.generator_or("kl"), 0.5)?)
        }
        _ => return Ok(None),
    }))
}

fn noise(options: &mut FitOptions, data: &Samples, seed: u64) -> Result<Box<dyn Noise>> {
    let binary = matches!(data.domain(), Domain::Binary(_));
    Ok(match (options.noise, binary) {
        (Some(NoiseName::Uniform), true) => Box::new(Bernoulli::fair(data.columns())),
        (Some(NoiseName::Uniform), false) => {
            Box::new(Categorical::uniform(&data.domain().levels())?)
        }
        (Some(NoiseName::Gaussian), _) => {
            let advice =
                "--noise gaussian needs real columns; use uniform, independent or mixture:K";
            return Err(UsageError(advice.into()).into());
        }
        (Some(NoiseName::Independent), true) => Box::new(Bernoulli::fit(data)?),
        (Some(NoiseName::Independent), false) => Box::new(Categorical::fit(data)?),
        (Some(NoiseName::Mixture(_)) | None, true) => {
            Box::new(mixture::<Bernoulli>(options, data, seed)?)
        }
        (Some(NoiseName::Mixture(_)) | None, false) => {
            Box::new(mixture::<Categorical>(options, data, seed)?)
        }
    })
}

/// The mixture of `--noise mixture:K`, or else one whose size is chosen and written back.
pub fn mixture<C: Component>(
    options: &mut FitOptions,
    data: &Samples,
    seed: u64,
) -> Result<Mixture<C>> {
    if let Some(NoiseName::Mixture(components)) = options.noise {
        return Ok(Mixture::fit(data, components, seed)?);
    }
    let mixture = Mixture::select(data, MOST_COMPONENTS, seed)?;
    options.noise = Some(NoiseName::Mixture(mixture.components().len()));
    Ok(mixture)
}

/// The pseudolikelihood loss and the densities, with a normaliser if one is to be had.
pub fn evaluate<M: Discrete + Clone + 'static>(
    model: &M,
    log_normalizer: Option<LogNormalizer>,
    data: &Samples,
    context: &Context,
) -> Result<Evaluation> {
    let mut objective = Estimator::new(SiteLoss::Pseudolikelihood).objective(model, data)?;
    let loss = objective.evaluate(model.parameters(), &mut vec![0.0; model.parameters().len()]);
    Evaluation::warn_if_unreliable(log_normalizer, context);
    Ok(Evaluation {
        loss,
        loss_name: "negative log pseudolikelihood",
        log_densities: model.log_densities(data)?,
        log_normalizer,
    })
}
