//! The site-wise objective: n regressions that share each slope between two sites, or give it to
//! the later one alone.

use bregman_core::kernel::pairs;
use bregman_core::shared::sites::{Predictors, SiteRows, SiteTable, Summand};
use bregman_core::{Objective, Preconditioner, Ridge, Samples, SiteLoss};

use super::moments::Moments;
use super::ordered_preconditioner::OrderedPreconditioner;
use super::site_hessian;
use super::site_preconditioner::SitePreconditioner;
use crate::kronecker;

/// A bound on the relative error of the loss in single precision, several times that seen.
const ROUGH_ERROR: f64 = 3e-7;
/// With fewer sites or cells, single precision saves less than its last exact pass costs.
const LEAST_ROUGH: [usize; 2] = [32, 50_000];

/// The curvatures are measured again when the loss has changed by this share.
const STALE: f64 = 0.03;

/// What the last passes found. A walk along penalties starts each solution where the last ended.
struct Latest {
    point: Vec<f64>,
    rough: bool,
    value: f64,
    curvatures: SiteTable,
    /// The loss where those were measured.
    curved_at: f64,
}

pub(super) struct SiteObjective {
    data: Samples,
    rows: SiteRows,
    loss: SiteLoss,
    predictors: Predictors,
    table: SiteTable,
    sums: SiteTable,
    moments: Option<Moments>,
    rough: bool,
    /// Kept where the tables are small beside the rows.
    latest: Option<Latest>,
}

pub(super) fn remembers(sites: usize, rows: usize) -> bool {
    rows * sites >= LEAST_ROUGH[1] && rows >= 8 * sites
}

impl SiteObjective {
    pub fn new(data: &Samples, loss: SiteLoss, predictors: Predictors) -> Self {
        let [table, sums] = [(); 2].map(|()| SiteTable::zeros(data.columns()));
        let rows = SiteRows::new(data).predictors(predictors);
        let latest = remembers(data.columns(), rows.rows()).then(|| Latest {
            point: Vec::new(),
            rough: false,
            value: f64::NAN,
            curvatures: sums.clone(),
            curved_at: f64::NAN,
        });
        Self {
            data: data.clone(),
            rows,
            latest,
            loss,
            predictors,
            table,
            sums,
            moments: None,
            rough: false,
        }
    }

    fn pass(&mut self, point: &[f64], summand: Summand) -> f64 {
        let n = self.data.columns();
        let (fields, couplings) = point.split_at(n);
        match self.predictors {
            Predictors::Others => self.table.fill_symmetric(fields, couplings),
            Predictors::Earlier => self.table.fill(|row, site| match row {
                _ if row == n => fields[site],
                _ if row < site => couplings[pairs::index(n, row, site)],
                _ => 0.0,
            }),
        }
        let sums = match (&mut self.latest, summand) {
            (Some(latest), Summand::Curvature) => &mut latest.curvatures,
            _ => &mut self.sums,
        };
        let losses = match self.rough {
            true => self.rows.rough_pass(&self.table, summand, sums),
            false => self.rows.pass(&self.loss, &self.table, summand, sums),
        };
        losses.iter().sum()
    }
}

impl Objective for SiteObjective {
    fn dimension(&self) -> usize {
        self.data.columns() + pairs::count(self.data.columns())
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let value = match &self.latest {
            Some(latest) if latest.rough == self.rough && latest.point == point => latest.value,
            _ => self.pass(point, Summand::Slope),
        };
        if let Some(latest) = &mut self.latest {
            point.clone_into(&mut latest.point);
            (latest.rough, latest.value) = (self.rough, value);
        }
        let (n, sums) = (self.data.columns(), &self.sums);
        let (fields, couplings) = gradient.split_at_mut(n);
        match self.predictors {
            Predictors::Others => sums.fold_symmetric(fields, couplings),
            Predictors::Earlier => {
                (0..n).for_each(|site| fields[site] = sums.get(n, site));
                pairs::fill(n, couplings, |i, j| sums.get(i, j));
            }
        }
        value
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        let sites = self.data.columns();
        let pays = sites >= LEAST_ROUGH[0] && self.rows.rows() * sites >= LEAST_ROUGH[1];
        self.rough = allowed && pays && matches!(self.loss, SiteLoss::Pseudolikelihood);
        self.rough.then_some(ROUGH_ERROR)
    }

    fn hessian(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        Some(site_hessian::hessian(&self.data, &self.loss, point))
    }

    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let n = self.data.columns();
        // Without a ridge, a flat direction's curvature keeps falling while the loss hardly does.
        let is_fresh = |it: &Latest| (it.value - it.curved_at).abs() < STALE * it.value.abs();
        if !(self.rough && ridge.weights > 0.0 && self.latest.as_ref().is_some_and(is_fresh)) {
            self.pass(point, Summand::Curvature);
            (self.latest.iter_mut()).for_each(|latest| latest.curved_at = latest.value);
        }
        if self.moments.is_none() && kronecker::is_worthwhile(n, self.rows.rows()) {
            self.moments = Some(Moments::new(&self.data));
        }
        let sums = self.latest.as_ref().map_or(&self.sums, |it| &it.curvatures);
        let moments = self.moments.as_ref();
        Some(match self.predictors {
            Predictors::Others => Box::new(SitePreconditioner::new(n, sums, moments, ridge)),
            Predictors::Earlier => Box::new(OrderedPreconditioner::new(n, sums, moments, ridge)),
        })
    }
}
