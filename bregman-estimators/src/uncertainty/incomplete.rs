//! Tests of edges on rows with missing cells.
//!
//! Stochastic EM fills the gaps once from its last fit, and fits again. Let W be the variance on
//! complete rows, and J the derivative of a round of EM. The chain then has the variance
//! (J + J³ + …)W, and the covariance (J² + J⁴ + …)W at a lag of one. Their sum is just what the
//! gaps add, since the estimate has the variance (I − J)⁻¹W. So J is never formed.

use bregman_core::kernel::pairs;
use bregman_core::{EdgeScale, Imputable, Network, Samples, Warning};

use super::edge::{EdgeTests, Untested, unbounded};
use super::floor::Floors;
use super::network::{Measured, assemble, varying_columns};
use crate::{Error, Estimator, Fit, Imputation, Stop};

impl<M: Network + Imputable + Clone> Estimator<M> {
    /// As [`test_edges`](Self::test_edges), for a fit that `imputation` made to rows with gaps.
    ///
    /// The error of each edge is that of a filled table, plus the variance that the gaps add. That
    /// is measured along a chain of stochastic EM (Celeux and Diebolt, 1985), at the cost of about
    /// fifty fits. No error is below that of the rows which have both of the edge's columns.
    ///
    /// # Errors
    /// As for [`test_edges`](Self::test_edges) and [`Imputation::fit`].
    pub fn test_edges_with_gaps(
        &self,
        fit: &Fit<M>,
        data: &Samples,
        imputation: &Imputation,
    ) -> Result<EdgeTests, Error> {
        let (model, scale) = (fit.model(), fit.model().edge_scale());
        let filled = imputation.first_filling(&model.domain(), data)?;
        let mut plain = fit.clone();
        plain.imputed = false;
        data.check_counts()?;
        self.check_for_errors(&plain, &filled)?;
        let varying = varying_columns(fit, &filled);
        let mut floors = Floors::new(scale, data, &varying);
        let apart = |warning: &Warning| matches!(warning, Warning::NeverTogether { .. });
        if fit.report().warnings.iter().any(apart) {
            floors.edges.fill(Err(Untested::NeverTogether));
        }
        let measured = match floors.allow_a_test() {
            true => {
                (self.for_tests(&filled)).measure_with_gaps(model, data, imputation, &floors)?
            }
            false => None,
        };
        Ok(assemble(model, &varying, &floors, measured.as_deref()))
    }

    fn measure_with_gaps(
        &self,
        start: &M,
        data: &Samples,
        imputation: &Imputation,
        floors: &Floors,
    ) -> Result<Option<Vec<Measured>>, Error> {
        let (n, scale) = (data.columns(), start.edge_scale());
        let weights = |model: &M| {
            let matrix = model.edge_weights();
            Vec::from_iter(pairs::all(n).map(|(i, j)| matrix[i * n + j]))
        };
        let mut chain = Vec::new();
        let refit = &mut |model, rows: &Samples| self.fit(model, rows);
        let visit = &mut |model: &M| chain.push(weights(model));
        let imputed = imputation.fit_then_draw(start.clone(), data, refit, visit)?;
        match imputed.fit().report().stop {
            Stop::Cancelled => return Err(bregman_core::Error::Cancelled.into()),
            stop if !stop.is_converged() => return Ok(None),
            _ => {}
        }
        let (model, filled) = (imputed.fit().model(), imputed.completion());
        let Some(mut edges) = self.measure_edges(model, filled)? else {
            return Ok(None);
        };
        let complete = Floors::new(scale, filled, &varying_columns(imputed.fit(), filled));
        let follows_model = scale == EdgeScale::LogOddsRatio && data.weights_are_copies();
        for (index, (edge, estimate)) in edges.iter_mut().zip(weights(model)).enumerate() {
            let (Ok(whole), Ok(present)) = (complete.edges[index], floors.edges[index]) else {
                edge.variance = f64::NAN;
                continue;
            };
            let off = |step: &Vec<f64>| unbounded(scale, step[index]) - unbounded(scale, estimate);
            let sums = chain.windows(2).map(|two| off(&two[0]) + off(&two[1]));
            let steps = chain.len() as f64 - 1.0;
            let added = sums.map(|sum| sum * sum).sum::<f64>() / (2.0 * steps);
            let within = edge.variance.max(whole.variance);
            let growth = 1.0 + added / within;
            // Draws are independent and follow the model. What clusters or heavy tails add to the
            // variance is in the cells present alone, and EM enlarges it as it does any pull.
            let beyond_model = match follows_model {
                true => 0.0,
                false => (within - whole.variance) * ((whole.rows / present.rows).powi(2) - 1.0),
            };
            let variance = within + added + beyond_model;
            // The steps are the more alike, the more information is missing.
            let own_noise = 3.0 * growth * added * added / steps;
            *edge = Measured {
                estimate,
                pull: edge.pull * growth * growth,
                noise: edge.noise * (variance / within).powi(2) + own_noise,
                variance,
            };
        }
        Ok(Some(edges))
    }
}
