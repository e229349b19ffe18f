//! Experts whose inputs are independent, and which can so be drawn from and normalised exactly.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use bregman_core::kernel::linalg::{inverse, multiply, view, view_mut};
use bregman_core::rand::RngExt;
use bregman_core::rand::distr::Open01;
use bregman_core::{Domain, Model, Noise, RowBuffer, Rows, Stream};
use rand_distr::{Exp1, StandardNormal};

use super::kind::Expert;
use super::model::Experts;
use crate::sampling::log_volume;

/// The law of an expert's input, eᶠ/mass.
#[derive(Debug, Clone, Copy)]
pub(super) struct Source {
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

/// A normalised mixture of independent sources, from [`Experts::sources`].
///
/// It is the [`Noise`] that lies closest to a product of more or fewer experts.
#[derive(Debug, Clone)]
pub struct Sources {
    model: Experts,
    source: Source,
    /// The inverse of the standardised filters.
    mixing: Vec<f64>,
    pub(super) log_normalizer: f64,
}

impl Experts {
    /// `None` unless there are as many experts as columns, and nothing else.
    pub(super) fn source(&self) -> Option<Source> {
        if self.count() != self.columns() || self.offset() > 0 || self.power != 1.0 {
            return None;
        }
        let (mass, draw): (f64, fn(&mut Stream) -> f64) = match self.kind {
            Expert::Laplace => (SQRT_2, laplace),
            Expert::LogCosh => (PI, hyperbolic_secant),
            Expert::Student => (FRAC_PI_2, student),
            Expert::Softplus => return None,
        };
        Some(Source { mass, draw })
    }

    /// The model as a normalised distribution, if it has one expert a column, no Gaussian term
    /// and the power 1, and its filters span the columns.
    pub fn sources(&self) -> Option<Sources> {
        let source = self.source()?;
        let (mixing, log_determinant) = inverse(self.standard_filters())?;
        let standardised = self.columns() as f64 * source.mass.ln() - log_determinant;
        Some(Sources {
            model: self.clone(),
            source,
            mixing,
            log_normalizer: standardised + log_volume(&self.scaling),
        })
    }
}

impl Sources {
    /// Adds the gradient of ln Z.
    pub(super) fn add_gradient(&self, gradient: &mut [f64]) {
        let d = self.model.columns();
        for (i, expert) in gradient.chunks_mut(self.model.width()).enumerate() {
            (0..d).for_each(|j| expert[j] -= self.mixing[j * d + i]);
        }
    }

    pub(super) fn draw_standardised(&self, rng: &mut Stream, cells: &mut [f64]) {
        let (d, model) = (self.model.columns(), &self.model);
        let experts = model
            .experts()
            .chunks(model.width())
            .cycle()
            .take(cells.len());
        let output = |expert: &[f64]| (self.source.draw)(rng) - expert.get(d).unwrap_or(&0.0);
        let outputs: Vec<f64> = experts.map(output).collect();
        multiply(
            view_mut(cells, d),
            view(&outputs, d),
            view(&self.mixing, d).transpose(),
        );
    }
}

impl Noise for Sources {
    fn domain(&self) -> Domain {
        self.model.domain()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.model.log_density(rows, out);
        out.iter_mut()
            .for_each(|density| *density -= self.log_normalizer);
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        self.draw_standardised(rng, rows.reals_mut());
        self.model.scaling.restore(rows.reals_mut());
    }
}
