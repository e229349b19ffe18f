use std::ops::Range;

use bregman_core::Layout;

/// The sum of the Euclidean norms of a layout's penalised groups.
///
/// Where every group is one parameter, that is the L1 norm.
#[derive(Debug, Clone)]
pub(crate) struct Lasso {
    pub groups: Vec<Range<usize>>,
    /// Whether each entry of a point may move.
    pub movable: Vec<bool>,
}

#[inline]
pub(super) fn inner(a: &[f64], b: &[f64]) -> f64 {
    match (a, b) {
        ([a], [b]) => a * b,
        _ => bregman_core::kernel::simd::dot(a, b),
    }
}

#[inline]
pub(super) fn norm(group: &[f64]) -> f64 {
    match group {
        [single] => single.abs(),
        _ => inner(group, group).sqrt(),
    }
}

impl Lasso {
    /// Leaves out the groups that the `fixed` entries of `point` pin, or hold away from zero.
    pub fn new(layout: &Layout, point: &[f64], fixed: &[usize]) -> Self {
        let mut movable = vec![true; point.len()];
        fixed.iter().for_each(|&index| movable[index] = false);
        let mut groups: Vec<_> = layout
            .groups()
            .filter(|group| group.role.is_penalised())
            .map(|group| group.range)
            .filter(|range| range.clone().any(|k| movable[k]))
            .filter(|range| range.clone().all(|k| movable[k] || point[k] == 0.0))
            .collect();
        groups.shrink_to_fit();
        Self { groups, movable }
    }

    fn norms<'a>(&'a self, vector: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.groups.iter().map(|group| norm(&vector[group.clone()]))
    }

    pub fn value(&self, point: &[f64]) -> f64 {
        self.norms(point).sum()
    }

    /// The least strength that holds every group at zero against this gradient.
    pub fn strongest_pull(&self, gradient: &[f64]) -> f64 {
        self.norms(gradient).fold(0.0, f64::max)
    }

    /// Sets every group to zero.
    pub fn clear(&self, point: &mut [f64]) {
        for group in &self.groups {
            point[group.clone()].fill(0.0);
        }
    }

    /// Writes the shortest subgradient of the smooth part plus `strength` times this penalty.
    pub fn least_subgradient(
        &self,
        strength: f64,
        point: &[f64],
        gradient: &[f64],
        out: &mut [f64],
    ) {
        out.copy_from_slice(gradient);
        for group in &self.groups {
            let (point, out) = (&point[group.clone()], &mut out[group.clone()]);
            let size = norm(point);
            if size > 0.0 {
                for (slope, entry) in out.iter_mut().zip(point) {
                    *slope += strength * (entry / size);
                }
            } else {
                let pull = norm(out);
                let left = if pull > strength {
                    1.0 - strength / pull
                } else {
                    0.0
                };
                out.iter_mut().for_each(|slope| *slope *= left);
            }
        }
    }
}
