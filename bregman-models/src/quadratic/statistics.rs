//! The sufficient statistics of score matching for a quadratic form.
//!
//! Column i has the weight hᵢ, and enters through E[hᵢ], E[hᵢz], Γᵢ = E[hᵢzzᵀ], E[hᵢ′] and E[hᵢ′z].

use std::sync::Arc;

use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::moments::Moments;
use bregman_core::{Samples, Scaling, Usage, Weighting, Workload};
use rayon::prelude::*;

use super::form::{Form, column_sums};
use super::spread::Spread;

/// The most entries of a table of all the Γᵢ: 512 MB, or 406 columns.
const MOST_TABULATED: usize = 1 << 26;

/// Whether a table of the Γᵢ fits in memory, and would make passes cheaper than the rows do.
fn gains_by_table(rows: usize, d: usize) -> bool {
    rows / 2 > d && d.saturating_pow(3) <= MOST_TABULATED
}

pub(super) struct Statistics {
    pub spread: Arc<Spread>,
    /// E[hᵢ].
    pub weights: Vec<f64>,
    /// E[hᵢz], one a row.
    pub firsts: Vec<f64>,
    /// The objective's gradient at 0.
    pub slope: Form,
    grams: Grams,
}

enum Grams {
    /// The one Γ of plain score matching.
    Shared(Vec<f64>),
    /// Row j of Γᵢ is at (j·d + i)·d.
    Table(Vec<f64>),
    /// The standardised cells, and each one's h times its row's share.
    Rows { cells: Vec<f64>, weights: Vec<f64> },
}

impl Statistics {
    /// The statistics with or without weights on the cells, and what making or using them takes.
    pub fn memory(workload: &Workload, weighted: bool) -> Usage {
        let (columns, d, rows) = (workload.domain.columns(), workload.columns(), workload.rows);
        let (square, cells) = (8.0 * d * d, 8.0 * d * rows as f64);
        if !weighted {
            return Usage::new(4.0 * square, Moments::memory(workload));
        }
        let task = BLOCK_ROWS.max(2 * columns);
        let tasks = rows.div_ceil(task);
        let sums = square * (3.0 + shards::live_states(tasks, workload.threads))
            + 8.0 * d * rows.min(task * workload.threads) as f64;
        let table = if gains_by_table(rows, columns) {
            d * square
        } else {
            0.0
        };
        let making = workload
            .merging()
            .peak()
            .max(workload.merging().held + cells + sums);
        // The table replaces the rows.
        let held = table.max(2.0 * cells);
        Usage::new(
            3.0 * square + held,
            2.0 * cells + making.max(table + sums) - held,
        )
    }

    pub fn new(data: &Samples, scaling: &Scaling, weighting: Weighting) -> Self {
        let (d, Moments { mean, covariance }) =
            (data.columns(), Moments::standardised(data, scaling));
        let mut slope = Form::zeros(d);
        let (weights, firsts, grams) = if weighting == Weighting::UNIFORM {
            let mut gram = covariance.clone();
            add_product(view_mut(&mut gram, d), 1.0, view(&mean, 1), view(&mean, d));
            (vec![1.0; d], mean.repeat(d), Grams::Shared(gram))
        } else {
            let data = data.merged();
            let cells = scaling.standardise(data.rows());
            let shares = data.weights().iter().map(|w| w / data.total_weight());
            let shares = shares.flat_map(|share| std::iter::repeat_n(share, d));
            let weigh = |(&z, share): (&f64, f64)| {
                let (h, rise) = weighting.at(z);
                (share * h, share * rise)
            };
            let mut both = (
                Vec::with_capacity(cells.len()),
                Vec::with_capacity(cells.len()),
            );
            both.extend(cells.iter().zip(shares).map(weigh));
            let (weights, rises) = both;
            slope.linear = column_sums(&rises, d);
            add_scaled(
                &mut slope.precision,
                -1.0,
                &cross_products(&rises, &cells, d),
            );
            let firsts = cross_products(&weights, &cells, d);
            (
                column_sums(&weights, d),
                firsts,
                Grams::Rows { cells, weights },
            )
        };
        for (entry, weight) in slope.precision.iter_mut().step_by(d + 1).zip(&weights) {
            *entry -= weight;
        }
        Self {
            spread: Spread::new(&weights, covariance),
            weights,
            firsts,
            slope,
            grams,
        }
    }

    pub fn gains_by_table(&self) -> bool {
        let d = self.weights.len();
        matches!(&self.grams, Grams::Rows { cells, .. } if gains_by_table(cells.len() / d, d))
    }

    /// Replaces the rows by the table of the Γᵢ, at the cost of d/4 passes over them.
    pub fn tabulate(&mut self) -> Option<&[f64]> {
        let d = self.weights.len();
        if let Grams::Rows { cells, weights } = &self.grams {
            let mut table = vec![0.0; d * d * d];
            table
                .par_chunks_mut(d * d)
                .enumerate()
                .for_each(|(j, slab)| {
                    for (cells, weights) in cells
                        .chunks(BLOCK_ROWS * d)
                        .zip(weights.chunks(BLOCK_ROWS * d))
                    {
                        let mut weights = weights.to_vec();
                        for (weights, row) in weights.chunks_mut(d).zip(cells.chunks(d)) {
                            weights.iter_mut().for_each(|weight| *weight *= row[j]);
                        }
                        let (out, later) = (
                            view_mut(slab, d).subcols_mut(j, d - j),
                            view(cells, d).subcols(j, d - j),
                        );
                        add_product(out, 1.0, view(&weights, d).transpose(), later);
                    }
                });
            for (i, j) in (0..d).flat_map(|i| (0..d).map(move |j| (i, j))) {
                (0..j).for_each(|k| table[(j * d + i) * d + k] = table[(k * d + i) * d + j]);
            }
            self.grams = Grams::Table(table);
        }
        match &self.grams {
            Grams::Table(table) => Some(table),
            _ => None,
        }
    }

    /// The matrix whose row i is Γᵢ times row i of K. Zeros of K cost nothing.
    pub fn products(&self, precision: &[f64]) -> Vec<f64> {
        let d = self.weights.len();
        let mut products = vec![0.0; d * d];
        let (grams, slab, stride) = match &self.grams {
            Grams::Shared(gram) => (gram, d, 0),
            Grams::Table(table) => (table, d * d, d),
            Grams::Rows { cells, weights } => {
                shards::sum(
                    cells.len(),
                    d * BLOCK_ROWS.max(2 * d),
                    &mut products,
                    |range, sums| {
                        let (cells, mut pulls) =
                            (view(&cells[range.clone()], d), vec![0.0; range.len()]);
                        multiply(view_mut(&mut pulls, d), cells, view(precision, d));
                        pulls
                            .iter_mut()
                            .zip(&weights[range])
                            .for_each(|(pull, h)| *pull *= h);
                        add_product(view_mut(sums, d), 1.0, view(&pulls, d).transpose(), cells);
                        0.0
                    },
                );
                return products;
            }
        };
        const BAND: usize = 64;
        let bands = products
            .par_chunks_mut(BAND * d)
            .zip(precision.par_chunks(BAND * d));
        bands.enumerate().for_each(|(band, (out, precision))| {
            let dense = 8 * precision.iter().filter(|&&k| k != 0.0).count() > precision.len();
            if stride == 0 && dense {
                return multiply(view_mut(out, d), view(precision, d), view(grams, d));
            }
            for (i, (out, row)) in (band * BAND..).zip(out.chunks_mut(d).zip(precision.chunks(d))) {
                for (j, &k) in row.iter().enumerate().filter(|(_, k)| **k != 0.0) {
                    add_scaled(out, k, &grams[j * slab + i * stride..][..d]);
                }
            }
        });
        products
    }
}

/// leftᵀ·right for two tables of d columns.
fn cross_products(left: &[f64], right: &[f64], d: usize) -> Vec<f64> {
    let mut sums = vec![0.0; d * d];
    shards::sum(
        left.len(),
        d * BLOCK_ROWS.max(2 * d),
        &mut sums,
        |range, sums| {
            let (left, right) = (view(&left[range.clone()], d), view(&right[range], d));
            add_product(view_mut(sums, d), 1.0, left.transpose(), right);
            0.0
        },
    );
    sums
}
