//! exp, log and the logistic function, in a form that vectorises inside any loop.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use super::simd;

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
/// Adding 1.5·2⁵² rounds to an integer and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// 2/k! for k = 12 down to 0.
const TWICE_EXP_SERIES: [f64; 13] = {
    let mut series = [2.0; 13];
    let mut k = 1;
    while k < 13 {
        series[12 - k] = series[13 - k] / k as f64;
        k += 1;
    }
    series
};

/// 2/(2k + 1) for k = 9 down to 0: the series of 2·atanh(s)/s in s².
const TWICE_ATANH_SERIES: [f64; 10] = {
    let mut series = [0.0; 10];
    let mut k = 0;
    while k < 10 {
        series[9 - k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    series
};

/// Branch-free elementary functions, which a loop inside [`vectorised`] applies to many lanes at once.
///
/// Their relative error is below 1e-15.
#[derive(Debug, Clone, Copy)]
pub struct Math {
    fused: bool,
}

/// The logistic function and its integral at x and −x, each to full relative precision.
#[derive(Debug, Clone, Copy)]
pub struct Sigmoid {
    /// σ(x) = 1/(1 + e⁻ˣ).
    pub value: f64,
    /// σ(−x) = 1 − σ(x).
    pub complement: f64,
    /// ln(1 + eˣ).
    pub softplus: f64,
    /// ln(1 + e⁻ˣ).
    pub softplus_of_negative: f64,
}

impl Math {
    /// For single values outside [`vectorised`].
    pub const SCALAR: Self = Self { fused: false };

    /// a·b + c, fused only where that is an instruction: elsewhere it is a slow library call.
    #[inline(always)]
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.fused {
            a.mul_add(b, c)
        } else {
            a * b + c
        }
    }

    #[inline(always)]
    fn polynomial<const N: usize>(self, x: f64, descending: [f64; N]) -> f64 {
        let mut sum = descending[0];
        for &coefficient in &descending[1..] {
            sum = self.mul_add(sum, x, coefficient);
        }
        sum
    }

    /// eˣ, and 0 below x = −708: subnormal results would slow every loop that meets them.
    #[inline(always)]
    pub fn exp(self, x: f64) -> f64 {
        let clamped = x.clamp(-708.0, 710.0);
        let rounded = self.mul_add(clamped, LOG2_E, ROUNDER);
        let k = rounded - ROUNDER;
        let rest = self.mul_add(k, -LN_2_LOW, self.mul_add(k, -LN_2_HIGH, clamped));
        // Half the power of two, because k reaches 1024.
        let half_scale = f64::from_bits(rounded.to_bits().wrapping_add(1022) << 52);
        let value = self.polynomial(rest, TWICE_EXP_SERIES) * half_scale;
        if x < -708.0 { 0.0 } else { value }
    }

    /// eˣ in single precision, to a relative 3e-7, and 0 below x = −50.
    ///
    /// The floor is high so that products of a result with small weights are not subnormal.
    #[inline(always)]
    pub fn exp_single(self, x: f32) -> f32 {
        const ROUNDER: f32 = 12_582_912.0;
        const HIGH: f32 = f32::from_bits((LN_2 as f32).to_bits() & !0xfff);
        const LOW: f32 = (LN_2 - HIGH as f64) as f32;
        let clamped = x.clamp(-50.0, 89.0);
        let rounded = self.mul_add_single(clamped, LOG2_E as f32, ROUNDER);
        let k = rounded - ROUNDER;
        let rest = self.mul_add_single(k, -LOW, self.mul_add_single(k, -HIGH, clamped));
        let mut series = TWICE_EXP_SERIES[6] as f32;
        for &coefficient in &TWICE_EXP_SERIES[7..] {
            series = self.mul_add_single(series, rest, coefficient as f32);
        }
        let value = series * f32::from_bits(rounded.to_bits().wrapping_add(126) << 23);
        if x < -50.0 { 0.0 } else { value }
    }

    #[inline(always)]
    pub(super) fn mul_add_single(self, a: f32, b: f32, c: f32) -> f32 {
        if self.fused {
            a.mul_add(b, c)
        } else {
            a * b + c
        }
    }

    /// The natural logarithm: −∞ at 0, and NaN below.
    #[inline(always)]
    pub fn ln(self, x: f64) -> f64 {
        const TWO_52: f64 = (1u64 << 52) as f64;
        let (normal, bias) = if x < f64::MIN_POSITIVE {
            (x * TWO_52, 1075.0)
        } else {
            (x, 1023.0)
        };
        // Shifting the bits puts the mantissa in [√½, √2).
        let lowest = (0.5 * SQRT_2).to_bits();
        let bits = normal.to_bits().wrapping_add(1f64.to_bits() - lowest);
        let exponent = f64::from_bits(bits >> 52 | TWO_52.to_bits()) - (TWO_52 + bias);
        let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + lowest);
        let rest = self.twice_atanh((mantissa - 1.0) / (mantissa + 1.0));
        let value = self.mul_add(exponent, LN_2_HIGH, self.mul_add(exponent, LN_2_LOW, rest));
        let edge = if x == 0.0 {
            f64::NEG_INFINITY
        } else {
            f64::NAN
        };
        let value = if x > 0.0 { value } else { edge };
        if x == f64::INFINITY { x } else { value }
    }

    /// ln((1 + s)/(1 − s)) for |s| ≤ 0.172.
    #[inline(always)]
    fn twice_atanh(self, s: f64) -> f64 {
        // The floor keeps the square from becoming subnormal.
        let floored = if s.abs() > 1e-100 { s } else { 0.0 };
        s * self.polynomial(floored * floored, TWICE_ATANH_SERIES)
    }

    /// Writes ln(1 + e⁻ˣ) and σ(−x) for each x, in single precision.
    ///
    /// In one loop each vector would wait on its own long chain of operations.
    #[inline(always)]
    pub(crate) fn logistic_losses_single(self, xs: &[f32], losses: &mut [f32], misses: &mut [f32]) {
        for (&x, small) in xs.iter().zip(&mut *misses) {
            *small = self.exp_single(-x.abs());
        }
        for ((&x, s), miss) in xs.iter().zip(&mut *losses).zip(misses) {
            let small = *miss;
            let inverse = 1.0 / ((1.0 + small) * (2.0 + small));
            *s = small * (1.0 + small) * inverse;
            *miss = (2.0 + small) * inverse * if x > 0.0 { small } else { 1.0 };
        }
        for (&x, loss) in xs.iter().zip(losses) {
            // The floor keeps the square from becoming subnormal.
            let floored = if *loss > 1e-10 { *loss } else { 0.0 };
            let mut series = TWICE_ATANH_SERIES[3] as f32;
            for &coefficient in &TWICE_ATANH_SERIES[4..] {
                series = self.mul_add_single(series, floored * floored, coefficient as f32);
            }
            *loss = *loss * series - if x > 0.0 { 0.0 } else { x };
        }
    }

    /// The logistic function and softplus of ±x, from one exponential and one division.
    #[inline(always)]
    pub fn sigmoid(self, x: f64) -> Sigmoid {
        let small = self.exp(-x.abs());
        let halved = small > SQRT_2 - 1.0;
        let (top, bottom, offset) = if halved {
            (small - 1.0, small + 3.0, LN_2)
        } else {
            (small, small + 2.0, 0.0)
        };
        let inverse = 1.0 / ((1.0 + small) * bottom);
        let ln_1p = self.twice_atanh(top * (1.0 + small) * inverse) + offset;
        let (high, low) = (bottom * inverse, small * (bottom * inverse));
        let positive = x > 0.0;
        Sigmoid {
            value: if positive { high } else { low },
            complement: if positive { low } else { high },
            softplus: ln_1p + if positive { x } else { 0.0 },
            softplus_of_negative: ln_1p - if positive { 0.0 } else { x },
        }
    }
}

/// Runs `work` compiled for the widest vector instructions that the processor has.
///
/// Mark the closure and everything it calls `#[inline(always)]`, and loop with `for`: code that
/// is not inlined gets neither vectors nor a fast [`Math::mul_add`].
#[inline]
pub fn vectorised<R>(work: impl FnOnce(Math) -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce(Math) -> R> pulp::WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> R {
            (self.0)(Math {
                fused: !S::IS_SCALAR,
            })
        }
    }

    simd::arch().dispatch(Work(work))
}
