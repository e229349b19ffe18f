//! A second control variate, for when directions are known roughly.
//!
//! For any smooth g, `E[y S_m] = E[(y − g) S_m] + E[∇^m g]`. With g fitted to y along the directions,
//! the first term has little noise and the second is an ordinary mean.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::{Samples, Scaling, check};
use bregman_tensor::SymmetricTensor;
use bregman_tensor::faer::MatRef;
use rayon::prelude::*;

use super::control::{Control, Controller};
use super::summation::Summation;
use crate::error::Error;
use crate::score::MAX_ORDER;
use crate::target::Target;

/// Along each direction g is a line plus tanh(SLOPE · (t − knot)), with t in standard deviations.
pub(super) const KNOTS: [f64; 5] = [-1.5, -0.75, 0.0, 0.75, 1.5];
pub(super) const SLOPE: f64 = 1.3;

/// The terms of g, with this many directions that bend and this many that do not.
pub(crate) fn unit_terms(bent: usize, straight: usize) -> usize {
    bent.saturating_mul(KNOTS.len() + 1)
        .saturating_add(straight)
}

/// The moments by response and then order, and each response's noise.
///
/// The first `bent` columns of `directions` get units.
pub(super) fn moments(
    summation: &Summation<'_>,
    target: &Target,
    directions: MatRef<'_, f64>,
    bent: usize,
) -> Result<(Vec<Vec<SymmetricTensor>>, Vec<f64>), Error> {
    let (dim, lines) = directions.shape();
    let (design, scaling) = design(summation.data, directions, bent)?;
    let (controller, derivatives) = (
        Controller::new(&design, target, Control::Linear)?,
        mean_derivatives(&design, lines),
    );
    let of_response = |number: usize| {
        let residual = controller.response(number, Control::Linear)?;
        let (sums, fitted) = (
            summation.sums(&residual.coefficients)?,
            residual.slope.unwrap_or_default(),
        );
        let with_units = |(sum, m): (&SymmetricTensor, usize)| {
            let weight = |j: usize| {
                let units = (j * KNOTS.len()..(j + 1) * KNOTS.len()).filter(|_| j < bent);
                let curve: f64 = units
                    .map(|unit| fitted[lines + unit] * derivatives[unit * MAX_ORDER + m - 1])
                    .sum();
                (curve + if m == 1 { fitted[j] } else { 0.0 }) / scaling.scale()[j].powi(m as i32)
            };
            let weights: Vec<f64> = (0..lines).map(weight).collect();
            let known = SymmetricTensor::from_fn(dim, m, |index| {
                (0..lines)
                    .map(|j| {
                        index
                            .iter()
                            .fold(weights[j], |all, &i| all * directions[(i, j)])
                    })
                    .sum()
            });
            Ok(sum.add_scaled(1.0, &known?)?)
        };
        sums.iter().zip(1..).map(with_units).collect()
    };
    let moments = (0..target.responses()).map(of_response);
    Ok((
        moments.collect::<Result<_, Error>>()?,
        controller.noise(Control::Linear)?,
    ))
}

/// Each row's standardised projections and then its units, with the projections' scaling.
pub(super) fn design(
    data: &Samples,
    directions: MatRef<'_, f64>,
    bent: usize,
) -> Result<(Samples, Scaling), Error> {
    let (dim, lines) = directions.shape();
    let weighted =
        |columns, cells| Samples::real(columns, cells)?.with_weights(data.weights().to_vec());
    let mut inputs = vec![0.0; data.len() * lines];
    multiply(
        view_mut(&mut inputs, lines),
        view(data.rows().reals(), dim),
        directions,
    );
    let inputs = weighted(lines, inputs)?;
    let (scaling, width) = (Scaling::centred(&inputs)?, unit_terms(bent, lines - bent));
    let mut cells = vec![0.0; check::allocation::<f64>("fitted units", &[data.len(), width])?];
    cells
        .par_chunks_mut(BLOCK_ROWS * width)
        .enumerate()
        .for_each(|(block, cells)| {
            let inputs = scaling.standardise(
                inputs
                    .rows()
                    .block(block * BLOCK_ROWS..(block + 1) * BLOCK_ROWS),
            );
            let bending = inputs.chunks(lines).flat_map(|inputs| &inputs[..bent]);
            let mut units: Vec<f64> = bending
                .flat_map(|t| KNOTS.map(|knot| SLOPE * (t - knot)))
                .collect();
            vectorised(
                #[inline(always)]
                |math| {
                    for unit in &mut units {
                        *unit = 2.0 * math.sigmoid(2.0 * *unit).value - 1.0;
                    }
                },
            );
            for ((row, inputs), units) in cells
                .chunks_mut(width)
                .zip(inputs.chunks(lines))
                .zip(units.chunks(width - lines))
            {
                row[..lines].copy_from_slice(inputs);
                row[lines..].copy_from_slice(units);
            }
        });
    Ok((weighted(width, cells)?, scaling))
}

/// For each unit, the means of its first four derivatives in t.
fn mean_derivatives(design: &Samples, lines: usize) -> Vec<f64> {
    let mut means = vec![0.0; (design.columns() - lines) * MAX_ORDER];
    shards::sum(design.len(), BLOCK_ROWS, &mut means, |range, sums| {
        for (row, weight) in design
            .rows()
            .block(range.clone())
            .real_rows()
            .zip(&design.weights()[range])
        {
            let share = weight / design.total_weight();
            for (sums, h) in sums.chunks_exact_mut(MAX_ORDER).zip(&row[lines..]) {
                let first = share * SLOPE * (1.0 - h * h);
                sums[0] += first;
                sums[1] += first * SLOPE * -2.0 * h;
                sums[2] += first * SLOPE.powi(2) * (6.0 * h * h - 2.0);
                sums[3] += first * SLOPE.powi(3) * h * (16.0 - 24.0 * h * h);
            }
        }
        0.0
    });
    means
}
