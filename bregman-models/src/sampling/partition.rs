//! A soft partition of space among the modes of a model.
//!
//! Mode k takes the share rₖ(y) of the density at y that a mixture of Gaussians gives it. The
//! parts p·rₖ add up to p whatever the Gaussians are, so each can be sampled and normalised alone.

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::math::log_sum_exp;

/// The function exp(`level` − ½‖(y − `mean`)·`whitening`‖²).
pub(super) struct Bump {
    pub mean: Vec<f64>,
    pub whitening: Vec<f64>,
    pub level: f64,
}

pub(super) struct Partition(pub Vec<Bump>);

impl Partition {
    /// Adds ln rₖ at each of the row-major `cells` to `out`.
    pub fn add_log_shares(&self, mode: usize, cells: &[f64], out: &mut [f64]) {
        let (d, count) = (cells.len() / out.len(), self.0.len());
        let (mut heights, mut white) = (vec![0.0; out.len() * count], vec![0.0; cells.len()]);
        for (k, bump) in self.0.iter().enumerate() {
            let mut gaps = cells.to_vec();
            gaps.chunks_mut(d)
                .for_each(|row| add_scaled(row, -1.0, &bump.mean));
            multiply(
                view_mut(&mut white, d),
                view(&gaps, d),
                view(&bump.whitening, d),
            );
            for (heights, row) in heights.chunks_mut(count).zip(white.chunks(d)) {
                heights[k] = bump.level - 0.5 * dot(row, row);
            }
        }
        for (out, heights) in out.iter_mut().zip(heights.chunks(count)) {
            *out += heights[mode] - log_sum_exp(heights);
        }
    }
}
