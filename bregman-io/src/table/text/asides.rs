//! Rows among the data that are not data: the header again, and totals.

use super::record::Record;
use crate::table::value::{Value, fold};
use crate::wording::count;

/// Labels that sum up a table when they stand at its foot.
const SUMMARIES: [&str; 14] = [
    "sum", "sums", "summe", "gesamt", "all", "overall", "mean", "average", "median", "sd", "std",
    "stdev", "min", "max",
];
/// Words that do so in any row's label.
const TOTALS: [&str; 3] = ["total", "totals", "subtotal"];

/// What a row is, by its label or its cells.
#[derive(Debug, PartialEq)]
pub enum Role {
    Data,
    Header,
    Total,
    /// A summary if no data follow it.
    Summary,
}

/// Recognises such rows, and keeps count of those left out.
#[derive(Debug, Default)]
pub struct Asides {
    headers: Vec<Record>,
    is_labelled: bool,
    pub header_lines: Vec<usize>,
    pub total_lines: Vec<usize>,
}

impl Asides {
    /// `rows` are the first rows of data.
    pub fn new(headers: &[Record], rows: &[Record], is_labelled: bool) -> Self {
        // Under the names "a" and "b", a row of the levels "a" and "b" is data.
        let is_unlike_data = |header: &&Record| {
            let mut others = rows.iter().filter(|row| !is_copy(row, header));
            let shares = |row: &Record| {
                (row.cells().zip(header.cells())).any(|(a, b)| a == b && !a.is_empty())
            };
            let is_text = |cell| matches!(Value::parse(cell), Some(Value::Text(_)));
            header.cells().any(is_text) && !others.any(shares)
        };
        Self {
            headers: headers.iter().filter(is_unlike_data).cloned().collect(),
            is_labelled,
            ..Self::default()
        }
    }

    #[inline]
    pub fn role(&self, record: &Record) -> Role {
        if self.headers.iter().any(|header| is_copy(record, header)) {
            return Role::Header;
        }
        let label = record.cell(0);
        if !self.is_labelled || label.len() > 16 || label.contains(|c: char| c.is_ascii_digit()) {
            return Role::Data;
        }
        let label = fold(label.trim_end_matches([':', '.']));
        match label.strip_prefix("grand ").unwrap_or(&label) {
            label if TOTALS.contains(&label) => Role::Total,
            label if SUMMARIES.contains(&label) => Role::Summary,
            _ => Role::Data,
        }
    }

    /// What was left out.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let kinds = [
            (&self.header_lines, "where the header is repeated"),
            (&self.total_lines, "of totals or averages"),
        ];
        kinds.into_iter().filter_map(|(lines, what)| {
            let (first, rows) = (lines.iter().min()?, count(lines.len(), "row"));
            Some(format!("left out {rows} {what}, from line {first}"))
        })
    }
}

/// Files that were joined may each start with a byte-order mark.
fn is_copy(record: &Record, header: &Record) -> bool {
    let first = record.cell(0);
    (first == header.cell(0) || first.starts_with('\u{feff}') && first.contains(header.cell(0)))
        && record.len() == header.len()
        && record.cells().skip(1).eq(header.cells().skip(1))
}
