use std::fmt;

use crate::Fit;

/// Where boosting stood after one stage.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BoostingStage {
    /// The experts so far.
    pub experts: usize,
    /// The evaluations of the objective in this stage.
    pub passes: usize,
    /// The penalised objective of all those experts, per unit of row weight.
    pub objective: f64,
    /// The loss on the held-out rows, if there are any.
    pub held_out_loss: Option<f64>,
}

/// A boosted fit, and the stages that led to it.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct Boosted<M> {
    pub(super) fit: Fit<M>,
    pub(super) stages: Vec<BoostingStage>,
}

impl<M> Boosted<M> {
    /// The fit of the experts that were kept. Its passes are those of all the stages.
    pub fn fit(&self) -> &Fit<M> {
        &self.fit
    }

    /// The fit alone.
    pub fn into_fit(self) -> Fit<M> {
        self.fit
    }

    /// Every stage that ran, including a last one that the held-out rows turned down.
    pub fn stages(&self) -> &[BoostingStage] {
        &self.stages
    }
}

impl<M> fmt::Display for Boosted<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fit.fmt(f)
    }
}
