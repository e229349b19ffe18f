//! An approximate inverse Hessian of the pseudolikelihood, or of a loss on the density.
//!
//! The statistics are centred, so own terms and couplings are taken apart. Each own term has its
//! exact block. With C the statistics' mean products and A their mean curvatures, the couplings'
//! part is close to V ↦ CVA + AVC for the pseudolikelihood, and to CVC for the density.

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::linalg::{Cholesky, add_product, view, view_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::dot;
use bregman_core::{Preconditioner, Ridge, Samples};

use super::inspection::margin;
use super::shape::Shape;
use crate::kronecker::{self, Kronecker};

/// Keeps the inverse finite where the loss is flat, as for a state that never occurs.
const LEAST_CURVATURE: f64 = 1e-9;

pub(super) struct Curvatures {
    /// In the pull on each statistic.
    pub pulls: Vec<f64>,
    /// Each column's matrix for its own term, end to end.
    pub own: Vec<f64>,
}

struct Inverse {
    shape: Arc<Shape>,
    own: Vec<Vec<f64>>,
    /// One over each coupling's curvature, which serves alone on a wide table.
    diagonal: Vec<f64>,
    kronecker: Option<Kronecker>,
}

/// aᵀMb.
pub(super) fn quadratic(matrix: &[f64], a: &[f64], b: &[f64]) -> f64 {
    (matrix.chunks(b.len()).zip(a))
        .map(|(row, a)| a * dot(row, b))
        .sum()
}

/// The mean product of each two of m statistics, which `block` gives for some rows.
pub(super) fn mean_products(
    shares: &[f64],
    m: usize,
    block: impl Fn(Range<usize>) -> Vec<f64> + Sync,
) -> Vec<f64> {
    let mut products = vec![0.0; m * m];
    shards::sum(shares.len(), BLOCK_ROWS, &mut products, |range, sums| {
        let (n, mut statistics) = (range.len(), block(range.clone()));
        let roots = Vec::from_iter(shares[range].iter().map(|share| share.sqrt()));
        (statistics.iter_mut().zip(roots.iter().cycle())).for_each(|(t, root)| *t *= root);
        add_product(
            view_mut(sums, m),
            1.0,
            view(&statistics, n),
            view(&statistics, n).transpose(),
        );
        0.0
    });
    products
}

fn own_inverses(shape: &Shape, mut matrices: &[f64], ridge: Ridge) -> Option<Vec<Vec<f64>>> {
    let inverse = |column: &super::column::Column| {
        let (matrix, k) = (
            matrices.split_off(..column.offset.len().pow(2))?,
            column.basis.len(),
        );
        let mut block = Vec::with_capacity(k * k);
        for a in &column.basis {
            let image = Vec::from_iter(matrix.chunks(a.len()).map(|row| dot(row, a)));
            block.extend(column.basis.iter().map(|b| dot(&image, b)));
        }
        (0..k).for_each(|a| block[a * (k + 1)] += 2.0 * ridge.fields + LEAST_CURVATURE);
        (k == 0)
            .then(Vec::new)
            .or_else(|| Some(Cholesky::new(&block, k)?.inverse()))
    };
    shape.columns.iter().map(inverse).collect()
}

pub(super) fn new(
    shape: &Arc<Shape>,
    curvatures: &Curvatures,
    (products, rows): (&[f64], usize),
    ridge: Ridge,
) -> Option<Box<dyn Preconditioner>> {
    let (m, penalty) = (shape.statistics, ridge.weights + LEAST_CURVATURE);
    // A statistic that hardly varies given the rest would swamp the others' eigenvalues.
    let pulls = Vec::from_iter(curvatures.pulls.iter().map(|a| a.max(1e-4)));
    // Adding λ/a to the diagonal of C adds exactly the ridge, 2λV, to CVA + AVC.
    let entry = |a: usize, b: usize| products[a * m + b] + f64::from(a == b) * penalty / pulls[a];
    let scales = Vec::from_iter(pulls.iter().map(|a| a.sqrt().recip()));
    let kronecker =
        kronecker::is_worthwhile(m, rows).then(|| Kronecker::new(&scales, entry, |a, b| a + b));
    let mut diagonal = vec![0.0; shape.len - shape.fields];
    shape.gather(&mut diagonal, |a, b| {
        (pulls[a] * entry(b, b) + pulls[b] * entry(a, a)).recip()
    });
    Some(Box::new(Inverse {
        own: own_inverses(shape, &curvatures.own, ridge)?,
        shape: shape.clone(),
        diagonal,
        kronecker: kronecker.flatten(),
    }))
}

/// For the covariance of the gradient of ln p over `rows`, with an entry for the normaliser.
pub(super) fn of_density(
    shape: &Arc<Shape>,
    rows: &Samples,
    ridge: Ridge,
) -> Option<Box<dyn Preconditioner>> {
    let (m, total) = (shape.statistics, rows.total_weight());
    let shares = Vec::from_iter(rows.weights().iter().map(|w| w / total));
    let products = mean_products(&shares, m, |range| {
        shape.statistics_of(rows.rows().block(range))
    });
    let laws = Vec::from_iter((0..shape.columns.len()).map(|at| margin(rows, at).shares));
    let mut own = Vec::new();
    for (column, law) in shape.columns.iter().zip(&laws) {
        let q = column.variable.states();
        let covariance = |k: usize| {
            law[k / q] * (f64::from(k / q == k % q) - law[k % q])
                + 1e-3 * f64::from(k / q == k % q) / q as f64
        };
        match column.is_real() {
            true => own.extend([total, 0.0, 0.0, 0.5 * total]),
            false => own.extend((0..q * q).map(|k| total * covariance(k))),
        }
    }
    let floor = (2.0 * ridge.weights / total + LEAST_CURVATURE).sqrt();
    let entry = |a: usize, b: usize| products[a * m + b] + f64::from(a == b) * floor;
    let mut diagonal = vec![0.0; shape.len - shape.fields];
    shape.gather(&mut diagonal, |a, b| {
        (total * entry(a, a) * entry(b, b)).recip()
    });
    let kronecker = kronecker::is_worthwhile(m, rows.len())
        .then(|| Kronecker::new(&vec![1.0; m], entry, |a, b| total * a * b));
    let inverse = Inverse {
        own: own_inverses(shape, &own, ridge)?,
        shape: shape.clone(),
        diagonal,
        kronecker: kronecker.flatten(),
    };
    let mut means = vec![0.0; shape.len];
    shape.gather(&mut means[shape.fields..], |a, b| products[a * m + b]);
    for (at, (column, law)) in shape.columns.iter().zip(laws).enumerate() {
        let slopes = match column.is_real() {
            true => vec![0.0, -0.5 * products[shape.spans[at].start * (m + 1)]],
            false => law,
        };
        column.pull_back(&slopes, &mut means[shape.own[at].clone()]);
    }
    Some(Box::new(WithNormalizer {
        inverse,
        means,
        total,
    }))
}

/// Eliminates the normaliser exactly, which centres the gradients of ln p.
struct WithNormalizer {
    inverse: Inverse,
    means: Vec<f64>,
    total: f64,
}

impl Preconditioner for WithNormalizer {
    fn apply(&mut self, vector: &mut [f64]) {
        let (parameters, constant) = vector.split_at_mut(self.means.len());
        let slope = constant.first().copied().unwrap_or(0.0);
        bregman_core::kernel::simd::add_scaled(parameters, -slope, &self.means);
        self.inverse.apply(parameters);
        constant.fill(slope / self.total - dot(parameters, &self.means));
    }
}

impl Preconditioner for Inverse {
    fn apply(&mut self, vector: &mut [f64]) {
        let (shape, m) = (&self.shape, self.shape.statistics);
        for (inverse, own) in self
            .own
            .iter()
            .zip(&shape.own)
            .filter(|(_, own)| !own.is_empty())
        {
            let slopes = vector[own.clone()].to_vec();
            let rows = inverse.chunks(own.len());
            (vector[own.clone()].iter_mut().zip(rows))
                .for_each(|(entry, row)| *entry = dot(row, &slopes));
        }
        let couplings = &mut vector[shape.fields..];
        let Some(kronecker) = &mut self.kronecker else {
            (couplings.iter_mut().zip(&self.diagonal)).for_each(|(entry, factor)| *entry *= factor);
            return;
        };
        let mut all = vec![0.0; pairs::count(m)];
        shape.for_couplings(|at, a, b| all[pairs::index(m, a, b)] = couplings[at]);
        kronecker.apply(&mut all, &mut []);
        shape.for_couplings(|at, a, b| couplings[at] = all[pairs::index(m, a, b)]);
    }
}
