//! Making sure that a point or a comma in a number is a decimal mark, and does not group thousands.

use crate::table::options::{Decimal, Delimiter};
use crate::table::value::Value;
use crate::wording::quoted;
use crate::{Result, bail};

/// Parses cells, and remembers the decimal marks that they use.
#[derive(Debug)]
pub struct DecimalMarks {
    point: Mark,
    comma: Mark,
    stated: Option<Decimal>,
}

#[derive(Debug)]
struct Mark {
    /// The first line and cell that has it.
    first: Option<(usize, String)>,
    /// Whether it is known not to group thousands.
    is_decimal: bool,
}

impl Mark {
    fn new(is_decimal: bool) -> Self {
        let first = None;
        Self { first, is_decimal }
    }

    #[inline]
    fn observe(&mut self, mark: char, number: &str, line: usize) {
        if self.is_decimal && self.first.is_some() {
            return;
        }
        if let Some((whole, fraction)) = number.split_once(mark) {
            let whole = whole.trim_start_matches(|sign: char| !sign.is_ascii_digit());
            let may_group = matches!(whole.len(), 1..=3) && whole != "0" && fraction.len() == 3;
            self.is_decimal |= !may_group;
            self.first.get_or_insert_with(|| (line, number.to_owned()));
        }
    }
}

impl DecimalMarks {
    pub fn new(stated: Option<Decimal>, delimiter: Delimiter) -> Self {
        // Semicolons are what spreadsheets use where the decimal mark is a comma.
        let usual = stated.unwrap_or(match delimiter {
            Delimiter::Semicolon => Decimal::Comma,
            _ => Decimal::Point,
        });
        Self {
            point: Mark::new(usual == Decimal::Point),
            comma: Mark::new(usual == Decimal::Comma),
            stated,
        }
    }

    #[inline]
    pub fn parse<'a>(&mut self, cell: &'a str, line: usize) -> Option<Value<'a>> {
        if let Ok(number) = cell.parse::<f64>() {
            self.point.observe('.', cell, line);
            return (!number.is_nan()).then_some(Value::Number(number));
        }
        let value = Value::parse(cell);
        if let Some(Value::Number(_)) = value {
            self.point.observe('.', cell, line);
            self.comma.observe(',', cell, line);
        }
        value
    }

    /// Refuses a file whose numbers could be read in two ways.
    pub fn finish(self) -> Result<()> {
        if let (Some((line, comma)), Some((other, point))) = (&self.comma.first, &self.point.first)
        {
            bail!(
                "line {line} has {} and line {other} has {}, so one of the marks may group \
                 thousands; save the numbers with one decimal mark and no grouping",
                quoted(comma),
                quoted(point)
            );
        }
        let marks = [(self.point, Decimal::Point), (self.comma, Decimal::Comma)];
        for (mark, kind) in marks {
            let accepted = self.stated.map_or(mark.is_decimal, |stated| stated == kind);
            if let (Some((line, cell)), false) = (mark.first, accepted) {
                let cell = quoted(&cell);
                bail!(
                    "line {line}: the {kind} in {cell} may group thousands; pass " decimal="{kind}"
                    " if it is a decimal mark, or else save the numbers without grouping"
                );
            }
        }
        Ok(())
    }
}
