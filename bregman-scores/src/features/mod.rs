//! From moments to discriminative directions.

mod decompose;
mod directions;
mod matrix_free;

mod strength;

use bregman_core::{Monitor, Samples, check};
use bregman_tensor::{Decomposition, Report};

use crate::error::Error;
use crate::moment::{Control, CrossMoments, Moments};
use crate::pooled::{self, HeldOut};
use crate::score::Score;
use crate::target::Target;
use crate::warning::Warning;
pub use directions::Directions;

/// The most entries of the third moments that come with the default fit.
const MOST_ENTRIES: f64 = (1 << 24) as f64;

/// Finds the directions along which a target varies.
///
/// By default it pools the Stein moments of orders 1 to 3 under a Gaussian score, and refines
/// their leading directions through a small network of the features. If E\[y | x\] is
/// Σ_j f_j(w_j·x), the network's Hessians then give the w_j themselves, and otherwise their span.
///
/// A stated [`order`](Self::order), [`control`](Self::control) or [`matrix_free`](Self::matrix_free)
/// gives the method of Janzamin, Sedghi and Anandkumar (2014) instead. It decomposes one
/// cross-moment with the score, which is Σ_j λ_j w_j^⊗m for such a target. From order 3 its
/// components are the w_j. Order 2 gives their span, and order 1 their weighted sum.
#[derive(Clone, Debug)]
#[must_use]
pub struct Features {
    rank: usize,
    moments: Moments,
    matrix_free: bool,
    is_pooled: bool,
    seed: u64,
}

/// Directions, and the account of their fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the fit may not have converged"]
pub struct FeatureFit {
    /// The directions found.
    pub directions: Directions,
    /// For the default method, the share of the target's variance that is lost without each one.
    pub importance: Vec<f64>,
    /// For that method, how well the features predict other rows, unless the rows are very few.
    pub held_out: Option<HeldOut>,
    /// The moments, unless the fit was matrix-free or had no score.
    pub moments: Option<CrossMoments>,
    /// What was subtracted from y. It is never [`Control::Auto`].
    pub control: Control,
    /// How the decomposition went, where x has the identity covariance. For the default method it
    /// is how the network's fit went, and the error is that of the target.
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
            is_pooled: true,
            seed: 0,
        }
    }

    /// Decomposes the moment of this order, from 1 to 4. If another setting asks for that, it is 3.
    pub fn order(mut self, order: usize) -> Self {
        (self.moments.order, self.is_pooled) = (order, false);
        self
    }

    /// Decomposes a moment, and subtracts this from y. If another setting asks, it is [`Control::Auto`].
    pub fn control(self, control: Control) -> Self {
        Self {
            is_pooled: false,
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
            is_pooled: self.is_pooled && !matrix_free,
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
        if self.is_pooled {
            let moments = self
                .reported(dim, responses)
                .memory(rows, dim, responses, parts);
            return moments.max(self.pooled_memory(rows, dim, responses));
        } else if !self.matrix_free {
            return self.moments.memory(rows, dim, responses, parts) + decomposition(dim);
        }
        let width = matrix_free::subspace_width(dim, self.rank, responses);
        let projections =
            8.0 * (rows as f64 + 32.0 * dim as f64) * (width.max(9) as f64 + self.rank as f64);
        let small = self.moments.memory(0, width, responses, 1) + decomposition(width);
        self.moments.operator_memory(rows, dim, responses, parts) + small + projections
    }

    /// The same for [`fit_pooled`](Self::fit_pooled).
    pub fn pooled_memory(&self, rows: usize, dim: usize, responses: usize) -> f64 {
        pooled::memory(rows, dim, responses, self.rank)
    }

    /// The highest order of the moments of [`fit`](Self::fit). The default method's end at 2 if
    /// those of order 3 would have over 2²⁴ entries, as past 256 columns.
    pub fn order_for(&self, dim: usize, responses: usize) -> usize {
        let is_large = responses as f64 * (dim as f64).powi(3) > MOST_ENTRIES;
        if self.is_pooled && is_large {
            2
        } else {
            self.moments.order
        }
    }

    fn reported(&self, dim: usize, responses: usize) -> Moments {
        Moments {
            order: self.order_for(dim, responses),
            ..self.moments.clone()
        }
    }

    /// Finds the directions by the default method, which needs no score, whatever else is set.
    ///
    /// Columns may be constant or dependent, and may outnumber the rows.
    ///
    /// # Errors
    /// If the rank is 0, the rows are not real, or the target is constant or of another length.
    pub fn fit_pooled(&self, data: &Samples, target: &Target) -> Result<FeatureFit, Error> {
        check::at_least("the rank", self.rank, 1)?;
        check::allocation::<f64>("directions", &[self.rank, data.columns() + 64, 8])?;
        crate::score::check_rows(data.columns(), data.rows())?;
        target.check(data)?;
        pooled::fit(data, target, (self.rank, self.seed), &self.moments.monitor)
    }

    /// Finds the directions, and forms the moments of the target with a score.
    ///
    /// The default method uses the score for those moments alone.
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
        if self.is_pooled {
            let moments = self.reported(data.columns(), target.responses());
            let moments = moments.estimate(score, data, target)?;
            return Ok(FeatureFit {
                control: moments.control(),
                moments: Some(moments),
                ..self.fit_pooled(data, target)?
            });
        } else if !self.matrix_free {
            return self.decompose(self.moments.estimate(score, data, target)?);
        }
        check::allocation::<f64>("directions", &[self.rank, self.rank, 8])?;
        let operators = self.moments.operators(score, data, target)?;
        let (fit, weak) =
            matrix_free::fit(&operators, self.rank, self.seed, &self.moments.monitor)?;
        Ok(FeatureFit {
            directions: Directions::new(&fit.cp, operators[0].frame())?,
            importance: Vec::new(),
            held_out: None,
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
            importance: Vec::new(),
            held_out: None,
            control: moments.control(),
            report: fit.report,
            warnings: moments.warnings().iter().cloned().chain(weak).collect(),
            moments: Some(moments),
        })
    }
}
