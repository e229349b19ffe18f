//! Samples and normalisers: exact for independent sources, and otherwise by Hamiltonian chains.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use bregman_core::Stream;
use bregman_core::kernel::linalg::{Cholesky, multiply, view, view_mut};
use bregman_core::rand::RngExt;
use bregman_core::rand::distr::Open01;
use rand_distr::{Exp1, StandardNormal};

use super::kind::Expert;
use super::model::Experts;
use crate::Error;
use crate::sampling::{self, Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

/// As many experts as columns: their inputs are then independent, each with the density eᶠ/mass.
struct Sources {
    /// The factors of BᵀB.
    gram: Cholesky,
    mass: f64,
    draw: fn(&mut Stream) -> f64,
}

fn laplace(rng: &mut Stream) -> f64 {
    (rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1)) / SQRT_2
}

fn hyperbolic_secant(rng: &mut Stream) -> f64 {
    (FRAC_PI_2 * rng.sample::<f64, _>(Open01)).tan().ln()
}

fn student(rng: &mut Stream) -> f64 {
    let [top, a, b, c] = [(); 4].map(|()| rng.sample::<f64, _>(StandardNormal));
    top / (a * a + b * b + c * c).sqrt()
}

impl Experts {
    fn sources(&self) -> Result<Option<Sources>, Error> {
        sampling::check_proper(self)?;
        if self.count() != self.columns() || self.form().is_some() || self.power != 1.0 {
            return Ok(None);
        }
        let (mass, draw): (f64, fn(&mut Stream) -> f64) = match self.kind {
            Expert::Laplace => (SQRT_2, laplace),
            Expert::LogCosh => (PI, hyperbolic_secant),
            Expert::Student => (FRAC_PI_2, student),
            Expert::Softplus => return Ok(None),
        };
        Ok(Cholesky::new(&self.gram(), self.columns()).map(|gram| Sources { gram, mass, draw }))
    }
}

impl Sample for Experts {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        let Some(Sources { gram, draw, .. }) = self.sources()? else {
            return Hamiltonian::new().sample(self, rows, seed);
        };
        let d = self.columns();
        sampling::exact_reals(&self.scaling, rows, seed, |rng, cells| {
            let experts = self
                .experts()
                .chunks(self.width())
                .cycle()
                .take(cells.len());
            let outputs: Vec<f64> = experts
                .map(|expert| draw(rng) - expert.get(d).unwrap_or(&0.0))
                .collect();
            multiply(
                view_mut(cells, d),
                view(&outputs, d),
                self.standard_filters(),
            );
            gram.solve(cells);
        })
    }
}

impl Normalize for Experts {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        let Some(Sources { gram, mass, .. }) = self.sources()? else {
            return Hamiltonian::new().log_normalizer(self, seed);
        };
        let standardised = self.columns() as f64 * mass.ln() - 0.5 * gram.log_determinant();
        sampling::exact_log_normalizer(&self.scaling, standardised)
    }
}
