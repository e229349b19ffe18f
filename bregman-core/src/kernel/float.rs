//! Vectors of either precision, for loops that are written once for both.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

use super::elementary::Math;

/// `f32` or `f64`, with the operations that the vector loops need on numbers and on vectors.
pub trait Float:
    Pod
    + Default
    + PartialOrd
    + Send
    + Sync
    + From<u8>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// As many as fill a register.
    type Vector<S: Simd>: Pod;

    /// The nearest value.
    fn narrow(value: f64) -> Self;

    /// The exponential, as [`Math`] computes it.
    fn exp(self, math: Math) -> Self;

    /// Adds a·b, as [`Math`] does.
    fn add_product(self, math: Math, a: Self, b: Self) -> Self;

    /// The absolute value.
    fn abs(self) -> Self;

    /// A value in every lane.
    fn splat<S: Simd>(simd: S, value: f64) -> Self::Vector<S>;

    /// a + b.
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;

    /// a·b + c.
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;

    /// The sum of the lanes.
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> f64;

    /// For the `k`th vector of a row of 64: `one` where `mask` has ones, and `zero` elsewhere.
    fn select<S: Simd>(
        simd: S,
        mask: u64,
        k: usize,
        one: Self::Vector<S>,
        zero: Self::Vector<S>,
    ) -> Self::Vector<S>;

    /// The lanes in a vector.
    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }
}

macro_rules! float {
    ($float:ty, $exp:ident $fused:ident, $bits:ty, $vector:ident: $splat:ident $add:ident $mul_add:ident $total:ident $select:ident,
     $as_bits:ident $splat_bits:ident $and:ident $equal:ident) => {
        impl Float for $float {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn exp(self, math: Math) -> Self {
                math.$exp(self)
            }

            #[inline(always)]
            fn add_product(self, math: Math, a: Self, b: Self) -> Self {
                math.$fused(a, b, self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: f64) -> S::$vector {
                simd.$splat(value as Self)
            }

            #[inline(always)]
            fn plus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> f64 {
                simd.$total(vector).into()
            }

            #[inline(always)]
            fn select<S: Simd>(
                simd: S,
                mask: u64,
                k: usize,
                one: S::$vector,
                zero: S::$vector,
            ) -> S::$vector {
                const LANE_BITS: [$bits; 16] = [
                    1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768,
                ];
                let bits = S::$as_bits(&LANE_BITS).0[0];
                let mask = simd.$splat_bits((mask >> (k * Self::lanes::<S>())) as $bits);
                simd.$select(simd.$equal(simd.$and(mask, bits), bits), one, zero)
            }
        }
    };
}

float!(f64, exp mul_add, u64, f64s: splat_f64s add_f64s mul_add_e_f64s reduce_sum_f64s select_f64s,
    as_simd_u64s splat_u64s and_u64s equal_u64s);
float!(f32, exp_single mul_add_single, u32, f32s: splat_f32s add_f32s mul_add_e_f32s reduce_sum_f32s select_f32s,
    as_simd_u32s splat_u32s and_u32s equal_u32s);

/// Cells as vectors. Their number must be a whole number of cache lines.
#[inline(always)]
pub fn vectors<T: Float, S: Simd>(cells: &[T]) -> &[T::Vector<S>] {
    bytemuck::cast_slice(cells)
}

/// As [`vectors`], to change.
#[inline(always)]
pub fn vectors_mut<T: Float, S: Simd>(cells: &mut [T]) -> &mut [T::Vector<S>] {
    bytemuck::cast_slice_mut(cells)
}
