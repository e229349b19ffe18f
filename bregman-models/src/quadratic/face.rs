//! Newton steps of score matching in a few entries of K, by conjugate gradients.
//!
//! The Hessian couples two entries only if they share a row, so a product with it costs the sum
//! of the squares of the rows' lengths.

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};
use rayon::prelude::*;

const MOST_STEPS: usize = 30;
/// The share of the squared residual that may be left.
const TOLERANCE: f64 = 1e-4;
/// Added to the diagonal, as a share of it, since a row may have more entries than the data has rows.
const SHIFT: f64 = 1e-3;
/// Dense products do a smaller sum as fast, and all the columns' faster than this many steps.
const LEAST_COLUMNS: usize = 41;
const DENSE_RATIO: f64 = 40.0;

/// The free entries of K, row by row.
pub(super) struct Face {
    starts: Vec<usize>,
    /// Each entry's row and column, and the place of its mirror image.
    entries: Vec<[u32; 3]>,
}

impl Face {
    /// The face of the `free` parameters, unless it is too dense to pay.
    pub fn new(free: &[bool], d: usize) -> Option<Self> {
        let couplings = || {
            (pairs::all(d).zip(&free[2 * d..]))
                .filter(|it| *it.1)
                .map(|it| it.0)
        };
        let all = || {
            (0..d)
                .filter(|&i| free[d + i])
                .map(|i| (i, i))
                .chain(couplings())
        };
        let mut starts = vec![0; d + 1];
        for (i, j) in all() {
            starts[i + 1] += 1;
            starts[j + 1] += usize::from(i != j);
        }
        let cost: f64 = starts.iter().map(|&length| (length as f64).powi(2)).sum();
        if d < LEAST_COLUMNS || DENSE_RATIO * cost > (d as f64).powi(3) {
            return None;
        }
        (0..d).for_each(|i| starts[i + 1] += starts[i]);
        let (mut next, mut entries) = (starts.clone(), vec![[0; 3]; starts[d]]);
        for (i, j) in all() {
            let (own, mirror) = (next[i], next[j]);
            entries[own] = [i, j, mirror].map(|x| x as u32);
            entries[mirror] = [j, i, own].map(|x| x as u32);
            (next[i], next[j]) = (own + 1, mirror + 1);
        }
        Some(Self { starts, entries })
    }

    /// The row and the column of each entry.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        (self.entries.iter()).map(|&[i, j, _]| (i as usize, j as usize))
    }

    /// Solves ½(AVC + CVA) + ridge·AVA = `residual` on the face, for the diagonal `weights` A.
    pub fn solve(
        &self,
        (weights, covariance): (&[f64], &[f64]),
        ridge: f64,
        mut residual: Vec<f64>,
    ) -> Vec<f64> {
        let d = weights.len();
        let term = |i: usize, j: usize| weights[i] * covariance[j * (d + 1)];
        let (added, inverse): (Vec<f64>, Vec<f64>) = (self.places())
            .map(|(i, j)| {
                let own = 0.5 * (term(i, j) + term(j, i));
                let added = SHIFT * own + ridge * weights[i] * weights[j] + f64::from(own == 0.0);
                (added, (own + added).recip())
            })
            .unzip();
        let scaled =
            |vector: &[f64]| Vec::from_iter(vector.iter().zip(&inverse).map(|(x, by)| x * by));
        let (mut solution, mut half) = (vec![0.0; residual.len()], vec![0.0; residual.len()]);
        let mut direction = scaled(&residual);
        let mut size = dot(&direction, &residual);
        let goal = TOLERANCE * size;
        for _ in 0..MOST_STEPS {
            let product = |(&[i, j, _], out): (&[u32; 3], &mut f64)| {
                let row = self.starts[i as usize]..self.starts[i as usize + 1];
                let terms = self.entries[row.clone()].iter().zip(&direction[row]);
                let column = &covariance[j as usize * d..][..d];
                *out = 0.5
                    * weights[i as usize]
                    * terms.map(|(at, v)| v * column[at[1] as usize]).sum::<f64>();
            };
            (self.entries.par_iter().zip(&mut half).with_min_len(4096)).for_each(product);
            let entry = |(at, entry): (usize, &[u32; 3])| {
                half[at] + half[entry[2] as usize] + added[at] * direction[at]
            };
            let image = Vec::from_iter(self.entries.iter().enumerate().map(entry));
            let length = size / dot(&direction, &image);
            if !(length.is_finite() && length > 0.0) {
                break;
            }
            add_scaled(&mut solution, length, &direction);
            add_scaled(&mut residual, -length, &image);
            let mut next = scaled(&residual);
            let last = std::mem::replace(&mut size, dot(&next, &residual));
            if size <= goal {
                break;
            }
            add_scaled(&mut next, size / last, &direction);
            direction = next;
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_solves_the_dense_equations_on_its_face() {
        let d = 80;
        let covariance = Vec::from_iter(
            (0..d * d).map(|at: usize| 0.7f64.powi((at / d).abs_diff(at % d) as i32)),
        );
        let weights = Vec::from_iter((0..d).map(|i| 1.0 + 0.5 * (i as f64).sin()));
        let couplings = pairs::all(d).map(|(i, j)| j - i == 1 || (i * j) % 37 == 1);
        let free = Vec::from_iter((0..2 * d).map(|k| k != d + 3).chain(couplings));
        let face = Face::new(&free, d).unwrap();
        let right = Vec::from_iter(face.places().map(|(i, j)| ((i * j + i + j) as f64).cos()));
        let mut step = vec![0.0; d * d];
        for ((i, j), value) in
            face.places()
                .zip(face.solve((&weights, &covariance), 0.1, right.clone()))
        {
            step[i * d + j] = value;
        }
        let half = |i: usize, j: usize| {
            0.5 * weights[i] * dot(&step[i * d..][..d], &covariance[j * d..][..d])
        };
        for ((i, j), wanted) in face.places().zip(right) {
            let found = half(i, j) + half(j, i) + 0.1 * weights[i] * weights[j] * step[i * d + j];
            assert!(
                (found - wanted).abs() < 0.04,
                "{i}, {j}: {found} for {wanted}"
            );
        }
        assert!(Face::new(&vec![true; free.len()], d).is_none());
    }
}
