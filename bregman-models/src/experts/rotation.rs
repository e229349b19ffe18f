//! A quick start for the likelihood: the fixed-point iteration of FastICA (Hyvärinen, 1999).
//!
//! From a random start every input is nearly normal and the likelihood nearly flat. This turns the
//! filters toward the sources in a fraction of the passes that a descent takes.

use bregman_core::kernel::linalg::{add_product, matrix_power, multiply, view, view_mut};
use bregman_core::kernel::simd::dot;

use super::kind::Expert;
use super::standardised::{Standardised, weigh};

const MOST_TURNS: usize = 15;
/// The rotation has settled once no filter turns by a cosine below this.
const SETTLED: f64 = 0.99;
/// About the deviation at which the input of a log-cosh expert is most likely.
const LOG_COSH_DEVIATION: f64 = 1.65;

/// Turns filters whose inputs are centred and white, and keeps them so.
pub(super) fn rotate(rows: &Standardised, kind: Expert, point: &mut [f64]) {
    let (d, width) = (rows.centre.len(), rows.width);
    for _ in 0..MOST_TURNS {
        // The mean of f′(uᵢ)·uⱼ, less that of f″(uᵢ) on the diagonal.
        let mut turn = vec![0.0; d * d];
        rows.sum(point, &mut turn, |inputs, _, shares, sums| {
            let [mut slopes, bends] = Expert::LogCosh.table::<1, 2>(1.0, &inputs);
            weigh(&mut slopes, shares);
            let [slopes, inputs] = [&slopes, &inputs].map(|table| view(table, shares.len()));
            add_product(view_mut(sums, d), 1.0, slopes, inputs.transpose());
            for (sum, bends) in sums
                .iter_mut()
                .step_by(d + 1)
                .zip(bends.chunks(shares.len()))
            {
                *sum -= dot(bends, shares);
            }
            0.0
        });
        let [mut squares, mut rotation] = [(); 2].map(|()| vec![0.0; d * d]);
        multiply(
            view_mut(&mut squares, d),
            view(&turn, d),
            view(&turn, d).transpose(),
        );
        let Some(root) = matrix_power(&squares, d, -0.5, 1e-15) else {
            break;
        };
        multiply(view_mut(&mut rotation, d), view(&root, d), view(&turn, d));
        // An input that is exactly normal gives no direction, and would lose its filter.
        if !rotation
            .chunks(d)
            .all(|row| (dot(row, row) - 1.0).abs() < 1e-3)
        {
            break;
        }
        let before = point.to_vec();
        multiply(
            view_mut(point, width),
            view(&rotation, d),
            view(&before, width),
        );
        if rotation
            .iter()
            .step_by(d + 1)
            .all(|cosine| cosine.abs() > SETTLED)
        {
            break;
        }
    }
    if kind == Expert::LogCosh {
        point
            .iter_mut()
            .for_each(|entry| *entry *= LOG_COSH_DEVIATION);
    }
}
