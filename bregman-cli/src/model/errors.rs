//! The standard errors of a network's edges, for `--errors`.

use anyhow::{Context as _, Result, ensure};
use bregman_core::kernel::pairs;
use bregman_core::{Model, Samples};
use bregman_estimators::{Adjustment, Estimate, Estimator, Fit, Uncertainty};

use super::edges::{Annotations, Edge};
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::wording::{count, quoted, some_of};

const ARRAY: &str = "coupling_errors";
const LEVEL: f64 = 0.95;
const SIGNIFICANCE: f64 = 0.05;

/// The error of each edge's weight, as an n×n matrix with 0 where there is none.
#[derive(Debug)]
pub struct EdgeErrors {
    variables: usize,
    matrix: Vec<f64>,
}

impl EdgeErrors {
    /// Refuses, before it is fitted, a model that is too large.
    pub fn check_size(model: &impl Model, context: &Context) -> Result<()> {
        let parameters = model.parameters().len();
        let bytes = Uncertainty::memory(parameters).context("--errors")?;
        let job = format_args!("--errors for {}", count(parameters, "parameter"));
        Ok(context.memory.check(bytes, job)?)
    }

    /// The errors of the n×n matrix `weights(model)`.
    ///
    /// A fit that has none is still worth having, so the reason joins its `warnings`.
    pub fn measure<M: Model + Clone>(
        estimator: &Estimator<M>,
        (fit, data): (&Fit<M>, &Samples),
        weights: impl Fn(&M) -> Vec<f64> + Sync,
        names: &[String],
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let uncertainty = match estimator.uncertainty(fit, data) {
            Err(refusal) if !fit.converged() => {
                warnings.push(refusal.to_string());
                return Ok(None);
            }
            found => found.context("--errors")?,
        };
        if let unsupported @ [_, ..] = uncertainty.unsupported() {
            let pair = |&(i, j): &(usize, usize)| {
                format!("{} with {}", quoted(&names[i]), quoted(&names[j]))
            };
            warnings.push(format!(
                "no standard error for {}, where some combination of two columns' values never \
                 occurs: {}",
                count(unsupported.len(), "edge"),
                some_of(unsupported.iter().map(pair)),
            ));
        }
        let estimates = uncertainty.derived(fit.model(), weights)?;
        let errors = estimates
            .iter()
            .map(|estimate| estimate.standard_error.max(0.0));
        Ok(Some(Self {
            variables: names.len(),
            matrix: errors.collect(),
        }))
    }

    pub fn add_to<'a>(&'a self, arrays: &mut Arrays<'a>) {
        arrays.add(ARRAY, &[self.variables; 2], &self.matrix);
    }

    pub fn load(archive: &mut Archive, variables: usize) -> Result<Option<Self>> {
        let Some(matrix) = archive.take_optional(ARRAY, &[variables; 2])? else {
            return Ok(None);
        };
        let valid = matrix.iter().all(|&error| error >= 0.0);
        ensure!(valid, "the array {ARRAY} has a negative entry");
        Ok(Some(Self { variables, matrix }))
    }

    /// Adds each edge's error, interval and p-values.
    pub fn annotate(&self, edges: &[Edge], notes: &mut Annotations) -> Result<()> {
        let n = self.variables;
        let mut weights = vec![0.0; n * n];
        edges
            .iter()
            .for_each(|edge| weights[edge.i * n + edge.j] = edge.weight);
        let estimate = |(i, j)| {
            let error = self.matrix[i * n + j];
            Estimate::new(
                weights[i * n + j],
                if error > 0.0 { error } else { f64::NAN },
            )
        };
        let estimates: Vec<Estimate> = pairs::all(n).map(estimate).collect();
        let intervals = estimates.iter().map(|estimate| estimate.interval(LEVEL));
        let (lower, upper) = intervals.collect::<Result<_, _>>()?;
        let p_values: Vec<f64> = estimates.iter().map(Estimate::p_value).collect();
        let holm = Adjustment::Holm.apply(&p_values);
        let fdr = Adjustment::BenjaminiHochberg.apply(&p_values);

        let significant = |adjusted: &[f64]| adjusted.iter().filter(|&&p| p < SIGNIFICANCE).count();
        let (by_holm, by_fdr) = (significant(&holm), significant(&fdr));
        let tests = count(p_values.iter().filter(|p| !p.is_nan()).count(), "edge");
        let line = format!(
            "{by_holm} of {tests} at 5% by Holm's method, {by_fdr} at a 5% false discovery rate"
        );
        notes.lines.push(("significant".into(), line));
        notes.doubt(
            "Holm's p ≥ 0.05",
            holm.iter().map(|p| p.is_nan() || *p >= SIGNIFICANCE),
        );
        let errors = estimates.iter().map(|estimate| estimate.standard_error);
        notes.add("standard_error", Some("error"), errors.collect());
        notes.add("lower", Some("2.5%"), lower);
        notes.add("upper", Some("97.5%"), upper);
        notes.add("p_value", None, p_values);
        notes.add("p_holm", Some("Holm's p"), holm);
        notes.add("p_fdr", None, fdr);
        Ok(())
    }
}
