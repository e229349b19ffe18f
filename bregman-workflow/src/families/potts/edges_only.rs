//! What stands for a Potts model of which only the edges were kept.

use bregman_core::{Domain, Imputable, Samples};
use bregman_io::archive::Arrays;
use bregman_io::bad_usage;
use bregman_models::{Draws, Potts};
use bregman_scores::Score;

use crate::Result;
use crate::data::Variables;
use crate::edges::Network;
use crate::families::chains::Chains;
use crate::families::{Evaluation, Family, Fitted};
use crate::plot::Figure;

/// The number of states of each site.
pub struct EdgesOnly(pub Vec<usize>);

impl EdgesOnly {
    pub fn refuse<T>() -> Result<T> {
        Err(bad_usage!("only the edges of this model were kept; fit it without " edges_only).into())
    }
}

impl Fitted for EdgesOnly {
    fn domain(&self) -> Domain {
        Domain::Categorical(self.0.clone())
    }

    fn title(&self, variables: &Variables) -> String {
        super::title(variables)
    }

    fn arrays(&self) -> Arrays<'_> {
        Arrays::default()
    }

    fn network(&self, _: &Variables) -> Network {
        Network::default()
    }

    fn plot(&self, figure: Figure<'_>, variables: &Variables) -> String {
        <Potts as Family>::plot(figure, variables)
    }

    fn imputable(&self) -> Result<Option<&dyn Imputable>> {
        Self::refuse()
    }

    fn score(&self) -> Option<&dyn Score> {
        None
    }

    fn unnormalized(&self, _: &Samples) -> Result<Vec<f64>> {
        Self::refuse()
    }

    fn evaluate(
        &self,
        _: &Samples,
        _: Option<Chains>,
        _: &bregman_io::Run,
    ) -> Result<(Evaluation, (f64, &'static str))> {
        Self::refuse()
    }

    fn draw(&self, _: usize, _: f64, _: Chains) -> Result<Draws> {
        Self::refuse()
    }

    fn draw_memory(&self, _: usize, _: f64, _: Chains) -> f64 {
        0.0
    }
}
