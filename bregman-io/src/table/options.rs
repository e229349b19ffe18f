use serde_json::{Value, json};

use super::order::items;
use crate::input::parse_encoding;
use crate::options::{Options, Syntax};
use crate::{Message, Result, require};

crate::options! {
    /// How to read a table. Each layout option settles something that is otherwise recognised.
    pub struct TableOptions: "Reading tables" {
        /// A column of row counts, by name or position from 1
        weights: Option<String> = Syntax::text("COLUMN"),
        /// A column of survey weights: each row is one observation, and their scale does not matter
        sampling_weights: Option<String> = Syntax::text("COLUMN"),
        /// A column that labels groups of rows that are not independent, such as a person's visits
        cluster: Option<String> = Syntax::text("COLUMN"),
        /// Columns to leave out: names, positions from 1 or ranges such as A1:A5, separated by commas
        drop: Vec<String> = list("COLUMNS"),
        /// The columns to use, listed in the same way [default: all that hold data]
        keep: Vec<String> = list("COLUMNS"),
        /// More codes for a missing cell, such as 99,-9; or none, if the suspect ones are data
        na: Vec<String> = list("CODES"),
        /// What an empty cell means, such as 0 for a box that was not ticked [default: NA]
        blank: Option<String> = Syntax::text("VALUE"),
        /// The order of some labels, lowest first, such as never,rarely,often; may be repeated
        levels: Vec<String> = list("LABELS"),
        /// Columns whose numbers are codes for categories
        categorical: Vec<String> = list("COLUMNS").rare(),
        /// Columns whose values are ranks
        ordinal: Vec<String> = list("COLUMNS").rare(),
        /// Columns whose numbers are counts
        counts: Vec<String> = list("COLUMNS").rare(),
        /// What to do with rows that have missing cells [default: impute for networks; else drop, up to a fifth]
        missing: Option<Missing> = Missing::syntax("ACTION"),
        /// What separates the cells
        delimiter: Option<Delimiter> = Delimiter::syntax("NAME").rare(),
        /// Whether the first row holds the columns' names
        header: Option<bool> = Syntax::yes_or_no().rare(),
        /// The number of rows of headings, of which the first has the names
        header_rows: Option<usize> = Syntax::between("N", 0..=HEADER_ROWS).rare(),
        /// Whether the first column holds row labels
        row_labels: Option<bool> = Syntax::yes_or_no().rare(),
        /// Lines to skip at the top of the file
        skip: Option<usize> = Syntax::at_least("N", 0).rare(),
        /// The decimal mark, where 1,234 or 1.234 could also be a thousand and more
        decimal: Option<Decimal> = Decimal::syntax("MARK").rare(),
        /// The mark that groups thousands
        thousands: Option<Thousands> = Thousands::syntax("MARK").rare(),
        /// The sheet of a workbook, by name or position from 1
        sheet: Option<String> = Syntax::text("NAME").rare(),
        /// The file has a row for each variable
        transpose: bool = Syntax::switch().rare(),
        /// The file is a covariance or correlation matrix of this many rows
        covariance: Option<usize> = Syntax::at_least("ROWS", 2).rare(),
        /// The encoding of text without a byte-order mark, such as windows-1252 [default: utf-8]
        encoding: Option<String> = Syntax::new("NAME", encoding).rare(),
    }
}

/// The options that name columns.
const COLUMNS: [&str; 8] = [
    "weights",
    "sampling_weights",
    "cluster",
    "drop",
    "keep",
    "categorical",
    "ordinal",
    "counts",
];
/// The other options that decide what data the file gives.
const MEANINGS: [&str; 6] = ["na", "blank", "levels", "sheet", "transpose", "covariance"];
/// The options that describe delimited text.
const TEXT: [&str; 10] = [
    "delimiter",
    "header",
    "header_rows",
    "row_labels",
    "skip",
    "decimal",
    "thousands",
    "blank",
    "sheet",
    "encoding",
];
/// Fewer than the rows that a layout is judged on.
const HEADER_ROWS: usize = 10;

/// A list may start with a minus sign, so an option that follows in its place must be noticed.
fn list(placeholder: &'static str) -> Syntax<String> {
    Syntax::new(placeholder, |text| match text.strip_prefix("--") {
        Some(rest) if rest.starts_with(char::is_alphabetic) => Err("expected a list".into()),
        _ => Ok(text.to_owned()),
    })
}

fn encoding(label: &str) -> Result<String, String> {
    parse_encoding(label).map(|_| label.to_owned())
}

impl TableOptions {
    /// Refuses options that contradict each other.
    pub(crate) fn check(&self) -> Result<()> {
        let given = self.given();
        for [first, second] in [
            ["weights", "sampling_weights"],
            ["covariance", "weights"],
            ["covariance", "sampling_weights"],
            ["covariance", "cluster"],
            ["header", "header_rows"],
        ] {
            require!(
                !(given.contains(&first) && given.contains(&second)),
                (Message::option(first)) " cannot be used with " (Message::option(second))
            );
        }
        let marks = (self.decimal, self.thousands);
        require!(
            !matches!(marks, (Some(Decimal::Point), Some(Thousands::Point)) | (Some(Decimal::Comma), Some(Thousands::Comma))),
            decimal " and " thousands " must be different marks"
        );
        Ok(())
    }

    /// The options given that only a table has a use for, apart from its weights and clusters.
    pub(crate) fn layout(&self) -> impl Iterator<Item = &'static str> {
        let others = [
            "weights",
            "sampling_weights",
            "cluster",
            "drop",
            "missing",
            "encoding",
        ];
        (self.given().into_iter()).filter(move |option| !others.contains(option))
    }

    /// The options given that an array has no use for.
    pub(crate) fn of_text(&self) -> impl Iterator<Item = &'static str> {
        (self.given().into_iter()).filter(|option| TEXT.contains(option))
    }

    /// Whether an option is one of those that [`Self::selection`] records.
    #[doc(hidden)]
    pub fn selects(option: &str) -> bool {
        COLUMNS.contains(&option) || MEANINGS.contains(&option)
    }

    /// The codes of a missing cell that were added.
    pub(crate) fn missing_codes(&self) -> impl Iterator<Item = &str> {
        let codes = self.na.iter().flat_map(|list| items(list));
        codes.filter(|code| *code != "none")
    }

    /// Whether what only looks like a code for a missing cell is data.
    pub(crate) fn suspects_are_data(&self) -> bool {
        (self.na.iter().flat_map(|list| items(list))).any(|code| code == "none")
    }

    /// The same options for a table that need not have the columns that these name.
    #[doc(hidden)]
    #[must_use]
    pub fn without_columns(&self) -> Self {
        Self {
            weights: None,
            sampling_weights: None,
            cluster: None,
            drop: Vec::new(),
            keep: Vec::new(),
            categorical: Vec::new(),
            ordinal: Vec::new(),
            counts: Vec::new(),
            ..self.clone()
        }
    }

    /// The options that chose the rows and columns, as a result file records them.
    #[doc(hidden)]
    pub fn selection(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let missing = json!(self.missing.unwrap_or(Missing::Drop));
        let columns = self.recorded().into_iter();
        let columns = columns.filter(|(name, _)| Self::selects(name));
        [("missing".into(), missing)].into_iter().chain(columns)
    }
}

crate::choices! {
    /// What to do with rows that have missing cells.
    pub enum Missing {
        /// Leave the rows out, and say how many
        Drop = "drop",
        /// Keep the rows, and fill the cells from the network as it is fitted
        Impute = "impute",
        /// Refuse the table
        Error = "error",
    }
}

impl Missing {
    /// Whether this share of the rows may be left out. Unasked, a fifth is the most.
    pub(crate) fn may_drop(stated: Option<Self>, share: f64) -> bool {
        stated.map_or(share <= 0.2, |stated| stated == Self::Drop)
    }
}

crate::choices! {
    /// What separates the cells of a row.
    pub enum Delimiter {
        /// 1,2
        Comma = "comma" | ",",
        /// 1;2
        Semicolon = "semicolon" | ";",
        /// One tab
        Tab = "tab" | "\t",
        /// Any run of spaces and tabs
        Space = "space" | " ",
        /// Each character is a cell, as in 0110
        None = "none",
    }
}

crate::choices! {
    /// The decimal mark.
    pub enum Decimal {
        /// 1.5
        Point = "point",
        /// 1,5
        Comma = "comma",
    }
}

crate::choices! {
    /// The mark that groups thousands.
    pub enum Thousands {
        /// 1,234.5
        Comma = "comma" | ",",
        /// 1.234,5
        Point = "point" | ".",
        /// 1 234,5
        Space = "space" | " ",
        /// 1'234.5
        Apostrophe = "apostrophe" | "'",
    }
}

impl Delimiter {
    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Space => b' ',
            // No text holds this byte.
            Self::None => 0xff,
        }
    }
}
