//! The small network G(z) = A·tanh(V·Bz + b) + c of the features Bz.

use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::linalg::{Cholesky, add_product, view, view_mut};
use bregman_core::rand::RngExt;
use bregman_core::stream;
use rand_distr::StandardNormal;

use super::lines::{Line, gram, narrow, sum};
use super::table::{Block, Part};
use crate::error::Error;

#[derive(Clone)]
pub struct Network {
    pub dim: usize,
    pub rank: usize,
    pub units: usize,
    /// The rows of B, those of V each with its bias, and those of A each with its offset.
    pub parameters: Vec<f64>,
}

/// The features and the units at a block's rows, each followed by a constant, and G less y.
pub struct Values {
    pub features: Vec<Line>,
    pub units: Vec<Line>,
    pub errors: Vec<Line>,
}

pub fn units_for(rank: usize) -> usize {
    (2 * rank + 6).max(16)
}

fn transposed(matrix: &[f32], width: usize) -> Vec<f32> {
    (0..width)
        .flat_map(|column| matrix[column..].iter().step_by(width).copied())
        .collect()
}

impl Network {
    /// Random units of these features, with the outer layer that suits them.
    pub fn new(basis: Vec<f64>, part: Part<'_>, decay: f64, seed: u64) -> Result<Self, Error> {
        let (dim, responses) = (part.blocks[0].inputs.len(), part.blocks[0].responses.len());
        let (rank, mut rng) = (basis.len() / dim, stream(seed, "units", 0));
        let (units, mut parameters) = (units_for(rank), basis);
        for at in 0..units * (rank + 1) {
            let scale = if at % (rank + 1) == rank {
                0.7
            } else {
                (rank as f64).sqrt().recip()
            };
            parameters.push(scale * rng.sample::<f64, _>(StandardNormal));
        }
        let outer = parameters.len();
        parameters.resize(outer + responses * (units + 1), 0.0);
        let mut network = Self {
            dim,
            rank,
            units,
            parameters,
        };
        let (h, width) = (units + 1, units + 1 + responses);
        let means = network.means(part, width, |block, values| {
            [&values.units[..], &block.responses].concat()
        });
        let ridge =
            |at: usize| f64::from(at / h == at % h && at / h < units) * (0.01 + decay / part.count);
        let normal =
            Vec::from_iter((0..h * h).map(|at| means[at / h * width + at % h] + ridge(at)));
        let mut slopes =
            Vec::from_iter((0..responses * h).map(|at| means[(h + at / h) * width + at % h]));
        Cholesky::new(&normal, h)
            .ok_or(Error::NotFinite)?
            .solve(&mut slopes);
        network.parameters[outer..].copy_from_slice(&slopes);
        Ok(network)
    }

    /// The three layers of anything that is laid out as the parameters are.
    pub fn layers<'a, T>(&self, all: &'a [T]) -> [&'a [T]; 3] {
        let (basis, rest) = all.split_at(self.rank * self.dim);
        let (inner, outer) = rest.split_at(self.units * (self.rank + 1));
        [basis, inner, outer]
    }

    pub fn responses(&self) -> usize {
        self.layers(&self.parameters)[2].len() / (self.units + 1)
    }

    fn room(&self) -> Values {
        Values {
            features: vec![Line::ONE; self.rank + 1],
            units: vec![Line::ONE; self.units + 1],
            errors: vec![Line::ZERO; self.responses()],
        }
    }

    #[inline(always)]
    fn forward(&self, math: Math, parameters: &[f32], block: &Block, values: &mut Values) {
        let [basis, inner, outer] = self.layers(parameters);
        for (feature, slopes) in values.features.iter_mut().zip(basis.chunks(self.dim)) {
            feature.set(math, slopes, &block.inputs);
        }
        for (unit, slopes) in values.units.iter_mut().zip(inner.chunks(self.rank + 1)) {
            unit.set(math, slopes, &values.features);
            for x in &mut unit.0 {
                let fall = math.exp_single(-2.0 * x.abs());
                *x = ((1.0 - fall) / (1.0 + fall)).copysign(*x);
            }
        }
        for ((error, slopes), y) in values
            .errors
            .iter_mut()
            .zip(outer.chunks(self.units + 1))
            .zip(&block.responses)
        {
            error.set(math, slopes, &values.units);
            *error = error.with(y, |fitted, y| fitted - y);
        }
    }

    pub fn values(&self, block: &Block) -> Values {
        let (parameters, mut values) = (narrow(&self.parameters), self.room());
        vectorised(
            #[inline(always)]
            |math| self.forward(math, &parameters, block, &mut values),
        );
        values
    }

    /// The mean product of each two of the `n` lines that `of` makes from a block's values.
    pub fn means(
        &self,
        part: Part<'_>,
        n: usize,
        of: impl Fn(&Block, Values) -> Vec<Line> + Sync,
    ) -> Vec<f64> {
        let sums = gram(part.blocks, n, |block| {
            (block.weights, of(block, self.values(block)))
        });
        sums.iter().map(|sum| sum / part.weight).collect()
    }

    /// The mean squared error, and half its gradient.
    pub fn error(&self, part: Part<'_>) -> (f64, Vec<f64>) {
        let (parameters, (k, h)) = (narrow(&self.parameters), (self.rank + 1, self.units + 1));
        let [_, inner, outer] = self.layers(&parameters);
        let (inner, outer) = (transposed(inner, k), transposed(outer, h));
        let (total, mut gradient) = sum(part.blocks, parameters.len(), |blocks, gradient| {
            let (of_basis, rest) = gradient.split_at_mut(self.rank * self.dim);
            let (of_inner, of_outer) = rest.split_at_mut(self.units * k);
            let (mut values, mut line, mut total) = (self.room(), Line::ZERO, 0.0);
            vectorised(
                #[inline(always)]
                |math| {
                    for block in blocks {
                        self.forward(math, &parameters, block, &mut values);
                        let Values {
                            features,
                            units,
                            errors,
                        } = &mut values;
                        for (error, sums) in errors.iter_mut().zip(of_outer.chunks_mut(h)) {
                            line = error.times(&block.weights);
                            total += line.dot(math, error);
                            *error = line;
                            for (sum, unit) in sums.iter_mut().zip(&*units) {
                                *sum += line.dot(math, unit);
                            }
                        }
                        for ((unit, slopes), sums) in units
                            .iter_mut()
                            .zip(outer.chunks(errors.len()))
                            .zip(of_inner.chunks_mut(k))
                        {
                            line.set(math, slopes, errors);
                            for (h, back) in unit.0.iter_mut().zip(&line.0) {
                                *h = back * (1.0 - *h * *h);
                            }
                            for (sum, feature) in sums.iter_mut().zip(&*features) {
                                *sum += unit.dot(math, feature);
                            }
                        }
                        for (slopes, sums) in
                            inner.chunks(self.units).zip(of_basis.chunks_mut(self.dim))
                        {
                            line.set(math, slopes, units);
                            for (sum, input) in sums.iter_mut().zip(&block.inputs) {
                                *sum += line.dot(math, input);
                            }
                        }
                    }
                },
            );
            total
        });
        gradient.iter_mut().for_each(|sum| *sum /= part.weight);
        (total / part.weight, gradient)
    }

    /// For each two units, the sum over the responses of their outer weights' products.
    pub fn overlaps(&self) -> Vec<f64> {
        let outer = view(self.layers(&self.parameters)[2], self.units + 1).subcols(0, self.units);
        let mut overlaps = vec![0.0; self.units.pow(2)];
        add_product(
            view_mut(&mut overlaps, self.units),
            1.0,
            outer.transpose(),
            outer,
        );
        overlaps
    }

    /// Those, times the mean product of a function of the two units' values.
    pub fn weighted_means(&self, part: Part<'_>, function: fn(f32) -> f32) -> Vec<f64> {
        let of_units = |_: &Block, values: Values| {
            Vec::from_iter(
                values.units[..self.units]
                    .iter()
                    .map(|h| h.with(h, |h, _| function(h))),
            )
        };
        let means = self.means(part, self.units, of_units);
        means
            .iter()
            .zip(self.overlaps())
            .map(|(mean, overlap)| mean * overlap)
            .collect()
    }

    /// Each unit's slopes in the white coordinates.
    pub fn slopes(&self) -> Vec<f64> {
        let ([basis, inner, _], mut slopes) = (
            self.layers(&self.parameters),
            vec![0.0; self.units * self.dim],
        );
        let inner = view(inner, self.rank + 1).subcols(0, self.rank);
        add_product(
            view_mut(&mut slopes, self.dim),
            1.0,
            inner,
            view(basis, self.dim),
        );
        slopes
    }
}
