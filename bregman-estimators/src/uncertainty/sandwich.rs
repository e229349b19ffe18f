use bregman_core::kernel::linalg::{add_symmetric_product, multiply, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::{Model, Role, Samples, check};
use rayon::prelude::*;

use super::estimate::Estimate;
use super::minimum::Minimum;
use super::support;
use crate::error::NoErrors;
use crate::objectives::Spread;
use crate::{Error, Estimator, Fit};

/// The furthest that a fit may lie from the minimum, in standard errors.
const MOST_DISTANCE: f64 = 0.5;

/// The sampling covariance of a fit's parameters, from [`Estimator::uncertainty`].
///
/// They are the model's, followed by c = −ln Z if the method estimates it. A parameter that was
/// held fixed, such as a coupling of a constant column, has a variance of NaN, and so has each
/// coupling of the [`unsupported`](Self::unsupported) pairs.
#[derive(Debug, Clone)]
pub struct Uncertainty {
    pub(crate) point: Vec<f64>,
    pub(crate) covariance: Vec<f64>,
    unsupported: Vec<(usize, usize)>,
}

impl Uncertainty {
    /// The most parameters that a model may have: those of 109 binary variables.
    ///
    /// Time grows with the cube of their number, and memory with its square.
    pub const MOST_PARAMETERS: usize = 6000;

    /// The memory in bytes that the computation takes for a model with this many parameters.
    ///
    /// # Errors
    /// If they are more than [`MOST_PARAMETERS`](Self::MOST_PARAMETERS).
    pub fn memory(parameters: usize) -> Result<f64, Error> {
        if parameters > Self::MOST_PARAMETERS {
            let most = Self::MOST_PARAMETERS;
            return Err(NoErrors::TooManyParameters { parameters, most }.into());
        }
        // Three matrices and a round of gradients, or one and two rounds.
        let n = parameters as f64;
        Ok(8.0 * n * (3.0 * n + 1024.0).max(n + 2048.0))
    }

    /// Each parameter with its standard error.
    pub fn estimates(&self) -> Vec<Estimate> {
        let variances = self.covariance.iter().step_by(self.point.len() + 1);
        let estimate = |(&value, &variance)| from_variance(value, variance);
        self.point.iter().zip(variances).map(estimate).collect()
    }

    /// The covariance matrix of the parameters.
    pub fn covariance(&self) -> &[f64] {
        &self.covariance
    }

    /// Smooth functions of the fitted `model` with their standard errors, by the delta method.
    ///
    /// `quantities` is called twice for each parameter, to find its derivatives.
    ///
    /// # Errors
    /// If the model is not the one that was fitted.
    pub fn derived<M: Model + Clone>(
        &self,
        model: &M,
        quantities: impl Fn(&M) -> Vec<f64> + Sync,
    ) -> Result<Vec<Estimate>, Error> {
        let (n, parameters) = (self.point.len(), model.parameters());
        check::length("parameters", n.min(parameters.len()), parameters.len())?;
        if let Some((&value, fitted)) = parameters.iter().zip(&self.point).find(|(a, b)| a != b) {
            check::value(
                "a parameter",
                value,
                &format!("{fitted}, as in the fit"),
                false,
            )?;
        }
        let nonzero_slopes = |k: usize| -> Vec<(usize, f64)> {
            let error = self.covariance[k * (n + 1)].sqrt();
            let step = (1e-4 * error).max(1e-9 * parameters[k].abs()).max(1e-30);
            let [ahead, behind] = [step, -step].map(|step| {
                let mut moved = model.clone();
                moved.parameters_mut()[k] += step;
                quantities(&moved)
            });
            let slopes = ahead
                .iter()
                .zip(behind)
                .map(|(a, b)| (a - b) / (2.0 * step));
            slopes
                .enumerate()
                .filter(|(_, slope)| *slope != 0.0)
                .collect()
        };
        let columns: Vec<_> = (0..parameters.len())
            .into_par_iter()
            .map(nonzero_slopes)
            .collect();
        let values = quantities(model);
        let mut gradients = vec![Vec::new(); values.len()];
        for (k, column) in columns.into_iter().enumerate() {
            for (quantity, slope) in column.into_iter().filter(|entry| entry.0 < values.len()) {
                gradients[quantity].push((k, slope));
            }
        }
        let estimate = |(value, gradient): (f64, Vec<(usize, f64)>)| {
            let term = |&(i, own): &(usize, f64)| -> f64 {
                let row = &self.covariance[i * n..];
                own * gradient
                    .iter()
                    .map(|&(j, other)| row[j] * other)
                    .sum::<f64>()
            };
            from_variance(value, gradient.iter().map(term).sum())
        };
        Ok(values.into_iter().zip(gradients).map(estimate).collect())
    }

    /// The pairs of columns that never show some combination of their states.
    ///
    /// Only the penalty keeps their coupling finite, and the data say nothing of its error.
    pub fn unsupported(&self) -> &[(usize, usize)] {
        &self.unsupported
    }

    fn withhold(&mut self, parameter: usize) {
        let n = self.point.len();
        self.covariance[parameter * n..][..n].fill(f64::NAN);
        let column = self.covariance[parameter..].iter_mut().step_by(n);
        column.for_each(|entry| *entry = f64::NAN);
    }
}

fn from_variance(value: f64, variance: f64) -> Estimate {
    Estimate {
        value,
        standard_error: if variance > 0.0 {
            variance.sqrt()
        } else {
            f64::NAN
        },
    }
}

impl<M: Model + Clone> Estimator<M> {
    /// The sandwich covariance H⁻¹VH⁻¹ of a fit that this estimator made on these data.
    ///
    /// H is the Hessian of the penalised objective, and V the variance of its gradient over
    /// samples of the data and of any noise. It follows the data's sampling weights and clusters,
    /// and the model need not be the true one. The cost is up to one pass for each parameter, and
    /// a few matrix products.
    ///
    /// The formula needs many rows for each parameter, and leaves out the bias of an L2 penalty.
    /// To test the edges of a network, use [`test_edges`](Self::test_edges).
    ///
    /// ```
    /// use bregman_core::Samples;
    /// use bregman_estimators::{Estimator, SiteLoss};
    /// use bregman_models::Boltzmann;
    ///
    /// let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1])?;
    /// let data = table.with_weights(vec![30.0, 10.0, 10.0, 30.0])?;
    /// let estimator = Estimator::new(SiteLoss::Pseudolikelihood);
    /// let fit = estimator.fit(Boltzmann::zeros(2)?, &data)?;
    /// let coupling = estimator.uncertainty(&fit, &data)?.estimates()[2];
    /// let (lower, upper) = coupling.interval(0.95)?;
    /// assert!(1.18 < lower && upper < 3.21 && coupling.p_value() < 1e-4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NoErrors`] where the formula does not apply, and else as for
    /// [`Samples::check_counts`] and [`fit`](Self::fit).
    pub fn uncertainty(&self, fit: &Fit<M>, data: &Samples) -> Result<Uncertainty, Error> {
        self.check_for_errors(fit, data)?;
        let (model, mut minimum) = (fit.model(), Minimum::new(self, fit, data)?);
        let n = minimum.point.len();
        let (variance, _) = self.gather(fit, data, Spread::matrix(n, &self.solver.monitor)?)?;
        check::all_finite("covariance of the rows' gradients", &variance)?;
        let diagonal = || Ok(variance.iter().step_by(n + 1).copied().collect());
        let inverse = minimum.inverse_hessian(diagonal)?;
        let newton_step = inverse.chunks(n).map(|row| dot(row, &minimum.gradient));
        let newton_step: Vec<f64> = newton_step.collect();
        let (covariance, Minimum { point, free, .. }) = (sandwich(&inverse, variance), minimum);

        let mut uncertainty = Uncertainty {
            point,
            covariance,
            unsupported: Vec::new(),
        };
        (0..n)
            .filter(|&k| !free[k])
            .for_each(|k| uncertainty.withhold(k));
        for group in support::with_empty_cells(&model.layout(), data) {
            group.range.for_each(|k| uncertainty.withhold(k));
            if let Role::Coupling(i, j) = group.role {
                uncertainty.unsupported.push((i, j));
            }
        }
        let distance = (uncertainty.estimates().iter().zip(newton_step))
            .map(|(estimate, step)| step.abs() / estimate.standard_error)
            .fold(0.0, f64::max);
        if distance > MOST_DISTANCE {
            return Err(NoErrors::NotAtMinimum { distance }.into());
        }
        Ok(uncertainty)
    }

    /// Refuses the fits and the weights to which the sandwich does not apply.
    pub(super) fn check_for_errors(&self, fit: &Fit<M>, data: &Samples) -> Result<(), Error> {
        Uncertainty::memory(fit.model().parameters().len())?;
        data.check_counts()?;
        if self.l1 > 0.0 {
            Err(NoErrors::Sparse.into())
        } else if fit.imputed {
            Err(NoErrors::Imputed.into())
        } else if !fit.converged() {
            let stop = fit.report().stop;
            Err(NoErrors::NotConverged { stop }.into())
        } else {
            Ok(check::domain("data", &fit.model().domain(), data.domain())?)
        }
    }
}

/// H⁻¹VH⁻¹.
fn sandwich(inverse: &[f64], mut variance: Vec<f64>) -> Vec<f64> {
    const PANEL: usize = 128;
    let n = inverse.len().isqrt();
    let mut half = vec![0.0; n * n];
    (half
        .par_chunks_mut(PANEL * n)
        .zip(inverse.par_chunks(PANEL * n)))
    .for_each(|(out, rows)| multiply(view_mut(out, n), view(rows, n), view(&variance, n)));
    variance.fill(0.0);
    add_symmetric_product(&mut variance, view(&half, n), view(inverse, n));
    variance
}
