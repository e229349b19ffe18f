//! The Hessian of a site-wise loss, as a sum of those of its n regressions.

use bregman_core::kernel::linalg::{add_product, view, view_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::kernel::simd::dot;
use bregman_core::{Samples, SiteLoss};
use rayon::prelude::*;

/// The step in a margin over which a loss's second derivative is taken from its first.
const STEP: f64 = 1e-5;

/// The Hessian of the mean loss at `point`, which holds the fields and then the couplings.
pub(super) fn hessian(data: &Samples, loss: &SiteLoss, point: &[f64]) -> Vec<f64> {
    let (data, n) = (data.merged(), data.columns());
    // A site's regression has its field where its own column would be.
    let parameter = |site: usize, other: usize| match site == other {
        true => site,
        false => n + pairs::index(n, site.min(other), site.max(other)),
    };
    let of_site = |site: usize| {
        let slopes: Vec<f64> = (0..n).map(|other| point[parameter(site, other)]).collect();
        regression(&data, loss, site, &slopes)
    };
    let blocks: Vec<Vec<f64>> = (0..n).into_par_iter().map(of_site).collect();
    let mut hessian = vec![0.0; point.len() * point.len()];
    for (site, block) in blocks.iter().enumerate() {
        for (at, entry) in block.iter().enumerate() {
            hessian[parameter(site, at / n) * point.len() + parameter(site, at % n)] += entry;
        }
    }
    hessian
}

/// The n×n Hessian of one site's mean loss in its own `slopes`.
fn regression(data: &Samples, loss: &SiteLoss, site: usize, slopes: &[f64]) -> Vec<f64> {
    let n = data.columns();
    let mut hessian = vec![0.0; n * n];
    let blocks = data.rows().states().chunks(BLOCK_ROWS * n);
    for (states, weights) in blocks.zip(data.weights().chunks(BLOCK_ROWS)) {
        let mut inputs: Vec<f64> = states.iter().map(|&state| f64::from(state)).collect();
        let margin = |row: &mut [f64]| {
            let sign = 2.0 * std::mem::replace(&mut row[site], 1.0) - 1.0;
            sign * dot(row, slopes)
        };
        let margins: Vec<f64> = inputs.chunks_mut(n).map(margin).collect();
        let [ahead, behind] = [STEP, -STEP].map(|step| {
            let moved: Vec<f64> = margins.iter().map(|margin| margin + step).collect();
            let [mut values, mut derivatives] = [(); 2].map(|()| vec![0.0; moved.len()]);
            loss.margins(&moved, &mut values, &mut derivatives);
            derivatives
        });
        let mut weighted = inputs.clone();
        for (row, cells) in weighted.chunks_mut(n).enumerate() {
            let curvature = (ahead[row] - behind[row]) / (2.0 * STEP);
            let factor = curvature * weights[row] / data.total_weight();
            cells.iter_mut().for_each(|cell| *cell *= factor);
        }
        let (weighted, inputs) = (view(&weighted, n).transpose(), view(&inputs, n));
        add_product(view_mut(&mut hessian, n), 1.0, weighted, inputs);
    }
    hessian
}
