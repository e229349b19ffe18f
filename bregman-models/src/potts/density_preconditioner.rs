//! An approximate inverse of the second moments of the features, with a 1 appended.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::sites::Predictors;
use bregman_core::{Preconditioner, Ridge, Samples};

use super::density;
use super::preconditioner::{Centred, Floors};
use super::shape::Shape;

/// Up to here the estimators' own dense Hessian is cheap, and far more accurate.
pub(super) const MOST_PARAMETERS_FOR_DENSE: usize = 300;

struct DensityPreconditioner {
    /// The mean of the feature of every parameter.
    means: Vec<f64>,
    total_weight: f64,
    centred: Centred,
}

pub(super) fn new(shape: &Shape, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
    if shape.parameters() <= MOST_PARAMETERS_FOR_DENSE {
        return None;
    }
    let (means, total_weight) = (density::pair_frequencies(shape, rows), rows.total_weight());
    let singles = &means[..shape.features()];
    // A pair's variance is about v·v′: half of v for each of its two sites.
    let halves: Vec<f64> = singles.iter().map(|m| 0.5 * m * (1.0 - m).abs()).collect();
    let ridge = Ridge::new(ridge.fields / total_weight, ridge.weights / total_weight);
    // A state that these rows lack may still occur in others.
    let floors = Floors {
        gauge: 1e-13,
        elsewhere: 1.0 / rows.len() as f64,
    };
    let centred = Centred::new(shape, singles, &halves, ridge, floors, Predictors::Others);
    Some(Box::new(DensityPreconditioner {
        means,
        total_weight,
        centred,
    }))
}

impl DensityPreconditioner {
    /// Centres the features at their means around `inner`, the map of all but the constant.
    fn around(&mut self, vector: &mut [f64], inner: impl FnOnce(&mut Centred, &mut [f64])) {
        vector
            .iter_mut()
            .for_each(|entry| *entry /= self.total_weight);
        if let Some((constant, rest)) = vector.split_last_mut() {
            add_scaled(rest, -*constant, &self.means);
            inner(&mut self.centred, rest);
            *constant -= dot(rest, &self.means);
        }
    }
}

impl Preconditioner for DensityPreconditioner {
    fn apply(&mut self, vector: &mut [f64]) {
        self.around(vector, |centred, rest| centred.apply(rest));
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.around(vector, |centred, rest| {
            centred.apply_within(rest, free);
            let held = rest.iter_mut().zip(free).filter(|(_, free)| !**free);
            held.for_each(|(entry, _)| *entry = 0.0);
        });
    }
}
