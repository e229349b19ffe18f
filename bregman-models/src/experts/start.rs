//! The start of a fit: filters that whiten the data, and a Gaussian term that balances them.

use std::sync::Arc;

use bregman_core::kernel::linalg::{add_product, matrix_power, multiply, to_vec, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::moments::Moments;
use bregman_core::{Preparation, Samples, Scaling};

use super::kind::Expert;
use super::model::{Experts, Stage, Term};
use super::whitening::{FLOOR, Whitening};
use crate::quadratic::form::Form;
use crate::singularity::singularity;

impl Experts {
    pub(super) fn inspect(&mut self, data: &Samples) -> Preparation {
        let mut preparation = Preparation::default();
        if self.stage == Stage::Random {
            let measure = if self.biased {
                Scaling::centred
            } else {
                Scaling::uncentred
            };
            match measure(data) {
                Ok(scaling) => self.scaling = scaling,
                Err(error) => return Preparation::refused(error),
            }
        }
        let moments = Moments::standardised(data, &self.scaling);
        if std::mem::replace(&mut self.stage, Stage::Set) == Stage::Random {
            self.whiten(&moments);
            if self.term != Term::Isotropic && singularity(&moments).is_none() {
                self.stage = Stage::Whitened;
                self.whitening = Whitening::new(&moments.covariance, self.columns()).map(Arc::new);
            }
        }
        // A penalty would only set how sharp the density's ridge along a singular direction is.
        if self.term != Term::Isotropic {
            preparation.warnings.extend(singularity(&moments));
            preparation.no_finite_estimate = !preparation.warnings.is_empty();
        }
        preparation
    }

    /// BᵀB for the standardised filters B.
    pub(super) fn gram(&self) -> Vec<f64> {
        let (d, filters) = (self.columns(), self.standard_filters());
        let mut gram = vec![0.0; d * d];
        multiply(view_mut(&mut gram, d), filters.transpose(), filters);
        gram
    }

    /// Leaves the filters as they are if the data have no spread to whiten.
    fn whiten(&mut self, moments: &Moments) -> Option<()> {
        let (d, offset, width) = (self.columns(), self.offset(), self.width());
        let (mut filters, mut turned) =
            (to_vec(self.standard_filters()), vec![0.0; self.count() * d]);
        let orthonormal = matrix_power(&self.gram(), d, -0.5, FLOOR)?;
        multiply(
            view_mut(&mut turned, d),
            view(&filters, d),
            view(&orthonormal, d),
        );
        let mut form = Form::standard(d);
        if self.term == Term::Isotropic {
            // A sigmoid's slope at 0 is ¼, so the reconstruction starts just short of the identity.
            filters = turned.iter().map(|entry| 1.9 * entry).collect();
            form.precision
                .iter_mut()
                .for_each(|entry| *entry *= self.power);
        } else {
            let whitening = matrix_power(&moments.covariance, d, -0.5, FLOOR)?;
            multiply(
                view_mut(&mut filters, d),
                view(&turned, d),
                view(&whitening, d),
            );
            multiply(
                view_mut(&mut form.precision, d),
                view(&whitening, d),
                view(&whitening, d),
            );
            if self.kind == Expert::Softplus {
                let filters = view(&filters, d);
                add_product(
                    view_mut(&mut form.precision, d),
                    0.25 * self.power,
                    filters.transpose(),
                    filters,
                );
            } else {
                form.precision.iter_mut().for_each(|entry| *entry *= 0.25);
            }
        }
        for (linear, row) in form.linear.iter_mut().zip(form.precision.chunks(d)) {
            *linear = dot(row, &moments.mean);
        }
        let pull = self.power * self.kind.derivatives(0.0)[1];
        let experts = self.parameters[offset..]
            .chunks_mut(width)
            .zip(filters.chunks(d));
        for (expert, filter) in experts {
            add_scaled(&mut form.linear, -pull, filter);
            // Unequal biases keep the experts from staying alike.
            let bias = if self.kind == Expert::Softplus {
                expert[0]
            } else {
                0.0
            };
            expert.fill(bias);
            expert[..d].copy_from_slice(filter);
        }
        self.parameters[..offset].copy_from_slice(&form.pack()[..offset]);
        self.form.take();
        Some(())
    }
}
