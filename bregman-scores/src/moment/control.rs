//! The control variate, and the guard that refuses it when the score is wrong.

use bregman_core::kernel::shards;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::rand::RngExt;
use bregman_core::{Samples, stream};
use bregman_tensor::SymmetricTensor;
use bregman_tensor::faer::{ColRef, MatRef};

use super::frame::Frame;
use crate::error::Error;
use crate::target::Target;
use crate::warning::Warning;

/// The growth in a moment's norm that chance can explain.
const INFLATION: f64 = 1.05;

/// A gap in Stein's identity counts from this many times its sampling noise.
const SIGNIFICANT: f64 = 3.0;

/// The share of y below which what a regression leaves is its own rounding and ridge.
const RESOLUTION: f64 = 1e-8;

/// What is subtracted from y to cut a moment's variance. Under the true score, none of these
/// changes what is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// `Linear`, unless that inflates the moment or there are under two rows a column; else `Mean`.
    #[default]
    Auto,
    /// The linear regression of y on x, whose slope is added back to the first moment.
    Linear,
    /// The mean of y. The score's fit is not checked.
    Mean,
    /// Nothing. The score's fit is not checked.
    None,
}

/// One response, ready to be summed against the score.
pub(super) struct Response {
    /// Each row's share of the weight, times what is left of y.
    pub coefficients: Vec<f64>,
    /// The slope taken out, which belongs to the first moment.
    pub slope: Option<Vec<f64>>,
}

/// The standard error of a sum over the rows, of mean near 0. A weight is a count, so it enters by
/// its root.
pub(super) fn standard_error(terms: impl Iterator<Item = f64>, data: &Samples) -> f64 {
    let counted = terms
        .zip(data.weights())
        .filter(|(_, weight)| **weight > 0.0);
    let parts: Vec<f64> = counted.map(|(term, weight)| term / weight.sqrt()).collect();
    ColRef::from_slice(&parts).norm_l2()
}

/// A way to take moments, on which the guard can be run.
pub(super) trait Probe {
    /// The moments of orders 1, 2, ….
    fn moments(&self, response: &Response) -> Result<Vec<SymmetricTensor>, Error>;

    /// A moment in coordinates where x has the identity covariance.
    fn whiten(&self, moment: &SymmetricTensor) -> Result<SymmetricTensor, Error>;

    /// Whether the score's sampling noise is known in closed form.
    fn is_one_gaussian(&self) -> bool;
}

/// Adds the response's slope, in the coordinates of `basis` if any, to the first moment.
pub(super) fn restore_slope(
    mut moments: Vec<SymmetricTensor>,
    response: &Response,
    basis: Option<MatRef<'_, f64>>,
) -> Result<Vec<SymmetricTensor>, Error> {
    if let Some(slope) = &response.slope {
        let slope = SymmetricTensor::from_packed(slope.len(), 1, slope)?;
        let slope = basis.map_or(Ok(slope.clone()), |basis| slope.transform(basis))?;
        moments[0] = moments[0].add_scaled(1.0, &slope)?;
    }
    Ok(moments)
}

/// The responses of a target under a control, before the guard has spoken.
pub(super) struct Controller<'a> {
    data: &'a Samples,
    target: &'a Target,
    control: Control,
    /// The rows' mean and covariance, if there is to be a regression.
    design: Option<(Vec<f64>, Frame)>,
}

/// What the guard decided.
pub(super) struct Verdict {
    /// The control that stands: never `Auto`.
    pub control: Control,
    /// By response, then order.
    pub moments: Vec<Vec<SymmetricTensor>>,
    pub warnings: Vec<Warning>,
}

impl<'a> Controller<'a> {
    pub(super) fn new(
        data: &'a Samples,
        target: &'a Target,
        control: Control,
    ) -> Result<Self, Error> {
        // With too few rows the regression would absorb all of y.
        let few = data.total_weight().max(data.len() as f64) < 2.0 * data.columns() as f64;
        let control = if control == Control::Auto && few {
            Control::Mean
        } else {
            control
        };
        let regress = matches!(control, Control::Auto | Control::Linear);
        Ok(Self {
            data,
            target,
            control,
            design: regress.then(|| Frame::of_rows(data)).transpose()?,
        })
    }

    pub(super) fn frame_of_rows(&self) -> Result<Frame, Error> {
        match &self.design {
            Some((_, frame)) => Ok(frame.clone()),
            None => Ok(Frame::of_rows(self.data)?.1),
        }
    }

    pub(super) fn response(&self, number: usize, control: Control) -> Result<Response, Error> {
        let (data, mut coefficients) = (self.data, self.target.response(number));
        let level = if control == Control::None {
            0.0
        } else {
            data.mean(&coefficients)?
        };
        for (y, weight) in coefficients.iter_mut().zip(data.weights()) {
            *y = if *weight > 0.0 {
                weight / data.total_weight() * (*y - level)
            } else {
                0.0
            };
        }
        let Some((mean, frame)) = self.design.as_ref().filter(|_| control == Control::Linear)
        else {
            return Ok(Response {
                coefficients,
                slope: None,
            });
        };
        let slope = frame.solve(centred_sum(data, mean, &coefficients));
        let coefficients = shards::map(data.len(), |range, out| {
            for ((out, row), at) in out
                .iter_mut()
                .zip(data.rows().block(range.clone()).real_rows())
                .zip(range)
            {
                let fitted: f64 = row
                    .iter()
                    .zip(mean)
                    .zip(&slope)
                    .map(|((x, mean), slope)| slope * (x - mean))
                    .sum();
                *out = coefficients[at] - data.weights()[at] / data.total_weight() * fitted;
            }
        });
        Ok(Response {
            coefficients,
            slope: Some(slope),
        })
    }

    /// For each response, the standard error of the mean of what this control leaves of it.
    pub(super) fn noise(&self, control: Control) -> Result<Vec<f64>, Error> {
        let error = |number, control| {
            let left = self.response(number, control)?.coefficients;
            Ok::<_, Error>(standard_error(left.into_iter(), self.data))
        };
        let floored = |number| {
            let floor = match control {
                Control::Linear => RESOLUTION * error(number, Control::Mean)?,
                _ => 0.0,
            };
            Ok(error(number, control)?.max(floor))
        };
        (0..self.target.responses()).map(floored).collect()
    }

    /// Takes the moments with and without the regression. Their difference is mean(x ⊗ S_m) along
    /// the slope, less its true value, so it also shows how well the score fits.
    pub(super) fn decide(&self, probe: &dyn Probe) -> Result<Verdict, Error> {
        let responses = 0..self.target.responses();
        if self.design.is_none() {
            let moments =
                responses.map(|number| probe.moments(&self.response(number, self.control)?));
            return Ok(Verdict {
                control: self.control,
                moments: moments.collect::<Result<_, Error>>()?,
                warnings: Vec::new(),
            });
        }
        let top = |moments: &[SymmetricTensor]| probe.whiten(&moments[moments.len() - 1]);
        let (mut centred, mut regressed) = (Vec::new(), Vec::new());
        let (mut before, mut after, mut gap, mut noise) = (0.0_f64, 0.0_f64, 0.0_f64, 0.0_f64);
        for number in responses.clone() {
            let (plain, residual) = (
                self.response(number, Control::Mean)?,
                self.response(number, Control::Linear)?,
            );
            centred.push(probe.moments(&plain)?);
            regressed.push(probe.moments(&residual)?);
            let (with, without) = (top(&centred[number])?, top(&regressed[number])?);
            (before, after) = (before.hypot(with.norm()), after.hypot(without.norm()));
            gap = gap.hypot(with.add_scaled(-1.0, &without)?.norm());
            let spread = self
                .fitted_spread(&plain, &residual)
                .into_iter()
                .fold(0.0, f64::hypot);
            noise = noise.hypot(spread * gaussian_size(with.dim(), with.order()));
        }

        // Other scores can be noisier than a Gaussian's, so their noise is measured with random
        // signs before a gap is believed, unless the inflation has already shown it to be real.
        let inflated = after > INFLATION * before;
        if gap > SIGNIFICANT * noise && !inflated && !probe.is_one_gaussian() {
            let mut measured = 0.0_f64;
            for number in responses {
                let (plain, residual) = (
                    self.response(number, Control::Mean)?,
                    self.response(number, Control::Linear)?,
                );
                let (mut coefficients, mut signs) = (
                    self.fitted_spread(&plain, &residual),
                    stream(0, "noise level", 0),
                );
                coefficients
                    .iter_mut()
                    .for_each(|c| *c *= if signs.random() { 1.0 } else { -1.0 });
                measured = measured.hypot(
                    top(&probe.moments(&Response {
                        coefficients,
                        slope: None,
                    })?)?
                    .norm(),
                );
            }
            noise = noise.max(measured);
        }
        let misfit = noise > 0.0 && gap > SIGNIFICANT * noise;
        let warnings = misfit
            .then(|| Warning::ScoreMisfit { ratio: gap / noise })
            .into_iter()
            .collect();
        Ok(if self.control == Control::Linear || !inflated {
            Verdict {
                control: Control::Linear,
                moments: regressed,
                warnings,
            }
        } else {
            Verdict {
                control: Control::Mean,
                moments: centred,
                warnings,
            }
        })
    }

    /// Each row's part in the standard error of the regression's fitted values. A weight is a
    /// count, so it enters by its root.
    fn fitted_spread(&self, plain: &Response, residual: &Response) -> Vec<f64> {
        let rows = plain
            .coefficients
            .iter()
            .zip(&residual.coefficients)
            .zip(self.data.weights());
        rows.map(|((a, b), &weight)| {
            if weight > 0.0 {
                (a - b) / weight.sqrt()
            } else {
                0.0
            }
        })
        .collect()
    }
}

/// The root of E[x₁² ‖S_m(x)‖²] for a standard normal x.
fn gaussian_size(dim: usize, order: usize) -> f64 {
    let rising: f64 = (0..order).map(|k| (dim + k) as f64).product();
    (rising * (1.0 + 2.0 * order as f64 / dim as f64)).sqrt()
}

/// Σ coefficient · (row − centre).
fn centred_sum(data: &Samples, centre: &[f64], coefficients: &[f64]) -> Vec<f64> {
    let mut total = vec![0.0; centre.len()];
    shards::sum(data.len(), BLOCK_ROWS, &mut total, |range, sums| {
        for (row, coefficient) in data
            .rows()
            .block(range.clone())
            .real_rows()
            .zip(&coefficients[range])
        {
            for (sum, (cell, centre)) in sums.iter_mut().zip(row.iter().zip(centre)) {
                *sum += coefficient * (cell - centre);
            }
        }
        0.0
    });
    total
}
