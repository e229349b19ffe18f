use std::fmt;

use bregman_core::{Rows, Samples};

use super::cross_fitted::Features;
use super::diagnostics::Diagnostics;
use super::encoding::Encoding;
use super::log_ratio::LogRatio;
use super::telescope::Telescope;
use crate::{Error, Report};

/// A log ratio of encoded rows.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Form {
    /// One classifier, with the features that its rows have appended.
    Direct(Box<LogRatio>, Option<Features>),
    Telescoped(Box<Telescope>),
}

/// A fitted ratio of two densities, and what it says about them.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "the fit may not have converged"]
pub struct RatioFit {
    pub(super) encoding: Encoding,
    pub(super) form: Form,
    pub(super) numerator_weight: f64,
    pub(super) diagnostics: Diagnostics,
    pub(super) report: Report,
}

impl Form {
    pub fn at(&self, rows: Rows<'_>) -> Vec<f64> {
        match self {
            Self::Direct(fit, None) => fit.at(rows),
            Self::Direct(fit, Some(features)) => fit.at(features.append_to(rows).rows()),
            Self::Telescoped(telescope) => telescope.at(rows),
        }
    }
}

impl RatioFit {
    /// The logarithm of the ratio at each row.
    ///
    /// # Errors
    /// If the rows do not have the samples' columns.
    pub fn log_ratios(&self, at: &Samples) -> Result<Vec<f64>, Error> {
        Ok(self.form.at(self.encoding.encode(at)?.rows()))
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
    /// errors in the ratio make it too small. For Gaussian samples that are far apart it is that of
    /// their Gaussians. See also [`is_bound`](Self::is_bound).
    pub fn divergence(&self) -> f64 {
        self.diagnostics.divergence
    }

    /// The standard error of [`divergence`](Self::divergence).
    pub fn divergence_error(&self) -> f64 {
        self.diagnostics.divergence_error
    }

    /// The probability that the two densities share, ∫ min(p, q), estimated as the divergence is.
    pub fn overlap(&self) -> f64 {
        self.diagnostics.overlap
    }

    /// Whether the divergence is only a lower bound, and the overlap only an upper one.
    ///
    /// That is so if the samples barely overlap, or if the rows are too few to learn most of how
    /// they differ, unless both samples pass for Gaussians.
    pub fn is_bound(&self) -> bool {
        self.diagnostics.is_bound
    }

    /// Whether the ratio is a product of three, with each sample's Gaussian as a bridge.
    pub fn is_telescoped(&self) -> bool {
        matches!(self.form, Form::Telescoped(_))
    }

    /// Whether the log ratio of the samples' Gaussians is a part of the estimate.
    pub fn has_gaussians(&self) -> bool {
        !matches!(self.form, Form::Direct(_, None))
    }

    /// How many rows the denominator is worth once the ratio weights it, (Σr)²/Σr².
    pub fn effective_rows(&self) -> f64 {
        self.diagnostics.effective_rows
    }

    /// The classifier that has kernels, or the first of a telescope's.
    fn with_kernels(&self) -> Option<&LogRatio> {
        let fit = match &self.form {
            Form::Direct(fit, _) => &**fit,
            Form::Telescoped(telescope) => telescope.links.iter().flatten().next()?,
        };
        (fit.basis.kernels.count() > 0).then_some(fit)
    }

    /// The kernels' width in standard deviations; `None` if kernels did not help.
    pub fn width(&self) -> Option<f64> {
        Some(self.with_kernels()?.basis.kernels.width())
    }

    /// The L2 penalty on the kernels' coefficients; `None` if kernels did not help.
    pub fn kernel_l2(&self) -> Option<f64> {
        Some(self.with_kernels()?.ridges.kernels * self.numerator_weight)
    }

    /// The L2 penalty on the linear and quadratic coefficients; `None` if they were left out.
    pub fn quadratic_l2(&self) -> Option<f64> {
        let Form::Direct(fit, _) = &self.form else {
            return None;
        };
        (fit.basis.polynomial_terms() > 0).then_some(fit.ridges.polynomial * self.numerator_weight)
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
