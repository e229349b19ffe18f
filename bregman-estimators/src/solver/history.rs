//! The recent steps of L-BFGS, and the inverse Hessian that they imply.
//!
//! With a million parameters this is bound by memory traffic. So steps are kept in few
//! bits, which only perturbs the approximation, and the two-loop recursion is run on their
//! inner products, so that each sweep over the parameters serves all the steps at once.

use std::collections::VecDeque;

use bregman_core::Preconditioner;
use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::simd::{add_scaled, dot, largest_magnitude};
use rayon::prelude::*;

use super::sweep::{BLOCK, Cell, block, convert, update};

/// Entries that stay in registers while every remembered vector adds its part.
const STRIP: usize = 32;

/// A running inner product, one term for each entry of a strip's half.
type Partial = [f64; STRIP / 2];

/// A step s and the change y that it made in the gradient.
pub(super) struct Pair<P> {
    pub step: Vec<P>,
    pub change: Vec<P>,
    /// sⱼ·y for this and each earlier step j, latest first.
    pub products: Vec<f64>,
    /// s·g at the latest gradient.
    slope: f64,
}

pub(super) struct History<P = f32> {
    /// Latest first.
    pub pairs: VecDeque<Pair<P>>,
    capacity: usize,
    /// The step that was tried last, with the slopes of all the steps there.
    tried: Option<(Pair<P>, Vec<f64>)>,
}

impl<P: Cell> History<P> {
    /// A history of at most this many steps.
    pub fn new(capacity: usize) -> Self {
        Self {
            pairs: VecDeque::new(),
            capacity,
            tried: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    /// Notes a trial of the step `length`·`direction`, which led to the `new` gradient.
    ///
    /// Returns that gradient's inner product with the direction, and its largest absolute entry.
    /// Most trials are accepted, so one sweep serves both the line search and the history.
    pub fn try_step<V: Cell>(
        &mut self,
        length: f64,
        direction: &[V],
        (old, new): (&[V], &[f64]),
    ) -> (f64, f64) {
        let mut pair = self.spare(new.len());
        let blocks = (pair.step.par_chunks_mut(BLOCK)).zip(pair.change.par_chunks_mut(BLOCK));
        let record = |(index, (step, change)): (usize, (&mut [P], &mut [P]))| {
            let (direction, old, new) = (
                block(direction, index),
                block(old, index),
                block(new, index),
            );
            let earlier = self.blocks(index, |pair| &pair.step);
            // The slope along the direction, then s·y and s·g for this step and each earlier one.
            let mut sums = vec![Partial::default(); 3 + 2 * earlier.len()];
            for_strips(
                new.len(),
                #[inline(always)]
                |math, at, len| {
                    let (direction, old, new) = (
                        &direction[at..][..len],
                        &old[at..][..len],
                        &new[at..][..len],
                    );
                    let (step, change, mut rise) = (
                        &mut step[at..][..len],
                        &mut change[at..][..len],
                        [0.0; STRIP],
                    );
                    for k in 0..len {
                        rise[k] = new[k] - old[k].into();
                        step[k] = P::narrow(length * direction[k].into());
                        change[k] = P::narrow(rise[k]);
                    }
                    add_products(math, &mut sums[0], direction, new);
                    for (age, sums) in sums[1..].as_chunks_mut::<2>().0.iter_mut().enumerate() {
                        let step = age
                            .checked_sub(1)
                            .map_or(&*step, |age| &earlier[age][at..][..len]);
                        add_products(math, &mut sums[0], step, &rise[..len]);
                        add_products(math, &mut sums[1], step, new);
                    }
                },
            );
            (totals(&sums), largest_magnitude(new))
        };
        let (sums, sizes): (Vec<_>, Vec<_>) = blocks.enumerate().map(record).unzip();
        let sums = add_up(sums);
        pair.products = sums[1..].iter().copied().step_by(2).collect();
        self.tried = Some((pair, sums[2..].iter().copied().step_by(2).collect()));
        (sums[0], largest_magnitude(&sizes))
    }

    /// Remembers the step that was tried last, unless the objective did not curve upward along it.
    ///
    /// The next [`apply`](Self::apply) must be to the gradient after that step.
    pub fn accept(&mut self) {
        let Some((pair, slopes)) = self.tried.take() else {
            return;
        };
        let curvature = pair.products[0];
        self.pairs.push_front(pair);
        for (pair, slope) in self.pairs.iter_mut().zip(slopes) {
            pair.slope = slope;
        }
        if !(curvature.is_finite() && curvature > 0.0) {
            self.pairs.pop_front();
        }
    }

    /// As [`accept`](Self::accept), for a solver that reads the pairs itself.
    pub fn push(&mut self, step: &[f64], change: &[f64]) {
        let curvature = dot(step, change);
        if curvature.is_finite() && curvature > 0.0 {
            let mut pair = self.spare(step.len());
            for (narrow, wide) in [(&mut pair.step, step), (&mut pair.change, change)] {
                narrow
                    .iter_mut()
                    .zip(wide)
                    .for_each(|(to, &from)| *to = P::narrow(from));
            }
            pair.products = vec![curvature];
            self.pairs.push_front(pair);
        }
    }

    /// Room for a step: that of a rejected trial, or of the oldest step if the history is full.
    fn spare(&mut self, dimension: usize) -> Pair<P> {
        let rejected = self.tried.take().map(|(pair, _)| pair);
        let oldest = || (self.pairs.len() == self.capacity).then(|| self.pairs.pop_back())?;
        rejected.or_else(oldest).unwrap_or_else(|| Pair {
            step: vec![P::default(); dimension],
            change: vec![P::default(); dimension],
            products: Vec::new(),
            slope: 0.0,
        })
    }

    /// One block of each pair's step or change.
    fn blocks(&self, index: usize, vector: fn(&Pair<P>) -> &[P]) -> Vec<&[P]> {
        self.pairs
            .iter()
            .map(|pair| block(vector(pair), index))
            .collect()
    }

    /// The multiple of the preconditioner that matches the latest step: s·y/(yᵀM⁻¹y).
    pub fn scale(&self, inverse: &mut dyn Preconditioner, scratch: &mut [f64]) -> Option<f64> {
        let latest = self.pairs.front()?;
        convert(scratch, &latest.change);
        inverse.apply(scratch);
        Some(latest.products[0] / self.change_dots(1, scratch)[0])
    }

    /// Writes to `out` the product of `gradient` with the approximate inverse Hessian that starts
    /// from scale·`inverse`. Returns the inner product of the two.
    pub fn apply<V: Cell>(
        &self,
        (inverse, scale): (&mut dyn Preconditioner, f64),
        gradient: &[V],
        scratch: &mut [f64],
        out: &mut [V],
    ) -> f64 {
        let count = self.pairs.len();
        // sⱼ·yᵢ, where step j is no later than step i.
        let product = |j: usize, i: usize| self.pairs[i].products[j - i];
        let mut alphas: Vec<f64> = self.pairs.iter().map(|pair| pair.slope).collect();
        for j in 0..count {
            let later: Vec<f64> = (0..j).map(|i| product(j, i)).collect();
            alphas[j] = (alphas[j] - dot(&alphas[..j], &later)) / product(j, j);
        }
        update(scratch, |index, out| {
            let (gradient, changes) = (
                block(gradient, index),
                self.blocks(index, |pair| &pair.change),
            );
            for_strips(
                out.len(),
                #[inline(always)]
                |math, at, len| {
                    let strip = combined(
                        math,
                        (1.0, &gradient[at..][..len]),
                        (-1.0, &alphas),
                        &changes,
                        at,
                    );
                    out[at..][..len].copy_from_slice(&strip[..len]);
                },
            );
            0.0
        });
        inverse.apply(scratch);
        let mut weights = self.change_dots(count, scratch);
        for i in (0..count).rev() {
            let earlier: f64 = (i + 1..count).map(|j| weights[j] * product(j, i)).sum();
            weights[i] = alphas[i] - (scale * weights[i] + earlier) / product(i, i);
        }
        update(out, |index, out| {
            let (gradient, start, steps) = (
                block(gradient, index),
                block(scratch, index),
                self.blocks(index, |pair| &pair.step),
            );
            let mut sum = Partial::default();
            for_strips(
                out.len(),
                #[inline(always)]
                |math, at, len| {
                    let strip = combined(
                        math,
                        (scale, &start[at..][..len]),
                        (1.0, &weights),
                        &steps,
                        at,
                    );
                    for (cell, &entry) in out[at..][..len].iter_mut().zip(&strip) {
                        *cell = V::narrow(entry);
                    }
                    add_products(math, &mut sum, &gradient[at..][..len], &strip[..len]);
                },
            );
            sum.iter().sum()
        })
    }

    /// The inner products of `vector` with the latest `count` changes.
    fn change_dots(&self, count: usize, vector: &[f64]) -> Vec<f64> {
        let dots = |(index, vector): (usize, &[f64])| {
            let changes = self.blocks(index, |pair| &pair.change);
            let mut sums = vec![Partial::default(); count];
            for_strips(
                vector.len(),
                #[inline(always)]
                |math, at, len| {
                    for (sum, change) in sums.iter_mut().zip(&changes) {
                        add_products(math, sum, &change[at..][..len], &vector[at..][..len]);
                    }
                },
            );
            totals(&sums)
        };
        add_up(vector.par_chunks(BLOCK).enumerate().map(dots).collect())
    }
}

/// Calls `work(math, start, length)` on each strip of `0..len`. Mark it `#[inline(always)]`.
///
/// Taking every vector strip by strip keeps all their prefetches in flight.
#[inline(always)]
fn for_strips(len: usize, mut work: impl FnMut(Math, usize, usize)) {
    vectorised(
        #[inline(always)]
        |math| {
            for strip in 0..len / STRIP {
                work(math, strip * STRIP, STRIP);
            }
            work(math, len - len % STRIP, len % STRIP);
        },
    );
}

/// keep·`base` + sign·Σ weight·vector, over the strip that starts `at`.
#[inline(always)]
fn combined<V: Cell, P: Cell>(
    math: Math,
    (keep, base): (f64, &[V]),
    (sign, weights): (f64, &[f64]),
    vectors: &[&[P]],
    at: usize,
) -> [f64; STRIP] {
    let mut sums = [0.0; STRIP];
    for (sum, &entry) in sums.iter_mut().zip(base) {
        *sum = keep * entry.into();
    }
    for (weight, vector) in weights.iter().zip(vectors) {
        for (sum, &term) in sums.iter_mut().zip(&vector[at..][..base.len()]) {
            *sum = math.mul_add(sign * weight, term.into(), *sum);
        }
    }
    sums
}

/// Adds the products of two strips.
#[inline(always)]
fn add_products<T: Cell>(math: Math, partial: &mut Partial, a: &[T], b: &[f64]) {
    let (mut sums, half) = (*partial, a.len().min(STRIP / 2));
    for (a, b) in [(&a[..half], &b[..half]), (&a[half..], &b[half..])] {
        for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
            *sum = math.mul_add(a.into(), b, *sum);
        }
    }
    *partial = sums;
}

fn totals(partials: &[Partial]) -> Vec<f64> {
    partials.iter().map(|terms| terms.iter().sum()).collect()
}

/// Adds the blocks' lists of numbers, in order.
fn add_up(blocks: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut sums: Vec<f64>, terms: Vec<f64>| {
        add_scaled(&mut sums, 1.0, &terms);
        sums
    };
    blocks.into_iter().reduce(add).unwrap_or_default()
}
