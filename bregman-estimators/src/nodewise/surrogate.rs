//! A quadratic that stands in for one regression's loss, minimised by coordinate descent.
//!
//! In centred and scaled coordinates the Hessian of every regression is close to the one matrix of
//! correlations. BFGS updates from the last few steps add what is particular to this one, which is
//! mostly the flattening of the loss along its own slopes.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::simd::{Aligned, add_scaled, dot};

use super::design::Correlations;
use super::regression::{Costs, MEMORY, Regression};

/// Each BFGS update takes one outer product away and adds another.
const RANK: usize = 2 * MEMORY;
/// Sweeps end when their largest move is this share of the first sweep's.
const PRECISION: f64 = 3e-3;
const MOST_SWEEPS: usize = 200;
/// The least share of the assumed curvature that one update may leave along its step.
const LEAST_SHARE: f64 = 1e-3;

pub(super) struct Surrogate<'a> {
    node: &'a Regression,
    costs: &'a Costs,
    correlations: &'a Correlations,
    /// The gradient at the regression's point, in the scaled coordinates.
    gradient: Vec<f64>,
    /// For each coordinate, its entry in each of the outer products.
    factors: Vec<[f64; RANK]>,
    /// The minimum found last, with the intercept centred.
    position: Vec<f64>,
    /// The correlations times the scaled move to that position.
    image: Aligned,
    /// The signed products of the factors with that move.
    loads: [f64; RANK],
    /// The strength of that minimum, and the minimum before it.
    strength: Option<f64>,
    earlier: Option<Minimum>,
}

struct Minimum {
    strength: f64,
    position: Vec<f64>,
    image: Vec<f64>,
    loads: [f64; RANK],
}

#[inline(always)]
fn sign(factor: usize) -> f64 {
    if factor.is_multiple_of(2) { -1.0 } else { 1.0 }
}

#[inline(always)]
fn short_dot(a: &[f64; RANK], b: &[f64; RANK]) -> f64 {
    let half = |k: usize| a[k] * b[k] + a[k + MEMORY] * b[k + MEMORY];
    (half(0) + half(2)) + (half(1) + half(3))
}

impl<'a> Surrogate<'a> {
    pub fn new(node: &'a Regression, costs: &'a Costs, correlations: &'a Correlations) -> Self {
        let (len, n) = (node.point.len(), node.point.len() - 1);
        let scaled_gradient = |gradient: &[f64]| {
            let mut scaled = vec![0.0; len];
            for &k in &node.movable {
                scaled[k] = (gradient[k] - node.centres[k] * gradient[n]) / node.scales[k];
            }
            scaled
        };
        let mut columns: Vec<Vec<f64>> = Vec::with_capacity(RANK);
        for (step, change) in &node.pairs {
            let mut scaled: Vec<f64> = step.iter().zip(&node.scales).map(|(s, d)| s * d).collect();
            scaled[n] += node.scales[n] * dot(step, &node.centres);
            let mut assumed = vec![0.0; len];
            for (k, &entry) in scaled
                .iter()
                .enumerate()
                .filter(|(_, entry)| **entry != 0.0)
            {
                add_scaled(&mut assumed, entry, correlations.row(k));
            }
            for (k, column) in columns.iter().enumerate() {
                add_scaled(&mut assumed, sign(k) * dot(column, &scaled), column);
            }
            let found = scaled_gradient(change);
            let (before, after) = (dot(&scaled, &assumed), dot(&scaled, &found));
            if after > LEAST_SHARE * before && before > LEAST_SHARE * after {
                for (mut column, curvature) in [(assumed, before), (found, after)] {
                    let scale = curvature.sqrt().recip();
                    column.iter_mut().for_each(|entry| *entry *= scale);
                    columns.push(column);
                }
            }
        }
        let entries = |k: usize| std::array::from_fn(|at| columns.get(at).map_or(0.0, |c| c[k]));
        Self {
            node,
            costs,
            correlations,
            gradient: scaled_gradient(&node.gradient),
            factors: (0..len).map(entries).collect(),
            position: node.point.clone(),
            image: Aligned::zeros(correlations.width),
            loads: [0.0; RANK],
            strength: None,
            earlier: None,
        }
    }

    /// Follows the line through the last two minima, which the path keeps to until a slope enters
    /// or leaves it. Gives the largest scaled move, if there were two.
    fn extrapolate(&mut self, strength: f64) -> Option<f64> {
        let last = self.strength.replace(strength)?;
        let Some(earlier) = &mut self.earlier else {
            self.earlier = Some(Minimum {
                strength: last,
                position: self.position.clone(),
                image: self.image.to_vec(),
                loads: self.loads,
            });
            return None;
        };
        let ratio = (strength - last) / (last - std::mem::replace(&mut earlier.strength, last));
        let ratio = if (0.0..=2.0).contains(&ratio) {
            ratio
        } else {
            0.0
        };
        for (ours, theirs) in [
            (&mut self.position[..], &mut earlier.position[..]),
            (&mut self.image[..], &mut earlier.image[..]),
            (&mut self.loads[..], &mut earlier.loads[..]),
        ] {
            for (now, before) in ours.iter_mut().zip(theirs) {
                (*now, *before) = (*now + ratio * (*now - *before), *now);
            }
        }
        let moves = self
            .position
            .iter()
            .zip(&earlier.position)
            .zip(&self.node.scales);
        Some(moves.fold(0.0, |largest, ((to, from), scale)| {
            f64::max(largest, scale * (to - from).abs())
        }))
    }

    /// Moves to the minimum at this L1 strength.
    pub fn minimize(&mut self, strength: f64) {
        let (node, leap) = (self.node, self.extrapolate(strength).unwrap_or(0.0));
        vectorised(
            #[inline(always)]
            |_| {
                let (mut active, mut enough) = (Vec::new(), None);
                let mut everything = true;
                for _ in 0..MOST_SWEEPS {
                    let mut largest = 0.0;
                    for &k in if everything { &node.movable } else { &active } {
                        let moved = self.relax(k, strength).abs();
                        largest = if moved > largest { moved } else { largest };
                    }
                    let settled =
                        largest <= *enough.get_or_insert(PRECISION * largest.max(leap) + 1e-15);
                    if everything && settled {
                        break;
                    } else if everything {
                        active.clone_from(&node.movable);
                        active.retain(|&k| self.position[k] != 0.0);
                    }
                    everything = settled;
                }
            },
        );
    }

    /// Minimises along one coordinate, and returns the scaled move.
    #[inline(always)]
    fn relax(&mut self, k: usize, strength: f64) -> f64 {
        let (scale, factors, old) = (self.node.scales[k], &self.factors[k], self.position[k]);
        let slope = scale * (self.gradient[k] + self.image[k] + short_dot(factors, &self.loads));
        let threshold = strength * self.costs.factors[k];
        if old == 0.0 && slope.abs() <= threshold {
            return 0.0;
        }
        let mut signed = *factors;
        for (at, factor) in signed.iter_mut().enumerate() {
            *factor *= sign(at);
        }
        let curvature = scale * scale * (1.0 + short_dot(factors, &signed)).max(1e-9);
        let ridge = if k + 1 < self.position.len() {
            2.0 * self.costs.ridge
        } else {
            0.0
        };
        let pull = curvature * old - slope;
        self.position[k] = if pull.abs() > threshold {
            (pull - threshold.copysign(pull)) * (curvature + ridge).recip()
        } else {
            0.0
        };
        let moved = scale * (self.position[k] - old);
        let rows = self.correlations.row(k).as_chunks::<8>().0;
        for (image, row) in self.image.as_chunks_mut::<8>().0.iter_mut().zip(rows) {
            let mut sums = *image;
            for lane in 0..8 {
                sums[lane] += moved * row[lane];
            }
            *image = sums;
        }
        for (load, factor) in self.loads.iter_mut().zip(signed) {
            *load += moved * factor;
        }
        moved
    }

    /// The minimum found last.
    pub fn point(&self) -> Vec<f64> {
        let Regression {
            point: from,
            centres,
            ..
        } = self.node;
        let moves = self.position.iter().zip(from).map(|(to, from)| to - from);
        let shift: f64 = moves
            .zip(centres)
            .map(|(moved, centre)| moved * centre)
            .sum();
        let mut point = self.position.clone();
        point[from.len() - 1] -= shift;
        point
    }

    /// The loss that is expected there.
    pub fn loss(&self) -> f64 {
        let node = self.node;
        let term = |&k: &usize| {
            let moved = node.scales[k] * (self.position[k] - node.point[k]);
            moved * (self.gradient[k] + 0.5 * self.image[k])
        };
        let bends = self
            .loads
            .iter()
            .enumerate()
            .map(|(at, load)| sign(at) * load * load);
        node.loss + node.movable.iter().map(term).sum::<f64>() + 0.5 * bends.sum::<f64>()
    }

    /// How many slopes there are larger than `size`, in the scaled coordinates.
    pub fn slopes(&self, size: f64) -> usize {
        let slopes = self.position[..self.position.len() - 1].iter();
        let scaled = slopes.zip(&self.node.scales);
        scaled
            .filter(|(slope, scale)| slope.abs() * *scale > size)
            .count()
    }
}
