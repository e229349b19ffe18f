/// Why a fit could not be started, or its result is refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, or two pieces do not match.
    #[error(transparent)]
    Input(#[from] bregman_core::Error),
    /// The pieces are each valid, but their combination is mathematically wrong.
    #[error("{method} cannot be used with {piece}: {reason}")]
    Unsuitable {
        /// The method.
        method: &'static str,
        /// What it was paired with.
        piece: String,
        /// Why that is wrong, and what to try.
        reason: &'static str,
    },
    /// The objective or its gradient overflows before the first step.
    #[error(
        "the objective or its gradient is not finite at the start (the objective is {value}); \
         rescale the data, or try another start, noise or generator"
    )]
    NotFiniteAtStart {
        /// The objective there.
        value: f64,
    },
    /// A fit that had to converge did not.
    #[error("{report}")]
    NotConverged {
        /// What the fit reported.
        report: String,
    },
}
