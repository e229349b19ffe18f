//! What each column holds, counted once for all the rules that ask.

use super::cells::{Cells, Store, unboxed};
use super::dictionary::SURPLUS_TEXT;
use super::ranges::{NO_RANGE, Ranges, widened};
use super::value::{Stored, Value};

/// Among eight-byte cells, a column's numbers are listed until there are more than this.
const FEW_NUMBERS: usize = 16;
/// This many bits add up within a byte.
const BLOCK_ROWS: usize = 255;

/// The values of one column.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// Each value and its count, in the order of [`Value::order`]. Text is always listed.
    seen: Vec<(Stored, usize)>,
    /// Whether the numbers are too many to list.
    pub has_many: bool,
    /// How many cells are numbers, text and missing.
    pub numbers: usize,
    pub texts: usize,
    pub missing: usize,
    /// The least and the greatest number.
    pub range: [f64; 2],
}

impl Tally {
    pub fn seen(&self) -> impl Iterator<Item = (Value<'_>, usize)> + Clone {
        self.seen.iter().map(|(value, n)| (value.value(), *n))
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'_>> + Clone {
        self.seen().map(|(value, _)| value)
    }

    /// The different texts.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.values().filter_map(Value::text)
    }

    /// The number of different values, or `usize::MAX` if they are not listed.
    pub fn size(&self) -> usize {
        match self.has_many {
            true => usize::MAX,
            false => self.seen.len(),
        }
    }

    pub fn filled(&self) -> usize {
        self.numbers + self.texts
    }

    /// Whether it has text, and no numbers.
    pub fn is_text(&self) -> bool {
        self.numbers == 0 && self.texts > 0
    }

    /// Whether there were more texts than the limit on levels.
    pub fn has_surplus(&self) -> bool {
        self.values().any(|value| value == SURPLUS_TEXT)
    }

    /// Tallies every column. The `ranges` of eight-byte cells save a pass, if they are known.
    pub fn of(cells: &Cells, rows: usize, ranges: Option<Ranges>) -> Vec<Self> {
        let mut tallies = vec![Self::default(); cells.width()];
        let mut counts = CodeCounts::new(cells);
        match cells.store() {
            Store::Codes(codes) => counts.add_codes(codes),
            Store::Numbers { values, has_codes } => {
                let ranges = ranges.unwrap_or_else(|| Ranges::of(values, cells.width()));
                list_numbers(values, &ranges, &mut tallies);
                if *has_codes {
                    counts.add_boxed(values);
                }
            }
        }
        for (column, tally) in tallies.iter_mut().enumerate() {
            for (code, count) in counts.of(column) {
                match cells.decode(column, code) {
                    Some(value) => {
                        tally.texts += if value.is_number() { 0 } else { count };
                        tally.seen.push((value.into(), count));
                    }
                    None => tally.missing += count,
                }
            }
            tally.numbers = rows - tally.texts - tally.missing;
            tally.seen.sort_by(|a, b| a.0.value().order(&b.0.value()));
            if !tally.has_many {
                let numbers = tally.values().filter_map(Value::number);
                tally.range = numbers.fold(NO_RANGE, widened);
            }
        }
        tallies
    }
}

/// How often each code occurs in each column. Adding two to a code puts the last two first.
struct CodeCounts {
    width: usize,
    counts: Vec<usize>,
}

impl CodeCounts {
    fn new(cells: &Cells) -> Self {
        let width = cells.width();
        let counts = vec![0; (cells.end_of_codes() + 2) * width];
        Self { width, counts }
    }

    fn start(&self, code: u8) -> usize {
        usize::from(code.wrapping_add(2)) * self.width
    }

    fn of(&self, column: usize) -> impl Iterator<Item = (u8, usize)> {
        let counts = self.counts[column..].iter().step_by(self.width).enumerate();
        let used = counts.filter(|(_, count)| **count > 0);
        used.map(|(slot, &count)| ((slot as u8).wrapping_sub(2), count))
    }

    fn add_codes(&mut self, codes: &[u8]) {
        let width = self.width;
        let mut sums = vec![0u8; width];
        for block in codes.chunks(BLOCK_ROWS * width) {
            if block.iter().fold(0, |any, code| any | code) > 1 {
                for row in block.chunks_exact(width) {
                    for (column, &code) in row.iter().enumerate() {
                        let at = self.start(code) + column;
                        self.counts[at] += 1;
                    }
                }
                continue;
            }
            // Bits are counted by a vectorised sum.
            sums.fill(0);
            for row in block.chunks_exact(width) {
                (sums.iter_mut().zip(row)).for_each(|(sum, &bit)| *sum = sum.wrapping_add(bit));
            }
            let (zeros, ones) = (self.start(0), self.start(1));
            for (column, &sum) in sums.iter().enumerate() {
                self.counts[zeros + column] += block.len() / width - usize::from(sum);
                self.counts[ones + column] += usize::from(sum);
            }
        }
    }

    fn add_boxed(&mut self, values: &[f64]) {
        for row in values.chunks_exact(self.width) {
            for (column, &value) in row.iter().enumerate().filter(|(_, x)| x.is_nan()) {
                let at = self.start(unboxed(value)) + column;
                self.counts[at] += 1;
            }
        }
    }
}

/// Lists the numbers of the columns that have few, and notes the range of all.
fn list_numbers(values: &[f64], ranges: &Ranges, tallies: &mut [Tally]) {
    let width = tallies.len();
    let mut listed: Vec<Vec<(f64, usize)>> = vec![Vec::new(); width];
    let mut open = Vec::from_iter(0..width);
    for row in values.chunks_exact(width) {
        open.retain(|&column| {
            let (seen, x) = (&mut listed[column], row[column]);
            match seen.iter_mut().find(|seen| seen.0 == x) {
                Some(seen) => seen.1 += 1,
                None if x.is_nan() => {}
                None => seen.push((x, 1)),
            }
            seen.len() <= FEW_NUMBERS
        });
        if open.is_empty() {
            break;
        }
    }
    for (column, (tally, seen)) in tallies.iter_mut().zip(listed).enumerate() {
        tally.has_many = seen.len() > FEW_NUMBERS;
        tally.range = ranges.0[column];
        if !tally.has_many {
            tally.seen = Vec::from_iter(seen.into_iter().map(|(x, n)| (Stored::Number(x), n)));
        }
    }
}
