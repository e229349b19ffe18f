//! One Gibbs chain of a pairwise model, which sampling and annealing share.

use bregman_core::kernel::elementary::Math;
use bregman_core::rand::RngExt;
use bregman_core::shared::states;
use bregman_core::{Model, Stream};

/// A model with pairwise couplings, which [`Gibbs`](crate::Gibbs) and
/// [`Annealing`](crate::Annealing) can run on. It is sealed.
pub trait Pairwise: Model + Walk {}

impl<M: Model + Walk> Pairwise for M {}

/// Gives a model's conditionals in the form that chains need.
pub trait Walk {
    /// That form.
    type Conditionals: Conditionals;

    /// Builds it, once for all chains.
    fn conditionals(&self) -> Self::Conditionals;
}

/// The conditional logits of every site, kept up to date as single sites change.
pub trait Conditionals: Sync {
    /// The cache and ln p at the row of zeros.
    fn at_zeros(&self) -> (Vec<f64>, f64);

    /// Reads the logits of one site's states from the cache.
    fn logits(&self, cache: &[f64], site: usize, out: &mut [f64]);

    /// Updates the cache for a change of one site.
    fn change(&self, cache: &mut [f64], site: usize, from: u8, to: u8);
}

/// A normalised law of independent sites: the logarithm of each state's chance, site by site.
pub(super) type Independent = Vec<Vec<f64>>;

pub(super) struct Chain<'a, C> {
    conditionals: &'a C,
    levels: &'a [usize],
    cache: Vec<f64>,
    rng: Stream,
    pub states: Vec<u8>,
    pub log_density: f64,
}

impl<'a, C: Conditionals> Chain<'a, C> {
    /// A chain at the row of zeros.
    pub fn new(conditionals: &'a C, levels: &'a [usize], rng: Stream) -> Self {
        let (cache, log_density) = conditionals.at_zeros();
        Self {
            conditionals,
            levels,
            cache,
            rng,
            states: vec![0; levels.len()],
            log_density,
        }
    }

    /// Redraws every site at random: state 0 with probability `zeros`, else any of the others.
    pub fn scatter(&mut self, zeros: f64) {
        self.sweep_with(|_, logits| {
            logits.fill((1.0 - zeros).ln() - ((logits.len() - 1).max(1) as f64).ln());
            logits[0] = zeros.ln();
        });
    }

    /// Redraws each site in turn from its conditional law.
    pub fn sweep(&mut self) {
        self.sweep_with(|_, _| ());
    }

    /// A sweep of the law proportional to base^(1 − β)·p^β.
    pub fn tempered_sweep(&mut self, base: &Independent, beta: f64) {
        self.sweep_with(|site, logits| {
            for (logit, base) in logits.iter_mut().zip(&base[site]) {
                *logit = beta * *logit + (1.0 - beta) * base;
            }
        });
    }

    fn sweep_with(&mut self, adjust: impl Fn(usize, &mut [f64])) {
        let [mut logits, mut adjusted] = [[0.0; 256]; 2];
        for (site, &count) in self.levels.iter().enumerate() {
            self.conditionals
                .logits(&self.cache, site, &mut logits[..count]);
            adjusted[..count].copy_from_slice(&logits[..count]);
            adjust(site, &mut adjusted[..count]);
            let (from, to) = (
                self.states[site],
                draw(&mut adjusted[..count], self.rng.random()),
            );
            if from != to {
                self.conditionals.change(&mut self.cache, site, from, to);
                self.log_density += logits[usize::from(to)] - logits[usize::from(from)];
                self.states[site] = to;
            }
        }
    }
}

/// The state at the quantile `uniform` of the law with these logits, which it overwrites.
fn draw(logits: &mut [f64], uniform: f64) -> u8 {
    if let [zero, one] = logits {
        return u8::from(uniform * (1.0 + Math::SCALAR.exp(*zero - *one)) < 1.0);
    }
    let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logits.iter_mut().for_each(|logit| *logit -= largest);
    bregman_core::math::exp(logits);
    states::pick(logits, uniform) as u8
}
