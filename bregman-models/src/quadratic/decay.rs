//! Whether zᵀKz is positive in every direction of a domain, so that the density decays.
//!
//! Each function returns the column that leads a direction in which it is not.

use bregman_core::kernel::linalg::{Cholesky, Eigen};
use bregman_core::kernel::simd::{add_scaled, dot};

/// Up to here every face of the orthant is examined. The problem is co-NP-complete.
const MOST_EXACT_COLUMNS: usize = 12;
const SWEEPS: usize = 50;

fn leading(direction: &[f64]) -> usize {
    let by_size = |a: &usize, b: &usize| direction[*a].abs().total_cmp(&direction[*b].abs());
    (0..direction.len()).max_by(by_size).unwrap_or(0)
}

/// K with a unit diagonal, or the column whose diagonal entry is not positive.
fn normalised(matrix: &[f64], d: usize) -> Result<Vec<f64>, usize> {
    let roots: Vec<f64> = (0..d).map(|i| matrix[i * (d + 1)].sqrt()).collect();
    match roots.iter().position(|root| !root.is_normal()) {
        Some(column) => Err(column),
        None => Ok((0..d * d)
            .map(|k| matrix[k] / roots[k / d] / roots[k % d])
            .collect()),
    }
}

/// Among all directions.
pub(crate) fn anywhere(matrix: &[f64], d: usize) -> Option<usize> {
    if Cholesky::new(matrix, d).is_some() {
        return None;
    }
    let lowest = |unit: Vec<f64>| Eigen::new(&unit, d).map_or(0, |e| leading(&e.vectors[..d]));
    Some(normalised(matrix, d).map_or_else(|column| column, lowest))
}

/// Among the directions with no negative entry.
pub(crate) fn on_orthant(matrix: &[f64], d: usize) -> Option<usize> {
    let indefinite = anywhere(matrix, d)?;
    match normalised(matrix, d) {
        Ok(unit) if !unit.iter().all(|entry| entry.is_finite()) => Some(indefinite),
        Ok(unit) if d <= MOST_EXACT_COLUMNS => (1..1 << d).find_map(|face| on_face(&unit, d, face)),
        Ok(unit) => (0..d).find_map(|column| descend(&unit, d, column)),
        Err(column) => Some(column),
    }
}

/// The least of zᵀKz on the unit sphere is at an eigenvector of the face that it lies inside.
fn on_face(matrix: &[f64], d: usize, face: usize) -> Option<usize> {
    let columns: Vec<usize> = (0..d).filter(|i| face >> i & 1 == 1).collect();
    let rows = columns.iter().map(|i| &matrix[i * d..]);
    let part: Vec<f64> = rows
        .flat_map(|row| columns.iter().map(|&j| row[j]))
        .collect();
    let eigen = Eigen::new(&part, columns.len())?;
    let lowest = &eigen.vectors[..columns.len()];
    let inside = lowest.iter().all(|entry| entry * lowest[0] > 0.0);
    (eigen.values[0] <= 0.0 && inside).then(|| columns[leading(lowest)])
}

/// Coordinate descent over z ≥ 0, with one column held at 1.
fn descend(matrix: &[f64], d: usize, held: usize) -> Option<usize> {
    let (mut z, mut pull) = (vec![0.0_f64; d], matrix[held * d..][..d].to_vec());
    z[held] = 1.0;
    (0..SWEEPS).find_map(|_| {
        for i in (0..d).filter(|&i| i != held) {
            let step = (-pull[i]).max(-z[i]);
            if step != 0.0 {
                z[i] += step;
                add_scaled(&mut pull, step, &matrix[i * d..][..d]);
            }
        }
        (dot(&z, &pull) <= 0.0).then(|| leading(&z))
    })
}
