use std::collections::VecDeque;

use bregman_core::kernel::simd::{add_scaled, dot};

use super::face::Face;

/// A step that keeps less than this share of its curvature on a face says little about that face.
const LEAST_SHARE: f64 = 0.1;

/// A step and the change that it made in the smooth gradient.
struct Pair {
    step: Vec<f32>,
    change: Vec<f32>,
    curvature: f64,
}

/// The recent steps, kept whole because the face that they will be asked about keeps changing.
pub(super) struct Memory {
    /// Latest first.
    pairs: VecDeque<Pair>,
    capacity: usize,
}

impl Memory {
    pub fn new(dimension: usize) -> Self {
        Self {
            pairs: VecDeque::new(),
            capacity: (2_000_000 / dimension.max(1)).clamp(5, 20),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    /// Remembers a step, unless the objective did not curve upward along it.
    pub fn push(&mut self, step: &[f64], change: &[f64]) {
        let curvature = dot(step, change);
        if curvature.is_finite() && curvature > 0.0 {
            self.pairs.truncate(self.capacity - 1);
            let [step, change] =
                [step, change].map(|wide| wide.iter().map(|&entry| entry as f32).collect());
            self.pairs.push_front(Pair {
                step,
                change,
                curvature,
            });
        }
    }

    /// Multiplies `vector` by an approximate inverse of the Hessian on `face`.
    ///
    /// That starts from a multiple of `inverse`. The multiple is returned, if any step gave one.
    pub fn apply(
        &self,
        face: &Face,
        mut inverse: impl FnMut(&mut [f64]),
        vector: &mut [f64],
    ) -> Option<f64> {
        let mut used = Vec::new();
        for pair in &self.pairs {
            let (mut step, mut change) = (face.gather(&pair.step), face.gather(&pair.change));
            face.add_bends(&mut step, &mut change);
            let curvature = dot(&step, &change);
            if curvature > LEAST_SHARE * pair.curvature {
                let weight = dot(&step, vector) / curvature;
                add_scaled(vector, -weight, &change);
                used.push((step, change, curvature, weight));
            }
        }
        let scale = used.first().map(|(_, change, curvature, _)| {
            let mut image = change.clone();
            inverse(&mut image);
            curvature / dot(change, &image)
        });
        inverse(vector);
        vector
            .iter_mut()
            .for_each(|entry| *entry *= scale.unwrap_or(1.0));
        for (step, change, curvature, weight) in used.iter().rev() {
            add_scaled(vector, weight - dot(change, vector) / curvature, step);
        }
        scale
    }
}
