//! The choice of instruction set, aligned storage, and vector arithmetic.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use pulp::{Arch, Simd, WithSimd};

/// The widest instruction set that the processor has and `BREGMAN_SIMD` allows.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> =
        LazyLock::new(|| match std::env::var("BREGMAN_SIMD").as_deref() {
            Ok("scalar") => Arch::Scalar,
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
            _ => Arch::new(),
        });
    *ARCH
}

/// A slice that starts on a cache line, so that no vector load straddles two.
#[derive(Debug)]
pub struct Aligned<T = f64> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let slack = 64 / size_of::<T>();
        let storage = vec![T::default(); len + slack];
        let start = storage.as_ptr().align_offset(64).min(slack);
        Self {
            storage,
            start,
            len,
        }
    }
}

impl<T: Copy + Default> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len);
        copy.copy_from_slice(self);
        copy
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}

/// The inner product of two slices of one length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);

    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            // Four running sums hide the latency of an addition.
            let mut sums = [simd.splat_f64s(0.0); 4];
            let (a, _) = S::as_simd_f64s(self.0).0.as_chunks::<4>();
            let (b, _) = S::as_simd_f64s(self.1).0.as_chunks::<4>();
            for (a, b) in a.iter().zip(b) {
                for k in 0..4 {
                    sums[k] = simd.mul_add_e_f64s(a[k], b[k], sums[k]);
                }
            }
            let pairs = (
                simd.add_f64s(sums[0], sums[1]),
                simd.add_f64s(sums[2], sums[3]),
            );
            let mut total = simd.reduce_sum_f64s(simd.add_f64s(pairs.0, pairs.1));
            let done = a.len() * 4 * S::F64_LANES;
            for (a, b) in self.0[done..].iter().zip(&self.1[done..]) {
                total += a * b;
            }
            total
        }
    }

    arch().dispatch(Dot(a, b))
}

/// Adds `scale` times `terms` to `sums`.
pub fn add_scaled(sums: &mut [f64], scale: f64, terms: &[f64]) {
    arch().dispatch(
        #[inline(always)]
        || {
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += scale * term;
            }
        },
    );
}

/// The largest absolute value: 0 if there are none, and NaN if any is NaN.
pub fn largest_magnitude(values: &[f64]) -> f64 {
    // Magnitudes order like their bits, with NaN above infinity, and integer maxima vectorise.
    f64::from_bits(arch().dispatch(
        #[inline(always)]
        || {
            let mut largest = 0;
            for value in values {
                largest = value.abs().to_bits().max(largest);
            }
            largest
        },
    ))
}
