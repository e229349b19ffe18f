use std::collections::VecDeque;

use bregman_core::kernel::simd::dot;

use super::design::Margins;
use crate::selection::Grid;

/// The steps whose curvature a regression remembers.
pub(super) const MEMORY: usize = 4;
/// The furthest that one step may move a slope, since a quadratic says little about the tails.
const LONGEST_STEP: f64 = 4.0;
/// Keeps steps finite where the loss is flat.
const LEAST_CURVATURE: f64 = 1e-12;
/// The relative rounding error allowed for in the objective.
const ROUNDING: f64 = 1e-13;

/// How many strengths may follow the best before a cross-validation ends.
const PATIENCE: usize = 8;

/// What all the regressions pay for a slope, per unit of row weight.
pub(super) struct Costs {
    /// For each column, the multiple of the L1 strength; and last, 0 for the intercept.
    pub factors: Vec<f64>,
    /// The coefficient of the squared slopes.
    pub ridge: f64,
}

impl Costs {
    pub fn value(&self, strength: f64, point: &[f64]) -> f64 {
        let slopes = &point[..point.len() - 1];
        let terms = slopes.iter().zip(&self.factors);
        let size: f64 = terms.map(|(slope, factor)| factor * slope.abs()).sum();
        strength * size + self.ridge * dot(slopes, slopes)
    }
}

/// One site's regression. A point holds a slope for each column, and then the intercept.
pub(super) struct Regression {
    /// The entries that may move: the intercept, and the slopes on other columns that vary.
    pub movable: Vec<usize>,
    /// The last point accepted, with the loss and its gradient there.
    pub point: Vec<f64>,
    pub loss: f64,
    pub gradient: Vec<f64>,
    /// The point for the next pass, and the L1 strength that it is judged by.
    pub trial: Vec<f64>,
    pub strength: f64,
    pub awaits_pass: bool,
    /// Recent steps, each with its change of the gradient, oldest first.
    pub pairs: VecDeque<(Vec<f64>, Vec<f64>)>,
    /// The mean of each column, with rows weighted by their curvature.
    pub centres: Vec<f64>,
    /// The square roots of the diagonal of the Hessian, once the columns are centred there.
    pub scales: Vec<f64>,
}

impl Regression {
    /// The regression on these columns, with no slopes.
    pub fn new(site: usize, predictors: Vec<usize>, margins: &Margins) -> Self {
        let n = margins.columns();
        let others = predictors
            .into_iter()
            .filter(|&column| margins.varies(column));
        let mut point = vec![0.0; n + 1];
        point[n] = margins.logit(site);
        Self {
            movable: others.chain([n]).filter(|_| margins.varies(site)).collect(),
            trial: point.clone(),
            point,
            loss: f64::INFINITY,
            gradient: vec![0.0; n + 1],
            strength: 0.0,
            awaits_pass: true,
            pairs: VecDeque::new(),
            centres: vec![0.0; n + 1],
            scales: vec![0.0; n + 1],
        }
    }

    /// Asks for a pass at `target`, or on the way there if it is far.
    pub fn propose(&mut self, target: &[f64], strength: f64) {
        self.revisit(target, strength);
        let moves = target
            .iter()
            .zip(&self.point)
            .map(|(to, from)| (to - from).abs());
        let longest = moves.fold(0.0, f64::max);
        if longest > LONGEST_STEP {
            self.shorten(LONGEST_STEP / longest);
        }
    }

    /// Asks for a pass at a point that is known to be good, however far it is.
    pub fn revisit(&mut self, target: &[f64], strength: f64) {
        self.trial.copy_from_slice(target);
        (self.strength, self.awaits_pass) = (strength, true);
    }

    fn shorten(&mut self, factor: f64) {
        for (to, from) in self.trial.iter_mut().zip(&self.point) {
            *to = from + factor * (*to - from);
        }
    }

    /// Moves to the trial point if its `loss` is good enough, and else asks for a shorter step.
    pub fn absorb(&mut self, costs: &Costs, loss: f64, slope: impl Fn(usize) -> f64) {
        let before = self.loss + costs.value(self.strength, &self.point);
        let after = loss + costs.value(self.strength, &self.trial);
        if after.is_nan() || after > before + ROUNDING * before.abs() {
            return self.shorten(0.3);
        }
        let [mut step, mut change] = [(); 2].map(|()| vec![0.0; self.point.len()]);
        for &k in &self.movable {
            let slope = slope(k);
            (step[k], change[k]) = (self.trial[k] - self.point[k], slope - self.gradient[k]);
            self.gradient[k] = slope;
        }
        if dot(&step, &change) > 0.0 {
            if self.pairs.len() == MEMORY {
                self.pairs.pop_front();
            }
            self.pairs.push_back((step, change));
        }
        self.point.copy_from_slice(&self.trial);
        (self.loss, self.awaits_pass) = (loss, false);
    }

    /// Takes the mean of the loss's curvature times each entry of (x, 1).
    pub fn set_curvatures(&mut self, sum: impl Fn(usize) -> f64) {
        let n = self.point.len() - 1;
        let total = sum(n).max(LEAST_CURVATURE);
        for &k in self.movable.iter().filter(|&&k| k < n) {
            let centre = (sum(k) / total).clamp(0.0, 1.0);
            self.centres[k] = centre;
            self.scales[k] = (total * centre * (1.0 - centre))
                .max(LEAST_CURVATURE)
                .sqrt();
        }
        self.scales[n] = total.sqrt();
    }

    /// The largest entry of the least subgradient at the point.
    pub fn violation(&self, costs: &Costs, strength: f64) -> f64 {
        let n = self.point.len() - 1;
        let entry = |&k: &usize| {
            let (value, threshold) = (self.point[k], strength * costs.factors[k]);
            let slope = self.gradient[k]
                + if k < n {
                    2.0 * costs.ridge * value
                } else {
                    0.0
                };
            if value == 0.0 {
                slope.abs() - threshold
            } else {
                (slope + threshold.copysign(value)).abs()
            }
        };
        self.movable.iter().map(entry).fold(0.0, f64::max)
    }

    /// glmnet's grid: 100 strengths that fall by this many `decades` from the least that holds
    /// every slope at zero. Call it at the point with no slopes.
    pub fn grid(&self, costs: &Costs, decades: u32) -> Grid {
        let penalised = self.movable.iter().filter(|&&k| costs.factors[k] > 0.0);
        let top = penalised
            .map(|&k| self.gradient[k].abs() / costs.factors[k])
            .fold(0.0, f64::max);
        // The margin keeps rounding from letting the first slope in.
        Grid::geometric(top * (1.0 + 1e-9), decades, 99, PATIENCE)
    }
}
