use std::convert::Infallible;
use std::fmt::Display;

use bregman_core::{Domain, Folds, Imputable, Monitor, RowBuffer, Samples, check};
use rayon::prelude::*;

use crate::imputation::{cell, value};
use crate::{Bootstrap, Error, Imputation, Variation};

/// Draws for the rest of a row's gaps. Their noise costs under 1% of the variance.
const DRAWS: usize = 128;

/// How well the other columns predict each column, on rows that the model has not seen (after
/// Haslbeck and Waldorp, 2018).
///
/// It is the share of the error of a constant guess that the model removes, and at least 0. For an
/// amount that is R². For a nominal column the error is a wrong guess, as in normalised accuracy.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Estimator, Predictability, SiteLoss};
/// use bregman_models::Boltzmann;
///
/// // Two columns agree in nine rows of ten, where a constant guess is right in five.
/// let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1])?;
/// let data = table.with_weights(vec![450.0, 50.0, 50.0, 450.0])?;
/// let (estimator, start) = (Estimator::new(SiteLoss::Pseudolikelihood), Boltzmann::zeros(2)?);
/// let fit = |rows: &Samples| estimator.fit(start.clone(), rows)?.into_converged();
/// let found = Predictability::new(&data, &[true; 2], (5, 0), &Default::default(), fit)?;
/// assert!((found.shares()[0] - 0.8).abs() < 0.02);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Predictability {
    /// A row for each independent unit: the error of each column, then that of its constant guess.
    errors: Samples,
}

impl Predictability {
    /// Cross-validates `fit`, with this many folds and this seed. Gaps are written as for an
    /// [`Imputation`]. They are not scored, and do not help to predict.
    ///
    /// # Errors
    /// Unless `nominal` has an entry for each column, the rows fill two folds, and each can be fitted.
    pub fn new<M: Imputable, E: Display>(
        data: &Samples,
        nominal: &[bool],
        (folds, seed): (usize, u64),
        monitor: &Monitor,
        fit: impl Fn(&Samples) -> Result<M, E>,
    ) -> Result<Self, Error> {
        let d = data.columns();
        check::length("kinds of column", d, nominal.len())?;
        let (mut cells, mut copies) = (Vec::new(), Vec::new());
        for (fold, (train, test)) in Folds::new(data, folds, seed)?.splits().enumerate() {
            monitor.report("predicting held-out rows", fold, Some(folds))?;
            let model = fit(&train).map_err(|error| Error::Callback {
                message: error.to_string(),
            })?;
            let errors = held_out(&model, [&train, &test], nominal, seed)?;
            for unit in test.design().units() {
                let sum = |errors: &dyn Fn(usize) -> f64| -> f64 {
                    let rows = unit.rows.iter();
                    rows.map(|&(row, weight)| weight * errors(row) / unit.copies)
                        .sum()
                };
                for kind in 0..2 {
                    cells.extend(errors.iter().map(|column| sum(&|row| column[row][kind])));
                }
                copies.push(unit.copies);
            }
        }
        let errors = Samples::real(2 * d, cells)?.with_weights(copies)?;
        Ok(Self { errors })
    }

    /// The predictability of each column.
    pub fn shares(&self) -> Vec<f64> {
        shares(&self.errors)
    }

    /// How it varies when the held-out rows are resampled. The models are not fitted again.
    ///
    /// # Errors
    /// As for [`Bootstrap::run`].
    pub fn variation(&self, bootstrap: &Bootstrap) -> Result<Vec<Variation>, Error> {
        let again = |errors: &Samples, _| Ok::<_, Infallible>(shares(errors));
        Ok(bootstrap.run(&self.errors, again)?.statistics)
    }
}

fn shares(errors: &Samples) -> Vec<f64> {
    let mut sums = vec![0.0; errors.columns()];
    for (row, &weight) in errors.rows().real_rows().zip(errors.weights()) {
        (sums.iter_mut().zip(row)).for_each(|(sum, error)| *sum += weight * error);
    }
    let (model, constant) = sums.split_at(sums.len() / 2);
    // A constant column gives 0/0, which `max` also turns into 0.
    let share = |(model, constant): (&f64, &f64)| (1.0 - model / constant).max(0.0);
    model.iter().zip(constant).map(share).collect()
}

/// For each column and test row, the error of the model and that of the constant guess.
fn held_out(
    model: &dyn Imputable,
    [train, test]: [&Samples; 2],
    nominal: &[bool],
    seed: u64,
) -> Result<Vec<Vec<[f64; 2]>>, Error> {
    let (domain, d) = (model.domain(), test.columns());
    let (levels, marked) = (domain.levels(), crate::imputation::marked(&domain));
    let of_column = |column: usize| {
        let (nominal, constant) = (
            nominal[column],
            guess(train, &domain, column, nominal[column]),
        );
        let mut hidden = RowBuffer::zeros(&marked, 0);
        hidden.extend(test.rows());
        for at in (column..test.len() * d).step_by(d) {
            match domain.is_discrete() {
                true => hidden.states_mut()[at] = levels[column] as u8,
                false => hidden.reals_mut()[at] = Imputation::GAP,
            }
        }
        let mut errors = vec![[0.0; 2]; test.len()];
        let how = Imputation::new().draws(DRAWS).seed(seed);
        how.predict(model, &Samples::new(marked.clone(), hidden)?, |gap| {
            if gap.column == column && cell(test, &levels, gap.row, column).is_some() {
                let truth = value(test.rows(), gap.row * d + column);
                let mode = gap.mode().filter(|_| nominal);
                errors[gap.row] = match mode {
                    Some(mode) => [mode as f64, constant].map(|guess| f64::from(guess != truth)),
                    None => [gap.mean, constant].map(|guess| (guess - truth).powi(2)),
                };
            }
        })?;
        Ok(errors)
    };
    (0..d).into_par_iter().map(of_column).collect()
}

/// The commonest state of a nominal column, and the mean of any other.
fn guess(rows: &Samples, domain: &Domain, column: usize, nominal: bool) -> f64 {
    let levels = domain.levels();
    let mut weights = vec![0.0; domain.states(column)];
    let (mut sum, mut total) = (0.0, 0.0);
    for (row, &weight) in rows.weights().iter().enumerate() {
        if let Some(value) = cell(rows, &levels, row, column) {
            (sum, total) = (sum + weight * value, total + weight);
            (weights.get_mut(value as usize).into_iter()).for_each(|state| *state += weight);
        }
    }
    let states = weights.iter().enumerate().rev().filter(|_| nominal);
    let mode = states.max_by(|a, b| a.1.total_cmp(b.1));
    mode.map_or(sum / total, |(state, _)| state as f64)
}
