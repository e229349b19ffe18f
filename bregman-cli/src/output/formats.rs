use std::borrow::Cow;
use std::io::{self, Write};

/// Writes CSV in which text stays text when a spreadsheet opens it.
pub struct CsvWriter<'a> {
    sink: &'a mut dyn Write,
    row: Vec<u8>,
    started: bool,
    /// What ends each row.
    ending: &'static [u8],
}

impl<'a> CsvWriter<'a> {
    /// Starts a file with its header.
    pub fn new<S: AsRef<str>>(
        sink: &'a mut dyn Write,
        header: impl IntoIterator<Item = S>,
    ) -> io::Result<Self> {
        Self::of_fit(sink, header, true)
    }

    /// The same for the results of a fit. Those of a failed one gain a last column that says so.
    pub fn of_fit<S: AsRef<str>>(
        sink: &'a mut dyn Write,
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
            writer.ending = b",false\n";
        }
        Ok(writer)
    }

    pub fn without_header(sink: &'a mut dyn Write) -> Self {
        Self {
            sink,
            row: Vec::new(),
            started: false,
            ending: b"\n",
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
            self.row.push(b',');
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
        self.row.extend_from_slice(self.ending);
        self.started = false;
        let result = self.sink.write_all(&self.row);
        self.row.clear();
        result
    }
}

/// Text that is safe inside an SVG element or attribute.
pub fn svg_text(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&apos;"),
            '\u{fffe}' | '\u{ffff}' => safe.push(' '),
            _ if character.is_control() => safe.push(' '),
            _ => safe.push(character),
        }
    }
    safe
}

/// A number for people to read, to four significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => {
            let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.3e}"),
    }
}

/// Starts a `.npy` array of `f64` in C order and in this machine's byte order.
pub fn write_npy_header(sink: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let order = if cfg!(target_endian = "big") {
        '>'
    } else {
        '<'
    };
    let axes: String = shape.iter().map(|axis| format!("{axis},")).collect();
    let text = format!("{{'descr': '{order}f8', 'fortran_order': False, 'shape': ({axes}), }}");
    let length = (10 + text.len() + 1).next_multiple_of(64) - 10;
    sink.write_all(b"\x93NUMPY\x01\x00")?;
    sink.write_all(&(length as u16).to_le_bytes())?;
    sink.write_all(format!("{text:<width$}\n", width = length - 1).as_bytes())
}

/// Writes a whole `.npy` array.
pub fn write_npy(sink: &mut dyn Write, shape: &[usize], values: &[f64]) -> io::Result<()> {
    write_npy_header(sink, shape)?;
    // In pieces, so that a checksum finds each one still in cache.
    (values.chunks(32 << 10)).try_for_each(|piece| sink.write_all(bytemuck::cast_slice(piece)))
}
