/// Why an input was refused. Indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A NaN or an infinity.
    #[error("entry {index:?} is {value}, and every entry must be finite")]
    NotFinite {
        /// Where it is.
        index: Vec<usize>,
        /// What it is.
        value: f64,
    },
    /// Finite entries whose norm or product is not finite.
    #[error("the entries are too large for 64-bit floating point: scale them down")]
    Overflow,
    /// A mode of length 0.
    #[error("a tensor of shape {shape:?} has no entries")]
    Empty {
        /// The shape given.
        shape: Vec<usize>,
    },
    /// More entries than can be allocated.
    #[error("a tensor of shape {shape:?} is too large for memory")]
    TooLarge {
        /// The shape asked for.
        shape: Vec<usize>,
    },
    /// Two sizes that must be equal are not.
    #[error("{what} is {found}, but must be {expected}")]
    Mismatch {
        /// The size in question.
        what: &'static str,
        /// What it must be.
        expected: usize,
        /// What it is.
        found: usize,
    },
    /// Modes of different lengths, where a symmetric tensor is needed.
    #[error("a tensor of shape {shape:?} is not symmetric: its modes differ in length")]
    NotCubical {
        /// The shape given.
        shape: Vec<usize>,
    },
    /// An entry that changes when its indices are permuted.
    #[error(
        "the tensor is not symmetric: entry {index:?} is {value}, \
         but its permutations average {mean}"
    )]
    NotSymmetric {
        /// Where it is.
        index: Vec<usize>,
        /// Its value.
        value: f64,
        /// The mean over the permutations of `index`.
        mean: f64,
    },
    /// An argument outside its range.
    #[error("{name} is {value}, but must be {requirement}")]
    OutOfRange {
        /// The argument.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What is allowed.
        requirement: &'static str,
    },
    /// A matrix with too few eigenvalues away from zero to whiten with.
    #[error("whitening needs {needed} non-zero eigenvalues, but the matrix has {found}")]
    RankDeficient {
        /// The rank asked for.
        needed: usize,
        /// The matrix's numerical rank.
        found: usize,
    },
    /// The eigenvalue routine gave up.
    #[error("an eigendecomposition did not converge")]
    Eigendecomposition,
}

pub(crate) fn same(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Mismatch {
        what,
        expected,
        found,
    })
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    requirement: &'static str,
) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    Err(Error::OutOfRange {
        name,
        value,
        requirement,
    })
}

pub(crate) fn positive(name: &'static str, count: usize) -> Result<(), Error> {
    require(count > 0, name, count as f64, "at least 1")
}

/// The highest order of a symmetric tensor.
pub(crate) const MAX_ORDER: usize = 32;

pub(crate) fn symmetric_order(order: usize) -> Result<(), Error> {
    require(
        order <= MAX_ORDER,
        "the tensor's order",
        order as f64,
        "at most 32",
    )
}

pub(crate) fn finite_matrix(matrix: faer::MatRef<'_, f64>) -> Result<(), Error> {
    let mut cells = (0..matrix.ncols()).flat_map(|j| (0..matrix.nrows()).map(move |i| (i, j)));
    match cells.find(|&cell| !matrix[cell].is_finite()) {
        Some((i, j)) => Err(Error::NotFinite {
            index: vec![i, j],
            value: matrix[(i, j)],
        }),
        None => Ok(()),
    }
}

/// `len` zeros, or the refusal of a tensor of this shape. `None` is a length that overflowed.
pub(crate) fn allocate(len: Option<usize>, shape: &[usize]) -> Result<Vec<f64>, Error> {
    // The reservation only asks; `vec!` then gets zeroed pages without writing to them.
    len.filter(|&len| Vec::<f64>::new().try_reserve_exact(len).is_ok())
        .map(|len| vec![0.0; len])
        .ok_or_else(|| Error::TooLarge {
            shape: shape.to_vec(),
        })
}
