//! What the families on discrete states share.

use bregman_core::shared::states;
use bregman_core::{Discrete, Footprint, Samples, SiteLoss, Usage};
use bregman_estimators::{Estimator, Mismatch, Screening, held_out};
use bregman_io::{Run, message};
use bregman_models::{
    Annealing, Draws, Enumeration, Gibbs, LogNormalizer, Normalize, Sample, Tempered, typical_rows,
};

use super::chains::Chains;
use super::family::{Evaluation, RowScore, Support, log_likelihood};
use crate::Result;
use crate::methods::{MethodName, Setup};

/// Past this many parameters, the least annealing that is worth doing takes about a minute.
const MOST_ANNEALED: f64 = 1.5e6;

/// `NORMALISED` is whether the family has exact draws and likelihoods at any size.
pub struct States<const NORMALISED: bool = false>;

fn is_listed(model: &impl Discrete) -> bool {
    states::count(&model.domain(), Enumeration::MAX_STATES).is_some()
}

impl<const NORMALISED: bool> States<NORMALISED> {
    fn needs_chains(model: &impl Discrete) -> bool {
        !NORMALISED && !is_listed(model)
    }

    /// The peak bytes of drawing rows of a model of this size, with them.
    pub fn memory_on(size: &Footprint, rows: usize, temperature: f64, chains: Chains) -> f64 {
        let drawn =
            size.workload.with_rows(rows).bytes() + size.workload.busy_threads() * size.block;
        match states::count(&size.workload.domain, Enumeration::MAX_STATES) {
            _ if NORMALISED && temperature == 1.0 => drawn,
            Some(states) => 16.0 * states as f64 + drawn,
            None => Gibbs::new().effort(chains.effort).memory(size, rows),
        }
    }
}

fn by_listing_or_chains(model: &impl Discrete, rows: usize, chains: Chains) -> Result<Draws> {
    let Chains {
        effort,
        starts,
        run,
    } = chains;
    if is_listed(model) {
        return Ok(Enumeration::new(model)?.sample(rows, run.seed)?);
    }
    let gibbs = Gibbs::new().effort(effort).monitor(run.monitor());
    let gibbs = starts.cloned().into_iter().fold(gibbs, Gibbs::starts);
    Ok(gibbs.sample(model, rows, run.seed)?)
}

impl<M, const NORMALISED: bool> Support<M> for States<NORMALISED>
where
    M: Discrete + Sample + Normalize + Clone + 'static,
{
    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<M>> {
        method.on_states(setup)
    }

    fn loss(model: &M, rows: &Samples, evaluation: &Evaluation) -> Result<(f64, &'static str)> {
        if let Some(log_normalizer) = evaluation.log_normalizer.filter(|_| NORMALISED) {
            let loss = log_normalizer.value - rows.mean(&evaluation.log_densities)?;
            return Ok((loss, "negative log-likelihood"));
        }
        let mut objective = Estimator::new(SiteLoss::Pseudolikelihood).objective(model, rows)?;
        let loss = objective.evaluate(model.parameters(), &mut vec![0.0; objective.dimension()]);
        Ok((loss, "negative log pseudolikelihood"))
    }

    fn loss_memory(footprint: &Footprint) -> f64 {
        let objective = footprint.site_objective.filter(|_| !NORMALISED);
        objective.map_or(0.0, Usage::peak) + footprint.vectors(2.0)
    }

    fn draw_memory(_: &M, size: &Footprint, rows: usize, temperature: f64, chains: Chains) -> f64 {
        Self::memory_on(size, rows, temperature, chains)
    }

    fn draw(model: &M, rows: usize, temperature: f64, chains: Chains) -> Result<Draws> {
        if temperature != 1.0 {
            by_listing_or_chains(&Tempered::new(model.clone(), temperature)?, rows, chains)
        } else if Self::needs_chains(model) {
            by_listing_or_chains(model, rows, chains)
        } else {
            Ok(model.sample(rows, chains.run.seed)?)
        }
    }

    fn normalizer(model: &M, chains: Chains) -> Result<Option<LogNormalizer>> {
        let Chains {
            effort,
            starts,
            run,
        } = chains;
        if !Self::needs_chains(model) {
            return Ok(Some(model.log_normalizer(run.seed)?));
        }
        if model.parameters().len() as f64 > MOST_ANNEALED && effort == 1.0 {
            run.notice(message!(
                "the model is too large to estimate ln Z, unless another " effort " asks for it; \
                 differences of its log-densities are exact all the same"
            ));
            return Ok(None);
        }
        let annealing = Annealing::new().effort(effort).monitor(run.monitor());
        let annealing = starts
            .cloned()
            .into_iter()
            .fold(annealing, Annealing::starts);
        Ok(Some(annealing.log_normalizer(model, run.seed)?))
    }

    fn mismatch(model: &M, rows: &Samples, run: &Run) -> Result<Option<Mismatch>> {
        // A model that is normalised at any size cannot hide mass from its fit.
        if NORMALISED {
            return Ok(None);
        }
        let screening = Screening::new()
            .seed(run.seed)
            .monitor(run.silent_monitor());
        Ok(screening.mismatch(model, rows)?)
    }

    fn mismatch_memory(footprint: &Footprint) -> f64 {
        f64::from(!NORMALISED) * Screening::new().memory(footprint)
    }

    fn typical_rows(model: &M, rows: &Samples) -> Result<Option<Samples>> {
        Ok(Self::needs_chains(model)
            .then(|| typical_rows(rows))
            .transpose()?)
    }

    fn row_score(model: &M) -> RowScore<M> {
        match Self::needs_chains(model) {
            false => log_likelihood(),
            true => ("log pseudolikelihood", |model, rows| {
                Ok(held_out::pseudolikelihood(model, rows)?)
            }),
        }
    }
}
