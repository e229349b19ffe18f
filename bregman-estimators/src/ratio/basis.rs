//! The features in which a log ratio is linear.

use std::iter::repeat_n;

use bregman_core::Rows;
use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{add_gram, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::radial::RadialBasis;

/// Past this, products of different columns get no coefficients of their own, as there would be
/// over 500. They enter at any width through the terms of the Gaussians' log ratio.
const MOST_CROSSED_COLUMNS: usize = 32;

/// The terms of degree one and two of a standardised row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Polynomial {
    None,
    Squares,
    Full,
}

impl Polynomial {
    pub fn quadratic(columns: usize) -> Self {
        if columns <= MOST_CROSSED_COLUMNS {
            Self::Full
        } else {
            Self::Squares
        }
    }

    pub fn terms(self, columns: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Squares => 2 * columns,
            Self::Full => columns * (columns + 3) / 2,
        }
    }

    /// Writes the terms at row-major `cells`, one term after another.
    fn evaluate(self, cells: &[f64], columns: usize, out: &mut [f64]) {
        if self == Self::None {
            return;
        }
        let len = cells.len() / columns;
        let (linear, products) = out.split_at_mut(len * columns);
        for (index, row) in cells.chunks(columns).enumerate() {
            for (column, &cell) in row.iter().enumerate() {
                linear[column * len + index] = cell;
            }
        }
        let partners = |i: usize| i..if self == Self::Full { columns } else { i + 1 };
        let pairs = (0..columns).flat_map(|i| partners(i).map(move |j| (i, j)));
        for ((i, j), product) in pairs.zip(products.chunks_exact_mut(len)) {
            let factors = linear[i * len..].iter().zip(&linear[j * len..]);
            for (product, (a, b)) in product.iter_mut().zip(factors) {
                *product = a * b;
            }
        }
    }
}

/// Polynomial terms, then kernels, then the features appended to each row, then the constant 1.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Basis {
    pub columns: usize,
    pub polynomial: Polynomial,
    pub kernels: RadialBasis,
    pub appended: usize,
}

impl Basis {
    pub fn polynomial_terms(&self) -> usize {
        self.polynomial.terms(self.columns)
    }

    /// The number of features, the constant included.
    pub fn size(&self) -> usize {
        self.polynomial_terms() + self.kernels.count() + self.appended + 1
    }

    /// The penalty on each feature's squared coefficient, but for the constant.
    pub fn penalties(&self, ridges: Ridges) -> impl Iterator<Item = f64> {
        repeat_n(ridges.polynomial, self.polynomial_terms())
            .chain(repeat_n(ridges.kernels, self.kernels.count()))
            .chain(repeat_n(ridges.appended, self.appended))
    }

    /// Rows that end before the appended features have 0 for them.
    pub fn at(&self, rows: Rows<'_>) -> Features {
        let (len, d) = (rows.len(), self.columns);
        let (mut own, mut cells) = (Vec::with_capacity(len * d), vec![0.0; self.size() * len]);
        let (polynomial, rest) = cells.split_at_mut(self.polynomial_terms() * len);
        let (kernels, rest) = rest.split_at_mut(self.kernels.count() * len);
        for (index, row) in rows.real_rows().enumerate() {
            own.extend_from_slice(&row[..d]);
            for (feature, &cell) in row[d..].iter().enumerate() {
                rest[feature * len + index] = cell;
            }
        }
        rest[self.appended * len..].fill(1.0);
        self.polynomial.evaluate(&own, d, polynomial);
        self.kernels.evaluate(&own, kernels);
        Features { cells, rows: len }
    }
}

/// The L2 penalty on each part of a basis, per unit of the numerator's weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ridges {
    pub polynomial: f64,
    pub kernels: f64,
    pub appended: f64,
}

/// A basis at a block of rows, one feature after another.
pub(super) struct Features {
    pub cells: Vec<f64>,
    pub rows: usize,
}

impl Features {
    /// Writes each row's sum of `coefficients` times the leading features.
    pub fn combine(&self, coefficients: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for (feature, &coefficient) in self.cells.chunks_exact(self.rows).zip(coefficients) {
            add_scaled(out, coefficient, feature);
        }
    }

    /// Adds the weighted sum over the rows of each leading feature to `sums`.
    pub fn add_sums(&self, weights: &[f64], sums: &mut [f64]) {
        for (feature, sum) in self.cells.chunks_exact(self.rows).zip(sums) {
            *sum += dot(feature, weights);
        }
    }

    /// Adds Σ weight·φφᵀ to the lower triangle of `gram`. No weight may be negative.
    pub fn add_gram(mut self, weights: &[f64], gram: &mut [f64]) {
        let root = |&weight: &f64| if weight > 1e-100 { weight.sqrt() } else { 0.0 };
        let roots: Vec<f64> = weights.iter().map(root).collect();
        vectorised(
            #[inline(always)]
            |_| {
                for feature in self.cells.chunks_exact_mut(self.rows) {
                    for (cell, root) in feature.iter_mut().zip(&roots) {
                        *cell *= root;
                    }
                }
            },
        );
        let scaled = view(&self.cells, self.rows);
        add_gram(view_mut(gram, scaled.nrows()), scaled);
    }
}
