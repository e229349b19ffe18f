use std::fmt;

use bregman_core::{Model, Samples};

use super::tuning::check_penalties;
use super::walk::{Axis, Walk, is_usable};
use crate::Error;
use crate::fitting::{Estimator, Fit};

/// The fits along a list of L1 penalties, each computed when it is asked for.
///
/// It yields each penalty with its fit, and ends after one that no later fit could start from.
/// With more columns than rows, that is where the loss of score matching loses its lower bound.
#[must_use = "a path fits nothing until it is iterated"]
pub struct L1Path<M> {
    walk: Walk<M>,
    penalties: std::vec::IntoIter<f64>,
}

impl<M: Model + Clone> Estimator<M> {
    /// The fits from the least L1 penalty that zeroes every group down to 1e-4 of it, in 64 steps.
    ///
    /// Each fit starts from the one before, and keeps the curvature that it learnt.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn l1_path(&self, model: M, data: &Samples) -> Result<L1Path<M>, Error> {
        let mut walk = Walk::new(self, Axis::L1, model, data)?;
        let penalties = walk.grid()?.penalties.into_iter();
        Ok(L1Path { walk, penalties })
    }
}

impl<M> L1Path<M> {
    /// Follows these penalties instead, in their order. Falling ones are fastest.
    ///
    /// # Errors
    /// If there are none, or one is not positive.
    pub fn penalties(self, penalties: Vec<f64>) -> Result<Self, Error> {
        check_penalties(&penalties)?;
        Ok(Self {
            penalties: penalties.into_iter(),
            ..self
        })
    }
}

impl<M: Model + Clone> Iterator for L1Path<M> {
    type Item = Result<(f64, Fit<M>), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let penalty = self.penalties.next()?;
        let solution = self.walk.solve(penalty);
        if !solution.as_ref().is_ok_and(is_usable) {
            self.penalties = Default::default();
        }
        Some(solution.map(|solution| (penalty, self.walk.problem.fit(solution))))
    }
}

impl<M> fmt::Debug for L1Path<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("L1Path")
            .field("penalties", &self.penalties.as_slice())
            .finish_non_exhaustive()
    }
}
