//! One Gibbs chain, and what all the chains of a model have in common.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;

use super::plain;
use crate::{Conditionals, Discrete, Domain, Error, Monitor, Stream, Sweep};

/// A model made ready for chains. It does not follow later changes of the parameters.
pub struct Sweeper<'a> {
    conditionals: Box<dyn Conditionals + 'a>,
    pub(super) domain: Domain,
    offsets: Vec<usize>,
    sites: Vec<usize>,
    zeros: Vec<f64>,
    pub(super) monitor: Monitor,
}

impl<'a> Sweeper<'a> {
    /// The model's domain must be discrete.
    pub fn new(model: &'a dyn Discrete) -> Self {
        let domain = model.domain();
        let offsets = plain::offsets(&domain);
        Self {
            conditionals: plain::conditionals(model),
            sites: (0..domain.columns()).collect(),
            zeros: vec![0.0; offsets[domain.columns()]],
            domain,
            offsets,
            monitor: Monitor::default(),
        }
    }

    /// Sets the monitor of the loops over many chains.
    pub fn monitor(self, monitor: &Monitor) -> Self {
        let monitor = monitor.clone();
        Self { monitor, ..self }
    }

    /// A chain at `row`.
    pub fn chain(&self, row: &[u8], rng: Stream) -> Chain<'_> {
        let (cache, log_density) = self.conditionals.start(row);
        Chain {
            sweeper: self,
            row: row.to_vec(),
            cache,
            log_density,
            rng,
        }
    }

    /// Roughly the sweeps that one core makes in this time. It depends on the model's size alone.
    pub fn sweeps_in(&self, seconds: f64) -> usize {
        (1e9 * seconds / self.conditionals.cost().max(1.0)) as usize
    }

    /// The number of states of all the sites together.
    pub(super) fn states(&self) -> usize {
        self.zeros.len()
    }

    /// For each site, the place of its states in a list of them all.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.offsets.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The places in that list of a row's states.
    pub(super) fn places<'b>(&'b self, row: &'b [u8]) -> impl Iterator<Item = usize> + 'b {
        let sites = self.offsets.iter().zip(row);
        sites.map(|(first, &state)| first + usize::from(state))
    }

    /// A function that counts one of `total` steps, which several threads may take.
    pub(super) fn ticker(
        &self,
        task: &'static str,
        total: usize,
    ) -> impl Fn() -> Result<(), Error> + Sync + '_ {
        let done = AtomicUsize::new(0);
        move || (self.monitor).report(task, done.fetch_add(1, Ordering::Relaxed) + 1, Some(total))
    }
}

/// A Markov chain whose stationary law is the model.
pub struct Chain<'a> {
    sweeper: &'a Sweeper<'a>,
    row: Vec<u8>,
    cache: Vec<f64>,
    log_density: f64,
    rng: Stream,
}

impl Chain<'_> {
    /// Where the chain is.
    pub fn row(&self) -> &[u8] {
        &self.row
    }

    /// ln p there.
    pub fn log_density(&self) -> f64 {
        self.log_density
    }

    /// Redraws each site in turn from its conditional law.
    pub fn sweep(&mut self) {
        self.sweep_sites(&self.sweeper.sites);
    }

    /// Redraws these sites alone.
    pub fn sweep_sites(&mut self, sites: &[usize]) {
        self.run(sites, 1.0, &self.sweeper.zeros);
    }

    /// A sweep of the law in proportion to p^β·exp((1 − β)·base), with no base for a flat one.
    pub(super) fn tempered_sweep(&mut self, beta: f64, base: Option<&[f64]>) {
        let sweeper = self.sweeper;
        self.run(&sweeper.sites, beta, base.unwrap_or(&sweeper.zeros));
    }

    pub(super) fn uniform(&mut self) -> f64 {
        self.rng.random()
    }

    fn run(&mut self, sites: &[usize], beta: f64, base: &[f64]) {
        let sweep = Sweep {
            sites,
            beta,
            base,
            tilt: 1.0 - beta,
        };
        let conditionals = &self.sweeper.conditionals;
        self.log_density +=
            conditionals.sweep(&mut self.row, &mut self.cache, sweep, &mut self.rng);
        // After a row that the model forbids, the running sum is lost.
        if !self.log_density.is_finite() {
            (self.cache, self.log_density) = conditionals.start(&self.row);
        }
    }
}
