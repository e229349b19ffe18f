use std::ops::Range;

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Objective, Preconditioner, Ridge, check};

use super::PottsRegressions;
use super::preconditioner::Columns;
use crate::Error;
use crate::potts::kernel::Tile;
use crate::potts::preconditioner::remove_mean;
use crate::potts::scores::norm;
use crate::potts::site_objective::ROUGH_ERROR;

/// The penalised loss of a few sites, each given all the others, per unit of row weight.
///
/// A point has a row for each state of every site, and then one of fields. Its columns are the
/// states of the regressed sites. The features are centred at their frequencies.
pub struct Regression<'a> {
    pub(super) all: &'a PottsRegressions,
    pub(super) tile: &'a Tile,
    pub(super) ridge: Ridge,
    /// Of the loss in each field, at the latest point.
    pub(super) curvatures: Vec<f64>,
    rough: bool,
}

impl<'a> Regression<'a> {
    pub(super) fn new(all: &'a PottsRegressions, tile: &'a Tile, ridge: Ridge) -> Self {
        Self {
            all,
            tile,
            ridge,
            curvatures: all.means[tile.features.clone()].to_vec(),
            rough: false,
        }
    }

    /// The sites that it regresses.
    pub fn sites(&self) -> Range<usize> {
        self.tile.sites.clone()
    }

    /// The point of independent sites.
    pub fn start(&self) -> Vec<f64> {
        let (all, mut point) = (self.all, vec![0.0; self.dimension()]);
        let fields = &mut point[self.coefficients()..];
        for (field, mean) in fields
            .iter_mut()
            .zip(&all.means[self.tile.features.clone()])
        {
            *field = mean.max(all.rarest).ln();
        }
        for site in self.sites() {
            remove_mean(&mut fields[self.tile.columns(&all.shape, site)]);
        }
        point
    }

    /// The loss at `point`, without the penalty.
    ///
    /// # Errors
    /// If the point has the wrong length.
    pub fn loss(&mut self, point: &[f64]) -> Result<f64, Error> {
        self.check(point)?;
        Ok(self.unpenalised(point, &mut vec![0.0; point.len()]))
    }

    /// For each of its sites in turn, the norm of its block with every site, as
    /// [`CouplingScores`](crate::CouplingScores) defines it for a model with these `levels`.
    ///
    /// Such a model may lack each site's last state, if that marks a missing cell.
    ///
    /// # Errors
    /// If the point or the levels do not suit the regression.
    pub fn norms(
        &self,
        point: &[f64],
        levels: &[usize],
        gap: Option<u8>,
    ) -> Result<Vec<f64>, Error> {
        self.check(point)?;
        self.all.check(levels)?;
        let (all, mut norms) = (self.all, Vec::new());
        for site in self.sites() {
            norms.extend(
                (0..all.shape.sites()).map(|other| match all.couples(site, other) {
                    true => {
                        let rows = self.block(point, site, other).take(levels[other]);
                        let mut block =
                            Vec::from_iter(rows.map(|row| &row[..levels[site]])).concat();
                        norm(&mut block, levels[site], gap.map(usize::from))
                    }
                    false => 0.0,
                }),
            );
        }
        Ok(norms)
    }

    pub(super) fn check(&self, point: &[f64]) -> Result<(), Error> {
        Ok(check::length("parameters", self.dimension(), point.len())?)
    }

    /// The coefficients of `site`, with a row for each state of `other`.
    pub(super) fn block<'p>(
        &self,
        point: &'p [f64],
        site: usize,
        other: usize,
    ) -> impl Iterator<Item = &'p [f64]> {
        let (width, columns) = (self.width(), self.tile.columns(&self.all.shape, site));
        (self.all.shape.field(other)).map(move |row| &point[row * width..][columns.clone()])
    }

    pub(super) fn field<'p>(&self, point: &'p [f64], site: usize) -> &'p [f64] {
        &point[self.coefficients()..][self.tile.columns(&self.all.shape, site)]
    }

    fn width(&self) -> usize {
        self.tile.features.len()
    }

    fn coefficients(&self) -> usize {
        self.all.means.len() * self.width()
    }

    /// The feature and the column of each coefficient of a site on itself, which has no effect.
    pub(super) fn idle(&self) -> Vec<(usize, usize)> {
        let (shape, first) = (&self.all.shape, self.tile.features.start);
        let own = self.sites().map(|site| shape.field(site));
        let cells = own.flat_map(|own| {
            own.clone()
                .flat_map(move |a| own.clone().map(move |b| (a, b - first)))
        });
        cells.collect()
    }

    fn unpenalised(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (PottsRegressions { kernel, means, .. }, width, idle) =
            (self.all, self.width(), self.idle());
        let (coefficients, centred) = point.split_at(self.coefficients());
        let mut fields = centred.to_vec();
        for (row, mean) in coefficients.chunks(width).zip(means) {
            add_scaled(&mut fields, -mean, row);
        }
        for &(feature, column) in &idle {
            fields[column] += means[feature] * coefficients[feature * width + column];
        }
        let (point, curvatures) = ((coefficients, &fields[..]), &mut self.curvatures);
        let loss = match self.rough {
            true => kernel.regress::<f32>(self.tile, point, gradient, curvatures),
            false => kernel.regress::<f64>(self.tile, point, gradient, curvatures),
        };
        let (slopes, field_slopes) = gradient.split_at_mut(coefficients.len());
        for (row, mean) in slopes.chunks_mut(width).zip(means) {
            add_scaled(row, -mean, field_slopes);
        }
        for (feature, column) in idle {
            slopes[feature * width + column] = 0.0;
        }
        loss
    }
}

impl Objective for Regression<'_> {
    fn dimension(&self) -> usize {
        self.coefficients() + self.width()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (mut value, split) = (self.unpenalised(point, gradient), self.coefficients());
        let terms = [
            (0..split, 0.5 * self.ridge.weights),
            (split..point.len(), self.ridge.fields),
        ];
        for (range, strength) in terms {
            let part = &point[range.clone()];
            add_scaled(&mut gradient[range], 2.0 * strength, part);
            value += strength * dot(part, part);
        }
        value
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        self.rough = allowed;
        // A few sites average out less of the rounding than all do.
        allowed.then_some(4.0 * ROUGH_ERROR)
    }

    fn preconditioner(&mut self, _: &[f64], _: Ridge) -> Option<Box<dyn Preconditioner>> {
        Some(Box::new(Columns::new(self)))
    }
}
