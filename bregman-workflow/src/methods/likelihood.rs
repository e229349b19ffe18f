//! Maximum likelihood.

use bregman_core::Model;
use bregman_estimators::{Estimator, Likelihood};

use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::GeneratorName;

pub const ABILITIES: Abilities = Abilities {
    cells: &[
        Cells::Binary,
        Cells::Categorical,
        Cells::Discrete,
        Cells::Real,
    ],
    options: &[],
    generator: GeneratorName::logistic,
    by_moments: |_| true,
    site_loss: None,
};

pub fn estimator<M: Model + Clone + 'static>(_: &mut Setup) -> Result<Estimator<M>> {
    Ok(Estimator::new(Likelihood::new()))
}
