use crate::{Report, Stop};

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
    /// Cross-validation could fit none of its folds.
    #[error("{}", no_usable_fold(*folds, &cause.to_string()))]
    NoUsableFold {
        /// How many folds there were.
        folds: usize,
        /// What went wrong in the first.
        cause: Box<Error>,
    },
    /// A bootstrap could fit fewer than two of its resamples.
    #[error("{failed} resamples could not be fitted, which leaves fewer than two: {cause}")]
    NoUsableResamples {
        /// How many failed.
        failed: usize,
        /// What went wrong in the first.
        cause: String,
    },
    /// A fit that had to converge did not.
    #[error("{report}")]
    NotConverged {
        /// What the fit reported.
        report: Box<Report>,
    },
    /// A closure of the caller's returned an error.
    #[error("{message}")]
    Callback {
        /// What it said.
        message: String,
    },
    /// Standard errors were asked of a fit that has none.
    #[error("there are no standard errors: {0}")]
    NoErrors(#[from] NoErrors),
}

impl Error {
    /// The message, with the columns in a fit's warnings called by `names` instead of by position.
    pub fn with_names(&self, names: &[String]) -> String {
        match self {
            Self::NotConverged { report } => report.with_names(names),
            Self::NoUsableFold { folds, cause } => no_usable_fold(*folds, &cause.with_names(names)),
            other => other.to_string(),
        }
    }
}

fn no_usable_fold(folds: usize, cause: &str) -> String {
    format!("none of the {folds} folds could be fitted: {cause}")
}

/// Why the sandwich formula does not apply to a fit.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NoErrors {
    /// The matrices would be too large.
    #[error(
        "the model has {parameters} parameters, and they are computed for at most {most}; use the \
         bootstrap"
    )]
    TooManyParameters {
        /// The model's.
        parameters: usize,
        /// The limit.
        most: usize,
    },
    /// The estimate is not approximately normal.
    #[error(
        "an L1 penalty sets estimates to exactly zero, so they are not normal; use the bootstrap"
    )]
    Sparse,
    /// Part of the data was drawn from the model.
    #[error(
        "the formula would take imputed cells for data; use test_edges_with_gaps, or bootstrap the whole imputation"
    )]
    Imputed,
    /// There is no estimate.
    #[error("the fit has {stop}")]
    NotConverged {
        /// Why it stopped.
        stop: Stop,
    },
    /// The fit is not the minimum of this estimator's objective on these data.
    #[error(
        "the fit lies {distance:.1} standard errors from the objective's minimum; lower the \
         tolerance, and use the same estimator and data as for the fit"
    )]
    NotAtMinimum {
        /// The largest distance of a parameter, in its standard errors.
        distance: f64,
    },
    /// The data do not determine every parameter.
    #[error(
        "the Hessian is singular, so the data do not determine every parameter; add an L2 penalty, \
         or leave out columns that depend on others"
    )]
    Singular,
    /// The method does not implement [`row_gradients`](crate::Method::row_gradients).
    #[error("{method} gives no gradients of single rows; use the bootstrap")]
    NoRowGradients {
        /// The method's name.
        method: String,
    },
}
