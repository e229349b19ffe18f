//! Cross-validation at the price of one Gram matrix per basis.
//!
//! The loss of each row is expanded to second order about the present fit. Leaving out a fold
//! then subtracts that fold's sums, and a new ridge only changes a diagonal. The held-out rows are
//! scored by the logistic loss, unexpanded: it is proper for the ratio, and unlike most generators'
//! own losses it cannot be ruled by one row.

use bregman_core::generator::Logistic;
use bregman_core::kernel::elementary::Math;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Generator, Samples};
use rayon::prelude::*;

use super::basis::{Basis, Ridges};
use super::folds::Dealt;
use super::log_ratio::{GRAM_ROWS, LogRatio, factorise};

type Loss = fn(&dyn Generator, &[f64], &mut [f64], &mut [f64]);

/// The losses at the numerator's rows and at the denominator's.
pub(super) const LOSSES: [Loss; 2] = [
    |generator, at, values, slopes| generator.data_loss(at, values, slopes),
    |generator, at, values, slopes| generator.noise_loss(at, values, slopes),
];

/// The rows of one sample in one fold, each with its loss as ½·curvature·G² − pull·G.
struct Part {
    rows: Samples,
    curvatures: Vec<f64>,
    pulls: Vec<f64>,
}

/// How one basis and ridge did on the held-out rows.
#[derive(Debug, Clone)]
pub(super) struct Trial {
    /// The logistic loss per unit of the numerator's weight.
    pub loss: f64,
    /// The coefficients fitted without each fold, laid end to end.
    pub coefficients: Vec<f64>,
}

/// Both samples, dealt into folds.
pub(super) struct HeldOut {
    /// For each fold, its part of the numerator and of the denominator.
    folds: Vec<[Part; 2]>,
    numerator_weight: f64,
    log_nu: f64,
}

impl HeldOut {
    pub fn new(dealt: &Dealt) -> Self {
        let part = |rows| Part {
            rows,
            curvatures: Vec::new(),
            pulls: Vec::new(),
        };
        let total = |side| dealt.parts(side).map(Samples::total_weight).sum::<f64>();
        Self {
            folds: dealt
                .folds
                .iter()
                .map(|fold| fold.clone().map(part))
                .collect(),
            numerator_weight: total(0),
            log_nu: (total(1) / total(0)).ln(),
        }
    }

    /// Expands the generator's losses about `fit`.
    pub fn expand(&mut self, generator: &dyn Generator, fit: &LogRatio) {
        let (log_nu, total) = (self.log_nu, self.numerator_weight);
        let parts = self.folds.as_flattened_mut().par_iter_mut();
        parts.enumerate().for_each(|(index, part)| {
            let log_ratios = fit.at(part.rows.rows());
            let odds: Vec<f64> = log_ratios.iter().map(|g| g - log_nu).collect();
            let [mut values, mut slopes, mut rates] = [(); 3].map(|()| vec![0.0; odds.len()]);
            LOSSES[index % 2](generator, &odds, &mut values, &mut slopes);
            generator.data_loss(&odds, &mut values, &mut rates);
            let term = |row: usize| {
                let share = part.rows.weights()[row] / total;
                // The curvature expected of a row from either sample, which is never negative.
                let curvature = -rates[row] * Math::SCALAR.sigmoid(odds[row]).value;
                let pull = curvature * log_ratios[row] - slopes[row];
                (share * curvature, share * pull)
            };
            (part.curvatures, part.pulls) = (0..odds.len()).map(term).unzip();
        });
    }

    /// Cross-validates `basis` under each of the ridges.
    pub fn try_ridges(&self, basis: &Basis, ridges: &[Ridges]) -> Vec<Trial> {
        let size = basis.size();
        let sums: Vec<_> = (self.folds.par_iter())
            .map(|fold| normal_equations(basis, fold))
            .collect();
        let hold_out = |(held, fold): (usize, &[Part; 2])| {
            let mut others = vec![0.0; size * (size + 1)];
            for (_, sums) in sums.iter().enumerate().filter(|(fold, _)| *fold != held) {
                add_scaled(&mut others, 1.0, sums);
            }
            let (gram, pulls) = others.split_at(size * size);
            let solve = |&ridge: &Ridges| {
                let mut solution = pulls.to_vec();
                match factorise(basis, gram.to_vec(), ridge) {
                    Some(factors) => factors.solve(&mut solution),
                    None => solution.fill(f64::NAN),
                }
                solution
            };
            let solutions = ridges.par_iter().map(solve).collect::<Vec<_>>().concat();
            (self.losses(basis, fold, &solutions), solutions)
        };
        let results: Vec<_> = self.folds.par_iter().enumerate().map(hold_out).collect();
        let trial = |k: usize| Trial {
            loss: results.iter().map(|(losses, _)| losses[k]).sum(),
            coefficients: (results.iter())
                .flat_map(|(_, solutions)| &solutions[k * size..][..size])
                .copied()
                .collect(),
        };
        (0..ridges.len()).map(trial).collect()
    }

    /// The logistic loss on one fold of each of the coefficient vectors.
    fn losses(&self, basis: &Basis, fold: &[Part; 2], solutions: &[f64]) -> Vec<f64> {
        let solutions = view(solutions, basis.size());
        let [mut totals, mut sums] = [(); 2].map(|()| vec![0.0; solutions.nrows()]);
        for (Part { rows, .. }, loss) in fold.iter().zip(LOSSES) {
            shards::sum(rows.len(), BLOCK_ROWS, &mut sums, |range, sums| {
                let (features, len) = (basis.at(rows.rows().block(range.clone())), range.len());
                let mut odds = vec![0.0; sums.len() * len];
                multiply(
                    view_mut(&mut odds, len),
                    solutions,
                    view(&features.cells, len),
                );
                odds.iter_mut().for_each(|g| *g -= self.log_nu);
                let [mut values, mut slopes] = [[0.0; BLOCK_ROWS]; 2];
                for (odds, sum) in odds.chunks_exact(len).zip(sums) {
                    loss(&Logistic, odds, &mut values[..len], &mut slopes[..len]);
                    *sum += dot(&values[..len], &rows.weights()[range.clone()]);
                }
                0.0
            });
            add_scaled(&mut totals, self.numerator_weight.recip(), &sums);
        }
        totals
    }
}

/// Σ curvature·φφᵀ (its lower triangle) and then Σ pull·φ, over one fold.
fn normal_equations(basis: &Basis, fold: &[Part; 2]) -> Vec<f64> {
    let size = basis.size();
    let [mut total, mut sums] = [(); 2].map(|()| vec![0.0; size * (size + 1)]);
    for part in fold {
        shards::sum(part.rows.len(), GRAM_ROWS, &mut sums, |range, sums| {
            let (gram, pulls) = sums.split_at_mut(size * size);
            for block in shards::blocks(range) {
                let features = basis.at(part.rows.rows().block(block.clone()));
                features.add_sums(&part.pulls[block.clone()], pulls);
                features.add_gram(&part.curvatures[block], gram);
            }
            0.0
        });
        add_scaled(&mut total, 1.0, &sums);
    }
    total
}
