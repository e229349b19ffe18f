//! From a network to its directions.
//!
//! If G is a sum of functions of w_j·z, each of its Hessians is Σ_j g_j″·w_j·w_jᵀ, so their joint
//! decomposition gives the w_j.

use bregman_core::kernel::linalg::{Cholesky, Eigen, to_vec, view};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_tensor::{Decomposition, SymmetricTensor};

use super::network::Network;
use super::table::{Part, Table};
use crate::error::Error;

/// The most of the Hessians that may be left over, and the worst condition of the directions.
const MOST_ERROR: f64 = 0.2;
const MOST_CONDITION: f64 = 30.0;

/// The eigenvectors of E\[∇G∇Gᵀ\] in the white coordinates, as rows from the leading one on.
pub fn span(network: &Network, (table, part): (&Table, Part<'_>)) -> Result<Vec<f64>, Error> {
    let (d, slopes) = (network.dim, network.slopes());
    let means = network.weighted_means(table.sample(part, 8), |h| 1.0 - h * h);
    let outer = view(&slopes, d).transpose() * view(&means, network.units) * view(&slopes, d);
    table.leading(to_vec(outer.as_ref()), network.rank, part.count)
}

/// The separate directions within some orthonormal rows, if there are such.
pub fn within(
    span: &[f64],
    network: &Network,
    (table, part): (&Table, Part<'_>),
    seed: u64,
) -> Option<Vec<f64>> {
    let span = view(span, network.dim);
    let slopes = to_vec((view(&network.slopes(), network.dim) * span.transpose()).as_ref());
    let curvatures = network.weighted_means(table.sample(part, 8), |h| h * (1.0 - h * h));
    let rows = separate(&slopes, &curvatures, seed)?;
    Some(to_vec((view(&rows, span.nrows()) * span).as_ref()))
}

/// From each unit's slopes, and the mean products of the units' second derivatives.
fn separate(slopes: &[f64], curvatures: &[f64], seed: u64) -> Option<Vec<f64>> {
    let h = curvatures.len().isqrt();
    let (k, Eigen { values, vectors }) = (slopes.len() / h, Eigen::new(curvatures, h)?);
    let hessian = |(mix, value): (&[f64], &f64)| {
        let entry = |index: &[usize]| {
            let terms = slopes
                .chunks(k)
                .zip(mix)
                .map(|(v, by)| by * v[index[0]] * v[index[1]]);
            value.max(0.0).sqrt() * terms.sum::<f64>()
        };
        SymmetricTensor::from_fn(k, 2, entry).ok()
    };
    let hessians = vectors
        .chunks(h)
        .zip(&values)
        .map(hessian)
        .collect::<Option<Vec<_>>>()?;
    let decomposition = Decomposition::new(k)
        .seed(seed)
        .max_starts(4)
        .tolerance(1e-4)
        .max_iterations(40);
    let fit = decomposition.fit_joint(&hessians).ok()?;
    let rows = fit.cp.factors()[1].transpose();
    let squares = Eigen::new(&to_vec((rows * rows.transpose()).as_ref()), k)?.values;
    let is_sound = fit.report.relative_error? < MOST_ERROR
        && squares[k - 1] < MOST_CONDITION.powi(2) * squares[0];
    (is_sound && fit.report.agreeing_starts > 1).then(|| to_vec(rows))
}

/// For each of some independent directions, the vector that moves its feature alone, by 1.
pub fn duals(directions: &[f64], d: usize) -> Result<Vec<f64>, Error> {
    let rows = view(directions, d);
    let overlaps = Cholesky::new(&to_vec((rows * rows.transpose()).as_ref()), rows.nrows());
    let inverse = overlaps.ok_or(Error::NotFinite)?.inverse();
    Ok(to_vec((view(&inverse, rows.nrows()) * rows).as_ref()))
}

/// The network when it is blind to one vector.
pub fn without(network: &Network, vector: &[f64]) -> Network {
    let mut blind = network.clone();
    for row in blind.parameters.chunks_mut(network.dim).take(network.rank) {
        add_scaled(row, -dot(row, vector) / dot(vector, vector), vector);
    }
    blind
}
