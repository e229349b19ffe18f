//! The q-state losses of one site in sixteen rows. [`SiteLoss::states`] is their plain form.

use bregman_core::SiteLoss;
use bregman_core::kernel::elementary::Math;
use bregman_core::kernel::float::Float;

use super::lanes::{LANES, Lanes, by_state, lanes};

/// One site in sixteen rows.
pub struct Site<'a, T> {
    pub math: Math,
    /// The logits of each state, which a loss replaces by its slopes times the weights.
    pub logits: &'a mut [Lanes<T>],
    pub observed: Lanes<T>,
    pub weights: Lanes<T>,
}

/// `value` in the lanes whose observed state is `state`, and `otherwise` in the rest.
#[inline(always)]
fn at<T: Float>(
    observed: Lanes<T>,
    state: usize,
    value: Lanes<T>,
    otherwise: Lanes<T>,
) -> Lanes<T> {
    let state = T::from(state as u8);
    lanes!(|k| if observed[k] == state {
        value[k]
    } else {
        otherwise[k]
    })
}

#[inline(always)]
fn splat<T: Float>(value: f64) -> Lanes<T> {
    [T::narrow(value); LANES]
}

impl<T: Float> Site<'_, T> {
    /// The loss of each row, unweighted.
    #[inline(always)]
    pub fn evaluate(mut self, loss: &SiteLoss) -> Lanes<f64> {
        match loss {
            SiteLoss::Pseudolikelihood => self.pseudolikelihood(),
            SiteLoss::RatioMatching => self.ratio_matching(),
            SiteLoss::ProbabilityFlow => self.probability_flow(),
            SiteLoss::Screening => self.screening(),
            _ => self.by_margins(loss),
        }
    }

    #[inline(always)]
    fn observed_logit(&mut self) -> Lanes<T> {
        let mut own = splat(0.0);
        for (state, &mut logit) in by_state(self.logits) {
            own = at(self.observed, state, logit, own);
        }
        own
    }

    /// Replaces the logits by the exponentials of their excess over the largest. Returns that
    /// largest logit and their sum.
    #[inline(always)]
    fn exponentiate(&mut self) -> (Lanes<T>, Lanes<T>) {
        let (mut top, mut sum) = (self.logits[0], splat::<T>(0.0));
        for (_, logit) in by_state(self.logits) {
            top = lanes!(|k| if logit[k] > top[k] { logit[k] } else { top[k] });
        }
        for (_, logit) in by_state(self.logits) {
            let mass: Lanes<T> = lanes!(|k| (logit[k] - top[k]).exp(self.math));
            sum = lanes!(|k| sum[k] + mass[k]);
            *logit = mass;
        }
        (top, sum)
    }

    #[inline(always)]
    fn pseudolikelihood(&mut self) -> Lanes<f64> {
        let own = self.observed_logit();
        let (top, sum) = self.exponentiate();
        let scale: Lanes<T> = lanes!(|k| self.weights[k] / sum[k]);
        for (state, mass) in by_state(self.logits) {
            let seen = at(self.observed, state, self.weights, splat(0.0));
            *mass = lanes!(|k| mass[k] * scale[k] - seen[k]);
        }
        lanes!(|k| self.math.ln(sum[k].into()) + (top[k] - own[k]).into())
    }

    #[inline(always)]
    fn ratio_matching(&mut self) -> Lanes<f64> {
        let (_, sum) = self.exponentiate();
        let scale: Lanes<T> = lanes!(|k| T::from(1) / sum[k]);
        let [mut squares, mut mean_miss] = [splat::<T>(0.0); 2];
        for (state, chance) in by_state(self.logits) {
            *chance = lanes!(|k| chance[k] * scale[k]);
            let seen = at(self.observed, state, splat(1.0), splat(0.0));
            let miss: Lanes<T> = lanes!(|k| chance[k] - seen[k]);
            squares = lanes!(|k| squares[k] + miss[k] * miss[k]);
            mean_miss = lanes!(|k| mean_miss[k] + chance[k] * miss[k]);
        }
        for (state, chance) in by_state(self.logits) {
            let seen = at(self.observed, state, splat(1.0), splat(0.0));
            *chance =
                lanes!(|k| self.weights[k] * chance[k] * (chance[k] - seen[k] - mean_miss[k]));
        }
        lanes!(|k| 0.5 * squares[k].into())
    }

    #[inline(always)]
    fn probability_flow(&mut self) -> Lanes<f64> {
        let (own, half) = (self.observed_logit(), T::narrow(0.5));
        let mut sum = splat::<T>(0.0);
        for (state, logit) in by_state(self.logits) {
            let flow = lanes!(|k| (half * (logit[k] - own[k])).exp(self.math));
            let flow = at(self.observed, state, splat(0.0), flow);
            sum = lanes!(|k| sum[k] + flow[k]);
            *logit = lanes!(|k| half * self.weights[k] * flow[k]);
        }
        self.balance();
        lanes!(|k| sum[k].into())
    }

    #[inline(always)]
    fn screening(&mut self) -> Lanes<f64> {
        let (own, states) = (self.observed_logit(), T::narrow(self.logits.len() as f64));
        let mut sum = splat::<T>(0.0);
        for (_, logit) in by_state(self.logits) {
            sum = lanes!(|k| sum[k] + logit[k]);
        }
        let value: Lanes<T> = lanes!(|k| (sum[k] / states - own[k]).exp(self.math));
        let other: Lanes<T> = lanes!(|k| self.weights[k] * value[k] / states);
        let seen = lanes!(|k| other[k] - self.weights[k] * value[k]);
        for (state, logit) in by_state(self.logits) {
            *logit = at(self.observed, state, seen, other);
        }
        lanes!(|k| value[k].into())
    }

    /// A binary loss summed over the margins to every other state.
    #[inline(always)]
    fn by_margins(&mut self, loss: &SiteLoss) -> Lanes<f64> {
        let (own, mut sum) = (self.observed_logit(), [0.0; LANES]);
        let observed = lanes!(|k| self.observed[k].into());
        for (state, logit) in by_state(self.logits) {
            let margins: Lanes<f64> = lanes!(|k| (own[k] - logit[k]).into());
            let [mut values, mut slopes] = [[0.0; LANES]; 2];
            loss.margins(&margins, &mut values, &mut slopes);
            let [values, slopes] = [values, slopes].map(|x| at(observed, state, splat(0.0), x));
            sum = lanes!(|k| sum[k] + values[k]);
            *logit = lanes!(|k| self.weights[k] * T::narrow(-slopes[k]));
        }
        self.balance();
        sum
    }

    /// Sets the observed state's slope, so far zero, to minus the sum of the others.
    #[inline(always)]
    fn balance(&mut self) {
        let mut rest = splat::<T>(0.0);
        for (_, slope) in by_state(self.logits) {
            rest = lanes!(|k| rest[k] - slope[k]);
        }
        for (state, slope) in by_state(self.logits) {
            *slope = at(self.observed, state, rest, *slope);
        }
    }
}
