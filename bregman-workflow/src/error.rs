use std::fmt;
use std::ops::Deref;

use bregman_io::ErrorKind;

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed. It dereferences to its kind, its message and any library's error behind it.
#[derive(Debug)]
pub struct Error(bregman_io::Error);

impl Error {
    /// An estimator's error, with columns called by their names.
    pub(crate) fn naming(error: bregman_estimators::Error, names: &[String]) -> Self {
        let message = error.with_names(names);
        Self(Self::from(error).0.reworded(|_| message.into()))
    }
}

impl Deref for Error {
    type Target = bregman_io::Error;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for bregman_io::Error {
    fn from(error: Error) -> Self {
        error.0
    }
}

macro_rules! wrap {
    ($($kind:ty),+) => {$(
        impl From<$kind> for Error {
            fn from(error: $kind) -> Self {
                Self(error.into())
            }
        }
    )+};
}

wrap!(
    bregman_io::Error,
    bregman_core::Error,
    std::io::Error,
    serde_json::Error
);

/// The libraries that wrap core's error, which may say that they were cancelled.
macro_rules! wrap_library {
    ($($library:ident),+) => {$(
        impl From<$library::Error> for Error {
            fn from(error: $library::Error) -> Self {
                match error {
                    $library::Error::Input(error) => error.into(),
                    error => Self(bregman_io::Error::caused(ErrorKind::Input, error)),
                }
            }
        }
    )+};
}

wrap_library!(
    bregman_estimators,
    bregman_models,
    bregman_noise,
    bregman_scores
);

impl From<bregman_tensor::Error> for Error {
    fn from(error: bregman_tensor::Error) -> Self {
        Self(bregman_io::Error::caused(ErrorKind::Input, error))
    }
}
