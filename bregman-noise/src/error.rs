/// Why a noise or a perturbation cannot be made. Fields count from 0, and messages from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, or sizes or domains do not match.
    #[error(transparent)]
    Input(#[from] bregman_core::Error),
    /// The probabilities given for one column are not a distribution.
    #[error("column {}: {cause}", column + 1)]
    Column {
        /// The column.
        column: usize,
        /// What is wrong with them.
        cause: bregman_core::Error,
    },

    /// A column does not vary, so no Gaussian has a density there.
    #[error("the covariance is singular: column {} is constant; leave it out", column + 1)]
    ConstantColumn {
        /// The column.
        column: usize,
    },
    /// A column is, to working precision, determined by the earlier ones.
    #[error(
        "the covariance is singular: column {} is a linear combination of earlier columns; \
         leave it out, or add rows if there are no more rows than columns",
        column + 1
    )]
    DependentColumn {
        /// The first such column.
        column: usize,
    },
    /// A matrix has a negative eigenvalue, so it is no covariance.
    #[error("the covariance is not positive definite in its first {} columns", column + 1)]
    Indefinite {
        /// The first column that conflicts with the earlier ones.
        column: usize,
    },
    /// A column's variance overflows or underflows.
    #[error("the variance of column {} is beyond the range of f64; rescale it", column + 1)]
    VarianceOutOfRange {
        /// The column.
        column: usize,
    },

    /// The matrix of a perturbation would not preserve lengths.
    #[error(
        "the matrix is not orthonormal: rows {} and {} have the inner product {product}",
        rows.0 + 1,
        rows.1 + 1
    )]
    NotOrthonormal {
        /// The two rows, which are the same if that row's length is not 1.
        rows: (usize, usize),
        /// Their inner product.
        product: f64,
    },
}
