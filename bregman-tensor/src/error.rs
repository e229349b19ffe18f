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
        "the tensor is not symmetric: entry {index:?} is {}, but its permutations average {}",
        short(*value), short(*mean)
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
    #[error("{name} is {}, but must be {requirement}", short(*value))]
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
    /// Every entry that has one index in one mode is missing.
    #[error(
        "every entry with the index {index} in mode {mode} (both from 0) is missing; remove that slice"
    )]
    EmptySlice {
        /// The mode.
        mode: usize,
        /// The index.
        index: usize,
    },
    /// Too few entries are present for the rank.
    #[error("the entries that are present cannot determine {rank} components, only {most}: {}", match slice {
        Some((mode, index)) => format!("the slice with the index {index} in mode {mode} (both from 0) has no more"),
        None => "they are fewer than the unknowns".into(),
    })]
    Undetermined {
        /// The rank asked for.
        rank: usize,
        /// The highest that the entries allow.
        most: usize,
        /// The mode and the index of the slice that sets that limit, if one does.
        slice: Option<(usize, usize)>,
    },
    /// A non-negative model was asked of a tensor with no positive entry.
    #[error("no entry is positive, so the only non-negative model is zero")]
    NothingPositive,
    /// The eigenvalue routine gave up.
    #[error("an eigendecomposition did not converge")]
    Eigendecomposition,
    /// The caller's monitor asked to stop.
    #[error("cancelled")]
    Cancelled,
}

/// A number that takes an exponent rather than hundreds of digits.
fn short(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
