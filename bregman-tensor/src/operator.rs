use faer::{Mat, MatRef};

use crate::check::{positive, same, symmetric_order};
use crate::error::Error;

/// A symmetric tensor known by its action on vectors, which is all that power iteration and
/// least-squares refinement need. Implement it for a tensor too large to store.
pub trait SymmetricOperator: Sync {
    /// The length of every mode.
    fn dim(&self) -> usize;

    /// The number of modes.
    fn order(&self) -> usize;

    /// T(I, u, …, u) for each column u of `vectors`, which has [`dim`](Self::dim) rows.
    ///
    /// # Errors
    /// If `vectors` has another number of rows.
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, Error>;
}

pub(crate) fn check_operator(operator: &dyn SymmetricOperator) -> Result<(), Error> {
    positive("the tensor's dimension", operator.dim())?;
    symmetric_order(operator.order())?;
    positive("the tensor's order", operator.order())
}

/// [`SymmetricOperator::apply`], with the answer checked, since the operator may be a user's.
pub(crate) fn images(
    operator: &dyn SymmetricOperator,
    vectors: &Mat<f64>,
) -> Result<Mat<f64>, Error> {
    let images = operator.apply(vectors.as_ref())?;
    same(
        "the length of an operator's images",
        vectors.nrows(),
        images.nrows(),
    )?;
    same(
        "the number of an operator's images",
        vectors.ncols(),
        images.ncols(),
    )?;
    if images.is_all_finite() {
        Ok(images)
    } else {
        Err(Error::Overflow)
    }
}
