use std::ops::Range;

use bregman_core::Additive;

use super::model::Experts;

/// The base is the Gaussian term.
impl Additive for Experts {
    fn with_experts(&self, experts: Range<usize>) -> Self {
        let all = self.experts().chunks(self.width());
        let kept = all.take(experts.end).skip(experts.start).flatten();
        let base = &self.parameters[..self.offset()];
        Self {
            parameters: base.iter().chain(kept).copied().collect(),
            ..self.clone()
        }
    }
}
