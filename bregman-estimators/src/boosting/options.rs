use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::{Generator, Noise, Samples};

use crate::Solver;
use crate::objectives::NoiseContrast;

/// Noise-contrastive estimation of a sum of experts, a few at a time (Eq. 15).
///
/// Each stage adds the model's next experts and fits them, along with the normaliser and whatever
/// is no expert, such as a Gaussian term. Earlier experts stay frozen and cost nothing in a pass,
/// unless they are [refitted](Self::refit), which is slower and more accurate. The noise rows are
/// drawn once and kept in memory.
///
/// Gutmann and Hirayama (2011) derive it. With the logistic generator it is the LogitBoost of
/// Friedman, Hastie and Tibshirani (2000).
///
/// ```
/// use bregman_core::Noise;
/// use bregman_estimators::Boosting;
/// use bregman_models::{Expert, Experts};
/// use bregman_noise::Gaussian;
///
/// let data = Gaussian::independent(vec![0.0; 2], &[1.0; 2])?.sample(500, 0)?;
/// let boosting = Boosting::new(Gaussian::fit(&data)?).nu(2.0);
/// let boosted = boosting.fit(Experts::random(Expert::Laplace, 2, 3, 0)?, &data)?;
/// assert_eq!(boosted.stages().len(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Boosting {
    pub(super) contrast: NoiseContrast,
    pub(super) step: usize,
    pub(super) refit: bool,
    pub(super) held_out: Option<Samples>,
    pub(super) l2: f64,
    pub(super) solver: Solver,
    pub(super) seed: u64,
}

impl Boosting {
    /// One frozen expert at a time, with the logistic generator, ν = 10, no penalty and the seed 0.
    pub fn new(noise: impl Noise + 'static) -> Self {
        Self {
            contrast: NoiseContrast::new(noise, Logistic),
            step: 1,
            refit: false,
            held_out: None,
            l2: 0.0,
            solver: Solver::new(),
            seed: 0,
        }
    }

    /// Sets the generator, which needs the [boosting form](bregman_core::generator::Properties).
    pub fn generator(mut self, generator: impl Generator + 'static) -> Self {
        self.contrast.generator = Arc::new(generator);
        self
    }

    /// Sets ν, the number of noise rows drawn per unit of row weight.
    pub fn nu(mut self, nu: f64) -> Self {
        self.contrast.nu = nu;
        self
    }

    /// Sets the number of experts that a stage adds. The last stage may add fewer.
    pub fn step(self, step: usize) -> Self {
        Self { step, ..self }
    }

    /// Sets whether each stage fits the earlier experts again.
    pub fn refit(self, refit: bool) -> Self {
        Self { refit, ..self }
    }

    /// Stops at the first stage that does not lower the summed loss on these rows by at least 1,
    /// and leaves its experts out. It never stops at a model that is no distribution.
    pub fn held_out(self, rows: Samples) -> Self {
        Self {
            held_out: Some(rows),
            ..self
        }
    }

    /// Sets the L2 penalty on the experts' parameters.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the solver of each stage. Its monitor also hears how many experts are done.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of the noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}
