//! A quick choice of the L2 penalty, from rough fits to a few folds.

use bregman_core::kernel::simd::dot;
use bregman_core::{Folds, Footprint, Model, Monitor, Objective, Role, Samples, Workload};

use super::outcome::{Candidate, Selected};
use super::splits::{Part, Splits};
use super::walk::{Axis, Walk};
use crate::fitting::Estimator;
use crate::{Error, Stop};

const FOLDS: usize = 3;
/// The best penalty grows slowly with the rows, and a fold is fitted to only two thirds of them.
const GROWTH: f64 = 1.2;
/// Folds are added until they hold out this many cells.
const ENOUGH_CELLS: f64 = 3000.0;
/// The ratio of one penalty to the next.
const RATIO: f64 = 4.0;
/// The most steps of that ratio from the first penalty, either way.
const FURTHEST: i32 = 8;
/// The summed held-out loss that a squared step from the first penalty must save: toward weaker
/// penalties, where a choice made by chance does harm, and toward stronger ones.
const RELUCTANCE: [f64; 2] = [2.0, 0.25];
/// A fold is solved until a step gains less than this share of the penalty's own term.
const ROUGHNESS: f64 = 0.03;
/// The passes that show how large that term is.
const FIRST_PASSES: usize = 4;

impl<M: Model + Clone> Estimator<M> {
    /// Chooses the L2 penalty for discrete rows at the cost of a few fits, and fits the model.
    ///
    /// The search starts at a penalty equal to the number of varying columns, and moves by factors
    /// of 4 while the pseudolikelihood of a held-out third of the rows improves. On a small table more
    /// thirds confirm the best. A parabola through the best three scores gives the penalty, which is
    /// raised by a fifth for the whole of the rows and rounded to two digits. Rows too few to show a
    /// difference leave it near the start. The fit is exactly that of [`fit`](Self::fit) with it.
    ///
    /// A model that is not built in is scored by the method's own loss.
    /// [`select_l2`](Self::select_l2) solves every fold closely, at several times the cost.
    ///
    /// ```
    /// use bregman_estimators::{Estimator, SiteLoss};
    /// use bregman_models::{Boltzmann, Sample};
    ///
    /// // Independent columns have nothing to learn, so the penalty is strong.
    /// let start = Boltzmann::zeros(20)?;
    /// let data = start.sample(100, 0)?.samples;
    /// let chosen = Estimator::new(SiteLoss::Pseudolikelihood).auto_l2(start, &data)?;
    /// assert!(chosen.penalty() > 20.0 && chosen.fit().converged());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if the search is cancelled.
    pub fn auto_l2(&self, model: M, data: &Samples) -> Result<Selected<M>, Error> {
        let mut search = Search {
            monitor: &self.solver.monitor,
            first: varying_columns(data).max(1) as f64,
            least_gain: None,
            folds: Vec::new(),
        };
        let mut step = search.run(self, &model, data)?;
        let (candidates, mut passes) = (search.candidates(), search.passes());
        search.folds.clear();
        // A loss with no lower bound may run away on all the rows, though not in a rough fit.
        loop {
            let penalty = two_digits(GROWTH * search.penalty(step));
            let mut fit = self.clone().l2(penalty).fit(model.clone(), data)?;
            passes += fit.report.passes;
            step += 1.0;
            let failed = matches!(fit.report.stop, Stop::Diverged | Stop::NoDistribution);
            if !failed || step > f64::from(FURTHEST) {
                fit.report.passes = passes;
                return Ok(Selected {
                    fit,
                    penalty,
                    candidates,
                });
            }
        }
    }

    /// The peak bytes of [`auto_l2`](Self::auto_l2), with arguments as for
    /// [`select_l1_memory`](Self::select_l1_memory).
    pub fn auto_l2_memory(
        &self,
        footprint: impl Fn(&Workload) -> Footprint,
        workload: &Workload,
    ) -> f64 {
        let (all, share) = (footprint(workload), 1.0 / FOLDS as f64);
        let [train, test] = [1.0 - share, share].map(|share| footprint(&workload.part(share)));
        let fold = self.usage(&train, self.l1 > 0.0);
        let scoring = test
            .site_objective
            .unwrap_or_else(|| self.method.memory(&test));
        let folds = folds_wanted(workload.total_weight, workload.domain.columns());
        let held = folds as f64 * (fold.held + scoring.held + workload.bytes());
        let search = Folds::memory(workload, FOLDS) + held + fold.working + all.vectors(1.0);
        all.model + search.max(self.memory(&all))
    }
}

/// A constant column has no couplings, so it must not change the choice.
fn varying_columns(data: &Samples) -> usize {
    let (d, states) = (data.columns(), data.rows().states());
    let varies = |&k: &usize| {
        states[k..]
            .iter()
            .step_by(d)
            .any(|&state| state != states[k])
    };
    match states.is_empty() {
        true => d,
        false => (0..d).filter(varies).count(),
    }
}

fn folds_wanted(rows: f64, columns: usize) -> usize {
    let cells = rows * columns as f64 / FOLDS as f64;
    ((ENOUGH_CELLS / cells).ceil() as usize).clamp(1, FOLDS)
}

fn two_digits(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}

/// Penalties are counted in steps of [`RATIO`] from the first.
struct Search<'a, M> {
    monitor: &'a Monitor,
    first: f64,
    /// Where a rough solution ends, once the first has shown the scale.
    least_gain: Option<f64>,
    folds: Vec<Fold<M>>,
}

impl<M: Model + Clone> Search<'_, M> {
    fn penalty(&self, step: f64) -> f64 {
        self.first * RATIO.powf(step)
    }

    /// The best step, which need not be whole.
    fn run(&mut self, estimator: &Estimator<M>, model: &M, data: &Samples) -> Result<f64, Error> {
        // One row cannot be split, and any other fault is for the final fit to report.
        let Ok(splits) = Splits::new(estimator, data, FOLDS) else {
            return Ok(0.0);
        };
        let wanted = folds_wanted(data.total_weight(), varying_columns(data));
        let pairs = splits.pairs();
        let mut folds = pairs.filter_map(|pair| Fold::new(model, pair).ok());
        self.folds.extend(folds.next());
        if self.folds.is_empty() {
            return Ok(0.0);
        }
        let mut best = self.descend(0)?;
        self.folds.extend(folds.take(wanted - 1));
        if self.folds.len() > 1 {
            best = self.descend(best + 1)?;
        }
        let mut scores = [0.0; 3];
        for (score, step) in scores.iter_mut().zip(best - 1..) {
            *score = self.score(step)?;
        }
        let [weaker, middle, stronger] = scores;
        let shift = 0.5 * (weaker - stronger) / (weaker - 2.0 * middle + stronger);
        Ok(f64::from(best) + if shift.abs() <= 0.5 { shift } else { 0.0 })
    }

    /// Moves to a step that scores no worse than its neighbours, trying weaker penalties first.
    fn descend(&mut self, mut best: i32) -> Result<i32, Error> {
        for direction in [-1, 1] {
            loop {
                let here = self.score(best)?;
                // Where no fit exists, a stronger penalty may give one.
                let lost = here.is_infinite() && direction == 1 && best < FURTHEST;
                if !lost && self.score(best + direction)? >= here {
                    break;
                }
                best += direction;
            }
        }
        Ok(best)
    }

    /// The summed held-out loss of all the folds, plus the price of leaving the first penalty.
    fn score(&mut self, step: i32) -> Result<f64, Error> {
        if step.abs() > FURTHEST {
            return Ok(f64::INFINITY);
        }
        let (penalty, done) = (self.penalty(step.into()), self.folds[0].losses.len());
        self.monitor.report("choosing the penalty", done, None)?;
        let least_gain = match self.least_gain {
            Some(known) => known,
            None => self.folds[0].start(penalty)?,
        };
        let mut score = RELUCTANCE[usize::from(step > 0)] * f64::from(step * step);
        for fold in &mut self.folds {
            score += fold.loss(step, penalty, least_gain)?;
        }
        self.least_gain = Some(self.folds[0].least_gain());
        Ok(score)
    }

    /// The penalties that every fold scored, from the strongest down.
    fn candidates(&self) -> Vec<Candidate> {
        let weight: f64 = self.folds.iter().map(|fold| fold.weight).sum();
        let candidate = |step: i32| {
            let losses = self.folds.iter().map(|fold| fold.known(step));
            Some(Candidate {
                penalty: self.penalty(step.into()),
                score: losses.sum::<Option<f64>>()? / weight,
            })
        };
        let all = (-FURTHEST..=FURTHEST).rev().filter_map(candidate);
        all.filter(|tried| tried.score.is_finite()).collect()
    }

    fn passes(&self) -> usize {
        self.folds.iter().map(|fold| fold.walk.passes).sum()
    }
}

/// Rough fits to the rows outside one fold, and their losses on those inside it.
struct Fold<M> {
    walk: Walk<M>,
    held_out: Box<dyn Objective>,
    weight: f64,
    /// The summed held-out loss at each step that was tried.
    losses: Vec<(i32, f64)>,
}

impl<M: Model + Clone> Fold<M> {
    fn new(model: &M, (train, test): (Part<M>, Part<M>)) -> Result<Self, Error> {
        // A start that was fitted to all the rows would show through a rough fit.
        let mut model = model.clone();
        let layout = model.layout();
        if !(layout.groups()).any(|group| matches!(group.role, Role::Expert(_))) {
            model.parameters_mut().fill(0.0);
        }
        // The pilot is pseudolikelihood, which is steadier on few rows than other losses.
        let held_out = match model.fast_paths().pilot(&test.rows) {
            Some(pseudolikelihood) => pseudolikelihood,
            None => test.held_out(&model)?,
        };
        Ok(Self {
            walk: Walk::new(&train.estimator, Axis::L2, model, &train.rows)?,
            held_out,
            weight: test.rows.total_weight(),
            losses: Vec::new(),
        })
    }

    /// Takes the first few steps, and returns the gain at which a rough solution may end.
    fn start(&mut self, penalty: f64) -> Result<f64, Error> {
        let limit = self.walk.solver.max_passes;
        self.walk.solver.max_passes = limit.min(FIRST_PASSES);
        self.solve(penalty)?;
        self.walk.solver.max_passes = limit;
        Ok(self.least_gain())
    }

    /// The penalty's term is about half of what the fit's noise costs, so it sets the precision.
    fn least_gain(&self) -> f64 {
        let (objective, point) = (&self.walk.problem.objective, &self.walk.problem.point);
        let ranges = objective.layout.penalised_ranges();
        let squares = ranges.map(|range| dot(&point[range.clone()], &point[range]));
        ROUGHNESS * objective.ridge.weights * squares.sum::<f64>()
    }

    /// Whether there is a solution at this penalty. If not, the point stays where it was.
    fn solve(&mut self, penalty: f64) -> Result<bool, Error> {
        let before = self.walk.problem.point.clone();
        match self.walk.solve(penalty) {
            Ok(found) if found.stop == Stop::Cancelled => Err(self.walk.failure(found)),
            Ok(found) if found.stop != Stop::Diverged => Ok(true),
            _ => {
                self.walk.problem.point = before;
                Ok(false)
            }
        }
    }

    fn known(&self, step: i32) -> Option<f64> {
        let found = self.losses.iter().find(|(at, _)| *at == step);
        found.map(|&(_, loss)| loss)
    }

    fn loss(&mut self, step: i32, penalty: f64, least_gain: f64) -> Result<f64, Error> {
        if let Some(loss) = self.known(step) {
            return Ok(loss);
        }
        self.walk.solver.least_gain = least_gain;
        let mut loss = f64::INFINITY;
        if self.solve(penalty)? {
            // Pseudolikelihood has no use for an estimate of the normaliser.
            let point = &self.walk.problem.point[..self.held_out.dimension()];
            let mean = self.held_out.evaluate(point, &mut vec![0.0; point.len()]);
            // A loss that is not a number is the worst.
            loss = loss.min(self.weight * mean);
        }
        self.losses.push((step, loss));
        Ok(loss)
    }
}
