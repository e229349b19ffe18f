//! The objective of Eq. 16, for any model and perturbation.

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::dot;
use bregman_core::{
    Contrast, Model, Objective, Perturbation, Preconditioner, Ridge, RowBuffer, Samples, stream,
};

use super::gauss_newton::GaussNewton;
use super::without_constant::WithoutConstant;

pub(crate) struct PerturbedRows {
    pub model: Box<dyn Model>,
    pub data: Samples,
    pub perturbation: Arc<dyn Perturbation>,
    pub contrast: Contrast,
    pub seed: u64,
}

impl PerturbedRows {
    fn add_block(&self, range: Range<usize>, gradient: &mut [f64]) -> f64 {
        let Self {
            model,
            data,
            perturbation,
            contrast,
            seed,
        } = self;
        let rows = data.rows().block(range.clone());
        let scale = perturbation.weight() / data.total_weight();
        let shares: Vec<f64> = data.weights()[range.clone()]
            .iter()
            .map(|w| w * scale)
            .collect();
        let [
            mut own,
            mut own_slopes,
            mut values,
            mut margins,
            mut scratch,
        ] = [(); 5].map(|()| vec![0.0; rows.len()]);
        model.log_density(rows, &mut own);
        let [mut forward, mut backward] = [(); 2].map(|()| RowBuffer::zeros(data.domain(), 0));
        let mut rng = stream(*seed, "perturbation", range.start as u64);
        for map in 0..perturbation.maps() {
            forward.assign(rows);
            backward.assign(rows);
            perturbation.apply(map, &mut rng, &mut forward, &mut backward);
            // The margin is ln p(x) − ln p(Fx) going forward, and ln p(F⁻¹x) − ln p(x) going back.
            let data_terms: fn(&_, &_, &mut _, &mut _) = Contrast::add_data_terms;
            for (moved, sign, add_terms) in [
                (&forward, 1.0, data_terms),
                (&backward, -1.0, Contrast::add_noise_terms),
            ] {
                let mut loss = |densities: &mut [f64]| {
                    for ((margin, own), other) in margins.iter_mut().zip(&own).zip(&*densities) {
                        *margin = sign * (own - other);
                    }
                    densities.fill(0.0);
                    add_terms(contrast, &margins[..], &mut values[..], densities);
                    for ((slope, own_slope), share) in
                        densities.iter_mut().zip(&mut own_slopes).zip(&shares)
                    {
                        *slope *= -sign * share;
                        *own_slope -= *slope;
                    }
                };
                model.backpropagate(moved.rows(), &mut scratch, &mut loss, gradient);
            }
        }
        model.add_gradient(rows, &own_slopes, gradient);
        dot(&shares, &values)
    }
}

impl Objective for PerturbedRows {
    fn dimension(&self) -> usize {
        self.model.parameters().len()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.parameters_mut().copy_from_slice(point);
        let this = &*self;
        shards::sum(this.data.len(), BLOCK_ROWS, gradient, |range, gradient| {
            this.add_block(range, gradient)
        })
    }

    fn preconditioner(&mut self, _: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let Self {
            model,
            data,
            perturbation,
            seed,
            ..
        } = &*self;
        GaussNewton::of_differences(
            &**model,
            data,
            perturbation.maps(),
            ridge,
            |turn, map, row| {
                let mut rng = stream(*seed, "perturbation curvature", turn as u64);
                perturbation.apply(map, &mut rng, row, &mut row.clone());
            },
        )
        .or_else(|| WithoutConstant::of(&**model, data, ridge))
    }
}
