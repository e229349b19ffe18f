use std::fmt;

use bregman_core::{Model, Ridge, Samples, Scaling, check};

use super::diagnostics::Diagnostics;
use super::log_ratio::LogRatio;
use super::scaling::standardised;
use crate::{Error, Report};

/// A fitted ratio of two densities, and what it says about them.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct RatioFit {
    pub(super) scaling: Scaling,
    pub(super) log_ratio: LogRatio,
    /// On the sum of the rows' losses.
    pub(super) ridge: Ridge,
    pub(super) diagnostics: Diagnostics,
    pub(super) report: Report,
}

impl RatioFit {
    /// The logarithm of the ratio at each row.
    ///
    /// # Errors
    /// If the rows do not have the samples' columns.
    pub fn log_ratios(&self, at: &Samples) -> Result<Vec<f64>, Error> {
        check::domain("rows", &self.log_ratio.domain(), at.domain())?;
        Ok(self.log_ratio.at(standardised(at, &self.scaling)?.rows()))
    }

    /// The ratio at each row. It is never negative, and stops at `f64::MAX`.
    ///
    /// # Errors
    /// If the rows do not have the samples' columns.
    pub fn ratios(&self, at: &Samples) -> Result<Vec<f64>, Error> {
        let mut ratios = self.log_ratios(at)?;
        bregman_core::math::exp(&mut ratios);
        ratios.iter_mut().for_each(|r| *r = r.min(f64::MAX));
        Ok(ratios)
    }

    /// The generator's divergence between the densities: the denominator's mean of d(ratio, 1).
    ///
    /// For the logistic generator it is twice the Jensen-Shannon divergence, and for the
    /// Kullback-Leibler one KL(numerator ‖ denominator). It is estimated on held-out rows, so
    /// errors in the ratio make it too small, never too large.
    pub fn divergence(&self) -> f64 {
        self.diagnostics.divergence
    }

    /// The standard error of [`divergence`](Self::divergence), given the fitted ratio.
    pub fn divergence_error(&self) -> f64 {
        self.diagnostics.divergence_error
    }

    /// The probability that the two densities share, ∫ min(p, q), estimated on held-out rows.
    pub fn overlap(&self) -> f64 {
        self.diagnostics.overlap
    }

    /// How many rows the denominator is worth once the ratio weights it, (Σr)²/Σr².
    pub fn effective_rows(&self) -> f64 {
        self.diagnostics.effective_rows
    }

    /// The kernels' width in standard deviations; `None` if kernels did not help.
    pub fn width(&self) -> Option<f64> {
        let kernels = &self.log_ratio.basis.kernels;
        (kernels.count() > 0).then_some(kernels.width())
    }

    /// The L2 penalty on the kernels' coefficients; `None` if kernels did not help.
    pub fn kernel_l2(&self) -> Option<f64> {
        self.width().map(|_| self.ridge.weights)
    }

    /// The L2 penalty on the linear and quadratic coefficients; `None` if they were left out.
    pub fn quadratic_l2(&self) -> Option<f64> {
        (self.log_ratio.basis.polynomial_terms() > 0).then_some(self.ridge.fields)
    }

    /// How the chosen fit ended. Its passes are those of all the fits that the search made.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Whether the fit found an estimate.
    pub fn converged(&self) -> bool {
        self.report.stop.is_converged()
    }
}

impl fmt::Display for RatioFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
