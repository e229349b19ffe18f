use bregman_core::{Rows, Samples, check};
use bregman_tensor::SymmetricTensor;

use crate::error::Error;

/// The highest order of a score tensor.
pub const MAX_ORDER: usize = 4;

/// A density's score tensors, S_m(x) = (−1)^m ∇^m p(x) / p(x), which need no normaliser.
///
/// Stein's identity, E\[G(x) S_m(x)\] = E\[∇^m G(x)\], holds where p is smooth on all of ℝ^d.
/// For a model of your own, see [`DerivativeScore`](crate::DerivativeScore).
pub trait Score: Send + Sync {
    /// The length of a row.
    fn dim(&self) -> usize;

    /// Σ_r `coefficients[r]` · S_m(row r), for m from 1 to `order`.
    ///
    /// # Errors
    /// If the sizes disagree, `order` is not from 1 to [`MAX_ORDER`], or a sum is not finite.
    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error>;

    /// The weights, means and covariances (end to end) of the Gaussians that p is a mixture of,
    /// if it is one. With them a moment can be applied without forming its tensor.
    fn gaussians(&self) -> Option<[Vec<f64>; 3]> {
        None
    }

    /// S_m at one point.
    ///
    /// # Errors
    /// As [`weighted_sums`](Self::weighted_sums).
    fn at(&self, x: &[f64], order: usize) -> Result<SymmetricTensor, Error> {
        let point = Samples::real(x.len(), x.to_vec())?;
        let mut tensors = self.weighted_sums(point.rows(), &[1.0], order)?;
        check::length("score tensors", order, tensors.len())?;
        Ok(tensors.swap_remove(check_order(order)? - 1))
    }
}

pub(crate) fn check_order(order: usize) -> Result<usize, Error> {
    check::within("the order", order as f64, 1.0..=MAX_ORDER as f64)?;
    Ok(order)
}

pub(crate) fn check_rows(dim: usize, rows: Rows<'_>) -> Result<(), Error> {
    check::length("columns", dim, rows.columns())?;
    Ok(check::length(
        "real cells",
        rows.len() * dim,
        rows.reals().len(),
    )?)
}

/// The arguments of [`Score::weighted_sums`].
pub(super) fn check_sum(
    dim: usize,
    rows: Rows<'_>,
    coefficients: &[f64],
    order: usize,
) -> Result<(), Error> {
    check_order(order)?;
    check_rows(dim, rows)?;
    Ok(check::length(
        "coefficients",
        rows.len(),
        coefficients.len(),
    )?)
}
