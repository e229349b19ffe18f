//! Keeping each group's skew and tails while its labels are shuffled.
//!
//! The fits of a skewed or heavy-tailed group vary more than those of rows from all groups. So only
//! ranks are shuffled, and the rows that a group is dealt take its own values in that order. The
//! same goes for the rows' distances from the centre, which carry the tails that columns share.

use std::mem::replace;

use bregman_core::Samples;
use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::simd::dot;
use bregman_core::rand::Rng;
use bregman_core::rand::seq::SliceRandom;
use bregman_core::shared::moments::Moments;

use crate::{Error, Imputation};

/// The fewest values of a continuous column in each group.
const LEAST_VALUES: usize = 12;

/// A value, its row, and the share of the weight up to and with it.
type Ranked = (f64, usize, f64);

/// Each group's values of something, from the least up.
type Shape = Vec<Vec<Ranked>>;

#[derive(Default)]
pub(super) struct Shapes {
    /// The continuous columns.
    columns: Vec<(usize, Shape)>,
    /// The rows, with those columns in units of each group's mean absolute deviation. One far row
    /// would set a standard deviation.
    cells: Vec<f64>,
    /// Each row's distance from the centre in those columns.
    radii: Vec<f64>,
    tails: Shape,
}

/// The values of the rows that count and have one. Ties keep their order.
fn ranked(
    rows: impl Iterator<Item = usize>,
    weights: &[f64],
    value: impl Fn(usize) -> f64,
) -> Vec<Ranked> {
    let cells = rows.map(|row| (value(row), row, weights[row]));
    let mut sorted = Vec::from_iter(cells.filter(|it| it.0 != Imputation::GAP && it.2 > 0.0));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut below) = (sorted.iter().map(|cell| cell.2).sum::<f64>(), 0.0);
    for (.., share) in &mut sorted {
        below += *share / total;
        *share = below;
    }
    sorted
}

/// Each dealt row, with the value that has its rank among `own`.
fn matched(dealt: Vec<Ranked>, own: &[Ranked]) -> impl Iterator<Item = (usize, f64)> {
    let mut below = 0.0;
    dealt.into_iter().filter_map(move |(_, row, above)| {
        let rank = 0.5 * (replace(&mut below, above) + above);
        let found = own.get(own.partition_point(|cell| cell.2 < rank));
        Some((row, found.or(own.last())?.0))
    })
}

impl Shapes {
    /// The rows must be standardised within their groups.
    pub(super) fn new(data: &Samples, groups: &[usize], count: usize) -> Result<Self, Error> {
        let (d, mut cells) = (data.columns(), data.rows().reals().to_vec());
        let shape = |value: &dyn Fn(usize) -> f64| {
            let rows = |group| (0..data.len()).filter(move |&row| groups[row] == group);
            Shape::from_iter((0..count).map(|group| ranked(rows(group), data.weights(), value)))
        };
        let mut columns = Vec::new();
        for column in 0..d {
            let sorted = shape(&|row| cells[row * d + column]);
            // Ranks among many ties would merge some levels and split others.
            let is_continuous = |own: &Vec<Ranked>| {
                own.chunk_by(|a, b| a.0 == b.0).count() >= LEAST_VALUES.max(own.len().isqrt())
            };
            if !sorted.iter().all(is_continuous) {
                continue;
            }
            for own in &sorted {
                let mut below = 0.0;
                let part = |&(x, _, above): &Ranked| x.abs() * (above - replace(&mut below, above));
                let unit: f64 = own.iter().map(part).sum();
                own.iter().for_each(|it| cells[it.1 * d + column] /= unit);
            }
            columns.push((column, sorted));
        }
        if columns.is_empty() {
            return Ok(Self::default());
        }
        let continuous = (cells.chunks(d)).flat_map(|row| columns.iter().map(|it| row[it.0]));
        let radii = radii(continuous.collect(), columns.len(), data.weights())?;
        Ok(Self {
            tails: shape(&|row| radii[row]),
            columns,
            cells,
            radii,
        })
    }

    /// The rows of `data` that these weights deal to `group`, in its shape.
    pub(super) fn dealt(
        &self,
        data: &Samples,
        (weights, group): (Vec<f64>, usize),
        rng: &mut impl Rng,
    ) -> Result<Samples, Error> {
        if self.columns.is_empty() {
            return super::dealing::part(data, weights);
        }
        let (d, mut cells) = (data.columns(), self.cells.clone());
        let mut rows = Vec::from_iter((0..data.len()).filter(|&row| weights[row] > 0.0));
        let mut stretch = vec![1.0; data.len()];
        let by_radius = ranked(rows.iter().copied(), &weights, |row| self.radii[row]);
        for (row, radius) in matched(by_radius, &self.tails[group]) {
            stretch[row] = radius / self.radii[row];
        }
        for (column, shape) in &self.columns {
            // Ties that broke the same way in every column would correlate the columns.
            rows.shuffle(rng);
            let stretched = |row: usize| match cells[row * d + column] {
                Imputation::GAP => Imputation::GAP,
                x => stretch[row] * x,
            };
            let by_value = ranked(rows.iter().copied(), &weights, stretched);
            matched(by_value, &shape[group]).for_each(|(row, x)| cells[row * d + column] = x);
        }
        super::dealing::part(&Samples::real(d, cells)?.weighted_like(data)?, weights)
    }
}

/// Each row's Mahalanobis distance per cell that it has. A row at the centre has none.
fn radii(mut cells: Vec<f64>, width: usize, weights: &[f64]) -> Result<Vec<f64>, Error> {
    let is_present = |x: &&f64| **x != Imputation::GAP;
    let present =
        Vec::from_iter((cells.chunks(width)).map(|it| it.iter().filter(is_present).count()));
    (cells.iter_mut().filter(|x| **x == Imputation::GAP)).for_each(|x| *x = 0.0);
    let rows = Samples::real(width, cells)?.with_weights(weights.to_vec())?;
    let mut covariance = Moments::new(&rows).covariance;
    // Without a ridge the rows of a wide table are all equally far.
    let ridge = (width as f64 / rows.total_weight()).max(1e-6);
    (0..width).for_each(|k| covariance[k * (width + 1)] += ridge);
    let mut solved = rows.rows().reals().to_vec();
    if let Some(factors) = Cholesky::new(&covariance, width) {
        factors.solve(&mut solved);
    }
    let each = rows
        .rows()
        .real_rows()
        .zip(solved.chunks(width))
        .zip(present);
    let radius = |((row, solved), cells)| match dot(row, solved) {
        square if square > 0.0 => f64::sqrt(square / cells as f64),
        _ => Imputation::GAP,
    };
    Ok(each.map(radius).collect())
}
