use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Domain, Generator, Samples, check};

use super::basis::Polynomial;
use super::cross_fitted::{APPENDED, CrossFitted};
use super::encoding::Encoding;
use super::estimate::Task;
use super::fit::RatioFit;
use super::folds::Dealt;
use super::search::Space;
use crate::objectives::check_generator;
use crate::{Error, Solver};

/// Estimates the ratio of two densities from a sample of each (Eq. 12).
///
/// The log ratio is a quadratic in the standardised columns plus Gaussian kernels at centres drawn
/// from both samples. Cross-validation chooses the kernels' width and a ridge for each part, and
/// drops the kernels if they do not help. The quadratic draws on the log ratio of two Gaussians
/// fitted to the samples, and so has cross terms at any width. Samples that are far apart are
/// bridged by those Gaussians, as in the telescoping estimate of Rhodes, Xu and Gutmann (2020).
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
    categorical: Vec<usize>,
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
            categorical: Vec::new(),
            folds: 5,
            solver: Solver::new(),
            seed: 0,
        }
    }

    /// Sets the generator.
    ///
    /// With one that is not bounded below a flexible fit can run away. The search then settles for
    /// a stiffer one, and warns. Samples that are far apart are always fitted by the logistic
    /// generator, and this one only names the divergence.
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

    /// Sets the real columns whose numbers are only labels. Each label gets an indicator.
    ///
    /// The columns of binary and categorical samples are all of this kind.
    pub fn categorical(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self {
            categorical: columns.into_iter().collect(),
            ..self
        }
    }

    /// Sets the number of folds. The copies of a row stay in one fold, unless it is a common value.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the solver of each fit. Its monitor also hears from the search.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets the seed of the centres and the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most bytes that a fit allocates, for this many rows in both samples together.
    ///
    /// A categorical column counts as one for each of its labels.
    pub fn memory(&self, rows: usize, columns: usize) -> f64 {
        let (features, d) = (self.features(rows, columns) as f64, columns as f64);
        let (folds, threads) = (self.folds as f64, rayon::current_num_threads() as f64);
        let per_row = 5.0 * d + 32.0;
        let per_feature = (folds + 8.0 * threads) * features + threads * BLOCK_ROWS as f64;
        let gaussians = f64::from(self.quadratic) * (folds + 4.0) * d * d;
        8.0 * (rows as f64 * per_row + features * per_feature + gaussians) + 5e5
    }

    /// Fits the ratio of the numerator's density to the denominator's.
    ///
    /// # Errors
    /// If a setting is out of range, the samples differ in their columns, one has too few rows to
    /// hold any out, the generator does not take every positive ratio, or the monitor cancels.
    /// Failing to converge is no error: see [`RatioFit::converged`].
    pub fn fit(&self, numerator: &Samples, denominator: &Samples) -> Result<RatioFit, Error> {
        check_generator("density-ratio estimation", &*self.generator)?;
        let samples = [numerator.merged(), denominator.merged()];
        self.check(&samples)?;
        let encoding = Encoding::new(&samples, &self.categorical)?;
        let columns = encoding.width();
        let features = self.features(samples[0].len() + samples[1].len(), columns);
        check::at_least("the number of quadratic terms and kernels", features - 1, 1)?;
        check::allocation::<f64>("features' products", &[self.folds, features, features])?;
        let encoded = [encoding.encode(&samples[0])?, encoding.encode(&samples[1])?];
        drop(samples);
        let dealt = Dealt::new(&encoded, self.folds, self.seed)?;
        drop(encoded);
        self.solver.monitor.report("choosing the ratio", 0, None)?;
        let task = Task {
            gaussians: self.quadratic.then(|| CrossFitted::new(&dealt)).flatten(),
            dealt,
            space: Space {
                columns,
                polynomial: self.polynomial(columns),
                centres: self.centres,
            },
            may_bridge: !encoding.has_labels(),
            generator: &self.generator,
            solver: &self.solver,
            seed: self.seed,
        };
        let estimate = task.run()?;
        Ok(RatioFit {
            encoding,
            form: estimate.form,
            numerator_weight: numerator.total_weight(),
            diagnostics: estimate.diagnostics,
            report: estimate.report,
        })
    }

    fn check(&self, [numerator, denominator]: &[Samples; 2]) -> Result<(), Error> {
        let (columns, own) = (numerator.columns(), numerator.domain());
        let domain = if own.is_discrete() {
            own.clone()
        } else {
            Domain::Real(columns)
        };
        check::domain("denominator", &domain, denominator.domain())?;
        for &column in &self.categorical {
            check::within(
                "a categorical column",
                column as f64,
                0.0..=(columns - 1) as f64,
            )?;
        }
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
        let appended = APPENDED * usize::from(self.quadratic);
        self.polynomial(columns).terms(columns) + appended + self.centres.min(rows) + 1
    }
}
