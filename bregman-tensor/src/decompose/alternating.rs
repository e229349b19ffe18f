//! CP with missing entries or non-negative factors, by alternating least squares with momentum.
//!
//! Each row of a factor has its own normal equations. Their matrices are the mask contracted with
//! the products of the other factors' columns, so a sweep is a few matrix products, whatever is missing.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use rand::RngExt;

use super::diagnose::Freedom;
use super::options::Options;
use super::report::Outcome;
use super::search::search;
use super::small::Solver;
use super::solver::Run;
use crate::cp::Cp;
use crate::dense::{Tensor, advance};
use crate::error::Error;
use crate::khatri_rao::balanced_split;
use crate::linalg::{multiply_into, random_directions, stream};

/// The sweeps that count as one step of the limit, since they cost less and do less.
const SWEEPS_PER_STEP: usize = 6;
/// The ridges of a random start's first sweeps, which keep it from running off where nothing is seen.
const RIDGES: [f64; 5] = [0.3, 0.1, 0.03, 0.01, 0.001];
const ROUNDING: f64 = 1e-15;
/// How many times the typical entry of a model may exceed that of the entries present.
const MOST_EXCESS: f64 = 4.0;

/// Row-major matrices with a column for each component. The last holds the weights.
type Factors = Vec<Vec<f64>>;

pub(super) struct Problem<'a> {
    pub values: &'a Tensor,
    pub mask: Option<&'a Tensor>,
    pub options: &'a Options,
}

/// The rowwise product of some matrices of this width, for every choice of their rows.
fn khatri_rao(matrices: &[Vec<f64>], width: usize) -> Vec<f64> {
    matrices.iter().fold(vec![1.0; width], |left, right| {
        let mut out = Vec::with_capacity(left.len() / width * right.len());
        for a in left.chunks(width) {
            right
                .chunks(width)
                .for_each(|b| out.extend(a.iter().zip(b).map(|(a, b)| a * b)));
        }
        out
    })
}

/// Each row's products of two entries i ≥ j.
fn squares(factor: &[f64], rank: usize) -> Vec<f64> {
    let of_row = |row| (0..rank).flat_map(move |i| (0..=i).map(move |j| (row, i, j)));
    factor
        .chunks(rank)
        .flat_map(of_row)
        .map(|(row, i, j): (&[f64], _, _)| row[i] * row[j])
        .collect()
}

/// Sums the rows of `partial`, one for each index of some modes, against all their matrices but one.
fn contract(partial: &[f64], matrices: &[Vec<f64>], kept: usize, width: usize) -> Vec<f64> {
    let (before, after) = (
        khatri_rao(&matrices[..kept], width),
        khatri_rao(&matrices[kept + 1..], width),
    );
    let mut out = vec![0.0; matrices[kept].len()];
    let lengths = [before.len() / width, out.len() / width, after.len() / width];
    let mut index = [0; 3];
    for row in partial.chunks(width) {
        let [a, b] = [
            &before[index[0] * width..][..width],
            &after[index[2] * width..][..width],
        ];
        for (((sum, x), a), b) in out[index[1] * width..][..width]
            .iter_mut()
            .zip(row)
            .zip(a)
            .zip(b)
        {
            *sum += x * a * b;
        }
        advance(&mut index, &lengths);
    }
    out
}

/// A tensor contracted with `matrices` in the modes outside `modes`, which are its first or its last.
fn partial(tensor: &Tensor, matrices: &[Vec<f64>], modes: &Range<usize>, width: usize) -> Vec<f64> {
    let (unfolded, others) = match modes.start {
        0 => (tensor.unfolded(modes.end), &matrices[modes.end..]),
        split => (tensor.unfolded(split).transpose(), &matrices[..split]),
    };
    let (others, mut out) = (
        khatri_rao(others, width),
        vec![0.0; unfolded.nrows() * width],
    );
    let right = MatRef::from_row_major_slice(&others, unfolded.ncols(), width);
    multiply_into(
        MatMut::from_row_major_slice_mut(&mut out, unfolded.nrows(), width),
        unfolded,
        right,
    );
    out
}

impl Problem<'_> {
    /// The share of the entries that is present.
    fn share(&self) -> f64 {
        (self.mask).map_or(1.0, |mask| {
            mask.norm().powi(2) / mask.as_slice().len() as f64
        })
    }

    /// Whether a model of the tensor over its norm has grown where nothing holds it.
    pub fn runs_off(&self, cp: &Cp) -> bool {
        let (overlaps, all) = (cp.overlaps(None), || cp.weights.iter().enumerate());
        let row = |(r, a)| all().map(|(s, b)| a * b * overlaps[(r, s)]).sum::<f64>();
        all().map(row).sum::<f64>() * self.share() > MOST_EXCESS.powi(2)
    }

    /// Solves for each factor in turn, and gives the squared relative error after that.
    fn sweep(&self, factors: &mut Factors, rank: usize, ridge: f64) -> f64 {
        let (order, pairs, scale) = (
            factors.len(),
            rank * (rank + 1) / 2,
            self.values.norm().recip(),
        );
        // Without a mask, every row has the same equations, which the sums of those products give.
        let squared = |factor: &Vec<f64>| {
            let all = squares(factor, rank);
            self.mask.map_or_else(
                || {
                    (0..pairs)
                        .map(|k| all[k..].iter().step_by(pairs).sum())
                        .collect()
                },
                |_| all.clone(),
            )
        };
        let mut products = Vec::from_iter(factors.iter().map(squared));
        let (mut solver, mut gram, mut loss) = (
            Solver::new(rank, self.options.non_negative),
            vec![0.0; rank * rank],
            1.0,
        );
        let split = balanced_split(self.values.shape()).max(1);
        for modes in [0..split, split..order]
            .into_iter()
            .filter(|modes| !modes.is_empty())
        {
            let of_values = partial(self.values, factors, &modes, rank);
            let of_mask = self
                .mask
                .map(|mask| partial(mask, &products, &modes, pairs));
            for mode in modes.clone() {
                let mut sides = contract(
                    &of_values,
                    &factors[modes.clone()],
                    mode - modes.start,
                    rank,
                );
                sides.iter_mut().for_each(|side| *side *= scale);
                let grams = match &of_mask {
                    Some(of_mask) => {
                        contract(of_mask, &products[modes.clone()], mode - modes.start, pairs)
                    }
                    None => khatri_rao(&[&products[..mode], &products[mode + 1..]].concat(), pairs),
                };
                loss = 1.0;
                for ((row, side), packed) in factors[mode]
                    .chunks_mut(rank)
                    .zip(sides.chunks(rank))
                    .zip(grams.chunks(pairs).cycle())
                {
                    let places = (0..rank).flat_map(|i| (0..=i).map(move |j| (i, j)));
                    (places.zip(packed))
                        .for_each(|((i, j), &x)| (gram[i * rank + j], gram[j * rank + i]) = (x, x));
                    let added = (ridge + 1e-15) * gram.iter().step_by(rank + 1).sum::<f64>()
                        / rank as f64
                        + 1e-100;
                    gram.iter_mut().step_by(rank + 1).for_each(|x| *x += added);
                    solver.descend(&gram, side, row);
                    for ((line, x), side) in gram.chunks(rank).zip(&*row).zip(side) {
                        loss += x
                            * (line.iter().zip(&*row).map(|(g, x)| g * x).sum::<f64>()
                                - added * x
                                - 2.0 * side);
                    }
                }
                if mode + 1 < order {
                    let lengths = normalize(&mut factors[mode], rank);
                    (factors[mode + 1].iter_mut().zip(lengths.iter().cycle()))
                        .for_each(|(x, length)| *x *= length);
                }
                products[mode] = squared(&factors[mode]);
            }
        }
        loss
    }

    /// Descends from a start. A random one needs the `ridges`.
    pub fn run(&self, start: &[Mat<f64>], ridges: &[f64]) -> Result<Run, Error> {
        let (options, rank) = (self.options, start[0].ncols());
        let least = if options.non_negative { 0.0 } else { f64::MIN };
        let flat = |factor: &Mat<f64>| {
            Vec::from_iter(
                factor
                    .row_iter()
                    .flat_map(|row| row.iter())
                    .map(|&x| if options.non_negative { x.abs() } else { x }),
            )
        };
        let mut best = Vec::from_iter(start.iter().map(flat));
        ridges
            .iter()
            .for_each(|&ridge| _ = self.sweep(&mut best, rank, ridge));
        let (mut loss, mut last, mut momentum) = (f64::INFINITY, best.clone(), 0.0);
        let (mut iterations, mut converged, mut streak) = (0, false, 0.0);
        while !converged && iterations < options.iterations.saturating_mul(SWEEPS_PER_STEP) {
            options.monitor.report("decomposing", iterations)?;
            iterations += 1;
            let mut trial = best.clone();
            for (x, before) in trial.iter_mut().flatten().zip(last.iter().flatten()) {
                *x = (*x + momentum * (*x - before)).max(least);
            }
            let found = self.sweep(&mut trial, rank, 0.0);
            let is_small = loss - found <= options.tolerance * found + ROUNDING;
            // Only a plain sweep can show that there is nothing left to gain.
            converged = is_small && momentum == 0.0;
            streak = if found < loss && !is_small {
                streak + 1.0
            } else {
                0.0
            };
            momentum = f64::max(streak - 1.0, 0.0) / (streak + 2.0);
            if found < loss {
                (loss, last) = (found, std::mem::replace(&mut best, trial));
            }
        }
        let matrix = |factor: &Vec<f64>| {
            MatRef::from_row_major_slice(factor, factor.len() / rank, rank).to_owned()
        };
        let cp = Cp::new(vec![1.0; rank], best.iter().map(matrix).collect())?;
        let cp = cp.normalized();
        // Any other start is better than one that runs off.
        let runs_off = self.runs_off(&cp);
        let converged = converged && !runs_off;
        Ok(Run {
            idle: false,
            cp,
            loss: loss.max(0.0) + f64::from(runs_off),
            rounding: ROUNDING,
            iterations,
            converged,
        })
    }

    /// The first start is the plain decomposition of the tensor with zeros in its gaps.
    fn start(&self, rank: usize, number: usize) -> Result<Run, Error> {
        let (options, rng) = (self.options, &mut stream(self.options.seed, 1 + number));
        if number == 0 {
            let rough = Options {
                rank,
                max_starts: 1,
                tolerance: 1e-3,
                iterations: 20,
                ..options.clone()
            };
            let plain = super::general::fit(&rough, self.values)?.into_fit(rank)?;
            return self.run(plain.cp.factors(), &RIDGES[3..]);
        }
        let mut random = |&rows: &usize| match options.non_negative {
            true => Mat::from_fn(rows, rank, |_, _| {
                rng.random::<f64>().powi(2) / (rows as f64).sqrt()
            }),
            false => random_directions(rows, rank, rng),
        };
        self.run(
            &Vec::from_iter(self.values.shape().iter().map(&mut random)),
            &RIDGES,
        )
    }

    pub fn fit(&self, error: impl Fn(&Cp) -> Result<f64, Error>) -> Result<Outcome, Error> {
        let (values, options) = (self.values, self.options);
        if options.non_negative && !values.as_slice().iter().any(|&x| x > 0.0) {
            return Err(Error::NothingPositive);
        } else if values.norm() == 0.0 {
            return super::general::fit(options, values);
        }
        let found = search(options.rank, None, options.max_starts, |rank, number| {
            self.start(rank, number)
        })?;
        let mut cp = found.best.cp.clone();
        cp.weights
            .iter_mut()
            .for_each(|weight| *weight *= values.norm());
        let share = self.share();
        let (error, freedom) = (
            error(&cp)?,
            Freedom::general(values.shape()).with_share(share),
        );
        Ok(Outcome {
            found,
            norm: values.norm(),
            relative_error: Some(error),
            noise_gain: freedom.noise_gain(error * error, options.rank) / share,
        })
    }
}

/// Scales the columns to length one, and gives their old lengths. One that has died is made even,
/// from where it may come back.
fn normalize(factor: &mut [f64], rank: usize) -> Vec<f64> {
    let length = |r: usize| {
        factor[r..]
            .iter()
            .step_by(rank)
            .map(|x| x * x)
            .sum::<f64>()
            .sqrt()
    };
    let (lengths, even) = (
        Vec::from_iter((0..rank).map(length)),
        (rank as f64 / factor.len() as f64).sqrt(),
    );
    for (x, &length) in factor.iter_mut().zip(lengths.iter().cycle()) {
        *x = if length > 0.0 { *x / length } else { even };
    }
    lengths
}
