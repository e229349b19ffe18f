//! Bregman divergences between two functions f and g, known at points that have weights μ.
//!
//! The divergence D(f, g) differs from the *objective* L(g) by Σ μΨ(f), which does not depend on
//! g. The objective is linear in f, so a sample can stand in for it: every estimator starts there.
//!
//! | | scalar functions | vector functions |
//! | --- | --- | --- |
//! | D, Eq. 3 | [`separable`] | [`vector_separable`] |
//! | L, Eq. 4 and 6 | [`objective`] | [`vector_objective`] |
//!
//! ```
//! use bregman_core::divergence;
//! use bregman_core::generator::Squared;
//!
//! let (f, g, weights) = ([1.0, 4.0], [2.0, 2.0], [1.0, 0.5]);
//! assert_eq!(divergence::separable(&Squared, &f, &g, &weights)?, 1.5);
//! let at_f = divergence::objective(&Squared, &f, &f, &weights)?;
//! assert_eq!(divergence::objective(&Squared, &f, &g, &weights)? - at_f, 1.5);
//! # Ok::<(), bregman_core::Error>(())
//! ```

use std::ops::Range;

use crate::generator::Generator;
use crate::generator::vector::{VectorGenerator, check_pair};
use crate::{Error, check};

/// Σ μ·d(f, g) (Eq. 3).
///
/// # Errors
/// Like every function here, if the lengths disagree, a weight is negative or not finite, or a
/// value is outside the generator's domain. Only f may lie on the domain's boundary.
pub fn separable(
    generator: &dyn Generator,
    f: &[f64],
    g: &[f64],
    weights: &[f64],
) -> Result<f64, Error> {
    weighted_sum(&generator.domain(), 1, f, g, weights, |f, g| {
        Ok(generator.divergence(f[0], g[0]))
    })
}

/// Σ μ·(S₀(g) − S₁(g)·f) (Eq. 6).
///
/// # Errors
/// As for [`separable`].
pub fn objective(
    generator: &dyn Generator,
    f: &[f64],
    g: &[f64],
    weights: &[f64],
) -> Result<f64, Error> {
    weighted_sum(&generator.domain(), 1, f, g, weights, |f, g| {
        Ok(generator.s0(g[0]) - generator.s1(g[0]) * f[0])
    })
}

/// Σ μ·d(f, g) (Eq. 3), where f and g hold one row of `columns` values for each weight.
///
/// # Errors
/// As for [`separable`].
pub fn vector_separable(
    generator: &dyn VectorGenerator,
    columns: usize,
    f: &[f64],
    g: &[f64],
    weights: &[f64],
) -> Result<f64, Error> {
    weighted_sum(&generator.domain(), columns, f, g, weights, |f, g| {
        generator.divergence(f, g)
    })
}

/// Σ μ·(∇Ψ(g)·(g − f) − Ψ(g)) (Eq. 4), where f and g hold one row of `columns` values for each
/// weight.
///
/// # Errors
/// As for [`separable`].
pub fn vector_objective(
    generator: &dyn VectorGenerator,
    columns: usize,
    f: &[f64],
    g: &[f64],
    weights: &[f64],
) -> Result<f64, Error> {
    let (mut psi, mut gradient) = ([0.0], Vec::new());
    weighted_sum(&generator.domain(), columns, f, g, weights, |f, g| {
        gradient.resize(columns, 0.0);
        generator.psi(columns, g, &mut psi);
        generator.gradient(columns, g, &mut gradient);
        let steps = gradient.iter().zip(f).zip(g);
        Ok(steps.map(|((slope, f), g)| slope * (g - f)).sum::<f64>() - psi[0])
    })
}

/// Checks the arguments and sums a term over the rows. A row of weight zero does not count.
fn weighted_sum(
    domain: &Range<f64>,
    columns: usize,
    f: &[f64],
    g: &[f64],
    weights: &[f64],
    mut term: impl FnMut(&[f64], &[f64]) -> Result<f64, Error>,
) -> Result<f64, Error> {
    check_pair(domain, f, g)?;
    check::length(
        "values for these weights",
        weights.len().saturating_mul(columns),
        f.len(),
    )?;
    let usable = |weight: f64| weight.is_finite() && weight >= 0.0;
    check::entries("weights", weights, "finite and not negative", usable)?;
    let rows = f
        .chunks_exact(columns)
        .zip(g.chunks_exact(columns))
        .zip(weights);
    rows.filter(|(_, weight)| **weight > 0.0)
        .map(|((f, g), weight)| Ok(weight * term(f, g)?))
        .sum()
}
