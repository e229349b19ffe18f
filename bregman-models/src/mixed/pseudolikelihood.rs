//! The mean over the rows of −Σ ln p(a cell, given the others).
//!
//! A pass is one product, a loss for each column, and one product back. A block holds each
//! statistic at all its rows together, so that every loop runs along the rows.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Objective, Preconditioner, Ridge, Samples};

use super::column::Column;
use super::preconditioner::{self, Curvatures};
use super::shape::{Form, Shape};

pub(super) struct Pseudolikelihood {
    shape: Arc<Shape>,
    /// The statistics of each block of rows.
    blocks: Vec<Vec<f64>>,
    /// Each row's share of the weight.
    shares: Vec<f64>,
    /// The share of each state of each column.
    frequencies: Vec<Vec<f64>>,
    /// The mean product of each two statistics, once it has been needed.
    products: Vec<f64>,
}

/// What a block of rows needs while a column's loss is worked out.
struct Scratch {
    /// A number for each state and row, and two for each row.
    masses: Vec<f64>,
    tops: Vec<f64>,
    totals: Vec<f64>,
}

impl Pseudolikelihood {
    pub fn new(shape: Arc<Shape>, data: &Samples) -> Self {
        let data = data.merged();
        let shares = Vec::from_iter(data.weights().iter().map(|w| w / data.total_weight()));
        let mut frequencies = Vec::from_iter(
            shape
                .columns
                .iter()
                .map(|it| vec![0.0; it.variable.states()]),
        );
        for (row, share) in data.rows().real_rows().zip(&shares) {
            for ((column, own), &x) in shape.columns.iter().zip(&mut frequencies).zip(row) {
                if let Some(sum) = own.get_mut(column.state(x)) {
                    *sum += share;
                }
            }
        }
        let block = |range| shape.statistics_of(data.rows().block(range));
        Self {
            blocks: shards::blocks(0..data.len()).map(block).collect(),
            shape,
            shares,
            frequencies,
            products: Vec::new(),
        }
    }

    /// A block's statistics, the pull of the other columns on each, and room to work.
    fn pulls(&self, form: &Form, range: &Range<usize>) -> (&[f64], Vec<f64>, Scratch) {
        let (statistics, n) = (&self.blocks[range.start / BLOCK_ROWS], range.len());
        let (mut pulls, m) = (vec![0.0; statistics.len()], self.shape.statistics);
        multiply(
            view_mut(&mut pulls, n),
            view(&form.couplings, m),
            view(statistics, n),
        );
        let scratch = Scratch {
            masses: Vec::new(),
            tops: vec![0.0; n],
            totals: vec![0.0; n],
        };
        (statistics, pulls, scratch)
    }

    /// The mean curvature of each column's loss, in its own term and in the pull on each statistic.
    fn curvatures(&self, form: &Form) -> Curvatures {
        let shape = &self.shape;
        let squares: usize = form.own.iter().map(|own| own.len().pow(2)).sum();
        let mut sums = vec![0.0; shape.statistics + squares];
        shards::sum(self.shares.len(), BLOCK_ROWS, &mut sums, |range, sums| {
            let (_, pulls, mut scratch) = self.pulls(form, &range);
            let (n, shares) = (range.len(), &self.shares[range]);
            let (of_pulls, mut rest) = sums.split_at_mut(shape.statistics);
            for ((column, own), span) in shape.columns.iter().zip(&form.own).zip(&shape.spans) {
                let (q, pulls) = (own.len(), &pulls[span.start * n..span.end * n]);
                let matrix = rest.split_off_mut(..q * q).unwrap_or_default();
                if column.is_real() {
                    for (pull, share) in pulls.iter().zip(shares) {
                        let (mean, weight) = ((own[0] + pull) / own[1], share / own[1]);
                        matrix[0] += weight;
                        (matrix[1], matrix[2]) =
                            (matrix[1] - weight * mean, matrix[2] - weight * mean);
                        matrix[3] += weight * (mean * mean + 0.5 / own[1]);
                    }
                    of_pulls[span.start] = matrix[0];
                    continue;
                }
                scratch.exponentiate(column, own, pulls);
                let Scratch { masses, totals, .. } = &mut scratch;
                (masses.iter_mut().zip(totals.iter().cycle()))
                    .for_each(|(mass, total)| *mass /= total);
                let weighted =
                    Vec::from_iter(masses.iter().zip(shares.iter().cycle()).map(|(p, w)| p * w));
                add_product(
                    view_mut(matrix, q),
                    -1.0,
                    view(&weighted, n),
                    view(masses, n).transpose(),
                );
                (masses.chunks(n).enumerate())
                    .for_each(|(state, law)| matrix[state * (q + 1)] += dot(law, shares));
                for (sum, score) in of_pulls[span.clone()].iter_mut().zip(column.scores()) {
                    *sum = preconditioner::quadratic(matrix, score, score);
                }
            }
            0.0
        });
        let own = sums.split_off(shape.statistics);
        Curvatures { pulls: sums, own }
    }
}

impl Scratch {
    /// Sets each state's mass relative to its row's largest, whose logit is in `tops`, and their totals.
    fn exponentiate(&mut self, column: &Column, own: &[f64], pulls: &[f64]) {
        let Self {
            masses,
            tops,
            totals,
        } = self;
        let n = tops.len();
        masses.resize(masses.len().max(own.len() * n), 0.0);
        masses.truncate(own.len() * n);
        tops.fill(f64::NEG_INFINITY);
        totals.fill(0.0);
        vectorised(
            #[inline(always)]
            |math| {
                for (state, logits) in masses.chunks_exact_mut(n).enumerate() {
                    logits.fill(own[state]);
                    for (score, pulls) in column.scores().zip(pulls.chunks_exact(n)) {
                        let score = score[state];
                        for (logit, &pull) in logits.iter_mut().zip(pulls) {
                            *logit = math.mul_add(score, pull, *logit);
                        }
                    }
                    for (top, &logit) in tops.iter_mut().zip(&*logits) {
                        *top = if logit > *top { logit } else { *top };
                    }
                }
                for logits in masses.chunks_exact_mut(n) {
                    for ((mass, &top), total) in logits.iter_mut().zip(&*tops).zip(&mut *totals) {
                        *mass = math.exp(*mass - top);
                        *total += *mass;
                    }
                }
            },
        );
    }

    /// The loss of a column that has states, apart from its own term at the observed ones.
    ///
    /// Turns `pulls` into its slopes in them, and adds the expected states to `slopes`.
    fn states(
        &mut self,
        (column, own): (&Column, &[f64]),
        (statistics, shares): (&[f64], &[f64]),
        pulls: &mut [f64],
        slopes: &mut [f64],
    ) -> f64 {
        self.exponentiate(column, own, pulls);
        let (
            Self {
                masses,
                tops,
                totals,
            },
            n,
        ) = (self, shares.len());
        vectorised(
            #[inline(always)]
            |math| {
                for ((top, total), share) in tops.iter_mut().zip(&mut *totals).zip(shares) {
                    *top += math.ln(*total);
                    *total = share / *total;
                }
                let both = pulls.chunks_exact_mut(n).zip(statistics.chunks_exact(n));
                for (score, (pulls, observed)) in column.scores().zip(both) {
                    for ((top, pull), t) in tops.iter_mut().zip(&mut *pulls).zip(observed) {
                        *top -= *pull * t;
                        *pull = 0.0;
                    }
                    for (&score, masses) in score.iter().zip(masses.chunks_exact(n)) {
                        for (sum, &mass) in pulls.iter_mut().zip(masses) {
                            *sum = math.mul_add(score, mass, *sum);
                        }
                    }
                    for (((sum, factor), t), share) in
                        pulls.iter_mut().zip(&*totals).zip(observed).zip(shares)
                    {
                        *sum = *sum * factor - share * t;
                    }
                }
            },
        );
        (slopes.iter_mut().zip(masses.chunks_exact(n)))
            .for_each(|(sum, masses)| *sum += dot(masses, totals));
        dot(tops, shares)
    }

    /// The same for a real column, apart from its normaliser.
    fn real(
        &mut self,
        own: &[f64],
        (statistics, shares): (&[f64], &[f64]),
        pulls: &mut [f64],
        slopes: &mut [f64],
    ) -> f64 {
        let (linear, variance, misses) = (own[0], own[1].recip(), &mut self.tops);
        for (((miss, pull), z), share) in misses
            .iter_mut()
            .zip(&mut *pulls)
            .zip(statistics)
            .zip(shares)
        {
            *miss = variance * (linear + *pull) - z;
            *pull = share * *miss;
        }
        let squares = dot(pulls, misses);
        slopes[0] += dot(misses, shares);
        slopes[1] -= 0.5 * squares + dot(pulls, statistics);
        0.5 * own[1] * squares
    }
}

impl Objective for Pseudolikelihood {
    fn dimension(&self) -> usize {
        self.shape.len
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (shape, form, m) = (&self.shape, self.shape.form(point), self.shape.statistics);
        let columns = || shape.columns.iter().zip(&form.own);
        gradient.fill(0.0);
        if columns().any(|(column, own)| column.is_real() && own[1] <= 0.0) {
            return f64::INFINITY;
        }
        let mut sums = vec![0.0; m * m + form.own.iter().map(Vec::len).sum::<usize>()];
        let mut value = shards::sum(self.shares.len(), BLOCK_ROWS, &mut sums, |range, sums| {
            let (statistics, mut pulls, mut scratch) = self.pulls(&form, &range);
            let (n, shares, mut value) = (range.len(), &self.shares[range], 0.0);
            let (products, mut rest) = sums.split_at_mut(m * m);
            for ((column, own), span) in columns().zip(&shape.spans) {
                let cells = span.start * n..span.end * n;
                let (rows, pulls) = ((&statistics[cells.clone()], shares), &mut pulls[cells]);
                let slopes = rest.split_off_mut(..own.len()).unwrap_or_default();
                value += match column.is_real() {
                    true => scratch.real(own, rows, pulls, slopes),
                    false => scratch.states((column, own), rows, pulls, slopes),
                };
            }
            add_product(
                view_mut(products, m),
                1.0,
                view(&pulls, n),
                view(statistics, n).transpose(),
            );
            value
        });
        let (products, mut rest) = sums.split_at_mut(m * m);
        shape.gather(&mut gradient[shape.fields..], |a, b| {
            products[a * m + b] + products[b * m + a]
        });
        for (at, (column, own)) in columns().enumerate() {
            let slopes = rest.split_off_mut(..own.len()).unwrap_or_default();
            if column.is_real() {
                value += 0.5 * (TAU / own[1]).ln() + column.statistics[1].ln();
                slopes[1] -= 0.5 / own[1];
            } else {
                value -= dot(own, &self.frequencies[at]);
                add_scaled(slopes, -1.0, &self.frequencies[at]);
            }
            column.pull_back(slopes, &mut gradient[shape.own[at].clone()]);
        }
        value
    }

    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        if self.products.is_empty() {
            self.products =
                preconditioner::mean_products(&self.shares, self.shape.statistics, |range| {
                    self.blocks[range.start / BLOCK_ROWS].clone()
                });
        }
        let curvatures = self.curvatures(&self.shape.form(point));
        preconditioner::new(
            &self.shape,
            &curvatures,
            (&self.products, self.shares.len()),
            ridge,
        )
    }
}
