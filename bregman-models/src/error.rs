use bregman_core::Domain;

/// Why a model could not be built, sampled or normalised.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range or of the wrong size.
    #[error(transparent)]
    Input(#[from] bregman_core::Error),
    /// A matrix that must be symmetric is not. Fields count from 0, and the message from 1.
    #[error(
        "the {name} must be symmetric, but entry ({}, {}) is {upper} and its mirror is {lower}",
        row + 1,
        column + 1
    )]
    NotSymmetric {
        /// The matrix.
        name: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The entry.
        upper: f64,
        /// The entry across the diagonal.
        lower: f64,
    },
    /// The density has no finite integral, so it can be neither sampled nor normalised.
    #[error(
        "the model is no distribution: its density does not decay in a direction led by column {}",
        column + 1
    )]
    NoDistribution {
        /// The column that leads that direction.
        column: usize,
    },
    /// The domain has too many states to list.
    #[error("{domain} cannot be enumerated: the limit is {limit} states")]
    TooManyStates {
        /// The domain.
        domain: Domain,
        /// The most states that can be listed.
        limit: usize,
    },
}
