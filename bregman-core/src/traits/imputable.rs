use super::{Discrete, Model};
use crate::Scaling;

/// A model that can give the law of a row's missing cells, given the cells that are present.
///
/// Every [`Discrete`] model is one.
pub trait Imputable: Model {
    /// The form that this law takes at the present parameters.
    fn gap_law(&self) -> GapLaw<'_>;
}

/// How a model's missing cells are distributed.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum GapLaw<'a> {
    /// Over finitely many states, which can be listed or reached by Gibbs sweeps.
    States(&'a dyn Discrete),
    /// By ln p = −½zᵀKz + ηᵀz: a normal law, truncated at 0 if the domain is non-negative.
    Normal {
        /// The coordinates z.
        scaling: &'a Scaling,
        /// η.
        linear: &'a [f64],
        /// K, in row-major order.
        precision: &'a [f64],
    },
    /// By the law of each cell given the rest of its row, as in a mixed table.
    Cells(&'a dyn CellLaws),
}

/// A model that can give the law of each cell, given the others.
pub trait CellLaws: Model {
    /// The law of one cell of a complete `row`. What that cell holds does not matter.
    fn cell_law(&self, row: &[f64], column: usize) -> CellLaw;
}

/// How one cell is distributed.
#[derive(Debug, Clone, PartialEq)]
pub enum CellLaw {
    /// With this probability of each state.
    States(Vec<f64>),
    /// Normally.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        deviation: f64,
    },
}

impl std::fmt::Debug for GapLaw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::States(_) => "States",
            Self::Normal { .. } => "Normal",
            Self::Cells(_) => "Cells",
        })
    }
}

impl<M: Discrete> Imputable for M {
    fn gap_law(&self) -> GapLaw<'_> {
        GapLaw::States(self)
    }
}
