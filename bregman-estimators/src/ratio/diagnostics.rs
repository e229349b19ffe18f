//! What the held-out log ratios say about the two samples.

use bregman_core::shared::importance::LogWeights;
use bregman_core::{Generator, Warning};

use super::held_out::LOSSES;

const LEAST_OVERLAP: f64 = 0.1;
const LEAST_EFFECTIVE_SHARE: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Diagnostics {
    pub divergence: f64,
    pub divergence_error: f64,
    pub overlap: f64,
    pub effective_rows: f64,
    denominator_rows: f64,
}

impl Diagnostics {
    /// From the log ratios and weights of the numerator's rows, and of the denominator's.
    pub fn new(generator: &dyn Generator, sides: &[(Vec<f64>, Vec<f64>); 2]) -> Self {
        let (mut divergence, mut variance, mut overlap) = (0.0, 0.0, 0.0);
        for (((log_ratios, weights), loss), sign) in sides.iter().zip(LOSSES).zip([1.0, -1.0]) {
            let total: f64 = weights.iter().sum();
            let mean = |values: &mut dyn Iterator<Item = f64>| -> f64 {
                values.zip(weights).map(|(v, w)| w / total * v).sum()
            };
            let [mut values, mut slopes] = [(); 2].map(|()| vec![0.0; weights.len()]);
            loss(generator, &[0.0], &mut values[..1], &mut slopes[..1]);
            let flat = values[0];
            loss(generator, log_ratios, &mut values, &mut slopes);
            let level = mean(&mut values.iter().copied());
            // Eq. 12 at the true ratio lies below Eq. 12 at the ratio 1 by just the divergence.
            divergence += flat - level;
            variance += mean(&mut values.iter().map(|value| (value - level).powi(2))) / total;
            // ∫ min(p, q) is the sum of the two rates at which the ratio misplaces a row.
            let misplaced = |&g: &f64| {
                if g == 0.0 {
                    0.5
                } else {
                    f64::from(sign * g < 0.0)
                }
            };
            overlap += mean(&mut log_ratios.iter().map(misplaced));
        }
        let (log_ratios, weights) = &sides[1];
        Self {
            divergence: divergence.max(0.0),
            divergence_error: variance.sqrt().min(f64::MAX),
            overlap: overlap.min(1.0),
            effective_rows: LogWeights::new(log_ratios, weights).effective_size(),
            denominator_rows: weights.iter().sum(),
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        let few = self.effective_rows < LEAST_EFFECTIVE_SHARE * self.denominator_rows;
        (few || self.overlap < LEAST_OVERLAP).then_some(Warning::LittleOverlap {
            overlap: self.overlap,
            effective_rows: self.effective_rows,
        })
    }
}
