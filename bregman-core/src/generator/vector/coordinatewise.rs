//! The generators that are a sum over coordinates.

use std::f64::consts::LN_2;
use std::ops::Range;

use super::traits::{ScoreGenerator, VectorGenerator, check_pair};
use crate::generator::scalar::Generator;
use crate::kernel::elementary::{Math, vectorised};
use crate::{Error, check};

/// One coordinate's term of Ψ.
trait Term {
    /// The term and its first three derivatives.
    fn derivatives(math: Math, x: f64) -> [f64; 4];
}

/// Writes one derivative of the term at each coordinate.
fn fill<T: Term, const ORDER: usize>(points: &[f64], out: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |math| {
            for (&x, out) in points.iter().zip(out) {
                *out = T::derivatives(math, x)[ORDER];
            }
        },
    );
}

macro_rules! sum_of_terms {
    ($generator:ident, name: $name:literal, quadratic: $quadratic:literal) => {
        impl VectorGenerator for $generator {
            fn name(&self) -> String {
                $name.into()
            }

            fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
                let mut terms = vec![0.0; points.len()];
                fill::<Self, 0>(points, &mut terms);
                for (value, terms) in values.iter_mut().zip(terms.chunks_exact(columns)) {
                    *value = terms.iter().sum();
                }
            }

            fn gradient(&self, _: usize, points: &[f64], gradients: &mut [f64]) {
                fill::<Self, 1>(points, gradients);
            }
        }

        impl ScoreGenerator for $generator {
            fn is_separable(&self) -> bool {
                true
            }

            fn is_quadratic(&self) -> bool {
                $quadratic
            }

            fn hessian(&self, _: usize, points: &[f64], diagonals: &mut [f64], outer: &mut [f64]) {
                fill::<Self, 2>(points, diagonals);
                outer.fill(0.0);
            }

            fn trace_gradient(
                &self,
                _: usize,
                points: &[f64],
                diagonals: &[f64],
                _: &[f64],
                gradients: &mut [f64],
            ) {
                fill::<Self, 3>(points, gradients);
                for (gradient, diagonal) in gradients.iter_mut().zip(diagonals) {
                    *gradient *= diagonal;
                }
            }
        }
    };
}

/// Ψ(g) = ½‖g‖²: half the squared distance, and ordinary score matching.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quadratic;

impl Term for Quadratic {
    #[inline(always)]
    fn derivatives(_: Math, x: f64) -> [f64; 4] {
        [0.5 * x * x, x, 1.0, 0.0]
    }
}

sum_of_terms!(Quadratic, name: "quadratic", quadratic: true);

/// Ψ(g) = Σ gᵢ²/2 + gᵢ⁴/4, which stresses the rows where the score is large.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quartic;

impl Term for Quartic {
    #[inline(always)]
    fn derivatives(_: Math, x: f64) -> [f64; 4] {
        let square = x * x;
        [
            square * (0.5 + 0.25 * square),
            x * (1.0 + square),
            1.0 + 3.0 * square,
            6.0 * x,
        ]
    }
}

sum_of_terms!(Quartic, name: "quartic", quadratic: false);

/// Ψ(g) = Σ ln cosh gᵢ, which discounts the rows where the score is large.
///
/// On a finite sample Eq. 21 is unbounded below with it: start from the [`Quadratic`] estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LogCosh;

impl Term for LogCosh {
    #[inline(always)]
    fn derivatives(math: Math, x: f64) -> [f64; 4] {
        let s = math.sigmoid(2.0 * x);
        let (tanh, curvature) = (s.value - s.complement, 4.0 * s.value * s.complement);
        let value = 0.5 * (s.softplus + s.softplus_of_negative) - LN_2;
        [value, tanh, curvature, -2.0 * tanh * curvature]
    }
}

sum_of_terms!(LogCosh, name: "log-cosh", quadratic: false);

/// Ψ(g) = Σ ψ(gᵢ) for a scalar generator ψ, on vectors of positive numbers.
///
/// ```
/// use bregman_core::generator::KullbackLeibler;
/// use bregman_core::generator::vector::{Separable, VectorGenerator};
///
/// let nats = Separable::new(KullbackLeibler).divergence(&[1.0, 0.0], &[0.5, 0.5])?;
/// assert!((nats - 2f64.ln()).abs() < 1e-15);
/// # Ok::<(), bregman_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Separable<G>(G);

impl<G: Generator> Separable<G> {
    /// The sum of `generator` over coordinates.
    pub fn new(generator: G) -> Self {
        Self(generator)
    }
}

impl<G: Generator> VectorGenerator for Separable<G> {
    fn name(&self) -> String {
        format!("separable {}", self.0.name())
    }

    fn domain(&self) -> Range<f64> {
        self.0.domain()
    }

    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
        for (value, point) in values.iter_mut().zip(points.chunks_exact(columns)) {
            *value = point.iter().map(|&u| self.0.psi(u)).sum();
        }
    }

    fn gradient(&self, _: usize, points: &[f64], gradients: &mut [f64]) {
        for (gradient, &u) in gradients.iter_mut().zip(points) {
            *gradient = self.0.psi_slope(u);
        }
    }

    fn divergence(&self, a: &[f64], b: &[f64]) -> Result<f64, Error> {
        check_pair(&self.domain(), a, b)?;
        Ok(a.iter()
            .zip(b)
            .map(|(&a, &b)| self.0.divergence(a, b))
            .sum())
    }

    fn conjugate(&self, y: &[f64]) -> Result<f64, Error> {
        check::all_finite("argument", y)?;
        Ok(y.iter().map(|&y| self.0.conjugate(y)).sum())
    }
}
