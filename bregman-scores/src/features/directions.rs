use bregman_core::Samples;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_tensor::Cp;
use bregman_tensor::faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::error::Error;
use crate::moment::Frame;
use crate::score::check_rows;

/// Unit directions w_j in the data's units, for which a response's moment is near Σ_j λ_j w_j^⊗m.
///
/// They come strongest first: by importance, or as measured where x has the identity covariance.
#[derive(Clone, Debug, PartialEq)]
pub struct Directions {
    pub(crate) vectors: Mat<f64>,
    pub(crate) weights: Mat<f64>,
}

impl Directions {
    /// The directions, as columns.
    pub fn vectors(&self) -> MatRef<'_, f64> {
        self.vectors.as_ref()
    }

    /// λ: a row for each response and a column for each direction.
    ///
    /// For the default method it is the response's mean third derivative in that feature.
    pub fn weights(&self) -> MatRef<'_, f64> {
        self.weights.as_ref()
    }

    /// The features w_j·x of any rows, row-major.
    ///
    /// # Errors
    /// If the rows are not real, or have another length.
    pub fn project(&self, data: &Samples) -> Result<Vec<f64>, Error> {
        let (dim, rank) = self.vectors.shape();
        check_rows(dim, data.rows())?;
        let mut features = vec![0.0; data.len() * rank];
        let blocks = data.rows().reals().par_chunks(BLOCK_ROWS * dim);
        features
            .par_chunks_mut(BLOCK_ROWS * rank)
            .zip(blocks)
            .for_each(|(out, cells)| {
                multiply(view_mut(out, rank), view(cells, dim), self.vectors());
            });
        Ok(features)
    }

    /// From a joint decomposition in the frame's coordinates.
    pub(super) fn new(joint: &Cp, frame: &Frame) -> Result<Self, Error> {
        let (loadings, order) = (&joint.factors()[0], joint.factors().len() as i32 - 1);
        let mut vectors = frame.restore(joint.factors()[1].as_ref());
        let mut weights = loadings.clone();
        for (j, weight) in joint.weights().iter().enumerate() {
            // At an odd order the sign makes the main weight positive, and otherwise the main entry.
            let signed = if order % 2 == 1 { loadings } else { &vectors };
            let main = signed
                .col(j)
                .iter()
                .fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
            let length = vectors.col(j).norm_l2().copysign(main);
            vectors.col_mut(j).iter_mut().for_each(|x| *x /= length);
            weights
                .col_mut(j)
                .iter_mut()
                .for_each(|x| *x *= weight * length.powi(order));
        }
        let finite = vectors.is_all_finite() && weights.is_all_finite();
        finite
            .then_some(Self { vectors, weights })
            .ok_or(Error::NotFinite)
    }
}
