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
            bregman_tensor::Error::Cancelled => bregman_core::Error::Cancelled.into(),
            other => Self::Tensor(other),
        }
    }
}
