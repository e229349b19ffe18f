use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::shards;
use bregman_core::{Monitor, Samples, stream};
use bregman_tensor::faer::{Mat, MatRef};
use bregman_tensor::{Error as TensorError, SymmetricOperator, SymmetricTensor};
use rand_distr::{Distribution, StandardNormal};

use super::control::{
    Control, Controller, Probe, Response, Verdict, restore_slope, standard_error,
};
use super::frame::Frame;
use crate::error::Error;
use crate::score::{GaussianScore, Score, hermite_pair};
use crate::warning::Warning;

/// The random directions, beside the first response's slope, in which the guard looks at the moment.
const PROBES: usize = 8;

/// A cross-moment that is never formed. Applying it to a vector is one pass over the samples, in
/// O(rows · d) for each Gaussian of the score, so [`PowerIteration`](bregman_tensor::PowerIteration)
/// runs where d³ does not fit.
#[derive(Clone)]
pub struct MomentOperator<'a> {
    shared: Arc<Shared<'a>>,
    response: Arc<Response>,
    order: usize,
}

/// What the responses of one target have in common.
struct Shared<'a> {
    data: &'a Samples,
    score: GaussianScore,
    responsibilities: Vec<f64>,
    frame: Frame,
    control: Control,
    warnings: Vec<Warning>,
    monitor: Monitor,
    passes: AtomicUsize,
}

impl Shared<'_> {
    /// Tells the monitor that a pass over the rows begins.
    fn begin_pass(&self) -> Result<(), TensorError> {
        let done = self.passes.fetch_add(1, Ordering::Relaxed);
        let reported = self.monitor.report("applying the moment", done, None);
        reported.map_err(|_| TensorError::Cancelled)
    }
}

impl std::fmt::Debug for MomentOperator<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MomentOperator")
            .field("dim", &self.dim())
            .field("order", &self.order)
            .finish_non_exhaustive()
    }
}

impl<'a> MomentOperator<'a> {
    /// What was subtracted from y. It is never [`Control::Auto`].
    pub fn control(&self) -> Control {
        self.shared.control
    }

    /// Reasons for care.
    pub fn warnings(&self) -> &[Warning] {
        &self.shared.warnings
    }

    pub(super) fn each(
        score: GaussianScore,
        data: &'a Samples,
        controller: &Controller<'_>,
        responses: usize,
        order: usize,
        monitor: &Monitor,
    ) -> Result<Vec<Self>, Error> {
        let (dim, mut rng) = (score.dim(), stream(0, "guard probes", 0));
        let (frame, responsibilities) = (
            Frame::new(score.covariance(), dim)?,
            score.responsibilities(data.rows()),
        );
        let mut probes = Mat::from_fn(dim, dim.min(PROBES + 1), |_, _| {
            StandardNormal.sample(&mut rng)
        });
        if let Some(slope) = controller.response(0, Control::Linear)?.slope {
            probes
                .subcols_mut(0, 1)
                .copy_from(frame.axes().transpose() * view(&slope, 1));
        }
        let basis = frame.axes() * probes.qr().compute_thin_Q();
        let shared = Shared {
            data,
            score,
            responsibilities,
            frame,
            control: Control::None,
            warnings: Vec::new(),
            monitor: monitor.clone(),
            passes: AtomicUsize::new(0),
        };
        let Verdict {
            control, warnings, ..
        } = controller.decide(&Sketch {
            shared: &shared,
            basis: basis.as_ref(),
            order,
        })?;
        let shared = Arc::new(Shared {
            control,
            warnings,
            ..shared
        });
        let operator = |number| {
            Ok(Self {
                shared: shared.clone(),
                response: Arc::new(controller.response(number, control)?),
                order,
            })
        };
        (0..responses).map(operator).collect()
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.shared.frame
    }

    pub(crate) fn with_order(&self, order: usize) -> Self {
        Self {
            order,
            ..self.clone()
        }
    }

    /// T(B, …, B) for the moment of each order up to this one's.
    pub(crate) fn within(&self, basis: MatRef<'_, f64>) -> Result<Vec<SymmetricTensor>, Error> {
        Sketch {
            shared: &self.shared,
            basis,
            order: self.order,
        }
        .moments(&self.response)
    }

    /// The standard error of T(u, …, u), for each column u.
    pub(crate) fn standard_errors(&self, vectors: MatRef<'_, f64>) -> Vec<f64> {
        let Shared {
            data,
            score,
            responsibilities,
            ..
        } = &*self.shared;
        let (width, count) = (vectors.ncols(), score.components.len());
        let mut values = vec![0.0; data.len() * width];
        for (k, part) in score.components.iter().enumerate() {
            let scaled = view(&part.precision, self.dim()) * vectors;
            let (inputs, spreads) = (
                part.project(data.rows(), scaled.as_ref()),
                vectors.transpose() * &scaled,
            );
            for (at, (value, s)) in values.iter_mut().zip(inputs).enumerate() {
                let (row, j) = (at / width, at % width);
                *value += responsibilities[row * count + k]
                    * hermite_pair(self.order, s, spreads[(j, j)]).1;
            }
        }
        let error = |j: usize| {
            let along = values.iter().skip(j).step_by(width);
            let terms = along
                .zip(&self.response.coefficients)
                .map(|(value, c)| value * c);
            standard_error(terms, data)
        };
        (0..width).map(error).collect()
    }
}

impl SymmetricOperator for MomentOperator<'_> {
    fn dim(&self) -> usize {
        self.shared.score.dim()
    }

    fn order(&self) -> usize {
        self.order
    }

    /// With z = P(x − μ), S_m(I, u, …, u) = z He_(m−1)(z·u) − (m − 1) Pu He_(m−2)(z·u), for Hermite
    /// polynomials of variance uᵀPu.
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, TensorError> {
        let Shared {
            data,
            score,
            responsibilities,
            ..
        } = &*self.shared;
        let (dim, width, count, degree) = (
            self.dim(),
            vectors.ncols(),
            score.components.len(),
            self.order - 1,
        );
        if vectors.nrows() != dim {
            return Err(TensorError::Mismatch {
                what: "the length to contract",
                expected: dim,
                found: vectors.nrows(),
            });
        }
        self.shared.begin_pass()?;
        let slope = self.response.slope.as_ref().filter(|_| self.order == 1);
        let mut images = Mat::from_fn(dim, width, |i, _| slope.map_or(0.0, |slope| slope[i]));
        for (k, part) in score.components.iter().enumerate().filter(|_| width > 0) {
            let precision = view(&part.precision, dim);
            let scaled = precision * vectors;
            let shifts = view(&part.mean, dim) * &scaled;
            let spreads: Vec<f64> = (0..width)
                .map(|j| vectors.col(j).transpose() * scaled.col(j))
                .collect();
            // Σ c He_(m−1) x, then Σ c He_(m−1), then Σ c He_(m−2).
            let mut sums = vec![0.0; (dim + 2) * width];
            shards::sum(
                data.len(),
                (65_536 / dim).clamp(16, 1024),
                &mut sums,
                |range, sums| {
                    let (cells, mut values) = (
                        view(data.rows().block(range.clone()).reals(), dim),
                        vec![0.0; range.len() * width],
                    );
                    let (products, totals) = sums.split_at_mut(dim * width);
                    multiply(view_mut(&mut values, width), cells, scaled.as_ref());
                    for (row, values) in range.zip(values.chunks_exact_mut(width)) {
                        let coefficient =
                            self.response.coefficients[row] * responsibilities[row * count + k];
                        for (j, value) in values.iter_mut().enumerate() {
                            let (lower, upper) =
                                hermite_pair(degree, *value - shifts[(0, j)], spreads[j]);
                            *value = coefficient * upper;
                            totals[j] += *value;
                            totals[width + j] += coefficient * lower;
                        }
                    }
                    add_product(
                        view_mut(products, dim),
                        1.0,
                        view(&values, width).transpose(),
                        cells,
                    );
                    0.0
                },
            );
            let (products, totals) = sums.split_at(dim * width);
            images += precision
                * Mat::from_fn(dim, width, |i, j| {
                    products[j * dim + i] - part.mean[i] * totals[j]
                });
            images -= Mat::from_fn(dim, width, |i, j| {
                degree as f64 * totals[width + j] * scaled[(i, j)]
            });
        }
        Ok(images)
    }
}

/// Takes moments within a few directions.
struct Sketch<'a> {
    shared: &'a Shared<'a>,
    basis: MatRef<'a, f64>,
    order: usize,
}

impl Probe for Sketch<'_> {
    fn moments(&self, response: &Response) -> Result<Vec<SymmetricTensor>, Error> {
        let Shared {
            data,
            score,
            responsibilities,
            ..
        } = self.shared;
        self.shared.begin_pass()?;
        let sums = score.sums(
            data.rows(),
            responsibilities,
            &response.coefficients,
            self.order,
            Some(self.basis),
        )?;
        restore_slope(sums, response, Some(self.basis))
    }

    /// The guard's directions are already white.
    fn whiten(&self, moment: &SymmetricTensor) -> Result<SymmetricTensor, Error> {
        Ok(moment.clone())
    }

    fn is_one_gaussian(&self) -> bool {
        self.shared.score.components.len() == 1
    }
}
