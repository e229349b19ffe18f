use rayon::prelude::*;

use super::Model;
use crate::kernel::shards::BLOCK_ROWS;
use crate::{Error, Rows, Samples, Scaling, Weighting, check};

/// Which second derivatives in x are wanted along with the score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// None.
    First,
    /// The d entries ∂²ln p/∂xᵢ² of each row.
    Diagonal,
    /// The d×d Hessian of each row, in row-major order.
    Hessian,
}

impl Order {
    /// The number of second derivatives of one row of this length.
    pub fn width(self, columns: usize) -> usize {
        match self {
            Self::First => 0,
            Self::Diagonal => columns,
            Self::Hessian => columns * columns,
        }
    }

    /// The pair of columns of each of a row's second derivatives.
    pub fn entries(self, columns: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.width(columns)).map(move |k| match self {
            Self::Hessian => (k / columns, k % columns),
            _ => (k, k),
        })
    }
}

/// A model of real rows with derivatives in x, which score matching, denoising and
/// gradient-based samplers need.
///
/// Rows and derivatives are in the units of the data. `score` holds ∇ₓ ln p, d entries for each
/// row, and `second` holds [`Order::width`] entries for each row. As with [`Model`], methods that
/// take [`Rows`] may assume slices of those lengths.
pub trait Differentiable: Model {
    /// Overwrites `score` and `second` with the derivatives of ln p at each row.
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]);

    /// Adds to `gradient` the ∇θ of the sum of all [`derivatives`](Self::derivatives), each times
    /// the entry in its place in `score_weights` or `second_weights`.
    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    );

    /// Writes the derivatives to `scratch` (the score, then the second ones), lets `loss` turn
    /// them into weights, and adds their gradient.
    ///
    /// Override it where the two halves share work.
    fn backpropagate_derivatives(
        &self,
        rows: Rows<'_>,
        order: Order,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64], &mut [f64]),
        gradient: &mut [f64],
    ) {
        let (score, second) = scratch.split_at_mut(rows.reals().len());
        self.derivatives(rows, order, score, second);
        loss(score, second);
        self.add_derivative_gradient(rows, order, score, second, gradient);
    }

    /// The coordinates in which scores are matched, noise levels are measured and chains start.
    fn scaling(&self) -> Scaling {
        Scaling::identity(self.domain().columns())
    }

    /// The weight that score matching gives to cells by default.
    ///
    /// On a domain with an edge it is [`Weighting::SQUARE`]. A model whose score is bounded at the
    /// edges is estimated better with [`Weighting::suiting`].
    fn weighting(&self) -> Weighting {
        match Weighting::suiting(&self.domain()) {
            Weighting::UNIFORM => Weighting::UNIFORM,
            _ => Weighting::SQUARE,
        }
    }

    /// A model of whitened rows with the same parameters, and `data` in its coordinates.
    ///
    /// Score matching then works there, and so does not depend on how the columns are mixed.
    fn whitened(&self, data: &Samples) -> Option<(Box<dyn Differentiable>, Samples)> {
        let _ = data;
        None
    }

    /// Row-major rows near which the density may have modes. Samplers search from them too.
    fn landmarks(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Whether the score is affine in θ, which makes score matching a linear solve.
    fn is_linear(&self) -> bool {
        false
    }

    /// ∇ₓ ln p of every row of `data`, in row-major order and computed in parallel.
    ///
    /// # Errors
    /// If the data are not of the model's domain.
    fn scores(&self, data: &Samples) -> Result<Vec<f64>, Error> {
        check::domain("data", &self.domain(), data.domain())?;
        let mut scores = vec![0.0; data.rows().reals().len()];
        let blocks = scores.par_chunks_mut(BLOCK_ROWS * data.columns());
        blocks.enumerate().for_each(|(index, out)| {
            let range = index * BLOCK_ROWS..(index + 1) * BLOCK_ROWS;
            self.derivatives(data.rows().block(range), Order::First, out, &mut []);
        });
        Ok(scores)
    }
}
