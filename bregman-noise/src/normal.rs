//! Standard normal numbers in bulk, by the Box-Muller transform, which unlike the ziggurat has no
//! branch to stop it vectorising.

use std::f64::consts::PI;

use bregman_core::Stream;
use bregman_core::kernel::elementary::vectorised;
use bregman_core::rand::Rng;

const PAIRS: usize = 128;

/// The coefficients of x²ᵏ in cos x and in (sin x)/x, for k = 10 down to 0.
const COS_AND_SINC: [(f64, f64); 11] = {
    let mut series = [(1.0, 1.0); 11];
    let mut k = 1;
    while k < 11 {
        let cos = -series[11 - k].1 / (2 * k) as f64;
        series[10 - k] = (cos, cos / (2 * k + 1) as f64);
        k += 1;
    }
    series
};

/// The middle of one of 2⁵² equal parts of (0, 1).
#[inline(always)]
fn uniform(bytes: [u8; 8]) -> f64 {
    f64::from_bits(u64::from_le_bytes(bytes) >> 12 | 1f64.to_bits()) - (1.0 - 0.5 * f64::EPSILON)
}

/// Overwrites `values` with independent standard normal numbers.
pub(crate) fn fill_normal(rng: &mut Stream, values: &mut [f64]) {
    let (mut words, mut normals) = ([[0; 8]; 2 * PAIRS], [0.0; 2 * PAIRS]);
    for values in values.chunks_mut(2 * PAIRS) {
        let pairs = values.len().div_ceil(2);
        rng.fill_bytes(words[..2 * pairs].as_flattened_mut());
        let (radii, angles) = words.split_at(pairs);
        let (xs, ys) = normals.split_at_mut(pairs);
        vectorised(
            #[inline(always)]
            |math| {
                for ((&radius, &angle), (x, y)) in
                    radii.iter().zip(angles).zip(xs.iter_mut().zip(ys))
                {
                    let radius = (-2.0 * math.ln(uniform(radius))).sqrt();
                    // Half the angle, on which the series converge to rounding error.
                    let half = PI * (uniform(angle) - 0.5);
                    let (mut cos, mut sinc) = (0.0, 0.0);
                    for (cos_term, sinc_term) in &COS_AND_SINC {
                        cos = math.mul_add(cos, half * half, *cos_term);
                        sinc = math.mul_add(sinc, half * half, *sinc_term);
                    }
                    let sin = half * sinc;
                    (*x, *y) = (radius * (cos - sin) * (cos + sin), 2.0 * radius * sin * cos);
                }
            },
        );
        values.copy_from_slice(&normals[..values.len()]);
    }
}

#[cfg(test)]
mod tests {
    use bregman_core::stream;

    use super::*;

    #[test]
    fn the_series_agree_with_the_standard_library() {
        for seed in 0..1000 {
            let (mut found, mut words) = ([0.0; 2], [[0; 8]; 2]);
            fill_normal(&mut stream(seed, "test", 0), &mut found);
            stream(seed, "test", 0).fill_bytes(words.as_flattened_mut());
            let radius = (-2.0 * uniform(words[0]).ln()).sqrt();
            let (sin, cos) = (2.0 * PI * (uniform(words[1]) - 0.5)).sin_cos();
            approx::assert_abs_diff_eq!(
                found[..],
                [radius * cos, radius * sin][..],
                epsilon = 1e-14
            );
        }
    }
}
