//! An approximate inverse Hessian, in coordinates where the Hessian is nearly diagonal.
//!
//! A block is split into its zero-sum part and its main effects. Main effects are paid for by the
//! fields, so the loss cannot see them and their curvature is the penalty's alone. The zero-sum
//! part acts on features centred at their frequencies, which uncouples it from the fields.

use bregman_core::kernel::simd::add_scaled;
use bregman_core::math::vectorised;
use bregman_core::{Preconditioner, Ridge};
use rayon::prelude::*;

use super::inspection::varying;
use super::shape::{Shape, unrolled};

/// The least curvatures to assume, where less would only magnify errors.
pub(super) struct Floors {
    pub gauge: f64,
    pub elsewhere: f64,
}

pub(super) struct Centred {
    shape: Shape,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// Of the loss in each field. In a coupling it is taken to be c·v′ + v·c′, with v the variances.
    curvatures: Vec<f64>,
    /// Of the penalty in a field and in a coupling.
    field_ridge: f64,
    ridge: f64,
    /// Of the penalty in a main effect of a block, per entry.
    gauge_curvature: f64,
    varies: Vec<bool>,
}

/// What one site brings to a block.
#[derive(Clone, Copy)]
struct Side<'a> {
    slopes: &'a [f64],
    means: &'a [f64],
    variances: &'a [f64],
    curvatures: &'a [f64],
}

impl Centred {
    /// From each feature's frequency and the loss's curvature in its field.
    pub fn new(
        shape: &Shape,
        means: &[f64],
        curvatures: &[f64],
        ridge: Ridge,
        floors: Floors,
    ) -> Self {
        // With this factor a diagonal matrix is exact on zero-sum vectors, if states are equally likely.
        let factor = |&count: &usize| vec![count as f64 / (count - 1).max(1) as f64; count];
        let factors: Vec<f64> = shape.levels().iter().flat_map(factor).collect();
        let variance = |(mean, factor): (&f64, &f64)| factor * mean * (1.0 - mean).max(0.0);
        let spread: f64 = shape.levels().iter().map(|&count| 1.0 / count as f64).sum();
        let gauge_curvature = 2.0 * (ridge.weights + spread * ridge.fields);
        Self {
            shape: shape.clone(),
            means: means.to_vec(),
            variances: means.iter().zip(&factors).map(variance).collect(),
            curvatures: curvatures
                .iter()
                .zip(&factors)
                .map(|(c, f)| c * f)
                .collect(),
            field_ridge: 2.0 * ridge.fields + floors.elsewhere,
            ridge: 2.0 * ridge.weights + floors.elsewhere,
            gauge_curvature: if ridge.weights > 0.0 {
                gauge_curvature.max(floors.gauge)
            } else {
                1.0
            },
            varies: varying(shape, means),
        }
    }

    #[inline(always)]
    fn side<'a>(&'a self, slopes: &'a [f64], site: usize, states: usize) -> Side<'a> {
        let start = self.shape.field(site).start;
        Side {
            slopes: &slopes[start..][..states],
            means: &self.means[start..][..states],
            variances: &self.variances[start..][..states],
            curvatures: &self.curvatures[start..][..states],
        }
    }

    fn apply_to(&self, vector: &mut [f64], free: Option<&[bool]>) {
        let shape = &self.shape;
        let (fields, strips) = shape.split_mut(vector);
        let levels: Vec<f64> = (0..shape.sites())
            .map(|site| remove_mean(&mut fields[shape.field(site)]))
            .collect();
        let slopes = &*fields;
        let apply = |(i, strip): (usize, &mut [f64])| {
            vectorised(
                #[inline(always)]
                |_| self.apply_to_strip(i, slopes, strip, free),
            )
        };
        let taken: Vec<Vec<f64>> = strips.into_par_iter().enumerate().map(apply).collect();
        for (field, curvature) in fields.iter_mut().zip(&self.curvatures) {
            *field /= curvature + self.field_ridge;
        }
        for (site, (taken, level)) in taken.iter().zip(levels).enumerate() {
            add_scaled(&mut fields[shape.field(site).start..], -1.0, taken);
            let field = &mut fields[shape.field(site)];
            remove_mean(field);
            let step = level / self.field_ridge.max(self.gauge_curvature);
            field.iter_mut().for_each(|entry| *entry += step);
        }
    }

    /// Maps the blocks of site i, and returns what they take from the fields of i and later sites.
    #[inline(always)]
    fn apply_to_strip(
        &self,
        i: usize,
        slopes: &[f64],
        strip: &mut [f64],
        free: Option<&[bool]>,
    ) -> Vec<f64> {
        let (shape, own) = (&self.shape, self.shape.field(i));
        let mut taken = vec![0.0; shape.features() - own.start];
        let (from_i, from_later) = taken.split_at_mut(own.len());
        let mut scratch = [[0.0; 256]; 4];
        // Blocks that are held at zero, as a constant column's are, are left as they come.
        let is_free = |&j: &usize| {
            self.varies[i]
                && self.varies[j]
                && free.is_none_or(|free| free[shape.block(i, j).start])
        };
        for j in (i + 1..shape.sites()).filter(is_free) {
            let block = &mut strip[shape.in_strip(i, j)];
            let from_j = &mut from_later[shape.field(j).start - own.end..];
            unrolled(
                own.len(),
                shape.levels()[j],
                #[inline(always)]
                |height, width| {
                    let sides = [self.side(slopes, i, height), self.side(slopes, j, width)];
                    let taken = [&mut from_i[..height], &mut from_j[..width]];
                    self.apply_to_block(&mut block[..height * width], sides, taken, &mut scratch);
                },
            );
        }
        taken
    }

    #[inline(always)]
    fn apply_to_block(
        &self,
        block: &mut [f64],
        [rows, columns]: [Side<'_>; 2],
        [from_rows, from_columns]: [&mut [f64]; 2],
        [row_gauge, column_gauge, row_effects, column_effects]: &mut [[f64; 256]; 4],
    ) {
        let (height, width) = (from_rows.len(), from_columns.len());
        let (row_gauge, row_effects) = (&mut row_gauge[..height], &mut row_effects[..height]);
        let column_gauge = &mut column_gauge[..width];
        let column_effects = &mut column_effects[..width];

        // Centre the features. The margins that remain are the slopes along the gauge.
        for (a, row) in block.chunks_exact_mut(width).enumerate() {
            let (slope, mean) = (rows.slopes[a], rows.means[a]);
            for (b, entry) in row.iter_mut().enumerate() {
                *entry -= slope * columns.means[b] + mean * columns.slopes[b];
            }
        }
        main_effects(block, row_gauge, column_gauge);

        for (a, row) in block.chunks_exact_mut(width).enumerate() {
            let (gauge, variance, curvature) =
                (row_gauge[a], rows.variances[a], rows.curvatures[a]);
            for b in 0..width {
                let of_loss = curvature * columns.variances[b] + variance * columns.curvatures[b];
                row[b] = (row[b] - gauge - column_gauge[b]) / (of_loss + self.ridge);
            }
        }
        main_effects(block, row_effects, column_effects);

        let compliance = self.gauge_curvature.recip();
        for b in 0..width {
            column_effects[b] -= compliance * column_gauge[b];
        }
        for (a, row) in block.chunks_exact_mut(width).enumerate() {
            let (effect, mean) = (row_effects[a] - compliance * row_gauge[a], rows.means[a]);
            for b in 0..width {
                row[b] -= effect + column_effects[b];
                from_columns[b] += mean * row[b];
            }
            from_rows[a] += sum(width, |b| row[b] * columns.means[b]);
        }
    }
}

/// A sum in four parts, which vectorises.
#[inline(always)]
fn sum(len: usize, term: impl Fn(usize) -> f64) -> f64 {
    let mut parts = [0.0; 4];
    for start in 0..len / 4 {
        for (k, part) in parts.iter_mut().enumerate() {
            *part += term(4 * start + k);
        }
    }
    let mut total = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    for at in len / 4 * 4..len {
        total += term(at);
    }
    total
}

/// Finds what must be taken from each row and each column to leave a zero-sum block.
#[inline(always)]
fn main_effects(block: &[f64], of_rows: &mut [f64], of_columns: &mut [f64]) {
    let (height, width) = (of_rows.len(), of_columns.len());
    of_columns.fill(0.0);
    for (row, effect) in block.chunks_exact(width).zip(of_rows) {
        *effect = sum(width, |b| row[b]) * (1.0 / width as f64);
        for b in 0..width {
            of_columns[b] += row[b];
        }
    }
    let mean = sum(width, |b| of_columns[b]) / width as f64;
    for effect in of_columns {
        *effect = (*effect - mean) * (1.0 / height as f64);
    }
}

/// Subtracts the mean, and returns it.
fn remove_mean(values: &mut [f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

impl Preconditioner for Centred {
    fn apply(&mut self, vector: &mut [f64]) {
        self.apply_to(vector, None);
    }

    fn apply_within(&mut self, vector: &mut [f64], free: &[bool]) {
        self.apply_to(vector, Some(free));
    }
}
