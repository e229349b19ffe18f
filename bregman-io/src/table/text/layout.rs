//! Recognising a table's delimiter, titles, header and row labels from its first lines.

use std::collections::HashSet;

use super::asides::Asides;
use super::header::Body;
use super::preview::Preview;
use super::record::Record;
use crate::table::names::Heading;
use crate::table::options::{Delimiter, TableOptions, Thousands};
use crate::table::screen::columns::survey_records;
use crate::table::selection::check_width;
use crate::table::value::{Value, without_formula_guard};
use crate::wording::count;
use crate::{Error, Result, bad_input, bail, ensure};

/// Fewer rows than this can all differ by chance.
const ROWS_TO_TELL_LABELS: usize = 8;
/// What R, pandas and people call a column of row numbers.
const LABEL_NAMES: [&str; 6] = ["id", "index", "row", "rownames", "...1", "#"];

/// Where the data lies in a text file.
#[derive(Debug)]
pub struct Layout {
    pub delimiter: Delimiter,
    pub first_data_line: usize,
    /// How many cells a row may have. Those past the start of the range must be empty.
    pub cells: std::ops::RangeInclusive<usize>,
    pub heading: Heading,
    pub thousands: Option<Thousands>,
    pub asides: Asides,
    /// What was assumed, to be told to the user.
    pub notes: Vec<String>,
}

impl Layout {
    pub fn recognise(preview: &Preview, options: &TableOptions) -> Result<Self> {
        let (delimiter, records, width) = preview.split(options.delimiter)?;
        ensure!(!records.is_empty(), "it has no rows of data");
        // This leaves room for row labels and a trailing delimiter.
        check_width(width.saturating_sub(2))?;
        let stated_header = options.header.or(options.header_rows.map(|rows| rows > 0));
        let body = Body::new(&records, width);
        let start = match options.skip {
            Some(_) => 0,
            None => first_row(&records, &body, width),
        };
        let (titles, mut rows) = records.split_at(start);
        let has_header = match stated_header {
            Some(stated) => stated,
            None if rows[0].len() + 1 == width => body.is_short_header(rows),
            None => body.is_header(rows)?,
        };
        let comment = preview.commented_header(delimiter, width, rows[0].line);
        let comment = comment.filter(|_| !has_header && stated_header.is_none());
        let mut header = comment.as_ref();
        let mut notes = Vec::new();
        let mut headers = &rows[..0];
        if has_header {
            let found = match options.header_rows {
                Some(stated) => stated.min(rows.len()),
                None => header_rows(rows, &body, options.header.is_some())?,
            };
            if found > 1 && options.header_rows.is_none() {
                notes.push(format!(
                    "left out {} of headings below the names",
                    count(found - 1, "row")
                ));
            }
            (headers, rows) = rows.split_at(found);
            header = headers.first();
        }
        let Some(first) = rows.first() else {
            bail!("it has a header, but no rows of data");
        };
        refuse_data_as_title(titles, header.is_some(), first)?;

        // Columns that are empty throughout, at the right, come from a trailing delimiter.
        let filled = rows.iter().chain(header).map(Record::filled_len).max();
        let needed = filled.unwrap_or(width).min(width);
        let short_header = header.is_some_and(|header| header.len() + 1 == needed);
        // The first rows of a panel may each be of another person.
        let is_cluster = header
            .zip(options.cluster.as_ref())
            .is_some_and(|(header, name)| {
                !short_header && header.cell(0).eq_ignore_ascii_case(name.trim())
            });
        let labelled = options
            .row_labels
            .unwrap_or_else(|| needed > 1 && !is_cluster && has_labels(header, short_header, rows));
        if let Some(header) = header
            && !(needed..=width).contains(&(header.len() + usize::from(short_header && labelled)))
        {
            let odd = rows.iter().find(|row| row.len() != header.len());
            return Err(ragged(odd.unwrap_or(first), header.len()));
        }

        let thousands = options.thousands.or_else(|| {
            let columns = usize::from(labelled)..needed;
            let is_free = |mark: &Thousands| {
                options
                    .decimal
                    .is_none_or(|own| own.to_string() != mark.to_string())
            };
            let mark = Thousands::recognise(rows, columns).filter(is_free)?;
            notes.push(format!("thousands are grouped by the {mark}"));
            Some(mark)
        });
        if delimiter == Delimiter::None && options.delimiter.is_none() {
            notes.push("each digit is taken for a cell".into());
        }
        let top = header.unwrap_or(first).line;
        if !titles.is_empty() {
            notes.push(format!(
                "skipped {} above the table",
                count(top - 1, "line")
            ));
        }
        if header.is_none() && stated_header.is_none() {
            notes.push("no header, so the columns are called V1, V2, ...".into());
        }
        if labelled && options.row_labels.is_none() {
            notes.push("the first column holds row labels; positions count from the next".into());
        }
        if header.is_none() && needed < width {
            notes.push(format!(
                "ignored {} at the right",
                count(width - needed, "empty column")
            ));
        }
        let width_read = needed - usize::from(labelled);
        let skipped = usize::from(labelled && !short_header);
        let name = |cell: &str| without_formula_guard(cell).to_owned();
        let names = |header: &Record| {
            header
                .cells()
                .skip(skipped)
                .take(width_read)
                .map(name)
                .collect()
        };
        let label_name = header.filter(|_| skipped == 1).map(|header| header.cell(0));
        Ok(Self {
            delimiter,
            // The first rows may be blank, which can be an answer.
            first_data_line: headers
                .last()
                .map_or(first.line, |header| header.last_line + 1),
            thousands,
            asides: Asides::new(headers, rows, labelled),
            cells: needed..=width,
            heading: Heading {
                width: width_read,
                names: header.map(names),
                labels: label_name.filter(|_| labelled).map(str::to_owned),
            },
            notes,
        })
    }
}

/// How many of the first rows are headings, given that the first one is.
fn header_rows(rows: &[Record], body: &Body, is_stated: bool) -> Result<usize> {
    // Qualtrics writes the names, the questions, and then its own identifiers.
    let has_import_ids = |row: &Record| row.cells().any(|cell| cell.starts_with("{\"ImportId\""));
    if let Some(last) = rows.iter().take(3).position(has_import_ids) {
        return Ok(last + 1);
    }
    if rows.len() < 2 || !body.is_further_header(&rows[1..]) {
        return Ok(1);
    }
    if !survey_records(&Vec::from_iter(rows[0].cells())).is_empty() {
        return Ok(2);
    }
    let (upper, lower, skip) = (rows[0].line, rows[1].line, rows[1].line - 1);
    let all = 1
        + (1..rows.len().min(9))
            .take_while(|&at| body.is_further_header(&rows[at..]))
            .count();
    ensure!(
        is_stated,
        "lines {upper} and {lower} both look like headers; pass " header_rows="{all}" " if the first \
         has the names, " skip="{skip}" " if the second has, or " header_rows="1" " if the second is data"
    );
    Ok(1)
}

pub fn ragged(record: &Record, expected: usize) -> Error {
    bad_input!(
        "line {} has {} where the table has {expected} (column {} is {})",
        record.line,
        count(record.len(), "cell"),
        record.len().min(expected) + 1,
        if record.len() < expected {
            "absent"
        } else {
            "one too many"
        },
    )
}

/// The index of the header or the first row of data, below any titles.
fn first_row(records: &[Record], body: &Body, width: usize) -> usize {
    let starts_table = |index: usize| {
        let (record, below) = (&records[index], &records[index + 1..]);
        if record.len() + 1 == width {
            return body.is_short_header(&records[index..]);
        }
        // A spreadsheet pads a title, or a key and its value, with empty cells.
        let padded = record.filled_len() < width.min(3)
            && below
                .iter()
                .any(|row| row.filled_len() > record.filled_len())
            && body.starts_with_foreign_text(&records[index..]);
        record.len() == width && !padded
    };
    (0..records.len())
        .find(|&index| starts_table(index))
        .unwrap_or(0)
}

/// A skipped line must not be a ragged row or a header that does not fit.
fn refuse_data_as_title(titles: &[Record], has_header: bool, first: &Record) -> Result<()> {
    for title in titles {
        let is_text = |cell| matches!(Value::parse(cell), Some(Value::Text(_)));
        if !has_header && (title.filled_len() > 1 || !title.cells().any(is_text)) {
            let (upper, cells) = (title.line, count(title.len(), "cell"));
            let (lower, width, skip) = (first.line, first.len(), first.line - 1);
            bail!(
                "line {upper} has {cells}, but line {lower} has {width}; if the table starts \
                 there, pass " skip="{skip}"
            );
        }
    }
    Ok(())
}

fn has_labels(header: Option<&Record>, short_header: bool, rows: &[Record]) -> bool {
    let labels = || rows.iter().map(|row| row.cell(0));
    let different = labels().collect::<HashSet<_>>().len();
    let distinct = different == rows.len();
    let enough = rows.len() >= ROWS_TO_TELL_LABELS;
    let is_text = |cell| matches!(Value::parse(cell), Some(Value::Text(_)));
    let counts_from = |start: usize| labels().zip(start..).all(|(cell, n)| cell.parse() == Ok(n));
    let numbered = counts_from(0) || counts_from(1);
    let numbers: Result<Vec<u64>, _> = labels().map(str::parse).collect();
    let rising = numbers.is_ok_and(|numbers| numbers.is_sorted_by(|a, b| a < b));
    match header.map(|header| header.cell(0).to_lowercase()) {
        Some(_) if short_header => distinct,
        // As in a correlation matrix.
        Some(_)
            if header.is_some_and(|names| {
                rows.len() > 1 && labels().zip(names.cells().skip(1)).all(|(a, b)| a == b)
            }) =>
        {
            distinct
        }
        Some(name) if name.is_empty() || name == "unnamed: 0" => distinct || different > 2,
        Some(name) if rising => enough && LABEL_NAMES.contains(&name.as_str()),
        None if numbered => enough,
        _ => enough && distinct && labels().all(is_text),
    }
}
