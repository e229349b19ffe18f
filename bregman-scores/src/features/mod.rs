//! From moments to discriminative directions.

mod decompose;
mod directions;
mod matrix_free;
mod polish;
mod strength;

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Monitor, Samples, check};
use bregman_tensor::{Decomposition, Report};

use crate::error::Error;
use crate::moment::{Control, CrossMoments, Moments, Summation, step_unknowns, unit_terms};
use crate::score::{Score, live_accumulators};
use crate::target::Target;
use crate::warning::Warning;
pub use directions::Directions;

/// The most times that the moments are taken again under [`Control::Units`].
const SHARPENINGS: usize = 2;

/// With fewer rows for each term of that control variate, it would fit their noise.
const ROWS_PER_TERM: f64 = 20.0;

/// The most unknowns of the last step against the rows, whose cost for each row is their square.
const MAX_UNKNOWNS: f64 = 400.0;

/// Finds the directions along which a target varies, by decomposing its cross-moment with a score
/// (Janzamin, Sedghi and Anandkumar, 2014).
///
/// If E\[y | x\] = Σ_j f_j(w_j·x), the moment of order m is Σ_j λ_j w_j^⊗m, so from order 3 its
/// components are the w_j themselves. Order 2 gives their span, and order 1 their weighted sum.
#[derive(Clone, Debug)]
#[must_use]
pub struct Features {
    rank: usize,
    moments: Moments,
    matrix_free: bool,
    seed: u64,
}

/// Directions, and the account of their fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the fit may not have converged"]
pub struct FeatureFit {
    /// The directions found.
    pub directions: Directions,
    /// The moments, unless the fit was matrix-free.
    pub moments: Option<CrossMoments>,
    /// What was subtracted from y. It is never [`Control::Auto`].
    pub control: Control,
    /// How the decomposition went, where x has the identity covariance.
    pub report: Report,
    /// Reasons for care, beside those of the report.
    pub warnings: Vec<Warning>,
}

impl Features {
    /// Looks for `rank` directions.
    pub fn new(rank: usize) -> Self {
        Self {
            rank,
            moments: Moments::new(3),
            matrix_free: false,
            seed: 0,
        }
    }

    /// The order of the moment, from 1 to 4. By default 3.
    pub fn order(mut self, order: usize) -> Self {
        self.moments.order = order;
        self
    }

    /// What to subtract from y. By default [`Control::Auto`].
    pub fn control(self, control: Control) -> Self {
        Self {
            moments: self.moments.control(control),
            ..self
        }
    }

    /// Whether to work straight from the samples, for dimensions where the tensor does not fit.
    ///
    /// It needs a Gaussian or mixture score, and directions that also show in the first or second
    /// moment. By default off.
    pub fn matrix_free(self, matrix_free: bool) -> Self {
        Self {
            matrix_free,
            ..self
        }
    }

    /// The seed of the decomposition's starts. By default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tells `monitor` of each pass over the rows and each step of the decomposition.
    pub fn monitor(mut self, monitor: Monitor) -> Self {
        self.moments.monitor = monitor;
        self
    }

    /// The bytes that [`fit`](Self::fit) needs at most, beyond its arguments, under a score of this
    /// many Gaussians or experts.
    pub fn memory(&self, rows: usize, dim: usize, responses: usize, parts: usize) -> f64 {
        let decomposition = |dim| {
            Decomposition::new(self.rank).symmetric_memory(
                responses,
                dim,
                self.moments.order.min(8),
            )
        };
        if !self.matrix_free {
            let columns = 2.0 * unit_terms(self.rank, responses) as f64;
            let units = if self.may_sharpen(rows as f64, responses) {
                let unknowns = step_unknowns(dim, self.rank, responses).min(MAX_UNKNOWNS);
                let step =
                    (live_accumulators(0.0) + 3.0) * unknowns * (unknowns + BLOCK_ROWS as f64);
                8.0 * (rows as f64 * columns + step)
            } else {
                0.0
            };
            return self.moments.memory(rows, dim, responses, parts) + decomposition(dim) + units;
        }
        let width = matrix_free::subspace_width(dim, self.rank, responses);
        let projections =
            8.0 * (rows as f64 + 32.0 * dim as f64) * (width.max(9) as f64 + self.rank as f64);
        let small = self.moments.memory(0, width, responses, 1) + decomposition(width);
        self.moments.operator_memory(rows, dim, responses, parts) + small + projections
    }

    /// Forms the moments of a target with a score, and decomposes the highest.
    ///
    /// # Errors
    /// If the rank is 0, or as [`Moments::estimate`] and [`Moments::operators`].
    pub fn fit(
        &self,
        score: &dyn Score,
        data: &Samples,
        target: &Target,
    ) -> Result<FeatureFit, Error> {
        check::at_least("the rank", self.rank, 1)?;
        if !self.matrix_free {
            let fit = self.decompose(self.moments.estimate(score, data, target)?)?;
            let fit = self.sharpen(fit, score, data, target)?;
            return self.polish(fit, data, target);
        }
        check::allocation::<f64>("directions", &[self.rank, self.rank, 8])?;
        let operators = self.moments.operators(score, data, target)?;
        let (fit, weak) =
            matrix_free::fit(&operators, self.rank, self.seed, &self.moments.monitor)?;
        Ok(FeatureFit {
            directions: Directions::new(&fit.cp, operators[0].frame())?,
            moments: None,
            control: operators[0].control(),
            report: fit.report,
            warnings: operators[0]
                .warnings()
                .iter()
                .cloned()
                .chain(weak)
                .collect(),
        })
    }

    fn may_sharpen(&self, rows: f64, responses: usize) -> bool {
        matches!(self.moments.control, Control::Auto | Control::Units)
            && self.moments.order >= 3
            && rows >= ROWS_PER_TERM * unit_terms(self.rank, responses) as f64
    }

    /// Takes the moments again with the directions' help, for as long as they then fit better.
    ///
    /// Only a sound fit is sharpened, since a unit along a spurious direction would confirm it.
    fn sharpen(
        &self,
        mut fit: FeatureFit,
        score: &dyn Score,
        data: &Samples,
        target: &Target,
    ) -> Result<FeatureFit, Error> {
        let sound = |fit: &FeatureFit| {
            fit.report.converged && fit.report.warnings.is_empty() && fit.warnings.is_empty()
        };
        if fit.control != Control::Linear
            || !sound(&fit)
            || !self.may_sharpen(data.total_weight(), target.responses())
        {
            return Ok(fit);
        }
        let (order, monitor) = (self.moments.order, &self.moments.monitor);
        let summation = Summation {
            score,
            data,
            order,
            monitor,
        };
        for _ in 0..SHARPENINGS {
            let Some(moments) = &fit.moments else { break };
            let next =
                self.decompose(moments.sharpened(&summation, target, fit.directions.vectors())?)?;
            if !sound(&next) || next.report.relative_error >= fit.report.relative_error {
                break;
            }
            fit = next;
        }
        Ok(fit)
    }

    /// Moves the directions of a sharpened fit by one step against the rows, if the moment agrees.
    fn polish(
        &self,
        mut fit: FeatureFit,
        data: &Samples,
        target: &Target,
    ) -> Result<FeatureFit, Error> {
        let unknowns = step_unknowns(data.columns(), self.rank, target.responses());
        if fit.control == Control::Units
            && unknowns <= MAX_UNKNOWNS.min(data.total_weight() / ROWS_PER_TERM)
            && let (Some(moments), Some(error)) = (&fit.moments, fit.report.relative_error)
            && let Some((directions, error)) = polish::polish(
                moments,
                self.moments.order,
                (&fit.directions, error),
                data,
                target,
            )?
        {
            (fit.directions, fit.report.relative_error) = (directions, Some(error));
        }
        Ok(fit)
    }

    /// Decomposes moments already formed, as when trying several ranks or orders.
    ///
    /// # Errors
    /// If the rank is 0, or the moments stop below this order.
    pub fn decompose(&self, moments: CrossMoments) -> Result<FeatureFit, Error> {
        let order = self.moments.order;
        check::within("the order", order as f64, 1.0..=moments.order() as f64)?;
        let fit = decompose::decompose(
            &moments.white(order)?,
            &moments.white(2)?,
            self.rank,
            self.seed,
            &self.moments.monitor,
        )?;
        let weak =
            strength::weak_directions(&fit, |response, _| moments.standard_error(response, order));
        Ok(FeatureFit {
            directions: Directions::new(&fit.cp, &moments.frame)?,
            control: moments.control(),
            report: fit.report,
            warnings: moments.warnings().iter().cloned().chain(weak).collect(),
            moments: Some(moments),
        })
    }
}
