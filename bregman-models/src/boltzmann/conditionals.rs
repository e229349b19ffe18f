use bregman_core::kernel::simd::add_scaled;

use crate::sampling::Conditionals;

/// A Boltzmann machine as its chains see it. The cache holds each site's logit of a one.
#[derive(Debug)]
pub struct LocalFields {
    pub(super) fields: Vec<f64>,
    pub(super) couplings: Vec<f64>,
}

impl Conditionals for LocalFields {
    fn at_zeros(&self) -> (Vec<f64>, f64) {
        (self.fields.clone(), 0.0)
    }

    #[inline]
    fn logits(&self, cache: &[f64], site: usize, out: &mut [f64]) {
        out.copy_from_slice(&[0.0, cache[site]]);
    }

    fn change(&self, cache: &mut [f64], site: usize, from: u8, to: u8) {
        let couplings = &self.couplings[site * cache.len()..][..cache.len()];
        add_scaled(cache, f64::from(to) - f64::from(from), couplings);
    }
}
