//! With g = −∇ln p and h_k = (−1)^k f^(k) for each expert, the recursion unrolls to
//!
//! S_2 = g² + h₂b², S_3 = g³ + 3h₂b²g + h₃b³, S_4 = g⁴ + 6h₂b²g² + 4h₃b³g + h₄b⁴ + 3(h₂b²)²,
//!
//! symmetrised, summed over the experts, and with the Gaussian term's curvature still to add. The
//! filters b are the same in every row, so only powers of g need summing.

use std::fmt;
use std::sync::Arc;

use bregman_core::kernel::linalg::{add_product, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::{Rows, check};
use bregman_tensor::SymmetricTensor;
use bregman_tensor::faer::Mat;

use super::hermite::with_curvature;
use super::power_sums::{Plan, sum_blocks};
use super::traits::{MAX_ORDER, Score, check_sum};
use crate::error::Error;

/// The score of a product of experts, ln p = Σ_e f(b_e·x + a_e) − ½xᵀKx + ηᵀx.
///
/// With softplus experts this is a tied-weight denoising autoencoder's score, and its higher orders.
///
/// ```
/// use bregman_scores::{ExpertScore, Score};
///
/// // ln p = −x⁴/4
/// let score = ExpertScore::new(vec![1.0], vec![0.0], |t| [-t.powi(3), -3.0 * t * t, -6.0 * t, -6.0])?;
/// assert_eq!(score.at(&[2.0], 2)?.packed(), [52.0]); // x⁶ − 3x²
/// # Ok::<(), bregman_scores::Error>(())
/// ```
#[derive(Clone)]
pub struct ExpertScore {
    filters: Vec<f64>,
    offsets: Vec<f64>,
    precision: Vec<f64>,
    linear: Vec<f64>,
    derivatives: Arc<dyn Fn(f64) -> [f64; MAX_ORDER] + Send + Sync>,
}

impl fmt::Debug for ExpertScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExpertScore")
            .field("dim", &self.dim())
            .field("experts", &self.offsets.len())
            .finish_non_exhaustive()
    }
}

impl ExpertScore {
    /// Experts alone: a row of `filters` and an offset for each, and the first four derivatives of f.
    ///
    /// # Errors
    /// If the sizes disagree, or a number is not finite.
    pub fn new(
        filters: Vec<f64>,
        offsets: Vec<f64>,
        derivatives: impl Fn(f64) -> [f64; MAX_ORDER] + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let experts = check::at_least("the number of experts", offsets.len(), 1)?;
        let dim = check::at_least("the length of a filter", filters.len() / experts, 1)?;
        check::length("entries in the filters", experts * dim, filters.len())?;
        check::all_finite("filters", &filters)?;
        check::all_finite("offsets", &offsets)?;
        let precision = vec![0.0; check::allocation::<f64>("precision", &[dim, dim])?];
        Ok(Self {
            filters,
            offsets,
            precision,
            linear: vec![0.0; dim],
            derivatives: Arc::new(derivatives),
        })
    }

    /// Adds the Gaussian term, with K row-major.
    ///
    /// # Errors
    /// If the sizes disagree, a number is not finite, or K is not symmetric.
    pub fn with_gaussian(self, precision: Vec<f64>, linear: Vec<f64>) -> Result<Self, Error> {
        check::length(
            "entries in the precision",
            self.precision.len(),
            precision.len(),
        )?;
        check::length("entries in the linear term", self.dim(), linear.len())?;
        check::all_finite("precision", &precision)?;
        check::all_finite("linear term", &linear)?;
        check::symmetric("precision", &precision, self.dim())?;
        Ok(Self {
            precision,
            linear,
            ..self
        })
    }

    /// For some rows, g (row-major), and h_1 to h_4 (one expert after another).
    fn evaluate(&self, cells: &[f64]) -> (Vec<f64>, [Vec<f64>; MAX_ORDER]) {
        let (dim, rows) = (self.dim(), cells.len() / self.dim());
        let (cells, filters) = (view(cells, dim), view(&self.filters, dim));
        let mut inputs: Vec<f64> = self
            .offsets
            .iter()
            .flat_map(|&offset| std::iter::repeat_n(offset, rows))
            .collect();
        add_product(view_mut(&mut inputs, rows), 1.0, filters, cells.transpose());
        let mut h: [Vec<f64>; MAX_ORDER] =
            std::array::from_fn(|_| Vec::with_capacity(inputs.len()));
        for input in inputs {
            let [first, second, third, fourth] = (self.derivatives)(input);
            h.iter_mut()
                .zip([-first, second, -third, fourth])
                .for_each(|(h, value)| h.push(value));
        }
        let mut g: Vec<f64> = (0..rows)
            .flat_map(|_| self.linear.iter().map(|eta| -eta))
            .collect();
        add_product(
            view_mut(&mut g, dim),
            1.0,
            cells,
            view(&self.precision, dim),
        );
        add_product(
            view_mut(&mut g, dim),
            1.0,
            view(&h[0], rows).transpose(),
            filters,
        );
        (g, h)
    }

    fn accumulate(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Sums, Error> {
        let (dim, experts) = (self.dim(), self.offsets.len());
        let main = Plan::new(dim, order)?;
        let plans = (2..=order)
            .map(|k| Plan::new(dim, order - k))
            .collect::<Result<Vec<_>, Error>>()?;
        let pairs = if order == 4 { experts * experts } else { 0 };
        let len = main.len() + experts * plans.iter().map(Plan::len).sum::<usize>() + pairs;
        let origin = vec![0.0; dim];
        let flat = sum_blocks(rows.len(), dim, len, |range, block, mut sums| {
            let (g, h) = self.evaluate(rows.block(range.clone()).reals());
            let (coefficients, count) = (&coefficients[range.clone()], range.len());
            let weighted = |h: &[f64]| {
                h.iter()
                    .zip(coefficients.iter().cycle())
                    .map(|(h, c)| h * c)
                    .collect::<Vec<_>>()
            };
            let mut next = |len: usize| sums.split_off_mut(..len).unwrap_or_default();
            block.load(&g, &origin);
            main.add(block, coefficients, next(main.len()));
            for (plan, h) in plans.iter().zip(&h[1..]) {
                weighted(h)
                    .chunks(count)
                    .for_each(|expert| plan.add(block, expert, next(plan.len())));
            }
            if pairs > 0 {
                let out = view_mut(next(pairs), experts);
                add_product(
                    out,
                    1.0,
                    view(&weighted(&h[1]), count),
                    view(&h[1], count).transpose(),
                );
            }
        });
        let mut flat = flat.as_slice();
        let mut next = |plan: &Plan| plan.tensors(flat.split_off(..plan.len()).unwrap_or_default());
        let powers = next(&main)?;
        let each = plans
            .iter()
            .map(|plan| (0..experts).map(|_| next(plan)).collect())
            .collect::<Result<_, Error>>()?;
        Ok(Sums {
            powers,
            each,
            pairs: flat.to_vec(),
        })
    }

    /// The tensor of order m − 2 that multiplies an expert's b², for each choice of two of m places.
    fn cofactor(&self, sums: &Sums, e: usize, order: usize) -> Result<SymmetricTensor, Error> {
        let (dim, experts) = (self.dim(), self.offsets.len());
        let filters = view(&self.filters, dim);
        let (b, sum) = (filters.row(e), |k: usize, power: usize| {
            sums.each[k - 2][e][power].packed()
        });
        let extra = match order {
            2 => SymmetricTensor::zeros(dim, 0),
            3 => SymmetricTensor::from_fn(dim, 1, |index| sum(3, 0)[0] * b[index[0]] / 3.0),
            _ => {
                let scaled = Mat::from_fn(experts, dim, |f, i| {
                    sums.pairs[e * experts + f] * filters[(f, i)]
                });
                let (crossed, w) = (filters.transpose() * scaled, sum(3, 1));
                SymmetricTensor::from_fn(dim, 2, |index| {
                    let (i, j) = (index[0], index[1]);
                    crossed[(i, j)] / 2.0
                        + (b[i] * w[j] + w[i] * b[j]) / 3.0
                        + sum(4, 0)[0] * b[i] * b[j] / 6.0
                })
            }
        };
        Ok(sums.each[0][e][order - 2].add_scaled(1.0, &extra?)?)
    }

    /// The sum of one order, without the Gaussian term's curvature.
    fn assemble(&self, sums: &Sums, order: usize) -> Result<SymmetricTensor, Error> {
        if order < 2 {
            return Ok(sums.powers[order].clone());
        }
        let (dim, experts) = (self.dim(), self.offsets.len());
        let cofactors = (0..experts)
            .map(|e| self.cofactor(sums, e, order))
            .collect::<Result<Vec<_>, Error>>()?;
        // The experts run down the columns, so that a sum over them is an inner product.
        let table = Mat::from_fn(experts, cofactors[0].packed().len(), |e, at| {
            cofactors[e].packed()[at]
        });
        let filters = view(&self.filters, dim);
        let squares = Mat::from_fn(experts, dim * dim, |e, at| {
            filters[(e, at / dim)] * filters[(e, at % dim)]
        });
        let mut rest = Vec::new();
        let terms = SymmetricTensor::from_fn(dim, order, |index| {
            let mut total = 0.0;
            for (p, q) in (0..order).flat_map(|q| (0..q).map(move |p| (p, q))) {
                rest.clear();
                rest.extend((0..order).filter(|&r| r != p && r != q).map(|r| index[r]));
                let at = cofactors[0].position(&rest).unwrap_or_default();
                total += dot(
                    squares.col_as_slice(index[p] * dim + index[q]),
                    table.col_as_slice(at),
                );
            }
            total
        })?;
        Ok(sums.powers[order].add_scaled(1.0, &terms)?)
    }
}

/// Sums over the rows, each weighted by its coefficient.
struct Sums {
    /// g^j, by j.
    powers: Vec<SymmetricTensor>,
    /// h_k g^j, by k − 2, then the expert, then j.
    each: Vec<Vec<Vec<SymmetricTensor>>>,
    /// The products of two experts' h_2, at order 4.
    pairs: Vec<f64>,
}

impl Score for ExpertScore {
    fn dim(&self) -> usize {
        self.linear.len()
    }

    fn weighted_sums(
        &self,
        rows: Rows<'_>,
        coefficients: &[f64],
        order: usize,
    ) -> Result<Vec<SymmetricTensor>, Error> {
        check_sum(self.dim(), rows, coefficients, order)?;
        let sums = self.accumulate(rows, coefficients, order)?;
        let tensors = (0..=order)
            .map(|order| self.assemble(&sums, order))
            .collect::<Result<Vec<_>, Error>>()?;
        with_curvature(&tensors, view(&self.precision, self.dim()))
    }
}
