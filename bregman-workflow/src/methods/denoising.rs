//! Denoising score matching.

use bregman_core::Differentiable;
use bregman_estimators::{Denoising, Estimator};

use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::GeneratorName;

pub const ABILITIES: Abilities = Abilities {
    // The noise would move rows out of a bounded domain.
    cells: &[Cells::Real],
    options: &["sigma"],
    generator: GeneratorName::logistic,
    by_moments: |_| false,
    site_loss: None,
};

pub fn estimator<M: Differentiable + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    Ok(Estimator::new(Denoising::new(setup.choices.sigma)))
}
