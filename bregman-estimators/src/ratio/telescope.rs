//! The ratio of samples that are far apart, as a product of ratios that are not.
//!
//! A classifier learns nothing once it separates the samples. Rhodes, Xu and Gutmann (2020) put
//! bridges between them. Here the bridges are the samples' own Gaussians P and Q:
//!
//! ```text
//! p/q = (p/P)·(P/Q)·(Q/q)
//! ```
//!
//! The middle link has a closed form at any distance. Each outer one sets a sample against draws
//! with the same moments, which it overlaps, and is fitted with kernels.

use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::kernel::simd::add_scaled;
use bregman_core::{Generator, Rows, Samples, stream};
use rand_distr::{Distribution, StandardNormal};

use super::cross_fitted::{CrossFitted, log_ratios};
use super::diagnostics::Diagnostics;
use super::folds::{Dealt, Predictions, like};
use super::gaussians::{Gaussians, Terms};
use super::log_ratio::LogRatio;
use super::search::{Chosen, Search, Space};
use crate::{Error, Solver};

/// A sample whose divergence from its Gaussian is below this passes for one.
const NEARLY_GAUSSIAN: f64 = 0.01;
/// Fewer rows cannot tell normal tails from logistic ones, which give half the divergence.
const LEAST_NORMAL_ROWS: f64 = 1000.0;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Telescope {
    gaussians: Gaussians,
    shares: Terms,
    /// ln(p/P) and ln(q/Q), unless they are flat.
    pub links: [Option<LogRatio>; 2],
}

/// A telescope, and what its fit showed.
pub(super) struct Bridged {
    pub telescope: Telescope,
    pub predictions: Predictions,
    /// Whether both samples pass for Gaussians, so that the middle link holds between them too.
    pub is_gaussian: bool,
    /// The fits of the links that are not flat.
    pub links: Vec<Chosen>,
    pub passes: usize,
}

/// ln p/q takes the numerator's link, less the denominator's.
const SIGNS: [f64; 2] = [1.0, -1.0];

impl Telescope {
    pub fn at(&self, rows: Rows<'_>) -> Vec<f64> {
        let mut sums = log_ratios(&self.gaussians, self.shares, rows);
        for (side, link) in self.links.iter().enumerate() {
            if let Some(link) = link {
                let own = self.gaussians.standardised(rows, side);
                add_scaled(&mut sums, SIGNS[side], &link.at(own.rows()));
            }
        }
        sums
    }
}

impl Bridged {
    /// Fits the outer links, with up to `centres` kernels each.
    pub fn new(
        dealt: &Dealt,
        fitted: &CrossFitted,
        centres: usize,
        solver: &Solver,
        seed: u64,
    ) -> Result<Self, Error> {
        let generator: Arc<dyn Generator> = Arc::new(Logistic);
        let mut bridged = Self {
            telescope: Telescope {
                gaussians: fitted.whole.clone(),
                shares: fitted.shares,
                links: [None, None],
            },
            predictions: fitted.predictions(dealt),
            is_gaussian: (0..2).all(|side| has_normal_columns(dealt, side)),
            links: Vec::new(),
            passes: 0,
        };
        for side in (0..2).filter(|_| centres > 0) {
            let against = against_draws(dealt, &fitted.whole, side, seed)?;
            let space = Space::kernels(fitted.whole.axes.len(), centres);
            let mut search = Search::new(&against, space, &generator, solver, seed)?;
            let chosen = search.run()?;
            bridged.passes += search.passes;
            let found = Diagnostics::new(&generator, &chosen.predictions(&against));
            drop(search);
            drop(against);
            if chosen.solution.stop.is_converged() && !found.is_significant() {
                continue;
            }
            bridged.is_gaussian &= found.divergence < NEARLY_GAUSSIAN;
            let own = dealt.map(|_, part| fitted.whole.standardised(part.rows(), side))?;
            for (sums, link) in bridged.predictions.iter_mut().zip(chosen.predictions(&own)) {
                add_scaled(&mut sums.log_ratios, SIGNS[side], &link.log_ratios);
            }
            bridged.telescope.links[side] = Some(chosen.fit.clone());
            bridged.links.push(chosen);
        }
        Ok(bridged)
    }
}

/// One sample over as many draws from its Gaussian, in the coordinates where that is standard.
fn against_draws(
    dealt: &Dealt,
    gaussians: &Gaussians,
    side: usize,
    seed: u64,
) -> Result<Dealt, Error> {
    let (d, mut rng) = (
        gaussians.axes.len(),
        stream(seed, "ratio bridge", side as u64),
    );
    let fold = |part: &Samples| {
        let draws = StandardNormal.sample_iter(&mut rng).take(part.len() * d);
        let weights = vec![part.total_weight() / part.len() as f64; part.len()];
        let draws = Samples::real(d, draws.collect())?.with_weights(weights)?;
        Ok([
            like(part, gaussians.standardised(part.rows(), side))?,
            draws,
        ])
    };
    Ok(Dealt {
        folds: dealt.parts(side).map(fold).collect::<Result<_, Error>>()?,
        rows: [dealt.rows[side]; 2],
    })
}

/// Whether no column's skewness and kurtosis put it far from normal. Among many columns kernels
/// would not notice.
fn has_normal_columns(dealt: &Dealt, side: usize) -> bool {
    if dealt.rows[side] < LEAST_NORMAL_ROWS - 0.5 {
        return false;
    }
    let total: f64 = dealt.parts(side).map(Samples::total_weight).sum();
    let d = dealt.folds[0][side].columns();
    let rows = || {
        dealt
            .parts(side)
            .flat_map(|part| part.rows().real_rows().zip(part.weights()))
    };
    let (mut means, mut moments) = (vec![0.0; d], vec![[0.0; 3]; d]);
    rows().for_each(|(row, weight)| add_scaled(&mut means, weight / total, row));
    for (row, weight) in rows() {
        for ((x, mean), moments) in row.iter().zip(&means).zip(&mut moments) {
            let (gap, square) = (x - mean, weight / total * (x - mean).powi(2));
            moments[0] += square;
            moments[1] += square * gap;
            moments[2] += square * gap * gap;
        }
    }
    let bar = 0.2 * NEARLY_GAUSSIAN + 16.0 / dealt.rows[side];
    moments
        .iter()
        .zip(means)
        .all(|(&[second, third, fourth], mean)| {
            let (skew, kurtosis) = (third / second.powf(1.5), fourth / second.powi(2) - 3.0);
            // This is about the divergence from a normal law. A column that both samples hold at
            // one value is standardised to 0.
            skew.powi(2) / 12.0 + kurtosis.powi(2) / 48.0 < bar || (second == 0.0 && mean == 0.0)
        })
}
