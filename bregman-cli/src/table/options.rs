use encoding_rs::Encoding;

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

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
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
