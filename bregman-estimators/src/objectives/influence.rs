//! The variances of some functions of a fit, from how far each independent unit moves them.
//!
//! A fit leans toward each of its units, and so makes their gradients too small. Dividing a unit's
//! squared influence by 1 − h, for its leverage h, undoes that (MacKinnon and White, 1985; Bell
//! and McCaffrey, 2002). Here h is the unit's share of the curvature along its own influence.
//!
//! That is exact for least squares. A logistic fit with few rows for its columns also overshoots
//! (Sur and Candès, 2019), so it gets the jackknife's (1 − h)². So do clusters, which may be few.

use bregman_core::kernel::linalg::{add_single_product, view, view_mut};
use bregman_core::kernel::simd::dot;
use rayon::prelude::*;

use crate::Error;

/// Units that one task takes.
const CHUNK: usize = 256;

/// A unit that alone decides a direction has a leverage of 1 and no gradient, which is 0/0.
const MOST_LEVERAGE: f64 = 0.95;

/// The second derivative of a unit's mean loss along a direction.
pub(super) type Curvature<'a> = dyn Fn(usize, &[f64]) -> Result<f64, Error> + Sync + 'a;

#[derive(Debug)]
pub(crate) struct Influence {
    /// The inverse Hessian over the `scales` of its row and column. The products with it are most
    /// of the work, and an error needs few digits.
    correlations: Vec<f32>,
    scales: Vec<f64>,
    /// Each function's nonzero derivatives in the parameters.
    functions: Vec<Vec<(usize, f64)>>,
    /// Each function's sums of squared and of fourth powers of influences, in the present sample.
    powers: Vec<[f64; 2]>,
    /// The power of 1 − h.
    exponent: i32,
    units: f64,
    variances: Vec<f64>,
    noise: Vec<f64>,
}

impl Influence {
    pub fn new(
        inverse_hessian: Vec<f64>,
        functions: Vec<Vec<(usize, f64)>>,
        jackknife: bool,
    ) -> Self {
        let n = inverse_hessian.len().isqrt();
        let scales = Vec::from_iter(inverse_hessian.iter().step_by(n + 1).map(|x| x.sqrt()));
        let mut correlations = vec![0.0; n * n];
        let rows = correlations
            .par_chunks_mut(n)
            .zip(inverse_hessian.par_chunks(n));
        rows.zip(&scales).for_each(|((out, row), own)| {
            for ((cell, entry), other) in out.iter_mut().zip(row).zip(&scales) {
                *cell = (entry / (own * other).max(f64::MIN_POSITIVE)) as f32;
            }
        });
        Self {
            exponent: 1 + i32::from(jackknife),
            correlations,
            scales,
            powers: vec![[0.0; 2]; functions.len()],
            units: 0.0,
            variances: vec![0.0; functions.len()],
            noise: vec![0.0; functions.len()],
            functions,
        }
    }

    /// Adds the units from `first` on, with one copy's share of the weight, and the copies.
    pub(super) fn add(
        &mut self,
        first: usize,
        sizes: &[(f64, f64)],
        gradients: &[f64],
        curvature: &Curvature<'_>,
    ) -> Result<(), Error> {
        let n = gradients.len() / sizes.len();
        let chunks = sizes.par_chunks(CHUNK).zip(gradients.par_chunks(CHUNK * n));
        let found: Vec<_> = (chunks.enumerate())
            .map(|(chunk, (sizes, gradients))| {
                self.powers_of(first + chunk * CHUNK, sizes, gradients, curvature)
            })
            .collect();
        for powers in found {
            for (sum, [squares, fourths]) in self.powers.iter_mut().zip(powers?) {
                *sum = [sum[0] + squares, sum[1] + fourths];
            }
        }
        self.units += sizes.iter().map(|(_, copies)| copies).sum::<f64>();
        Ok(())
    }

    fn powers_of(
        &self,
        first: usize,
        sizes: &[(f64, f64)],
        gradients: &[f64],
        curvature: &Curvature<'_>,
    ) -> Result<Vec<[f64; 2]>, Error> {
        let n = gradients.len() / sizes.len();
        let scaled = gradients.iter().zip(self.scales.iter().cycle());
        let scaled = Vec::from_iter(scaled.map(|(slope, scale)| (slope * scale) as f32));
        let (mut moves, inverse) = (vec![0.0; gradients.len()], view(&self.correlations, n));
        add_single_product(view_mut(&mut moves, n), 1.0, view(&scaled, n), inverse);
        let mut powers = vec![[0.0; 2]; self.functions.len()];
        for (unit, (moves, gradient)) in moves.chunks(n).zip(gradients.chunks(n)).enumerate() {
            let moves = moves.iter().zip(&self.scales);
            let direction = &Vec::from_iter(moves.map(|(&by, scale)| f64::from(by) * scale));
            let ((share, copies), whole) = (sizes[unit], dot(direction, gradient));
            if whole == 0.0 {
                continue;
            }
            let leverage = share * curvature(first + unit, direction)? / whole;
            let left = 1.0 - leverage.clamp(0.0, MOST_LEVERAGE);
            let factor = share * share / left.powi(self.exponent);
            for (function, powers) in self.functions.iter().zip(&mut powers) {
                let moved: f64 = function.iter().map(|&(k, by)| by * direction[k]).sum();
                let square = factor * moved * moved;
                powers[0] += copies * square;
                powers[1] += copies * square * square;
            }
        }
        Ok(powers)
    }

    pub(super) fn end_sample(&mut self) {
        for (index, powers) in self.powers.iter_mut().enumerate() {
            let [squares, fourths] = std::mem::take(powers);
            self.variances[index] += squares;
            self.noise[index] += (fourths - squares * squares / self.units).max(0.0);
        }
        self.units = 0.0;
    }

    /// Each function's estimated variance, and the variance of that estimate.
    pub(super) fn finish(self) -> (Vec<f64>, Vec<f64>) {
        (self.variances, self.noise)
    }
}
