//! The tails of Student's t distribution, which is the normal one at infinite degrees of freedom.

use std::f64::consts::{FRAC_2_PI, PI, SQRT_2};

/// From here on the two distributions agree to the precision of the continued fraction.
const NORMAL: f64 = 1e7;

/// The chance of exceeding `t` in size.
pub(crate) fn tails(t: f64, freedom: f64) -> f64 {
    if freedom >= NORMAL || !t.is_finite() {
        return libm::erfc(t.abs() / SQRT_2);
    }
    // The regularised incomplete beta function at x, from whichever end converges quickly.
    let (a, x) = (0.5 * freedom, freedom / (freedom + t * t));
    let front = t.abs() * density(t, freedom);
    if x < (a + 1.0) / (a + 2.5) {
        front / a * continued_fraction(a, 0.5, x)
    } else {
        1.0 - 2.0 * front * continued_fraction(0.5, a, t * t / (freedom + t * t))
    }
}

/// The t that is exceeded in size with this `chance`.
pub(crate) fn critical_value(chance: f64, freedom: f64) -> f64 {
    // The logarithm of the normal tails is concave, so Newton's method closes in from above.
    let mut t = (-2.0 * chance.ln()).sqrt();
    for _ in 0..8 {
        let mass = libm::erfc(t / SQRT_2);
        t += (mass / chance).ln() * mass / (FRAC_2_PI.sqrt() * (-0.5 * t * t).exp());
    }
    if freedom >= NORMAL {
        return t;
    }
    // Student's tails are heavier and convex, so from there it closes in from below.
    for _ in 0..100 {
        let step = (tails(t, freedom) - chance) / (2.0 * density(t, freedom));
        t += step;
        if step.is_nan() || step < 1e-9 * t {
            break;
        }
    }
    t
}

fn density(t: f64, freedom: f64) -> f64 {
    let a = 0.5 * freedom;
    let constant = libm::lgamma(a + 0.5) - libm::lgamma(a) - 0.5 * (PI * freedom).ln();
    (constant - (a + 0.5) * (t * t / freedom).ln_1p()).exp()
}

/// 1/(1 + d₁/(1 + d₂/(1 + …))), with the terms of Abramowitz and Stegun's 26.5.8.
fn continued_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut value, mut upper, mut lower) = (1.0, 1.0, 0.0);
    for k in 1..5000 {
        let (m, k) = (f64::from(k / 2), f64::from(k));
        let numerator = if 2.0 * m == k {
            m * (b - m)
        } else {
            -(a + m) * (a + b + m)
        };
        let term = numerator * x / ((a + k - 1.0) * (a + k));
        (upper, lower) = (1.0 + term / upper, (1.0 + term * lower).recip());
        value *= upper * lower;
        let change = (upper * lower - 1.0).abs();
        if change.is_nan() || change < 1e-15 {
            break;
        }
    }
    value.recip()
}
