//! How much an objective's gradient varies from one sample to the next.

use std::ops::Range;

use bregman_core::kernel::linalg::{add_symmetric_product, view};
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Monitor, Objective, RowBuffer, Samples, Unit, check};
use rayon::prelude::*;

use super::influence::{Curvature, Influence};
use crate::Error;

/// Units whose gradients are in memory together.
const ROUND: usize = 4 * BLOCK_ROWS;

/// The sampling variance of an objective's gradient: the filling of the sandwich.
///
/// [`Method::row_gradients`](crate::Method::row_gradients) adds to it each independent sample
/// that the objective takes a mean over.
#[derive(Debug)]
pub struct Spread {
    dimension: usize,
    monitor: Monitor,
    /// The variance of each entry, or the whole matrix, or nothing if there is an `influence`.
    variance: Vec<f64>,
    influence: Option<Influence>,
}

/// The losses of a sample's rows, each alone, at one point.
pub(crate) trait RowLosses: Sync {
    /// Overwrites `gradient` with that of a row's loss.
    fn gradient(&self, row: usize, gradient: &mut [f64]) -> Result<(), Error>;

    /// The second derivative of a row's loss along `direction`.
    fn curvature(&self, row: usize, direction: &[f64]) -> Result<f64, Error>;
}

/// Writes the weights of some units, and the mean gradient of each over zeros.
type Fill<'a> = dyn Fn(Range<usize>, &mut [f64], &mut [f64]) -> Result<(), Error> + Sync + 'a;

/// Independent units, over whose rows the objective takes a weighted mean.
struct Sample<'a> {
    units: usize,
    fill: &'a Fill<'a>,
    /// The copies of each unit. Without them a weight counts copies.
    copies: Option<&'a [f64]>,
    curvature: &'a Curvature<'a>,
    /// What a plain sum of squares is multiplied by.
    correction: f64,
}

impl Spread {
    /// Gathers the variance of each entry of the gradient.
    pub(crate) fn diagonal(dimension: usize, monitor: &Monitor) -> Self {
        Self {
            dimension,
            monitor: monitor.clone(),
            variance: vec![0.0; dimension],
            influence: None,
        }
    }

    /// Gathers the gradient's covariance matrix.
    pub(crate) fn matrix(dimension: usize, monitor: &Monitor) -> Result<Self, Error> {
        let cells = check::allocation::<f64>("gradients' covariance", &[dimension; 2])?;
        Ok(Self {
            variance: vec![0.0; cells],
            ..Self::diagonal(dimension, monitor)
        })
    }

    /// Hands each unit's gradient to `influence`.
    pub(crate) fn of_influence(dimension: usize, monitor: &Monitor, influence: Influence) -> Self {
        Self {
            influence: Some(influence),
            ..Self::diagonal(dimension, monitor)
        }
    }

    /// The variances that were gathered, with the variance of each if they are of an influence.
    pub(crate) fn finish(self) -> (Vec<f64>, Vec<f64>) {
        (self.influence).map_or((self.variance, Vec::new()), Influence::finish)
    }

    /// Adds a sample over which the objective takes the weighted mean of a loss.
    ///
    /// `objective(row, seed)` builds the objective of one row alone, whose gradient is taken at
    /// `point`. Each distinct row is given with a weight of 1, and a seed of its own. The rows of
    /// a cluster count together.
    ///
    /// # Errors
    /// If `point` does not have the fit's length or an objective's, or `objective` fails.
    pub fn add_rows(
        &mut self,
        data: &Samples,
        seed: u64,
        point: &[f64],
        objective: impl Fn(&Samples, u64) -> Result<Box<dyn Objective>, Error> + Sync,
    ) -> Result<(), Error> {
        check::length("parameters", self.dimension, point.len())?;
        let data = data.merged();
        let objective = &|index: usize| {
            let mut cells = RowBuffer::zeros(data.domain(), 0);
            cells.assign(data.rows().block(index..index + 1));
            let row = Samples::new(data.domain().clone(), cells)?;
            let objective = objective(&row, seed.wrapping_add(index as u64))?;
            check::length("parameters", objective.dimension(), point.len())?;
            Ok(objective)
        };
        self.add_units(&data, &OneRowObjectives { objective, point })
    }

    /// Adds the units of `data`, whose rows have these `losses`.
    pub(crate) fn add_units(
        &mut self,
        data: &Samples,
        losses: &dyn RowLosses,
    ) -> Result<(), Error> {
        let (design, dimension) = (data.design(), self.dimension);
        let units: Vec<Unit<'_>> = design.units().collect();
        let copies: Vec<f64> = units.iter().map(|unit| unit.copies).collect();
        let fill = |range: Range<usize>, weights: &mut [f64], gradients: &mut [f64]| {
            let mut gradient = vec![0.0; dimension];
            let slots = weights.iter_mut().zip(gradients.chunks_mut(dimension));
            for (unit, (weight, mean)) in units[range].iter().zip(slots) {
                *weight = unit.weight();
                for &(row, own) in unit.rows {
                    losses.gradient(row, &mut gradient)?;
                    add_scaled(mean, own / *weight, &gradient);
                }
            }
            Ok(())
        };
        let curvature = |index: usize, direction: &[f64]| {
            let (rows, weight) = (units[index].rows.iter(), units[index].weight());
            rows.map(|&(row, own)| Ok(own / weight * losses.curvature(row, direction)?))
                .sum()
        };
        let count = design.count();
        self.add(Sample {
            units: units.len(),
            fill: &fill,
            copies: Some(&copies),
            curvature: &curvature,
            correction: match data.weights_are_copies() {
                true => 1.0,
                false => count / (count - 1.0),
            },
        })
    }

    /// Adds many rows, none with much leverage, of which `fill` writes a block's weights and gradients.
    pub(crate) fn add_blocks(
        &mut self,
        rows: usize,
        fill: impl Fn(Range<usize>, &mut [f64], &mut [f64]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        self.add(Sample {
            units: rows,
            fill: &fill,
            copies: None,
            curvature: &|_, _| Ok(0.0),
            correction: 1.0,
        })
    }

    fn add(&mut self, sample: Sample<'_>) -> Result<(), Error> {
        let (n, monitor) = (self.dimension, self.monitor.clone());
        let (mut sums, mut total) = (vec![0.0; n], 0.0);
        sample.for_rounds(n, &monitor, |_, weights, gradients| {
            for (gradient, &weight) in gradients.chunks(n).zip(weights) {
                total += weight;
                add_scaled(&mut sums, weight, gradient);
            }
            Ok(())
        })?;
        sample.for_rounds(n, &monitor, |start, weights, gradients| {
            let copies = sample.copies.map_or(weights, |copies| &copies[start..]);
            // The share of the whole weight that one copy of each unit has, and its copies.
            let sizes: Vec<(f64, f64)> = (weights.iter().zip(copies))
                .map(|(weight, &copies)| (weight / total / copies, copies))
                .collect();
            for gradient in gradients.chunks_mut(n) {
                add_scaled(gradient, -total.recip(), &sums);
            }
            if let Some(influence) = &mut self.influence {
                return influence.add(start, &sizes, gradients, sample.curvature);
            }
            for (gradient, (share, copies)) in gradients.chunks_mut(n).zip(sizes) {
                let factor = share * (copies * sample.correction).sqrt();
                gradient.iter_mut().for_each(|entry| *entry *= factor);
            }
            if self.variance.len() == n {
                for (at, entry) in (0..n).cycle().zip(&*gradients) {
                    self.variance[at] += entry * entry;
                }
            } else {
                let scaled = view(gradients, n);
                add_symmetric_product(&mut self.variance, scaled.transpose(), scaled);
            }
            Ok(())
        })?;
        self.influence.iter_mut().for_each(Influence::end_sample);
        Ok(())
    }
}

impl Sample<'_> {
    /// Gives `take` the first unit, the weights and the gradients of each round in turn.
    fn for_rounds(
        &self,
        dimension: usize,
        monitor: &Monitor,
        mut take: impl FnMut(usize, &[f64], &mut [f64]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut weights, mut gradients, fill) = (Vec::new(), Vec::new(), self.fill);
        for start in (0..self.units).step_by(ROUND) {
            monitor.report("gradients of the rows", start, Some(self.units))?;
            weights.resize(ROUND.min(self.units - start), 0.0);
            gradients.clear();
            gradients.resize(weights.len() * dimension, 0.0);
            let outcomes: Vec<_> = (weights.par_chunks_mut(BLOCK_ROWS))
                .zip(gradients.par_chunks_mut(BLOCK_ROWS * dimension))
                .enumerate()
                .map(|(block, (weights, gradients))| {
                    let first = start + block * BLOCK_ROWS;
                    fill(first..first + weights.len(), weights, gradients)
                })
                .collect();
            outcomes.into_iter().collect::<Result<(), _>>()?;
            take(start, &weights, &mut gradients)?;
        }
        Ok(())
    }
}

struct OneRowObjectives<'a> {
    objective: &'a (dyn Fn(usize) -> Result<Box<dyn Objective>, Error> + Sync),
    point: &'a [f64],
}

impl RowLosses for OneRowObjectives<'_> {
    fn gradient(&self, row: usize, gradient: &mut [f64]) -> Result<(), Error> {
        (self.objective)(row)?.evaluate(self.point, gradient);
        Ok(())
    }

    fn curvature(&self, row: usize, direction: &[f64]) -> Result<f64, Error> {
        let step = 1e-4 / dot(direction, direction).sqrt();
        let (mut objective, mut gradient) = ((self.objective)(row)?, vec![0.0; self.point.len()]);
        let [ahead, behind] = [step, -step].map(|step| {
            let mut moved = self.point.to_vec();
            add_scaled(&mut moved, step, direction);
            objective.evaluate(&moved, &mut gradient);
            dot(&gradient, direction)
        });
        Ok((ahead - behind) / (2.0 * step))
    }
}
