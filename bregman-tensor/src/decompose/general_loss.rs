//! The squared error of a CP model with a free factor in every mode.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::diagnose::Freedom;
use super::search::EXACT;
use super::solver::{LeastSquares, Point};
use crate::cp::Cp;
use crate::dense::Tensor;
use crate::error::Error;
use crate::khatri_rao::{KhatriRao, balanced_split, offsets};
use crate::linalg::{add_product, combine, gram, hadamard, multiply_into, product, ridge_inverse};

/// Entries of the tensor that stay in cache between the two products that read them.
const BLOCK: usize = 1 << 15;

/// A core takes the directions with most noise, so its entries have up to this many times the rest's.
const CORE_NOISE: f64 = 2.5;

/// The most parts that a pass over this many entries is cut into.
pub(super) fn shards(entries: usize) -> usize {
    (entries / (4 * BLOCK)).clamp(1, 8)
}

/// The parameters are the factors in the side-by-side layout of [`KhatriRao`].
pub(super) struct GeneralLoss<'a> {
    tensor: &'a Tensor,
    offsets: Vec<usize>,
    /// The variance of the noise in an entry of the tensor, and what a component gains on it.
    noise: Option<[f64; 2]>,
}

/// Entrywise products of the factors' Gram matrices.
pub(super) struct Grams {
    /// Over all modes but one.
    without: Vec<Mat<f64>>,
    /// Over all modes but two: `[n][m]` for m < n.
    without_pair: Vec<Vec<Mat<f64>>>,
}

impl<'a> GeneralLoss<'a> {
    pub(super) fn new(tensor: &'a Tensor) -> Self {
        Self {
            tensor,
            offsets: offsets(tensor.shape()),
            noise: None,
        }
    }

    /// Takes the noise to be like what the `whole` tensor has outside its `core`, if it has any.
    pub(super) fn with_noise_of(self, whole: &Tensor, core: &Tensor) -> Self {
        let outside = whole.as_slice().len() - core.as_slice().len();
        let lost = (whole.norm().powi(2) - core.norm().powi(2)) / self.tensor.norm().powi(2);
        let variance = lost / outside as f64;
        let gain = variance * Freedom::general(whole.shape()).noise_fit;
        let noise = (outside > 0 && lost > EXACT).then_some([variance, gain]);
        Self { noise, ..self }
    }

    /// Sets one factor to its least-squares value given the others.
    pub(super) fn solve_mode(&self, factors: &mut Mat<f64>, mode: usize) {
        let inverse = ridge_inverse(&self.grams(factors).without[mode], 1e-12);
        let projections = self.projections(factors);
        multiply_into(
            self.mode_mut(factors, mode),
            inverse.as_ref(),
            self.mode(&projections, mode),
        );
    }

    fn mode<'b>(&self, joined: &'b Mat<f64>, mode: usize) -> MatRef<'b, f64> {
        joined.subcols(self.offsets[mode], self.tensor.shape()[mode])
    }

    fn mode_mut<'b>(&self, joined: &'b mut Mat<f64>, mode: usize) -> MatMut<'b, f64> {
        joined.subcols_mut(self.offsets[mode], self.tensor.shape()[mode])
    }

    fn modes(&self) -> std::ops::Range<usize> {
        0..self.tensor.order()
    }

    /// For every mode, the scaled tensor contracted with the other modes' factors, in one pass.
    fn projections(&self, factors: &Mat<f64>) -> Mat<f64> {
        let (shape, rank, scale) = (
            self.tensor.shape(),
            factors.nrows(),
            self.tensor.norm().recip(),
        );
        let split = balanced_split(shape);
        let left = KhatriRao::new(factors, shape, 0..split);
        let right = KhatriRao::new(factors, shape, split..shape.len());
        let (matrix, right_rows) = (self.tensor.unfolded(split), right.to_vec());
        let (rows, columns) = matrix.shape();
        let height = (BLOCK / columns).max(32).min(rows);
        let shards = shards(rows * columns).min(rows.div_ceil(height));
        let shard = |number: usize| {
            let mut out = Mat::zeros(rank, factors.ncols());
            let (mut block, mut across) = (vec![0.0; rank * height], vec![0.0; rank * columns]);
            let end = rows * (number + 1) / shards;
            for start in (rows * number / shards..end).step_by(height) {
                let count = height.min(end - start);
                let (part, block) = (matrix.subrows(start, count), &mut block[..rank * count]);
                left.fill(start, block);
                let sums = MatMut::from_column_major_slice_mut(&mut across, rank, columns);
                add_product(sums, scale, left.view(block), part);
                let along = MatMut::from_column_major_slice_mut(block, rank, count);
                matmul(
                    along,
                    Accum::Replace,
                    right.view(&right_rows),
                    part.transpose(),
                    scale,
                    Par::Seq,
                );
                left.add_adjoint(start, block, &mut out);
            }
            right.add_adjoint(0, &across, &mut out);
            out
        };
        let mut parts: Vec<Mat<f64>> = (0..shards).into_par_iter().map(shard).collect();
        let mut total = parts.swap_remove(0);
        parts
            .iter()
            .for_each(|part| combine(&mut total, 1.0, 1.0, part));
        total
    }

    fn grams(&self, factors: &Mat<f64>) -> Grams {
        let each: Vec<Mat<f64>> = self
            .modes()
            .map(|n| gram(self.mode(factors, n).transpose()))
            .collect();
        let except = |n: usize, m: usize| {
            let ones = Mat::full(factors.nrows(), factors.nrows(), 1.0);
            self.modes()
                .filter(|&k| k != n && k != m)
                .fold(ones, |all, k| hadamard(&all, &each[k]))
        };
        Grams {
            without: self.modes().map(|n| except(n, n)).collect(),
            without_pair: self
                .modes()
                .map(|n| (0..n).map(|m| except(n, m)).collect())
                .collect(),
        }
    }

    /// Gives each component the same length in every mode, so that one damping suits them all.
    fn balance(&self, factors: &mut Mat<f64>) {
        for r in 0..factors.nrows() {
            let lengths: Vec<f64> = self
                .modes()
                .map(|n| self.mode(factors, n).row(r).norm_l2())
                .collect();
            let shared = (lengths.iter().map(|x| x.ln()).sum::<f64>() / lengths.len() as f64).exp();
            for n in self.modes().filter(|_| shared > 0.0) {
                self.mode_mut(factors, n)
                    .row_mut(r)
                    .iter_mut()
                    .for_each(|x| *x *= shared / lengths[n]);
            }
        }
    }
}

impl LeastSquares for GeneralLoss<'_> {
    type Cache = Grams;

    fn evaluate(&self, mut parameters: Mat<f64>) -> Result<Point<Grams>, Error> {
        self.balance(&mut parameters);
        let (cache, mut descent) = (self.grams(&parameters), self.projections(&parameters));
        let first = self.mode(&parameters, 0);
        let cross = product(self.mode(&descent, 0), first.transpose())
            .diagonal()
            .column_vector()
            .sum();
        let overlaps = hadamard(&cache.without[0], &gram(first.transpose()));
        for n in self.modes() {
            add_product(
                self.mode_mut(&mut descent, n),
                -1.0,
                cache.without[n].as_ref(),
                self.mode(&parameters, n),
            );
        }
        let loss = 1.0 - 2.0 * cross + overlaps.sum();
        let rounding = 4.0 * f64::EPSILON * (1.0 + overlaps.norm_l1());
        Ok(Point {
            parameters,
            loss,
            rounding,
            descent,
            cache,
        })
    }

    fn curvature(&self, at: &Point<Grams>, damping: f64, step: &Mat<f64>) -> Mat<f64> {
        let (factors, rank) = (&at.parameters, step.nrows());
        let turn = |m| product(self.mode(factors, m), self.mode(step, m).transpose());
        let turns: Vec<Mat<f64>> = self.modes().map(turn).collect();
        let (mut out, mut mixing) = (faer::Scale(damping) * step, Mat::zeros(rank, rank));
        for n in self.modes() {
            mixing.fill(0.0);
            for m in self.modes().filter(|&m| m != n) {
                let others = &at.cache.without_pair[n.max(m)][n.min(m)];
                for s in 0..rank {
                    let terms = others.col_as_slice(s).iter().zip(turns[m].col_as_slice(s));
                    mixing
                        .col_as_slice_mut(s)
                        .iter_mut()
                        .zip(terms)
                        .for_each(|(x, (a, b))| *x += a * b);
                }
            }
            add_product(
                self.mode_mut(&mut out, n),
                1.0,
                at.cache.without[n].as_ref(),
                self.mode(step, n),
            );
            add_product(
                self.mode_mut(&mut out, n),
                1.0,
                mixing.as_ref(),
                self.mode(factors, n),
            );
        }
        out
    }

    fn preconditioner(&self, at: &Point<Grams>, damping: f64) -> impl Fn(&Mat<f64>) -> Mat<f64> {
        let inverses: Vec<Mat<f64>> = at
            .cache
            .without
            .iter()
            .map(|gram| ridge_inverse(gram, damping))
            .collect();
        move |residual| {
            let mut out = Mat::zeros(residual.nrows(), residual.ncols());
            for (n, inverse) in inverses.iter().enumerate() {
                multiply_into(
                    self.mode_mut(&mut out, n),
                    inverse.as_ref(),
                    self.mode(residual, n),
                );
            }
            out
        }
    }

    fn noise_gain(&self, loss: f64, rank: usize) -> Option<f64> {
        let [variance, gain] = self.noise?;
        let left = Freedom::general(self.tensor.shape()).left(rank);
        (loss <= CORE_NOISE * variance * left).then_some(gain)
    }

    fn components(&self, at: &Point<Grams>) -> Cp {
        let factors = self
            .modes()
            .map(|n| self.mode(&at.parameters, n).transpose().to_owned());
        Cp {
            weights: vec![1.0; at.parameters.nrows()],
            factors: factors.collect(),
            symmetric: false,
        }
        .normalized()
    }
}
