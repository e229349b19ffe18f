//! Smooth maps from the whole line onto each column's support, so that chains never meet an edge.

use std::f64::consts::{PI, TAU};

use bregman_core::kernel::elementary::Math;
use bregman_core::{Differentiable, Domain, RowBuffer, Scaling, Support};

use crate::Error;

/// The standardised cell z at a free coordinate y.
pub(super) struct Bend {
    pub cell: f64,
    /// dz/dy.
    pub slope: f64,
    /// Its logarithm, and the derivative of that.
    pub log_slope: (f64, f64),
}

impl Bend {
    /// The softplus of y on a half line, and its sigmoid on an interval or a circle.
    pub fn new(support: Support, y: f64) -> Self {
        let s = Math::SCALAR.sigmoid(y);
        let (cell, slope, log_slope) = match support {
            Support::Real => (y, 1.0, (0.0, 0.0)),
            Support::NonNegative => (s.softplus, s.value, (-s.softplus_of_negative, s.complement)),
            _ => (
                s.value,
                s.value * s.complement,
                (-s.softplus - s.softplus_of_negative, s.complement - s.value),
            ),
        };
        Self {
            cell,
            slope,
            log_slope,
        }
    }

    /// The y of a standardised cell, kept a little way from the edges.
    pub fn inverse(support: Support, z: f64) -> f64 {
        let logit = |z: f64| (z / (1.0 - z)).ln();
        match support {
            Support::Real => z,
            Support::NonNegative => z + (-(-z.max(1e-3)).exp_m1()).ln(),
            Support::Circle => logit(z.rem_euclid(1.0).clamp(1e-3, 1.0 - 1e-3)),
            _ => logit(z.clamp(1e-3, 1.0 - 1e-3)),
        }
    }
}

/// The model's scaling, except that an interval or a circle runs from 0 to 1.
pub(super) fn scaling(model: &dyn Differentiable) -> Result<Scaling, Error> {
    let (domain, own) = (model.domain(), model.scaling());
    let (mut centre, mut scale) = (own.centre().to_vec(), own.scale().to_vec());
    let supports = domain.supports();
    for (column, support) in supports.iter().enumerate() {
        let (low, high) = support.ends();
        if high.is_finite() {
            (centre[column], scale[column]) = (low, high - low);
        } else if low.is_finite() {
            centre[column] = low;
        }
    }
    if supports.contains(&Support::Circle) {
        let mut row: Vec<f64> = centre
            .iter()
            .zip(&scale)
            .map(|(c, s)| c + 0.5 * s)
            .collect();
        let circles = (0..row.len()).filter(|&column| supports[column] == Support::Circle);
        for column in (0..4).flat_map(|_| circles.clone()) {
            row[column] = best_angle(model, &domain, &row, column);
            // The circle is cut opposite a mode, since a cut through one would make it two.
            centre[column] = row[column] - PI;
        }
    }
    Ok(Scaling::new(centre, scale)?)
}

/// Roughly the most probable angle of one column, given the others.
fn best_angle(model: &dyn Differentiable, domain: &Domain, row: &[f64], column: usize) -> f64 {
    const ANGLES: usize = 32;
    let angle = |k: usize| TAU * (k as f64 + 0.5) / ANGLES as f64 - PI;
    let (mut rows, mut densities) = (RowBuffer::zeros(domain, ANGLES), [0.0; ANGLES]);
    for (k, cells) in rows.reals_mut().chunks_mut(row.len()).enumerate() {
        cells.copy_from_slice(row);
        cells[column] = angle(k);
    }
    model.log_density(rows.rows(), &mut densities);
    let best = (0..ANGLES).max_by(|&a, &b| densities[a].total_cmp(&densities[b]));
    angle(best.unwrap_or(0))
}
