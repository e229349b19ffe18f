//! The noise of the methods that draw any.

use bregman_core::{Domain, Noise, Samples, Scaling, Usage, Workload};
use bregman_io::wording::quoted;
use bregman_io::{bad_input, bad_usage};
use bregman_noise::{Bernoulli, Categorical, Component, Em, Folded, Gaussian, Mixture};

use super::setup::Setup;
use crate::Result;
use crate::settings::{Choices, NoiseName};

/// The most components that a mixture gets unasked.
const MOST_COMPONENTS: usize = 16;

/// The chosen noise, fitted to `rows`. It is folded if they are non-negative.
pub fn fit(rows: &Samples, setup: &mut Setup) -> Result<Box<dyn Noise>> {
    if setup.sizing {
        return Ok(Box::new(Bernoulli::fair(1)));
    }
    if rows.domain().is_discrete() {
        return on_states(rows, setup);
    }
    let mixture = gaussians(rows, setup).map_err(|error| {
        use bregman_noise::Error::{ConstantColumn, DependentColumn};
        let Some(&(ConstantColumn { column } | DependentColumn { column })) = error.cause() else {
            return error;
        };
        let name = quoted(&setup.names[column]);
        bad_input!(
            "no Gaussian noise fits, as the covariance is singular: column {name} is constant or a \
             linear function of those before it; " drop " it, or use " noise="independent"
        )
        .into()
    })?;
    Ok(match rows.domain() {
        Domain::NonNegative(_) => Box::new(Folded::mixture(&mixture)?),
        _ => Box::new(mixture),
    })
}

/// The memory of the chosen noise, and of fitting it.
pub fn memory(choices: &Choices, workload: &Workload) -> Usage {
    let components = match choices.noise {
        Some(NoiseName::Mixture(components)) => components,
        None => MOST_COMPONENTS,
        Some(NoiseName::Uniform | NoiseName::Independent | NoiseName::Gaussian) => 1,
    };
    match workload.domain {
        Domain::Binary(_) => Em::memory::<Bernoulli>(workload, components),
        Domain::Categorical(_) => Em::memory::<Categorical>(workload, components),
        _ => Em::memory::<Gaussian>(workload, components),
    }
}

fn on_states(rows: &Samples, setup: &mut Setup) -> Result<Box<dyn Noise>> {
    use NoiseName::{Gaussian, Independent, Mixture, Uniform};
    let binary = matches!(rows.domain(), Domain::Binary(_));
    Ok(match (setup.choices.noise, binary) {
        (Some(Uniform), true) => Box::new(Bernoulli::fair(rows.columns())),
        (Some(Uniform), false) => Box::new(Categorical::uniform(&rows.domain().levels())?),
        (Some(Independent), true) => Box::new(Bernoulli::fit(rows)?),
        (Some(Independent), false) => Box::new(Categorical::fit(rows)?),
        (Some(Mixture(_)) | None, true) => Box::new(mixture::<Bernoulli>(rows, setup)?),
        (Some(Mixture(_)) | None, false) => Box::new(mixture::<Categorical>(rows, setup)?),
        (Some(Gaussian), _) => Err(bad_usage!(
            noise="gaussian" " needs real columns; use uniform, independent or mixture:K"
        ))?,
    })
}

fn gaussians(rows: &Samples, setup: &mut Setup) -> Result<Mixture<Gaussian>> {
    let single = match setup.choices.noise {
        Some(NoiseName::Mixture(_)) | None => return mixture(rows, setup),
        Some(NoiseName::Gaussian) => Gaussian::fit(rows)?,
        Some(NoiseName::Independent) => {
            let scaling = Scaling::centred(rows)?;
            Gaussian::independent(scaling.centre().to_vec(), scaling.scale())?
        }
        Some(NoiseName::Uniform) => Err(bad_usage!(
            noise="uniform" " needs discrete columns; use gaussian, independent or mixture:K"
        ))?,
    };
    Ok(Mixture::new(vec![1.0], vec![single])?)
}

/// The mixture of the stated size, or else of the size that suits held-out rows.
fn mixture<C: Component>(rows: &Samples, setup: &mut Setup) -> Result<Mixture<C>> {
    let em = Em::new().seed(setup.run.seed).monitor(setup.run.monitor());
    if let Some(NoiseName::Mixture(components)) = setup.choices.noise {
        return Ok(em.fit(rows, components)?.mixture);
    }
    let mixture = em.select_noise(rows, MOST_COMPONENTS)?;
    let name = NoiseName::Mixture(mixture.components().len());
    setup.found.insert("noise".into(), name.to_string().into());
    Ok(mixture)
}
