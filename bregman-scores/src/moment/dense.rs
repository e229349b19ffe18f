use bregman_tensor::SymmetricTensor;

use super::control::{Control, Controller, Probe, Response, Verdict, restore_slope};
use super::frame::Frame;
use super::summation::Summation;
use crate::error::Error;
use crate::score::GaussianScore;
use crate::warning::Warning;

/// The moments mean(y S_m(x)) of every order up to one, for each response of a target, in the
/// data's units. By Stein's identity they estimate E\[∇^m G(x)\], where G(x) = E\[y | x\].
#[derive(Clone, Debug)]
pub struct CrossMoments {
    /// By order less one, then response.
    tensors: Vec<Vec<SymmetricTensor>>,
    control: Control,
    warnings: Vec<Warning>,
    /// By response, the standard error of the mean of what the control left of y.
    noise: Vec<f64>,
    pub(crate) frame: Frame,
}

impl CrossMoments {
    /// The highest order.
    pub fn order(&self) -> usize {
        self.tensors.len()
    }

    /// The moment of each response; none if `order` is not from 1 to the highest.
    pub fn of_order(&self, order: usize) -> &[SymmetricTensor] {
        self.tensors
            .get(order.wrapping_sub(1))
            .map_or(&[], Vec::as_slice)
    }

    /// What was subtracted from y. It is never [`Control::Auto`].
    pub fn control(&self) -> Control {
        self.control
    }

    /// Reasons for care.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The moments of one order in the frame's coordinates.
    pub(crate) fn white(&self, order: usize) -> Result<Vec<SymmetricTensor>, Error> {
        let each = self.of_order(order).iter();
        each.map(|moment| Ok(moment.transform(self.frame.axes())?))
            .collect()
    }

    /// The standard error of a moment along a unit direction of the frame, were x Gaussian and what
    /// is left of y independent of it. Other scores tend to be noisier.
    pub(crate) fn standard_error(&self, response: usize, order: usize) -> f64 {
        self.noise[response] * ((1..=order).product::<usize>() as f64).sqrt()
    }

    pub(super) fn estimate(
        controller: &Controller<'_>,
        summation: &Summation<'_>,
    ) -> Result<Self, Error> {
        let Summation { score, order, .. } = *summation;
        let frame = match GaussianScore::of(score)? {
            Some(gaussians) => Frame::new(gaussians.covariance(), score.dim())?,
            None => controller.frame_of_rows()?,
        };
        let Verdict {
            control,
            moments,
            warnings,
        } = controller.decide(&Whole {
            summation,
            frame: &frame,
        })?;
        Ok(Self {
            tensors: by_order(moments, order),
            control,
            warnings,
            noise: controller.noise(control)?,
            frame,
        })
    }
}

fn by_order(by_response: Vec<Vec<SymmetricTensor>>, order: usize) -> Vec<Vec<SymmetricTensor>> {
    let mut tensors = vec![Vec::new(); order];
    for response in by_response {
        tensors
            .iter_mut()
            .zip(response)
            .for_each(|(tensors, moment)| tensors.push(moment));
    }
    tensors
}

/// Takes whole tensors.
struct Whole<'a> {
    summation: &'a Summation<'a>,
    frame: &'a Frame,
}

impl Probe for Whole<'_> {
    fn moments(&self, response: &Response) -> Result<Vec<SymmetricTensor>, Error> {
        let sums = self.summation.sums(&response.coefficients)?;
        restore_slope(sums, response, None)
    }

    fn whiten(&self, moment: &SymmetricTensor) -> Result<SymmetricTensor, Error> {
        Ok(moment.transform(self.frame.axes())?)
    }

    fn is_one_gaussian(&self) -> bool {
        self.summation
            .score
            .gaussians()
            .is_some_and(|[weights, ..]| weights.len() == 1)
    }
}
