use std::sync::OnceLock;

use bregman_core::kernel::bits::{BitBlock, pack_eight};
use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::simd::{Aligned, add_scaled};
use bregman_core::rand::Rng;
use bregman_core::shared::states;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Samples, Stream, Workload, check, math};

use super::family::Family;
use super::guide_table::WORD_RANGE;
use crate::Error;

/// Rows up to this length are padded to it, so that copying one is a single instruction.
const SHORT_ROW: usize = 16;
/// Marks a cell whose first random byte did not decide it.
const TIE: u8 = 2;

/// Independent bits, each with its own probability of being 1.
///
/// ```
/// use bregman_noise::{Bernoulli, Samples};
///
/// let data = Samples::binary(2, vec![0, 1, 0, 1, 1, 1])?;
/// assert_eq!(Bernoulli::fit(&data)?.probabilities(), [0.375, 0.875]);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bernoulli {
    probabilities: Vec<f64>,
    logits: Vec<f64>,
    /// The log-probability of the row of zeros.
    base: f64,
    /// The first eight binary digits of each probability, padded if the row is short.
    leading_digits: Vec<u8>,
    fair: bool,
    /// For each eight columns, the sum of their logits under every pattern of bits.
    byte_sums: OnceLock<Vec<[f64; 256]>>,
}

impl PartialEq for Bernoulli {
    fn eq(&self, other: &Self) -> bool {
        self.probabilities == other.probabilities
    }
}

impl Bernoulli {
    /// Fair bits: the uniform distribution on rows of this length.
    pub fn fair(columns: usize) -> Self {
        Self::trusted(vec![0.5; columns])
    }

    /// Bits with these probabilities of being 1.
    ///
    /// # Errors
    /// If there are none, or one is not strictly between 0 and 1: noise must reach every row.
    pub fn new(probabilities: Vec<f64>) -> Result<Self, Error> {
        check::at_least("the number of columns", probabilities.len(), 1)?;
        let inside = |p: f64| p > 0.0 && p < 1.0;
        check::entries(
            "probabilities",
            &probabilities,
            "strictly between 0 and 1",
            inside,
        )?;
        Ok(Self::trusted(probabilities))
    }

    /// Each column's frequency of ones, smoothed as (ones + ½)/(total + 1).
    ///
    /// # Errors
    /// If the data are not binary.
    pub fn fit(data: &Samples) -> Result<Self, Error> {
        check::domain("data", &Domain::Binary(data.columns()), data.domain())?;
        let (_, ones) = states::zeros_and_ones(data);
        Ok(Self::smoothed(&ones, data.total_weight()))
    }

    /// Each column's probability of being 1.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    fn smoothed(ones: &[f64], total: f64) -> Self {
        // Under huge weights the ratio would round to 1.
        let smooth =
            |ones: &f64| ((ones + 0.5) / (total + 1.0)).clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        Self::trusted(ones.iter().map(smooth).collect())
    }

    fn trusted(probabilities: Vec<f64>) -> Self {
        let mut log_zeros: Vec<f64> = probabilities.iter().map(|p| 1.0 - p).collect();
        let mut logits = probabilities.clone();
        math::ln(&mut log_zeros);
        math::ln(&mut logits);
        add_scaled(&mut logits, -1.0, &log_zeros);
        let mut leading_digits: Vec<u8> = probabilities.iter().map(|p| (p * 256.0) as u8).collect();
        leading_digits.resize(probabilities.len().max(SHORT_ROW), 0);
        Self {
            base: log_zeros.iter().sum(),
            fair: probabilities.iter().all(|&p| p == 0.5),
            probabilities,
            logits,
            leading_digits,
            byte_sums: OnceLock::new(),
        }
    }

    fn byte_sums(&self) -> &[[f64; 256]] {
        let table = |logits: &[f64]| {
            let mut sums = [0.0; 256];
            for pattern in 1..1usize << logits.len() {
                sums[pattern] =
                    sums[pattern & (pattern - 1)] + logits[pattern.trailing_zeros() as usize];
            }
            sums
        };
        self.byte_sums
            .get_or_init(|| self.logits.chunks(8).map(table).collect())
    }
}

/// Draws row r from `law(r)`.
///
/// A bit is 1 if a uniform number is below its probability. One random byte settles that 255
/// times in 256, and 64 more bits settle the rest.
fn draw_bits<'a>(law: impl Fn(usize) -> &'a Bernoulli, rng: &mut Stream, rows: &mut RowBuffer) {
    let (len, columns) = (rows.rows().len(), rows.rows().columns());
    let states = rows.states_mut();
    rng.fill_bytes(states);
    let mut thresholds = vec![0; states.len() + SHORT_ROW];
    vectorised(
        #[inline(always)]
        |_| {
            // Each row overwrites the padding of the one before.
            for row in 0..len {
                let (slots, digits) = (&mut thresholds[row * columns..], &law(row).leading_digits);
                if columns <= SHORT_ROW {
                    slots[..SHORT_ROW].copy_from_slice(&digits[..SHORT_ROW]);
                } else {
                    slots[..columns].copy_from_slice(digits);
                }
            }
            for (state, &threshold) in states.iter_mut().zip(&thresholds) {
                *state = if *state == threshold {
                    TIE
                } else {
                    u8::from(*state < threshold)
                };
            }
        },
    );
    let mut settle = |cell: usize| {
        let rest = (law(cell / columns).probabilities[cell % columns] * 256.0).fract();
        u8::from(rng.next_u64() < (rest * WORD_RANGE) as u64)
    };
    let (words, tail) = states.as_chunks_mut::<8>();
    for (index, word) in words.iter_mut().enumerate() {
        let mut ties = u64::from_le_bytes(*word) & u64::from_le_bytes([TIE; 8]);
        while ties != 0 {
            let byte = ties.trailing_zeros() as usize / 8;
            word[byte] = settle(8 * index + byte);
            ties &= ties - 1;
        }
    }
    for (byte, state) in tail
        .iter_mut()
        .enumerate()
        .filter(|(_, state)| **state == TIE)
    {
        *state = settle(8 * words.len() + byte);
    }
}

/// Makes eight cells from each random byte.
fn draw_fair_bits(rng: &mut Stream, states: &mut [u8]) {
    let (blocks, tail) = states.as_chunks_mut::<64>();
    let mut fill = |block: &mut [u8; 64]| {
        let word = rng.next_u64();
        for (shift, eight) in block.as_chunks_mut().0.iter_mut().enumerate() {
            *eight = (word >> shift & u64::from_le_bytes([1; 8])).to_le_bytes();
        }
    };
    blocks.iter_mut().for_each(&mut fill);
    let mut last = [0; 64];
    fill(&mut last);
    tail.copy_from_slice(&last[..tail.len()]);
}

impl Noise for Bernoulli {
    fn domain(&self) -> Domain {
        Domain::Binary(self.probabilities.len())
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        if self.fair {
            return out.fill(self.base);
        }
        let tables = self.byte_sums();
        for (row, out) in rows.state_rows().zip(out) {
            let (eights, rest) = row.as_chunks::<8>();
            let mut sum = self.base;
            for (eight, sums) in eights.iter().zip(tables) {
                sum += sums[usize::from(pack_eight(eight))];
            }
            let last = tables.get(eights.len());
            let pattern = rest
                .iter()
                .rev()
                .fold(0, |bits, state| bits << 1 | state & 1);
            *out = sum + last.map_or(0.0, |sums| sums[usize::from(pattern)]);
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        if self.fair {
            draw_fair_bits(rng, rows.states_mut());
        } else {
            draw_bits(|_| self, rng, rows);
        }
    }
}

/// Several components' logits, one row per column of the data.
#[derive(Debug, Clone)]
pub struct LogitTable {
    bases: Vec<f64>,
    logits: Aligned,
}

/// The row length that products with a [`BitBlock`] need.
fn padded(components: usize) -> usize {
    components.next_multiple_of(8)
}

impl Family for Bernoulli {
    type Stack = LogitTable;
    type Packed = BitBlock;

    fn fit_whole(data: &Samples) -> Result<Self, Error> {
        Self::fit(data)
    }

    fn sizes(workload: &Workload) -> (f64, f64) {
        (workload.columns(), 64.0 * workload.columns())
    }

    fn stack(components: &[Self]) -> LogitTable {
        let width = padded(components.len());
        let mut logits = Aligned::zeros(components[0].logits.len() * width);
        for (k, component) in components.iter().enumerate() {
            for (row, &logit) in logits.chunks_exact_mut(width).zip(&component.logits) {
                row[k] = logit;
            }
        }
        let bases = components.iter().map(|component| component.base).collect();
        LogitTable { bases, logits }
    }

    fn pack(rows: Rows<'_>) -> BitBlock {
        BitBlock::new(rows.columns(), rows.state_rows())
    }

    fn score(table: &LogitTable, rows: Rows<'_>, bits: &BitBlock, scores: &mut [f64]) {
        let width = padded(table.bases.len());
        let mut sums = Aligned::zeros(rows.len() * width);
        bits.add_product(&table.logits, width, &mut sums);
        for (k, scores) in scores.chunks_exact_mut(rows.len()).enumerate() {
            let base = table.bases[k];
            for (score, sums) in scores.iter_mut().zip(sums.chunks_exact(width)) {
                *score = base + sums[k];
            }
        }
    }

    fn draw_labelled(components: &[Self], labels: &[u8], rng: &mut Stream, rows: &mut RowBuffer) {
        draw_bits(|row| &components[usize::from(labels[row])], rng, rows);
    }

    fn statistics(&self) -> usize {
        self.probabilities.len()
    }

    fn accumulate(
        components: &[Self],
        rows: Rows<'_>,
        bits: &BitBlock,
        shares: &[f64],
        ones: &mut [f64],
    ) {
        let width = padded(components.len());
        let mut by_row = Aligned::zeros(rows.len() * width);
        for (k, shares) in shares.chunks_exact(rows.len()).enumerate() {
            for (row, &share) in by_row.chunks_exact_mut(width).zip(shares) {
                row[k] = share;
            }
        }
        let mut sums = Aligned::zeros(rows.columns() * width);
        bits.add_transposed_product(&by_row, width, &mut sums);
        for (ones, sums) in ones
            .chunks_exact_mut(components.len())
            .zip(sums.chunks_exact(width))
        {
            ones.iter_mut()
                .zip(sums)
                .for_each(|(ones, sum)| *ones += sum);
        }
    }

    fn maximise(_: &Self, _: &[Self], counts: &[f64], ones: &[f64]) -> Vec<Self> {
        let component = |(k, &count): (usize, &f64)| {
            let ones: Vec<f64> = ones[k..].iter().step_by(counts.len()).copied().collect();
            Self::smoothed(&ones, count)
        };
        counts.iter().enumerate().map(component).collect()
    }
}
