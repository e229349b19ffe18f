//! Vectorised exp and log, on the widest instructions that the processor has.
//!
//! The environment variable `BREGMAN_SIMD` (`avx2` or `scalar`) selects narrower ones, for testing
//! and benchmarks. It is read once.
//!
//! ```
//! use bregman_core::math;
//!
//! let mut values = [0.0, 1.0, -700.0];
//! math::exp(&mut values);
//! math::ln(&mut values);
//! assert!((values[2] + 700.0).abs() < 1e-12);
//! ```

use crate::kernel::elementary::vectorised;

/// Replaces each value by its exponential, which is 0 below −708.
pub fn exp(values: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |math| {
            for value in values {
                *value = math.exp(*value);
            }
        },
    );
}

/// Replaces each value by its natural logarithm: −∞ at 0, and NaN below.
pub fn ln(values: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |math| {
            for value in values {
                *value = math.ln(*value);
            }
        },
    );
}

/// ln Σ eˣ without overflow; −∞ if there are no values.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if largest.is_finite() { largest } else { 0.0 };
    let mut total = 0.0;
    let mut terms = [0.0; 64];
    for chunk in values.chunks(terms.len()) {
        let terms = &mut terms[..chunk.len()];
        terms
            .iter_mut()
            .zip(chunk)
            .for_each(|(term, value)| *term = value - shift);
        exp(terms);
        total += terms.iter().sum::<f64>();
    }
    shift + total.ln()
}
