//! An approximate inverse of the second moments of the features, with a 1 appended.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Preconditioner, Ridge, Samples};

use super::density;
use super::preconditioner::Centred;
use super::shape::Shape;

/// Up to here the estimators' own dense Hessian is cheap, and far more accurate.
const MOST_PARAMETERS_FOR_DENSE: usize = 300;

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
    // A state that these rows lack may still occur in others.
    let floor = 0.5 / rows.len() as f64;
    let ridge = Ridge {
        fields: (ridge.fields / total_weight).max(floor),
        weights: (ridge.weights / total_weight).max(floor),
    };
    let centred = Centred::new(shape, singles, &halves, ridge);
    Some(Box::new(DensityPreconditioner {
        means,
        total_weight,
        centred,
    }))
}

impl Preconditioner for DensityPreconditioner {
    fn apply(&mut self, vector: &mut [f64]) {
        vector
            .iter_mut()
            .for_each(|entry| *entry /= self.total_weight);
        if let Some((constant, rest)) = vector.split_last_mut() {
            add_scaled(rest, -*constant, &self.means);
            self.centred.apply(rest);
            *constant -= dot(rest, &self.means);
        }
    }
}
