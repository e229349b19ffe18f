//! The loss of Eq. 21 on a block of rows, with or without a weight h.
//!
//! With r = √h, the generator sees u = r∘g, and the operator r∘∇ takes the place of ∇:
//!
//! ```text
//! L = ∇Ψ·(u + r′) − Ψ + tr(∇²Ψ·M),    Mᵢⱼ = rᵢrⱼHᵢⱼ + δᵢⱼ·½hᵢ′gᵢ
//! ```

use std::sync::Arc;

use bregman_core::generator::vector::ScoreGenerator;
use bregman_core::shared::units::Units;
use bregman_core::{Differentiable, Order, Weighting};

use super::score_rows::{Block, RowLoss};

/// r′ is infinite where h is 0, but r′·∇Ψ has a limit, which this floor on h/h′² reaches to 1e-12.
const LEAST_WEIGHT: f64 = 1e-12;

pub(crate) struct ScoreLoss {
    pub generator: Arc<dyn ScoreGenerator>,
    pub weighting: Weighting,
}

fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl ScoreLoss {
    /// h and h′ at each cell.
    fn weights(&self, block: &Block<'_>) -> Vec<(f64, f64)> {
        let supports = block.model.domain().supports();
        let columns = supports.iter().zip(block.scaling.scale()).cycle();
        let cells = block.rows.reals().iter().zip(columns);
        cells
            .map(|(&x, (&support, &unit))| self.weighting.of_cell(support, x, unit))
            .collect()
    }

    /// Σ ½hg² + h·∂g + h′g. Like the next method, it turns the derivatives into their weights.
    fn quadratic(&self, block: &Block<'_>, score: &mut [f64], second: &mut [f64]) -> f64 {
        let d = block.rows.columns();
        let weights = match self.weighting {
            Weighting::UNIFORM => vec![(1.0, 0.0); d],
            _ => self.weights(block),
        };
        let rows = score
            .chunks_mut(d)
            .zip(second.chunks_mut(d))
            .zip(weights.chunks(d).cycle());
        let mut value = 0.0;
        for (((score, second), weights), share) in rows.zip(block.shares) {
            let mut sum = 0.0;
            for ((g, bend), (h, rise)) in score.iter_mut().zip(second).zip(weights) {
                sum += h * (0.5 * *g * *g + *bend) + rise * *g;
                (*g, *bend) = (share * (h * *g + rise), share * h);
            }
            value += share * sum;
        }
        value
    }

    fn general(&self, block: &Block<'_>, score: &mut [f64], second: &mut [f64]) -> f64 {
        let (rows, d) = (block.rows.len(), block.rows.columns());
        let full = self.order() == Order::Hessian;
        let on_diagonal = |cell: usize| if full { cell * d + cell % d } else { cell };
        let halves = self.weights(block).into_iter().map(|(h, rise)| {
            let least = (LEAST_WEIGHT * rise * rise).max(f64::MIN_POSITIVE);
            (h.max(least).sqrt(), 0.5 * rise)
        });
        let (roots, half_rises): (Vec<f64>, Vec<f64>) = halves.unzip();
        let cells = 0..score.len();
        let points: Vec<f64> = cells.clone().map(|c| roots[c] * score[c]).collect();
        let shifted: Vec<f64> = cells
            .clone()
            .map(|c| points[c] + half_rises[c] / roots[c])
            .collect();
        let entry =
            |c: usize| roots[c] * roots[c] * second[on_diagonal(c)] + half_rises[c] * score[c];
        let diagonals: Vec<f64> = cells.clone().map(entry).collect();
        let pulled: Vec<f64> = cells.clone().map(|c| roots[c] * points[c]).collect();
        let product = |c: usize| {
            let along = inner(&second[c * d..][..d], &pulled[c - c % d..][..d]);
            roots[c] * along + half_rises[c] * score[c] * points[c]
        };
        let products: Vec<f64> = cells.filter(|_| full).map(product).collect();

        let [mut psi, mut outers] = [(); 2].map(|()| vec![0.0; rows]);
        let [mut slopes, mut bends, mut thirds] = [(); 3].map(|()| vec![0.0; rows * d]);
        self.generator.psi(d, &points, &mut psi);
        self.generator.gradient(d, &points, &mut slopes);
        self.generator.hessian(d, &points, &mut bends, &mut outers);
        self.generator
            .trace_gradient(d, &points, &diagonals, &products, &mut thirds);

        let mut value = 0.0;
        for (row, share) in block.shares.iter().enumerate() {
            let span = row * d..(row + 1) * d;
            let over_row = |a: &[f64], b: &[f64]| inner(&a[span.clone()], &b[span.clone()]);
            let mut loss = over_row(&slopes, &shifted) - psi[row] + over_row(&bends, &diagonals);
            let outer = if full { outers[row] } else { 0.0 };
            if full {
                loss += outer * over_row(&points, &products);
            }
            value += share * loss;
            let along = outer * over_row(&points, &shifted);
            for c in span.clone() {
                let in_point = bends[c] * shifted[c] + along * points[c] + thirds[c];
                let in_diagonal = bends[c] + outer * points[c] * points[c];
                score[c] = share * (roots[c] * in_point + half_rises[c] * in_diagonal);
                if full {
                    for (weight, other) in
                        second[c * d..][..d].iter_mut().zip(&pulled[span.clone()])
                    {
                        *weight = share * outer * pulled[c] * other;
                    }
                }
                second[on_diagonal(c)] = share * roots[c] * roots[c] * in_diagonal;
            }
        }
        value
    }
}

impl RowLoss for ScoreLoss {
    fn order(&self) -> Order {
        if self.generator.is_separable() {
            Order::Diagonal
        } else {
            Order::Hessian
        }
    }

    fn add_block(&self, block: &Block<'_>, gradient: &mut [f64]) -> f64 {
        let (order, d) = (self.order(), block.rows.columns());
        let units = Units::new(block.scaling.scale().iter().copied(), order);
        let differentiate = if self.generator.is_quadratic() {
            Self::quadratic
        } else {
            Self::general
        };
        let mut value = 0.0;
        let mut loss = |score: &mut [f64], second: &mut [f64]| {
            units.apply(score, second);
            value = differentiate(self, block, score, second);
            units.apply(score, second);
        };
        let mut scratch = vec![0.0; block.rows.len() * (d + order.width(d))];
        block
            .model
            .backpropagate_derivatives(block.rows, order, &mut scratch, &mut loss, gradient);
        value
    }

    /// Under other generators only the minimum near the start means anything. Under the quadratic
    /// one, an expert can still sharpen without end on a value that many rows share.
    fn run_away_growth(&self, model: &dyn Differentiable) -> Option<f64> {
        match self.generator.is_quadratic() {
            true => (!model.is_linear()).then_some(1e6),
            false => Some(100.0),
        }
    }
}
