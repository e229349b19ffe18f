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
}

impl std::fmt::Debug for GapLaw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::States(_) => "States",
            Self::Normal { .. } => "Normal",
        })
    }
}

impl<M: Discrete> Imputable for M {
    fn gap_law(&self) -> GapLaw<'_> {
        GapLaw::States(self)
    }
}
