use super::gradient::gradient_error;
use crate::kernel::simd::{add_scaled, dot, largest_magnitude};
use crate::shared::units::Units;
use crate::{Differentiable, Error, Objective, Order, RowBuffer, Rows, Samples, check};

const ORDERS: [Order; 3] = [Order::First, Order::Diagonal, Order::Hessian];

/// How far a model's derivatives in x at the rows of `data`, and their gradients in θ, are from
/// central differences. Correct ones give about 1e-9, as for [`gradient_error`].
///
/// # Errors
/// If the data are not of the model's domain.
pub fn derivative_error<M: Differentiable + Clone>(
    model: &M,
    data: &Samples,
) -> Result<f64, Error> {
    check::domain("data", &model.domain(), data.domain())?;
    let (score, hessians) = differences(model, data);
    let d = data.columns();
    let mut worst: f64 = 0.0;
    for order in ORDERS {
        let rows = hessians.chunks(d * d);
        let second = rows.flat_map(|hessian| order.entries(d).map(|(i, j)| hessian[i * d + j]));
        let mut errors: Vec<f64> = score.iter().copied().chain(second).collect();
        let claimed = standardised(model, data.rows(), order);
        add_scaled(&mut errors, -1.0, &claimed);
        let error = largest_magnitude(&errors) / largest_magnitude(&claimed).max(1.0);
        let mut probe = Probe {
            model: model.clone(),
            rows: data.rows(),
            order,
        };
        worst = worst.max(if error.is_nan() { f64::INFINITY } else { error });
        worst = worst.max(gradient_error(&mut probe, model.parameters())?);
    }
    Ok(worst)
}

fn units(model: &dyn Differentiable, order: Order) -> Units {
    Units::new(model.scaling().scale().iter().copied(), order)
}

/// The scores and then the second derivatives, in standardised coordinates.
fn standardised(model: &dyn Differentiable, rows: Rows<'_>, order: Order) -> Vec<f64> {
    let mut all = vec![f64::NAN; rows.len() * (rows.columns() + order.width(rows.columns()))];
    let (score, second) = all.split_at_mut(rows.reals().len());
    model.derivatives(rows, order, score, second);
    units(model, order).apply(score, second);
    all
}

/// The standardised scores and Hessians, by differences of the densities and the scores.
fn differences(model: &dyn Differentiable, data: &Samples) -> (Vec<f64>, Vec<f64>) {
    const STEP: f64 = 1e-5;
    let (rows, d) = (data.len(), data.columns());
    let (mut score, mut hessians) = (vec![0.0; rows * d], vec![0.0; rows * d * d]);
    let (mut moved, mut densities) = (RowBuffer::zeros(data.domain(), 0), vec![0.0; rows]);
    let supports = model.domain().supports();
    for (column, unit) in model.scaling().scale().iter().enumerate() {
        // A density may be singular at an edge, so steps shrink toward one.
        let step_at = |row: &[f64]| {
            let (low, high) = supports[column].ends();
            let room = (row[column] - low).min(high - row[column]) / unit;
            let is_near = supports[column].has_boundary() && room > 0.0;
            if is_near { STEP.min(2e-4 * room) } else { STEP }
        };
        let steps = Vec::from_iter(data.rows().real_rows().map(step_at));
        for sign in [1.0, -1.0] {
            moved.assign(data.rows());
            (moved.reals_mut().chunks_mut(d).zip(&steps))
                .for_each(|(row, step)| row[column] += sign * step * unit);
            model.log_density(moved.rows(), &mut densities);
            let scores = standardised(model, moved.rows(), Order::First);
            for (row, scores) in scores.chunks(d).enumerate() {
                let step = sign * steps[row];
                score[row * d + column] += 0.5 / step * densities[row];
                add_scaled(
                    &mut hessians[(row * d + column) * d..][..d],
                    0.5 / step,
                    scores,
                );
            }
        }
    }
    (score, hessians)
}

/// An irregularly weighted sum of all the derivatives, as a function of θ.
struct Probe<'a, M> {
    model: M,
    rows: Rows<'a>,
    order: Order,
}

impl<M: Differentiable> Objective for Probe<'_, M> {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let derivatives = standardised(&self.model, self.rows, self.order);
        let weights: Vec<f64> = (1..=derivatives.len()).map(|k| (k as f64).sin()).collect();
        let (score, second) = weights.split_at(self.rows.reals().len());
        let (score, second) = units(&self.model, self.order).applied(score, second);
        gradient.fill(0.0);
        self.model
            .add_derivative_gradient(self.rows, self.order, &score, &second, gradient);
        dot(&weights, &derivatives)
    }
}
