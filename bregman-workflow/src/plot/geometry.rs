//! Points and labels in the plane.

pub type Point = [f64; 2];

pub fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// An upright rectangle.
#[derive(Debug, Clone, Copy)]
pub struct Label {
    pub centre: Point,
    /// Half its width and half its height.
    pub reach: Point,
}

impl Label {
    /// How far apart two labels must move to leave `gap` between them.
    pub fn overlap(&self, other: &Self, gap: f64) -> f64 {
        let along = |k: usize| {
            self.reach[k] + other.reach[k] + gap - (self.centre[k] - other.centre[k]).abs()
        };
        along(0).min(along(1)).max(0.0)
    }

    /// How far the segment from `a` to `b` must move aside to leave `gap` around the label.
    pub fn intrusion(&self, a: Point, b: Point, gap: f64) -> f64 {
        let Self { centre, reach } = *self;
        let misses = |k: usize| {
            a[k].max(b[k]) < centre[k] - reach[k] - gap
                || a[k].min(b[k]) > centre[k] + reach[k] + gap
        };
        if misses(0) || misses(1) {
            return 0.0;
        }
        let normal = [a[1] - b[1], b[0] - a[0]];
        let offset = normal[0] * (centre[0] - a[0]) + normal[1] * (centre[1] - a[1]);
        let extent = normal[0].abs() * reach[0] + normal[1].abs() * reach[1];
        (gap + (extent - offset.abs()) / distance(a, b).max(1e-9)).max(0.0)
    }
}

/// The least and the greatest corner of the box around some labels.
pub fn bounds(labels: &[Label]) -> [Point; 2] {
    [-1.0, 1.0].map(|side| {
        [0, 1].map(|k| {
            let edges = labels
                .iter()
                .map(|label| side * label.centre[k] + label.reach[k]);
            side * edges.reduce(f64::max).unwrap_or(0.0)
        })
    })
}
