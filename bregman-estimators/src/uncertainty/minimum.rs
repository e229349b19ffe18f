//! A fit as the minimum of its objective, from which errors are worked out.

use bregman_core::{Model, Monitor, Objective, Samples, check};

use super::hessian::inverse_hessian;
use crate::objectives::Spread;
use crate::{Error, Estimator, Fit};

pub(super) struct Minimum {
    objective: Box<dyn Objective>,
    pub point: Vec<f64>,
    pub gradient: Vec<f64>,
    pub free: Vec<bool>,
    total_weight: f64,
    monitor: Monitor,
}

impl Minimum {
    pub fn new<M: Model + Clone>(
        estimator: &Estimator<M>,
        fit: &Fit<M>,
        data: &Samples,
    ) -> Result<Self, Error> {
        let (mut objective, point) = (estimator.objective(fit.model(), data)?, point(fit));
        let n = check::at_least("the number of parameters", objective.dimension(), 1)?;
        check::length("fitted parameters", n, point.len())?;
        let mut gradient = vec![0.0; n];
        objective.evaluate(&point, &mut gradient);
        Ok(Self {
            objective,
            point,
            gradient,
            free: free_parameters(fit, data),
            total_weight: data.total_weight(),
            monitor: estimator.solver.monitor.clone(),
        })
    }

    /// The inverse Hessian. Without a closed form it needs the `variances` of the gradient.
    pub fn inverse_hessian(
        &mut self,
        variances: impl FnOnce() -> Result<Vec<f64>, Error>,
    ) -> Result<Vec<f64>, Error> {
        let row_size = |variance: &f64| (variance * self.total_weight).max(0.0).sqrt();
        let row_sizes = || Ok(variances()?.iter().map(row_size).collect());
        let objective = &mut *self.objective;
        inverse_hessian(objective, &self.point, &self.free, row_sizes, &self.monitor)
    }
}

/// The model's parameters, followed by c = −ln Z if the method estimates it.
fn point<M: Model>(fit: &Fit<M>) -> Vec<f64> {
    let mut point = fit.model().parameters().to_vec();
    point.extend(fit.log_normalizer().map(|log_normalizer| -log_normalizer));
    point
}

/// Which entries of the point were fitted, unlike those of a constant column.
pub(super) fn free_parameters<M: Model + Clone>(fit: &Fit<M>, data: &Samples) -> Vec<bool> {
    let mut free = vec![true; point(fit).len()];
    for parameter in fit.model().clone().prepare(data, true).fixed {
        free[parameter] = false;
    }
    free
}

impl<M: Model + Clone> Estimator<M> {
    /// What `spread` makes of the gradients of the rows at the fit.
    pub(super) fn gather(
        &self,
        fit: &Fit<M>,
        data: &Samples,
        mut spread: Spread,
    ) -> Result<(Vec<f64>, Vec<f64>), Error> {
        (self.method).row_gradients(fit.model(), data, self.seed, &point(fit), &mut spread)?;
        Ok(spread.finish())
    }
}
