use serde_json::{Value, json};

use crate::input::parse_encoding;
use crate::options::{Options, Syntax};

crate::options! {
    /// How to read a table. Each layout option settles something that is otherwise recognised.
    pub struct TableOptions: "Reading tables" {
        /// A column of row counts, by name or position from 1
        weights: Option<String> = Syntax::text("COLUMN"),
        /// A column of survey weights: each row is one observation, and their scale does not matter
        sampling_weights: Option<String> = Syntax::text("COLUMN"),
        /// A column that labels groups of rows that are not independent, such as a person's visits
        cluster: Option<String> = Syntax::text("COLUMN"),
        /// Columns to leave out, by name or position from 1, separated by commas
        drop: Vec<String> = Syntax::text("COLUMNS"),
        /// What to do with rows that have missing cells [default: impute for networks; else drop, up to a fifth]
        missing: Option<Missing> = Missing::syntax("ACTION"),
        /// What separates the cells
        delimiter: Option<Delimiter> = Delimiter::syntax("NAME").rare(),
        /// Whether the first row holds the columns' names
        header: Option<bool> = Syntax::yes_or_no().rare(),
        /// Whether the first column holds row labels
        row_labels: Option<bool> = Syntax::yes_or_no().rare(),
        /// Lines to skip at the top of the file
        skip: Option<usize> = Syntax::at_least("N", 0).rare(),
        /// The decimal mark, where 1,234 or 1.234 could also be a thousand and more
        decimal: Option<Decimal> = Decimal::syntax("MARK").rare(),
        /// The encoding of text without a byte-order mark, such as windows-1252 [default: utf-8]
        encoding: Option<String> = Syntax::new("NAME", encoding).rare(),
    }
}

/// The options that name columns.
const COLUMNS: [&str; 4] = ["weights", "sampling_weights", "cluster", "drop"];

fn encoding(label: &str) -> Result<String, String> {
    parse_encoding(label).map(|_| label.to_owned())
}

impl TableOptions {
    /// The options given that describe the layout of delimited text.
    pub(crate) fn layout(&self) -> impl Iterator<Item = &'static str> {
        let layout = ["delimiter", "header", "row_labels", "skip", "decimal"];
        (self.given().into_iter()).filter(move |option| layout.contains(option))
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
            ..self.clone()
        }
    }

    /// The options that chose the rows and columns, as a result file records them.
    #[doc(hidden)]
    pub fn selection(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let missing = json!(self.missing.unwrap_or(Missing::Drop));
        let columns = self.recorded().into_iter();
        let columns = columns.filter(|(name, _)| COLUMNS.contains(&name.as_str()));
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

impl Delimiter {
    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Space => b' ',
        }
    }
}
