use crate::{Error, Model, Objective, Samples, check};

/// How far an objective's gradient at `point` is from central differences of its value.
///
/// The result is the largest difference, over the larger of 1 and the gradient's largest entry.
/// A correct gradient of a smooth function gives about 1e-9; NaN anywhere gives infinity.
///
/// # Errors
/// If `point` has the wrong length.
pub fn gradient_error(objective: &mut dyn Objective, point: &[f64]) -> Result<f64, Error> {
    check::length("parameters", objective.dimension(), point.len())?;
    let (mut gradient, mut scratch) = (vec![0.0; point.len()], vec![0.0; point.len()]);
    objective.evaluate(point, &mut gradient);
    let scale = gradient
        .iter()
        .fold(1.0, |scale: f64, entry| scale.max(entry.abs()));
    let mut moved = point.to_vec();
    let mut worst: f64 = 0.0;
    for (k, &claimed) in gradient.iter().enumerate() {
        let step = 1e-5 * point[k].abs().max(1.0);
        let mut value_at = |offset: f64| {
            moved[k] = point[k] + offset;
            objective.evaluate(&moved, &mut scratch)
        };
        let error = ((value_at(step) - value_at(-step)) / (2.0 * step) - claimed).abs() / scale;
        worst = worst.max(if error.is_nan() { f64::INFINITY } else { error });
        moved[k] = point[k];
    }
    Ok(worst)
}

/// The [`gradient_error`] of a model's mean log-density over `data`, at its present parameters.
///
/// # Errors
/// If the data are not of the model's domain.
pub fn model_gradient_error<M: Model + Clone>(model: &M, data: &Samples) -> Result<f64, Error> {
    struct MeanLogDensity<'a, M>(M, &'a Samples);

    impl<M: Model> Objective for MeanLogDensity<'_, M> {
        fn dimension(&self) -> usize {
            self.0.parameters().len()
        }

        fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
            let Self(model, data) = self;
            model.parameters_mut().copy_from_slice(point);
            let shares: Vec<f64> = data
                .weights()
                .iter()
                .map(|w| w / data.total_weight())
                .collect();
            gradient.fill(0.0);
            model.add_gradient(data.rows(), &shares, gradient);
            model
                .log_densities(data)
                .and_then(|values| data.mean(&values))
                .unwrap_or(f64::NAN)
        }
    }

    check::domain("data", &model.domain(), data.domain())?;
    gradient_error(&mut MeanLogDensity(model.clone(), data), model.parameters())
}
