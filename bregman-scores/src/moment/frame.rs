use bregman_core::Samples;
use bregman_core::kernel::linalg::{Cholesky, to_vec, view};
use bregman_core::shared::moments::Moments;
use bregman_tensor::faer::{Mat, MatRef};

use crate::error::Error;

/// Coordinates in which x has the identity covariance. A moment's noise is about the same in all
/// their directions, and whatever is decided in them does not depend on the columns' units.
#[derive(Clone, Debug)]
pub(crate) struct Frame(Cholesky);

impl Frame {
    /// A slight ridge lets constant and dependent columns through.
    pub(crate) fn new(mut covariance: Vec<f64>, dim: usize) -> Result<Self, Error> {
        for variance in covariance.iter_mut().step_by(dim + 1) {
            *variance = if *variance > 0.0 {
                *variance * (1.0 + 1e-10)
            } else {
                1.0
            };
        }
        Cholesky::new(&covariance, dim)
            .map(Self)
            .ok_or(Error::NotFinite)
    }

    /// The mean of the rows, and the frame of their covariance.
    pub(crate) fn of_rows(data: &Samples) -> Result<(Vec<f64>, Self), Error> {
        let Moments { mean, covariance } = Moments::new(data);
        Ok((mean, Self::new(covariance, data.columns())?))
    }

    /// L, with covariance LLᵀ. A moment T is T(L, …, L) in the frame.
    pub(crate) fn axes(&self) -> MatRef<'_, f64> {
        self.0.lower()
    }

    /// The covariance's inverse times a vector.
    pub(crate) fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.0.solve(&mut vector);
        vector
    }

    /// Takes a moment's components, as columns, from the frame to the data's units.
    pub(crate) fn restore(&self, components: MatRef<'_, f64>) -> Mat<f64> {
        let rows = self.solve(to_vec((self.axes() * components).transpose()));
        view(&rows, components.nrows()).transpose().to_owned()
    }
}
