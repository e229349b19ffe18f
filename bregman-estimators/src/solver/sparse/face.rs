use std::ops::Range;

use bregman_core::kernel::simd::{add_scaled, dot};

use super::lasso::{Lasso, norm};
use crate::solver::history::History;

/// A step that keeps less than this share of its curvature on a face says little about that face.
const LEAST_SHARE: f64 = 0.1;

/// The entries that one step may move. Vectors on a face hold those entries alone.
pub(super) struct Face {
    pub free: Vec<bool>,
    indices: Vec<usize>,
    blocks: Vec<Block>,
}

/// A free group of several entries. Its norm is linear along the ray from zero through the
/// point, and curved across that ray.
struct Block {
    /// Its place on the face.
    range: Range<usize>,
    ray: Vec<f64>,
    /// The penalty's curvature across the ray, which is infinite at zero.
    curvature: f64,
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
    /// `inverse_curvature(k)` is the typical inverse curvature of the smooth part in group k.
    pub fn new(
        free: Vec<bool>,
        lasso: &Lasso,
        strength: f64,
        (point, slopes): (&[f64], &[f64]),
        inverse_curvature: impl Fn(usize) -> f64,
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
            let (source, length, curvature) = if size > 0.0 {
                (point, size, strength / size)
            } else {
                (slopes, norm(&slopes[group.clone()]), f64::INFINITY)
            };
            let ray = indices[range.clone()]
                .iter()
                .map(|&k| source[k] / length)
                .collect();
            let damping = if curvature.is_finite() {
                (1.0 + curvature * inverse_curvature(k)).sqrt().recip()
            } else {
                0.0
            };
            (range.len() > 1).then_some(Block {
                range,
                ray,
                curvature,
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

    /// Multiplies `vector` by an approximate inverse Hessian, by the two-loop recursion on the face.
    ///
    /// That starts from a multiple of `inverse`. The multiple is returned, if any step gave one.
    pub fn two_loop(
        &self,
        history: &History,
        mut inverse: impl FnMut(&mut [f64]),
        vector: &mut [f64],
    ) -> Option<f64> {
        let mut used = Vec::new();
        for pair in &history.pairs {
            let (mut step, mut change) = (self.gather(&pair.step), self.gather(&pair.change));
            self.add_penalty_curvature(&mut step, &mut change);
            let curvature = dot(&step, &change);
            if curvature > LEAST_SHARE * pair.products[0] {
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

    /// Turns a change in the smooth gradient into the change in the penalised gradient.
    fn add_penalty_curvature(&self, step: &mut [f64], change: &mut [f64]) {
        for block in &self.blocks {
            if block.curvature.is_finite() {
                let (step, change) = (&step[block.range.clone()], &mut change[block.range.clone()]);
                add_scaled(change, block.curvature, step);
                add_scaled(change, -block.curvature * dot(step, &block.ray), &block.ray);
            } else {
                // A group leaves zero along its ray alone.
                block.scale_across(0.0, step);
                block.scale_across(0.0, change);
            }
        }
    }

    /// Applied before and after a preconditioner, this accounts for the penalty's curvature.
    pub fn damp(&self, vector: &mut [f64]) {
        for block in &self.blocks {
            block.scale_across(block.damping, vector);
        }
    }
}
