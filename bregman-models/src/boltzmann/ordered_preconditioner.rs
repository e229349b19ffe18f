//! An approximate inverse Hessian of the regressions of each site on the earlier ones.
//!
//! The regressions share no parameter. Once its field is eliminated, that of site j has a Hessian
//! close to aⱼC + 2λI, for its mean curvature aⱼ and the covariance C of the earlier sites. A
//! Cholesky factor holds those of all its leading blocks, so sites with like ratios 2λ/aⱼ share
//! one. The inverse is rescaled to the true diagonal, which on wide tables serves alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::sites::SiteTable;
use bregman_core::{Preconditioner, Ridge};
use rayon::prelude::*;

use super::moments::Moments;
use super::site_preconditioner::LEAST_CURVATURE;

/// The ratios 2λ/aⱼ are rounded to one of this many powers of 1/8, which bounds the memory.
const MOST_FACTORS: i32 = 6;

/// The rows of a Cholesky factor, each up to its diagonal.
type Factor = Vec<Vec<f64>>;

struct Regression {
    curvature: f64,
    /// The mean of each earlier site, as this one weighs the rows.
    centres: Vec<f64>,
    /// Applied to the slopes before and after the factor's inverse.
    scales: Vec<f64>,
    factor: Option<Arc<Factor>>,
}

pub(super) struct OrderedPreconditioner(Vec<Regression>);

/// The factor of the covariance of the first `n` sites, with `shift` added to its diagonal.
fn factorise(moments: &Moments, n: usize, shift: f64) -> Option<Arc<Factor>> {
    let entry = |i, j| moments.covariance(i, j) + if i == j { shift } else { 0.0 };
    let matrix: Vec<f64> = (0..n * n).map(|at| entry(at / n, at % n)).collect();
    let cholesky = Cholesky::new(&matrix, n)?;
    let row = |i| (0..=i).map(|j| cholesky.lower()[(i, j)]).collect();
    Some(Arc::new((0..n).map(row).collect()))
}

impl OrderedPreconditioner {
    /// `sums` holds the mean of each site's curvature times (x, 1).
    pub fn new(n: usize, sums: &SiteTable, moments: Option<&Moments>, ridge: Ridge) -> Self {
        let penalty = 2.0 * ridge.weights + LEAST_CURVATURE;
        let mut factors = BTreeMap::new();
        let mut regression = |site: usize| {
            let curvature = sums.get(n, site).max(LEAST_CURVATURE) + 2.0 * ridge.fields;
            let centre = |other| (sums.get(other, site) / curvature).clamp(0.0, 1.0);
            let centres: Vec<f64> = (0..site).map(centre).collect();
            let power = ((curvature / penalty).log(8.0).round() as i32).clamp(0, MOST_FACTORS - 1);
            let shift = 8f64.powi(-power);
            let factor = moments.filter(|_| site > 1).and_then(|moments| {
                let shared = factors.entry(power);
                shared
                    .or_insert_with(|| factorise(moments, site, shift))
                    .clone()
            });
            let scale = |(other, &mean): (usize, &f64)| {
                let assumed = (moments.filter(|_| factor.is_some()))
                    .map_or(1.0, |moments| moments.covariance(other, other) + shift);
                (assumed / (curvature * mean * (1.0 - mean) + penalty)).sqrt()
            };
            Regression {
                curvature,
                scales: centres.iter().enumerate().map(scale).collect(),
                centres,
                factor,
            }
        };
        // The last site that uses a factor comes first, and makes it large enough for the rest.
        let mut regressions: Vec<_> = (0..n).rev().map(&mut regression).collect();
        regressions.reverse();
        Self(regressions)
    }

    /// Holds at zero the couplings that `free` marks as false.
    fn solve(&self, vector: &mut [f64], free: &[bool]) {
        let n = self.0.len();
        let (fields, couplings) = vector.split_at_mut(n);
        let solve = |(site, (regression, field)): (usize, (&Regression, &mut f64))| {
            let place = |other| pairs::index(n, other, site);
            let mut slopes: Vec<f64> = (0..site).map(|other| couplings[place(other)]).collect();
            regression.solve(field, &mut slopes, |other| {
                free.get(place(other)) != Some(&false)
            });
            slopes
        };
        let sites = self.0.par_iter().zip(fields).enumerate();
        let steps: Vec<Vec<f64>> = sites.with_min_len(32).map(solve).collect();
        pairs::fill(n, couplings, |i, j| steps[j][i]);
    }
}

impl Regression {
    fn solve(&self, field: &mut f64, slopes: &mut [f64], is_free: impl Fn(usize) -> bool) {
        let rescale = |slopes: &mut [f64]| {
            for (other, (slope, scale)) in slopes.iter_mut().zip(&self.scales).enumerate() {
                *slope = if is_free(other) { *slope * scale } else { 0.0 };
            }
        };
        add_scaled(slopes, -*field, &self.centres);
        rescale(slopes);
        if let Some(factor) = &self.factor {
            let rows = factor[..slopes.len()].iter().enumerate();
            for (i, row) in rows.clone() {
                slopes[i] = (slopes[i] - dot(&row[..i], &slopes[..i])) / row[i];
            }
            for (i, row) in rows.rev() {
                slopes[i] /= row[i];
                let step = slopes[i];
                add_scaled(&mut slopes[..i], -step, &row[..i]);
            }
        }
        rescale(slopes);
        *field = *field / self.curvature - dot(slopes, &self.centres);
    }
}

impl Preconditioner for OrderedPreconditioner {
    fn apply(&mut self, vector: &mut [f64]) {
        self.solve(vector, &[]);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.solve(vector, &free[self.0.len()..]);
    }
}
