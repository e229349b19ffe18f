//! The rows in white coordinates, in blocks, with a fifth set apart.

use bregman_core::kernel::linalg::{Eigen, multiply, view, view_mut};
use bregman_core::rand::seq::SliceRandom;
use bregman_core::shared::moments::Moments;
use bregman_core::{Samples, Scaling, stream};
use rayon::prelude::*;

use super::lines::{Line, ROWS};
use crate::error::Error;
use crate::target::Target;

const HELD_OUT: f64 = 0.2;
/// With fewer independent units, none is held out.
const LEAST_UNITS: f64 = 15.0;

pub struct Block {
    /// The white coordinates, and the standardised responses.
    pub inputs: Vec<Line>,
    pub responses: Vec<Line>,
    /// Each row's weight over the mean weight. Rows past the end have none.
    pub weights: Line,
    pub rows: Vec<usize>,
}

/// Blocks of rows, with the number of observations that they stand for.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub blocks: &'a [Block],
    pub count: f64,
    /// The sum of their blocks' weights.
    pub weight: f64,
}

pub struct Table {
    pub dim: usize,
    pub responses: usize,
    /// In a random order, with those that are held out last.
    blocks: Vec<Block>,
    trained: usize,
    /// The observations that a block's weight of 1 stands for.
    pub unit: f64,
    /// The observations in an independent unit.
    pub cluster: f64,
    /// The variance of each principal component, with its ridge. The last is the largest.
    pub variances: Vec<f64>,
    /// Each coordinate as a row of slopes in the columns, and the unit of the responses.
    pub axes: Vec<f64>,
    pub spread: f64,
}

/// The rows to fit and those to hold out, each with its weight. Clusters stay whole.
/// Also gives the number of independent units.
fn split(data: &Samples, seed: u64) -> ([Vec<(usize, f64)>; 2], f64) {
    let design = data.design();
    let mut units = Vec::from_iter(design.units());
    units.shuffle(&mut stream(seed, "held-out rows", 0));
    let share = if design.count() < LEAST_UNITS {
        0.0
    } else {
        HELD_OUT
    };
    let (mut parts, mut owed) = ([Vec::new(), Vec::new()], 0.0);
    for unit in units {
        owed += share * unit.copies;
        let held = match unit.copies < 2.0 {
            true => unit.copies * f64::from(owed >= 0.5 * unit.copies),
            false => owed.round().clamp(0.0, unit.copies),
        };
        owed -= held;
        for (part, copies) in parts.iter_mut().zip([unit.copies - held, held]) {
            let rows = unit.rows.iter().filter(|_| copies > 0.0);
            part.extend(rows.map(|&(row, weight)| (row, weight * copies / unit.copies)));
        }
    }
    (parts, design.count())
}

/// The responses, centred and with a total variance of 1, and the unit that this takes.
fn standardised(data: &Samples, target: &Target) -> Result<(Vec<Vec<f64>>, f64), Error> {
    let mut all = Vec::from_iter((0..target.responses()).map(|at| target.response(at)));
    let mut largest = 0f64;
    for values in &mut all {
        let mean = data.mean(values)?;
        for (y, &weight) in values.iter_mut().zip(data.weights()) {
            *y = if weight > 0.0 { *y - mean } else { 0.0 };
            largest = largest.max(y.abs());
        }
    }
    let squares = |values: &Vec<f64>| {
        data.mean(&Vec::from_iter(
            values.iter().map(|y| (y / largest).powi(2)),
        ))
    };
    let spread = largest * all.iter().map(squares).sum::<Result<f64, _>>()?.sqrt();
    all.iter_mut().flatten().for_each(|y| *y /= spread);
    spread
        .is_normal()
        .then_some((all, spread))
        .ok_or(Error::NotFinite)
}

impl Table {
    pub fn new(data: &Samples, target: &Target, seed: u64) -> Result<Self, Error> {
        let (d, scaling) = (data.columns(), Scaling::centred(data)?);
        // Weights that add up to under one are shares, and say nothing of the rows' number.
        let count = Some(data.total_weight())
            .filter(|&total| total > 1.5)
            .unwrap_or(data.len() as f64);
        let eigen = Eigen::new(&Moments::standardised(data, &scaling).covariance, d);
        let Eigen {
            values,
            mut vectors,
        } = eigen.ok_or(Error::NotFinite)?;
        // Constant and dependent columns leave axes along which no row differs.
        let empty = values[..d - 1].partition_point(|&value| value < 1e-12 * d as f64);
        vectors.drain(..empty * d);
        let variances = Vec::from_iter(values[empty..].iter().map(|x| x + d as f64 / count));
        for (axis, variance) in vectors.chunks_mut(d).zip(&variances) {
            axis.iter_mut().for_each(|slope| *slope /= variance.sqrt());
        }
        let ((responses, spread), mean_weight) = (
            standardised(data, target)?,
            data.total_weight() / data.len() as f64,
        );
        let block = |rows: &[(usize, f64)]| {
            let mut cells = Vec::with_capacity(rows.len() * d);
            for &(row, _) in rows {
                let units = scaling.centre().iter().zip(scaling.scale());
                cells.extend(
                    data.rows().reals()[row * d..][..d]
                        .iter()
                        .zip(units)
                        .map(|(x, (centre, scale))| (x - centre) / scale),
                );
            }
            let mut white = vec![0.0; rows.len() * variances.len()];
            multiply(
                view_mut(&mut white, rows.len()),
                view(&vectors, d),
                view(&cells, d).transpose(),
            );
            let line = |values: &mut dyn Iterator<Item = f64>| {
                let mut line = Line::ZERO;
                (line.0.iter_mut().zip(values)).for_each(|(cell, value)| *cell = value as f32);
                line
            };
            Block {
                inputs: white
                    .chunks(rows.len())
                    .map(|values| line(&mut values.iter().copied()))
                    .collect(),
                responses: responses
                    .iter()
                    .map(|all| line(&mut rows.iter().map(|row| all[row.0])))
                    .collect(),
                weights: line(&mut rows.iter().map(|row| row.1 / mean_weight)),
                rows: rows.iter().map(|row| row.0).collect(),
            }
        };
        let ([trained, held], units) = split(data, seed);
        let blocks = (trained.par_chunks(ROWS).chain(held.par_chunks(ROWS)))
            .map(block)
            .collect();
        (vectors.iter_mut().zip(scaling.scale().iter().cycle()))
            .for_each(|(slope, scale)| *slope /= scale);
        Ok(Self {
            dim: variances.len(),
            responses: responses.len(),
            blocks,
            trained: trained.len().div_ceil(ROWS),
            unit: count / data.len() as f64,
            cluster: (count / units.max(1.0)).max(1.0),
            variances,
            axes: vectors,
            spread,
        })
    }

    pub fn part<'a>(&self, blocks: &'a [Block]) -> Part<'a> {
        let weight: f64 = blocks
            .iter()
            .flat_map(|block| block.weights.0)
            .map(f64::from)
            .sum();
        Part {
            blocks,
            count: weight * self.unit,
            weight,
        }
    }

    /// The rows to fit first, those that are held out from that, and all.
    pub fn parts(&self) -> [Part<'_>; 3] {
        let (trained, held) = self.blocks.split_at(self.trained);
        [trained, held, &self.blocks].map(|blocks| self.part(blocks))
    }

    /// Enough of a part's rows to know a few dozen of their means roughly.
    pub fn sample<'a>(&self, part: Part<'a>, least: usize) -> Part<'a> {
        self.part(&part.blocks[..(part.blocks.len() / 16).max(least).min(part.blocks.len())])
    }

    /// The leading `rank` eigenvectors of a matrix, as rows. Principal components fill the
    /// directions that it leaves open.
    pub fn leading(
        &self,
        mut matrix: Vec<f64>,
        rank: usize,
        count: f64,
    ) -> Result<Vec<f64>, Error> {
        let d = self.dim;
        (0..d).for_each(|i| matrix[i * (d + 1)] += self.variances[i] / (count + d as f64));
        let eigen = Eigen::new(&matrix, d).ok_or(Error::NotFinite)?;
        Ok(eigen
            .vectors
            .chunks(d)
            .rev()
            .take(rank)
            .flatten()
            .copied()
            .collect())
    }
}
