use super::Contrast;
use crate::kernel::elementary::{Math, vectorised};
use crate::math;
use crate::math::log_sum_exp;

/// A loss on one site's conditional law π, given its observed state y.
///
/// At a binary site each is a loss on the margin D = ln p(x) − ln p(x with the site flipped), and
/// a case of Eq. 16. They are written in D, where they stay finite far into the tails.
///
/// ```
/// use bregman_core::SiteLoss;
///
/// // A site of three equally likely states.
/// let loss = SiteLoss::Pseudolikelihood.states(&[0.0; 3], 1, &mut [0.0; 3]);
/// assert!((loss - 3f64.ln()).abs() < 1e-15);
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum SiteLoss {
    /// softplus(−D), or −ln π_y: the Kullback-Leibler generator (Besag, 1975).
    Pseudolikelihood,
    /// σ(−D)², or ½‖π − e_y‖²: the squared generator (Eq. 17; Hyvärinen, 2007). Bounded, and
    /// not convex.
    RatioMatching,
    /// exp(−D/2), or Σ_{a≠y} √(π_a/π_y): minimum probability flow (Sohl-Dickstein, Battaglino and
    /// DeWeese, 2011).
    ProbabilityFlow,
    /// exp(−D/2), or (Π_a π_a)^(1/q)/π_y: interaction screening (Vuffray, Misra, Lokhov and
    /// Chertkov, 2016).
    Screening,
    /// Eq. 16 with any generator, summed over every change of the site to another state.
    Contrast(Contrast),
}

/// Writes the two results of `terms` for each margin.
#[inline(always)]
fn for_margins(
    margins: &[f64],
    first: &mut [f64],
    second: &mut [f64],
    terms: impl Fn(Math, f64) -> (f64, f64),
) {
    vectorised(
        #[inline(always)]
        |math| {
            for ((&margin, first), second) in margins.iter().zip(first).zip(second) {
                (*first, *second) = terms(math, margin);
            }
        },
    );
}

impl SiteLoss {
    /// The name of the estimator that minimises this loss.
    pub fn name(&self) -> String {
        match self {
            Self::Pseudolikelihood => "pseudolikelihood".into(),
            Self::RatioMatching => "ratio matching".into(),
            Self::ProbabilityFlow => "minimum probability flow".into(),
            Self::Screening => "interaction screening".into(),
            Self::Contrast(contrast) => format!("perturbation ({})", contrast.generator().name()),
        }
    }

    /// Writes the loss of a binary site at each margin to `values`, and its derivative to `slopes`.
    pub fn margins(&self, margins: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        match self {
            Self::Pseudolikelihood => for_margins(
                margins,
                values,
                slopes,
                #[inline(always)]
                |math, margin| {
                    let sigmoid = math.sigmoid(margin);
                    (sigmoid.softplus_of_negative, -sigmoid.complement)
                },
            ),
            Self::RatioMatching => for_margins(
                margins,
                values,
                slopes,
                #[inline(always)]
                |math, margin| {
                    let sigmoid = math.sigmoid(margin);
                    let value = sigmoid.complement * sigmoid.complement;
                    (value, -2.0 * value * sigmoid.value)
                },
            ),
            Self::ProbabilityFlow | Self::Screening => for_margins(
                margins,
                values,
                slopes,
                #[inline(always)]
                |math, margin| {
                    let value = math.exp(-0.5 * margin);
                    (value, -0.5 * value)
                },
            ),
            Self::Contrast(contrast) => {
                // A flip is its own inverse, so the flipped row has the opposite margin.
                let opposite: Vec<f64> = margins.iter().map(|margin| -margin).collect();
                values.fill(0.0);
                slopes.fill(0.0);
                contrast.add_noise_terms(&opposite, values, slopes);
                slopes.iter_mut().for_each(|slope| *slope = -*slope);
                contrast.add_data_terms(margins, values, slopes);
            }
        }
    }

    /// Like [`margins`](Self::margins), but writes −σ(D)·slope to `curvatures`.
    ///
    /// Under the model that has the mean of the second derivative, and it is never negative.
    pub(crate) fn curvatures(&self, margins: &[f64], values: &mut [f64], curvatures: &mut [f64]) {
        self.margins(margins, values, curvatures);
        vectorised(
            #[inline(always)]
            |math| {
                for (&margin, curvature) in margins.iter().zip(curvatures) {
                    *curvature *= -1.0 / (1.0 + math.exp(-margin));
                }
            },
        );
    }

    /// The loss of a site with these `logits` in the state `observed`.
    ///
    /// Writes its derivative in each logit to `slopes`. The result is NaN if `observed` is not
    /// a state, or the two slices differ in length.
    pub fn states(&self, logits: &[f64], observed: usize, slopes: &mut [f64]) -> f64 {
        if observed >= logits.len() || slopes.len() != logits.len() {
            return f64::NAN;
        }
        let own = logits[observed];
        match self {
            Self::Pseudolikelihood => {
                let value = softmax(logits, slopes) - own;
                slopes[observed] -= 1.0;
                value
            }
            Self::RatioMatching => {
                softmax(logits, slopes);
                let miss = |state: usize, chance: f64| chance - f64::from(state == observed);
                let chances = || slopes.iter().enumerate();
                let value: f64 = chances().map(|(a, &p)| 0.5 * miss(a, p).powi(2)).sum();
                let mean_miss: f64 = chances().map(|(a, &p)| p * miss(a, p)).sum();
                slopes
                    .iter_mut()
                    .enumerate()
                    .for_each(|(a, p)| *p *= miss(a, *p) - mean_miss);
                value
            }
            Self::Screening => {
                let states = logits.len() as f64;
                let value = (logits.iter().sum::<f64>() / states - own).exp();
                slopes.fill(value / states);
                slopes[observed] -= value;
                value
            }
            Self::ProbabilityFlow | Self::Contrast(_) => {
                let margins: Vec<f64> = logits.iter().map(|logit| own - logit).collect();
                let mut values = vec![0.0; logits.len()];
                self.margins(&margins, &mut values, slopes);
                (values[observed], slopes[observed]) = (0.0, 0.0);
                let total: f64 = slopes.iter().sum();
                slopes.iter_mut().for_each(|slope| *slope = -*slope);
                slopes[observed] = total;
                values.iter().sum()
            }
        }
    }
}

/// Writes the law with these logits to `chances`, and returns the logarithm of its normaliser.
fn softmax(logits: &[f64], chances: &mut [f64]) -> f64 {
    let normalizer = log_sum_exp(logits);
    chances
        .iter_mut()
        .zip(logits)
        .for_each(|(chance, logit)| *chance = logit - normalizer);
    math::exp(chances);
    normalizer
}
