//! The choice of width and ridges: cross-validate about the present fit, refit the winner, repeat.

use std::sync::Arc;

use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::radial::{RadialBasis, draw_centres, median_distance};
use bregman_core::{Generator, Samples, stream};

use super::basis::{Basis, Polynomial};
use super::between_samples::BetweenSamples;
use super::folds::{Dealt, Predictions};
use super::grid::Setting;
use super::held_out::{HeldOut, Trial};
use super::log_ratio::LogRatio;
use crate::{Error, Solution, Solver, Stop};

const MOST_ROUNDS: usize = 8;
/// A gain of fewer nats than this over all the rows is chance.
const CHANCE: f64 = 2.0;
/// What the appended features must gain besides. They were fitted to the other folds, which makes
/// chance gains larger.
const APPENDED_PRICE: f64 = 3.0;

/// The features that a search may use.
#[derive(Debug, Clone, Copy)]
pub(super) struct Space {
    /// The columns of a row. Any cells after them are features as they stand.
    pub columns: usize,
    pub polynomial: Polynomial,
    /// The most kernels.
    pub centres: usize,
}

impl Space {
    pub fn kernels(columns: usize, centres: usize) -> Self {
        Self {
            columns,
            polynomial: Polynomial::None,
            centres,
        }
    }

    /// Half the centres from each sample, since a log ratio is as large where either one is rare.
    fn draw(self, [above, below]: &[Samples; 2], seed: u64) -> Vec<f64> {
        let (mut rng, width) = (stream(seed, "ratio centres", 0), above.columns());
        let rest = self.centres.saturating_sub(below.len());
        let mut centres = draw_centres(above, self.centres.div_ceil(2).max(rest), &mut rng);
        centres.extend(draw_centres(
            below,
            self.centres - centres.len() / width,
            &mut rng,
        ));
        let rows = centres.chunks(width);
        rows.flat_map(|row| &row[..self.columns]).copied().collect()
    }
}

/// The best setting so far, and its fit to all the rows.
pub(super) struct Chosen {
    pub setting: Setting,
    pub fit: LogRatio,
    trial: Trial,
    pub solution: Solution,
}

impl Chosen {
    /// The log ratio at every row, by the fit that did not see its fold.
    pub fn predictions(&self, dealt: &Dealt) -> Predictions {
        let size = self.fit.coefficients.len();
        dealt.predict(|fold, part| {
            let coefficients = self.trial.coefficients[fold * size..][..size].to_vec();
            let fit = LogRatio {
                coefficients,
                ..self.fit.clone()
            };
            fit.at(part.rows())
        })
    }
}

pub(super) struct Search<'a> {
    samples: [Samples; 2],
    /// The independent rows of the numerator.
    rows: f64,
    generator: &'a Arc<dyn Generator>,
    solver: &'a Solver,
    space: Space,
    centres: Vec<f64>,
    typical_distance: f64,
    held_out: HeldOut,
    /// The passes of every fit so far.
    pub passes: usize,
    /// The bases that have been cross-validated.
    tried: usize,
    /// The settings whose fit ran away.
    failures: Vec<Setting>,
}

impl<'a> Search<'a> {
    pub fn new(
        dealt: &Dealt,
        space: Space,
        generator: &'a Arc<dyn Generator>,
        solver: &'a Solver,
        seed: u64,
    ) -> Result<Self, Error> {
        let samples = [dealt.union(0)?, dealt.union(1)?];
        let centres = space.draw(&samples, seed);
        Ok(Self {
            typical_distance: median_distance(&centres, space.columns),
            samples,
            rows: dealt.rows[0],
            generator,
            solver,
            space,
            centres,
            held_out: HeldOut::new(dealt),
            passes: 0,
            tried: 0,
            failures: Vec::new(),
        })
    }

    /// How many settings were passed over because their fit ran away.
    pub fn failures(&self) -> usize {
        self.failures.len()
    }

    /// Settles the quadratic alone, which is cheap, and then sees what kernels add to it.
    pub fn run(&mut self) -> Result<Chosen, Error> {
        let mut chosen = self.start()?;
        for _ in 0..MOST_ROUNDS {
            let settings = self.quadratics(chosen.setting);
            if settings.is_empty() || !self.improve(&mut chosen, settings)? {
                break;
            }
        }
        if self.centres.is_empty() {
            return Ok(chosen);
        }
        let mut settings = chosen.setting.kernels();
        for _ in 0..MOST_ROUNDS {
            if !self.improve(&mut chosen, settings)? || chosen.setting.width.is_none() {
                break;
            }
            settings = [chosen.setting.kernels(), self.quadratics(chosen.setting)].concat();
        }
        Ok(chosen)
    }

    /// The settings that differ from this one in the quadratic's ridges.
    fn quadratics(&self, setting: Setting) -> Vec<Setting> {
        let mut settings = Vec::new();
        if self.space.polynomial != Polynomial::None {
            settings.extend(setting.polynomial_ridges());
        }
        if self.appended() > 0 {
            settings.extend(setting.appended_ridges());
            settings.extend(setting.without_appended().polynomial_ridges());
        }
        settings
    }

    fn appended(&self) -> usize {
        self.samples[0].columns() - self.space.columns
    }

    /// The stiffest fit, which is all but flat.
    fn start(&mut self) -> Result<Chosen, Error> {
        let flat = self.flat(Setting::STIFFEST);
        self.held_out.expand(self.generator, &flat);
        let trial = self
            .held_out
            .try_ridges(&flat.basis, &[flat.ridges])
            .remove(0);
        self.refit(Setting::STIFFEST, trial, flat)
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
            (self.solver.monitor).report("choosing the ratio", self.tried, None)?;
            self.tried += 1;
            let ridges = Vec::from_iter(alike.iter().map(|own| own.ridges(self.curvature())));
            let basis = self.flat(alike[0]).basis;
            trials.extend(alike.iter().zip(self.held_out.try_ridges(&basis, &ridges)));
        }
        for (_, trial) in trials.iter_mut().filter(|(own, _)| own.uses_appended()) {
            trial.loss += APPENDED_PRICE / self.rows;
        }
        trials.retain(|(_, trial)| trial.loss.is_finite());
        trials.sort_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
        let Some(place) = trials.iter().position(|trial| *trial.0 == chosen.setting) else {
            return Ok(false);
        };
        chosen.trial = trials.swap_remove(place).1;
        let bar = chosen.trial.loss - CHANCE / self.rows;
        for (&setting, trial) in trials.into_iter().take(place) {
            if trial.loss > bar || self.is_doomed(setting) {
                continue;
            }
            let mut start = self.flat(setting);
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
        (self.failures.iter()).any(|&failed| setting.is_as_flexible_as(failed))
    }

    fn refit(
        &mut self,
        setting: Setting,
        trial: Trial,
        mut fit: LogRatio,
    ) -> Result<Chosen, Error> {
        let mut objective = BetweenSamples::new(&fit, &self.samples, self.generator.clone());
        // The gradient shrinks with the curvature, as when the denominator is the smaller sample.
        let tolerance = self.solver.tolerance * self.curvature().min(1.0);
        // Where the samples are apart only the ridge holds the fit, so its pull must be resolved.
        let resolved = fit.basis.penalties(fit.ridges).fold(tolerance, f64::min);
        let solver = self.solver.clone().tolerance(resolved);
        let mut solution = solver.minimize(&mut objective, &mut fit.coefficients)?;
        if solution.stop == Stop::Stalled && solution.progress.gradient_norm < tolerance {
            solution.stop = Stop::Converged;
        }
        self.passes += solution.progress.passes;
        Ok(Chosen {
            setting,
            fit,
            trial,
            solution,
        })
    }

    /// The ratio 1, in the basis and under the ridges of a setting.
    fn flat(&self, setting: Setting) -> LogRatio {
        let Space {
            columns,
            polynomial,
            ..
        } = self.space;
        let centres = setting.width.map_or(Vec::new(), |_| self.centres.clone());
        let width = self.typical_distance * (0.5 * f64::from(setting.width.unwrap_or(0))).exp2();
        let basis = Basis {
            columns,
            polynomial,
            kernels: RadialBasis::new(columns, centres, width),
            appended: self.appended(),
        };
        LogRatio::flat(basis, setting.ridges(self.curvature()))
    }

    /// The curvature of the objective in the constant, where the ratio is 1.
    fn curvature(&self) -> f64 {
        let odds = self.samples[0].total_weight() / self.samples[1].total_weight();
        odds * self.generator.psi_curvature(odds)
    }
}
