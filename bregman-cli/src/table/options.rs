use encoding_rs::Encoding;
use serde::Serialize;
use serde_json::Value;

use crate::input::parse_encoding;

/// How to read a table. Each layout option settles something that is otherwise recognised.
#[derive(Debug, Default, Clone, clap::Args)]
#[command(next_help_heading = "Reading tables")]
pub struct TableOptions {
    /// A column of row counts or weights, by name or position from 1
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// Columns to leave out, by name or position from 1, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    pub drop: Vec<String>,
    /// What to do with rows that have missing cells
    #[arg(long, value_enum, default_value_t, value_name = "ACTION")]
    pub missing: Missing,
    /// What separates the cells
    #[arg(long, value_enum, value_name = "NAME", hide_short_help = true)]
    pub delimiter: Option<Delimiter>,
    /// Whether the first row holds the columns' names
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no, hide_short_help = true)]
    pub header: Option<bool>,
    /// Whether the first column holds row labels
    #[arg(long, value_name = "yes|no", value_parser = yes_or_no, hide_short_help = true)]
    pub row_labels: Option<bool>,
    /// Lines to skip at the top of the file
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub skip: Option<usize>,
    /// The decimal mark, where 1,234 or 1.234 could also be a thousand and more
    #[arg(long, value_enum, value_name = "MARK", hide_short_help = true)]
    pub decimal: Option<Decimal>,
    /// The encoding of text without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, hide_short_help = true)]
    pub encoding: Option<&'static Encoding>,
}

impl TableOptions {
    /// The options given that describe the layout of delimited text.
    pub fn layout(&self) -> impl Iterator<Item = &'static str> {
        let options = [
            ("--delimiter", self.delimiter.is_some()),
            ("--header", self.header.is_some()),
            ("--row-labels", self.row_labels.is_some()),
            ("--skip", self.skip.is_some()),
            ("--decimal", self.decimal.is_some()),
        ];
        (options.into_iter()).filter_map(|(option, given)| given.then_some(option))
    }

    /// The options that chose the rows and columns, as a result file records them.
    pub fn recorded(&self) -> impl Iterator<Item = (String, Value)> {
        let options = [
            ("missing", Some(serde_json::json!(self.missing))),
            ("weights", self.weights.clone().map(Value::from)),
            (
                "drop",
                (!self.drop.is_empty()).then(|| self.drop.clone().into()),
            ),
        ];
        (options.into_iter()).filter_map(|(name, value)| Some((name.into(), value?)))
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Missing {
    /// Leave the rows out, and say how many
    #[default]
    Drop,
    /// Draw the cells from the model as it is fitted (for fitting binary tables)
    Impute,
    /// Refuse the table
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Delimiter {
    #[value(alias = ",")]
    Comma,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = "\t")]
    Tab,
    #[value(alias = " ")]
    Space,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

impl Delimiter {
    pub fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Space => b' ',
        }
    }
}

fn yes_or_no(text: &str) -> Result<bool, String> {
    super::value::truth(text).ok_or_else(|| "expected yes or no".into())
}
