//! The model families. Each has a file, and a row in the table below.

mod autoregressive;
mod boltzmann;
mod boosting;
mod chains;
mod experts;
mod family;
mod imputer;
mod kernel;
mod mixed;
mod potts;
mod quadratic;
mod reals;
mod states;

use bregman_io::choices;

use crate::methods::MethodName;
pub use chains::ChainOptions;
pub(crate) use family::{Abilities, Evaluation, Family, Fitted, Support, Usual};
pub(crate) use imputer::Imputer;
pub(crate) use potts::{edges_only::EdgesOnly, usual_rel_tol};
pub(crate) use reals::implied_method;

/// Work that is written once for every family.
pub(crate) trait Visitor {
    type Output;
    fn visit<M: Family>(self) -> Self::Output;
}

/// A row gives the family's name, the model that implements [`Family`] for it, and its cells if
/// they are not that model's own.
macro_rules! families {
    ($($(#[doc = $help:literal])+ $variant:ident = $name:literal: $model:ty $(, $cells:expr)?;)+) => {
        choices! {
            /// A model family.
            pub enum ModelName { $($(#[doc = $help])+ $variant = $name,)+ }
        }

        impl ModelName {
            /// In order of preference, where the data choose.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub(crate) fn abilities(self) -> Abilities {
                match self { $(Self::$variant => Abilities { $(cells: $cells,)? ..<$model as Family>::ABILITIES },)+ }
            }

            /// Whether it keeps the rows that have gaps.
            pub(crate) fn imputes(self) -> bool {
                match self { $(Self::$variant => <$model as Family>::IMPUTER.is_some(),)+ }
            }

            pub(crate) fn excludes(self, method: MethodName) -> Option<&'static str> {
                match self { $(Self::$variant => <$model as Family>::excludes(method),)+ }
            }

            pub(crate) fn accept<V: Visitor>(self, visitor: V) -> V::Output {
                match self { $(Self::$variant => visitor.visit::<$model>(),)+ }
            }
        }
    };
}

families! {
    /// Pairwise couplings of two-valued columns (the Ising model)
    Boltzmann = "boltzmann": bregman_models::Boltzmann;
    /// Pairwise couplings of categorical columns, or of the sites of an alignment
    Potts = "potts": bregman_models::Potts;
    /// Pairwise couplings of binary, ordinal, categorical, count and real columns together
    Mixed = "mixed": bregman_models::Mixed;
    /// The same, with every column taken as ranks
    Ordinal = "ordinal": bregman_models::Mixed, crate::data::Cells::Ordinal;
    /// Each discrete column given the earlier ones, with exact samples and likelihoods
    Autoregressive = "autoregressive": bregman_models::Autoregressive;
    /// A normal distribution, whose edges are partial correlations
    Gaussian = "gaussian": bregman_models::Gaussian;
    /// The Gaussian form on columns that are never negative
    Nonnegative = "nonnegative": bregman_models::NonNegative;
    /// A product of experts, each a function of one linear filter
    Experts = "experts": bregman_models::Experts;
    /// A Gaussian term plus kernels at rows of the data, for densities of any shape
    Kernel = "kernel": bregman_models::Kernels;
}

impl ModelName {
    /// Whether it gives each pair of variables an edge.
    pub fn is_network(self) -> bool {
        self.abilities().edges.is_some()
    }
}
