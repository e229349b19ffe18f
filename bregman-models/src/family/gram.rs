use bregman_core::kernel::linalg::Cholesky;
use bregman_core::{Layout, Preconditioner, Ridge};

/// Up to here the whole matrix is kept and factorised, and beyond it the diagonal.
const MOST_DENSE: usize = 2500;
/// Relative to the diagonal. It covers features that depend on others.
const DAMPING: f64 = 1e-4;

/// The sum Σ w·φφᵀ of sparse vectors φ, to be inverted as a preconditioner.
pub(super) struct Gram {
    size: usize,
    /// The lower triangle of the matrix, or its diagonal.
    cells: Vec<f64>,
    entries: Vec<(usize, f64)>,
}

impl Gram {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            cells: vec![0.0; if size > MOST_DENSE { size } else { size * size }],
            entries: Vec::new(),
        }
    }

    /// Adds one term. Entries past the matrix's size are left out.
    pub fn add(&mut self, weight: f64, entries: impl Iterator<Item = (usize, f64)>) {
        let size = self.size;
        self.entries.clear();
        self.entries.extend(entries.filter(|entry| entry.0 < size));
        self.entries.sort_unstable_by_key(|entry| entry.0);
        self.entries.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += f64::from(same) * next.1;
            same
        });
        for (place, &(i, amount)) in self.entries.iter().enumerate() {
            if size > MOST_DENSE {
                self.cells[i] += weight * amount * amount;
                continue;
            }
            let (row, scale) = (&mut self.cells[i * size..][..=i], weight * amount);
            for &(j, other) in &self.entries[..=place] {
                row[j] += scale * other;
            }
        }
    }

    /// The inverse of the sum plus the Hessian of the ridge.
    pub fn inverse(mut self, layout: &Layout, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let stride = if self.size > MOST_DENSE {
            1
        } else {
            self.size + 1
        };
        for (range, strength) in ridge.terms(layout) {
            range.for_each(|k| self.cells[k * stride] += 2.0 * strength);
        }
        let mean = self.cells.iter().step_by(stride).sum::<f64>() / self.size as f64;
        for entry in self.cells.iter_mut().step_by(stride) {
            *entry = if *entry > 0.0 {
                *entry * (1.0 + DAMPING)
            } else {
                mean
            };
        }
        if self.size > MOST_DENSE {
            return (mean > 0.0).then(|| Box::new(Diagonal(self.cells)) as _);
        }
        Some(Box::new(Cholesky::new(&self.cells, self.size)?))
    }
}

struct Diagonal(Vec<f64>);

impl Preconditioner for Diagonal {
    fn apply(&mut self, vector: &mut [f64]) {
        (vector.iter_mut().zip(&self.0)).for_each(|(entry, curvature)| *entry /= curvature);
    }
}
