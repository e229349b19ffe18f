use super::Model;
use crate::{RowBuffer, Rows};

/// A model of binary or categorical rows, which the site-wise estimators can fit.
///
/// `impl Discrete for Mine {}` is enough. Its method is there to be made faster.
pub trait Discrete: Model {
    /// Writes, for each row in turn, the logit of each state of `site` given the other sites.
    ///
    /// A row's logits may share any constant. Like [`Model::log_density`], this may assume rows
    /// of the model's domain and an `out` of the right length.
    fn site_logits(&self, rows: Rows<'_>, site: usize, out: &mut [f64]) {
        let states = out.len() / rows.len().max(1);
        let mut changed = RowBuffer::zeros(&self.domain(), 0);
        changed.assign(rows);
        let mut densities = vec![0.0; rows.len()];
        for state in 0..states {
            for row in changed.states_mut().chunks_mut(rows.columns()) {
                row[site] = state as u8;
            }
            self.log_density(changed.rows(), &mut densities);
            for (logits, &density) in out.chunks_mut(states).zip(&densities) {
                logits[state] = density;
            }
        }
    }
}
