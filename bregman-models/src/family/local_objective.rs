//! The site-wise losses of a model with local features.
//!
//! The changes at each site of each row do not depend on θ, so they are listed once. A pass is then
//! a product with a sparse matrix, and one with its transpose.

use std::borrow::Cow;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::math::log_sum_exp;
use bregman_core::{Objective, Preconditioner, Ridge, Rows, Samples, SiteLoss};
use rayon::prelude::*;

use super::coefficients::Coefficients;
use super::gram::Gram;
use super::local::{Changes, Local, Part};

/// About the most bytes of changes that are kept. The rest are listed again in each pass.
pub(super) const MOST_KEPT: usize = 1 << 28;

/// The changes to every state but 0, of every site of some rows.
#[derive(Clone)]
struct Listed {
    changes: Changes,
    /// How many of each kind of entry belong to each state.
    lengths: Vec<[u32; 2]>,
}

impl Listed {
    fn new(local: &Local, rows: Rows<'_>) -> Self {
        let (mut changes, mut lengths) = (local.no_changes(), Vec::new());
        for row in rows.state_rows() {
            let mut cleared = row.to_vec();
            for (site, &states) in local.levels.iter().enumerate() {
                cleared[site] = 0;
                for state in 1..states {
                    let before = [changes.units.len(), changes.others.len()];
                    (local.describe)(&cleared, site, state as u8, &mut changes);
                    let after = [changes.units.len(), changes.others.len()];
                    lengths.push([0, 1].map(|k| (after[k] - before[k]) as u32));
                }
                cleared[site] = row[site];
            }
        }
        changes.units.shrink_to_fit();
        changes.others.shrink_to_fit();
        Self { changes, lengths }
    }

    fn bytes(&self) -> usize {
        let Changes { units, others, .. } = &self.changes;
        size_of_val(&units[..]) + size_of_val(&others[..]) + size_of_val(&self.lengths[..])
    }

    /// Calls `visit` with the changes to each state, and that state's entry of `values`.
    #[inline(always)]
    fn visit(&self, values: &mut [f64], mut visit: impl FnMut(Part<'_>, &mut f64)) {
        let mut rest = self.changes.all();
        for (&[first, second], value) in self.lengths.iter().zip(values) {
            let (units, others);
            (units, rest.units) = rest.units.split_at(first as usize);
            (others, rest.others) = rest.others.split_at(second as usize);
            visit(Part { units, others }, value);
        }
    }

    fn logits(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut logits = vec![0.0; self.lengths.len()];
        self.visit(
            &mut logits,
            #[inline(always)]
            |part, logit| *logit = part.dot(coefficients),
        );
        logits
    }
}

pub(super) struct LocalObjective {
    local: Local,
    coefficients: Coefficients,
    data: Samples,
    loss: SiteLoss,
    /// The first blocks of rows.
    kept: Vec<Listed>,
}

impl LocalObjective {
    pub fn new(
        (local, coefficients): (&Local, &Coefficients),
        data: &Samples,
        loss: &SiteLoss,
        most_bytes: usize,
    ) -> Self {
        let (data, mut kept, mut bytes) = (data.merged(), Vec::new(), 0);
        for blocks in Vec::from_iter(shards::blocks(0..data.len())).chunks(16) {
            if bytes >= most_bytes {
                break;
            }
            let list = |block: &std::ops::Range<usize>| {
                Listed::new(local, data.rows().block(block.clone()))
            };
            kept.par_extend(blocks.par_iter().map(list));
            bytes = kept.iter().map(Listed::bytes).sum();
        }
        Self {
            local: local.clone(),
            coefficients: coefficients.clone(),
            data,
            loss: loss.clone(),
            kept,
        }
    }

    /// The changes of the block that starts at this row, with its rows and their weights.
    fn block(&self, start: usize) -> (Cow<'_, Listed>, Rows<'_>, &[f64]) {
        let rows = self.data.rows().block(start..start + BLOCK_ROWS);
        let listed = match self.kept.get(start / BLOCK_ROWS) {
            Some(listed) => Cow::Borrowed(listed),
            None => Cow::Owned(Listed::new(&self.local, rows)),
        };
        (listed, rows, &self.data.weights()[start..][..rows.len()])
    }

    /// Replaces each logit by the weighted loss's slope in it, and returns that loss.
    fn differentiate(&self, rows: Rows<'_>, weights: &[f64], logits: &mut [f64]) -> f64 {
        const SIGNS: [f64; 2] = [-1.0, 1.0];
        let (levels, mut total) = (&self.local.levels, 0.0);
        if levels.iter().all(|&states| states == 2) {
            let [mut values, mut slopes] = [(); 2].map(|()| vec![0.0; levels.len()]);
            let rows = rows.state_rows().zip(weights);
            for (margins, (row, weight)) in logits.chunks_mut(levels.len()).zip(rows) {
                for (margin, &state) in margins.iter_mut().zip(row) {
                    *margin *= SIGNS[usize::from(state & 1)];
                }
                self.loss.margins(margins, &mut values, &mut slopes);
                let mut sum = 0.0;
                for site in 0..row.len() {
                    margins[site] = weight * SIGNS[usize::from(row[site] & 1)] * slopes[site];
                    sum += values[site];
                }
                total += weight * sum;
            }
            return total;
        }
        let ([mut law, mut slopes], mut first) = ([[0.0; 256]; 2], 0);
        for (row, weight) in rows.state_rows().zip(weights) {
            for (&own, &states) in row.iter().zip(levels) {
                let logits = &mut logits[first..first + states - 1];
                law[1..states].copy_from_slice(logits);
                total +=
                    weight * (self.loss).states(&law[..states], own.into(), &mut slopes[..states]);
                (logits.iter_mut().zip(&slopes[1..]))
                    .for_each(|(out, slope)| *out = weight * slope);
                first += states - 1;
            }
        }
        total
    }
}

impl Objective for LocalObjective {
    fn dimension(&self) -> usize {
        self.coefficients.free
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.coefficients.parameters_mut().copy_from_slice(point);
        let (this, total) = (&*self, self.data.total_weight());
        let value = shards::sum(this.data.len(), BLOCK_ROWS, gradient, |range, gradient| {
            let (listed, rows, weights) = this.block(range.start);
            let mut logits = listed.logits(&this.coefficients.all);
            let value = this.differentiate(rows, weights, &mut logits);
            listed.visit(
                &mut logits,
                #[inline(always)]
                |part, slope| part.add_to(gradient, *slope),
            );
            value
        });
        gradient.iter_mut().for_each(|slope| *slope /= total);
        value / total
    }

    /// The Hessian of the pseudolikelihood, without its terms between two states of one site.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.coefficients.parameters_mut().copy_from_slice(point);
        let mut gram = Gram::new(point.len());
        for block in shards::blocks(0..self.data.len()) {
            let (listed, _, weights) = self.block(block.start);
            let (mut logits, mut first) = (listed.logits(&self.coefficients.all), 0);
            for weight in weights {
                for states in &self.local.levels {
                    let logits = &mut logits[first..first + states - 1];
                    let normalizer = log_sum_exp(&[0.0, log_sum_exp(logits)]);
                    for logit in logits {
                        let chance = (*logit - normalizer).exp();
                        *logit = weight / self.data.total_weight() * chance * (1.0 - chance);
                    }
                    first += states - 1;
                }
            }
            listed.visit(&mut logits, |part, weight| {
                gram.add(*weight, part.entries())
            });
        }
        gram.inverse(&self.coefficients.layout(), ridge)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bregman_core::Domain;
    use bregman_core::shared::states;

    use super::*;

    #[test]
    fn changes_that_are_listed_again_give_the_same_bits() {
        let local = Local {
            describe: Arc::new(|row, site, _, changes| {
                changes.add(0, 1.0).add(1, f64::from(row[site ^ 1]) * 0.5);
            }),
            levels: vec![2; 10],
            count: 2,
        };
        let (domain, coefficients) = (Domain::Binary(10), Coefficients::zeros(2).unwrap());
        let data = Samples::new(domain.clone(), states::rows(&domain, 0..700)).unwrap();
        let [kept, listed] = [MOST_KEPT, 0].map(|bytes| {
            let (loss, mut gradient) = (SiteLoss::Pseudolikelihood, [0.0; 2]);
            let mut objective = LocalObjective::new((&local, &coefficients), &data, &loss, bytes);
            assert_eq!(objective.kept.is_empty(), bytes == 0);
            (objective.evaluate(&[0.3, -0.8], &mut gradient), gradient)
        });
        assert_eq!(kept, listed);
    }
}
