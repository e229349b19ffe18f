//! Constructors and samplers, given sizes and numbers at random: finite results or an error.

use bregman_core::rand::RngExt;
use bregman_core::{Differentiable, Model, Samples, Scaling, Stream, stream};
use bregman_models::*;

use crate::catalogue::KINDS;

const ODD: [f64; 9] = [
    0.0,
    -1.0,
    1e-320,
    1e-150,
    1e150,
    -1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

struct Source(Stream);

impl Source {
    fn number(&mut self) -> f64 {
        let odd = ODD.get(self.0.random_range(0..8 * ODD.len()));
        odd.copied()
            .unwrap_or_else(|| self.0.random_range(0.1..2.0))
    }

    fn size(&mut self, usual: usize) -> usize {
        let odd = [0, usual + 1, usize::MAX / 2, usize::MAX];
        *odd.get(self.0.random_range(0..24)).unwrap_or(&usual)
    }

    fn numbers(&mut self, usual: usize) -> Vec<f64> {
        let count = self.size(usual).min(usual + 2);
        (0..count).map(|_| self.number()).collect()
    }

    fn symmetric(&mut self, d: usize, diagonal: f64) -> Vec<f64> {
        let (own, shared) = (diagonal * self.number(), self.number());
        let entry = |k: usize| if k.is_multiple_of(d + 1) { own } else { shared };
        (0..d * d).map(entry).collect()
    }

    fn gaussian(&mut self, d: usize) -> Result<Gaussian, Error> {
        let scaling = Scaling::new(self.numbers(d), self.numbers(d))?;
        Gaussian::from_parts(scaling, &self.numbers(d), &self.symmetric(d, 9.0))
    }

    fn experts(&mut self, kind: Expert, d: usize) -> Result<Experts, Error> {
        let model = Experts::new(kind, self.size(d), &self.numbers(d * d))?;
        match self.0.random_range(0..6) {
            0 => model.with_biases(&self.numbers(d)),
            1 => model.with_gaussian(&self.gaussian(d)?)?.without_biases(),
            2 => model.with_power(self.number()),
            3 => model.grown(self.size(1), self.number(), 0),
            4 => Experts::autoencoder(self.size(d), self.size(2), self.number(), 0),
            _ => Experts::random(kind, self.size(d), self.size(d), 0),
        }
    }

    fn kernels(&mut self, d: usize) -> Result<Kernels, Error> {
        if self.0.random() {
            return Kernels::drawn(&Samples::real(d, self.numbers(3 * d))?, self.size(2), 0);
        }
        let (term, centres) = (self.gaussian(d)?, self.numbers(2 * d));
        Kernels::new(&term, &centres, self.number(), &self.numbers(2))
    }

    fn potts(&mut self) -> Result<Potts, Error> {
        let levels = [self.size(2), self.size(3)];
        Potts::new(&levels, &self.numbers(5), &self.numbers(6))
    }
}

fn assert_finite(
    model: &impl Model,
    draws: Result<Draws, Error>,
    log_normalizer: Result<LogNormalizer, Error>,
    seed: u64,
) {
    assert!(
        model.parameters().iter().all(|p| p.is_finite()),
        "seed {seed}"
    );
    if let Ok(draws) = draws {
        assert_eq!(draws.samples.len(), 3, "seed {seed}");
        assert!(draws.r_hat.is_none_or(f64::is_finite), "seed {seed}");
    }
    if let Ok(found) = log_normalizer {
        let finite = found.value.is_finite() && found.standard_error.is_finite();
        assert!(finite, "seed {seed}: {found:?}");
    }
}

/// Whether there was a model to use.
fn survives(model: Result<impl Model + Sample + Normalize, Error>, seed: u64) -> bool {
    let Ok(model) = model else { return false };
    assert_finite(
        &model,
        model.sample(3, seed),
        model.log_normalizer(seed),
        seed,
    );
    true
}

fn survives_chains(model: Result<impl Differentiable, Error>, seed: u64) -> bool {
    let Ok(model) = model else { return false };
    let short = Hamiltonian::new().chains(16).burn_in(32).max_steps(2);
    assert_finite(
        &model,
        short.sample(&model, 3, seed),
        short.log_normalizer(&model, seed),
        seed,
    );
    true
}

#[test]
fn closed_forms_give_finite_numbers_or_an_error() {
    let mut built = 0;
    for seed in 0..1000 {
        let (mut source, d) = (Source(stream(seed, "arbitrary", 0)), 1 + seed as usize % 3);
        let (fields, couplings) = (source.numbers(d), source.symmetric(d, 0.0));
        let outcomes = [
            survives(Boltzmann::new(&fields, &couplings), seed),
            survives(Boltzmann::from_spins(&fields, &couplings), seed),
            survives(source.potts(), seed),
            survives(source.gaussian(d), seed),
        ];
        built += outcomes.into_iter().filter(|&built| built).count();
    }
    assert!((1000..3500).contains(&built), "{built}");
}

#[test]
fn chains_give_finite_numbers_or_an_error() {
    let mut built = 0;
    for seed in 0..60 {
        let (mut source, d) = (Source(stream(seed, "arbitrary", 1)), 1 + seed as usize % 3);
        let positive = NonNegative::new(&source.numbers(d), &source.symmetric(d, 1.0));
        let outcomes = [
            survives_chains(positive, seed),
            survives_chains(source.experts(KINDS[seed as usize % 4], d), seed),
            survives_chains(source.kernels(d), seed),
        ];
        built += outcomes.into_iter().filter(|&built| built).count();
    }
    assert!((40..170).contains(&built), "{built}");
}
