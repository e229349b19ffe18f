use crate::Domain;
use crate::law::Law;

/// An input that cannot be used. Fields count rows and columns from 0, and messages from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A [`Monitor`](crate::Monitor) asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// There is nothing to work on.
    #[error("there are no {what}")]
    Empty {
        /// What is lacking, in the plural.
        what: &'static str,
    },
    /// The cells do not fill a whole number of rows.
    #[error("{cells} cells do not fill whole rows of {columns} columns")]
    Ragged {
        /// The number of cells given.
        cells: usize,
        /// The length of a row.
        columns: usize,
    },
    /// A cell lies outside its column's domain.
    #[error("row {}, column {}: {} is not {expected}", row + 1, column + 1, short(*value))]
    Cell {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        column: usize,
        /// The cell.
        value: f64,
        /// What the column may hold.
        expected: String,
    },
    /// An entry of a list is out of range.
    #[error("entry {} of the {name} is {}, but must be {expected}", index + 1, short(*value))]
    Entry {
        /// The list.
        name: &'static str,
        /// The entry's position.
        index: usize,
        /// The entry.
        value: f64,
        /// What it may be.
        expected: &'static str,
    },
    /// A list has the wrong length.
    #[error("expected {expected} {what}, but got {found}")]
    Length {
        /// What was counted, in the plural.
        what: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A number is out of range.
    #[error("{name} is {}, but must be {expected}", short(*value))]
    Value {
        /// The option or argument.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What it may be.
        expected: String,
    },
    /// A matrix that must be symmetric is not.
    #[error(
        "the {name} must be symmetric, but entry ({}, {}) is {} and its mirror is {}",
        row + 1, column + 1, short(*upper), short(*lower)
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
    /// Two pieces do not live on the same domain.
    #[error("the {what} must have {expected}, not {found}")]
    Domain {
        /// The piece that does not fit.
        what: &'static str,
        /// The domain needed.
        expected: Domain,
        /// The domain given.
        found: Domain,
    },
    /// A piece that needs states is given reals.
    #[error("the {what} must be binary or categorical, but has {found}")]
    NotDiscrete {
        /// The piece.
        what: &'static str,
        /// Its domain.
        found: Domain,
    },
    /// A piece that needs reals is given states.
    #[error("the {what} must have real columns, not {found}")]
    NotContinuous {
        /// The piece.
        what: &'static str,
        /// Its domain.
        found: Domain,
    },
    /// A piece breaks one of its [laws](crate::laws).
    #[error(
        "the {piece} breaks {law}{}: {what} is {}, against {}",
        place(point), short(*found), short(*expected)
    )]
    Law {
        /// The law.
        law: Law,
        /// The piece.
        piece: Box<str>,
        /// Where it does: a ratio, a row, or three points end to end. Empty for the whole piece.
        point: Box<[f64]>,
        /// What was measured.
        what: &'static str,
        /// Its value.
        found: f64,
        /// The value or the bound that the law gives.
        expected: f64,
    },
    /// Errors or resamples were asked of weights that claim to be counts, and are not.
    #[error(
        "a row weight of {} is not a whole number, so the weights do not count rows, and tests or \
         intervals from them would be wrong",
        short(*value)
    )]
    FractionalCount {
        /// The first such weight.
        value: f64,
    },
    /// An array is larger than can be allocated.
    #[error("the {what} would need {bytes:.3e} bytes, which cannot be allocated")]
    TooLarge {
        /// The array.
        what: &'static str,
        /// Its size.
        bytes: f64,
    },
}

fn place(point: &[f64]) -> String {
    match point {
        [] => String::new(),
        _ => format!(" at {point:?}"),
    }
}

/// A number that takes an exponent rather than hundreds of digits.
fn short(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
