//! An approximate inverse Hessian, in coordinates where the Hessian is nearly diagonal.
//!
//! A block is split into its zero-sum part and its main effects. Main effects are paid for by the
//! fields, so the loss cannot see them and their curvature is the penalty's alone. The zero-sum
//! part acts on features centred at their frequencies, which uncouples it from the fields.

use bregman_core::kernel::simd::{add_scaled, arch};
use bregman_core::shared::sites::Predictors;
use bregman_core::{Preconditioner, Ridge};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::block_map::{BlockMap, Side};
use super::inspection::varying;
use super::shape::{Shape, unrolled};

/// Correlated sites add to the curvature of the loss, and not to that of the penalty.
const CORRELATION: f64 = 2.0;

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
    predictors: Predictors,
}

impl Centred {
    /// From each feature's frequency and the loss's curvature in its field.
    pub fn new(
        shape: &Shape,
        means: &[f64],
        curvatures: &[f64],
        ridge: Ridge,
        floors: Floors,
        predictors: Predictors,
    ) -> Self {
        // With this factor a diagonal matrix is exact on zero-sum vectors, if states are equally likely.
        let factor = |&count: &usize| vec![count as f64 / (count - 1).max(1) as f64; count];
        let factors: Vec<f64> = shape.levels().iter().flat_map(factor).collect();
        let variance =
            |(mean, factor): (&f64, &f64)| CORRELATION * factor * mean * (1.0 - mean).max(0.0);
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
            predictors,
        }
    }

    fn apply_to(&self, vector: &mut [f64], free: Option<&[bool]>) {
        let shape = &self.shape;
        let (fields, strips) = shape.split_mut(vector);
        let levels: Vec<f64> = (0..shape.sites())
            .map(|site| remove_mean(&mut fields[shape.field(site)]))
            .collect();
        let slopes = &*fields;
        let apply = |(i, strip)| {
            arch().dispatch(StripMap {
                centred: self,
                i,
                slopes,
                strip,
                free,
            })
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
}

/// Maps the blocks of site i, and returns what they take from the fields of i and later sites.
struct StripMap<'a> {
    centred: &'a Centred,
    i: usize,
    slopes: &'a [f64],
    strip: &'a mut [f64],
    free: Option<&'a [bool]>,
}

impl WithSimd for StripMap<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self {
            centred,
            i,
            slopes,
            strip,
            free,
        } = self;
        let Centred { shape, varies, .. } = centred;
        let own = shape.field(i);
        let mut taken = vec![0.0; shape.features() - own.start];
        let (from_i, from_later) = taken.split_at_mut(own.len());
        let widest = shape.levels().iter().copied().max().unwrap_or(1);
        let mut map = BlockMap::new(simd, widest, centred.ridge, centred.gauge_curvature);
        let side = |site| Side {
            slopes: &slopes[shape.field(site)],
            means: &centred.means[shape.field(site)],
            variances: &centred.variances[shape.field(site)],
            curvatures: &centred.curvatures[shape.field(site)],
        };
        // A block that only predicts the later site has no bearing on the regression of site i.
        let ordered = centred.predictors == Predictors::Earlier;
        let mut rows = side(i);
        if ordered {
            (rows.slopes, rows.curvatures) = (&[0.0; 256], &[0.0; 256]);
        }
        // Blocks that are held at zero, as a constant column's are, are left as they come.
        let is_free = |&j: &usize| {
            varies[i] && varies[j] && free.is_none_or(|free| free[shape.block(i, j).start])
        };
        for j in (i + 1..shape.sites()).filter(is_free) {
            let block = &mut strip[shape.in_strip(i, j)];
            let from_j = &mut from_later[shape.field(j).start - own.end..];
            unrolled(
                own.len(),
                shape.levels()[j],
                #[inline(always)]
                |height, width| {
                    let taken = [&mut from_i[..height], &mut from_j[..width]];
                    map.apply(block, [rows, side(j)], taken);
                },
            );
        }
        if ordered {
            from_i.fill(0.0);
        }
        taken
    }
}

/// Subtracts the mean, and returns it.
pub(super) fn remove_mean(values: &mut [f64]) -> f64 {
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
