use pulp::{Simd, WithSimd};

use super::product::Product;
use super::tiling::TILE;
use crate::kernel::float::{Float, vectors, vectors_mut};

/// A product that adds up the rows at each mask's ones, or at its zeros if those are fewer.
pub(super) struct Selection<'a, T>(pub Product<'a, T>);

impl<T: Float> WithSimd for Selection<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let count = self.0.width / T::lanes::<S>();
        for first in (0..count).step_by(8) {
            match count - first {
                1 => self.add::<S, 1>(simd, first),
                2 => self.add::<S, 2>(simd, first),
                3 => self.add::<S, 3>(simd, first),
                4 => self.add::<S, 4>(simd, first),
                5 => self.add::<S, 5>(simd, first),
                6 => self.add::<S, 6>(simd, first),
                7 => self.add::<S, 7>(simd, first),
                _ => self.add::<S, 8>(simd, first),
            }
        }
    }
}

impl<T: Float> Selection<'_, T> {
    /// Roughly the cycles that it takes: one for each line added, and a missed branch for each mask.
    #[inline(always)]
    pub fn cost(product: &Product<'_, T>) -> usize {
        let (rows, mut picks) = (product.table_rows() as u64, 0);
        for mask in product.masks {
            let ones = u64::from(mask.count_ones());
            picks += ones.min(rows.saturating_sub(ones));
        }
        (picks as usize + 2 * product.masks.len()) * product.lines() + 16 * product.masks.len()
    }

    /// Handles `N` vectors of each row, from the `first`, with the running sums in registers.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, simd: S, first: usize) {
        let stride = self.0.width / T::lanes::<S>();
        let table_rows = (self.0.table.len() / self.0.width) as u32;
        let every_row = u64::MAX >> (64 - table_rows);
        let zeros = [T::splat(simd, 0.0); N];
        // No bounds checks are needed on this, and an exhausted mask picks the zeros at its end.
        let mut rows = [&zeros; TILE + 1];
        let mut total = zeros;
        for (slot, row) in rows
            .iter_mut()
            .zip(vectors::<T, S>(self.0.table).chunks_exact(stride))
        {
            *slot = row[first..].first_chunk().unwrap_or(&zeros);
            for k in 0..N {
                total[k] = T::plus(simd, total[k], slot[k]);
            }
        }
        let signs = [T::splat(simd, 1.0), T::splat(simd, -1.0)];
        let out = vectors_mut::<T, S>(self.0.out).chunks_exact_mut(stride);
        for (&mask, out) in self.0.masks.iter().zip(out) {
            // Where ones are the majority, take the rows at the zeros away from the total.
            let dense = usize::from(2 * mask.count_ones() > table_rows);
            let mut mask = mask ^ (every_row * dense as u64);
            let (start, sign) = ([&zeros, &total][dense], signs[dense]);
            let out = &mut out[first..][..N];
            let mut sums = zeros;
            for k in 0..N {
                sums[k] = T::plus(simd, out[k], start[k]);
            }
            while mask != 0 {
                let mut row = *rows[mask.trailing_zeros() as usize];
                mask &= mask - 1;
                // Few sums would each wait on their last addition, so they take two rows at once.
                if N <= 5 {
                    let next = rows[mask.trailing_zeros() as usize];
                    mask &= mask.wrapping_sub(1);
                    for k in 0..N {
                        row[k] = T::plus(simd, row[k], next[k]);
                    }
                }
                for k in 0..N {
                    sums[k] = T::mul_add(simd, sign, row[k], sums[k]);
                }
            }
            out.copy_from_slice(&sums);
        }
    }
}
