//! A last step of the directions against the rows themselves.
//!
//! Once the control variate has left only the labels' own noise, a moment has no more to give, and
//! least squares on y has. The step stands only where the moment cannot tell it from its own fit.

use bregman_core::Samples;
use bregman_core::kernel::linalg::Cholesky;
use bregman_tensor::faer::Mat;
use bregman_tensor::{Cp, SymmetricOperator};

use super::directions::Directions;
use crate::error::Error;
use crate::moment::CrossMoments;
use crate::target::Target;

/// How far the step may take the model of the moment, in standard errors for each parameter.
const ALLOWANCE: f64 = 3.0;

/// The directions after the step, with their relative error on the moment of this order. `None` if
/// that is further above `relative_error` than sampling noise explains.
pub(super) fn polish(
    moments: &CrossMoments,
    order: usize,
    (directions, relative_error): (&Directions, f64),
    data: &Samples,
    target: &Target,
) -> Result<Option<(Directions, f64)>, Error> {
    let mut vectors =
        moments.frame.axes().transpose() * moments.stepped(data, target, directions.vectors())?;
    for mut column in vectors.col_iter_mut() {
        let length = column.norm_l2();
        column.as_mut().iter_mut().for_each(|x| *x /= length);
    }
    let ((dim, rank), tensors) = (vectors.shape(), moments.white(order)?);
    let cosines = vectors.transpose() * &vectors;
    let overlaps: Vec<f64> = (0..rank * rank)
        .map(|at| cosines[(at / rank, at % rank)].powi(order as i32))
        .collect();
    let Some(overlaps) = Cholesky::new(&overlaps, rank) else {
        return Ok(None);
    };

    let norm = tensors
        .iter()
        .map(|tensor| tensor.norm())
        .fold(0.0, f64::hypot);
    let (mut weights, mut left, mut noise) = (Mat::zeros(tensors.len(), rank), 1.0, 0.0_f64);
    for (response, tensor) in tensors.iter().enumerate() {
        let images = tensor.apply(vectors.as_ref())?;
        let values: Vec<f64> = (0..rank)
            .map(|j| images.col(j).transpose() * vectors.col(j) / norm)
            .collect();
        let mut fitted = values.clone();
        overlaps.solve(&mut fitted);
        for (j, (weight, value)) in fitted.iter().zip(values).enumerate() {
            weights[(response, j)] = *weight;
            left -= weight * value;
        }
        noise = noise.max(moments.standard_error(response, order) / norm);
    }
    if left - relative_error.powi(2) > (ALLOWANCE * noise).powi(2) * (rank * dim) as f64 {
        return Ok(None);
    }
    let joint = Cp::new(
        vec![norm; rank],
        [vec![weights], vec![vectors; order]].concat(),
    )?;
    Ok(Some((
        Directions::new(&joint.normalized(), &moments.frame)?,
        left.max(0.0).sqrt(),
    )))
}
