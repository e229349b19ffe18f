use std::ops::Range;

use super::log_space::{LogSpace, losses};
use super::scalar::{Generator, Properties};
use crate::kernel::elementary::Math;

/// Ψ(u) = −√(u(2−u)), on 0 < u < 2: with bit flips, minimum probability flow.
///
/// It suits only Eq. 16 with α ≤ ½, whose ratio stays below 2. Its losses lose their precision as
/// G nears ln 2, and are NaN beyond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Semicircle;

impl LogSpace for Semicircle {
    #[inline(always)]
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let root = math.exp(0.5 * log_ratio);
        let u = root * root;
        let inverse_gap = (2.0 - u).recip();
        let value = root * inverse_gap.sqrt();
        let slope = value * inverse_gap;
        [value, slope, slope * (1.0 + u) * inverse_gap]
    }

    #[inline(always)]
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3] {
        let root = math.exp(0.5 * log_ratio);
        let u = root * root;
        let inverse_gap = (2.0 - u).recip();
        let inverse_height = inverse_gap.sqrt() / root;
        let slope = -inverse_height * inverse_gap;
        let curvature = slope * (2.0 * u - 1.0) * inverse_gap;
        [(1.0 - u) * inverse_height, slope, curvature]
    }
}

impl Generator for Semicircle {
    fn name(&self) -> String {
        "semicircle".into()
    }

    fn domain(&self) -> Range<f64> {
        0.0..2.0
    }

    fn properties(&self) -> Properties {
        Properties {
            s0_vanishes_at_zero: true,
            ..Properties::default()
        }
    }

    fn psi(&self, u: f64) -> f64 {
        -(u * (2.0 - u)).sqrt()
    }

    fn psi_slope(&self, u: f64) -> f64 {
        (u - 1.0) / (u * (2.0 - u)).sqrt()
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        (u * (2.0 - u)).powf(-1.5)
    }

    fn s0(&self, u: f64) -> f64 {
        (u / (2.0 - u)).sqrt()
    }

    losses!();
}
