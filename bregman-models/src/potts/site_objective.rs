//! The site-wise objective: L multinomial regressions that share each block between two sites,
//! or give it to the later one alone.

use std::sync::Arc;

use bregman_core::shared::sites::Predictors;
use bregman_core::{Objective, Preconditioner, Ridge, Samples, SiteLoss};

use super::deflated::Deflated;
use super::density;
use super::kernel::{Leading, RANK, SiteKernel};
use super::preconditioner::{Centred, Floors};
use super::shape::Shape;

/// A bound on the relative error of the loss in single precision, several times that seen.
pub(super) const ROUGH_ERROR: f64 = 1e-7;

pub(super) struct SiteObjective {
    shape: Shape,
    kernel: SiteKernel,
    predictors: Predictors,
    frequencies: Vec<f64>,
    /// Of the loss in each field, at the latest point.
    curvatures: Vec<f64>,
    rough: bool,
    leading: Option<Arc<Leading>>,
}

impl SiteObjective {
    pub fn new(shape: &Shape, data: &Samples, loss: SiteLoss, predictors: Predictors) -> Self {
        let data = data.merged();
        let frequencies = density::frequencies(&data);
        Self {
            shape: shape.clone(),
            kernel: SiteKernel::new(shape, &data, &frequencies, loss, predictors),
            predictors,
            curvatures: frequencies.clone(),
            frequencies,
            rough: false,
            leading: None,
        }
    }
}

impl Objective for SiteObjective {
    fn dimension(&self) -> usize {
        self.shape.parameters()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        if self.rough {
            self.kernel
                .pass::<f32>(point, gradient, &mut self.curvatures)
        } else {
            self.kernel
                .pass::<f64>(point, gradient, &mut self.curvatures)
        }
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        self.rough = allowed;
        allowed.then_some(ROUGH_ERROR)
    }

    fn preconditioner(&mut self, _: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        if self.predictors == Predictors::Others && Deflated::suits(&self.shape, ridge) {
            let find = || Leading::new(&self.kernel, &self.frequencies, RANK).map(Arc::new);
            self.leading = self.leading.take().or_else(find);
            if let Some(leading) = self.leading.clone() {
                let moments = [&self.frequencies[..], &self.curvatures];
                return Some(Box::new(Deflated::new(
                    &self.shape,
                    leading,
                    moments,
                    ridge,
                )));
            }
        }
        let floors = Floors {
            gauge: if self.rough { 1e-5 } else { 1e-13 },
            elsewhere: 1e-14,
        };
        let centred = Centred::new(
            &self.shape,
            &self.frequencies,
            &self.curvatures,
            ridge,
            floors,
            self.predictors,
        );
        Some(Box::new(centred))
    }
}
