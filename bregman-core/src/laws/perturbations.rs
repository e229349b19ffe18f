use super::points::{copy, values};
use crate::law::Law;
use crate::witness::Witness;
use crate::{Error, Perturbation, RowBuffer, Rows, Samples, Support, check, stream};

const MOST_ROWS: usize = 32;

/// Checks that each map of a perturbation keeps the first 32 of these rows in their domain, is
/// undone by its backward map, and preserves volume.
///
/// A step that is reflected at an edge may be undone by the forward map instead.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken, or another error if a row leaves the domain.
pub fn perturbation(perturbation: &dyn Perturbation, data: &Samples) -> Result<(), Error> {
    let domain = perturbation.domain();
    check::domain("data", &domain, data.domain())?;
    check::at_least("the number of maps", perturbation.maps(), 1)?;
    let (rows, d, supports) = (
        data.rows().block(0..MOST_ROWS),
        data.columns(),
        domain.supports(),
    );
    let cells = values(rows);
    let gap = |cell: usize, a: f64, b: f64| match supports.get(cell % d) {
        Some(Support::Circle) => Support::Circle.fold(a - b),
        _ => a - b,
    };
    let size = |column: usize| {
        let sizes = cells[column..].iter().step_by(d).map(|x| x.abs());
        Some(sizes.fold(0.0, f64::max))
            .filter(|size| *size > 0.0)
            .unwrap_or(1.0)
    };
    for map in 0..perturbation.maps() {
        let piece = &format!("perturbation's map {}", map + 1);
        let witness = |cell: usize| Witness {
            piece,
            point: &cells[cell - cell % d..][..d],
        };
        let images = |rows: Rows<'_>| -> [RowBuffer; 2] {
            let [mut forward, mut backward] = [(); 2].map(|()| copy(&domain, rows));
            let mut rng = stream(0, "laws of maps", map as u64);
            perturbation.apply(map, &mut rng, &mut forward, &mut backward);
            [forward, backward]
        };
        let moved = images(rows);
        for (direction, image) in moved.iter().enumerate() {
            Samples::new(domain.clone(), image.clone())?;
            let again = images(image.rows()).map(|image| values(image.rows()));
            for (cell, &x) in cells.iter().enumerate() {
                let returns = |to: f64| gap(cell, to, x).abs() <= 1e-9 * size(cell % d);
                let (restored, repeated) = (again[1 - direction][cell], again[direction][cell]);
                let reflects = supports.get(cell % d).is_some_and(|s| s.has_boundary());
                let holds = returns(restored) || (reflects && returns(repeated));
                witness(cell).holds(Law::Inverse, "a restored cell", [restored, x], holds)?;
            }
        }
        if domain.is_discrete() {
            continue;
        }
        let mut jacobians = vec![0.0; cells.len() * d];
        for (column, support) in supports.iter().enumerate() {
            let (mut nudged, mut steps) = (copy(&domain, rows), Vec::new());
            for row in nudged.reals_mut().chunks_mut(d) {
                let step = 1e-7 * size(column);
                steps.push(if support.contains(row[column] + step) {
                    step
                } else {
                    -step
                });
                row[column] += steps[steps.len() - 1];
            }
            let [image, _] = images(nudged.rows());
            let pairs = image.rows().reals().iter().zip(moved[0].rows().reals());
            for (cell, (&to, &from)) in pairs.enumerate() {
                jacobians[cell * d + column] = gap(cell, to, from) / steps[cell / d];
            }
        }
        for (row, jacobian) in jacobians.chunks_mut(d * d).enumerate() {
            let (what, found) = ("the Jacobian's |determinant|", volume(jacobian, d));
            witness(row * d).near(Law::Volume, what, [found, 1.0], 1e-4)?;
        }
    }
    Ok(())
}

/// The absolute determinant, by elimination with partial pivoting.
fn volume(matrix: &mut [f64], n: usize) -> f64 {
    let mut volume = 1.0;
    for k in 0..n {
        let size = |row: &usize| matrix[row * n + k].abs();
        let pivot = (k..n)
            .max_by(|a, b| size(a).total_cmp(&size(b)))
            .unwrap_or(k);
        (0..n).for_each(|j| matrix.swap(k * n + j, pivot * n + j));
        volume *= matrix[k * n + k].abs();
        for row in k + 1..n {
            let factor = matrix[row * n + k] / matrix[k * n + k];
            (k..n).for_each(|j| matrix[row * n + j] -= factor * matrix[k * n + j]);
        }
    }
    volume
}
