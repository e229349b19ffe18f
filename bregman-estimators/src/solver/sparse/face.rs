use std::ops::Range;

use bregman_core::kernel::simd::{add_scaled, dot};

use super::lasso::{Lasso, norm};

/// The entries that one step may move. Vectors on a face hold those entries alone.
pub(super) struct Face {
    pub free: Vec<bool>,
    indices: Vec<usize>,
    blocks: Vec<Block>,
}

/// A free group of several entries. Its penalty is straight along one ray, and bends across it.
struct Block {
    /// Its place on the face.
    range: Range<usize>,
    ray: Vec<f64>,
    /// The penalty's curvature across the ray, which is infinite at zero.
    bend: f64,
    /// The square root of the factor by which that shortens a step across the ray.
    damping: f64,
}

impl Block {
    /// Scales the part of the block's entries that lies across the ray.
    fn scale_across(&self, factor: f64, vector: &mut [f64]) {
        let part = &mut vector[self.range.clone()];
        let along = dot(part, &self.ray);
        part.iter_mut().for_each(|entry| *entry *= factor);
        add_scaled(part, (1.0 - factor) * along, &self.ray);
    }
}

impl Face {
    /// The face of the `free` entries at `point`, where the least subgradient is `slopes`.
    ///
    /// `compliance(k)` is the typical inverse curvature of the smooth part in group k.
    pub fn new(
        free: Vec<bool>,
        lasso: &Lasso,
        strength: f64,
        (point, slopes): (&[f64], &[f64]),
        compliance: impl Fn(usize) -> f64,
    ) -> Self {
        let indices: Vec<usize> = (0..free.len()).filter(|&k| free[k]).collect();
        let wide = lasso
            .groups
            .iter()
            .enumerate()
            .filter(|(_, group)| group.len() > 1);
        let blocks = wide.filter_map(|(k, group)| {
            let place = |bound| indices.partition_point(|&index| index < bound);
            let range = place(group.start)..place(group.end);
            let size = norm(&point[group.clone()]);
            let (source, length, bend) = if size > 0.0 {
                (point, size, strength / size)
            } else {
                (slopes, norm(&slopes[group.clone()]), f64::INFINITY)
            };
            let ray = indices[range.clone()]
                .iter()
                .map(|&k| source[k] / length)
                .collect();
            let damping = if bend.is_finite() {
                (1.0 + bend * compliance(k)).sqrt().recip()
            } else {
                0.0
            };
            (range.len() > 1).then_some(Block {
                range,
                ray,
                bend,
                damping,
            })
        });
        Self {
            blocks: blocks.collect(),
            free,
            indices,
        }
    }

    pub fn gather<T: Copy + Into<f64>>(&self, full: &[T]) -> Vec<f64> {
        self.indices.iter().map(|&k| full[k].into()).collect()
    }

    /// Overwrites `full` with `vector` on the face, and with zeros off it.
    pub fn scatter(&self, vector: &[f64], full: &mut [f64]) {
        full.fill(0.0);
        for (&k, &entry) in self.indices.iter().zip(vector) {
            full[k] = entry;
        }
    }

    /// Makes a step and its change of the smooth gradient speak for the penalised objective.
    pub fn add_bends(&self, step: &mut [f64], change: &mut [f64]) {
        for block in &self.blocks {
            if block.bend.is_finite() {
                let (step, change) = (&step[block.range.clone()], &mut change[block.range.clone()]);
                add_scaled(change, block.bend, step);
                add_scaled(change, -block.bend * dot(step, &block.ray), &block.ray);
            } else {
                // A group leaves zero along its ray alone.
                block.scale_across(0.0, step);
                block.scale_across(0.0, change);
            }
        }
    }

    /// Applied before and after a preconditioner, this lets it account for the bends.
    pub fn damp(&self, vector: &mut [f64]) {
        for block in &self.blocks {
            block.scale_across(block.damping, vector);
        }
    }
}
