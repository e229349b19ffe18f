//! The density, its gradient, and the law of one cell.

use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::{
    CellLaw, CellLaws, Domain, FastPaths, Footprint, GapLaw, Imputable, Layout, Model, Objective,
    Preconditioner, Preparation, Ridge, Rows, Samples, SiteLoss, Workload,
};

use super::pseudolikelihood::Pseudolikelihood;
use super::{Mixed, inspection};
use crate::pilot::pseudolikelihood_pilot;

impl Model for Mixed {
    fn domain(&self) -> Domain {
        Domain::Mixed(self.shape.columns.iter().map(|it| it.variable).collect())
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (shape, form, n) = (&self.shape, self.form(), rows.len().max(1));
        let statistics = shape.statistics_of(rows);
        let mut pulls = vec![0.0; statistics.len()];
        if !rows.is_empty() {
            let couplings = view(&form.couplings, shape.statistics);
            multiply(view_mut(&mut pulls, n), couplings, view(&statistics, n));
        }
        out.fill(0.0);
        for (statistic, pull) in statistics.chunks(n).zip(pulls.chunks(n)) {
            (out.iter_mut().zip(statistic).zip(pull))
                .for_each(|((sum, t), pull)| *sum += 0.5 * t * pull);
        }
        for (sum, row) in out.iter_mut().zip(rows.real_rows()) {
            for ((column, own), &x) in shape.columns.iter().zip(&form.own).zip(row) {
                *sum += match column.is_real() {
                    true => {
                        let z = column.statistic(0, x);
                        z * (own[0] - 0.5 * own[1] * z)
                    }
                    false => own[column.state(x)],
                };
            }
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        if rows.is_empty() {
            return;
        }
        let (shape, m, n) = (&self.shape, self.shape.statistics, rows.len());
        let statistics = shape.statistics_of(rows);
        let weighted = Vec::from_iter(
            statistics
                .iter()
                .zip(weights.iter().cycle())
                .map(|(t, w)| t * w),
        );
        let mut products = vec![0.0; m * m];
        multiply(
            view_mut(&mut products, m),
            view(&weighted, n),
            view(&statistics, n).transpose(),
        );
        shape.gather(&mut gradient[shape.fields..], |a, b| products[a * m + b]);
        for (at, column) in shape.columns.iter().enumerate() {
            let (mut slopes, a) = (vec![0.0; column.offset.len()], shape.spans[at].start);
            if column.is_real() {
                slopes = vec![
                    dot(&statistics[a * n..][..n], weights),
                    -0.5 * products[a * (m + 1)],
                ];
            } else {
                (rows.real_rows().zip(weights))
                    .for_each(|(row, w)| slopes[column.state(row[at])] += w);
            }
            column.pull_back(&slopes, &mut gradient[shape.own[at].clone()]);
        }
    }

    fn layout(&self) -> Layout {
        self.shape.layout()
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn prepare(&mut self, data: &Samples, _: bool) -> Preparation {
        if !self.domain().admits(data.domain()) {
            return Preparation::default();
        }
        inspection::prepare(&self.shape.clone(), self.parameters_mut(), data)
    }

    fn improper_column(&self) -> Option<usize> {
        super::factored::improper_column(&self.shape, self.form())
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        // Estimators build the exact one for a few hundred parameters.
        let suits = self.parameters.len() > 600 && self.domain().admits(rows.domain());
        suits.then(|| super::preconditioner::of_density(&self.shape, rows, ridge))?
    }
}

impl FastPaths for Mixed {
    fn site_objective(&self, data: &Samples, loss: &SiteLoss) -> Option<Box<dyn Objective>> {
        let suits =
            matches!(loss, SiteLoss::Pseudolikelihood) && self.domain().admits(data.domain());
        suits.then(|| Box::new(Pseudolikelihood::new(self.shape.clone(), data)) as _)
    }

    fn pilot(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        pseudolikelihood_pilot(self, data)
    }

    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload))
    }
}

impl CellLaws for Mixed {
    fn cell_law(&self, row: &[f64], at: usize) -> CellLaw {
        let (shape, form) = (&self.shape, self.form());
        let mut statistics = Vec::with_capacity(shape.statistics);
        for ((column, span), &x) in shape.columns.iter().zip(&shape.spans).zip(row) {
            statistics.extend((0..span.len()).map(|k| column.statistic(k, x)));
        }
        statistics[shape.spans[at].clone()].fill(0.0);
        let pull = |a: usize| {
            dot(
                &form.couplings[a * shape.statistics..][..shape.statistics],
                &statistics,
            )
        };
        let pulls = Vec::from_iter(shape.spans[at].clone().map(pull));
        let (column, own) = (&shape.columns[at], &form.own[at]);
        match column.is_real() {
            true => CellLaw::Normal {
                mean: column.statistics[0] + column.statistics[1] * (own[0] + pulls[0]) / own[1],
                deviation: column.statistics[1] / own[1].sqrt(),
            },
            false => CellLaw::States(column.law(own, &pulls)),
        }
    }
}

impl Imputable for Mixed {
    fn gap_law(&self) -> GapLaw<'_> {
        GapLaw::Cells(self)
    }
}
