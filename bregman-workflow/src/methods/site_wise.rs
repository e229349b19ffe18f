//! The methods that score each discrete variable given the others.

use bregman_core::{Discrete, SiteLoss};
use bregman_estimators::Estimator;
use bregman_io::bad_usage;

use super::setup::{Abilities, Setup};
use crate::Result;
use crate::data::Cells;
use crate::settings::GeneratorName;

pub const PSEUDOLIKELIHOOD: Abilities = Abilities {
    cells: Cells::WITH_STATES,
    options: &["nodewise"],
    generator: GeneratorName::logistic,
    by_moments: |_| false,
    site_loss: Some(|_| Ok(SiteLoss::Pseudolikelihood)),
};

pub const RATIO_MATCHING: Abilities = Abilities {
    cells: Cells::DISCRETE,
    site_loss: Some(|_| Ok(SiteLoss::RatioMatching)),
    ..PSEUDOLIKELIHOOD
};

pub const PROBABILITY_FLOW: Abilities = Abilities {
    site_loss: Some(|_| Ok(SiteLoss::ProbabilityFlow)),
    ..RATIO_MATCHING
};

pub const SCREENING: Abilities = Abilities {
    site_loss: Some(|_| Ok(SiteLoss::Screening)),
    ..RATIO_MATCHING
};

pub fn estimator<M: Discrete + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    let loss = setup.site_loss()?;
    Ok(Estimator::new(loss.ok_or_else(|| {
        bad_usage!("the method is not site-wise")
    })?))
}
