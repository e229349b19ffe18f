//! An approximate Hessian with one block for each expert, for models too large for a dense one.

use bregman_core::kernel::linalg::{Cholesky, add_gram, view, view_mut};
use bregman_core::{Footprint, Layout, Preconditioner, Ridge, Role};
use rayon::prelude::*;

use super::gauss_newton::{sample_size, thin};

/// The terms whose gradients are held at one time.
const BATCH: usize = 64;
/// The share of the mean curvature that is added to each. It covers what a sample of the rows misses.
const DAMPING: f64 = 1e-5;

/// Each block whitens what one expert sees. Other parameters are cut into blocks of that size.
pub(super) struct ByExperts {
    /// Where each block starts, and its factors.
    blocks: Vec<(usize, Cholesky)>,
}

impl ByExperts {
    /// Where the experts start and the size of each, if there are any.
    fn shape(layout: &Layout) -> Option<(usize, usize)> {
        let mut experts = layout
            .groups()
            .filter(|g| matches!(g.role, Role::Expert(_)));
        experts
            .next()
            .map(|first| (first.range.start, first.range.len()))
    }

    /// The peak bytes of building and using one, if the model may have experts.
    pub fn memory(footprint: &Footprint) -> f64 {
        let size = footprint.workload.columns() + 1.0;
        f64::from(!footprint.linear)
            * footprint.vectors((size + BATCH as f64).max(2.0 * size) + 2.0)
    }

    /// Takes what [`GaussNewton::of_terms`](super::gauss_newton::GaussNewton::of_terms) does.
    pub fn of_terms(
        dimension: usize,
        weights: &[f64],
        layout: &Layout,
        ridge: Ridge,
        add_scaled: impl Fn(usize, usize, f64, &mut [f64]) + Sync,
    ) -> Option<Box<dyn Preconditioner>> {
        let (first, size) = Self::shape(layout)?;
        let sampled = thin(weights, sample_size(size));
        let terms = sampled.len();
        let add_term = |turn: usize, out: &mut [f64]| {
            add_scaled(turn, sampled[turn].0, sampled[turn].1.sqrt(), out)
        };
        let before = (0..first)
            .step_by(size)
            .map(|start| start..first.min(start + size));
        let after = (first..dimension)
            .step_by(size)
            .map(|start| start..dimension.min(start + size));
        let zeros = |range: std::ops::Range<usize>| (vec![0.0; range.len().pow(2)], range);
        let mut grams: Vec<_> = before.chain(after).map(zeros).collect();
        for start in (0..terms).step_by(BATCH) {
            let mut jacobian = vec![0.0; BATCH.min(terms - start) * dimension];
            let rows = jacobian.par_chunks_mut(dimension).enumerate();
            rows.for_each(|(row, out)| add_term(start + row, out));
            grams.par_iter_mut().for_each(|(gram, range)| {
                let part = view(&jacobian, dimension).subcols(range.start, range.len());
                add_gram(view_mut(gram, range.len()), part.transpose());
            });
        }
        let diagonal = grams
            .iter()
            .flat_map(|(gram, range)| gram.iter().step_by(range.len() + 1));
        let mut floors = vec![DAMPING * diagonal.sum::<f64>() / dimension as f64; dimension];
        for (range, strength) in ridge.terms(layout) {
            floors[range]
                .iter_mut()
                .for_each(|floor| *floor += 2.0 * strength);
        }
        let blocks = grams.into_iter().map(|(mut gram, range)| {
            let diagonal = gram.iter_mut().step_by(range.len() + 1);
            for (entry, floor) in diagonal.zip(&floors[range.clone()]) {
                *entry += floor;
            }
            Some((range.start, Cholesky::new(&gram, range.len())?))
        });
        Some(Box::new(Self {
            blocks: blocks.collect::<Option<_>>()?,
        }))
    }
}

impl Preconditioner for ByExperts {
    fn apply(&mut self, vector: &mut [f64]) {
        for (start, factors) in &self.blocks {
            factors.solve(&mut vector[*start..][..factors.lower().nrows()]);
        }
    }
}
