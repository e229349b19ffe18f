//! What the families on real numbers share.

use bregman_core::{Differentiable, Samples, Scaling};
use bregman_estimators::{Estimator, ScoreMatching, held_out};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;

use super::family::{Evaluation, Footprint, RowScore, Support};
use crate::Result;
use crate::data::{Data, Variables};
use crate::methods::{MethodName, Setup};

pub struct Reals;

impl<M: Differentiable + Clone + 'static> Support<M> for Reals {
    /// The moments of the rows, the precision, and their factors.
    const WORKING_VECTORS: f64 = 24.0;

    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<M>> {
        method.on_reals(setup)
    }

    fn loss(model: &M, rows: &Samples, evaluation: &Evaluation) -> Result<(f64, &'static str)> {
        let densities = &evaluation.log_densities;
        let (loss, name) = match (model.has_kinks(), evaluation.log_normalizer) {
            (true, Some(z)) => (z.value - rows.mean(densities)?, "negative log-likelihood"),
            (true, None) => (-rows.mean(densities)?, "negative unnormalised log-density"),
            (false, _) => {
                let mut objective = Estimator::new(ScoreMatching::new()).objective(model, rows)?;
                let mut gradient = vec![0.0; objective.dimension()];
                let loss = objective.evaluate(model.parameters(), &mut gradient);
                (loss, "score matching, in standardised units")
            }
        };
        ensure!(
            loss.is_finite() && densities.iter().all(|density| density.is_finite()),
            "some row is so far from the model that its density overflows; check the data's units"
        );
        Ok((loss, name))
    }

    fn row_score(_: &M) -> RowScore<M> {
        ("Hyvärinen score", |model, rows| {
            Ok(held_out::hyvarinen(model, rows)?)
        })
    }
}

/// The size of a fit of this many parameters, whose model itself needs `extra` bytes.
pub fn footprint(method: MethodName, data: &Data, parameters: f64, extra: f64) -> Footprint {
    /// The noise rows that are kept, and the dense curvature of a small model.
    const NOISE_BYTES: f64 = 48e6;
    let (rows, d) = (data.samples.len() as f64, data.samples.columns() as f64);
    let threads = rayon::current_num_threads() as f64;
    let (matrices, noise) = match method.draws_noise() {
        true => (100.0, NOISE_BYTES),
        false => (12.0, 0.0),
    };
    // The solver's history and a gradient for each thread, then the moments and their factors.
    let numbers = (24.0 + 8.0 * threads) * parameters + matrices * d * d;
    let bytes = 8.0 * (numbers + rows * (4.0 * d + 10.0)) + extra + noise;
    Footprint { parameters, bytes }
}

pub fn add_scaling(scaling: &Scaling, arrays: &mut Arrays<'_>) {
    for (name, values) in [("centre", scaling.centre()), ("scale", scaling.scale())] {
        arrays.add(name, &[values.len()], values.to_vec());
    }
}

pub fn take_scaling(archive: &mut Archive, variables: &Variables) -> Result<Scaling> {
    let d = variables.schema.len();
    ensure!(
        !variables.schema.is_discrete(),
        "meta.json gives levels to real variables"
    );
    Ok(Scaling::new(
        archive.take("centre", &[d])?,
        archive.take("scale", &[d])?,
    )?)
}
