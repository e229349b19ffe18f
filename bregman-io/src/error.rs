use std::{fmt, io};

use crate::Message;

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to act on.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or its data cannot be used.
    Input,
    /// The options do not go together, or do not suit the data.
    Usage,
    /// The job would not fit in memory.
    Memory {
        /// The bytes that it needs.
        needed: f64,
    },
    /// The system could not read or write.
    Io(io::ErrorKind),
    /// The [`Observer`](crate::Observer) asked to stop.
    Cancelled,
}

/// A failure, with a message that gives its place and the options that would mend it.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
    cause: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of this kind.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self {
            kind,
            message: message.into(),
            cause: None,
        }
    }

    /// Another library's error, in its own words.
    pub fn caused(kind: ErrorKind, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self {
            kind,
            message: cause.to_string().into(),
            cause: Some(Box::new(cause)),
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same in words.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// The other library's error behind this one, if it is of this type.
    pub fn cause<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.cause.as_ref()?.downcast_ref()
    }

    /// The same error with another message, made from the present one.
    #[must_use]
    pub fn reworded(self, reword: impl FnOnce(Message) -> Message) -> Self {
        let message = reword(self.message);
        Self { message, ..self }
    }

    /// Puts a place, such as a file's name, before the message.
    #[must_use]
    pub fn within(self, place: impl Into<Message>) -> Self {
        self.reworded(|message| place.into().then(": ").then(message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // One of ours may have had to pass through `Read`.
        error
            .downcast()
            .unwrap_or_else(|error: io::Error| Self::caused(ErrorKind::Io(error.kind()), error))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::caused(ErrorKind::Input, error)
    }
}

impl From<bregman_core::Error> for Error {
    fn from(error: bregman_core::Error) -> Self {
        match error {
            bregman_core::Error::Cancelled => Self::caused(ErrorKind::Cancelled, error),
            _ => Self::caused(ErrorKind::Input, error),
        }
    }
}

/// Says where a failure happened.
#[doc(hidden)]
pub trait Within<T> {
    fn within(self, place: impl Into<Message>) -> Result<T>;
}

impl<T, E: Into<Error>> Within<T> for Result<T, E> {
    fn within(self, place: impl Into<Message>) -> Result<T> {
        self.map_err(|error| error.into().within(place))
    }
}

/// An error of the kind `Input`, from the parts of a [`message!`].
#[doc(hidden)]
#[macro_export]
macro_rules! bad_input {
    ($($parts:tt)*) => { $crate::Error::new($crate::ErrorKind::Input, $crate::message!($($parts)*)) };
}

/// An error of the kind `Usage`, from the parts of a [`message!`].
#[doc(hidden)]
#[macro_export]
macro_rules! bad_usage {
    ($($parts:tt)*) => { $crate::Error::new($crate::ErrorKind::Usage, $crate::message!($($parts)*)) };
}

/// Returns [`bad_input!`].
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($($parts:tt)*) => { return Err($crate::bad_input!($($parts)*).into()) };
}

/// Returns [`bad_input!`] unless a condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($parts:tt)*) => {
        if let false = $condition {
            $crate::bail!($($parts)*);
        }
    };
}

/// Returns [`bad_usage!`] unless a condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! require {
    ($condition:expr, $($parts:tt)*) => {
        if let false = $condition {
            return Err($crate::bad_usage!($($parts)*).into());
        }
    };
}
