//! One regression's search for the least EBIC on its grid.
//!
//! A walk down the grid forecasts every score, each with a margin of doubt, and spends passes only
//! where a forecast could be the least or cannot be trusted. The strengths that might still win
//! are then solved exactly.

use super::ensemble::{Converge, Plan, Setting};
use super::regression::Regression;
use super::surrogate::Surrogate;

/// The walk moves on once a step would gain less than this deviance, and this share of it.
const SETTLED: (f64, f64) = (0.25, 3e-4);
/// The share of a fall in deviance that the surrogate foresees, but might be wrong about.
const DISTRUST: f64 = 0.25;
/// A quadratic says little of a deviance that is lower than its own by more than this share.
const REACH: f64 = 0.1;
/// The most strengths that one pass leaves out while the score falls steeply.
const LONGEST_STRIDE: usize = 4;
/// The share of its slopes that a regression keeps at any weaker strength.
const LASTING: f64 = 0.75;
/// An exact score needs a gradient below this share of the strength, even where that is tiny.
const EXACT: f64 = 1e-3;
/// Scores this close are equal.
const TIE: f64 = 0.01;

/// As in glmnet, the grid ends when this share of the first deviance is left,
const SATURATED: f64 = 1e-3;
/// or, from this position on, when a step lowers it by less than this share.
const EXHAUSTED: (usize, f64) = (4, 1e-5);
/// On a huge table that share could hide an edge, so the fall must also be below this.
const NEGLIGIBLE: f64 = 0.1;

/// What the surrogate expects at one strength.
#[derive(Clone, Copy)]
struct Forecast {
    deviance: f64,
    slopes: usize,
    score: f64,
}

/// A place in the grid, with its score and point.
#[derive(Clone)]
struct Leader {
    position: usize,
    score: f64,
    point: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Walking,
    /// Solving the present position, to learn its score.
    Checking,
    /// Returning to the winner.
    Finishing,
}

pub(super) struct Ebic {
    grid: Vec<f64>,
    /// Whether the grid is glmnet's, which starts with no slopes and may end early.
    open_ended: bool,
    /// For each strength, the least that its score could be. Infinite once it is out of the race.
    bounds: Vec<f64>,
    /// Twice the total weight, which turns a mean loss into a deviance.
    scale: f64,
    /// What each slope adds to the score.
    cost: f64,
    null_deviance: f64,
    /// The place in the grid that the regression is working on.
    position: usize,
    /// The regression with no slopes, unscored.
    start: Leader,
    best: Leader,
    stage: Stage,
}

impl Ebic {
    pub fn new(node: &Regression, grid: Vec<f64>, open_ended: bool, total: f64, cost: f64) -> Self {
        let start = Leader {
            position: 0,
            score: f64::INFINITY,
            point: node.point.clone(),
        };
        Self {
            open_ended,
            bounds: vec![f64::INFINITY; grid.len()],
            scale: 2.0 * total,
            cost,
            null_deviance: 2.0 * total * node.loss,
            position: 0,
            best: start.clone(),
            start,
            stage: Stage::Walking,
            grid,
        }
    }

    fn forecast(&self, surrogate: &mut Surrogate<'_>) -> Forecast {
        surrogate.minimize(self.grid[self.position]);
        let (deviance, slopes) = (self.scale * surrogate.loss(), surrogate.slopes(0.0));
        Forecast {
            deviance,
            slopes,
            score: deviance + self.cost * slopes as f64,
        }
    }

    /// Moves to the next strength, if there is one, and forecasts it.
    fn step(&mut self, surrogate: &mut Surrogate<'_>, from: Forecast) -> Option<Forecast> {
        self.grid.get(self.position + 1)?;
        self.position += 1;
        let next = self.forecast(surrogate);
        let least_fall = NEGLIGIBLE.min(EXHAUSTED.1 * self.null_deviance);
        let exhausted = self.position >= EXHAUSTED.0 && next.slopes > 0;
        if self.open_ended && exhausted && (from.deviance - next.deviance).abs() < least_fall {
            self.grid.truncate(self.position + 1);
        }
        Some(next)
    }

    /// Notes how low the present score could be, if the forecast is `distance` in deviance from
    /// the last pass. Returns a bound that allows for one slope fewer still.
    fn note(&mut self, surrogate: &Surrogate<'_>, here: Forecast, distance: f64) -> f64 {
        // A slope within the forecast's error of zero may not be there.
        let error = 2.0 * DISTRUST * distance.sqrt();
        let certain = surrogate.slopes(error / (0.5 * self.scale).sqrt());
        let doubt = DISTRUST * distance + error * (self.cost * here.slopes as f64).sqrt();
        self.bounds[self.position] = here.deviance - doubt + self.cost * certain as f64;
        self.bounds[self.position] - self.cost
    }

    /// Scores the present strength if it has settled, and finds the next point that needs a pass.
    fn next_point(&mut self, node: &Regression, setting: &Setting<'_>) -> Option<Vec<f64>> {
        let (strength, costs) = (self.grid[self.position], &setting.costs);
        let mut surrogate = setting.surrogate(node);
        let mut here = self.forecast(&mut surrogate);
        let (deviance, point) = (self.scale * node.loss, surrogate.point());
        let saving = costs.value(strength, &node.point) - costs.value(strength, &point);
        let gain = (deviance - here.deviance + self.scale * saving).max(0.0);
        let settled = gain < SETTLED.0.min(SETTLED.1 * deviance)
            || node.violation(costs, strength) < setting.solver.tolerance;
        let mut bound = self.note(&surrogate, here, gain);
        let saturated = SATURATED * self.null_deviance;
        if settled && here.score < self.best.score {
            self.best = Leader {
                position: self.position,
                score: here.score,
                point,
            };
        }
        if settled && here.deviance < saturated {
            return None;
        }

        let start = here.deviance;
        let distance = |at: Forecast| gain + (start - at.deviance).abs();
        let mut done = settled;
        while done || (bound > self.best.score && distance(here) < REACH * deviance) {
            if LASTING * self.cost * (here.slopes as f64 - 1.0) > self.best.score {
                return None;
            }
            here = self.step(&mut surrogate, here)?;
            (bound, done) = (self.note(&surrogate, here, distance(here)), false);
        }

        let (mut point, mut position) = (surrogate.point(), self.position);
        for ahead in (position + 1..self.grid.len()).take(LONGEST_STRIDE) {
            self.position = ahead;
            let next = self.forecast(&mut surrogate);
            let margin = self.cost + DISTRUST * (gain + (here.deviance - next.deviance).abs());
            if next.score + margin >= here.score || next.deviance < saturated.max(0.5 * deviance) {
                break;
            }
            (position, here, point) = (ahead, next, surrogate.point());
            self.note(&surrogate, here, distance(here));
        }
        self.position = position;
        Some(point)
    }

    /// Takes the exact score of the present strength, and turns to the next that might beat it.
    fn judge(&mut self, node: &mut Regression) {
        let slopes = node.point[..node.point.len() - 1].iter();
        let slopes = slopes.filter(|&&slope| slope != 0.0).count();
        let score = self.scale * node.loss + self.cost * slopes as f64;
        self.bounds[self.position] = f64::INFINITY;
        if score < self.best.score {
            self.best = Leader {
                position: self.position,
                score,
                point: node.point.clone(),
            };
        }
        let rivals = (0..self.grid.len()).filter(|&at| self.bounds[at] < self.best.score - TIE);
        match rivals.min_by_key(|at| at.abs_diff(self.position)) {
            Some(rival) => self.position = rival,
            None if self.position == self.best.position => self.stage = Stage::Finishing,
            None => self.return_to_best(node, Stage::Finishing),
        }
    }

    fn return_to_best(&mut self, node: &mut Regression, stage: Stage) {
        (self.position, self.stage) = (self.best.position, stage);
        node.revisit(&self.best.point, self.grid[self.position]);
    }
}

impl Plan for Ebic {
    fn advance(&mut self, node: &mut Regression, setting: &Setting<'_>) {
        if self.stage == Stage::Walking {
            // No slope has any pull where the grid starts at zero.
            let next = (self.grid[0] > 0.0).then(|| self.next_point(node, setting));
            if let Some(point) = next.flatten() {
                return node.propose(&point, self.grid[self.position]);
            }
            // From here on only exact scores count, and that of no slopes is known.
            let mut exact = self.start.clone();
            if self.open_ended {
                (exact.score, self.bounds[0]) = (self.null_deviance, f64::INFINITY);
            }
            self.return_to_best(node, Stage::Checking);
            self.best = exact;
            return;
        }
        while !node.awaits_pass {
            let strength = self.grid[self.position];
            let mut solve = Converge {
                strength,
                tolerance: setting.solver.tolerance.min((EXACT * strength).max(1e-9)),
            };
            solve.advance(node, setting);
            if node.awaits_pass || self.stage == Stage::Finishing {
                return;
            }
            self.judge(node);
        }
    }
}
