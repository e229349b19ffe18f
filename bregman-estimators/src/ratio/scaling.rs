use bregman_core::Samples;

use crate::Error;

/// Standardised cells stop here, so that no feature overflows however far out a row lies.
const FURTHEST: f64 = 1e100;

/// The mean and deviation of each column under an even mixture of two samples.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Scaling {
    /// Each column's largest magnitude, by which it is divided first lest its square overflow.
    units: Vec<f64>,
    means: Vec<f64>,
    /// Zero for a constant column, which says nothing about the ratio.
    inverse_deviations: Vec<f64>,
}

impl Scaling {
    pub fn new(samples: &[Samples; 2]) -> Self {
        let describe = |column: usize| {
            let cells = || {
                samples.iter().flat_map(move |sample| {
                    let rows = sample.rows().real_rows().zip(sample.weights());
                    rows.map(move |(row, w)| (row[column], 0.5 * w / sample.total_weight()))
                })
            };
            let unit = cells().fold(f64::MIN_POSITIVE, |unit, (x, _)| unit.max(x.abs()));
            let first = samples[0].rows().reals()[column] / unit;
            let mean = first + cells().map(|(x, w)| w * (x / unit - first)).sum::<f64>();
            let variance: f64 = cells().map(|(x, w)| w * (x / unit - mean).powi(2)).sum();
            let inverse = if variance > 0.0 {
                variance.sqrt().recip()
            } else {
                0.0
            };
            (unit, mean, inverse)
        };
        let (units, means, inverse_deviations) = (0..samples[0].columns()).map(describe).collect();
        Self {
            units,
            means,
            inverse_deviations,
        }
    }

    pub fn apply(&self, data: &Samples) -> Result<Samples, Error> {
        let mut cells = data.rows().reals().to_vec();
        for row in cells.chunks_exact_mut(self.units.len()) {
            for (column, cell) in row.iter_mut().enumerate() {
                let centred = *cell / self.units[column] - self.means[column];
                let scaled = centred.clamp(-FURTHEST, FURTHEST) * self.inverse_deviations[column];
                *cell = scaled.clamp(-FURTHEST, FURTHEST);
            }
        }
        Ok(Samples::real(data.columns(), cells)?.with_weights(data.weights().to_vec())?)
    }
}
