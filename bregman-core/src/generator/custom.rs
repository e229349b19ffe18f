use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use super::log_space::{LogSpace, losses};
use super::scalar::{Generator, Properties, inner_point};
use super::tail::{REACH, Tail};
use crate::kernel::elementary::Math;
use crate::{Error, check};

/// A generator from a function that returns your own `[Ψ, Ψ′, Ψ″, Ψ‴]` at u.
///
/// The losses are computed at u = eᴳ. Far from u = 1, where the terms of uΨ′ − Ψ cancel, they are
/// integrals of Ψ″ instead. So they reach as far as your Ψ″ does, and are not finite beyond. For
/// more range, implement [`Generator`] in terms of G.
///
/// ```
/// use bregman_core::generator::{Custom, Generator};
///
/// let cosh = Custom::new("cosh", |u| [u.cosh(), u.sinh(), u.cosh(), u.sinh()])?;
/// assert!(cosh.divergence(1.0, 2.0) > 0.0);
/// assert!(Custom::new("concave", |u| [-u * u, -2.0 * u, -2.0, 0.0]).is_err());
/// # Ok::<(), bregman_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Custom<F> {
    name: String,
    domain: Range<f64>,
    properties: Properties,
    derivatives: F,
    /// For the noise loss and then the data loss, where the formula gives way to an integral.
    tails: [OnceLock<Vec<Tail>>; 2],
}

impl<F: Fn(f64) -> [f64; 4] + Send + Sync> Custom<F> {
    /// A generator on all positive numbers.
    ///
    /// # Errors
    /// If, at a few trial points, Ψ″ is not positive or a derivative disagrees with finite
    /// differences.
    pub fn new(name: impl Into<String>, derivatives: F) -> Result<Self, Error> {
        Self::on(name, 0.0..f64::INFINITY, derivatives)
    }

    /// A generator on an open interval of positive numbers.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the interval is empty.
    pub fn on(name: impl Into<String>, domain: Range<f64>, derivatives: F) -> Result<Self, Error> {
        let start = check::non_negative("the start of the domain", domain.start)?;
        let end = domain.end;
        check::value("the end of the domain", end, "above its start", end > start)?;
        let span = (end - start).min(4.0 * start.max(1.0));
        for fraction in [0.03, 0.1, 0.27, 0.55, 0.9] {
            check_at(&derivatives, start + fraction * span, 1e-6 * span)?;
        }
        Ok(Self {
            name: name.into(),
            domain,
            properties: Properties::default(),
            derivatives,
            tails: Default::default(),
        })
    }

    /// Declares what the generator guarantees, which by default is nothing. This is not checked.
    #[must_use]
    pub fn with_properties(self, properties: Properties) -> Self {
        Self { properties, ..self }
    }

    /// A loss and its two derivatives by their formulas. G = −∞ stands for a tiny u.
    fn formula(&self, side: Side, log_ratio: f64) -> [f64; 3] {
        let u = log_ratio.clamp(-REACH, f64::INFINITY).exp();
        let [psi, first, second, third] = (self.derivatives)(u);
        match side {
            Side::Noise => {
                let curvature = u * (u * (2.0 * second + u * third));
                [u * first - psi, u * (u * second), curvature]
            }
            Side::Data => [-first, -u * second, -u * (second + u * third)],
        }
    }

    fn loss(&self, side: Side, log_ratio: f64) -> [f64; 3] {
        let formula = |log_ratio: f64| {
            let [value, slope, _] = self.formula(side, log_ratio);
            [value, slope]
        };
        let tails = self.tails[side as usize].get_or_init(|| {
            let origin = inner_point(&self.domain).ln();
            let Range { start, end } = self.domain;
            let signs = [
                (start == 0.0).then_some(-1.0),
                end.is_infinite().then_some(1.0),
            ];
            let tail = |sign| Tail::new(&formula, origin, sign);
            signs.into_iter().flatten().filter_map(tail).collect()
        });
        let [value, slope, curvature] = self.formula(side, log_ratio);
        let within = log_ratio.clamp(1.0 - REACH, f64::INFINITY);
        let integral = tails.iter().find_map(|tail| tail.at(&formula, within));
        [integral.unwrap_or(value), slope, curvature]
    }
}

#[derive(Clone, Copy)]
enum Side {
    Noise,
    Data,
}

fn check_at(derivatives: &impl Fn(f64) -> [f64; 4], u: f64, step: f64) -> Result<(), Error> {
    let [below, here, above] = [u - step, u, u + step].map(derivatives);
    let convex = format!("positive at u = {u:.3}");
    check::value("the generator's Ψ″", here[2], &convex, here[2] > 0.0)?;
    let names = [
        "the generator's Ψ′",
        "the generator's Ψ″",
        "the generator's Ψ‴",
    ];
    for (order, name) in names.into_iter().enumerate() {
        let estimate = (above[order] - below[order]) / (2.0 * step);
        let rounding = 1e-13 * here[order].abs().max(here[2]) / step;
        let agrees = (here[order + 1] - estimate).abs() <= 1e-4 * estimate.abs() + rounding;
        let expected = format!("about {estimate:.6} at u = {u:.3}");
        check::value(name, here[order + 1], &expected, agrees)?;
    }
    Ok(())
}

impl<F> fmt::Debug for Custom<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Custom")
            .field("name", &self.name)
            .field("domain", &self.domain)
            .finish_non_exhaustive()
    }
}

impl<F: Fn(f64) -> [f64; 4] + Send + Sync> LogSpace for Custom<F> {
    #[inline(always)]
    fn noise(&self, _: Math, log_ratio: f64) -> [f64; 3] {
        self.loss(Side::Noise, log_ratio)
    }

    #[inline(always)]
    fn data(&self, _: Math, log_ratio: f64) -> [f64; 3] {
        self.loss(Side::Data, log_ratio)
    }
}

impl<F: Fn(f64) -> [f64; 4] + Send + Sync> Generator for Custom<F> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn domain(&self) -> Range<f64> {
        self.domain.clone()
    }

    fn properties(&self) -> Properties {
        self.properties
    }

    fn psi(&self, u: f64) -> f64 {
        (self.derivatives)(u)[0]
    }

    fn psi_slope(&self, u: f64) -> f64 {
        (self.derivatives)(u)[1]
    }

    fn psi_curvature(&self, u: f64) -> f64 {
        (self.derivatives)(u)[2]
    }

    fn s0(&self, u: f64) -> f64 {
        self.loss(Side::Noise, u.ln())[0]
    }

    losses!();
}
