use std::sync::OnceLock;

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::rand::Rng;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Samples, Stream, check};
use rayon::prelude::*;

use super::lookup::Lookup;
use crate::distribution::{Family, GuideTable, normalised};
use crate::{Bernoulli, Categorical, Error, Gaussian};

/// A component this many nats behind a row's best gets none of it: the share would be lost in
/// rounding, and could become a slow subnormal number.
const NEGLIGIBLE: f64 = -45.0;

/// A distribution that a [`Mixture`] can hold: [`Bernoulli`], [`Categorical`] or [`Gaussian`].
/// It is sealed.
pub trait Component: Family {}

impl Component for Bernoulli {}
impl Component for Categorical {}
impl Component for Gaussian {}

/// A mixture of independent bits.
pub type BernoulliMixture = Mixture<Bernoulli>;
/// A mixture of independent categorical columns.
pub type CategoricalMixture = Mixture<Categorical>;
/// A mixture of Gaussians with full covariances.
pub type GaussianMixture = Mixture<Gaussian>;

/// A weighted sum of up to 256 distributions of one kind.
///
/// ```
/// use bregman_noise::{Gaussian, GaussianMixture, Noise};
///
/// let left = Gaussian::new(vec![-4.0], vec![1.0])?;
/// let right = Gaussian::new(vec![4.0], vec![0.25])?;
/// let data = GaussianMixture::new(vec![0.7, 0.3], vec![left, right])?.sample(2000, 1)?;
///
/// let fitted = GaussianMixture::select(&data, 8, 0)?;
/// assert_eq!(fitted.components().len(), 2);
/// assert!((fitted.components()[0].mean()[0] + 4.0).abs() < 0.1);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mixture<C: Component> {
    weights: Vec<f64>,
    components: Vec<C>,
    stack: C::Stack,
    guide_table: GuideTable,
    lookup: OnceLock<Option<Lookup>>,
}

/// A number of components whose labels fit in a byte.
pub(super) fn check_count(components: usize) -> Result<(), Error> {
    check::within("the number of components", components as f64, 1.0..=256.0)?;
    Ok(())
}

impl<C: Component> Mixture<C> {
    /// The mixture with these weights and components.
    ///
    /// # Errors
    /// Unless there are 1 to 256 components of one domain, each with a positive weight, and the
    /// weights sum to 1.
    pub fn new(weights: Vec<f64>, components: Vec<C>) -> Result<Self, Error> {
        check_count(components.len())?;
        check::length("mixture weights", components.len(), weights.len())?;
        for component in &components[1..] {
            check::domain("components", &components[0].domain(), &component.domain())?;
        }
        Ok(Self::trusted(
            normalised("mixture weights", weights)?,
            components,
        ))
    }

    pub(super) fn trusted(weights: Vec<f64>, components: Vec<C>) -> Self {
        Self {
            stack: C::stack(&components),
            guide_table: GuideTable::new(&weights),
            lookup: OnceLock::new(),
            weights,
            components,
        }
    }

    /// The probability of each component.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The components. Those of a fitted mixture come heaviest first.
    pub fn components(&self) -> &[C] {
        &self.components
    }

    /// For each row in turn, the probability that it came from each component.
    ///
    /// # Errors
    /// If the data are not of the mixture's domain.
    pub fn responsibilities(&self, data: &Samples) -> Result<Vec<f64>, Error> {
        check::domain("data", &self.domain(), data.domain())?;
        let count = self.weights.len();
        let mut all =
            vec![0.0; check::allocation::<f64>("responsibilities", &[data.len(), count])?];
        all.par_chunks_mut(BLOCK_ROWS * count)
            .enumerate()
            .for_each(|(index, out)| {
                let rows = data
                    .rows()
                    .block(index * BLOCK_ROWS..(index + 1) * BLOCK_ROWS);
                let ones = &[1.0; BLOCK_ROWS][..rows.len()];
                let shares = self.shares(rows, &C::pack(rows), ones, &mut [0.0; BLOCK_ROWS]);
                for (cell, out) in out.iter_mut().enumerate() {
                    *out = shares[cell % count * rows.len() + cell / count];
                }
            });
        Ok(all)
    }

    /// Splits each row's weight among the components, and writes its log-density.
    ///
    /// There must be between 1 and [`BLOCK_ROWS`] rows.
    pub(super) fn shares(
        &self,
        rows: Rows<'_>,
        packed: &C::Packed,
        row_weights: &[f64],
        log_densities: &mut [f64],
    ) -> Vec<f64> {
        let mut shares = vec![0.0; self.weights.len() * rows.len()];
        C::score(&self.stack, rows, packed, &mut shares);
        apportion(&self.weights, row_weights, &mut shares, log_densities);
        shares
    }

    fn compute_log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for (index, out) in out.chunks_mut(BLOCK_ROWS).enumerate() {
            let rows = rows.block(index * BLOCK_ROWS..(index + 1) * BLOCK_ROWS);
            self.shares(rows, &C::pack(rows), &[1.0; BLOCK_ROWS][..rows.len()], out);
        }
    }
}

/// Turns the components' log-densities into their shares of each row's weight.
fn apportion(weights: &[f64], row_weights: &[f64], cells: &mut [f64], log_densities: &mut [f64]) {
    let len = row_weights.len();
    let (mut best, mut totals) = ([f64::MIN; BLOCK_ROWS], [0.0; BLOCK_ROWS]);
    vectorised(
        #[inline(always)]
        |math| {
            for (cells, weight) in cells.chunks_exact_mut(len).zip(weights) {
                let log_weight = weight.ln();
                for (cell, best) in cells.iter_mut().zip(&mut best) {
                    *cell += log_weight;
                    *best = if *cell > *best { *cell } else { *best };
                }
            }
            for cells in cells.chunks_exact_mut(len) {
                for ((cell, best), total) in cells.iter_mut().zip(&best).zip(&mut totals) {
                    let behind = *cell - best;
                    *cell = if behind > NEGLIGIBLE {
                        math.exp(behind)
                    } else {
                        0.0
                    };
                    *total += *cell;
                }
            }
            let sums = best.iter().zip(&mut totals);
            for ((out, weight), (best, total)) in
                log_densities.iter_mut().zip(row_weights).zip(sums)
            {
                *out = best + math.ln(*total);
                // The total is below 1 only if every density is zero.
                *total = weight / total.max(1.0);
            }
            for cells in cells.chunks_exact_mut(len) {
                for (cell, scale) in cells.iter_mut().zip(&totals) {
                    *cell *= scale;
                }
            }
        },
    );
}

impl<C: Component + PartialEq> PartialEq for Mixture<C> {
    fn eq(&self, other: &Self) -> bool {
        self.weights == other.weights && self.components == other.components
    }
}

impl<C: Component> From<C> for Mixture<C> {
    fn from(component: C) -> Self {
        Self::trusted(vec![1.0], vec![component])
    }
}

impl<C: Component> Noise for Mixture<C> {
    fn domain(&self) -> Domain {
        self.components[0].domain()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let compute = |rows: Rows<'_>, out: &mut [f64]| self.compute_log_density(rows, out);
        match self
            .lookup
            .get_or_init(|| Lookup::new(&self.domain(), compute))
        {
            Some(lookup) => lookup.log_density(rows, out),
            None => compute(rows, out),
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        let mut labels = vec![0; rows.rows().len()];
        rng.fill_bytes(&mut labels);
        for label in &mut labels {
            *label = self.guide_table.outcome(*label, rng);
        }
        C::draw_labelled(&self.components, &labels, rng, rows);
    }
}
