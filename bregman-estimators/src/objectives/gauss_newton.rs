//! A dense approximate Hessian from the gradients of single rows, for models of modest size.

use bregman_core::kernel::linalg::{Cholesky, add_product, view, view_mut};
use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::{Footprint, Layout, Model, Preconditioner, Ridge, Role, RowBuffer, Samples};

/// Past this the cubic cost of the factorisation outweighs the passes that it saves.
pub(super) const MOST_PARAMETERS: usize = 600;

/// Relative to the diagonal. It covers what a sample of the rows misses.
const DAMPING: f64 = 1e-5;

/// The least curvature of an expert's parameter, as a share of the mean over all of them.
const EXPERT_FLOOR: f64 = 1e-2;

pub(crate) struct GaussNewton {
    hessian: Vec<f64>,
    factors: Cholesky,
    /// The entries that were free last, and the factors of their part of the Hessian.
    part: Option<(Vec<usize>, Cholesky)>,
}

impl GaussNewton {
    /// The peak bytes of building and using one from this many terms. `None` if it is too large.
    pub fn memory(footprint: &Footprint, terms: f64) -> Option<f64> {
        let (n, threads) = (footprint.parameters + 1.0, footprint.workload.threads);
        if footprint.parameters > MOST_PARAMETERS as f64 {
            return None;
        }
        let sampled = footprint
            .workload
            .with_rows(sample_size(n as usize).min(terms as usize));
        let building = sampled.sum_bytes(n * n) + 8.0 * n * sampled.rows_in_flight();
        // Under L1, the factors of a part are kept beside those of the whole.
        let matrices = 8.0 * n * n + building.max(32.0 * n * n);
        Some(matrices + 48.0 * sampled.rows as f64 + 8.0 * terms + 16.0 * n * threads as f64)
    }

    /// Inverts Σ w·φφᵀ over the weighted `rows`, where φ is ∇θ ln p with a 1 appended.
    pub fn of_densities(
        model: &dyn Model,
        rows: &Samples,
        ridge: Ridge,
    ) -> Option<Box<dyn Preconditioner>> {
        let count = model.parameters().len();
        Self::of_terms(
            count + 1,
            rows.weights(),
            &model.layout(),
            ridge,
            |_, row, scale, out| {
                model.add_gradient(rows.rows().block(row..row + 1), &[scale], &mut out[..count]);
                out[count] = scale;
            },
        )
    }

    /// Inverts the Hessian of a loss on ln p(x) − ln p(F(x)), summed over `maps` maps F.
    ///
    /// `apply(turn, map, row)` applies a map to the `turn`th row sampled.
    /// The loss's curvature is taken to be ¼, that of softplus at 0.
    pub fn of_differences(
        model: &dyn Model,
        data: &Samples,
        maps: usize,
        ridge: Ridge,
        apply: impl Fn(usize, usize, &mut RowBuffer) + Sync,
    ) -> Option<Box<dyn Preconditioner>> {
        let share = 0.25 / data.total_weight();
        let (count, layout) = (model.parameters().len(), model.layout());
        // Few rows are repeated, so that each meets every map; many rows take the maps in turn.
        let copies = maps.min(sample_size(count).div_ceil(data.len()));
        let share = share * maps as f64 / copies as f64;
        let weights: Vec<f64> = data
            .weights()
            .iter()
            .flat_map(|w| vec![share * w; copies])
            .collect();
        Self::of_terms(count, &weights, &layout, ridge, |turn, term, scale, out| {
            let row = data.rows().block(term / copies..term / copies + 1);
            let mut moved = RowBuffer::zeros(data.domain(), 0);
            moved.assign(row);
            apply(
                turn,
                if copies == maps { term } else { turn } % maps,
                &mut moved,
            );
            model.add_gradient(row, &[scale], out);
            model.add_gradient(moved.rows(), &[-scale], out);
        })
    }

    /// Inverts Σ weight·φφᵀ plus the Hessian of the ridge, from a sample of the terms.
    ///
    /// `add_scaled(turn, term, scale, out)` adds scale·φ of the `turn`th term that is sampled.
    pub fn of_terms(
        dimension: usize,
        weights: &[f64],
        layout: &Layout,
        ridge: Ridge,
        add_scaled: impl Fn(usize, usize, f64, &mut [f64]) + Sync,
    ) -> Option<Box<dyn Preconditioner>> {
        if !(1..=MOST_PARAMETERS).contains(&dimension) {
            return None;
        }
        let terms = thin(weights, sample_size(dimension));
        let mut hessian = vec![0.0; dimension * dimension];
        shards::sum(terms.len(), BLOCK_ROWS, &mut hessian, |turns, hessian| {
            let mut jacobian = vec![0.0; turns.len() * dimension];
            for (turn, out) in turns.zip(jacobian.chunks_mut(dimension)) {
                add_scaled(turn, terms[turn].0, terms[turn].1.sqrt(), out);
            }
            let jacobian = view(&jacobian, dimension);
            add_product(
                view_mut(hessian, dimension),
                1.0,
                jacobian.transpose(),
                jacobian,
            );
            0.0
        });
        for (range, strength) in ridge.terms(layout) {
            range.for_each(|k| hessian[k * (dimension + 1)] += 2.0 * strength);
        }
        floor_experts(&mut hessian, dimension, layout);
        let mean = hessian.iter().step_by(dimension + 1).sum::<f64>() / dimension as f64;
        for entry in hessian.iter_mut().step_by(dimension + 1) {
            *entry = if *entry > 0.0 {
                *entry * (1.0 + DAMPING)
            } else {
                mean
            };
        }
        Some(Box::new(Self {
            factors: Cholesky::new(&hessian, dimension)?,
            hessian,
            part: None,
        }))
    }
}

impl Preconditioner for GaussNewton {
    fn apply(&mut self, vector: &mut [f64]) {
        self.factors.solve(vector);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        let entries: Vec<usize> = (0..free.len()).filter(|&k| free[k]).collect();
        let known = self.part.take().filter(|(known, _)| *known == entries);
        self.part = known.or_else(|| {
            let rows = entries.iter().map(|i| &self.hessian[i * free.len()..]);
            let part = Vec::from_iter(rows.flat_map(|row| entries.iter().map(|&j| row[j])));
            let factors = (!part.is_empty()).then(|| Cholesky::new(&part, entries.len()))??;
            Some((entries, factors))
        });
        let Some((entries, factors)) = &self.part else {
            return self.apply(vector);
        };
        let mut part: Vec<f64> = entries.iter().map(|&k| vector[k]).collect();
        factors.solve(&mut part);
        entries
            .iter()
            .zip(part)
            .for_each(|(&k, entry)| vector[k] = entry);
    }
}

/// An expert that saturates on every row has gradients near 0, whose squares understate its
/// curvature by orders of magnitude. Without a floor it would take over every step.
fn floor_experts(hessian: &mut [f64], dimension: usize, layout: &Layout) {
    let experts = layout
        .groups()
        .filter(|group| matches!(group.role, Role::Expert(_)));
    let parameters = experts.flat_map(|group| group.range);
    let diagonal: Vec<usize> = parameters.map(|k| k * (dimension + 1)).collect();
    let mean = diagonal.iter().map(|&k| hessian[k]).sum::<f64>() / diagonal.len() as f64;
    for k in diagonal {
        hessian[k] = hessian[k].max(EXPERT_FLOOR * mean);
    }
}

pub(super) fn sample_size(dimension: usize) -> usize {
    (20 * dimension).max(1000)
}

/// About `size` of the terms, with weights that stand for them all: heavy ones are kept as they
/// are, and light ones by systematic sampling.
pub(super) fn thin(weights: &[f64], size: usize) -> Vec<(usize, f64)> {
    let quantum = if weights.len() > size {
        weights.iter().sum::<f64>() / size as f64
    } else {
        0.0
    };
    let mut pending = 0.5 * quantum;
    let keep = |(term, &weight): (usize, &f64)| {
        if weight >= quantum {
            return Some((term, weight));
        }
        pending += weight;
        (pending >= quantum).then(|| {
            pending -= quantum;
            (term, quantum)
        })
    };
    weights.iter().enumerate().filter_map(keep).collect()
}
