//! The choice of width and ridges: cross-validate about the present fit, refit the winner, repeat.

use std::ops::RangeInclusive;
use std::sync::Arc;

use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::radial::{RadialBasis, median_distance};
use bregman_core::{Generator, Ridge, Samples};

use super::basis::{Basis, Polynomial};
use super::between_samples::BetweenSamples;
use super::held_out::{HeldOut, Trial};
use super::log_ratio::LogRatio;
use crate::{Error, Estimator, Solution, Solver, Stop};

/// Ridges are 10^(step/2) times the curvature of the loss in the constant.
const RIDGE_STEPS: RangeInclusive<i32> = -14..=2;
/// Widths are 2^(step/2) times the median distance between centres.
const WIDTH_STEPS: RangeInclusive<i32> = -14..=3;
const FIRST_WIDTHS: [i32; 4] = [-6, -4, -2, 0];
const FIRST_RIDGES: [i32; 5] = [-12, -10, -8, -6, -4];
const MOST_ROUNDS: usize = 8;

/// A point of the grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Setting {
    /// `None` for no kernels.
    width: Option<i32>,
    kernel_ridge: i32,
    polynomial_ridge: i32,
}

impl Setting {
    /// Itself, and the settings with any other ridge on the polynomial.
    fn polynomial_ridges(self) -> impl Iterator<Item = Self> {
        let ridges = RIDGE_STEPS.step_by(2);
        ridges.map(move |polynomial_ridge| Self {
            polynomial_ridge,
            ..self
        })
    }

    fn kernels(self, widths: &[i32], ridges: &[i32]) -> Vec<Self> {
        let mut settings = Vec::new();
        for &width in widths.iter().filter(|step| WIDTH_STEPS.contains(step)) {
            for &kernel_ridge in ridges.iter().filter(|step| RIDGE_STEPS.contains(step)) {
                settings.push(Self {
                    width: Some(width),
                    kernel_ridge,
                    ..self
                });
            }
        }
        settings
    }
}

/// The best setting so far, and its fit to all the rows.
pub(super) struct Chosen {
    setting: Setting,
    pub fit: LogRatio,
    /// Per unit of the numerator's weight.
    pub ridge: Ridge,
    pub trial: Trial,
    pub solution: Solution,
}

pub(super) struct Search<'a> {
    samples: &'a [Samples; 2],
    generator: &'a Arc<dyn Generator>,
    solver: &'a Solver,
    polynomial: Polynomial,
    centres: Vec<f64>,
    typical_distance: f64,
    pub held_out: HeldOut,
    /// The passes of every fit so far.
    pub passes: usize,
    /// The settings whose fit ran away.
    failures: Vec<Setting>,
}

impl<'a> Search<'a> {
    pub fn new(
        samples: &'a [Samples; 2],
        held_out: HeldOut,
        (polynomial, centres): (Polynomial, Vec<f64>),
        generator: &'a Arc<dyn Generator>,
        solver: &'a Solver,
    ) -> Self {
        Self {
            typical_distance: median_distance(&centres, samples[0].columns()),
            samples,
            generator,
            solver,
            polynomial,
            centres,
            held_out,
            passes: 0,
            failures: Vec::new(),
        }
    }

    /// How many settings were passed over because their fit ran away.
    pub fn failures(&self) -> usize {
        self.failures.len()
    }

    /// Settles the polynomial alone, which is cheap, and then sees what kernels add to it.
    pub fn run(&mut self) -> Result<Chosen, Error> {
        let mut chosen = self.start()?;
        if self.polynomial != Polynomial::None {
            for _ in 0..MOST_ROUNDS {
                let settings = chosen.setting.polynomial_ridges().collect();
                if !self.improve(&mut chosen, settings)? {
                    break;
                }
            }
        }
        if self.centres.is_empty() {
            return Ok(chosen);
        }
        let mut settings = chosen.setting.kernels(&FIRST_WIDTHS, &FIRST_RIDGES);
        for _ in 0..MOST_ROUNDS {
            let improved = self.improve(&mut chosen, settings)?;
            let setting = chosen.setting;
            let Some(width) = setting.width.filter(|_| improved) else {
                break;
            };
            let ridges = [-2, -1, 0, 1, 2].map(|step| setting.kernel_ridge + step);
            settings = setting.kernels(&[width - 1, width, width + 1], &ridges);
            settings.extend(setting.polynomial_ridges());
        }
        Ok(chosen)
    }

    /// The stiffest fit, which is all but flat.
    fn start(&mut self) -> Result<Chosen, Error> {
        let setting = Setting {
            width: None,
            kernel_ridge: *RIDGE_STEPS.end(),
            polynomial_ridge: *RIDGE_STEPS.end(),
        };
        let flat = LogRatio::flat(self.basis(None));
        self.held_out.expand(self.generator, &flat);
        let ridge = self.ridge(setting);
        let trial = self.held_out.try_ridges(&flat.basis, &[ridge]).remove(0);
        self.refit(setting, trial, flat)
    }

    /// Moves to the best of `settings` that can be fitted. True if that gains enough to go on.
    fn improve(&mut self, chosen: &mut Chosen, mut settings: Vec<Setting>) -> Result<bool, Error> {
        if matches!(chosen.solution.stop, Stop::Cancelled | Stop::MaxPasses) {
            return Ok(false);
        }
        settings.retain(|setting| !self.is_doomed(*setting));
        settings.push(chosen.setting);
        settings.sort_unstable();
        settings.dedup();
        self.held_out.expand(self.generator, &chosen.fit);
        let mut trials = Vec::new();
        for alike in settings.chunk_by(|a, b| a.width == b.width) {
            let ridges: Vec<_> = alike.iter().map(|&setting| self.ridge(setting)).collect();
            let basis = self.basis(alike[0].width);
            trials.extend(alike.iter().zip(self.held_out.try_ridges(&basis, &ridges)));
        }
        trials.retain(|(_, trial)| trial.loss.is_finite());
        trials.sort_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
        let Some(place) = trials.iter().position(|trial| *trial.0 == chosen.setting) else {
            return Ok(false);
        };
        chosen.trial = trials.swap_remove(place).1;
        // A gain of under two nats over all the rows is chance.
        let rows = self.samples[0]
            .total_weight()
            .max(self.samples[0].len() as f64);
        let bar = chosen.trial.loss - 2.0 / rows;
        for (&setting, trial) in trials.into_iter().take(place) {
            if trial.loss > bar || self.is_doomed(setting) {
                continue;
            }
            let mut start = LogRatio::flat(self.basis(setting.width));
            let folds = trial.coefficients.chunks_exact(start.basis.size());
            let share = (folds.len() as f64).recip();
            folds.for_each(|fold| add_scaled(&mut start.coefficients, share, fold));
            match self.refit(setting, trial, start) {
                Ok(next) if !matches!(next.solution.stop, Stop::Diverged | Stop::Stalled) => {
                    *chosen = next;
                    return Ok(true);
                }
                Ok(_) | Err(Error::NotFiniteAtStart { .. }) => self.failures.push(setting),
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Whether a fit of the same width ran away under ridges that were no weaker.
    fn is_doomed(&self, setting: Setting) -> bool {
        self.failures.iter().any(|failed| {
            failed.width == setting.width
                && failed.kernel_ridge >= setting.kernel_ridge
                && failed.polynomial_ridge >= setting.polynomial_ridge
        })
    }

    fn refit(
        &mut self,
        setting: Setting,
        trial: Trial,
        mut fit: LogRatio,
    ) -> Result<Chosen, Error> {
        let [numerator, denominator] = self.samples;
        let (ridge, total) = (self.ridge(setting), numerator.total_weight());
        let method = BetweenSamples::new(denominator.clone(), self.generator.clone())?;
        let mut objective = Estimator::new(method)
            .l2(ridge.weights * total)
            .field_l2(ridge.fields * total)
            .objective(&fit, numerator)?;
        // The gradient shrinks with the curvature, as when the denominator is the smaller sample.
        let tolerance = self.solver.tolerance * self.curvature().min(1.0);
        // Where the samples are apart only the ridge holds the fit, so its pull must be resolved.
        let resolved = tolerance.min(ridge.fields).min(ridge.weights);
        let solver = self.solver.clone().tolerance(resolved);
        let mut solution = solver.minimize(&mut *objective, &mut fit.coefficients)?;
        if solution.stop == Stop::Stalled && solution.progress.gradient_norm < tolerance {
            solution.stop = Stop::Converged;
        }
        self.passes += solution.progress.passes;
        Ok(Chosen {
            setting,
            fit,
            ridge,
            trial,
            solution,
        })
    }

    fn basis(&self, width: Option<i32>) -> Basis {
        let columns = self.samples[0].columns();
        let centres = width.map_or(Vec::new(), |_| self.centres.clone());
        let width = self.typical_distance * (0.5 * f64::from(width.unwrap_or(0))).exp2();
        Basis {
            columns,
            polynomial: self.polynomial,
            kernels: RadialBasis::new(columns, centres, width),
        }
    }

    /// The curvature of the objective in the constant, where the ratio is 1.
    fn curvature(&self) -> f64 {
        let odds = self.samples[0].total_weight() / self.samples[1].total_weight();
        odds * self.generator.psi_curvature(odds)
    }

    fn ridge(&self, setting: Setting) -> Ridge {
        let strength = |step: i32| self.curvature() * 10f64.powf(0.5 * f64::from(step));
        Ridge::new(
            strength(setting.polynomial_ridge),
            strength(setting.kernel_ridge),
        )
    }
}
