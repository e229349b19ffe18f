//! What the log ratios say about the two samples.

use bregman_core::generator::Logistic;
use bregman_core::kernel::elementary::Math;
use bregman_core::shared::importance::LogWeights;
use bregman_core::{Generator, Warning, stream};
use rand_distr::{Distribution, StandardNormal};

use super::cross_fitted::CrossFitted;
use super::folds::{Predicted, Predictions};
use super::gaussians::Axis;
use super::held_out::LOSSES;

const LEAST_OVERLAP: f64 = 0.1;
const LEAST_EFFECTIVE_SHARE: f64 = 0.01;
/// The pairs of draws from each Gaussian, from which their divergence is found to about 1%.
const PAIRS: usize = 4096;
/// The greatest relative error of that mean. Past it a few draws carry the divergence.
const MOST_SIMULATION_ERROR: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Diagnostics {
    pub divergence: f64,
    pub divergence_error: f64,
    pub overlap: f64,
    pub effective_rows: f64,
    /// Whether the samples may be much further apart than the divergence and the overlap say.
    pub is_bound: bool,
    denominator_rows: f64,
}

impl Predicted {
    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        let total: f64 = self.weights.iter().sum();
        values.zip(&self.weights).map(|(v, w)| w / total * v).sum()
    }

    /// The mean of `values`, and the variance of that mean.
    fn estimate(&self, values: &[f64]) -> (f64, f64) {
        let level = self.mean(values.iter().copied());
        let spread = self.mean(values.iter().map(|value| (value - level).powi(2)));
        (level, spread / self.rows)
    }
}

/// By how much each log ratio lowers one side's loss from that of the ratio 1.
fn gains(
    generator: &dyn Generator,
    side: usize,
    log_ratios: impl Iterator<Item = f64>,
) -> Vec<f64> {
    let at: Vec<f64> = log_ratios.chain([0.0]).collect();
    let [mut values, mut slopes] = [(); 2].map(|()| vec![0.0; at.len()]);
    LOSSES[side](generator, &at, &mut values, &mut slopes);
    let flat = values.pop().unwrap_or_default();
    values.iter().map(|value| flat - value).collect()
}

/// Eq. 12 at the true ratio lies below Eq. 12 at the ratio 1 by just the divergence. Returns that
/// gap and its variance, with log ratios kept within ±`reach`.
fn divergence(generator: &dyn Generator, sides: &Predictions, reach: f64) -> (f64, f64) {
    let [above, below] = [0, 1].map(|side| {
        let log_ratios = sides[side]
            .log_ratios
            .iter()
            .map(|g| g.clamp(-reach, reach));
        sides[side].estimate(&gains(generator, side, log_ratios))
    });
    (above.0 + below.0, above.1 + below.1)
}

/// The held-out logistic loss, which ranks any two estimates of a ratio.
pub(super) fn logistic_loss(sides: &Predictions) -> f64 {
    4f64.ln() - divergence(&Logistic, sides, f64::MAX).0
}

/// ∫ min(p, q) is the sum of the two rates at which the ratio misplaces a row.
pub(super) fn overlap([above, below]: &Predictions) -> f64 {
    let misplaced = |g: f64| if g == 0.0 { 0.5 } else { f64::from(g < 0.0) };
    let rate = |side: &Predicted, sign: f64| {
        side.mean(side.log_ratios.iter().map(|g| misplaced(sign * g)))
    };
    (rate(above, 1.0) + rate(below, -1.0)).min(1.0)
}

/// The mean log ratio in the numerator less that in the denominator, and its standard error.
fn separation(sides: &Predictions) -> (f64, f64) {
    let [above, below] = sides.each_ref().map(|side| side.estimate(&side.log_ratios));
    (above.0 - below.0, (above.1 + below.1).sqrt())
}

/// Whether a ratio separates its own rows much better than held-out ones. It has then learnt only
/// a part of the difference between the samples, and the rest is lost in its noise.
fn is_starved(own: &Predictions, held_out: &Predictions) -> bool {
    let (own, (held_out, error)) = (separation(own).0, separation(held_out));
    own - held_out > (0.15 * held_out).max(2.0 * error).max(0.05)
}

impl Diagnostics {
    /// From held-out log ratios.
    pub fn new(generator: &dyn Generator, sides: &Predictions) -> Self {
        let below = &sides[1];
        let mut found = Self {
            divergence: 0.0,
            divergence_error: 0.0,
            overlap: overlap(sides),
            effective_rows: LogWeights::new(&below.log_ratios, &below.weights).effective_size(),
            is_bound: false,
            denominator_rows: below.weights.iter().sum(),
        };
        // N rows cannot confirm a ratio beyond about N (McAllester and Stratos, 2020).
        let confirmed = (sides[0].rows.min(below.rows).ln() - 1.0).max(1.0);
        let [kept, whole] = [confirmed, f64::MAX].map(|reach| divergence(generator, sides, reach));
        let rests_on_more = whole.0 - kept.0 > (0.1 * kept.0).max(2.0 * kept.1.sqrt());
        found.is_bound = rests_on_more || found.warning().is_some();
        let (value, variance) = if found.is_bound { kept } else { whole };
        found.divergence = value.max(0.0);
        found.divergence_error = variance.sqrt().min(f64::MAX);
        found
    }

    /// Takes in the ratio at the rows that it was fitted to.
    pub fn with_own(mut self, own: &Predictions, held_out: &Predictions) -> Self {
        self.is_bound |= is_starved(own, held_out);
        // A held-out row far in a tail can get a ratio that the whole fit would never give it.
        let weights = LogWeights::new(&own[1].log_ratios, &own[1].weights);
        self.effective_rows = self.effective_rows.max(weights.effective_size());
        self
    }

    /// The divergence and the overlap of the two Gaussians, once their noise is taken out.
    pub fn of_gaussians(self, generator: &dyn Generator, fitted: &CrossFitted, seed: u64) -> Self {
        let simulate = |factor: f64| {
            let axes = fitted
                .whole
                .scaled(fitted.shares.map(|share| factor * share));
            simulate(generator, &axes, seed)
        };
        let ([divergence, error, overlap], [raised, ..]) =
            rayon::join(|| simulate(1.0), || simulate(1.0 + fitted.relative_error()));
        let divergence_error = error.hypot(raised - divergence);
        if !(error < MOST_SIMULATION_ERROR * divergence && divergence_error.is_finite()) {
            return self;
        }
        Self {
            divergence,
            divergence_error,
            overlap,
            is_bound: false,
            ..self
        }
    }

    /// Whether the samples differ beyond doubt.
    pub fn is_significant(&self) -> bool {
        self.divergence > 2.5 * self.divergence_error
    }

    pub fn warning(&self) -> Option<Warning> {
        let few = self.effective_rows < LEAST_EFFECTIVE_SHARE * self.denominator_rows;
        (few || self.overlap < LEAST_OVERLAP).then_some(Warning::LittleOverlap {
            overlap: self.overlap,
            effective_rows: self.effective_rows,
        })
    }
}

/// The divergence of two Gaussians, its standard error, and their overlap, from draws of both.
///
/// Each draw counts for both sides, by the probabilities that the exact ratio gives them. So the
/// mean needs no draw from where one density is far below the other.
fn simulate(generator: &dyn Generator, axes: &[Axis], seed: u64) -> [f64; 3] {
    // Past this the rarer side's term has reached its limit, and its factors would overflow.
    const SATURATED: f64 = 300.0;
    let (mut divergence, mut variance, mut overlap) = (0.0, 0.0, 0.0);
    for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
        let (mut rng, mut pairs) = (stream(seed, "ratio draws", side as u64), [[0.0; 2]; PAIRS]);
        for axis in axes {
            let ([slope, bend, level], unit) =
                (axis.coefficients(0.0), axis.variances[side].sqrt());
            for pair in &mut pairs {
                let normal: f64 = StandardNormal.sample(&mut rng);
                let draws = [normal, -normal].map(|normal| sign * axis.mean + unit * normal);
                (0..2).for_each(|k| pair[k] += (slope + bend * draws[k]) * draws[k] + level);
            }
        }
        let (draws, mut sums) = (pairs.as_flattened(), vec![0.0; PAIRS]);
        for (owner, sign) in [1.0, -1.0].into_iter().enumerate() {
            let odds = draws.iter().map(|g| (sign * g).max(-SATURATED));
            let gains = gains(generator, owner, odds.clone().map(|odds| sign * odds));
            for (draw, (gain, odds)) in gains.iter().zip(odds).enumerate() {
                sums[draw / 2] += 0.5 * gain * Math::SCALAR.sigmoid(odds).value;
            }
        }
        let mean = sums.iter().sum::<f64>() / PAIRS as f64;
        divergence += mean;
        variance += sums
            .iter()
            .map(|sum| ((sum - mean) / PAIRS as f64).powi(2))
            .sum::<f64>();
        let shared = draws.iter().map(|g| Math::SCALAR.sigmoid(-g.abs()).value);
        overlap += shared.sum::<f64>() / draws.len() as f64;
    }
    [divergence, variance.sqrt(), overlap]
}
