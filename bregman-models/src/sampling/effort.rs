//! How much work the chains of a discrete model do by default.

use bregman_core::shared::chains::{Search, Sweeper};
use bregman_core::{Discrete, Monitor, Samples, check};

use crate::Error;

/// The nominal seconds of the search for modes, and the most of the longest annealing runs.
const SEARCH_SECONDS: f64 = 2.0;
const ANNEALING_SECONDS: f64 = 10.0;
const MOST_CHAINS: usize = 256;

/// The settings that [`Gibbs`](crate::Gibbs) and [`Annealing`](crate::Annealing) share.
#[derive(Debug, Clone)]
pub(super) struct Effort {
    pub factor: f64,
    pub chains: Option<usize>,
    pub burn_in: Option<usize>,
    pub starts: Option<Samples>,
    pub monitor: Monitor,
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            factor: 1.0,
            chains: None,
            burn_in: None,
            starts: None,
            monitor: Monitor::default(),
        }
    }
}

impl Effort {
    /// Checks the settings and the model, and makes the model ready.
    pub fn sweeper<'a>(&self, model: &'a dyn Discrete) -> Result<Sweeper<'a>, Error> {
        check::within("the effort", self.factor, 0.01..=1e4)?;
        check::within(
            "the number of chains",
            self.most_chains() as f64,
            2.0..=65536.0,
        )?;
        check::at_least("the burn-in", self.burn_in.unwrap_or(4), 4)?;
        check::all_finite("parameters", model.parameters())?;
        check::discrete("model", &model.domain())?;
        check::levels(&model.domain().levels())?;
        if let Some(starts) = &self.starts {
            check::domain("starts", &model.domain(), starts.domain())?;
        }
        Ok(Sweeper::new(model).monitor(&self.monitor))
    }

    pub fn times(&self, count: usize) -> usize {
        (self.factor * count as f64).ceil() as usize
    }

    /// The search shares the effort between more chains and longer ones.
    fn root_times(&self, count: usize) -> usize {
        (self.factor.sqrt() * count as f64).ceil() as usize
    }

    pub fn most_chains(&self) -> usize {
        self.chains.unwrap_or(self.root_times(MOST_CHAINS))
    }

    pub fn search(&self, sweeper: &Sweeper<'_>) -> Search<'_> {
        let affordable = (sweeper.sweeps_in(SEARCH_SECONDS) / 1000).clamp(16, MOST_CHAINS);
        Search {
            chains: self.chains.unwrap_or(self.root_times(affordable).max(16)),
            sweeps: self.burn_in.unwrap_or(self.root_times(1000)),
            starts: self.starts.as_ref(),
        }
    }

    pub fn annealing_sweeps(&self, sweeper: &Sweeper<'_>) -> usize {
        sweeper.sweeps_in(ANNEALING_SECONDS * self.factor)
    }

    pub fn most_steps(&self, affordable: usize) -> usize {
        affordable.clamp(self.times(256), self.times(4096))
    }
}
