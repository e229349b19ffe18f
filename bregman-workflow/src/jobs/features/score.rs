//! The density whose score the moments are taken with.

use bregman_core::Samples;
use bregman_core::shared::moments::Moments;
use bregman_io::wording::quoted;
use bregman_io::{Run, bad_input};
use bregman_noise::{Em, Error as NoiseError, Gaussian};
use bregman_scores::{GaussianScore, Score};

use super::options::ScoreName;
use crate::{Error, Outcome, Result};

/// The score of a saved model.
pub fn of_model<'a>(model: &'a Outcome, run: &Run) -> Result<&'a dyn Score> {
    model.warn_unless_converged(run);
    let title = model.fitted.title(&model.meta.variables);
    let refusal =
        || bad_input!(score " needs a Gaussian or experts model, and this one is: {title}");
    Ok(model.fitted.score().ok_or_else(refusal)?)
}

/// The Gaussian of `rows`, with a ridge if its covariance is singular.
pub fn of_any(rows: &Samples) -> Result<Box<dyn Score>> {
    if let Ok(gaussian) = Gaussian::fit(rows) {
        return Ok(Box::new(gaussian));
    }
    let Moments {
        mean,
        mut covariance,
    } = Moments::new(rows);
    for variance in covariance.iter_mut().step_by(mean.len() + 1) {
        *variance +=
            f64::from(*variance == 0.0) + *variance * mean.len() as f64 / rows.total_weight();
    }
    Ok(Box::new(GaussianScore::new(&mean, &covariance)?))
}

/// Fits a Gaussian or a mixture of them to `rows`, whose columns have these names.
pub fn learn(
    name: &ScoreName,
    rows: &Samples,
    names: &[String],
    run: &Run,
) -> Result<Box<dyn Score>> {
    let by_name = |error: NoiseError| -> Error {
        let (column, problem) = match error {
            NoiseError::ConstantColumn { column } => (column, "is constant"),
            NoiseError::DependentColumn { column } => (
                column,
                "is a linear combination of earlier ones, or there are too few rows",
            ),
            NoiseError::VarianceOutOfRange { column } => {
                (column, "has a variance beyond floating point")
            }
            other => return other.into(),
        };
        let name = quoted(&names[column]);
        bad_input!(
            "the rows have no density to take a score from: column {name} {problem}; "
            drop " leaves it out"
        )
        .into()
    };
    let &ScoreName::Mixture(components) = name else {
        return Ok(Box::new(Gaussian::fit(rows).map_err(by_name)?));
    };
    let fit = Em::new()
        .seed(run.seed)
        .monitor(run.monitor())
        .fit::<Gaussian>(rows, components)
        .map_err(by_name)?;
    if !fit.converged {
        run.warn(
            "EM stopped at its limit on iterations, so the mixture's score may fit less well than \
             it could",
        );
    }
    Ok(Box::new(fit.mixture))
}
