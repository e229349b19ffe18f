use bregman_core::kernel::pairs;
use bregman_core::shared::moments::Moments;
use bregman_core::{Samples, Workload, check, stream};
use rayon::prelude::*;

use super::margins::{Coding, Margins, grouped, pooled};
use super::mismatch::{Mismatch, Statistic};
use crate::Error;

/// The bins of the sums of real rows.
const BINS: usize = 40;
const GROUPS: usize = 32;

/// The means, covariances and row sums of some rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The mean of each of the [variables](FitCheck::variables).
    pub means: Vec<f64>,
    /// The covariance, or connected correlation, of each pair of variables of different columns.
    pub covariances: Vec<f64>,
    /// The share of the rows at each of the [sums](FitCheck::sums).
    pub row_sums: Vec<f64>,
}

/// A model's draws beside its data.
///
/// Real columns are in the data's standard deviations from the data's mean. A discrete row's sum
/// counts its ones or, if it is categorical, the cells that are not their column's commonest state.
/// Constant columns are left out of that count.
///
/// ```
/// use bregman_estimators::FitCheck;
/// use bregman_models::{Boltzmann, Sample};
///
/// let model = Boltzmann::new(&[-1.0, 0.0], &[0.0, 1.5, 1.5, 0.0])?;
/// let (data, draws) = (model.sample(2000, 0)?.samples, model.sample(20_000, 1)?.samples);
/// let check = FitCheck::new(&data, &draws, 0)?;
/// assert!(check.mean_error < 0.03 && check.mismatch.is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FitCheck {
    /// What each mean is of: a binary or real column, or a state of a categorical one.
    pub variables: Vec<Statistic>,
    /// The values of a row's sum, or for real rows the centres of bins.
    pub sums: Vec<f64>,
    /// The data.
    pub data: Profile,
    /// The model.
    pub model: Profile,
    /// The largest difference between a mean of the model and that of the data.
    pub mean_error: f64,
    /// The Pearson correlation of the model's covariances with the data's, if both vary.
    pub correlation_r: Option<f64>,
    /// The same for a resample of the data, which shows how much of a shortfall is chance.
    pub resample_r: Option<f64>,
    /// How the model is grossly unlike the data, if it is.
    pub mismatch: Option<Mismatch>,
}

impl FitCheck {
    /// Compares `draws` of a model with `data`. The seed is that of the resample.
    ///
    /// # Errors
    /// If the two are not of one domain, or there are under 32 draws.
    pub fn new(data: &Samples, draws: &Samples, seed: u64) -> Result<Self, Error> {
        check::domain("data", draws.domain(), data.domain())?;
        check::at_least("the number of draws", draws.len(), GROUPS)?;
        let margins = Margins::new(data)?;
        let (coding, variables) = (&margins.coding, margins.coding.variables());
        check::allocation::<f64>("covariances", &[variables.len(); 2])?;
        let (values, errors) = pooled(&grouped(&margins, draws, draws.len(), GROUPS)?);
        let sums = bins(coding, data);
        let profile = |rows: &Samples| {
            let means = coding.means(rows);
            Profile {
                covariances: covariances(coding, rows, &means),
                row_sums: histogram(&coding.sums(rows.rows()), rows, &sums),
                means,
            }
        };
        let resample = profile(&data.resample(&mut stream(seed, "check", 0)));
        let (data, model) = (profile(data), profile(draws));
        let gaps = data.means.iter().zip(&model.means);
        Ok(Self {
            mean_error: gaps.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max),
            correlation_r: pearson(&data.covariances, &model.covariances),
            resample_r: pearson(&data.covariances, &resample.covariances),
            mismatch: margins.mismatch(&values, &errors, 2.0),
            variables,
            sums,
            data,
            model,
        })
    }

    /// The peak bytes of comparing this many draws with such data, without either.
    pub fn memory(workload: &Workload, draws: usize) -> f64 {
        let levels = workload.domain.levels();
        let rows = workload.rows.max(draws) as f64 * (workload.row_bytes() + 32.0);
        if levels.iter().any(|&count| count != 2) {
            return rows + 16.0 * (levels.iter().sum::<usize>() as f64).powi(2);
        }
        let squares = workload.columns().powi(2);
        rows + 20.0 * squares
            + workload
                .with_rows(workload.rows.max(draws))
                .sum_bytes(squares)
    }
}

fn bins(coding: &Coding, data: &Samples) -> Vec<f64> {
    if let Some(columns) = coding.summed() {
        return (0..=columns).map(|sum| sum as f64).collect();
    }
    let sums = coding.sums(data.rows());
    let least = sums.iter().copied().fold(f64::INFINITY, f64::min);
    let width = (sums.iter().copied().fold(least, f64::max) - least).max(1.0);
    // A margin shows a model that strays beyond the data.
    let centre = |bin: usize| least + width * (1.2 * bin as f64 / (BINS - 1) as f64 - 0.1);
    (0..BINS).map(centre).collect()
}

/// The share of the rows whose sum is nearest to each of the `centres`.
fn histogram(sums: &[f64], rows: &Samples, centres: &[f64]) -> Vec<f64> {
    let mut shares = vec![0.0; centres.len()];
    let step = centres.get(1).map_or(1.0, |second| second - centres[0]);
    for (sum, weight) in sums.iter().zip(rows.weights()) {
        let bin = ((sum - centres[0]) / step).round() as usize;
        shares[bin.min(centres.len() - 1)] += weight / rows.total_weight();
    }
    shares
}

fn covariances(coding: &Coding, rows: &Samples, means: &[f64]) -> Vec<f64> {
    let moments = match coding {
        Coding::Real(scaling) => Moments::standardised(rows, scaling),
        _ if coding.is_binary() => Moments::new(rows),
        Coding::Discrete { levels, .. } => return of_states(levels, rows, means),
    };
    let (d, matrix) = (rows.columns(), moments.covariance);
    pairs::all(d).map(|(i, j)| matrix[i * d + j]).collect()
}

/// The covariance of each state of each column with each state of every later one.
fn of_states(levels: &[usize], rows: &Samples, means: &[f64]) -> Vec<f64> {
    let firsts: Vec<usize> = (0..=levels.len())
        .map(|i| levels[..i].iter().sum())
        .collect();
    let strip = |i: usize| {
        let (own, later) = (&means[firsts[i]..firsts[i + 1]], &means[firsts[i + 1]..]);
        let products = own.iter().flat_map(|a| later.iter().map(move |b| -a * b));
        let mut strip: Vec<f64> = products.collect();
        for (row, weight) in rows.rows().state_rows().zip(rows.weights()) {
            let line = &mut strip[usize::from(row[i]) * later.len()..];
            let share = weight / rows.total_weight();
            for (first, &state) in firsts[i + 1..].iter().zip(&row[i + 1..]) {
                line[first - firsts[i + 1] + usize::from(state)] += share;
            }
        }
        strip
    };
    let strips: Vec<Vec<f64>> = (0..levels.len()).into_par_iter().map(strip).collect();
    strips.concat()
}

fn pearson(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let [x, y] = [xs, ys].map(|values| values.iter().sum::<f64>() / values.len() as f64);
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for (a, b) in xs.iter().zip(ys) {
        xx += (a - x) * (a - x);
        xy += (a - x) * (b - y);
        yy += (b - y) * (b - y);
    }
    let r = xy / (xx.sqrt() * yy.sqrt());
    (xs.len() > 2 && r.is_finite()).then(|| r.clamp(-1.0, 1.0))
}
