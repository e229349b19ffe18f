//! Making sure that a comma in a number is a decimal mark.

use anyhow::{Result, bail};

use crate::table::value::Value;
use crate::wording::quoted;

/// The first line and cell that shows something.
type Example = Option<(usize, String)>;

/// Parses cells, and remembers the decimal marks that they use.
#[derive(Debug)]
pub struct DecimalMarks {
    point: Example,
    comma: Example,
    /// Whether commas are known not to group thousands.
    comma_is_decimal: bool,
}

impl DecimalMarks {
    pub fn new(comma_is_decimal: bool) -> Self {
        Self {
            point: None,
            comma: None,
            comma_is_decimal,
        }
    }

    #[inline]
    pub fn parse<'a>(&mut self, cell: &'a str, line: usize) -> Option<Value<'a>> {
        if let Ok(number) = cell.parse::<f64>() {
            if self.point.is_none() && cell.contains('.') {
                self.point = Some((line, cell.to_owned()));
            }
            return (!number.is_nan()).then_some(Value::Number(number));
        }
        let value = Value::parse(cell);
        if let (Some(Value::Number(_)), Some((whole, fraction))) = (value, cell.split_once(',')) {
            let whole = whole.trim_start_matches(|sign: char| !sign.is_ascii_digit());
            let may_group = matches!(whole.len(), 1..=3) && whole != "0" && fraction.len() == 3;
            self.comma_is_decimal |= !may_group;
            self.comma.get_or_insert_with(|| (line, cell.to_owned()));
        }
        value
    }

    /// Refuses a file whose numbers could be read in two ways.
    pub fn finish(self) -> Result<()> {
        match (self.comma, self.point) {
            (Some((line, comma)), Some((other, point))) => bail!(
                "line {line} has {} and line {other} has {}, so one of the marks may group \
                 thousands; save the numbers with one decimal mark and no grouping",
                quoted(&comma),
                quoted(&point)
            ),
            (Some((line, cell)), None) if !self.comma_is_decimal => bail!(
                "line {line}: the comma in {} may group thousands; pass --decimal-comma if it is \
                 a decimal mark, or else save the numbers without grouping",
                quoted(&cell)
            ),
            _ => Ok(()),
        }
    }
}
