//! The recent steps of L-BFGS, and the inverse Hessian that they imply.
//!
//! With a million parameters this is bound by memory traffic. So steps are kept in single
//! precision, which only perturbs the approximation, and the two-loop recursion is run on their
//! inner products, so that each sweep over the parameters serves all the steps at once.

use std::collections::VecDeque;
use std::ops::Range;

use bregman_core::Preconditioner;
use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::simd::{add_scaled, dot};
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
            let mut slopes = vec![[0.0; 2]; 1 + self.pairs.len()];
            for strip in strips(new.len()) {
                let [direction, old, new] = [direction, old, new].map(|all| &all[strip.clone()]);
                let (step, change) = (&mut step[strip.clone()], &mut change[strip.clone()]);
                vectorised(
                    #[inline(always)]
                    |math| {
                        for k in 0..new.len() {
                            step[k] = (length * direction[k]) as f32;
                            change[k] = (new[k] - old[k]) as f32;
                        }
                        for (age, [before, after]) in slopes.iter_mut().enumerate() {
                            let step = match age.checked_sub(1) {
                                Some(earlier) => {
                                    &block(&self.pairs[earlier].step, index)[strip.clone()]
                                }
                                None => &*step,
                            };
                            *before += mixed_dot(math, step, old);
                            *after += mixed_dot(math, step, new);
                        }
                    },
                );
            }
            slopes.into_flattened()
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
            for strip in strips(out.len()) {
                let out = &mut out[strip.clone()];
                out.copy_from_slice(&block(gradient, index)[strip.clone()]);
                for (pair, alpha) in self.pairs.iter().zip(&alphas) {
                    add_narrow(out, 1.0, -alpha, &block(&pair.change, index)[strip.clone()]);
                }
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
            let combine = |strip: Range<usize>| {
                let (out, mut keep) = (&mut out[strip.clone()], scale);
                for (pair, &weight) in self.pairs.iter().zip(&weights) {
                    add_narrow(out, keep, weight, &block(&pair.step, index)[strip.clone()]);
                    keep = 1.0;
                }
                dot(out, &block(gradient, index)[strip])
            };
            strips(block(gradient, index).len()).map(combine).sum()
        })
    }

    /// The inner products of `vector` with the latest `count` changes.
    fn change_dots(&self, count: usize, vector: &[f64]) -> Vec<f64> {
        add_up(vector.par_chunks(BLOCK).enumerate().map(|(index, vector)| {
            let mut dots = vec![0.0; count];
            vectorised(
                #[inline(always)]
                |math| {
                    for strip in strips(vector.len()) {
                        for (dot, pair) in dots.iter_mut().zip(&self.pairs) {
                            let change = &block(&pair.change, index)[strip.clone()];
                            *dot += mixed_dot(math, change, &vector[strip.clone()]);
                        }
                    }
                },
            );
            dots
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

#[inline(always)]
fn mixed_dot(math: Math, narrow: &[f32], wide: &[f64]) -> f64 {
    const LANES: usize = 16;
    let ((narrow, narrow_rest), (wide, wide_rest)) =
        (narrow.as_chunks::<LANES>(), wide.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (narrow, wide) in narrow.iter().zip(wide) {
        for lane in 0..LANES {
            sums[lane] = math.mul_add(narrow[lane].into(), wide[lane], sums[lane]);
        }
    }
    let mut total = 0.0;
    for (&narrow, wide) in narrow_rest.iter().zip(wide_rest) {
        total += f64::from(narrow) * wide;
    }
    for lane in 0..LANES / 2 {
        total += sums[lane] + sums[lane + LANES / 2];
    }
    total
}

/// Short runs of a block. Taking every vector run by run keeps all their prefetches in flight.
#[inline(always)]
fn strips(len: usize) -> impl Iterator<Item = Range<usize>> {
    const STRIP: usize = 128;
    (0..len.div_ceil(STRIP)).map(move |strip| strip * STRIP..len.min((strip + 1) * STRIP))
}
