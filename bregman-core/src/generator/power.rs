//! The generators whose second derivative is a power of u.

use super::log_space::{LogSpace, losses};
use super::scalar::{Generator, Properties, forward_mathematics};
use crate::kernel::elementary::Math;
use crate::{Error, check};

/// The properties of the generators with Ψ″(u) ∝ u^(β−2).
fn power_properties(beta: f64) -> Properties {
    Properties {
        convex: (0.0..=1.0).contains(&beta),
        bounded_below: beta > 0.0 && beta < 1.0,
        boosting: beta == 0.5,
        s0_vanishes_at_zero: beta > 0.0,
        s1_vanishes_at_infinity: beta < 1.0,
    }
}

/// Ψ(u) = scale·u^β / (β(β−1)), for β other than 0 and 1.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Monomial {
    beta: f64,
    scale: f64,
}

/// scale·exp(rate·G)/rate and its two derivatives.
#[inline(always)]
fn integral_of_exp(math: Math, scale: f64, rate: f64, log_ratio: f64) -> [f64; 3] {
    let slope = scale * math.exp(rate * log_ratio);
    [slope * rate.recip(), slope, slope * rate]
}

impl LogSpace for Monomial {
    #[inline(always)]
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        integral_of_exp(math, self.scale, self.beta, log_ratio)
    }

    #[inline(always)]
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        integral_of_exp(math, -self.scale, self.beta - 1.0, log_ratio)
    }
}

impl Generator for Monomial {
    fn name(&self) -> String {
        format!("power {}", self.beta)
    }

    fn properties(&self) -> Properties {
        power_properties(self.beta)
    }

    fn psi(&self, u: f64) -> f64 {
        self.s0(u) / (self.beta - 1.0)
    }

    fn psi_slope(&self, u: f64) -> f64 {
        self.scale * u.powf(self.beta - 1.0) / (self.beta - 1.0)
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        self.scale * u.powf(self.beta - 2.0)
    }

    fn s0(&self, u: f64) -> f64 {
        self.scale * u.powf(self.beta) / self.beta
    }

    losses!();
}

/// Ψ(u) = −2√u: the losses of AdaBoost, exp(G/2) and exp(−G/2).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Exponential;

impl Generator for Exponential {
    fn name(&self) -> String {
        "exponential".into()
    }

    forward_mathematics!(_this => Monomial { beta: 0.5, scale: 0.5 });
}

/// Ψ(u) = u²/2: least squares, and with bit flips ratio matching.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Squared;

impl Generator for Squared {
    fn name(&self) -> String {
        "squared".into()
    }

    forward_mathematics!(_this => Monomial { beta: 2.0, scale: 1.0 });
}

/// Ψ(u) = u ln u − u: likelihood with an importance-sampled normaliser, and with bit flips
/// pseudolikelihood.
///
/// Eq. 13 has infinite variance with it if the noise has lighter tails than the data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct KullbackLeibler;

impl LogSpace for KullbackLeibler {
    #[inline(always)]
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        [math.exp(log_ratio); 3]
    }

    #[inline(always)]
    fn data(&self, _: Math, log_ratio: f64) -> [f64; 3] {
        [-log_ratio, -1.0, 0.0]
    }
}

impl Generator for KullbackLeibler {
    fn name(&self) -> String {
        "kl".into()
    }

    fn properties(&self) -> Properties {
        power_properties(1.0)
    }

    fn psi(&self, u: f64) -> f64 {
        if u == 0.0 { 0.0 } else { u * (u.ln() - 1.0) }
    }

    fn psi_slope(&self, u: f64) -> f64 {
        u.ln()
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        u.recip()
    }

    fn s0(&self, u: f64) -> f64 {
        u
    }

    losses!();
}

/// Ψ(u) = −ln u, whose divergence depends only on the ratio of its arguments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ItakuraSaito;

impl LogSpace for ItakuraSaito {
    #[inline(always)]
    fn noise(&self, _: Math, log_ratio: f64) -> [f64; 3] {
        [log_ratio - 1.0, 1.0, 0.0]
    }

    #[inline(always)]
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        integral_of_exp(math, -1.0, -1.0, log_ratio)
    }
}

impl Generator for ItakuraSaito {
    fn name(&self) -> String {
        "itakura-saito".into()
    }

    fn properties(&self) -> Properties {
        power_properties(0.0)
    }

    fn psi(&self, u: f64) -> f64 {
        -u.ln()
    }

    fn psi_slope(&self, u: f64) -> f64 {
        -u.recip()
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        u.recip().powi(2)
    }

    fn s0(&self, u: f64) -> f64 {
        u.ln() - 1.0
    }

    losses!();
}

/// Ψ(u) = u^β / (β(β−1)), the family of β-divergences.
///
/// At β = 0 and β = 1 it is the limit of its divergence, [`ItakuraSaito`] and [`KullbackLeibler`].
/// β = 2 is [`Squared`], and β = ½ is twice [`Exponential`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Power(Monomial);

impl Power {
    /// The generator with this exponent.
    ///
    /// # Errors
    /// If `beta` is not finite.
    pub fn new(beta: f64) -> Result<Self, Error> {
        let beta = check::finite("the power", beta)?;
        Ok(Self(Monomial { beta, scale: 1.0 }))
    }

    fn form(&self) -> &dyn Generator {
        match self.0.beta {
            0.0 => &ItakuraSaito,
            1.0 => &KullbackLeibler,
            _ => &self.0,
        }
    }
}

impl Generator for Power {
    fn name(&self) -> String {
        self.0.name()
    }

    forward_mathematics!(this => this.form());
}
