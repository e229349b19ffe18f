//! The objective that Eq. 21 and denoising share: a loss on each row's derivatives in x.

use std::ops::Range;

use bregman_core::kernel::linalg::{Cholesky, add_product, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::{
    Differentiable, Footprint, Objective, Order, Preconditioner, Ridge, Rows, RunAway, Samples,
    Scaling, Support, Usage, Weighting,
};

use super::by_experts::ByExperts;
use super::gauss_newton::{GaussNewton, MOST_PARAMETERS};
use super::memory;
use crate::Error;

/// Up to here the exact Hessian of a linear model is formed and factorised.
const MOST_SOLVED_PARAMETERS: usize = 2000;

/// Some rows, each with its share of the total weight.
pub(crate) struct Block<'a> {
    pub model: &'a dyn Differentiable,
    pub scaling: &'a Scaling,
    pub rows: Rows<'a>,
    /// The position of the first row in the data.
    pub start: usize,
    pub shares: &'a [f64],
}

pub(crate) trait RowLoss: Send + Sync {
    /// The second derivatives that the loss reads.
    fn order(&self) -> Order;

    /// Adds a block's part of the gradient, and returns its part of the objective.
    fn add_block(&self, block: &Block<'_>, gradient: &mut [f64]) -> f64;

    /// By what factor the mean squared score must outgrow that of the start to have run away, if
    /// the loss has no lower bound for this model.
    fn run_away_growth(&self, model: &dyn Differentiable) -> Option<f64> {
        let _ = model;
        None
    }
}

/// Refuses a model whose score has jumps.
pub(crate) fn check_smooth(method: &'static str, model: &dyn Differentiable) -> Result<(), Error> {
    if !model.has_kinks() {
        return Ok(());
    }
    Err(Error::Unsuitable {
        method,
        piece: "a density that has kinks, such as Laplace experts".into(),
        reason: "the derivatives miss a delta function at each kink; try noise-contrastive \
                 estimation, or smooth experts such as log-cosh",
    })
}

pub(crate) struct ScoreRows {
    model: Box<dyn Differentiable>,
    scaling: Scaling,
    supports: Vec<Support>,
    data: Samples,
    shares: Vec<f64>,
    weighting: Weighting,
    loss: Box<dyn RowLoss>,
    /// The Hessian of plain or weighted score matching, which for a linear model never changes.
    hessian: Option<Vec<f64>>,
    /// The mean squared score past which the fit has run away.
    most_size: Option<f64>,
}

/// Whole Hessians leave the cache unless their blocks are short.
fn block_rows(order: Order, columns: usize) -> usize {
    ((1 << 18) / order.width(columns).max(1)).clamp(8, BLOCK_ROWS)
}

impl ScoreRows {
    /// The memory of the objective, with a loss that keeps `numbers` for each cell of a block.
    pub fn memory(footprint: &Footprint, order: Order, numbers: f64) -> Usage {
        let (workload, n) = (&footprint.workload, footprint.parameters);
        let (columns, d) = (workload.domain.columns(), workload.columns());
        let rows = block_rows(order, columns) as f64;
        let mut block = footprint.derivative_block + 8.0 * rows * d * numbers;
        if order == Order::Hessian {
            // Unlike a quadratic form, experts and kernels each have a Hessian of their own.
            let own = footprint
                .score_objective
                .map_or(rows + 3.0 * footprint.groups, |_| 0.0);
            block += 8.0 * d * d * (2.0 * rows + 4.0 + own);
        }
        let terms = workload.rows as f64 * d;
        let (hessian, preconditioner) = match footprint.score_preconditioner {
            Some(own) => (0.0, own),
            None if footprint.linear && n <= MOST_SOLVED_PARAMETERS as f64 => {
                let task = n.max(BLOCK_ROWS as f64);
                let tasks = (terms / task).ceil() as usize;
                let jacobians = task.min(terms) * workload.threads.min(tasks) as f64;
                let summing = n * shards::live_states(tasks, workload.threads) + jacobians;
                (8.0 * n * n, 8.0 * n * summing.max(2.0 * n + 200.0))
            }
            None => (
                0.0,
                GaussNewton::memory(footprint, terms).unwrap_or(8.0 * terms),
            ),
        };
        // A model that is not linear may be a product of experts, whose rows are whitened.
        let white = f64::from(!footprint.linear) * workload.bytes();
        let blocks =
            f64::from(n > MOST_PARAMETERS as f64) * (ByExperts::memory(footprint) + 8.0 * terms);
        let preconditioner = preconditioner.max(blocks).max(white);
        memory::by_blocks(footprint, block, preconditioner) + Usage::new(hessian + white, 0.0)
    }

    pub fn new(
        model: Box<dyn Differentiable>,
        data: &Samples,
        weighting: Weighting,
        loss: Box<dyn RowLoss>,
    ) -> Self {
        let data = data.merged();
        Self {
            scaling: model.scaling(),
            supports: model.domain().supports(),
            shares: data
                .weights()
                .iter()
                .map(|w| w / data.total_weight())
                .collect(),
            model,
            data,
            weighting,
            loss,
            hessian: None,
            most_size: None,
        }
    }

    /// Adds scale·√h·∇θ of one entry of one row's standardised score.
    fn add_jacobian(&self, row: usize, column: usize, scale: f64, out: &mut [f64]) {
        let (row, unit) = (
            self.data.rows().block(row..row + 1),
            self.scaling.scale()[column],
        );
        let mut weights = vec![0.0; row.columns()];
        let (weight, _) =
            (self.weighting).of_cell(self.supports[column], row.reals()[column], unit);
        weights[column] = scale * unit * weight.sqrt();
        self.model
            .add_derivative_gradient(row, Order::First, &weights, &[], out);
    }

    fn exact_hessian(&self) -> Vec<f64> {
        let (count, d) = (self.dimension(), self.data.columns());
        let mut hessian = vec![0.0; count * count];
        shards::sum(
            self.data.len() * d,
            BLOCK_ROWS.max(count),
            &mut hessian,
            |terms, hessian| {
                let mut jacobian = vec![0.0; terms.len() * count];
                for (term, out) in terms.zip(jacobian.chunks_mut(count)) {
                    self.add_jacobian(term / d, term % d, self.shares[term / d].sqrt(), out);
                }
                let jacobian = view(&jacobian, count);
                add_product(
                    view_mut(hessian, count),
                    1.0,
                    jacobian.transpose(),
                    jacobian,
                );
                0.0
            },
        );
        hessian
    }

    /// The exact inverse, damped only as far as its factorisation needs.
    fn solved(&mut self, ridge: Ridge) -> Option<Cholesky> {
        let count = self.dimension();
        let mut hessian = self.hessian.take().unwrap_or_else(|| self.exact_hessian());
        self.hessian = Some(hessian.clone());
        for (range, strength) in ridge.terms(&self.model.layout()) {
            range.for_each(|k| hessian[k * (count + 1)] += 2.0 * strength);
        }
        [1e-14, 1e-10, 1e-6].into_iter().find_map(|damping| {
            for entry in hessian.iter_mut().step_by(count + 1) {
                *entry = if *entry > 0.0 {
                    *entry * (1.0 + damping)
                } else {
                    1.0
                };
            }
            Cholesky::new(&hessian, count)
        })
    }

    /// The mean squared standardised score at `point`.
    fn score_size(&mut self, point: &[f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let this = &*self;
        shards::sum(this.data.len(), BLOCK_ROWS, &mut [], |range, _| {
            let block = this.block(range);
            let mut score = vec![0.0; block.rows.reals().len()];
            this.model
                .derivatives(block.rows, Order::First, &mut score, &mut []);
            let square = |row: &[f64]| {
                row.iter()
                    .zip(this.scaling.scale())
                    .map(|(g, unit)| (g * unit).powi(2))
                    .sum::<f64>()
            };
            score
                .chunks(block.rows.columns())
                .zip(block.shares)
                .map(|(row, share)| share * square(row))
                .sum()
        })
    }

    fn block(&self, range: Range<usize>) -> Block<'_> {
        Block {
            model: &*self.model,
            scaling: &self.scaling,
            rows: self.data.rows().block(range.clone()),
            start: range.start,
            shares: &self.shares[range],
        }
    }
}

impl Objective for ScoreRows {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let (this, rows) = (&*self, block_rows(self.loss.order(), self.data.columns()));
        shards::sum(this.data.len(), rows, gradient, |range, gradient| {
            this.loss.add_block(&this.block(range), gradient)
        })
    }

    /// At the true model, the Hessian of score matching is the mean of JᵀJ for the score's Jacobian J.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.model.parameters_mut().copy_from_slice(point);
        let fast = self.model.fast_paths();
        if let Some(own) = fast.score_preconditioner(&self.data, self.weighting, ridge) {
            return Some(own);
        }
        if self.model.is_linear() && (1..=MOST_SOLVED_PARAMETERS).contains(&self.dimension()) {
            return Some(Box::new(self.solved(ridge)?));
        }
        let (this, d) = (&*self, self.data.columns());
        let terms = 0..this.shares.len() * d;
        let weights: Vec<f64> = terms.map(|term| this.shares[term / d]).collect();
        // The terms that are sampled take the columns in turn, whatever their spacing.
        let invert = match this.dimension() > MOST_PARAMETERS {
            true => ByExperts::of_terms,
            false => GaussNewton::of_terms,
        };
        invert(
            this.dimension(),
            &weights,
            &this.model.layout(),
            ridge,
            |turn, term, scale, out: &mut [f64]| {
                this.add_jacobian(term / d, turn % d, scale, out);
            },
        )
    }

    fn improve_start(&mut self, point: &mut [f64]) {
        let growth = self.loss.run_away_growth(&*self.model);
        self.most_size = growth.map(|growth| growth * self.score_size(point).max(1.0));
    }

    fn run_away(&mut self, point: &[f64]) -> Option<RunAway> {
        (self.most_size? < self.score_size(point)).then(RunAway::default)
    }
}
