//! Keeping the groups' own margins while their labels are shuffled.
//!
//! Groups with equal couplings may still differ in their means. A plain shuffle would then mix them,
//! which adds correlations and changes how noisy each fit is.

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::moments::Moments;
use bregman_core::{RowBuffer, Samples};

use crate::imputation::value;
use crate::{Error, Imputation};

/// Past this many indicators in all, a column's states count as their numbers.
const MOST_INDICATORS: usize = 1000;
/// The point of the normal law with 1% above it.
const CRITICAL: f64 = 2.326;

/// The mean and deviation of the cells of a column that are present, in the rows that count.
fn location(data: &Samples, column: usize, counts: &dyn Fn(usize) -> bool) -> (f64, f64) {
    let weighted = |(row, &weight)| (value(data.rows(), row * data.columns() + column), weight);
    let rows = data
        .weights()
        .iter()
        .enumerate()
        .filter(|row| counts(row.0));
    let cells = Vec::from_iter(rows.map(weighted).filter(|cell| cell.0 != Imputation::GAP));
    let total: f64 = cells.iter().map(|cell| cell.1).sum();
    let mean_of = |of: &dyn Fn(f64) -> f64| cells.iter().map(|&(x, w)| w / total * of(x)).sum();
    // Measured from one cell, a constant column has no deviation at all.
    let first = cells.first().map_or(0.0, |cell| cell.0);
    let mean: f64 = first + mean_of(&|x| x - first);
    let deviation = f64::sqrt(mean_of(&|x| (x - mean).powi(2)));
    (mean, if deviation > 0.0 { deviation } else { 1.0 })
}

/// Real rows with each column standardised within each group.
pub(super) fn standardised(
    data: &Samples,
    groups: &[usize],
    count: usize,
) -> Result<Samples, Error> {
    let (d, mut cells) = (data.columns(), RowBuffer::zeros(data.domain(), 0));
    cells.extend(data.rows());
    for column in 0..d {
        let within = |group| location(data, column, &|row| groups[row] == group);
        let units = Vec::from_iter((0..count).map(within));
        for (cell, &group) in cells
            .reals_mut()
            .iter_mut()
            .skip(column)
            .step_by(d)
            .zip(groups)
        {
            if *cell != Imputation::GAP {
                *cell = (*cell - units[group].0) / units[group].1;
            }
        }
    }
    Ok(Samples::new(data.domain().clone(), cells)?.weighted_like(data)?)
}

/// The statistics that a model's fields multiply: indicators of states, or standardised numbers.
fn features(data: &Samples) -> Result<Samples, Error> {
    let (d, mut levels) = (data.columns(), data.domain().levels());
    levels.resize(d, 0);
    if levels.iter().sum::<usize>() > MOST_INDICATORS + d {
        levels.fill(0);
    }
    let units = Vec::from_iter((0..d).map(|column| location(data, column, &|_| true)));
    let mut cells = Vec::new();
    for at in 0..data.len() * d {
        let (x, (mean, deviation)) = (value(data.rows(), at), units[at % d]);
        match levels[at % d] {
            0 | 1 if x == Imputation::GAP => cells.push(0.0),
            0 | 1 => cells.push((x - mean) / deviation),
            states => cells.extend((1..states).map(|state| f64::from(x == state as f64))),
        }
    }
    let width = cells.len() / data.len();
    Ok(Samples::real(width, cells)?.with_weights(data.weights().to_vec())?)
}

/// Each row's number of gaps, if the groups differ in that at 1%. A shuffle would else even out
/// the gaps, and with them the noise and the sparsity of the groups' fits.
pub(super) fn gaps(
    data: &Samples,
    groups: &[usize],
    count: usize,
) -> Result<Option<Vec<usize>>, Error> {
    let d = data.columns();
    let is_gap = |at: &usize| value(data.rows(), *at) == Imputation::GAP;
    let gaps =
        Vec::from_iter((0..data.len()).map(|row| (row * d..(row + 1) * d).filter(is_gap).count()));
    let numbers = Samples::real(1, gaps.iter().map(|&n| n as f64).collect())?;
    Ok(strata(
        &numbers.with_weights(data.weights().to_vec())?,
        groups,
        count,
    )?
    .map(|_| gaps))
}

/// A stratum for each row, within which all are about as likely to be of each group. `None` if the
/// groups' means do not differ at 1%.
///
/// If only the fields differ, the odds of a group are log-linear in the features, and labels can be
/// exchanged given that score (Rosenbaum, 1984). Linear discriminants stand in for it.
pub(super) fn strata(
    data: &Samples,
    groups: &[usize],
    count: usize,
) -> Result<Option<Vec<usize>>, Error> {
    let features = features(data)?;
    let (width, total) = (features.columns(), data.total_weight());
    let Moments {
        mean,
        mut covariance,
    } = Moments::new(&features);
    // A ridge keeps a wide table from separating its groups by chance.
    let ridge = Vec::from_iter((0..width).map(|k| {
        let own = covariance[k * (width + 1)];
        f64::from(own == 0.0) + own * (width as f64 / total).powi(2).max(1e-6)
    }));
    (0..width).for_each(|k| covariance[k * (width + 1)] += ridge[k]);
    let Some(factors) = Cholesky::new(&covariance, width) else {
        return Ok(None);
    };
    let (mut sums, mut sizes) = (vec![0.0; count * width], vec![0.0; count]);
    for ((row, &weight), &group) in features.rows().real_rows().zip(data.weights()).zip(groups) {
        let sums = &mut sums[group * width..][..width];
        add_scaled(sums, weight, row);
        add_scaled(sums, -weight, &mean);
        sizes[group] += weight;
    }
    let mut directions = sums.clone();
    factors.solve(&mut directions);
    let each = sums.chunks(width).zip(directions.chunks(width)).zip(&sizes);
    let chi_squared: f64 = each.map(|((sums, own), size)| dot(sums, own) / size).sum();
    let inverse = factors.inverse();
    let kept = (0..width).map(|k| 1.0 - ridge[k] * inverse[k * (width + 1)]);
    let freedom = (count - 1) as f64 * kept.sum::<f64>().max(1.0);
    // Wilson and Hilferty's cube root makes it about normal.
    let variance = 2.0 / (9.0 * freedom);
    if (chi_squared / freedom).cbrt() < 1.0 - variance + CRITICAL * variance.sqrt() {
        return Ok(None);
    }
    let score = |row: &[f64]| Vec::from_iter(directions.chunks(width).map(|own| dot(row, own)));
    let scores = Vec::from_iter(features.rows().real_rows().map(score));
    let largest = (0.5 * total.sqrt()).max(4.0 * count as f64);
    Ok(Some(halves(&scores, data.weights(), largest)))
}

/// Halves the rows along their widest score until no part outweighs `largest`. Ties stay together.
fn halves(scores: &[Vec<f64>], weights: &[f64], largest: f64) -> Vec<usize> {
    let (mut strata, mut parts) = (vec![0; scores.len()], vec![Vec::from_iter(0..scores.len())]);
    while let Some(mut rows) = parts.pop() {
        let spread = |axis: &usize| {
            let along = || rows.iter().map(|&row| scores[row][*axis]);
            along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
        };
        let axes = 0..scores[0].len();
        let axis = (axes.max_by(|a, b| spread(a).total_cmp(&spread(b)))).unwrap_or(0);
        rows.sort_by(|&a, &b| scores[a][axis].total_cmp(&scores[b][axis]));
        let (total, mut below) = (rows.iter().map(|&row| weights[row]).sum::<f64>(), 0.0);
        let cuts = (1..rows.len()).filter_map(|cut| {
            below += weights[rows[cut - 1]];
            let is_step = scores[rows[cut - 1]][axis] < scores[rows[cut]][axis];
            is_step.then_some((cut, (below - 0.5 * total).abs()))
        });
        match cuts.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((cut, _)) if total > largest => parts.extend([rows.split_off(cut), rows]),
            _ => rows.iter().for_each(|&row| strata[row] = rows[0]),
        }
    }
    strata
}
