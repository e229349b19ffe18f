use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use super::conjugate::solve;

/// What a generator guarantees to the estimators. The default promises nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// Both losses, and so Eq. 13, are convex in the log ratio.
    pub convex: bool,
    /// Both losses are bounded below, so Eq. 13 is too, on any sample.
    pub bounded_below: bool,
    /// The noise loss at G is the data loss at −G, as boosting needs (Eq. 15).
    pub boosting: bool,
    /// S₀(0) = 0, without which Eq. 11 diverges on an infinite domain.
    pub s0_vanishes_at_zero: bool,
    /// S₁(∞) = 0, which is the same of the [reversed](super::Reversed) generator.
    pub s1_vanishes_at_infinity: bool,
}

/// A strictly convex function Ψ of a positive number.
///
/// Estimators see it through two losses on a log ratio G: S₀(eᴳ) at noise and −S₁(eᴳ) at data.
/// The built-in generators compute these without forming eᴳ where that would overflow, and give
/// the limits at G = ±∞. Outside the [domain](Self::domain) results are NaN or meaningless. The
/// slices given to one call must have one length.
pub trait Generator: Debug + Send + Sync {
    /// A short name for reports.
    fn name(&self) -> String;

    /// The open interval of u on which Ψ is defined.
    fn domain(&self) -> Range<f64> {
        0.0..f64::INFINITY
    }

    /// What the generator guarantees.
    fn properties(&self) -> Properties;

    /// Ψ(u).
    fn psi(&self, u: f64) -> f64;

    /// Ψ′(u).
    fn psi_slope(&self, u: f64) -> f64;

    /// Ψ″(u), which is also S₁′(u).
    fn psi_curvature(&self, u: f64) -> f64;

    /// S₀(u) = uΨ′(u) − Ψ(u) (Eq. 5).
    fn s0(&self, u: f64) -> f64 {
        u * self.psi_slope(u) - self.psi(u)
    }

    /// S₁(u) = Ψ′(u) (Eq. 5).
    fn s1(&self, u: f64) -> f64 {
        self.psi_slope(u)
    }

    /// Ψ(a) − Ψ(b) − Ψ′(b)(a − b) (Eq. 2), accurate even where a is close to b.
    ///
    /// Only rounding is kept from making it negative. A Ψ that is not convex does make it so.
    fn divergence(&self, a: f64, b: f64) -> f64 {
        let (step, domain) = (a - b, self.domain());
        let room = (b - domain.start).min(domain.end - b);
        if step == 0.0 && room >= 0.0 {
            return 0.0;
        }
        if step.abs() < 0.05 * room {
            // The difference would cancel, so integrate Taylor's remainder instead.
            let term =
                |(t, weight): (f64, f64)| weight * (1.0 - t) * self.psi_curvature(b + t * step);
            return step * GAUSS_LEGENDRE.map(term).iter().sum::<f64>() * step;
        }
        above_tangent(self.psi(a), self.psi(b), self.psi_slope(b) * step)
    }

    /// The convex conjugate Ψ*(y), the supremum over u of yu − Ψ(u). It may be infinite.
    ///
    /// By default it is found by bisection on Ψ′.
    fn conjugate(&self, y: f64) -> f64 {
        let domain = self.domain();
        match solve(|u| self.psi_slope(u), y, &domain, inner_point(&domain)) {
            f64::INFINITY => f64::INFINITY,
            u => y * u - self.psi(u),
        }
    }

    /// Writes S₀(eᴳ) and its derivative in G.
    fn noise_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]);

    /// Writes −S₁(eᴳ) and its derivative in G.
    fn data_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]);

    /// Writes the second derivative of S₀(eᴳ) in G.
    fn noise_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]);

    /// Writes the second derivative of −S₁(eᴳ) in G.
    fn data_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]);
}

/// Ψ(a) − Ψ(b) − `rise`, or 0 if rounding alone can have made that negative.
pub(super) fn above_tangent(at_a: f64, at_b: f64, rise: f64) -> f64 {
    let height = at_a - at_b - rise;
    let rounding = 1e-14 * (1.0 + at_a.abs() + at_b.abs() + rise.abs());
    let is_rounding = height < 0.0 && -height < rounding;
    if is_rounding { 0.0 } else { height }
}

/// A point well inside an interval: 1 if that is one.
pub(super) fn inner_point(domain: &Range<f64>) -> f64 {
    match domain {
        Range { start, end } if *start < 0.9 && *end > 1.1 => 1.0,
        Range { start, end } if start.is_infinite() => end - 1.0,
        Range { start, end } => start + 0.5 * (end - start).min(2.0 * start.abs().max(1.0)),
    }
}

/// The nodes and weights of five-point quadrature on [0, 1].
pub(super) const GAUSS_LEGENDRE: [(f64, f64); 5] = [
    (0.046_910_077_030_668_004, 0.118_463_442_528_094_54),
    (0.230_765_344_947_158_45, 0.239_314_335_249_683_24),
    (0.5, 64.0 / 225.0),
    (0.769_234_655_052_841_5, 0.239_314_335_249_683_24),
    (0.953_089_922_969_332, 0.118_463_442_528_094_54),
];

/// Defines methods that call their namesakes on `$target`, an expression of `$this`.
macro_rules! forward {
    ($this:ident => $target:expr; $(fn $method:ident($($argument:ident: $kind:ty),*) $(-> $output:ty)?;)*) => {
        $(fn $method(&self, $($argument: $kind),*) $(-> $output)? {
            let $this = self;
            $target.$method($($argument),*)
        })*
    };
}

/// Forwards every method of [`Generator`] but its name.
macro_rules! forward_mathematics {
    ($this:ident => $target:expr) => {
        $crate::generator::scalar::forward! {
            $this => $target;
            fn domain() -> std::ops::Range<f64>;
            fn properties() -> Properties;
            fn psi(u: f64) -> f64;
            fn psi_slope(u: f64) -> f64;
            fn psi_curvature(u: f64) -> f64;
            fn s0(u: f64) -> f64;
            fn s1(u: f64) -> f64;
            fn divergence(a: f64, b: f64) -> f64;
            fn conjugate(y: f64) -> f64;
            fn noise_loss(log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]);
            fn data_loss(log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]);
            fn noise_curvature(log_ratios: &[f64], curvatures: &mut [f64]);
            fn data_curvature(log_ratios: &[f64], curvatures: &mut [f64]);
        }
    };
}
pub(super) use forward;
pub(super) use forward_mathematics;

macro_rules! through_pointers {
    ($($pointer:ty),*) => {
        $(impl<G: Generator + ?Sized> Generator for $pointer {
            forward!(this => (**this); fn name() -> String;);
            forward_mathematics!(this => (**this));
        })*
    };
}
through_pointers!(&G, Box<G>, Arc<G>);
