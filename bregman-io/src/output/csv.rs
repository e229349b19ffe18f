use std::borrow::Cow;
use std::io::{self, Write};

use super::{Format, Sink};

/// Writes CSV, in which text stays text when a spreadsheet opens it, or the sink's other format of tables.
pub struct CsvWriter<'a> {
    sink: &'a mut dyn Write,
    row: Vec<u8>,
    started: bool,
    delimiter: u8,
    is_json: bool,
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
            writer.text("converged").end_row()?;
            writer.failed = true;
        }
        Ok(writer)
    }

    /// The same, without a header that nobody needs: one of made-up names, in a file.
    pub fn of_schema<S: AsRef<str>>(
        sink: &'a mut Sink,
        (header, is_named): (impl IntoIterator<Item = S>, bool),
        converged: bool,
    ) -> io::Result<Self> {
        match is_named || !converged || sink.format() == Some(Format::Rows) {
            true => Self::of_fit(sink, header, converged),
            false => Ok(Self::without_header(sink)),
        }
    }

    pub fn without_header(sink: &'a mut Sink) -> Self {
        Self {
            is_json: sink.format() == Some(Format::Rows),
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
    pub fn escape<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_json {
            return serde_json::Value::from(text).to_string().into();
        }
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
        self.escaped(&self.escape(text))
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
        match (value.is_nan(), self.is_json) {
            (true, false) => return self.escaped(""),
            (true, true) => return self.escaped("NaN"),
            (_, true) if value.is_infinite() => {
                return self.escaped(&"-Infinity"[usize::from(value > 0.0)..]);
            }
            _ => {}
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
        if self.is_json {
            self.row.insert(0, b'[');
            self.row.extend(b"],");
        }
        self.row.push(b'\n');
        self.started = false;
        let result = self.sink.write_all(&self.row);
        self.row.clear();
        result
    }
}
