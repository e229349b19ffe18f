//! One problem, solved at penalty after penalty.

use bregman_core::kernel::simd::largest_magnitude;
use bregman_core::{Model, Objective, Role, Samples};

use super::grid::Grid;
use super::outcome::Candidate;
use crate::fitting::{Estimator, Problem, Strengths};
use crate::solver::{Solution, Solver};
use crate::{Error, Stop};

/// A score needs a gradient below this share of the penalty's own.
const ROUGHNESS: f64 = 0.01;

/// With more cells than this, the rounding of a rough loss could move a score by a parameter's price.
const MOST_ROUGH_CELLS: f64 = 5e6;

/// Which penalty varies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    L1,
    L2,
}

pub(super) struct Walk<M> {
    pub problem: Problem<M>,
    /// The evaluations that all its solutions took.
    pub passes: usize,
    pub solver: Solver,
    strengths: Strengths,
    axis: Axis,
    /// Where every solution starts if there are experts: one that reaches zero never leaves it.
    restart: Option<Vec<f64>>,
}

impl<M: Model + Clone> Walk<M> {
    pub fn new(
        estimator: &Estimator<M>,
        axis: Axis,
        model: M,
        data: &Samples,
    ) -> Result<Self, Error> {
        let mut problem = estimator.problem(model, data, true)?;
        let layout = problem.model.layout();
        let experts = layout
            .groups()
            .any(|group| matches!(group.role, Role::Expert(_)));
        let restart = experts.then(|| problem.point.clone());
        if axis == Axis::L1 {
            problem.lasso().clear(&mut problem.point);
        }
        Ok(Self {
            problem,
            passes: 0,
            solver: estimator.solver.clone(),
            strengths: estimator.strengths(),
            axis,
            restart,
        })
    }

    pub fn solve(&mut self, penalty: f64) -> Result<Solution, Error> {
        if let Some(start) = &self.restart {
            self.problem.point.copy_from_slice(start);
        }
        self.solve_from_here(penalty)
    }

    /// Solves just well enough to rank the penalty among others.
    pub fn solve_to_rank(&mut self, penalty: f64) -> Result<Solution, Error> {
        let (problem, exact) = (&mut self.problem, self.solver.clone());
        let pull = match self.axis {
            Axis::L1 => penalty,
            // The couplings only grow as the penalty falls, so this errs on the safe side.
            Axis::L2 => {
                let parts = problem.objective.layout.penalised_ranges();
                let sizes = parts.map(|range| largest_magnitude(&problem.point[range]));
                2.0 * penalty * sizes.fold(0.0, f64::max)
            }
        };
        let wanted = ROUGHNESS * pull / problem.total_weight;
        self.solver.tolerance = exact.tolerance.max(wanted.min(100.0 * exact.tolerance));
        self.solver.only_ranks = self.may_be_rough();
        let solution = self.solve(penalty);
        self.solver = exact;
        solution
    }

    pub fn may_be_rough(&self) -> bool {
        let columns = self.problem.model.domain().columns();
        self.problem.total_weight * columns as f64 <= MOST_ROUGH_CELLS
    }

    fn solve_from_here(&mut self, penalty: f64) -> Result<Solution, Error> {
        let strengths = match self.axis {
            Axis::L1 => Strengths {
                l1: penalty,
                ..self.strengths
            },
            Axis::L2 => Strengths {
                l2: penalty,
                ..self.strengths
            },
        };
        let solution = self.problem.solve(&self.solver, strengths)?;
        self.passes += solution.progress.passes;
        Ok(solution)
    }

    /// The grid that suits these data. Call it before any other solution.
    pub fn grid(&mut self) -> Result<Grid, Error> {
        let total = self.problem.total_weight;
        if self.axis == Axis::L2 {
            return Ok(Grid::geometric(10.0 * total, 9, 27, 3));
        }
        let solution = self.solve_from_here(f64::MAX)?;
        if solution.stop == Stop::Cancelled {
            return Err(self.failure(solution));
        }
        let (lasso, problem) = (self.problem.lasso(), &mut self.problem);
        let mut gradient = vec![0.0; problem.point.len()];
        let mut top = 0.0;
        for point in [&problem.point].into_iter().chain(&self.restart) {
            problem.objective.evaluate(point, &mut gradient);
            top = lasso.strongest_pull(&gradient).max(top);
        }
        // Below the tolerance a penalty changes nothing.
        Ok(Grid::geometric(
            top.max(self.solver.tolerance) * total,
            4,
            64,
            8,
        ))
    }

    /// The error for a solution that a search cannot do without.
    pub fn failure(&mut self, solution: Solution) -> Error {
        self.problem.fit(solution).into_error()
    }
}

/// Whether a solution can be scored. One that stalled is as good as rounding allows.
pub(super) fn is_usable(solution: &Solution) -> bool {
    matches!(solution.stop, Stop::Converged | Stop::Stalled)
}

/// What a search through a grid found.
pub(super) struct Search {
    pub candidates: Vec<Candidate>,
    /// The evaluations on other rows than the whole of the data.
    pub passes: usize,
    pub warning: Option<bregman_core::Warning>,
    /// Whether the search wanted weaker penalties, but could not solve them.
    pub cut_short: bool,
}
