use std::ops::Range;

use super::scalar::{Generator, Properties};

/// The generator uΨ(1/u), which makes data and noise change places.
///
/// Its noise loss at G is the data loss of Ψ at −G, and the other way round.
///
/// ```
/// use bregman_core::generator::{Generator, ItakuraSaito, KullbackLeibler, Reversed};
///
/// let reversed = Reversed::new(KullbackLeibler);
/// assert!((reversed.divergence(3.0, 2.0) - ItakuraSaito.divergence(3.0, 2.0)).abs() < 1e-14);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reversed<G>(G);

impl<G: Generator> Reversed<G> {
    /// The reverse of `generator`.
    pub fn new(generator: G) -> Self {
        Self(generator)
    }
}

fn negated(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| -value).collect()
}

impl<G: Generator> Generator for Reversed<G> {
    fn name(&self) -> String {
        format!("reversed {}", self.0.name())
    }

    fn domain(&self) -> Range<f64> {
        let domain = self.0.domain();
        domain.end.recip()..domain.start.recip()
    }

    fn properties(&self) -> Properties {
        let original = self.0.properties();
        Properties {
            s0_vanishes_at_zero: original.s1_vanishes_at_infinity,
            s1_vanishes_at_infinity: original.s0_vanishes_at_zero,
            ..original
        }
    }

    fn psi(&self, u: f64) -> f64 {
        if u == 0.0 {
            // uΨ(1/u) tends to the slope of Ψ at infinity.
            return self.0.s1(f64::INFINITY);
        }
        u * self.0.psi(u.recip())
    }

    fn psi_slope(&self, u: f64) -> f64 {
        -self.0.s0(u.recip())
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        self.0.psi_curvature(u.recip()) / u / u / u
    }

    fn s0(&self, u: f64) -> f64 {
        -self.0.s1(u.recip())
    }

    fn noise_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        self.0.data_loss(&negated(log_ratios), values, slopes);
        slopes.iter_mut().for_each(|slope| *slope = -*slope);
    }

    fn data_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        self.0.noise_loss(&negated(log_ratios), values, slopes);
        slopes.iter_mut().for_each(|slope| *slope = -*slope);
    }

    fn noise_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]) {
        self.0.data_curvature(&negated(log_ratios), curvatures);
    }

    fn data_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]) {
        self.0.noise_curvature(&negated(log_ratios), curvatures);
    }
}
