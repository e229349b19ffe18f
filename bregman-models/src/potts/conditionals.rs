//! Fast Gibbs sweeps of a Potts model.

use bregman_core::kernel::simd::{add_scaled, arch};
use bregman_core::{Conditionals, Stream, Sweep};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::shape::Shape;

/// A Potts model as its chains see it. The cache holds the logit of every feature.
#[derive(Debug)]
pub(super) struct LocalFields {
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
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64) {
        let (mut cache, mut log_density) = (self.fields.clone(), 0.0);
        for (site, &state) in row.iter().enumerate() {
            log_density += cache[self.shape.feature(site, state)];
            add_scaled(&mut cache, 1.0, self.row(site, state));
        }
        (cache, log_density)
    }

    fn sweep(&self, row: &mut [u8], cache: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64 {
        let (mut scratch, mut change) = ([0.0; 256], 0.0);
        for &site in sweep.sites {
            let field = self.shape.field(site);
            let logits = &cache[field.clone()];
            let (from, to) = (
                row[site],
                sweep.draw(logits, field.start, &mut scratch, rng),
            );
            if from != to {
                change += logits[usize::from(to)] - logits[usize::from(from)];
                row[site] = to;
                arch().dispatch(Exchange(cache, self.row(site, from), self.row(site, to)));
            }
        }
        change
    }

    fn cost(&self) -> f64 {
        let (sites, features) = (self.shape.sites() as f64, self.fields.len() as f64);
        40.0 * sites + features * (3.0 + 0.25 * sites)
    }
}

/// Takes the couplings of a site's old state out of the logits, and puts in those of its new one.
struct Exchange<'a>(&'a mut [f64], &'a [f64], &'a [f64]);

impl WithSimd for Exchange<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (logits, last) = S::as_mut_simd_f64s(self.0);
        let ((old, old_last), (new, new_last)) = (S::as_simd_f64s(self.1), S::as_simd_f64s(self.2));
        for ((logit, &old), &new) in logits.iter_mut().zip(old).zip(new) {
            *logit = simd.add_f64s(*logit, simd.sub_f64s(new, old));
        }
        for ((logit, old), new) in last.iter_mut().zip(old_last).zip(new_last) {
            *logit += new - old;
        }
    }
}
