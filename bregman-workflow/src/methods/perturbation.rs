//! Telling each row from changed copies: with one site changed, or shifted if it is real.

use bregman_core::{Contrast, Model, Samples, SiteLoss};
use bregman_estimators::{Estimator, Perturbed};
use bregman_noise::Jitter;

use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::GeneratorName;

/// Shifts of each row, which bring the error close to that of score matching.
const SHIFTS: usize = 4;

pub const ABILITIES: Abilities = Abilities {
    cells: Cells::UNMIXED,
    options: &["generator", "sigma", "nodewise"],
    generator: GeneratorName::kl,
    by_moments: |_| false,
    site_loss: Some(|choices| {
        let generator = choices.generator.generator.clone();
        Ok(SiteLoss::Contrast(Contrast::new(generator, 0.5)?))
    }),
};

pub fn estimator<M: Model + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    // The rows that a fit is sized on may have gaps, and so no scale.
    let stand_in = Samples::real(1, vec![0.0, 1.0])?;
    let rows = if setup.sizing { &stand_in } else { setup.rows };
    let shifts = Jitter::new(rows, setup.choices.sigma)?.draws(SHIFTS)?;
    let generator = setup.choices.generator.generator.clone();
    Ok(Estimator::new(Perturbed::new(shifts).generator(generator)))
}
