//! The noise of the methods that draw any.

use bregman_core::{Domain, Noise, Samples, Scaling, Usage, Workload};
use bregman_estimators::{Estimator, Likelihood, Pseudolikelihood};
use bregman_io::wording::quoted;
use bregman_io::{bad_input, bad_usage};
use bregman_models::{Autoregressive, Mixed};
use bregman_noise::{Bernoulli, Categorical, Component, Em, Folded, Gaussian, Mixture};

use super::setup::Setup;
use crate::Result;
use crate::data::Data;
use crate::settings::{Choices, NoiseName, Penalty};

/// The most components that a mixture gets unasked.
const MOST_COMPONENTS: usize = 16;
const NU: f64 = 10.0;
/// With fewer noise rows than this for each parameter, a model fits the very rows that were drawn.
const ROWS_PER_PARAMETER: f64 = 8.0;
/// The most cells of noise that are drawn for that reason alone.
const MOST_CELLS: f64 = 5e6;
/// The least penalties on the noise's couplings and fields, which keep every row possible.
const LEAST_L2: (f64, f64) = (0.1, 0.01);
/// Noise need not be at its optimum.
const TOLERANCE: f64 = 1e-4;

/// The noise rows per unit of row weight, unless they are stated.
pub fn usual_nu(noise: Option<NoiseName>, data: &Data) -> f64 {
    let schema = &data.variables.schema;
    if !data.samples.domain().is_discrete()
        || noise.is_some_and(|noise| noise != NoiseName::Autoregressive)
    {
        return NU;
    }
    let features: f64 = (data.variables.states().iter())
        .map(|&q| q as f64 - 1.0)
        .sum();
    let wanted = ROWS_PER_PARAMETER * 0.5 * features * (features + 1.0);
    let rows = wanted.min(MOST_CELLS / schema.len() as f64);
    (rows / data.samples.total_weight()).floor().max(NU)
}

/// The chosen noise, fitted to `rows`. It is folded if they are non-negative.
pub fn fit(rows: &Samples, setup: &mut Setup) -> Result<Box<dyn Noise>> {
    if setup.sizing {
        return Ok(Box::new(Bernoulli::fair(1)));
    }
    if rows.domain().is_discrete() {
        return on_states(rows, setup);
    } else if matches!(rows.domain(), Domain::Mixed(_)) {
        return on_mixed(rows, setup);
    }
    let mixture = on_reals(rows, setup)?;
    Ok(match rows.domain() {
        Domain::NonNegative(_) => Box::new(Folded::mixture(&mixture)?),
        _ => Box::new(mixture),
    })
}

/// The chosen noise for the states, with reals that follow a quick fit given those.
fn on_mixed(rows: &Samples, setup: &mut Setup) -> Result<Box<dyn Noise>> {
    let solver = setup.choices.silent_solver(setup.run).tolerance(TOLERANCE);
    let estimator = Estimator::new(Pseudolikelihood).l2(1.0).solver(solver);
    let factored = estimator
        .fit(Mixed::for_data(rows)?, rows)?
        .model()
        .factored()?;
    let states = match factored.columns() {
        [] => Box::new(Categorical::uniform(&[1])?),
        _ => on_states(&factored.states(rows)?, setup)?,
    };
    // A penalty on blocks of states is in other units than the model's.
    setup.auto_l2 = None;
    Ok(Box::new(factored.noise(states)?))
}

/// The chosen noise on all of space.
pub fn on_reals(rows: &Samples, setup: &mut Setup) -> Result<Mixture<Gaussian>> {
    gaussians(rows, setup).map_err(|error| {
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
    })
}

/// The memory of the chosen noise, and of fitting it.
pub fn memory(choices: &Choices, workload: &Workload) -> Usage {
    if let Domain::Mixed(variables) = &workload.domain {
        let mut states = workload.clone();
        states.domain =
            Domain::Categorical(variables.iter().map(|it| it.states().max(1)).collect());
        let quick = Estimator::<Mixed>::new(Pseudolikelihood).memory(&Mixed::footprint(workload));
        let factored = bregman_models::Potts::footprint(&states).model;
        return memory(choices, &states).in_turn_with(Usage::new(factored, quick + factored));
    }
    let components = match choices.noise {
        Some(NoiseName::Autoregressive) | None if workload.domain.is_discrete() => {
            let estimator = Estimator::<Autoregressive>::new(Likelihood::new());
            let size = Autoregressive::footprint(workload);
            let fitting = match choices.l2.fixed().filter(|_| !choices.is_sparse()) {
                Some(_) => estimator.memory(&size),
                None => estimator.auto_l2_memory(Autoregressive::footprint, workload),
            };
            return Usage::new(size.model + size.cache, fitting);
        }
        Some(NoiseName::Mixture(components)) => components,
        None => MOST_COMPONENTS,
        Some(_) => 1,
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
        (Some(NoiseName::Autoregressive) | None, _) => Box::new(autoregressive(rows, setup)?),
        (Some(Uniform), true) => Box::new(Bernoulli::fair(rows.columns())),
        (Some(Uniform), false) => Box::new(Categorical::uniform(&rows.domain().levels())?),
        (Some(Independent), true) => Box::new(Bernoulli::fit(rows)?),
        (Some(Independent), false) => Box::new(Categorical::fit(rows)?),
        (Some(Mixture(_)), true) => Box::new(mixture::<Bernoulli>(rows, setup)?),
        (Some(Mixture(_)), false) => Box::new(mixture::<Categorical>(rows, setup)?),
        (Some(Gaussian), _) => Err(bad_usage!(
            noise="gaussian" " needs real columns; use autoregressive, uniform, independent or \
             mixture:K"
        ))?,
    })
}

/// The autoregressive model of `rows`.
///
/// Noise should be near the model that will be fitted, so it bears the same penalty. That suits
/// both, since each loss is close to the log-likelihood.
fn autoregressive(rows: &Samples, setup: &mut Setup) -> Result<Autoregressive> {
    let (choices, start) = (setup.choices, Autoregressive::for_data(rows)?);
    let solver = choices.silent_solver(setup.run).tolerance(TOLERANCE);
    let estimator = Estimator::new(Likelihood::new()).solver(solver);
    let estimator = estimator.field_l2(LEAST_L2.1).seed(setup.run.seed);
    let fit = match choices.l2.fixed().filter(|_| !choices.is_sparse()) {
        Some(l2) => estimator.l2(l2.max(LEAST_L2.0)).fit(start, rows)?,
        None => {
            let chosen = estimator.auto_l2(start, rows)?;
            let stands = choices.l2 == Penalty::Auto && !choices.is_sparse();
            setup.auto_l2 = stands.then(|| chosen.penalty());
            chosen.into_fit()
        }
    };
    let name = NoiseName::Autoregressive.to_string();
    setup.found.insert("noise".into(), name.into());
    // Converged or not, it is a distribution, and the fit judges whether it is close enough.
    Ok(fit.model().clone())
}

fn gaussians(rows: &Samples, setup: &mut Setup) -> Result<Mixture<Gaussian>> {
    let single = match setup.choices.noise {
        Some(NoiseName::Mixture(_)) | None => return mixture(rows, setup),
        Some(NoiseName::Gaussian) => Gaussian::fit(rows)?,
        Some(NoiseName::Independent) => {
            let scaling = Scaling::centred(rows)?;
            Gaussian::independent(scaling.centre().to_vec(), scaling.scale())?
        }
        Some(name @ (NoiseName::Uniform | NoiseName::Autoregressive)) => Err(bad_usage!(
            noise="{name}" " needs discrete columns; use gaussian, independent or mixture:K"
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
