//! Quantiles of the normal law, and factors of small covariance matrices.

use std::f64::consts::{SQRT_2, TAU};

use bregman_core::kernel::simd::dot;

/// Past this many deviations a normal tail is taken as an exponential one.
const FAR: f64 = 25.0;
/// Below this share of its diagonal entry, a pivot is rounding.
const LEAST_PIVOT: f64 = 1e-13;

fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / SQRT_2)
}

/// The z that a standard normal exceeds with probability `tail`.
pub(super) fn quantile(tail: f64) -> f64 {
    let smaller = tail.min(1.0 - tail).max(1e-300);
    // Formula 26.2.23 of Abramowitz and Stegun, and then one step of Halley's method.
    let t = (-2.0 * smaller.ln()).sqrt();
    let z = t
        - (2.515517 + t * (0.802853 + t * 0.010328))
            / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    let step = (upper_tail(z) - smaller) * TAU.sqrt() * (0.5 * z * z).exp();
    (z + step / (1.0 - 0.5 * z * step)).copysign(0.5 - tail)
}

/// The value that a normal variable exceeds with probability `tail`, given that it is positive.
pub(super) fn positive_quantile(mean: f64, deviation: f64, tail: f64) -> f64 {
    let edge = -mean / deviation;
    let excess = match edge > FAR {
        true => -tail.ln() / edge,
        false => quantile(tail * upper_tail(edge)) - edge,
    };
    deviation * excess.max(0.0)
}

/// Overwrites a positive semi-definite n×n matrix by the lower triangular L of its form LLᵀ.
///
/// Returns whether it is definite. A column that earlier ones determine is zero in L.
pub(super) fn factorise(matrix: &mut [f64], n: usize) -> bool {
    let mut definite = true;
    for i in 0..n {
        let (earlier, rest) = matrix.split_at_mut(i * n);
        let row = &mut rest[..n];
        for (j, other) in earlier.chunks(n).enumerate() {
            let left = row[j] - dot(&row[..j], &other[..j]);
            row[j] = if other[j] > 0.0 { left / other[j] } else { 0.0 };
        }
        let pivot = row[i] - dot(&row[..i], &row[..i]);
        let usable = pivot > LEAST_PIVOT * row[i].abs();
        row[i] = if usable { pivot.sqrt() } else { 0.0 };
        row[i + 1..].fill(0.0);
        definite &= usable;
    }
    definite
}

/// The R with RRᵀ the inverse of an n×n matrix; `None` unless that is positive definite.
pub(super) fn inverse_root(mut matrix: Vec<f64>, n: usize) -> Option<Vec<f64>> {
    factorise(&mut matrix, n).then_some(())?;
    // Row k of R is column k of L⁻¹.
    let mut root = vec![0.0; n * n];
    for (k, row) in root.chunks_mut(n.max(1)).enumerate() {
        for i in k..n {
            let known = dot(&matrix[i * n + k..i * n + i], &row[k..i]);
            row[i] = (f64::from(i == k) - known) / matrix[i * (n + 1)];
        }
    }
    Some(root)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn quantiles_match_tables_and_the_tail_on_both_sides_of_its_far_end() {
        assert_relative_eq!(quantile(0.025), 1.959963985, epsilon = 1e-8);
        assert_relative_eq!(quantile(0.999), -3.090232306, epsilon = 1e-8);
        for edge in [-3.0, 0.0, 6.0, FAR - 0.1, FAR + 0.1] {
            let excess = positive_quantile(-2.0 * edge, 2.0, 0.3) / 2.0;
            let tail = upper_tail(edge + excess) / upper_tail(edge);
            assert_relative_eq!(tail, 0.3, epsilon = 2e-3);
        }
    }
}
