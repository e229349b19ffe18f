//! The means and row sums that decide whether a model is grossly unlike its data.

use bregman_core::shared::states;
use bregman_core::{Rows, Samples, Scaling};

use super::mismatch::{Mismatch, Statistic};
use crate::Error;

const SHARE_TOLERANCE: f64 = 0.08;
const REAL_TOLERANCE: f64 = 0.25;
const RATE_TOLERANCE: f64 = 0.08;
const SPREAD_TOLERANCE: f64 = 1.5;
/// The standard errors of the data within which a difference is no evidence.
const CHANCE: f64 = 2.5;

/// How a row becomes numbers: one for each binary or real column, and one for each state of a
/// categorical one.
pub(super) enum Coding {
    Real(Scaling),
    Discrete {
        levels: Vec<usize>,
        /// The state of each column that adds nothing to a row's sum, or `None` if it is constant.
        baselines: Vec<Option<u8>>,
    },
}

impl Coding {
    pub fn new(data: &Samples) -> Result<Self, Error> {
        if !data.domain().is_discrete() {
            return Ok(Self::Real(Scaling::centred(data)?));
        }
        let (levels, weights) = (data.domain().levels(), states::weights(data));
        let (binary, mut rest) = (levels.iter().all(|&count| count == 2), &weights[..]);
        let baseline = |&count: &usize| {
            let own = rest.split_off(..count)?;
            let commonest = (0..count).max_by(|&a, &b| own[a].total_cmp(&own[b]))?;
            let varies = own.iter().filter(|&&weight| weight > 0.0).count() > 1;
            varies.then_some(if binary { 0 } else { commonest as u8 })
        };
        let baselines = levels.iter().map(baseline).collect();
        Ok(Self::Discrete { levels, baselines })
    }

    /// What each number of a row stands for.
    pub fn variables(&self) -> Vec<Statistic> {
        let means = |columns| {
            (0..columns)
                .map(|column| Statistic::Mean { column })
                .collect()
        };
        let shares = |(column, &count): (usize, &usize)| {
            (0..count).map(move |state| Statistic::Share {
                column,
                state: state as u8,
            })
        };
        match self {
            Self::Real(scaling) => means(scaling.scale().len()),
            Self::Discrete { levels, .. } if self.is_binary() => means(levels.len()),
            Self::Discrete { levels, .. } => levels.iter().enumerate().flat_map(shares).collect(),
        }
    }

    pub fn is_binary(&self) -> bool {
        matches!(self, Self::Discrete { levels, .. } if levels.iter().all(|&count| count == 2))
    }

    /// The columns that count in a discrete row's sum.
    pub fn summed(&self) -> Option<usize> {
        match self {
            Self::Real(_) => None,
            Self::Discrete { baselines, .. } => Some(baselines.iter().flatten().count()),
        }
    }

    /// The sum of each row: of its standardised cells, or of those that leave their baselines.
    pub fn sums(&self, rows: Rows<'_>) -> Vec<f64> {
        match self {
            Self::Real(scaling) => {
                let cells = scaling.standardise(rows);
                let sum = |row: &[f64]| row.iter().sum();
                cells.chunks(rows.columns()).map(sum).collect()
            }
            Self::Discrete { baselines, .. } => {
                let (states, counts): (Vec<u8>, Vec<u8>) = (baselines.iter())
                    .map(|baseline| (baseline.unwrap_or(0), u8::from(baseline.is_some())))
                    .unzip();
                let sum = |row: &[u8]| {
                    let cells = row.iter().zip(&states).zip(&counts);
                    let off = cells.map(|((a, b), &count)| u32::from(u8::from(a != b) & count));
                    f64::from(off.sum::<u32>())
                };
                rows.state_rows().map(sum).collect()
            }
        }
    }

    /// The weighted mean of each variable. Real ones are standardised.
    pub fn means(&self, rows: &Samples) -> Vec<f64> {
        let mut sums = match self {
            Self::Real(scaling) => {
                let mut sums = vec![0.0; rows.columns()];
                let cells = scaling.standardise(rows.rows());
                for (row, &weight) in cells.chunks(rows.columns()).zip(rows.weights()) {
                    bregman_core::kernel::simd::add_scaled(&mut sums, weight, row);
                }
                sums
            }
            Self::Discrete { .. } if self.is_binary() => states::zeros_and_ones(rows).1,
            Self::Discrete { .. } => states::weights(rows),
        };
        sums.iter_mut().for_each(|sum| *sum /= rows.total_weight());
        sums
    }
}

/// The data's margins: each variable's mean, then the mean and the mean square of the row sums
/// about the data's mean.
pub(super) struct Margins {
    pub coding: Coding,
    variables: Vec<Statistic>,
    pub values: Vec<f64>,
    mean_sum: f64,
    fourth_moment: f64,
    rows: f64,
}

impl Margins {
    pub fn new(data: &Samples) -> Result<Self, Error> {
        let coding = Coding::new(data)?;
        let sums = coding.sums(data.rows());
        let mean_sum = data.mean(&sums)?;
        let moment = |k| data.mean(&Vec::from_iter(sums.iter().map(|s| (s - mean_sum).powi(k))));
        let mut values = coding.means(data);
        values.extend([0.0, moment(2)?]);
        Ok(Self {
            variables: coding.variables(),
            fourth_moment: moment(4)?,
            coding,
            values,
            mean_sum,
            rows: data.total_weight(),
        })
    }

    /// The same margins of other rows.
    pub fn of(&self, rows: &Samples) -> Result<Vec<f64>, Error> {
        let (mut values, sums) = (self.coding.means(rows), self.coding.sums(rows.rows()));
        for k in [1, 2] {
            let powers = sums.iter().map(|sum| (sum - self.mean_sum).powi(k));
            values.push(rows.mean(&powers.collect::<Vec<_>>())?);
        }
        Ok(values)
    }

    /// For each of a model's margins, its gap from the data's and the gap that is tolerated.
    pub fn gaps(&self, model: &[f64]) -> Vec<(f64, f64)> {
        let (count, summed) = (self.variables.len(), self.coding.summed());
        let chance = |variance: f64| CHANCE * (variance.max(0.0) / self.rows).sqrt();
        let column = |(model, data): (&f64, &f64)| {
            let middle = 0.5 * (model + data);
            let tolerance = match summed {
                Some(_) => SHARE_TOLERANCE.max(1.2 * chance(middle * (1.0 - middle))),
                None => REAL_TOLERANCE.max(1.2 * chance(1.0)),
            };
            ((model - data).abs(), tolerance)
        };
        let mut gaps: Vec<_> = model
            .iter()
            .zip(&self.values[..count])
            .map(column)
            .collect();
        let variance = self.values[count + 1];
        let rate = summed.map_or(f64::INFINITY, |columns| {
            let rarer = self.mean_sum.min(columns as f64 - self.mean_sum);
            (RATE_TOLERANCE * rarer).max(chance(variance.max(1.0 / self.rows)))
        });
        gaps.push((model[count].abs(), rate));
        // Columns that offset each other, as the indicators of one choice do, leave the data's sums
        // less spread than those of independent columns, which is all that a penalty lets remain.
        let independent = match &self.coding {
            Coding::Real(_) => count as f64,
            Coding::Discrete { .. } => self.values[..count].iter().map(|p| p * (1.0 - p)).sum(),
        };
        let usual = variance.max(independent).max(1.0 / self.rows);
        let most = SPREAD_TOLERANCE.powi(2) * usual + chance(self.fourth_moment - variance.powi(2));
        gaps.push((model[count + 1] - variance, most - variance));
        gaps
    }

    /// The mismatch that is beyond doubt, given the Monte Carlo `errors` of the model's margins.
    ///
    /// The rate says most, so it comes first; then the worst column, and then the spread.
    pub fn mismatch(&self, model: &[f64], errors: &[f64], doubt: f64) -> Option<Mismatch> {
        let (count, gaps) = (self.variables.len(), self.gaps(model));
        let excess = |k: usize| (gaps[k].0 - doubt * errors[k]) / gaps[k].1;
        let worst = (0..count).max_by(|&a, &b| excess(a).total_cmp(&excess(b)))?;
        let k = [count, worst, count + 1]
            .into_iter()
            .find(|&k| excess(k) > 1.0)?;
        let shown = |value: f64| match &self.coding {
            _ if k > count => value.sqrt(),
            Coding::Real(scaling) => scaling.centre()[k] + scaling.scale()[k] * value,
            _ if k < count => value,
            coding => (self.mean_sum + value) / coding.summed().unwrap_or(1) as f64,
        };
        let rest = if k == count {
            Statistic::Rate
        } else {
            Statistic::Spread
        };
        Some(Mismatch {
            statistic: self.variables.get(k).copied().unwrap_or(rest),
            model: shown(model[k]),
            data: shown(self.values[k]),
        })
    }
}

/// The weighted mean of the margins of independent groups of draws, and its standard errors.
pub(super) fn pooled(groups: &[(f64, Vec<f64>)]) -> (Vec<f64>, Vec<f64>) {
    let total: f64 = groups.iter().map(|(weight, _)| weight).sum();
    let squares: f64 = groups.iter().map(|(w, _)| (w / total).powi(2)).sum();
    let entry = |k: usize| {
        let terms = || {
            groups
                .iter()
                .map(|(weight, values)| (weight / total, values[k]))
        };
        let mean: f64 = terms().map(|(share, value)| share * value).sum();
        // Every group's gap counts, lest one heavy group vouch for itself.
        let scatter: f64 = terms().map(|(_, value)| (value - mean).powi(2)).sum();
        (
            mean,
            (squares * scatter / (groups.len() as f64 - 1.0)).sqrt(),
        )
    };
    (0..groups[0].1.len()).map(entry).unzip()
}

/// The rows in up to `count` groups, each with its weight and its margins.
///
/// Rows come in turn from `chains` independent chains, and a chain's rows stay together.
pub(super) fn grouped(
    margins: &Margins,
    draws: &Samples,
    chains: usize,
    count: usize,
) -> Result<Vec<(f64, Vec<f64>)>, Error> {
    let mut groups = Vec::new();
    for group in 0..count {
        let (mut cells, mut weights) = (bregman_core::RowBuffer::zeros(draws.domain(), 0), vec![]);
        for row in (0..draws.len()).filter(|row| row % chains % count == group) {
            cells.extend(draws.rows().block(row..row + 1));
            weights.push(draws.weights()[row]);
        }
        if weights.iter().sum::<f64>() > 0.0 {
            let rows = Samples::new(draws.domain().clone(), cells)?.with_weights(weights)?;
            groups.push((rows.total_weight(), margins.of(&rows)?));
        }
    }
    Ok(groups)
}
