//! Score matching.

use bregman_core::Differentiable;
use bregman_core::generator::vector;
use bregman_estimators::{Estimator, ScoreMatching};

use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::{GeneratorName, ScoreGeneratorName};

pub const ABILITIES: Abilities = Abilities {
    cells: &[Cells::Real, Cells::NonNegative],
    options: &["score_generator"],
    generator: GeneratorName::logistic,
    by_moments: |choices| choices.score_generator == ScoreGeneratorName::Quadratic,
    site_loss: None,
};

pub fn estimator<M: Differentiable + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    let method = ScoreMatching::new();
    Ok(Estimator::new(match setup.choices.score_generator {
        ScoreGeneratorName::Quadratic => method,
        ScoreGeneratorName::Quartic => method.generator(vector::Quartic),
        ScoreGeneratorName::LogCosh => method.generator(vector::LogCosh),
        ScoreGeneratorName::PseudoHuber => method.generator(vector::PseudoHuber),
    }))
}
