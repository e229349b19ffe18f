//! Scores of single rows that need no normaliser, for a [`Comparison`](crate::Comparison).
//!
//! All are proper: on average the true distribution scores highest. Each is also the loss of
//! one estimator, which it may favour slightly. Prefer the log-likelihood where it is exact.

use bregman_core::kernel::shards;
use bregman_core::math::log_sum_exp;
use bregman_core::{CellLaw, CellLaws, Differentiable, Discrete, Order, Samples, check};

use crate::Error;

/// Each row's sum over its sites of ln p(the site's state, given the others).
///
/// # Errors
/// If the data are not of the model's domain, or that is not discrete.
pub fn pseudolikelihood<M: Discrete>(model: &M, data: &Samples) -> Result<Vec<f64>, Error> {
    check::discrete("model", &model.domain())?;
    check::domain("data", &model.domain(), data.domain())?;
    let levels = data.domain().levels();
    Ok(shards::map(data.len(), |range, scores| {
        let (rows, mut logits) = (data.rows().block(range), Vec::new());
        for (site, &states) in levels.iter().enumerate() {
            logits.resize(rows.len() * states, 0.0);
            model.site_logits(rows, site, &mut logits);
            let laws = logits.chunks(states).zip(rows.state_rows());
            for (score, (law, row)) in scores.iter_mut().zip(laws) {
                *score += law[usize::from(row[site])] - log_sum_exp(law);
            }
        }
    }))
}

/// The same sum for a mixed table, in which a real cell has a density.
///
/// # Errors
/// If the data are not of the model's domain.
pub fn mixed_pseudolikelihood(model: &dyn CellLaws, data: &Samples) -> Result<Vec<f64>, Error> {
    check::domain("data", &model.domain(), data.domain())?;
    let of_cell = |row: &[f64], column: usize| match model.cell_law(row, column) {
        CellLaw::States(law) => law.get(row[column] as usize).map_or(f64::NAN, |p| p.ln()),
        CellLaw::Normal { mean, deviation } => {
            let squared = ((row[column] - mean) / deviation).powi(2);
            -0.5 * (squared + std::f64::consts::TAU.ln()) - deviation.ln()
        }
    };
    Ok(shards::map(data.len(), |range, scores| {
        for (score, row) in scores.iter_mut().zip(data.rows().block(range).real_rows()) {
            *score = (0..row.len()).map(|column| of_cell(row, column)).sum();
        }
    }))
}

/// Minus each row's score-matching loss, in the model's standardised coordinates.
///
/// Cells get the model's own [weighting](Differentiable::weighting).
///
/// # Errors
/// If the data are not of the model's domain, or the model has kinks.
pub fn hyvarinen<M: Differentiable>(model: &M, data: &Samples) -> Result<Vec<f64>, Error> {
    check::domain("data", &model.domain(), data.domain())?;
    if model.has_kinks() {
        return Err(Error::Unsuitable {
            method: "the Hyvärinen score",
            piece: "a model with kinks".into(),
            reason: "it misses the curvature at a kink; use the log-likelihood",
        });
    }
    let (weighting, supports) = (model.weighting(), model.domain().supports());
    let (scaling, columns) = (model.scaling(), data.columns());
    Ok(shards::map(data.len(), |range, scores| {
        let rows = data.rows().block(range);
        let cells = rows.reals();
        let [mut first, mut second] = [(); 2].map(|()| vec![0.0; cells.len()]);
        model.derivatives(rows, Order::Diagonal, &mut first, &mut second);
        for (at, scale) in scaling.scale().iter().cycle().take(cells.len()).enumerate() {
            let (slope, curvature) = (first[at] * scale, second[at] * scale * scale);
            let (weight, rise) = weighting.of_cell(supports[at % columns], cells[at], *scale);
            scores[at / columns] -= weight * (0.5 * slope * slope + curvature) + rise * slope;
        }
    }))
}
