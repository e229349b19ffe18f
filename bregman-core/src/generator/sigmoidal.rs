//! The generators whose losses are functions of the class probability σ(G).

use super::log_space::{LogSpace, losses};
use super::scalar::{Generator, Properties};
use crate::kernel::elementary::Math;

const SYMMETRIC: Properties = Properties {
    convex: false,
    bounded_below: true,
    boosting: true,
    s0_vanishes_at_zero: true,
    s1_vanishes_at_infinity: true,
};

/// Ψ(u) = u ln u − (1+u) ln(1+u): noise-contrastive estimation, and LogitBoost.
///
/// Its losses are those of logistic regression, ln(1 + eᴳ) and ln(1 + e⁻ᴳ). Their slopes are
/// bounded, which makes it the safest choice when the noise is far from the data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Logistic;

impl LogSpace for Logistic {
    #[inline(always)]
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let s = math.sigmoid(log_ratio);
        [s.softplus, s.value, s.value * s.complement]
    }

    #[inline(always)]
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let s = math.sigmoid(log_ratio);
        [
            s.softplus_of_negative,
            -s.complement,
            s.value * s.complement,
        ]
    }
}

impl Generator for Logistic {
    fn name(&self) -> String {
        "logistic".into()
    }

    fn properties(&self) -> Properties {
        Properties {
            convex: true,
            ..SYMMETRIC
        }
    }

    fn psi(&self, u: f64) -> f64 {
        if u == 0.0 {
            return 0.0;
        }
        u * self.psi_slope(u) - u.ln_1p()
    }

    fn psi_slope(&self, u: f64) -> f64 {
        if u < 1.0 {
            u.ln() - u.ln_1p()
        } else {
            -u.recip().ln_1p()
        }
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        1.0 / u / (1.0 + u)
    }

    fn s0(&self, u: f64) -> f64 {
        u.ln_1p()
    }

    losses!();
}

/// Ψ(u) = −u/(1+u): the squared error of the class probability.
///
/// Its losses, σ(G)² and σ(−G)², are bounded, so outliers have little pull, but they are not convex.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Brier;

impl LogSpace for Brier {
    #[inline(always)]
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let s = math.sigmoid(log_ratio);
        let value = s.value * s.value;
        let slope = 2.0 * value * s.complement;
        [value, slope, slope * (2.0 * s.complement - s.value)]
    }

    #[inline(always)]
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let [value, slope, curvature] = self.noise(math, -log_ratio);
        [value, -slope, curvature]
    }
}

impl Generator for Brier {
    fn name(&self) -> String {
        "brier".into()
    }

    fn properties(&self) -> Properties {
        SYMMETRIC
    }

    fn psi(&self, u: f64) -> f64 {
        -u / (1.0 + u)
    }

    fn psi_slope(&self, u: f64) -> f64 {
        -(1.0 + u).recip().powi(2)
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        2.0 * (1.0 + u).recip().powi(3)
    }

    fn s0(&self, u: f64) -> f64 {
        self.psi(u).powi(2)
    }

    losses!();
}
