use std::fmt;

/// Why an input was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size, an option or an entry is out of range.
    #[error(transparent)]
    Input(#[from] bregman_core::Error),
    /// A tensor could not be formed or decomposed.
    #[error(transparent)]
    Tensor(bregman_tensor::Error),
    /// The target has one value in all the rows that have weight.
    #[error("the target is constant, so no direction can tell rows apart")]
    ConstantTarget,
    /// A covariance or precision matrix that describes no Gaussian.
    #[error("the {0} is not positive definite")]
    NotPositiveDefinite(&'static str),
    /// Finite inputs gave a moment that is not.
    #[error(
        "a moment is not finite: the rows, the target or the score's derivatives are too large; rescale them"
    )]
    NotFinite,
    /// Work straight from the samples was asked of a score that has no closed form.
    #[error("working without the tensor needs a Gaussian or Gaussian-mixture score")]
    NeedsGaussian,
    /// The density has a kink, where Stein's identity fails.
    #[error("{0}, so Stein's identity fails above order 1")]
    NotSmooth(&'static str),
}

impl From<bregman_tensor::Error> for Error {
    fn from(error: bregman_tensor::Error) -> Self {
        // Inputs are checked first, so what is not finite here was computed.
        match error {
            bregman_tensor::Error::NotFinite { .. } | bregman_tensor::Error::Overflow => {
                Self::NotFinite
            }
            other => Self::Tensor(other),
        }
    }
}

/// A reason for care with a moment or its directions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// Along the regression's slope, mean(x ⊗ S_m) is far from its value under the true score.
    ScoreMisfit {
        /// The gap, over what sampling noise would give.
        ratio: f64,
    },
    /// These directions, counted from 0, are no stronger than those that noise would give.
    WeakDirections(Vec<usize>),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScoreMisfit { ratio } => write!(
                f,
                "the score fits the rows badly (Stein's identity is off by {ratio:.1} times the sampling noise), \
                 so the moments reflect the density's shape as well as the target's; try a richer score, such as a mixture"
            ),
            Self::WeakDirections(directions) => {
                let numbers: Vec<String> = directions.iter().map(|r| (r + 1).to_string()).collect();
                write!(
                    f,
                    "weak directions ({}): noise could give them; use more rows or a lower rank",
                    numbers.join(", ")
                )
            }
        }
    }
}
