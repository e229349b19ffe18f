//! An approximate inverse Hessian for any number of experts, at the cost of a few small products.
//!
//! In whitened coordinates y, write the experts' slopes as f′ = A·y + r, where r is uncorrelated
//! with y and has the covariance R. A step in the filters B and the quadratic Q then changes ln p
//! by yᵀSy + rᵀδB·y, with S the symmetric part of AᵀδB + δQ. Were y normal, that would have the
//! variance 2‖S‖² + tr(δBᵀR·δB), whose inverse has a closed form. With one expert a column it
//! falls into the 2×2 blocks of the relative gradient.

use bregman_core::kernel::linalg::{
    Cholesky, Eigen, add_gram, add_product, matrix_power, multiply, to_vec, view, view_mut,
};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Model, Preconditioner, Ridge, Samples};

use super::matrices::Matrices;
use super::model::{Experts, Term};
use super::whitening::FLOOR;

/// What is added to R, as a share of its mean variance. Experts that are alike make it singular.
const DAMPING: f64 = 1e-2;

/// With up to this many parameters the estimators' dense curvature, which assumes no normality, is
/// the better one.
pub(super) const MOST_DENSE: usize = 500;

#[derive(Clone, Copy)]
pub(super) enum Loss<'a> {
    /// A loss on ln p plus a constant, which is the last parameter.
    Density,
    /// The mean squared score of whitened rows, which this matrix makes of standardised ones.
    Score(&'a [f64]),
}

pub(super) struct Fisher {
    model: Experts,
    /// Takes a standardised row to y, in which AᵀR⁻¹A is diagonal.
    frame: Vec<f64>,
    /// That diagonal.
    gains: Vec<f64>,
    /// R⁻¹A and R⁻¹.
    responses: Vec<f64>,
    inverse: Vec<f64>,
    slopes: Vec<f64>,
    /// The factor of ‖S‖², and of the whole Hessian.
    stiffness: f64,
    weight: f64,
    /// The mean of ∇θ ln p, which the constant takes up.
    mean: Option<Vec<f64>>,
}

/// The mean products of the standardised cells, 1, the slopes and, if wanted, the curvatures.
fn mean_products(model: &Experts, rows: &Samples, size: usize) -> Vec<f64> {
    let (d, mut products) = (model.columns(), vec![0.0; size * size]);
    shards::sum(rows.len(), 4 * BLOCK_ROWS, &mut products, |range, sums| {
        for range in shards::blocks(range) {
            let share = |weight: &f64| (weight / rows.total_weight()).sqrt();
            let roots: Vec<f64> = rows.weights()[range.clone()].iter().map(share).collect();
            let Some(block) = model.block(rows.rows().block(range)) else {
                continue;
            };
            let [slopes, bends] = block.table::<1, 2>();
            let cells = to_vec(view(&block.cells, d).transpose());
            let mut table = [cells, vec![1.0; roots.len()], slopes, bends].concat();
            table.truncate(size * roots.len());
            for line in table.chunks_mut(roots.len()) {
                line.iter_mut().zip(&roots).for_each(|(x, root)| *x *= root);
            }
            add_gram(view_mut(sums, size), view(&table, roots.len()));
        }
        0.0
    });
    for i in 0..size {
        (0..i).for_each(|j| products[j * size + i] = products[i * size + j]);
    }
    products
}

fn product(a: &[f64], b: &[f64], inner: usize) -> Vec<f64> {
    let (a, columns) = (view(a, inner), b.len() / inner);
    let mut out = vec![0.0; a.nrows() * columns];
    multiply(view_mut(&mut out, columns), a, view(b, columns));
    out
}

impl Fisher {
    pub fn new(model: &Experts, rows: &Samples, ridge: Ridge, loss: Loss<'_>) -> Option<Self> {
        let (n, k) = (model.columns() + 1, model.count());
        if model.term == Term::Isotropic || k == 0 || model.parameters().len() <= MOST_DENSE {
            return None;
        }
        let (size, stiffness, weight) = match loss {
            Loss::Density => (n + k, 2.0, rows.total_weight()),
            Loss::Score(_) => (n + 2 * k, 4.0, 1.0),
        };
        let products = mean_products(model, rows, size);
        let part =
            |i, j, rows, columns| to_vec(view(&products, size).submatrix(i, j, rows, columns));
        let mut frame = matrix_power(&part(0, 0, n, n), n, -0.5, FLOOR)?;
        let (slopes, mut rest) = (product(&part(n, 0, k, n), &frame, n), part(n, n, k, k));
        let a = view(&slopes, n);
        add_product(view_mut(&mut rest, k), -1.0, a, a.transpose());
        if let Loss::Score(whitening) = loss {
            // The score Bᵀf′ also changes through f′, by as much as f″ varies between rows.
            let (filters, mut overlaps) = (model.standard_filters(), vec![0.0; k * k]);
            multiply(view_mut(&mut overlaps, k), filters, filters.transpose());
            let (squares, means) = (part(n + k, n + k, k, k), part(n + k, n - 1, k, 1));
            for (at, rest) in rest.iter_mut().enumerate() {
                *rest += overlaps[at] * (squares[at] - means[at / k] * means[at % k]);
            }
            frame = product(whitening, &frame, n);
        }
        // The ridge is on standardised filters, so a whitened one bears it at a typical length.
        let lengths = product(&frame, &to_vec(view(&frame, n).transpose()), n);
        let length = (Cholesky::new(&lengths, n)?.log_determinant() / n as f64).exp();
        let variance = rest.iter().step_by(k + 1).sum::<f64>() / k as f64;
        let floor = DAMPING * variance.max(1e-3) + 2.0 * ridge.weights * length / weight;
        rest.iter_mut().step_by(k + 1).for_each(|r| *r += floor);

        let inverse = Cholesky::new(&rest, k)?.inverse();
        let responses = product(&inverse, &slopes, k);
        let Eigen { values, vectors } =
            Eigen::new(&product(&to_vec(a.transpose()), &responses, k), n)?;
        let turn = to_vec(view(&vectors, n).transpose());
        Some(Self {
            frame: product(&frame, &turn, n),
            gains: values,
            responses: product(&responses, &turn, n),
            inverse,
            slopes: product(&slopes, &turn, n),
            stiffness,
            weight,
            mean: matches!(loss, Loss::Density).then(|| mean_gradient(model, rows)),
            model: model.clone(),
        })
    }

    /// The symmetric part of AᵀB.
    fn through_slopes(&self, filters: &[f64]) -> Vec<f64> {
        let n = self.gains.len();
        let (a, b, mut out) = (view(&self.slopes, n), view(filters, n), vec![0.0; n * n]);
        add_product(view_mut(&mut out, n), 0.5, a.transpose(), b);
        add_product(view_mut(&mut out, n), 0.5, b.transpose(), a);
        out
    }

    fn solve(&self, gradient: Matrices) -> Matrices {
        let n = self.gains.len();
        let mut filters = product(&self.inverse, &gradient.filters, self.model.count());
        let has_term = gradient.quadratic.is_some();
        // The gradient of the first term in S: that in Q, or else the root of a Lyapunov equation.
        let pull = gradient.quadratic.unwrap_or_else(|| {
            let mut pull = self.through_slopes(&filters);
            for (at, pull) in pull.iter_mut().enumerate() {
                *pull /= self.stiffness.recip() + 0.5 * (self.gains[at / n] + self.gains[at % n]);
            }
            pull
        });
        add_scaled(&mut filters, -1.0, &product(&self.responses, &pull, n));
        let quadratic = has_term.then(|| {
            let taken = self.through_slopes(&filters).into_iter().zip(&pull);
            taken
                .map(|(taken, pull)| pull / self.stiffness - taken)
                .collect()
        });
        Matrices { filters, quadratic }
    }
}

fn mean_gradient(model: &Experts, rows: &Samples) -> Vec<f64> {
    let mut mean = vec![0.0; model.parameters().len()];
    shards::sum(rows.len(), BLOCK_ROWS, &mut mean, |range, sums| {
        model.add_gradient(
            rows.rows().block(range.clone()),
            &rows.weights()[range],
            sums,
        );
        0.0
    });
    mean.iter_mut().for_each(|sum| *sum /= rows.total_weight());
    mean
}

impl Preconditioner for Fisher {
    fn apply(&mut self, vector: &mut [f64]) {
        vector.iter_mut().for_each(|entry| *entry /= self.weight);
        let (own, constant) = vector.split_at_mut(self.model.parameters().len());
        if let Some(mean) = &self.mean {
            add_scaled(own, -constant[0], mean);
        }
        let frame = view(&self.frame, self.gains.len());
        let step = self.solve(self.model.gradient_matrices(own).times(frame));
        (self.model).write_parameters(&step.times(frame.transpose()), own);
        if let Some(mean) = &self.mean {
            constant[0] -= dot(mean, own);
        }
    }
}
