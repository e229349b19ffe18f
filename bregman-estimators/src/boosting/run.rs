use std::ops::Range;

use bregman_core::{Additive, Footprint, Layout, Objective, Role, Samples, Warning, check};

use super::options::Boosting;
use super::outcome::{Boosted, BoostingStage};
use super::stage::Stage;
use crate::fitting::verdict;
use crate::{Error, Estimator, Fit, Stop};

impl Boosting {
    /// The peak bytes of [`fit`](Self::fit), with the model and without the data.
    ///
    /// `stage` is the footprint of a model with only the experts that one stage fits: all of them
    /// if they are [refitted](Self::refit).
    pub fn memory(&self, whole: &Footprint, stage: &Footprint) -> f64 {
        let workload = &whole.workload;
        let held_out = self.held_out.as_ref().map_or(0.0, Samples::total_weight);
        let (drawing, rows) = self.contrast.noise_memory(whole);
        // Each row is kept with its weight and ln p_n, and a stage copies or updates the latter.
        let rows = (rows + workload.rows) as f64 * (1.0 + held_out / workload.total_weight);
        let kept = rows * (workload.row_bytes() + 40.0) + 4.0 * (whole.model + whole.cache);
        let fitting = self.contrast.memory(stage).working
            + self.solver.memory(stage).peak()
            + 4.0 * stage.model
            + 2.0 * stage.cache;
        kept + fitting
            .max(drawing.peak() + workload.merging().working)
            .max(whole.inspection)
    }

    /// Fits the model's experts in order, each from its present parameters.
    ///
    /// A stage that does not converge is the last, and the fit says why it stopped.
    ///
    /// # Errors
    /// If the generator lacks the boosting form, the model has no experts, or as for
    /// [`Estimator::fit`].
    pub fn fit<M: Additive + 'static>(
        &self,
        mut model: M,
        data: &Samples,
    ) -> Result<Boosted<M>, Error> {
        let step = check::at_least("the number of experts in a stage", self.step, 1)?;
        let count = check::at_least("the number of experts", experts(&model.layout()), 1)?;
        let against_noise =
            |rows, seed| Stage::new(&self.contrast, Box::new(model.clone()), rows, seed);
        let mut training = against_noise(data, self.seed)?;
        let mut validation = None;
        if let Some(rows) = &self.held_out {
            // Another seed, so that the noise is held out too.
            validation = Some((against_noise(rows, !self.seed)?, rows.total_weight()));
        }
        if let Some(error) = model.prepare(data, self.l2 > 0.0).refusal {
            return Err(error.into());
        }

        let (mut stages, mut frozen_penalty) = (Vec::<BoostingStage>::new(), 0.0);
        let mut kept: Option<Fit<M>> = None;
        let mut added = 0..step.min(count);
        let mut fit = loop {
            let active = if self.refit { 0 } else { added.start }..added.end;
            let estimator = Estimator::new(training.clone()).l2(self.l2);
            let mut fit = (estimator.solver(self.solver.clone()))
                .fit(model.with_experts(active.clone()), data)?;
            let held_out_loss = validation.as_ref().map(|(stage, _)| loss(stage, &fit));
            let part = fit.model.clone();
            absorb(&mut model, &active, &part);
            fit.model = model.with_experts(0..added.end);
            fit.report.objective += frozen_penalty;
            // A few experts alone need not be a distribution, nor near the noise. The whole is
            // judged at the end.
            let warnings = &mut fit.report.warnings;
            warnings.retain(|warning| !matches!(warning, Warning::NoDistribution { .. }));
            if matches!(fit.report.stop, Stop::NoDistribution | Stop::DistantNoise) {
                fit.report.stop = Stop::Converged;
            }

            let before = stages.last().and_then(|stage| stage.held_out_loss);
            stages.push(BoostingStage {
                experts: added.end,
                passes: fit.report.passes,
                objective: fit.report.objective,
                held_out_loss,
            });
            if !fit.converged() {
                break fit;
            }
            if let (Some(before), Some(now), Some((_, rows))) = (before, held_out_loss, &validation)
                && let Some(earlier) = kept.filter(|_| (before - now) * rows < 1.0 || now.is_nan())
                && earlier.model.improper_column().is_none()
            {
                break earlier;
            }
            if added.end == count {
                break fit;
            }
            if (self
                .solver
                .monitor
                .report("boosting", added.end, Some(count)))
            .is_err()
            {
                fit.report.stop = Stop::Cancelled;
                break fit;
            }
            if !self.refit {
                let base = part.with_experts(0..0);
                training.freeze(&part, &base)?;
                if let Some((stage, _)) = &mut validation {
                    stage.freeze(&part, &base)?;
                }
                frozen_penalty += self.l2 / data.total_weight() * expert_squares(&part);
            }
            kept = Some(fit);
            added = added.end..count.min(added.end + step);
        };
        fit.report.passes = stages.iter().map(|stage| stage.passes).sum();
        fit.report.stop = verdict(&fit.model, fit.report.stop, &mut fit.report.warnings);
        Ok(Boosted { fit, stages })
    }
}

fn loss<M: Additive + 'static>(stage: &Stage, fit: &Fit<M>) -> f64 {
    let mut point = fit.model.parameters().to_vec();
    point.extend(fit.log_normalizer.map(|log_normalizer| -log_normalizer));
    let mut objective = stage.loss(Box::new(fit.model.clone()));
    objective.evaluate(&point, &mut vec![0.0; point.len()])
}

fn experts(layout: &Layout) -> usize {
    let is_expert = |role| matches!(role, Role::Expert(_));
    layout
        .groups()
        .filter(|group| is_expert(group.role))
        .count()
}

fn expert_squares(model: &impl Additive) -> f64 {
    let layout = model.layout();
    let experts = layout
        .groups()
        .filter(|g| matches!(g.role, Role::Expert(_)));
    let parameters = experts.flat_map(|group| &model.parameters()[group.range]);
    parameters.map(|parameter| parameter * parameter).sum()
}

/// Copies `part`, which has the model's base and its `active` experts, back into the model.
fn absorb<M: Additive>(model: &mut M, active: &Range<usize>, part: &M) {
    let layout = model.layout();
    let shared = layout.groups().filter(|group| match group.role {
        Role::Expert(k) => active.contains(&k),
        _ => true,
    });
    let parameters = model.parameters_mut();
    for (index, &value) in shared.flat_map(|group| group.range).zip(part.parameters()) {
        parameters[index] = value;
    }
}
