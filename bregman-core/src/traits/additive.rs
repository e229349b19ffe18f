use std::ops::Range;

use super::Model;

/// A model whose ln p is a sum of experts and a base, which is what boosting needs.
///
/// The [`Layout`](super::Layout) marks each expert's parameters with
/// [`Role::Expert`](super::Role::Expert). All the others belong to the base, which may be nothing.
pub trait Additive: Model + Clone {
    /// The model with its base and only these experts, which exist but may be none.
    ///
    /// Their parameters keep their values and their order.
    fn with_experts(&self, experts: Range<usize>) -> Self;
}
