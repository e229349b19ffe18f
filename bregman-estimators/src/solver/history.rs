//! The recent steps of L-BFGS, and the inverse Hessian that they imply.
//!
//! With a million parameters this is bound by memory traffic. So steps are kept in single
//! precision, which only perturbs the approximation, and the two-loop recursion is run on their
//! inner products, so that each sweep over the parameters serves all the steps at once.

use std::collections::VecDeque;

use bregman_core::Preconditioner;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::math::vectorised;
use rayon::prelude::*;

use super::sweep::{BLOCK, block, update};

/// A step s and the change y that it made in the gradient.
struct Pair {
    step: Vec<f32>,
    change: Vec<f32>,
    /// sⱼ·y for this and each earlier step j, latest first.
    products: Vec<f64>,
    /// s·g at the latest gradient.
    slope: f64,
}

pub(super) struct History {
    /// Latest first.
    pairs: VecDeque<Pair>,
    capacity: usize,
}

impl History {
    pub fn new(dimension: usize) -> Self {
        let capacity = (6_000_000 / dimension.max(1)).clamp(5, 30);
        Self {
            pairs: VecDeque::new(),
            capacity,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    /// Remembers the step `length`·`direction`, unless the objective did not curve upward along it.
    ///
    /// The next [`apply`](Self::apply) must be to the `new` gradient.
    pub fn push(&mut self, length: f64, direction: &[f64], [old, new]: [&[f64]; 2]) {
        let oldest = (self.pairs.len() == self.capacity).then(|| self.pairs.pop_back());
        let mut pair = oldest.flatten().unwrap_or_else(|| Pair {
            step: vec![0.0; new.len()],
            change: vec![0.0; new.len()],
            products: Vec::new(),
            slope: 0.0,
        });
        let blocks = (pair.step.par_chunks_mut(BLOCK)).zip(pair.change.par_chunks_mut(BLOCK));
        let record = |(index, (step, change)): (usize, (&mut [f32], &mut [f32]))| {
            let [direction, old, new] = [direction, old, new].map(|all| block(all, index));
            vectorised(
                #[inline(always)]
                |_| {
                    for (step, entry) in step.iter_mut().zip(direction) {
                        *step = (length * entry) as f32;
                    }
                    for ((change, old), new) in change.iter_mut().zip(old).zip(new) {
                        *change = (new - old) as f32;
                    }
                },
            );
            let earlier = self.pairs.iter().map(|pair| block(&pair.step, index));
            let steps = [&*step].into_iter().chain(earlier);
            steps
                .flat_map(|step| [mixed_dot(step, old), mixed_dot(step, new)])
                .collect()
        };
        let slopes = add_up(blocks.enumerate().map(record));
        let slopes = slopes.as_chunks::<2>().0;
        pair.products = slopes.iter().map(|[old, new]| new - old).collect();
        let curvature = pair.products[0];
        self.pairs.push_front(pair);
        for (pair, [_, new]) in self.pairs.iter_mut().zip(slopes) {
            pair.slope = *new;
        }
        if !(curvature.is_finite() && curvature > 0.0) {
            self.pairs.pop_front();
        }
    }

    /// The multiple of the preconditioner that matches the latest step: s·y/(yᵀM⁻¹y).
    pub fn scale(&self, inverse: &mut dyn Preconditioner, scratch: &mut [f64]) -> Option<f64> {
        let latest = self.pairs.front()?;
        update(scratch, |index, wide| {
            for (wide, &narrow) in wide.iter_mut().zip(block(&latest.change, index)) {
                *wide = narrow.into();
            }
            0.0
        });
        inverse.apply(scratch);
        Some(latest.products[0] / self.change_dots(1, scratch)[0])
    }

    /// Writes to `out` the product of `gradient` with the approximate inverse Hessian that starts
    /// from scale·`inverse`. Returns the inner product of the two.
    pub fn apply(
        &self,
        inverse: &mut dyn Preconditioner,
        scale: f64,
        gradient: &[f64],
        out: &mut [f64],
    ) -> f64 {
        let count = self.pairs.len();
        // sⱼ·yᵢ, where step j is no later than step i.
        let product = |j: usize, i: usize| self.pairs[i].products[j - i];
        let mut alphas: Vec<f64> = self.pairs.iter().map(|pair| pair.slope).collect();
        for j in 0..count {
            let later: Vec<f64> = (0..j).map(|i| product(j, i)).collect();
            alphas[j] = (alphas[j] - dot(&alphas[..j], &later)) / product(j, j);
        }
        update(out, |index, out| {
            out.copy_from_slice(block(gradient, index));
            for (pair, alpha) in self.pairs.iter().zip(&alphas) {
                add_narrow(out, 1.0, -alpha, block(&pair.change, index));
            }
            0.0
        });
        inverse.apply(out);
        let mut weights = self.change_dots(count, out);
        for i in (0..count).rev() {
            let earlier: f64 = (i + 1..count).map(|j| weights[j] * product(j, i)).sum();
            weights[i] = alphas[i] - (scale * weights[i] + earlier) / product(i, i);
        }
        update(out, |index, out| {
            let mut keep = scale;
            for (pair, &weight) in self.pairs.iter().zip(&weights) {
                add_narrow(out, keep, weight, block(&pair.step, index));
                keep = 1.0;
            }
            dot(out, block(gradient, index))
        })
    }

    /// The inner products of `vector` with the latest `count` changes.
    fn change_dots(&self, count: usize, vector: &[f64]) -> Vec<f64> {
        add_up(vector.par_chunks(BLOCK).enumerate().map(|(index, vector)| {
            let pairs = self.pairs.iter().take(count);
            pairs
                .map(|pair| mixed_dot(block(&pair.change, index), vector))
                .collect()
        }))
    }
}

/// Adds the blocks' lists of numbers, in order.
fn add_up(blocks: impl IndexedParallelIterator<Item = Vec<f64>>) -> Vec<f64> {
    let add = |mut sums: Vec<f64>, terms: Vec<f64>| {
        add_scaled(&mut sums, 1.0, &terms);
        sums
    };
    let blocks: Vec<Vec<f64>> = blocks.collect();
    blocks.into_iter().reduce(add).unwrap_or_default()
}

/// Sets `wide` to keep·wide + weight·narrow.
fn add_narrow(wide: &mut [f64], keep: f64, weight: f64, narrow: &[f32]) {
    vectorised(
        #[inline(always)]
        |math| {
            for (entry, &term) in wide.iter_mut().zip(narrow) {
                *entry = math.mul_add(weight, term.into(), keep * *entry);
            }
        },
    );
}

fn mixed_dot(narrow: &[f32], wide: &[f64]) -> f64 {
    const LANES: usize = 32;
    let ((narrow, narrow_rest), (wide, wide_rest)) =
        (narrow.as_chunks::<LANES>(), wide.as_chunks::<LANES>());
    let mut sums = vectorised(
        #[inline(always)]
        |math| {
            let mut sums = [0.0; LANES];
            for (narrow, wide) in narrow.iter().zip(wide) {
                for lane in 0..LANES {
                    sums[lane] = math.mul_add(narrow[lane].into(), wide[lane], sums[lane]);
                }
            }
            sums
        },
    );
    for (sum, (&narrow, wide)) in sums.iter_mut().zip(narrow_rest.iter().zip(wide_rest)) {
        *sum += f64::from(narrow) * wide;
    }
    sums.iter().sum()
}
