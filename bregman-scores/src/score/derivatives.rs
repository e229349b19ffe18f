use std::ops::Range;

use bregman_core::kernel::simd::add_scaled;
use bregman_core::{Rows, check};
use bregman_tensor::SymmetricTensor;

use super::power_sums::sum_blocks;
use super::traits::{Score, check_sum};
use crate::error::Error;

/// The score of any smooth density, from the derivatives of ln p, by the recursion
/// S_m = −S_(m−1) ⊗ ∇ln p − ∇S_(m−1).
///
/// It works a row at a time in buffers that it reuses, so it is much slower than the closed forms.
///
/// ```
/// use bregman_scores::{DerivativeScore, Score};
///
/// // ln p = −cosh x, summed over the coordinates: only the diagonals are not zero.
/// let score = DerivativeScore::new(2, |x: &[f64], order: usize, out: &mut [f64]| {
///     let last = out.len() - 1;
///     for (at, x) in [(0, x[0]), (last, x[1])] {
///         out[at] = if order % 2 == 1 { -x.sinh() } else { -x.cosh() };
///     }
/// });
/// assert_eq!(score.at(&[0.0, 0.0], 2)?.packed(), [-1.0, 0.0, -1.0]);
/// # Ok::<(), bregman_scores::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DerivativeScore<F> {
    dim: usize,
    derivative: F,
}

impl<F: Fn(&[f64], usize, &mut [f64]) + Send + Sync> DerivativeScore<F> {
    /// `derivative(x, k, out)` writes ∇^k ln p(x) over the dim^k zeros of `out`, row-major.
    pub fn new(dim: usize, derivative: F) -> Self {
        Self { dim, derivative }
    }
}

/// The recursion with its derivative carried out by Leibniz's rule: an entry of S_m sums, over the
/// subsets of its indices that hold the first, (−1)^k ∇^k ln p on the subset times S on the rest.
struct Recursion {
    /// Where each order, from 0, lies among the dense derivatives and among the packed scores.
    derivatives: Vec<Range<usize>>,
    scores: Vec<Range<usize>>,
    /// For each order from 1, the two positions of each term of each entry.
    terms: Vec<Vec<(usize, usize)>>,
}

impl Recursion {
    fn new(dim: usize, order: usize) -> Result<Self, Error> {
        check::allocation::<[f64; 2]>("derivatives of ln p", &vec![dim; order])?;
        let shapes = (0..=order)
            .map(|k| Ok(SymmetricTensor::zeros(dim, k)?))
            .collect::<Result<Vec<_>, Error>>()?;
        let derivatives = end_to_end((0..=order).map(|k| dim.pow(k as u32)));
        let scores = end_to_end(shapes.iter().map(|shape| shape.packed().len()));
        let mut terms = vec![Vec::new(); order];
        for (m, terms) in (1..).zip(&mut terms) {
            SymmetricTensor::from_fn(dim, m, |index| {
                for subset in (1..1_usize << m).step_by(2) {
                    let part = |side: usize| {
                        (0..m)
                            .filter(move |p| subset >> p & 1 == side)
                            .map(|p| index[p])
                    };
                    let rest: Vec<usize> = part(0).collect();
                    let dense =
                        derivatives[m - rest.len()].start + part(1).fold(0, |at, i| at * dim + i);
                    let packed = scores[rest.len()].start
                        + shapes[rest.len()].position(&rest).unwrap_or_default();
                    terms.push((dense, packed));
                }
                0.0
            })?;
        }
        Ok(Self {
            derivatives,
            scores,
            terms,
        })
    }

    /// Fills `scores`, whose first entry is S_0, from the signed derivatives.
    fn run(&self, derivatives: &[f64], scores: &mut [f64]) {
        for (lower, terms) in self.terms.iter().enumerate() {
            for (at, terms) in self.scores[lower + 1]
                .clone()
                .zip(terms.chunks_exact(1 << lower))
            {
                scores[at] = terms
                    .iter()
                    .map(|&(dense, packed)| derivatives[dense] * scores[packed])
                    .sum();
            }
        }
    }
}

fn end_to_end(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths
        .scan(0, |end, length| {
            Some(std::mem::replace(end, *end + length)..*end)
        })
        .collect()
}

impl<F: Fn(&[f64], usize, &mut [f64]) + Send + Sync> Score for DerivativeScore<F> {
    fn dim(&self) -> usize {
        self.dim
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        check_sum(self.dim, rows, coefficients, order)?;
        let recursion = Recursion::new(self.dim, order)?;
        let len = recursion.scores[order].end;
        let sums = sum_blocks(rows.len(), 0, len, |range, _, sums| {
            let (mut derivatives, mut scores) =
                (vec![0.0; recursion.derivatives[order].end], vec![1.0; len]);
            for (x, &coefficient) in rows
                .block(range.clone())
                .real_rows()
                .zip(&coefficients[range])
            {
                derivatives.fill(0.0);
                for k in 1..=order {
                    let out = &mut derivatives[recursion.derivatives[k].clone()];
                    (self.derivative)(x, k, out);
                    if k % 2 == 1 {
                        out.iter_mut().for_each(|value| *value = -*value);
                    }
                }
                recursion.run(&derivatives, &mut scores);
                add_scaled(sums, coefficient, &scores);
            }
        });
        let tensor = |m: usize| {
            Ok(SymmetricTensor::from_packed(
                self.dim,
                m,
                &sums[recursion.scores[m].clone()],
            )?)
        };
        (1..=order).map(tensor).collect()
    }
}
