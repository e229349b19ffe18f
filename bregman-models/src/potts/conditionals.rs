use bregman_core::kernel::elementary::vectorised;
use rayon::prelude::*;

use super::shape::Shape;
use crate::sampling::Conditionals;

/// A Potts model as its chains see it. The cache holds the logit of every feature.
#[derive(Debug)]
pub struct LocalFields {
    shape: Shape,
    fields: Vec<f64>,
    /// Symmetric, with a row and a column for each feature.
    couplings: Vec<f64>,
}

impl LocalFields {
    pub(super) fn new(shape: &Shape, parameters: &[f64]) -> Self {
        let features = shape.features();
        let owners: Vec<(usize, usize)> = (0..shape.sites())
            .flat_map(|site| (0..shape.levels()[site]).map(move |state| (site, state)))
            .collect();
        let mut couplings = vec![0.0; features * features];
        let rows = couplings.par_chunks_mut(features).zip(&owners);
        rows.for_each(|(row, &own)| {
            for (slot, &other) in row.iter_mut().zip(&owners) {
                if own.0 != other.0 {
                    *slot = parameters[shape.coupling(own, other)];
                }
            }
        });
        Self {
            shape: shape.clone(),
            fields: parameters[..features].to_vec(),
            couplings,
        }
    }

    fn row(&self, site: usize, state: u8) -> &[f64] {
        &self.couplings[self.shape.feature(site, state) * self.fields.len()..][..self.fields.len()]
    }
}

impl Conditionals for LocalFields {
    fn at_zeros(&self) -> (Vec<f64>, f64) {
        let (mut cache, mut log_density) = (self.fields.clone(), 0.0);
        for site in 0..self.shape.sites() {
            log_density += cache[self.shape.feature(site, 0)];
            for (logit, coupling) in cache.iter_mut().zip(self.row(site, 0)) {
                *logit += coupling;
            }
        }
        (cache, log_density)
    }

    #[inline]
    fn logits(&self, cache: &[f64], site: usize, out: &mut [f64]) {
        out.copy_from_slice(&cache[self.shape.field(site)]);
    }

    fn change(&self, cache: &mut [f64], site: usize, from: u8, to: u8) {
        let (old, new) = (self.row(site, from), self.row(site, to));
        vectorised(
            #[inline(always)]
            |_| {
                for ((logit, old), new) in cache.iter_mut().zip(old).zip(new) {
                    *logit += new - old;
                }
            },
        );
    }
}
