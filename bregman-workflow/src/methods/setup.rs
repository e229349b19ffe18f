//! What a method states of itself, and what it is given.

use bregman_core::{Samples, SiteLoss};
use bregman_io::Run;
use serde_json::{Map, Value};

use crate::Result;
use crate::data::Cells;
use crate::settings::{Choices, GeneratorName};

type LossOfSite = fn(&Choices) -> Result<SiteLoss>;

/// What a method can do. Checks of options, messages and `compare` follow from this.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    pub cells: &'static [Cells],
    /// The options that it takes, of those that some method does not.
    pub options: &'static [&'static str],
    /// Its default generator, which matters if that is among its options.
    pub generator: fn() -> GeneratorName,
    /// Whether its fit of a Gaussian depends on the rows only through their mean and covariance.
    pub by_moments: fn(&Choices) -> bool,
    /// Its loss on discrete cells, if that is a sum over the sites.
    pub site_loss: Option<LossOfSite>,
}

/// What an estimator is built from.
pub struct Setup<'a> {
    pub abilities: Abilities,
    pub choices: &'a Choices,
    /// Complete rows, to fit noise to.
    pub rows: &'a Samples,
    pub names: &'a [String],
    pub run: &'a Run,
    /// Whether the estimator will only be asked for its memory, so that it needs no real noise.
    pub sizing: bool,
    /// The options that were left to the data, with the values that they got.
    pub found: Map<String, Value>,
    /// The automatic L2 penalty, if fitting the noise has already chosen it.
    pub auto_l2: Option<f64>,
}

impl Setup<'_> {
    pub fn site_loss(&self) -> Result<Option<SiteLoss>> {
        let loss = self.abilities.site_loss;
        loss.map(|loss| loss(self.choices)).transpose()
    }
}
