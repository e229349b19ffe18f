//! Density matching.

use bregman_core::Model;
use bregman_estimators::{DensityMatching, Estimator};

use super::noise;
use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::GeneratorName;

pub const ABILITIES: Abilities = Abilities {
    cells: Cells::UNMIXED,
    options: &["generator", "noise", "nu"],
    generator: GeneratorName::kl,
    by_moments: |_| false,
    site_loss: None,
};

pub fn estimator<M: Model + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    let method = DensityMatching::new(noise::fit(setup.rows, setup)?).nu(setup.choices.nu);
    let generator = setup.choices.generator.generator.clone();
    Ok(Estimator::new(method.generator(generator)))
}
