//! The two Gaussians, fitted to all the rows and without each fold.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::moments::Moments;
use bregman_core::{Domain, RowBuffer, Rows, Samples};
use rayon::prelude::*;

use super::folds::{Dealt, Predictions};
use super::gaussians::{Gaussians, TERMS, Terms};
use super::margins::Margins;
use crate::Error;

/// The features that a row has appended.
pub(super) const APPENDED: usize = TERMS + 1;

/// As features, the terms see no smaller variance. One degenerate axis would drown the others.
const FEATURE_FLOOR: f64 = 0.02;
/// The standard errors by which a term must separate the held-out rows, to serve as a feature.
const CONFIRMED: f64 = 3.0;

pub(super) struct CrossFitted {
    pub whole: Gaussians,
    folds: Vec<Gaussians>,
    /// The share of each term's separation that held-out rows confirm. The rest is noise.
    pub shares: Terms,
}

/// The moments of some parts together, from each one's weight and moments.
fn pool<'a>(parts: impl Iterator<Item = &'a (f64, Moments)> + Clone, d: usize) -> Moments {
    let total: f64 = parts.clone().map(|(weight, _)| weight).sum();
    let (mut mean, mut covariance) = (vec![0.0; d], vec![0.0; d * d]);
    (parts.clone()).for_each(|(weight, own)| add_scaled(&mut mean, weight / total, &own.mean));
    for (weight, own) in parts {
        add_scaled(&mut covariance, weight / total, &own.covariance);
        let gap: Vec<f64> = own.mean.iter().zip(&mean).map(|(a, b)| a - b).collect();
        for (row, own) in covariance.chunks_mut(d).zip(&gap) {
            add_scaled(row, weight / total * own, &gap);
        }
    }
    Moments { mean, covariance }
}

/// Each sample's mean of `value(term)`, where `terms(fold, rows)` gives the terms.
fn means<const N: usize>(
    dealt: &Dealt,
    terms: impl Fn(usize, Rows<'_>) -> Vec<[f64; N]>,
    value: fn(f64) -> f64,
) -> [[f64; N]; 2] {
    [0, 1].map(|side| {
        let total: f64 = dealt.parts(side).map(Samples::total_weight).sum();
        let mut means = [0.0; N];
        for (fold, part) in dealt.parts(side).enumerate() {
            for (terms, weight) in terms(fold, part.rows()).iter().zip(part.weights()) {
                (0..N).for_each(|k| means[k] += weight / total * value(terms[k]));
            }
        }
        means
    })
}

impl CrossFitted {
    /// `None` if no column varies without some fold.
    pub fn new(dealt: &Dealt) -> Option<Self> {
        let (count, d) = (dealt.folds.len(), dealt.folds[0][0].columns());
        let moments = |part: &Samples| (part.total_weight(), Moments::new(part));
        let moments = [0, 1].map(|side| Vec::from_iter(dealt.parts(side).map(moments)));
        let kept = dealt
            .rows
            .map(|rows| rows * (count - 1) as f64 / count as f64);
        let whole = Gaussians::new(
            moments.each_ref().map(|all| pool(all.iter(), d)),
            dealt.rows,
        )?;
        let without = |fold: usize| {
            let others = |all: &Vec<_>| pool(all[..fold].iter().chain(&all[fold + 1..]), d);
            Some(Gaussians::new(moments.each_ref().map(others), kept)?.grouped_as(&whole))
        };
        let folds: Vec<_> = (0..count)
            .into_par_iter()
            .map(without)
            .collect::<Option<_>>()?;

        let [above, below] = means(
            dealt,
            |fold, rows| folds[fold].terms(rows, 0.0),
            |term| term,
        );
        // The inverse of a sample covariance is too large by about this factor.
        let excess = |rows: f64| rows / (rows - whole.axes.len() as f64 - 2.0).max(0.1 * rows);
        let (excess, own) = (
            0.5 * (excess(kept[0]) + excess(kept[1])),
            whole.separations(),
        );
        let share = |k: usize| match own[k] > 0.0 {
            true => ((above[k] - below[k]) / (excess * own[k])).clamp(0.0, 1.0),
            false => 0.0,
        };
        Some(Self {
            shares: std::array::from_fn(share),
            whole,
            folds,
        })
    }

    /// The log ratio of the Gaussians at each row, by those that did not see it.
    pub fn predictions(&self, dealt: &Dealt) -> Predictions {
        dealt.predict(|fold, part| log_ratios(&self.folds[fold], self.shares, part.rows()))
    }

    /// The standard error of the Gaussians' separation as a share of it, by the jackknife.
    pub fn relative_error(&self) -> f64 {
        let own: Vec<f64> = self
            .folds
            .iter()
            .map(|g| g.separations().iter().sum())
            .collect();
        let count = own.len() as f64;
        let mean = own.iter().sum::<f64>() / count;
        let scatter: f64 = own.iter().map(|own| (own - mean).powi(2)).sum();
        ((count - 1.0) / count * scatter).sqrt() / dot(&self.shares, &self.whole.separations())
    }

    /// The terms as features of new rows, and the folds with their held-out features appended.
    ///
    /// Each fold's terms come from the other folds, so a chance gap between the samples shows in
    /// all of them, and cross-validation would confirm it. Only terms that separate the samples
    /// beyond chance are kept, and there may be none.
    pub fn features(&self, dealt: &Dealt) -> Result<Option<(Features, Dealt)>, Error> {
        let margins = Margins::cross_fitted(dealt);
        let terms = |fold: usize, rows: Rows<'_>| terms(&self.folds[fold], &margins[fold], rows);
        let centres = means(dealt, terms, |term| term);
        let squares = means(dealt, terms, |term| term * term);
        let units: [f64; APPENDED] = std::array::from_fn(|k| {
            let variance = |side: usize| {
                (squares[side][k] - centres[side][k].powi(2)).max(0.0) / dealt.rows[side]
            };
            // Every pair of folds meets twice, which doubles the variance.
            let error = (2.0 * (variance(0) + variance(1))).sqrt();
            match centres[0][k] - centres[1][k] > CONFIRMED * error {
                true => (0.5 * (squares[0][k] + squares[1][k])).sqrt().max(1e-6),
                false => f64::INFINITY,
            }
        });
        if units.iter().all(|unit| unit.is_infinite()) {
            return Ok(None);
        }
        let appended =
            dealt.map(|fold, part| append(part.rows(), terms(fold, part.rows()), units))?;
        let features = Features {
            gaussians: self.whole.clone(),
            margins: margins[self.folds.len()].clone(),
            units,
        };
        Ok(Some((features, appended)))
    }
}

/// The log ratio with only these shares of its terms.
pub(super) fn log_ratios(gaussians: &Gaussians, shares: Terms, rows: Rows<'_>) -> Vec<f64> {
    let shrunk = |terms: Terms| terms.iter().zip(shares).map(|(t, share)| t * share).sum();
    gaussians.terms(rows, 0.0).into_iter().map(shrunk).collect()
}

/// The terms of the Gaussians' log ratio and that of the margins, as features for a classifier.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Features {
    gaussians: Gaussians,
    margins: Margins,
    /// Infinite for a term that is left out.
    units: [f64; APPENDED],
}

impl Features {
    pub fn append_to(&self, rows: Rows<'_>) -> RowBuffer {
        append(
            rows,
            terms(&self.gaussians, &self.margins, rows),
            self.units,
        )
    }
}

fn terms(gaussians: &Gaussians, margins: &Margins, rows: Rows<'_>) -> Vec<[f64; APPENDED]> {
    let own = rows.real_rows().zip(gaussians.terms(rows, FEATURE_FLOOR));
    own.map(|(row, [a, b, c])| [a, b, c, margins.at(row)])
        .collect()
}

fn append(rows: Rows<'_>, terms: Vec<[f64; APPENDED]>, units: [f64; APPENDED]) -> RowBuffer {
    let d = rows.columns();
    let mut cells = RowBuffer::zeros(&Domain::Real(d + APPENDED), rows.len());
    let given = rows.real_rows().zip(terms);
    for (out, (row, terms)) in cells.reals_mut().chunks_mut(d + APPENDED).zip(given) {
        out[..d].copy_from_slice(row);
        (0..APPENDED).for_each(|k| out[d + k] = terms[k] / units[k]);
    }
    cells
}
