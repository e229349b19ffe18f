//! Telling a decimal mark from one that groups thousands.

use super::record::Record;
use crate::table::options::{Decimal, Delimiter, TableOptions, Thousands};
use crate::table::value::Value;
use crate::wording::quoted;
use crate::{Result, bail, message};

impl Thousands {
    fn marks(self) -> &'static [char] {
        match self {
            Self::Comma => &[','],
            Self::Point => &['.'],
            Self::Space => &[' ', '\u{a0}', '\u{202f}', '\u{2009}'],
            Self::Apostrophe => &['\'', '’'],
        }
    }

    /// The cell without its marks, if it is a number that they group. Lakhs have groups of two.
    fn ungrouped(self, cell: &str) -> Option<String> {
        let marks = self.marks();
        let unsigned = cell.trim_start_matches(['-', '+', '\u{2212}']);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && !marks.contains(&c));
        let (whole, fraction) = unsigned.split_at(end.unwrap_or(unsigned.len()));
        let mut groups = whole.split(marks);
        let (first, last) = (groups.next()?, groups.next_back()?);
        let fits = matches!(first.len(), 1..=3)
            && !first.starts_with('0')
            && last.len() == 3
            && groups.all(|group| matches!(group.len(), 2 | 3))
            && (fraction.is_empty() || fraction.starts_with(['.', ',']))
            && fraction.bytes().skip(1).all(|byte| byte.is_ascii_digit());
        fits.then(|| cell.replace(marks, ""))
    }

    /// The mark that groups this number, if one does.
    pub(crate) fn of_number(cell: &str) -> Option<Self> {
        let marks = [Self::Comma, Self::Point, Self::Space, Self::Apostrophe];
        marks
            .into_iter()
            .find(|mark| mark.ungrouped(cell).is_some())
    }

    /// The mark of a column of numbers, one of which can be read in no other way.
    pub(super) fn recognise(rows: &[Record], columns: impl Iterator<Item = usize>) -> Option<Self> {
        let is_text = |cell: &&str| matches!(Value::parse(cell), Some(Value::Text(_)));
        columns.into_iter().find_map(|index| {
            let texts = || rows.iter().map(|row| row.cell(index)).filter(is_text);
            let mark = Self::of_number(texts().next()?)?;
            texts()
                .all(|cell| mark.ungrouped(cell).is_some())
                .then_some(mark)
        })
    }
}

/// Parses cells, and remembers the decimal marks that they use.
#[derive(Debug)]
pub struct DecimalMarks {
    point: Mark,
    comma: Mark,
    usual: Decimal,
    is_stated: bool,
    thousands: Option<Thousands>,
}

#[derive(Debug)]
struct Mark {
    /// The first line and cell that has it.
    first: Option<(usize, String)>,
    /// Whether some number shows that it does not group thousands.
    is_decimal: bool,
    /// Until then, whether each column has a number with the mark, and one of three digits without.
    columns: Vec<[bool; 2]>,
}

impl Mark {
    #[inline(always)]
    fn observe(&mut self, mark: char, number: &str, line: usize, column: usize) {
        if !self.is_decimal {
            self.examine(mark, number, line, column);
        }
    }

    fn examine(&mut self, mark: char, number: &str, line: usize, column: usize) {
        let digits = number.trim_start_matches(|sign: char| !sign.is_ascii_digit());
        if let Some((whole, fraction)) = number.split_once(mark) {
            let whole = whole.trim_start_matches(|sign: char| !sign.is_ascii_digit());
            let may_group = matches!(whole.len(), 1..=3) && whole != "0" && fraction.len() == 3;
            self.is_decimal |= !may_group || !fraction.bytes().all(|byte| byte.is_ascii_digit());
            self.first.get_or_insert_with(|| (line, number.to_owned()));
            self.columns[column][0] = true;
        } else if digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            self.columns[column][1] = true;
        }
    }
}

impl DecimalMarks {
    pub fn new(
        options: &TableOptions,
        delimiter: Delimiter,
        thousands: Option<Thousands>,
        width: usize,
    ) -> Self {
        let stated = options.decimal.or(match thousands {
            Some(Thousands::Comma) => Some(Decimal::Point),
            Some(Thousands::Point) => Some(Decimal::Comma),
            _ => None,
        });
        let mark = || Mark {
            first: None,
            is_decimal: false,
            columns: vec![[false; 2]; width],
        };
        Self {
            point: mark(),
            comma: mark(),
            // Semicolons are what spreadsheets use where the decimal mark is a comma.
            usual: stated.unwrap_or(match delimiter {
                Delimiter::Semicolon => Decimal::Comma,
                _ => Decimal::Point,
            }),
            is_stated: stated.is_some(),
            thousands,
        }
    }

    #[inline(always)]
    pub fn parse<'a>(&mut self, cell: &'a str, line: usize, column: usize) -> Option<Value<'a>> {
        if let Some(mark) = self.thousands
            && let Some(plain) = mark.ungrouped(cell)
        {
            let number = self
                .parse_plain(&plain, line, column)
                .and_then(Value::number);
            return Some(number.map_or(Value::Text(cell), Value::Number));
        }
        self.parse_plain(cell, line, column)
    }

    #[inline(always)]
    fn parse_plain<'a>(&mut self, cell: &'a str, line: usize, column: usize) -> Option<Value<'a>> {
        if let Ok(number) = cell.parse::<f64>() {
            self.point.observe('.', cell, line, column);
            if self.usual == Decimal::Comma {
                self.comma.observe(',', cell, line, column);
            }
            return (!number.is_nan()).then_some(Value::Number(number));
        }
        let value = Value::parse(cell);
        if let Some(Value::Number(_)) = value {
            self.point.observe('.', cell, line, column);
            self.comma.observe(',', cell, line, column);
        }
        value
    }

    /// Refuses a file whose numbers could be read in two ways.
    pub fn finish(self) -> Result<()> {
        if let (Some((line, comma)), Some((other, point))) = (&self.comma.first, &self.point.first)
        {
            let (comma, point) = (quoted(comma), quoted(point));
            bail!(
                "line {line} has {comma} and line {other} has {point}, so one of the marks may \
                 group thousands; name it with " thousands ", or save the numbers with one decimal mark"
            );
        }
        for (mark, kind) in [(self.point, Decimal::Point), (self.comma, Decimal::Comma)] {
            // In one column, 950 and 1.251 are more likely of one size than not.
            let is_mixed = mark.columns.contains(&[true; 2]);
            let accepted = match self.is_stated {
                true => kind == self.usual,
                false => mark.is_decimal || (kind == self.usual && !is_mixed),
            };
            if let (Some((line, cell)), false) = (mark.first, accepted) {
                let cell = quoted(&cell);
                let advice = match self.thousands {
                    Some(mark) => {
                        message!(", but thousands are grouped by the {mark}; correct the file")
                    }
                    None => {
                        message!("; pass " thousands="{kind}" " if it does, or " decimal="{kind}" " if it is a decimal mark")
                    }
                };
                bail!("line {line}: the {kind} in {cell} may group thousands"(
                    advice
                ));
            }
        }
        Ok(())
    }
}
