use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::generator::scalar::forward;
use crate::{Error, check};

/// A strictly convex function Ψ of a vector.
///
/// `points` is a row-major block of vectors, each of `columns` entries. The required methods may
/// assume at least one column, points in the domain, and slices of the stated lengths.
pub trait VectorGenerator: Debug + Send + Sync {
    /// A short name for reports.
    fn name(&self) -> String;

    /// The open interval in which every coordinate must lie.
    fn domain(&self) -> Range<f64> {
        f64::NEG_INFINITY..f64::INFINITY
    }

    /// Writes Ψ of each point.
    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]);

    /// Writes ∇Ψ of each point, laid out as the points are.
    fn gradient(&self, columns: usize, points: &[f64], gradients: &mut [f64]);

    /// Ψ(a) − Ψ(b) − ∇Ψ(b)·(a − b) (Eq. 2).
    ///
    /// # Errors
    /// If the vectors are empty, differ in length, or leave the domain.
    fn divergence(&self, a: &[f64], b: &[f64]) -> Result<f64, Error> {
        check_pair(&self.domain(), a, b)?;
        let (mut at_a, mut at_b, mut gradient) = ([0.0], [0.0], vec![0.0; b.len()]);
        self.psi(a.len(), a, &mut at_a);
        self.psi(b.len(), b, &mut at_b);
        self.gradient(b.len(), b, &mut gradient);
        let steps = a.iter().zip(b).zip(&gradient);
        let rise: f64 = steps.map(|((a, b), slope)| slope * (a - b)).sum();
        let divergence = at_a[0] - at_b[0] - rise;
        Ok(if divergence < 0.0 { 0.0 } else { divergence })
    }
}

/// Two lists of one length: a target, which may touch the domain's boundary, and its approximation.
pub(crate) fn check_pair(domain: &Range<f64>, a: &[f64], b: &[f64]) -> Result<(), Error> {
    check::at_least("the number of values", a.len(), 1)?;
    check::length("values in the second argument", a.len(), b.len())?;
    let touches = |x: f64| x.is_finite() && x >= domain.start && x <= domain.end;
    check::entries("first argument", a, "in the generator's domain", touches)?;
    let inside = |x: f64| x > domain.start && x < domain.end;
    check::entries(
        "second argument",
        b,
        "inside the generator's domain",
        inside,
    )
}

/// A generator on all real vectors, with the higher derivatives that Eq. 21 needs.
///
/// Its Hessian has the form ∇²Ψ(g) = diag(d) + c·ggᵀ, so nothing larger than a vector is formed.
/// For a score g with the Jacobian H, a row's loss and its derivatives are
///
/// ```text
/// L     = ∇Ψ·g − Ψ + Σ dᵢHᵢᵢ + c·gᵀHg
/// ∂L/∂g = ∇²Ψ·g + trace_gradient(g, diag H, Hg)
/// ∂L/∂H = ∇²Ψ
/// ```
pub trait ScoreGenerator: VectorGenerator {
    /// Whether c is always zero, so that only the diagonal of H matters.
    fn is_separable(&self) -> bool;

    /// Whether Ψ is ½‖g‖², for which an exponential family needs only a linear solve.
    fn is_quadratic(&self) -> bool {
        false
    }

    /// Writes each point's d to `diagonals`, laid out as the points are, and its c to `outer`.
    fn hessian(&self, columns: usize, points: &[f64], diagonals: &mut [f64], outer: &mut [f64]);

    /// Writes the gradient in g of tr(∇²Ψ(g)·H), for a fixed symmetric H at each point.
    ///
    /// H enters through its `diagonals` and its `products` Hg. A separable generator does not read
    /// the products, which may then be empty.
    fn trace_gradient(
        &self,
        columns: usize,
        points: &[f64],
        diagonals: &[f64],
        products: &[f64],
        gradients: &mut [f64],
    );
}

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<G: VectorGenerator + ?Sized> VectorGenerator for $pointer {
            forward! {
                this => (**this);
                fn name() -> String;
                fn domain() -> Range<f64>;
                fn psi(columns: usize, points: &[f64], values: &mut [f64]);
                fn gradient(columns: usize, points: &[f64], gradients: &mut [f64]);
                fn divergence(a: &[f64], b: &[f64]) -> Result<f64, Error>;
            }
        }

        impl<G: ScoreGenerator + ?Sized> ScoreGenerator for $pointer {
            forward! {
                this => (**this);
                fn is_separable() -> bool;
                fn is_quadratic() -> bool;
                fn hessian(columns: usize, points: &[f64], diagonals: &mut [f64], outer: &mut [f64]);
                fn trace_gradient(
                    columns: usize,
                    points: &[f64],
                    diagonals: &[f64],
                    products: &[f64],
                    gradients: &mut [f64]
                );
            }
        }
    )*};
}
through_pointers!(&G, Box<G>, Arc<G>);
