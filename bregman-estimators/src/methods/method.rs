use std::sync::Arc;

use bregman_core::{Footprint, Objective, Samples, Usage};

use crate::error::{Error, NoErrors};
use crate::objectives::{Simulation, Spread, memory};

/// A way to score models of type `M` against data. An [`Estimator`](crate::Estimator) minimises it.
pub trait Method<M>: Send + Sync {
    /// The method's name, for reports.
    fn name(&self) -> String;

    /// The loss per unit of row weight, as a function of the model's parameters.
    ///
    /// A method that estimates the normaliser appends c = −ln Z to them.
    ///
    /// # Errors
    /// If a setting is out of range, or the model, method and data do not suit each other.
    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error>;

    /// A cheaper or better behaved objective, whose rough minimum is where a fit should start.
    ///
    /// It bears the same penalty. Its passes, at most 100, are not counted in the report.
    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        let _ = (model, data);
        None
    }

    /// The memory of the objective, with its preconditioner and its pilot.
    ///
    /// The default suits one that keeps a copy of the model, and sums over blocks of the rows.
    fn memory(&self, footprint: &Footprint) -> Usage {
        memory::by_differences(footprint, 1)
    }

    /// The noise rows that the method was given, if any. Cross-validation splits them too.
    fn given_noise(&self) -> Option<&Samples> {
        None
    }

    /// The same method with other rows in place of [`given_noise`](Self::given_noise).
    fn with_given_noise(&self, rows: Samples) -> Option<Arc<dyn Method<M>>> {
        let _ = rows;
        None
    }

    /// A much cheaper method whose loss has the same scale, to choose this one's penalty.
    fn stand_in(&self, model: &M) -> Option<Arc<dyn Method<M>>> {
        let _ = model;
        None
    }

    /// Whether the loss is the mean of ln Z − ln p, so that the graphical lasso solves a Gaussian.
    #[doc(hidden)]
    fn is_likelihood(&self) -> bool {
        false
    }

    /// Whether it needs no pilot, and no parameter besides the model's.
    #[doc(hidden)]
    fn is_self_contained(&self) -> bool {
        false
    }

    /// The chains of maximum likelihood, for a model whose objective cannot be computed.
    #[doc(hidden)]
    fn simulation(&self, model: &M, data: &Samples, seed: u64) -> Option<Simulation> {
        let _ = (model, data, seed);
        None
    }

    /// Gives `spread` the gradient of each row's loss at a `point` of the objective.
    ///
    /// [Standard errors](crate::Estimator::uncertainty) need this.
    ///
    /// # Errors
    /// As for [`objective`](Self::objective), and always unless it is overridden.
    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        let _ = (model, data, seed, point, spread);
        Err(NoErrors::NoRowGradients {
            method: self.name(),
        }
        .into())
    }
}
