use bregman_core::Domain;

/// Why a model could not be built, sampled or normalised.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range or of the wrong size.
    #[error(transparent)]
    Input(#[from] bregman_core::Error),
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
