use pulp::{Simd, WithSimd};

use super::product::{Needed, Product};
use super::tiling::TILE;
use crate::kernel::float::{Float, vectors, vectors_mut};
use crate::kernel::simd::Aligned;

/// The rows of the table that one look-up covers.
const GROUP: usize = 4;

/// The sum of each subset of a group of rows. For one cache line of a whole table that is 16 kB.
type Subsets<Line> = [Line; 1 << GROUP];

/// A product that looks up the sum of the rows for each four bits of a mask, a cache line of the
/// rows at a time (the method of the four Russians).
pub(super) struct Lookup<'a, T>(pub Product<'a, T>);

impl<T: Float> WithSimd for Lookup<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match 64 / size_of::<T::Vector<S>>() {
            1 => self.run::<S, 1>(simd),
            2 => self.run::<S, 2>(simd),
            4 => self.run::<S, 4>(simd),
            8 => self.run::<S, 8>(simd),
            _ => self.run::<S, 16>(simd),
        }
    }
}

impl<T: Float> Lookup<'_, T> {
    /// Roughly the cycles that it takes: one for each line added, and two for each one stored.
    pub fn cost(product: &Product<'_, T>) -> usize {
        let cost = |Needed { table_rows, masks }| {
            let groups = table_rows.div_ceil(GROUP);
            masks * (groups + 4) + groups * (2 << GROUP)
        };
        let lines = (0..product.lines()).map(|line| cost(product.needed_by(line)));
        // The subsets are zeroed first.
        2 * (TILE / GROUP) * (1 << GROUP) + lines.sum::<usize>()
    }

    /// A cache line is `N` vectors.
    #[inline(always)]
    fn run<S: Simd, const N: usize>(self, simd: S) {
        let (product, zeros) = (self.0, [T::splat(simd, 0.0); N]);
        let mut storage = Aligned::<T>::zeros((TILE / GROUP) * (1 << GROUP) * Product::<T>::LINE);
        let subsets: &mut [Subsets<_>] = vectors_mut::<T, S>(&mut storage)
            .as_chunks_mut::<N>()
            .0
            .as_chunks_mut()
            .0;
        let (lines, table) = (
            product.lines(),
            vectors::<T, S>(product.table).as_chunks::<N>().0,
        );
        for line in 0..lines {
            let Needed { table_rows, masks } = product.needed_by(line);
            // Later lines need no fewer groups, so those past the last are still zero.
            for (group, sums) in subsets[..table_rows.div_ceil(GROUP)].iter_mut().enumerate() {
                let mut found = [zeros; 1 << GROUP];
                for bit in 0..GROUP {
                    let row = *table
                        .get((GROUP * group + bit) * lines + line)
                        .unwrap_or(&zeros);
                    for lower in 0..1 << bit {
                        found[1 << bit | lower] = plus::<T, S, N>(simd, found[lower], row);
                    }
                }
                sums[1..].copy_from_slice(&found[1..]);
            }
            let out = vectors_mut::<T, S>(product.out).as_chunks_mut::<N>().0;
            let rows = product.masks[..masks]
                .iter()
                .zip(out.chunks_exact_mut(lines));
            match table_rows.div_ceil(2 * GROUP) {
                1 => add::<T, S, N, 1>(simd, subsets, rows, line),
                2 => add::<T, S, N, 2>(simd, subsets, rows, line),
                3 => add::<T, S, N, 3>(simd, subsets, rows, line),
                4 => add::<T, S, N, 4>(simd, subsets, rows, line),
                5 => add::<T, S, N, 5>(simd, subsets, rows, line),
                6 => add::<T, S, N, 6>(simd, subsets, rows, line),
                7 => add::<T, S, N, 7>(simd, subsets, rows, line),
                _ => add::<T, S, N, 8>(simd, subsets, rows, line),
            }
        }
    }
}

/// Adds to one `line` of each row the sums that the first `BYTES` of its mask name.
#[inline(always)]
fn add<'a, T: Float, S: Simd, const N: usize, const BYTES: usize>(
    simd: S,
    subsets: &[Subsets<[T::Vector<S>; N]>],
    rows: impl Iterator<Item = (&'a u64, &'a mut [[T::Vector<S>; N]])>,
    line: usize,
) {
    let subsets = &subsets[..2 * BYTES];
    for (&mask, out) in rows {
        let sum = |group: usize| subsets[group][(mask >> (GROUP * group)) as usize % (1 << GROUP)];
        let (mut low, mut high) = (plus::<T, S, N>(simd, out[line], sum(0)), sum(1));
        for byte in 1..BYTES {
            low = plus::<T, S, N>(simd, low, sum(2 * byte));
            high = plus::<T, S, N>(simd, high, sum(2 * byte + 1));
        }
        out[line] = plus::<T, S, N>(simd, low, high);
    }
}

#[inline(always)]
fn plus<T: Float, S: Simd, const N: usize>(
    simd: S,
    mut a: [T::Vector<S>; N],
    b: [T::Vector<S>; N],
) -> [T::Vector<S>; N] {
    for k in 0..N {
        a[k] = T::plus(simd, a[k], b[k]);
    }
    a
}
