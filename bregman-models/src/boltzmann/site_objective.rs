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

pub(super) struct SiteObjective {
    data: Samples,
    rows: SiteRows,
    loss: SiteLoss,
    predictors: Predictors,
    table: SiteTable,
    sums: SiteTable,
    moments: Option<Moments>,
}

impl SiteObjective {
    pub fn new(data: &Samples, loss: SiteLoss, predictors: Predictors) -> Self {
        let [table, sums] = [(); 2].map(|()| SiteTable::zeros(data.columns()));
        Self {
            data: data.clone(),
            rows: SiteRows::new(data).predictors(predictors),
            loss,
            predictors,
            table,
            sums,
            moments: None,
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
        self.rows
            .pass(&self.loss, &self.table, summand, &mut self.sums)
            .iter()
            .sum()
    }
}

impl Objective for SiteObjective {
    fn dimension(&self) -> usize {
        self.data.columns() + pairs::count(self.data.columns())
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let value = self.pass(point, Summand::Slope);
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

    fn hessian(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        Some(site_hessian::hessian(&self.data, &self.loss, point))
    }

    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let n = self.data.columns();
        self.pass(point, Summand::Curvature);
        if self.moments.is_none() && kronecker::is_worthwhile(n, self.rows.rows()) {
            self.moments = Some(Moments::new(&self.data));
        }
        let (sums, moments) = (&self.sums, self.moments.as_ref());
        Some(match self.predictors {
            Predictors::Others => Box::new(SitePreconditioner::new(n, sums, moments, ridge)),
            Predictors::Earlier => Box::new(OrderedPreconditioner::new(n, sums, moments, ridge)),
        })
    }
}
