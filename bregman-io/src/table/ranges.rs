//! The least and the greatest number of each column.

use rayon::prelude::*;

/// The range of no numbers.
pub const NO_RANGE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

/// A range for each column. NaN, which stands for text and missing cells, is passed over.
pub struct Ranges(pub Vec<[f64; 2]>);

impl Ranges {
    pub fn new(width: usize) -> Self {
        Self(vec![NO_RANGE; width])
    }

    /// The ranges of row-major values, found in parallel.
    pub fn of(values: &[f64], width: usize) -> Self {
        let blocks = values.par_chunks(4096 * width);
        let ranges = blocks.map(|block| Self::of_block(block, width).0);
        ranges.reduce(
            || Self::new(width),
            |mut all, more| {
                all.merge(&more);
                all
            },
        )
    }

    /// Also gives the sum of the values, which is finite only if they all are.
    pub fn of_block(values: &[f64], width: usize) -> (Self, f64) {
        let (mut ranges, mut sum) = (Self::new(width), 0.0);
        // Four rows at a time spare most of the loads and stores of the ranges.
        let mut fours = values.chunks_exact(4 * width);
        for rows in &mut fours {
            let row = |at: usize| &rows[at * width..][..width];
            let (a, b, c, d, ends) = (row(0), row(1), row(2), row(3), &mut ranges.0[..width]);
            for j in 0..width {
                let (a, b, c, d) = (a[j], b[j], c[j], d[j]);
                sum += (a + b) + (c + d);
                ends[j] = widened(widened(widened(widened(ends[j], a), b), c), d);
            }
        }
        for row in fours.remainder().chunks_exact(width) {
            for (ends, &x) in ranges.0.iter_mut().zip(row) {
                sum += x;
                *ends = widened(*ends, x);
            }
        }
        (ranges, sum)
    }

    pub fn merge(&mut self, other: &Self) {
        for (ends, other) in self.0.iter_mut().zip(&other.0) {
            *ends = [ends[0].min(other[0]), ends[1].max(other[1])];
        }
    }
}

/// Unlike `min` and `max`, each of these comparisons is one instruction.
#[inline(always)]
pub fn widened([least, greatest]: [f64; 2], x: f64) -> [f64; 2] {
    [
        if x < least { x } else { least },
        if x > greatest { x } else { greatest },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_pass_over_gaps_wherever_they_lie() {
        for rows in (1..10).chain([4099]) {
            let cell = |at: usize| {
                if at % 5 == 1 {
                    f64::NAN
                } else {
                    (at as f64).sin()
                }
            };
            let values = Vec::from_iter((0..3 * rows).map(cell));
            for (j, found) in Ranges::of(&values, 3).0.into_iter().enumerate() {
                let column = || values[j..].iter().step_by(3).copied();
                let least = column().fold(f64::INFINITY, f64::min);
                assert_eq!(found, [least, column().fold(f64::NEG_INFINITY, f64::max)]);
            }
        }
    }
}
