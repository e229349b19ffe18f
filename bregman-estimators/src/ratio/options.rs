use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::shared::radial::draw_centres;
use bregman_core::{Domain, Generator, Ridge, Samples, Warning, check, stream};

use super::basis::Polynomial;
use super::between_samples::BetweenSamples;
use super::diagnostics::Diagnostics;
use super::fit::RatioFit;
use super::held_out::HeldOut;
use super::log_ratio::LogRatio;
use super::scaling::{pooled, standardised};
use super::search::Search;
use crate::{Error, Method, Report, Solver};

/// Estimates the ratio of two densities from a sample of each (Eq. 12).
///
/// The log ratio is a quadratic in the standardised columns plus Gaussian kernels at centres drawn
/// from both samples. Cross-validation chooses the kernels' width and a ridge for each part, and
/// drops the kernels if they do not help. Past 32 columns the quadratic has no cross terms.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::DensityRatio;
///
/// let points = Samples::real(1, vec![0.0, 1.0])?;
/// let numerator = points.clone().with_weights(vec![2500.0, 7500.0])?;
/// let denominator = points.clone().with_weights(vec![5000.0, 5000.0])?;
/// let ratios = DensityRatio::new().fit(&numerator, &denominator)?.ratios(&points)?;
/// assert!((ratios[0] - 0.5).abs() < 0.05 && (ratios[1] - 1.5).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DensityRatio {
    generator: Arc<dyn Generator>,
    centres: usize,
    quadratic: bool,
    folds: usize,
    solver: Solver,
    seed: u64,
}

impl Default for DensityRatio {
    fn default() -> Self {
        Self::new()
    }
}

impl DensityRatio {
    /// The logistic generator, a quadratic, 100 centres, 5 folds and the seed 0.
    pub fn new() -> Self {
        Self {
            generator: Arc::new(Logistic),
            centres: 100,
            quadratic: true,
            folds: 5,
            solver: Solver::new(),
            seed: 0,
        }
    }

    /// Sets the generator.
    ///
    /// With one that is not bounded below a flexible fit can run away. The search then settles for
    /// a stiffer one, and warns.
    pub fn generator(self, generator: impl Generator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets the most kernels. With none, the log ratio is quadratic.
    pub fn centres(self, centres: usize) -> Self {
        Self { centres, ..self }
    }

    /// Sets whether there is a quadratic part. Without it the ratio is constant far from the data.
    pub fn quadratic(self, quadratic: bool) -> Self {
        Self { quadratic, ..self }
    }

    /// Sets the number of folds.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the solver of each fit.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of the centres and the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Roughly the most bytes that a fit allocates, for this many rows in both samples together.
    pub fn memory(&self, rows: usize, columns: usize) -> f64 {
        let features = self.features(rows, columns) as f64;
        let (folds, threads) = (self.folds as f64, rayon::current_num_threads() as f64);
        let per_row = 4.0 * columns as f64 + folds + 12.0;
        let per_feature = (folds + 8.0 * threads) * features + threads * BLOCK_ROWS as f64;
        8.0 * (rows as f64 * per_row + features * per_feature)
    }

    /// Fits the ratio of the numerator's density to the denominator's.
    ///
    /// # Errors
    /// If a setting is out of range, the samples are not real or differ in their columns, one has
    /// too few rows to hold any out, or the generator does not take every positive ratio.
    /// Failing to converge is no error: see [`RatioFit::converged`].
    pub fn fit(&self, numerator: &Samples, denominator: &Samples) -> Result<RatioFit, Error> {
        let method = BetweenSamples::new(denominator.clone(), self.generator.clone())?;
        let samples = [numerator.merged(), denominator.merged()];
        self.check(&samples)?;
        let scaling = pooled(&samples)?;
        let samples = [
            standardised(&samples[0], &scaling)?,
            standardised(&samples[1], &scaling)?,
        ];
        let held_out = HeldOut::new(&samples, self.folds, self.seed)?;
        let features = (self.polynomial(numerator.columns()), self.draw(&samples));
        let mut search = Search::new(&samples, held_out, features, &self.generator, &self.solver);
        let chosen = search.run()?;

        let predictions = search
            .held_out
            .predictions(&chosen.fit.basis, &chosen.trial);
        let diagnostics = Diagnostics::new(&self.generator, &predictions);
        let fits = search.failures();
        let stiffened = (fits > 0).then_some(Warning::StiffRatio { fits });
        let total = samples[0].total_weight();
        Ok(RatioFit {
            scaling,
            ridge: Ridge::new(chosen.ridge.fields * total, chosen.ridge.weights * total),
            report: Report {
                method: Method::<LogRatio>::name(&method),
                stop: chosen.solution.stop,
                passes: search.passes,
                objective: chosen.solution.progress.objective,
                gradient_norm: chosen.solution.progress.gradient_norm,
                warnings: diagnostics.warning().into_iter().chain(stiffened).collect(),
            },
            log_ratio: chosen.fit,
            diagnostics,
        })
    }

    fn check(&self, [numerator, denominator]: &[Samples; 2]) -> Result<(), Error> {
        let columns = numerator.columns();
        check::domain("numerator", &Domain::Real(columns), numerator.domain())?;
        check::domain("denominator", &Domain::Real(columns), denominator.domain())?;
        for (name, sample) in [
            ("the number of rows of the numerator", numerator),
            ("the number of rows of the denominator", denominator),
        ] {
            let rows = sample.total_weight().max(sample.len() as f64);
            check::value(name, rows, "at least 2, to hold some out", rows >= 2.0)?;
        }
        let odds = numerator.total_weight() / denominator.total_weight();
        check::within(
            "the ratio of the samples' total weights",
            odds,
            1e-12..=1e12,
        )?;
        let features = self.features(numerator.len() + denominator.len(), columns);
        check::at_least("the number of quadratic terms and kernels", features - 1, 1)?;
        check::allocation::<f64>("features' products", &[self.folds, features, features])?;
        self.solver.check()
    }

    fn polynomial(&self, columns: usize) -> Polynomial {
        if self.quadratic {
            Polynomial::quadratic(columns)
        } else {
            Polynomial::None
        }
    }

    fn features(&self, rows: usize, columns: usize) -> usize {
        self.polynomial(columns).terms(columns) + self.centres.min(rows) + 1
    }

    /// Half the centres from each sample, since a log ratio is as large where either one is rare.
    fn draw(&self, [numerator, denominator]: &[Samples; 2]) -> Vec<f64> {
        let mut rng = stream(self.seed, "ratio centres", 0);
        let rest = self.centres.saturating_sub(denominator.len());
        let mut centres = draw_centres(numerator, self.centres.div_ceil(2).max(rest), &mut rng);
        let rest = self.centres - centres.len() / numerator.columns();
        centres.extend(draw_centres(denominator, rest, &mut rng));
        centres
    }
}
