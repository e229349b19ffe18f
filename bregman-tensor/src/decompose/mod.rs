mod alternating;
mod closed_form;
mod diagnose;
mod general;
mod general_loss;
mod joint;
mod memory;
mod options;
mod ranks;
mod report;
mod search;
mod small;
mod solver;
mod subspace;
mod symmetric_loss;

use std::ops::ControlFlow;
use std::sync::Arc;

use faer::{Mat, MatRef};

use crate::check::{finite_matrix, positive, same};
use crate::dense::Tensor;
use crate::error::Error;
use crate::incomplete::IncompleteTensor;
use crate::monitor::Monitor;
use crate::operator::{SymmetricOperator, check_operator};
use crate::symmetric::SymmetricTensor;
use alternating::Problem;
use options::Options;
pub use ranks::{RankFit, Ranks};
pub use report::{CpFit, Report, Warning};

/// Least-squares CP decomposition, for components that need not be orthogonal, weights of either
/// sign, any order, and ranks above the dimension.
///
/// The tensor is compressed to its leading subspaces. Damped Gauss-Newton runs there from
/// eigenvector starts where the rank allows and from random ones otherwise, four at a time, until
/// two agree on the best model, which is then polished on the tensor itself. With missing entries or
/// non-negative factors, the starts descend by alternating least squares instead.
///
/// ```
/// use bregman_tensor::{Decomposition, Warning, Tensor};
///
/// // 2^(i + j + k) has rank 1.
/// let tensor = Tensor::from_fn(&[4, 5, 6], |index| 2f64.powi(index.iter().sum::<usize>() as i32))?;
/// let fit = Decomposition::new(2).fit(&tensor)?;
/// assert!(fit.report.relative_error < Some(1e-12));
/// assert_eq!(fit.report.warnings, [Warning::Surplus(vec![1])]);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Decomposition {
    options: Options,
    guesses: Vec<Mat<f64>>,
}

impl Decomposition {
    /// Fits `rank` components.
    pub fn new(rank: usize) -> Self {
        Self {
            options: Options {
                rank,
                max_starts: 16,
                tolerance: 1e-9,
                iterations: 500,
                non_negative: false,
                seed: 0,
                monitor: Monitor::default(),
            },
            guesses: Vec::new(),
        }
    }

    /// The seed of the starts. By default 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Whether no factor may have a negative entry. Symmetric fits refuse it. By default off.
    pub fn non_negative(mut self, non_negative: bool) -> Self {
        self.options.non_negative = non_negative;
        self
    }

    /// The most starts to try, if none agree sooner. By default 16.
    pub fn max_starts(mut self, starts: usize) -> Self {
        self.options.max_starts = starts;
        self
    }

    /// The most Gauss-Newton steps of a start, and again of the polish. By default 500.
    ///
    /// Alternating least squares may take six sweeps for each.
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.options.iterations = iterations;
        self
    }

    /// A run has converged when a step would gain less than this share of the squared error.
    /// By default 1e-9.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.options.tolerance = tolerance;
        self
    }

    /// Calls `callback` at each step, with the name of the loop and the steps that it has done.
    ///
    /// It may be called from several threads at once. By returning `Break` it ends the work with
    /// [`Error::Cancelled`].
    pub fn monitor(
        mut self,
        callback: impl Fn(&'static str, usize) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.options.monitor = Monitor(Some(Arc::new(callback)));
        self
    }

    /// Adds directions, `rank` columns, that symmetric and joint fits refine beside their own starts.
    pub fn guess(mut self, directions: Mat<f64>) -> Self {
        self.guesses.push(directions);
        self
    }

    /// The bytes that [`fit`](Self::fit) needs at most, beyond the tensor itself.
    pub fn memory(&self, shape: &[usize]) -> f64 {
        match self.options.non_negative {
            true => memory::alternating(shape, self.options.rank, false),
            false => memory::general(shape, self.options.rank),
        }
    }

    /// The same for [`fit_incomplete`](Self::fit_incomplete), if some entries are missing.
    pub fn incomplete_memory(&self, shape: &[usize]) -> f64 {
        memory::alternating(shape, self.options.rank, true)
    }

    /// The bytes that a symmetric or joint fit needs at most, beyond that many packed tensors.
    pub fn symmetric_memory(&self, tensors: usize, dim: usize, order: usize) -> f64 {
        memory::symmetric(tensors, dim, order, self.options.rank)
    }

    /// Fits a free factor in each mode. A matrix gets its singular value decomposition.
    ///
    /// # Errors
    /// If an option is out of range, the tensor is a scalar, or the factors are to be non-negative
    /// and no entry is positive.
    pub fn fit(&self, tensor: &Tensor) -> Result<CpFit, Error> {
        self.options.check(tensor.shape())?;
        let (values, options) = (tensor, &self.options);
        let outcome = match options.non_negative {
            true => Problem {
                values,
                mask: None,
                options,
            }
            .fit(|cp| Ok(cp.distance(tensor)? / tensor.norm())),
            false => general::fit(options, tensor),
        };
        outcome?.into_fit(options.rank)
    }

    /// Fits the entries that are present.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or if they are too few for the rank.
    pub fn fit_incomplete(&self, tensor: &IncompleteTensor) -> Result<CpFit, Error> {
        let (values, mask, options) = (&tensor.values, tensor.mask.as_ref(), &self.options);
        if mask.is_none() {
            return self.fit(values);
        }
        options.check(tensor.shape())?;
        tensor.check_rank(options.rank)?;
        let problem = Problem {
            values,
            mask,
            options,
        };
        let outcome = problem.fit(|cp| tensor.relative_error(cp))?;
        let runs_off = problem.runs_off(&outcome.found.best.cp);
        let mut fit = outcome.into_fit(options.rank)?;
        (fit.report.warnings).extend(runs_off.then_some(Warning::Unsupported));
        Ok(fit)
    }

    /// Fits Σ_r λ_r u_r ⊗ … ⊗ u_r. A matrix gets its eigendecomposition.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or if a guess has the wrong shape.
    pub fn fit_symmetric(&self, tensor: &SymmetricTensor) -> Result<CpFit, Error> {
        let mut fit = self.fit_joint(std::slice::from_ref(tensor))?;
        let signs = fit.cp.factors.remove(0);
        fit.cp
            .weights
            .iter_mut()
            .enumerate()
            .for_each(|(r, weight)| *weight *= signs[(0, r)]);
        fit.cp.symmetric = true;
        fit.cp = fit.cp.normalized();
        Ok(fit)
    }

    /// Fits T_c = Σ_r λ_r s_cr u_r ⊗ … ⊗ u_r to several tensors, with the directions shared.
    ///
    /// The model is that of the tensors stacked: its first factor is s, and each other one is u.
    ///
    /// # Errors
    /// As [`fit_symmetric`](Self::fit_symmetric), or if there are no tensors or their shapes differ.
    pub fn fit_joint(&self, tensors: &[SymmetricTensor]) -> Result<CpFit, Error> {
        let operators: Vec<_> = tensors
            .iter()
            .map(|tensor| tensor as &dyn SymmetricOperator)
            .collect();
        self.check_joint(&operators, self.guesses.iter().map(Mat::as_ref))?;
        joint::fit(&self.options, tensors, &self.guesses)?.into_fit(self.options.rank)
    }

    /// Descends to the joint fit nearest `start`, `rank` columns, applying each operator once a
    /// step. The tolerance is a share of what the model explains, since the error is unknown.
    ///
    /// # Errors
    /// As [`fit_joint`](Self::fit_joint), or if an operator fails.
    pub fn refine(
        &self,
        tensors: &[&dyn SymmetricOperator],
        start: MatRef<'_, f64>,
    ) -> Result<CpFit, Error> {
        self.check_joint(tensors, [start])?;
        joint::refine(&self.options, tensors, start)?.into_fit(self.options.rank)
    }

    fn check_joint<'a>(
        &self,
        tensors: &[&dyn SymmetricOperator],
        starts: impl IntoIterator<Item = MatRef<'a, f64>>,
    ) -> Result<(), Error> {
        positive("the number of tensors", tensors.len())?;
        let is_free = !self.options.non_negative;
        crate::check::require(
            is_free,
            "the lower bound of a symmetric fit",
            0.0,
            "left unset",
        )?;
        let (dim, order) = (tensors[0].dim(), tensors[0].order());
        check_operator(tensors[0])?;
        self.options.check(&vec![dim; order])?;
        for tensor in tensors {
            same("the dimension of a tensor", dim, tensor.dim())?;
            same("the order of a tensor", order, tensor.order())?;
        }
        for start in starts {
            same("the length of a starting direction", dim, start.nrows())?;
            same(
                "the number of starting directions",
                self.options.rank,
                start.ncols(),
            )?;
            finite_matrix(start)?;
        }
        Ok(())
    }
}
