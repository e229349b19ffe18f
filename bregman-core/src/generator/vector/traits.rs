use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::generator::conjugate::solve;
use crate::generator::scalar::{above_tangent, forward, inner_point};
use crate::kernel::simd::dot;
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
        Ok(above_tangent(at_a[0], at_b[0], rise))
    }

    /// The convex conjugate Ψ*(y), the supremum over x of y·x − Ψ(x). It may be infinite.
    ///
    /// By default it is found one coordinate at a time, which suits short vectors.
    ///
    /// # Errors
    /// If `y` is empty or not finite, or the search does not settle in 10,000 sweeps.
    fn conjugate(&self, y: &[f64]) -> Result<f64, Error> {
        check::at_least("the number of values", y.len(), 1)?;
        check::all_finite("argument", y)?;
        let (d, domain) = (y.len(), self.domain());
        let (mut x, mut gradient) = (vec![inner_point(&domain); d], vec![0.0; d]);
        let (mut best, mut gain, mut psi) = (f64::NEG_INFINITY, f64::NAN, [0.0]);
        for _ in 0..10_000 {
            for k in 0..d {
                let from = x[k];
                let slope = |to: f64| {
                    x[k] = to;
                    self.gradient(d, &x, &mut gradient);
                    gradient[k]
                };
                x[k] = solve(slope, y[k], &domain, from);
                if x[k].abs() > 1e100 {
                    return Ok(f64::INFINITY);
                }
            }
            self.psi(d, &x, &mut psi);
            let value = dot(y, &x) - psi[0];
            gain = value - std::mem::replace(&mut best, value);
            if gain <= 1e-15 * value.abs() {
                return Ok(value);
            }
        }
        check::value("the last gain of the conjugate's search", gain, "0", false)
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
                fn conjugate(y: &[f64]) -> Result<f64, Error>;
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
