//! The Potts model one range of sites at a time, for more sites than a joint fit has memory for.

mod objective;
mod pair_norms;
mod preconditioner;

use std::ops::Range;
use std::sync::Arc;

use bregman_core::kernel::simd::dot;
use bregman_core::shared::sites::Predictors;
use bregman_core::{Footprint, Ridge, Samples, SiteLoss, Usage, Workload, check};

use super::inspection::varying;
use super::kernel::{Leading, RANK, SiteKernel};
use super::shape::Shape;
use super::{Potts, density};
use crate::Error;
pub use objective::Regression;
pub use pair_norms::{PairNorm, PairNorms};

/// A separate regression of each categorical site on all the others (Ekeberg, Hartonen and
/// Aurell, 2014).
///
/// A few adjacent sites make a [`Regression`], which any solver can minimise alone, in memory that
/// grows with the number of sites and not with its square. [`PairNorms`] merges what they find of
/// the pairs, and [`add_to`](Self::add_to) merges them into a model.
///
/// ```
/// use bregman_core::{Objective, Ridge, Samples, SiteLoss};
/// use bregman_models::PottsRegressions;
///
/// let data = Samples::categorical(vec![2, 2], vec![0, 0, 0, 1, 1, 0, 1, 1])?;
/// let regressions = PottsRegressions::new(&data, SiteLoss::Pseudolikelihood)?;
/// let mut first = regressions.regression(0, Ridge::new(0.0, 0.1))?;
/// let (start, mut gradient) = (first.start(), vec![0.0; first.dimension()]);
/// assert!((first.evaluate(&start, &mut gradient) - 4f64.ln()).abs() < 1e-12);
/// # Ok::<(), bregman_models::Error>(())
/// ```
pub struct PottsRegressions {
    shape: Shape,
    kernel: SiteKernel,
    /// The frequencies at which the features are centred.
    means: Vec<f64>,
    varies: Vec<bool>,
    leading: Option<Arc<Leading>>,
    /// What stands for the frequency of a state that no row has.
    rarest: f64,
}

impl PottsRegressions {
    /// Prepares the rows for a loss.
    ///
    /// # Errors
    /// If they are not discrete.
    pub fn new(data: &Samples, loss: SiteLoss) -> Result<Self, Error> {
        check::discrete("data", data.domain())?;
        let (shape, data) = (Shape::of_any_size(&data.domain().levels())?, data.merged());
        let means = density::frequencies(&data);
        let kernel = SiteKernel::new(&shape, &data, &means, loss, Predictors::Others);
        Ok(Self {
            leading: Leading::new(&kernel, &means, RANK.min(means.len() / 8)).map(Arc::new),
            varies: varying(&shape, &means),
            rarest: 0.1 / data.total_weight().max(data.len() as f64),
            shape,
            kernel,
            means,
        })
    }

    /// The pseudolikelihood of other rows, at points that mean what they do here.
    ///
    /// # Errors
    /// If the rows are of another domain.
    pub fn held_out(&self, rows: &Samples) -> Result<Self, Error> {
        let domain = bregman_core::Domain::Categorical(self.shape.levels().to_vec());
        check::domain("held-out rows", &domain, rows.domain())?;
        let (loss, means) = (SiteLoss::Pseudolikelihood, self.means.clone());
        Ok(Self {
            kernel: SiteKernel::new(&self.shape, rows, &means, loss, Predictors::Others),
            shape: self.shape.clone(),
            varies: self.varies.clone(),
            leading: None,
            means,
            ..*self
        })
    }

    /// The memory of the prepared rows, and the footprint of one regression with its objective.
    pub fn footprint(workload: &Workload) -> (Usage, Footprint) {
        let levels = workload.domain.levels();
        let features = levels.iter().sum::<usize>() as f64;
        let width = levels
            .iter()
            .fold(64, |most, &q| q.next_multiple_of(64).max(most)) as f64;
        let (lists, merging) = (SiteKernel::memory(workload), workload.merging());
        let building = (merging.peak() - lists.held).max(merging.held + lists.working);
        let prepared = Usage::new(
            lists.held + 8.0 * features * (RANK + 4) as f64,
            building.max(merging.held + Leading::memory(features, workload.threads)),
        );
        let mut footprint = Footprint::new(workload, (features + 1.0) * width.min(features));
        // The preconditioner's copy, and a pass's two tables and block of rows.
        let pass = 8.0 * width * (2.0 * features + workload.rows.min(1024) as f64 + 64.0);
        footprint.site_objective = Some(Usage::new(footprint.vectors(1.0), pass));
        (prepared, footprint)
    }

    /// The sites of each regression, in order.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.kernel.tiles.iter().map(|tile| tile.sites.clone())
    }

    /// The sites that show a single state. They have no couplings.
    pub fn constant_sites(&self) -> impl Iterator<Item = usize> {
        (0..self.varies.len()).filter(|&site| !self.varies[site])
    }

    /// The objective of one of the [`ranges`](Self::ranges).
    ///
    /// `ridge` is that of a joint fit, of whose penalty on a pair each site bears half.
    ///
    /// # Errors
    /// If there is no such range, or no penalty on the couplings.
    pub fn regression(&self, range: usize, ridge: Ridge) -> Result<Regression<'_>, Error> {
        let last = (self.kernel.tiles.len() - 1) as f64;
        check::within("the range of sites", range as f64, 0.0..=last)?;
        check::positive("the L2 penalty", ridge.weights)?;
        check::non_negative("the L2 penalty on fields", ridge.fields)?;
        Ok(Regression::new(self, &self.kernel.tiles[range], ridge))
    }

    /// Adds a regression's `point` to a model that began as zeros. Then call [`finish`](Self::finish).
    ///
    /// Each block becomes the mean of its two estimates. The model may lack each site's last state.
    ///
    /// # Errors
    /// If the range, the point or the model do not suit these regressions.
    pub fn add_to(&self, model: &mut Potts, range: usize, point: &[f64]) -> Result<(), Error> {
        let regression = self.regression(range, Ridge::new(0.0, 1.0))?;
        self.check(model.levels())?;
        regression.check(point)?;
        let Potts { shape, parameters } = model;
        for site in regression.sites() {
            let states = shape.levels()[site];
            parameters[shape.field(site)].copy_from_slice(&regression.field(point, site)[..states]);
            for other in (0..shape.sites()).filter(|&other| self.couples(site, other)) {
                let rows = regression
                    .block(point, site, other)
                    .take(shape.levels()[other]);
                for (b, row) in rows.enumerate() {
                    for (a, entry) in row[..states].iter().enumerate() {
                        parameters[shape.coupling((site, a), (other, b))] += 0.5 * entry;
                    }
                }
            }
        }
        Ok(())
    }

    /// Turns the fields of centred features, which the regressions have, into the model's own.
    ///
    /// # Errors
    /// If the model does not suit these regressions.
    pub fn finish(&self, model: &mut Potts) -> Result<(), Error> {
        self.check(model.levels())?;
        let Potts { shape, parameters } = model;
        let law = |site: usize| {
            let kept = &self.means[self.shape.field(site)][..shape.levels()[site]];
            let total = kept.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            Vec::from_iter(kept.iter().map(|mean| mean / total))
        };
        let laws = Vec::from_iter((0..shape.sites()).map(law));
        let (fields, strips) = shape.split_mut(parameters);
        for (i, j) in shape.pairs() {
            let rows = strips[i][shape.in_strip(i, j)].chunks(laws[j].len());
            for ((feature, share), row) in shape.field(i).zip(&laws[i]).zip(rows) {
                fields[feature] -= dot(row, &laws[j]);
                (fields[shape.field(j)].iter_mut().zip(row)).for_each(|(h, x)| *h -= share * x);
            }
        }
        Ok(())
    }

    fn check(&self, levels: &[usize]) -> Result<(), Error> {
        check::length("sites", self.shape.sites(), levels.len())?;
        for (&kept, &all) in levels.iter().zip(self.shape.levels()) {
            check::within("a site's states", kept as f64, 1.0..=all as f64)?;
        }
        Ok(())
    }

    fn couples(&self, site: usize, other: usize) -> bool {
        site != other && self.varies[site] && self.varies[other]
    }
}
