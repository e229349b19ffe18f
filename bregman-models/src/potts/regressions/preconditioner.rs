//! An approximate inverse Hessian of a few regressions.
//!
//! A column of coefficients with the curvature c in its field has about the Hessian cC + δ, for the
//! features' covariance C. That is inverted along C's leading directions, and by its diagonal
//! across them. Main effects of a block meet the penalty's δ alone.

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::linalg::{add_product, multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::{Preconditioner, Ridge};

use super::Regression;
use crate::potts::kernel::Leading;
use crate::potts::preconditioner::remove_mean;
use crate::potts::shape::Shape;

pub(super) struct Columns {
    shape: Shape,
    leading: Option<Arc<Leading>>,
    variances: Vec<f64>,
    curvatures: Vec<f64>,
    ridge: Ridge,
    /// The columns of each regressed site.
    targets: Vec<Range<usize>>,
    idle: Vec<(usize, usize)>,
    scratch: Vec<f64>,
}

impl Columns {
    pub fn new(regression: &Regression<'_>) -> Self {
        let Regression {
            all, tile, ridge, ..
        } = *regression;
        Self {
            shape: all.shape.clone(),
            leading: all.leading.clone(),
            variances: all
                .means
                .iter()
                .map(|mean| mean * (1.0 - mean).max(0.0))
                .collect(),
            curvatures: regression.curvatures.clone(),
            ridge,
            targets: regression
                .sites()
                .map(|site| tile.columns(&all.shape, site))
                .collect(),
            idle: regression.idle(),
            scratch: Vec::new(),
        }
    }

    /// Keeps what the loss can see: blocks between two sites, whose rows and columns sum to zero.
    fn project(&self, matrix: &mut [f64]) {
        let (width, mut means) = (self.curvatures.len(), self.curvatures.clone());
        (self.idle.iter()).for_each(|(feature, column)| matrix[feature * width + column] = 0.0);
        for Range { start, end } in (0..self.shape.sites()).map(|site| self.shape.field(site)) {
            let rows = &mut matrix[start * width..end * width];
            means.fill(0.0);
            for row in rows.chunks_mut(width) {
                for target in &self.targets {
                    remove_mean(&mut row[target.clone()]);
                }
                add_scaled(&mut means, ((end - start) as f64).recip(), row);
            }
            rows.chunks_mut(width)
                .for_each(|row| add_scaled(row, -1.0, &means));
        }
    }

    /// The coordinates of a matrix along the leading directions.
    fn along(&self, matrix: &[f64]) -> Vec<f64> {
        let Some(Leading { variances, basis }) = self.leading.as_deref() else {
            return Vec::new();
        };
        let width = self.curvatures.len();
        let (mut along, basis) = (
            vec![0.0; variances.len() * width],
            view(basis, variances.len()),
        );
        multiply(
            view_mut(&mut along, width),
            basis.transpose(),
            view(matrix, width),
        );
        along
    }

    fn add_along(&self, matrix: &mut [f64], sign: f64, along: &[f64]) {
        if let Some(Leading { variances, basis }) = self.leading.as_deref() {
            let (width, basis) = (self.curvatures.len(), view(basis, variances.len()));
            add_product(view_mut(matrix, width), sign, basis, view(along, width));
        }
    }
}

impl Preconditioner for Columns {
    fn apply(&mut self, vector: &mut [f64]) {
        let (width, delta) = (self.curvatures.len(), self.ridge.weights);
        let (slopes, fields) = vector.split_at_mut(self.variances.len() * width);
        let mut seen = std::mem::take(&mut self.scratch);
        seen.clear();
        seen.extend_from_slice(slopes);
        self.project(&mut seen);
        add_scaled(slopes, -1.0, &seen);

        let along = self.along(&seen);
        self.add_along(&mut seen, -1.0, &along);
        vectorised(
            #[inline(always)]
            |_| {
                for (row, variance) in seen.chunks_mut(width).zip(&self.variances) {
                    for (entry, curvature) in row.iter_mut().zip(&self.curvatures) {
                        *entry /= delta + curvature * variance;
                    }
                }
            },
        );
        let mut steps = self.along(&seen);
        if let Some(leading) = &self.leading {
            for (at, (step, slope)) in steps.iter_mut().zip(along).enumerate() {
                let curvature = self.curvatures[at % width] * leading.variances[at / width];
                *step = slope / (delta + curvature) - *step;
            }
        }
        self.add_along(&mut seen, 1.0, &steps);
        self.project(&mut seen);
        let compliance = delta.max(1e-5).recip();
        (slopes.iter_mut().zip(&seen))
            .for_each(|(slope, step)| *slope = *slope * compliance + step);
        self.scratch = seen;

        let field_ridge = 2.0 * self.ridge.fields + 1e-14;
        for target in &self.targets {
            let field = &mut fields[target.clone()];
            let level = remove_mean(field) / field_ridge.max(1e-3);
            for (entry, curvature) in field.iter_mut().zip(&self.curvatures[target.clone()]) {
                *entry /= curvature + field_ridge;
            }
            remove_mean(field);
            field.iter_mut().for_each(|entry| *entry += level);
        }
    }
}
