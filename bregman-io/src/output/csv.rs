use std::borrow::Cow;
use std::io::{self, Write};

use super::{Format, Sink};

/// Writes CSV, or TSV if that is the sink's format, in which text stays text when a spreadsheet opens it.
pub struct CsvWriter<'a> {
    sink: &'a mut dyn Write,
    row: Vec<u8>,
    started: bool,
    delimiter: u8,
    /// Whether each row ends with the cell of a fit that did not converge.
    failed: bool,
}

impl<'a> CsvWriter<'a> {
    /// Starts a file with its header.
    pub fn new<S: AsRef<str>>(
        sink: &'a mut Sink,
        header: impl IntoIterator<Item = S>,
    ) -> io::Result<Self> {
        Self::of_fit(sink, header, true)
    }

    /// The same for the results of a fit. Those of a failed one gain a last column that says so.
    pub fn of_fit<S: AsRef<str>>(
        sink: &'a mut Sink,
        header: impl IntoIterator<Item = S>,
        converged: bool,
    ) -> io::Result<Self> {
        let mut writer = Self::without_header(sink);
        for name in header {
            writer.text(name.as_ref());
        }
        if converged {
            writer.end_row()?;
        } else {
            writer.escaped("converged").end_row()?;
            writer.failed = true;
        }
        Ok(writer)
    }

    pub fn without_header(sink: &'a mut Sink) -> Self {
        Self {
            delimiter: if sink.format() == Some(Format::Tsv) {
                b'\t'
            } else {
                b','
            },
            sink,
            row: Vec::new(),
            started: false,
            failed: false,
        }
    }

    /// A text cell as it stands in the file: quoted if need be, and with an apostrophe before
    /// anything that a spreadsheet would run as a formula.
    pub fn escape(text: &str) -> Cow<'_, str> {
        let formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
            && text.len() > 1
            && !text.parse::<f64>().is_ok_and(f64::is_finite);
        let guard = if formula { "'" } else { "" };
        if text.contains([',', ';', '"', '\t', '\r', '\n']) {
            format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
        } else if formula {
            format!("'{text}").into()
        } else {
            text.into()
        }
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.escaped(&Self::escape(text))
    }

    /// A cell that has been through [`Self::escape`].
    #[inline]
    pub fn escaped(&mut self, cell: &str) -> &mut Self {
        if std::mem::replace(&mut self.started, true) {
            self.row.push(self.delimiter);
        }
        self.row.extend_from_slice(cell.as_bytes());
        self
    }

    /// The shortest digits that read back as `value`. NaN is an empty cell.
    pub fn number(&mut self, value: f64) -> &mut Self {
        if value.is_nan() {
            return self.escaped("");
        }
        self.escaped(zmij::Buffer::new().format(value))
    }

    pub fn integer(&mut self, value: usize) -> &mut Self {
        self.escaped(itoa::Buffer::new().format(value))
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        if self.failed {
            self.escaped("false");
        }
        self.row.push(b'\n');
        self.started = false;
        let result = self.sink.write_all(&self.row);
        self.row.clear();
        result
    }
}
