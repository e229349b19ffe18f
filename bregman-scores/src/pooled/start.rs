//! The Stein moments of orders 1 to 3, pooled.
//!
//! Under a Gaussian score E\[∇G∇Gᵀ\] = Σ_m T_m·T_mᵀ/(m − 1)!, for the moments T_m unfolded to d rows.
//! What a regression leaves of y is orthogonal to 1 and z, so its raw moments are its Stein moments.

use bregman_core::kernel::linalg::{Cholesky, add_product, view, view_mut};
use bregman_core::kernel::simd::dot;

use super::lines::{Line, add_products, combinations, gram, narrow, sum};
use super::table::{Block, Part, Table};
use crate::error::Error;

/// Past this many entries in all, order 3 would cost more than all the rest.
pub const MOST_ENTRIES: usize = 250_000;

fn squared_lengths(lines: &[Line]) -> Line {
    lines
        .iter()
        .fold(Line::ZERO, |sum, line| sum.with(line, |sum, z| sum + z * z))
}

/// A constant and then the inputs, with far rows pulled in, since a few would rule order 3.
fn clipped(block: &Block, typical: f32) -> Vec<Line> {
    let lengths = squared_lengths(&block.inputs);
    let factors = lengths.with(&lengths, |length, _| (typical / length.max(typical)).sqrt());
    let inputs = block.inputs.iter().map(|line| line.times(&factors));
    [Line::ONE].into_iter().chain(inputs).collect()
}

/// The pooled matrix, and the variance that a regression leaves in each response.
pub fn pooled(table: &Table, part: Part<'_>) -> Result<(Vec<f64>, f64), Error> {
    let (d, c, n) = (table.dim, table.responses, part.count);
    let ridge = table
        .variances
        .iter()
        .fold(f64::MAX, |least, &x| least.min(x))
        .min(d as f64 / n);
    let typical = table
        .variances
        .iter()
        .map(|variance| 1.0 - ridge / variance)
        .sum::<f64>()
        .max(1.0) as f32;
    let width = 1 + d + c;
    let mut products = gram(part.blocks, width, |block| {
        (
            block.weights,
            [&clipped(block, typical)[..], &block.responses].concat(),
        )
    });
    products.iter_mut().for_each(|sum| *sum /= part.weight);
    let means = products[..width].to_vec();
    let covariance =
        |i: usize, j: usize| products[(1 + i) * width + 1 + j] - means[1 + i] * means[1 + j];
    let inputs = Vec::from_iter(
        (0..d * d).map(|at| covariance(at / d, at % d) + 1e-4 * f64::from(at / d == at % d)),
    );
    let first = Vec::from_iter((0..c * d).map(|at| covariance(d + at / d, at % d)));
    let mut slopes = first.clone();
    Cholesky::new(&inputs, d)
        .ok_or(Error::NotFinite)?
        .solve(&mut slopes);
    let noise = match n > 2.0 * d as f64 {
        true => {
            ((0..c).map(|k| covariance(d + k, d + k)).sum::<f64>() - dot(&slopes, &first)) * n
                / (n - d as f64)
        }
        false => 1.0,
    };
    let mut matrix = vec![0.0; d * d];
    add_product(
        view_mut(&mut matrix, d),
        1.0,
        view(&first, d).transpose(),
        view(&first, d),
    );

    let third = d * (d + 1) / 2 * usize::from(c.saturating_mul(d.pow(3)) <= MOST_ENTRIES);
    for (response, slopes) in slopes.chunks(d).enumerate() {
        let (slopes, level) = (narrow(slopes), means[1 + d + response] as f32);
        let (_, sums) = sum(part.blocks, d * (d + third) + 2, |blocks, sums| {
            let (second, rest) = sums.split_at_mut(d * d);
            let (noises, cubes) = rest.split_at_mut(2);
            for block in blocks {
                let lines = clipped(block, typical).into_iter().zip(&means).skip(1);
                let z = Vec::from_iter(
                    lines.map(|(line, &mean)| line.with(&line, |z, _| z - mean as f32)),
                );
                let left = block.responses[response]
                    .with(&combinations(&slopes, &z)[0], |y, fitted| {
                        y - level - fitted
                    });
                let (weighted, lengths) = (left.times(&block.weights), squared_lengths(&z));
                let leading = Vec::from_iter(z.iter().map(|line| line.times(&weighted)));
                add_products(second, [&leading, &z], true);
                let squares = weighted.times(&left).times(&lengths).times(&lengths);
                add_products(noises, [&[squares], &[Line::ONE, lengths]], false);
                // Each distinct entry is summed once.
                let mut rest = &mut cubes[..];
                for j in 0..if third > 0 { d } else { 0 } {
                    let pairs = Vec::from_iter(z[..=j].iter().map(|line| line.times(&leading[j])));
                    let own = rest.split_off_mut(..(j + 1) * (j + 1)).unwrap_or_default();
                    add_products(own, [&pairs, &z[..=j]], true);
                }
            }
            0.0
        });
        let (second, noises, cubes) = (&sums[..d * d], &sums[d * d..][..2], &sums[d * d + 2..]);
        let entry = |order: usize, at: usize| {
            if order == 2 {
                return second[(at / d).max(at % d) * d + (at / d).min(at % d)];
            }
            let mut index = [at / (d * d), at / d % d, at % d];
            index.sort_unstable();
            let [k, j, i] = index;
            cubes[i * (i + 1) * (2 * i + 1) / 6 + j * (i + 1) + k]
        };
        for order in 2..=2 + usize::from(third > 0) {
            let moment =
                Vec::from_iter((0..d.pow(order as u32)).map(|at| entry(order, at) / part.weight));
            // Each order counts by the share of its squared norm that sampling noise does not explain.
            let signal =
                (1.0 - noises[order - 2] / part.weight / n / dot(&moment, &moment)).max(0.0);
            let unfolded = view(&moment, moment.len() / d);
            add_product(
                view_mut(&mut matrix, d),
                signal / (order - 1) as f64,
                unfolded,
                unfolded.transpose(),
            );
        }
    }
    Ok((matrix, noise.max(1e-6) / c as f64))
}
