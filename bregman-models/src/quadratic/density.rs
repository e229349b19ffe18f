//! What the estimators ask of the Gaussian and non-negative models.

use bregman_core::shared::moments::Moments;
use bregman_core::shared::units::Units;
use bregman_core::{
    Differentiable, Domain, FastPaths, Footprint, GapLaw, Imputable, Layout, Model, Objective,
    Order, Preconditioner, Preparation, Ridge, Rows, Samples, Scaling, Warning, Weighting,
    Workload,
};

use super::curvature::{Fisher, Lyapunov};
use super::decay;
use super::form::{self, Form};
use super::model::Quadratic;
use super::score_objective::ScoreObjective;
use super::statistics::Statistics;
use crate::sampling::log_volume;
use crate::singularity::{constant_columns, dependence};

/// Up to here the estimators' dense curvature, which assumes no normality, is the better one.
pub(super) const MOST_DENSE_COLUMNS: usize = 20;

impl<const NON_NEGATIVE: bool> Quadratic<NON_NEGATIVE> {
    /// Independent normal columns with the data's means and variances, or 1 for a constant column.
    fn start(moments: &Moments) -> Form {
        let d = moments.mean.len();
        let mut form = Form::zeros(d);
        for (i, mean) in moments.mean.iter().enumerate() {
            let variance = moments.covariance[i * (d + 1)];
            let precision = if variance > 0.0 {
                variance.recip()
            } else {
                1.0
            };
            form.precision[i * (d + 1)] = precision;
            form.linear[i] = precision * mean;
        }
        form
    }
}

impl<const NON_NEGATIVE: bool> Model for Quadratic<NON_NEGATIVE> {
    fn domain(&self) -> Domain {
        if NON_NEGATIVE {
            Domain::NonNegative(self.columns())
        } else {
            Domain::Real(self.columns())
        }
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        self.fresh = false;
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        out.fill(0.0);
        self.form().add_values(&self.scaling.standardise(rows), out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        let cells = self.scaling.standardise(rows);
        form::add_gradient(&cells, self.columns(), weights, gradient);
    }

    fn layout(&self) -> Layout {
        let d = self.columns();
        Layout::new()
            .fields(vec![1; d])
            .free(d)
            .couplings(vec![1; d])
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn prepare(&mut self, data: &Samples, penalised: bool) -> Preparation {
        let (d, mut preparation) = (self.columns(), Preparation::default());
        if self.fresh {
            let measure = if NON_NEGATIVE {
                Scaling::uncentred
            } else {
                Scaling::centred
            };
            match measure(data) {
                Ok(scaling) => self.scaling = scaling,
                Err(error) => return Preparation::refused(error),
            }
        }
        let moments = Moments::standardised(data, &self.scaling);
        let start = Self::start(&moments).pack();
        if self.fresh {
            self.parameters_mut().copy_from_slice(&start);
        }
        for column in constant_columns(&moments) {
            preparation
                .warnings
                .push(Warning::ConstantColumn { column });
            for index in form::parameters_of(d, column) {
                self.parameters_mut()[index] = start[index];
                preparation.fixed.push(index);
            }
        }
        preparation.fixed.sort_unstable();
        preparation.fixed.dedup();
        if !penalised && let Some(warning) = dependence(&moments) {
            preparation.warnings.push(warning);
            preparation.no_finite_estimate = true;
        }
        preparation
    }

    fn improper_column(&self) -> Option<usize> {
        let search = if NON_NEGATIVE {
            decay::on_orthant
        } else {
            decay::anywhere
        };
        search(&self.form().precision, self.columns())
    }

    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        (!NON_NEGATIVE).then(|| self.form().log_integral(gradient) + log_volume(&self.scaling))
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        if self.columns() <= MOST_DENSE_COLUMNS {
            return None;
        }
        let moments = Moments::standardised(rows, &self.scaling);
        Some(Box::new(Fisher::new(moments, rows.total_weight(), ridge)?))
    }
}

impl<const NON_NEGATIVE: bool> Imputable for Quadratic<NON_NEGATIVE> {
    fn gap_law(&self) -> GapLaw<'_> {
        let Form { linear, precision } = self.form();
        GapLaw::Normal {
            scaling: &self.scaling,
            linear,
            precision,
        }
    }
}

impl<const NON_NEGATIVE: bool> Differentiable for Quadratic<NON_NEGATIVE> {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        score.fill(0.0);
        second.fill(0.0);
        let cells = self.scaling.standardise(rows);
        self.form().add_derivatives(&cells, order, score, second);
        Units::per(self.scaling.scale(), order).apply(score, second);
    }

    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    ) {
        let units = Units::per(self.scaling.scale(), order);
        let (score, second) = units.applied(score_weights, second_weights);
        let cells = self.scaling.standardise(rows);
        form::add_derivative_gradient(&cells, self.columns(), order, (&score, &second), gradient);
    }

    fn scaling(&self) -> Scaling {
        self.scaling.clone()
    }

    fn weighting(&self) -> Weighting {
        Weighting::suiting(&self.domain())
    }

    fn is_linear(&self) -> bool {
        true
    }
}

impl<const NON_NEGATIVE: bool> FastPaths for Quadratic<NON_NEGATIVE> {
    fn score_objective(&self, data: &Samples, weighting: Weighting) -> Option<Box<dyn Objective>> {
        let statistics = Statistics::new(data, &self.scaling, weighting);
        Some(Box::new(ScoreObjective::new(statistics)))
    }

    fn normal_coordinates(&self) -> Option<&Scaling> {
        (!NON_NEGATIVE).then_some(&self.scaling)
    }

    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload))
    }

    fn score_preconditioner(
        &self,
        data: &Samples,
        weighting: Weighting,
        ridge: Ridge,
    ) -> Option<Box<dyn Preconditioner>> {
        let statistics = Statistics::new(data, &self.scaling, weighting);
        Some(Box::new(Lyapunov::new(&statistics, ridge)))
    }
}
