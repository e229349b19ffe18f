//! One regression's walk down its grid, which spends passes only where EBIC could be least.

use super::ensemble::{Converge, Plan, Setting};
use super::regression::Regression;
use super::surrogate::Surrogate;

/// A score stands once a further step would change the deviance by less than this.
const SETTLED: f64 = 0.25;
/// The share of a fall in deviance that the surrogate foresees, but might be wrong about.
const DISTRUST: f64 = 0.25;
/// The most strengths that one pass leaves out while the score falls steeply.
const LONGEST_STRIDE: usize = 4;
/// As in glmnet, the walk ends when this share of the deviance is left.
const SATURATED: f64 = 1e-3;

/// What the surrogate expects at one strength.
#[derive(Clone, Copy)]
struct Forecast {
    deviance: f64,
    score: f64,
}

pub(super) struct Ebic {
    grid: Vec<f64>,
    /// Twice the total weight, which turns a mean loss into a deviance.
    scale: f64,
    /// What each slope adds to the score.
    cost: f64,
    null_loss: f64,
    /// The place in the grid that the regression is working on.
    position: usize,
    /// The least score so far, with its strength and point.
    best: (f64, f64, Vec<f64>),
    /// Once the walk is over, the way to the exact minimum at the best strength.
    finish: Option<Converge>,
}

impl Ebic {
    pub fn new(node: &Regression, grid: Vec<f64>, total_weight: f64, gamma: f64) -> Self {
        let others = node.point.len().saturating_sub(2).max(1) as f64;
        Self {
            scale: 2.0 * total_weight,
            cost: total_weight.ln().max(0.0) + 2.0 * gamma * others.ln(),
            null_loss: node.loss,
            position: 0,
            best: (f64::INFINITY, grid[0], node.point.clone()),
            finish: None,
            grid,
        }
    }

    fn forecast(&self, surrogate: &mut Surrogate<'_>, position: usize) -> Forecast {
        surrogate.minimize(self.grid[position]);
        let deviance = self.scale * surrogate.loss();
        Forecast {
            deviance,
            score: deviance + self.cost * surrogate.slopes() as f64,
        }
    }

    /// Scores the present strength if it has settled, and finds the next point that needs a pass.
    fn next_point(&mut self, node: &Regression, setting: &Setting<'_>) -> Option<Vec<f64>> {
        let (strength, costs) = (self.grid[self.position], &setting.costs);
        let mut surrogate = setting.surrogate(node);
        let mut here = self.forecast(&mut surrogate, self.position);
        let (deviance, point) = (self.scale * node.loss, surrogate.point());
        let saving = costs.value(strength, &node.point) - costs.value(strength, &point);
        let gain = deviance - here.deviance + self.scale * saving;
        let mut wanted =
            gain >= SETTLED && node.violation(costs, strength) >= setting.solver.tolerance;
        if !wanted {
            if here.score < self.best.0 {
                self.best = (here.score, strength, point);
            }
            if node.loss < SATURATED * self.null_loss {
                return None;
            }
        }

        // A forecast may be out by one slope, and by part of its distance from the last pass.
        let cost = self.cost;
        let doubt = |at: Forecast| cost + gain + DISTRUST * (deviance - at.deviance).abs();
        let mut hopeless = 0;
        while !wanted || here.score - doubt(here) > self.best.0 {
            let ratio = self.grid.get(self.position + 1)? / self.grid[self.position];
            self.position += 1;
            let next = self.forecast(&mut surrogate, self.position);
            // With the same slopes the deviance is a constant plus a multiple of the squared
            // strength, so this is all that weaker strengths can win back.
            let shrinkage = (here.deviance - next.deviance) / (ratio.powi(-2) - 1.0);
            let lost = next.score - doubt(next) - shrinkage > self.best.0;
            hopeless = if lost { hopeless + 1 } else { 0 };
            if hopeless == 3 {
                return None;
            }
            (here, wanted) = (next, true);
        }

        let mut point = surrogate.point();
        for position in (self.position + 1..self.grid.len()).take(LONGEST_STRIDE) {
            let next = self.forecast(&mut surrogate, position);
            let margin = cost + DISTRUST * (gain + (here.deviance - next.deviance).abs());
            if next.score + margin >= here.score || next.deviance < 0.5 * deviance {
                break;
            }
            (self.position, here, point) = (position, next, surrogate.point());
        }
        Some(point)
    }
}

impl Plan for Ebic {
    fn advance(&mut self, node: &mut Regression, setting: &Setting<'_>) {
        if let Some(finish) = &mut self.finish {
            return finish.advance(node, setting);
        }
        // No slope has any pull where the grid starts at zero.
        let next = (self.grid[0] > 0.0).then(|| self.next_point(node, setting));
        if let Some(point) = next.flatten() {
            return node.propose(&point, self.grid[self.position]);
        }
        let (_, strength, ref point) = self.best;
        node.propose(point, strength);
        self.finish = Some(Converge {
            strength,
            tolerance: setting.solver.tolerance,
        });
    }
}
