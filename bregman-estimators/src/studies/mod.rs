//! What a study reports of a network besides its edges.

mod case_dropping;
mod centrality;
mod dealing;
mod margins;
mod permutation;
mod predictability;
mod shapes;

pub use case_dropping::{CaseDropping, Stabilities, Stability};
pub use centrality::Centrality;
pub use permutation::{Difference, Differences, Margins, Permutations};
pub use predictability::Predictability;
