//! Samples from matrices of numbers, whatever their domain.

use super::{RowBuffer, Samples};
use crate::{Domain, Error};

impl Samples {
    /// Rows of any domain, from numbers in row-major order. States are whole numbers from 0.
    ///
    /// ```
    /// use bregman_core::{Domain, Samples};
    ///
    /// let shares = Samples::from_values(Domain::interval(1, 0.0, 1.0), vec![0.25, 1.0])?;
    /// assert!(Samples::from_values(Domain::circle(1), vec![270.0]).is_err()); // not radians
    /// # Ok::<(), bregman_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn from_values(domain: Domain, values: Vec<f64>) -> Result<Self, Error> {
        let cells = if domain.is_discrete() {
            let columns = domain.columns().max(1);
            if let Some(at) = values.iter().position(|&x| f64::from(x as u8) != x) {
                return Err(Error::Cell {
                    row: at / columns,
                    column: at % columns,
                    value: values[at],
                    expected: "the number of a state".into(),
                });
            }
            let states = values.iter().map(|&x| x as u8).collect();
            RowBuffer::from_cells(&domain, states, Vec::new())
        } else {
            RowBuffer::from_cells(&domain, Vec::new(), values)
        };
        Self::new(domain, cells)
    }

    /// A copy of the rows of a faer matrix, whatever its strides.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the domain has another number of columns.
    #[cfg(feature = "faer")]
    pub fn from_faer(domain: Domain, matrix: faer::MatRef<'_, f64>) -> Result<Self, Error> {
        crate::check::length("columns", domain.columns(), matrix.ncols())?;
        Self::from_values(domain, crate::kernel::linalg::to_vec(matrix))
    }

    /// A copy of the rows of an ndarray view, whatever its strides.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the domain has another number of columns.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray<T: Copy + Into<f64>>(
        domain: Domain,
        array: ndarray::ArrayView2<'_, T>,
    ) -> Result<Self, Error> {
        crate::check::length("columns", domain.columns(), array.ncols())?;
        Self::from_values(domain, array.iter().map(|&x| x.into()).collect())
    }
}
