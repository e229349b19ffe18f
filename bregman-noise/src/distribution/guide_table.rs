use bregman_core::rand::Rng;
use bregman_core::{Error, Stream, check};

/// 2⁶⁴.
pub(super) const WORD_RANGE: f64 = (1u128 << 64) as f64;

/// Positive numbers that sum to 1 up to rounding, rescaled to remove that rounding.
pub(crate) fn normalised(name: &'static str, mut values: Vec<f64>) -> Result<Vec<f64>, Error> {
    check::entries(name, &values, "positive", |value| value > 0.0)?;
    let total: f64 = values.iter().sum();
    let expected = format!("1 for the {name}");
    check::value("the sum", total, &expected, (total - 1.0).abs() < 1e-6)?;
    if (total - 1.0).abs() > values.len() as f64 * f64::EPSILON {
        values.iter_mut().for_each(|value| *value /= total);
    }
    Ok(values)
}

/// Draws one of at most 256 outcomes by inversion, with a guide table (Chen and Asau, 1974).
///
/// The top byte of a uniform 64-bit word mostly decides it. The rest is drawn only if it does not.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct GuideTable {
    /// The first word of each outcome but the first.
    bounds: Vec<u64>,
    /// The outcome of the first word with each top byte, then the last outcome.
    guide: [u8; 257],
}

impl GuideTable {
    pub(crate) fn new(probabilities: &[f64]) -> Self {
        let mut sum = 0.0;
        let bound = |probability: &f64| {
            sum += probability;
            (sum * WORD_RANGE) as u64
        };
        let bounds: Vec<u64> = probabilities[..probabilities.len() - 1]
            .iter()
            .map(bound)
            .collect();
        let mut guide = [bounds.len() as u8; 257];
        let mut filled = 0;
        for (outcome, bound) in bounds.iter().enumerate() {
            let end = bound.div_ceil(1 << 56) as usize;
            guide[filled..end].fill(outcome as u8);
            filled = end;
        }
        Self { bounds, guide }
    }

    /// The outcome of a word that starts with a uniformly random `byte`.
    #[inline]
    pub(crate) fn outcome(&self, byte: u8, rng: &mut Stream) -> u8 {
        let first = self.guide[usize::from(byte)];
        if first == self.guide[usize::from(byte) + 1] {
            return first;
        }
        let word = u64::from(byte) << 56 | rng.next_u64() >> 8;
        self.bounds.partition_point(|&bound| bound <= word) as u8
    }
}
