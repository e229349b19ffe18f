//! The recent steps of L-BFGS, and the inverse Hessian that they imply.
//!
//! With a million parameters this is bound by memory traffic. So steps are kept in single
//! precision, which only perturbs the approximation, and the two-loop recursion is run on their
//! inner products, so that each sweep over the parameters serves all the steps at once.

use std::collections::VecDeque;

use bregman_core::Preconditioner;
use bregman_core::kernel::shards;
use bregman_core::kernel::simd::dot;
use bregman_core::math::vectorised;
use rayon::prelude::*;

/// Parameters per task.
const BLOCK: usize = 16_384;

/// A step s and the change y that it made in the gradient.
struct Pair {
    step: Vec<f32>,
    change: Vec<f32>,
    /// sⱼ·y for this and each earlier step j, latest first.
    products: Vec<f64>,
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

    /// Remembers a step, unless the objective did not curve upward along it.
    pub fn push(&mut self, step: &[f64], change: &[f64]) {
        let oldest = (self.pairs.len() == self.capacity)
            .then(|| self.pairs.pop_back())
            .flatten();
        let (old_step, old_change) = oldest
            .map(|pair| (pair.step, pair.change))
            .unwrap_or_default();
        let narrow = |mut narrow: Vec<f32>, wide: &[f64]| {
            narrow.clear();
            narrow.extend(wide.iter().map(|&entry| entry as f32));
            narrow
        };
        let (step, narrow_change) = (narrow(old_step, step), narrow(old_change, change));
        self.pairs.push_front(Pair {
            step,
            change: narrow_change,
            products: Vec::new(),
        });
        self.pairs[0].products = self.dots(|pair| &pair.step, change);
        let curvature = self.pairs[0].products[0];
        if !(curvature.is_finite() && curvature > 0.0) {
            self.pairs.pop_front();
        }
    }

    /// The multiple of the preconditioner that matches the latest step: s·y/(yᵀM⁻¹y).
    pub fn scale(&self, inverse: &mut dyn Preconditioner, scratch: &mut [f64]) -> Option<f64> {
        let latest = self.pairs.front()?;
        scratch
            .iter_mut()
            .zip(&latest.change)
            .for_each(|(wide, &narrow)| *wide = narrow.into());
        inverse.apply(scratch);
        Some(latest.products[0] / mixed_dot(&latest.change, scratch))
    }

    /// Multiplies `vector` by the approximate inverse Hessian that starts from scale·`inverse`.
    pub fn apply(&self, inverse: &mut dyn Preconditioner, scale: f64, vector: &mut [f64]) {
        let count = self.pairs.len();
        // sⱼ·yᵢ, where step j is no later than step i.
        let product = |j: usize, i: usize| self.pairs[i].products[j - i];
        let mut alphas = self.dots(|pair| &pair.step, vector);
        for j in 0..count {
            let later: Vec<f64> = (0..j).map(|i| product(j, i)).collect();
            alphas[j] = (alphas[j] - dot(&alphas[..j], &later)) / product(j, j);
        }
        self.combine(|pair| &pair.change, -1.0, &alphas, 1.0, vector);
        inverse.apply(vector);
        let mut weights = self.dots(|pair| &pair.change, vector);
        for i in (0..count).rev() {
            let earlier: f64 = (i + 1..count).map(|j| weights[j] * product(j, i)).sum();
            weights[i] = alphas[i] - (scale * weights[i] + earlier) / product(i, i);
        }
        self.combine(|pair| &pair.step, 1.0, &weights, scale, vector);
    }

    /// The inner product of `vector` with one part of each pair.
    fn dots(&self, part: fn(&Pair) -> &[f32], vector: &[f64]) -> Vec<f64> {
        let mut dots = vec![0.0; self.pairs.len()];
        shards::sum(vector.len(), BLOCK, &mut dots, |range, dots| {
            for (dot, pair) in dots.iter_mut().zip(&self.pairs) {
                *dot += mixed_dot(&part(pair)[range.clone()], &vector[range.clone()]);
            }
            0.0
        });
        dots
    }

    /// Sets `vector` to keep·vector + sign·Σ weight·part.
    fn combine(
        &self,
        part: fn(&Pair) -> &[f32],
        sign: f64,
        weights: &[f64],
        keep: f64,
        vector: &mut [f64],
    ) {
        vector
            .par_chunks_mut(BLOCK)
            .enumerate()
            .for_each(|(index, block)| {
                vectorised(
                    #[inline(always)]
                    |math| {
                        for entry in block.iter_mut() {
                            *entry *= keep;
                        }
                        for (pair, weight) in self.pairs.iter().zip(weights) {
                            for (entry, &term) in block.iter_mut().zip(&part(pair)[index * BLOCK..])
                            {
                                *entry = math.mul_add(sign * weight, term.into(), *entry);
                            }
                        }
                    },
                );
            });
    }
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
