//! The standard errors of a network's edges.

use bregman_estimators::{Adjustment, Estimate};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;
use bregman_io::wording::count;

use crate::Result;
use crate::edges::{Network, above_diagonal, symmetric};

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
    /// From the estimates of all pairs, in row order.
    pub fn new(variables: usize, pairs: &[Estimate]) -> Self {
        let errors = pairs.iter().map(|pair| pair.standard_error.max(0.0));
        let matrix = symmetric(variables, errors);
        Self { variables, matrix }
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
    pub fn annotate(&self, network: &mut Network) -> Result<()> {
        let errors =
            above_diagonal(&self.matrix).map(|error| if error > 0.0 { error } else { f64::NAN });
        let estimates = network.weights().into_iter().zip(errors);
        let estimates =
            Vec::from_iter(estimates.map(|(weight, error)| Estimate::new(weight, error)));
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
        network.lines.push(("significant".into(), line));
        network.doubt(
            "Holm's p ≥ 0.05",
            holm.iter().map(|p| p.is_nan() || *p >= SIGNIFICANCE),
        );
        let errors = estimates.iter().map(|estimate| estimate.standard_error);
        network.add("standard_error", Some("error"), errors.collect());
        network.add("lower", Some("2.5%"), lower);
        network.add("upper", Some("97.5%"), upper);
        network.add("p_value", None, p_values);
        network.add("p_holm", Some("Holm's p"), holm);
        network.add("p_fdr", None, fdr);
        Ok(())
    }
}
