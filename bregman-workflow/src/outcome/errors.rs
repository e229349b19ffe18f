//! The standard errors and tests of a network's edges.

use bregman_core::{Domain, EdgeScale};
use bregman_estimators::{Adjustment, EdgeTest};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;
use bregman_io::wording::count;

use crate::Result;
use crate::edges::{Network, above_diagonal, symmetric};

const ERRORS: &str = "coupling_errors";
const ESTIMATES: &str = "coupling_estimates";
const FREEDOM: &str = "coupling_freedom";
const LEVEL: f64 = 0.95;
const SIGNIFICANCE: f64 = 0.05;

/// The test of each edge, as n×n matrices with 0 where there is none.
#[derive(Debug)]
pub struct EdgeErrors {
    variables: usize,
    errors: Vec<f64>,
    /// The estimates and the degrees of freedom. Without them, the weights are taken as normal.
    small_sample: Option<(Vec<f64>, Vec<f64>)>,
}

impl EdgeErrors {
    /// From the tests of all pairs, in row order.
    pub fn new(variables: usize, pairs: &[EdgeTest]) -> Self {
        let matrix = |of: fn(&EdgeTest) -> f64| {
            let entry = |pair: &EdgeTest| {
                if pair.standard_error > 0.0 {
                    of(pair)
                } else {
                    0.0
                }
            };
            symmetric(variables, pairs.iter().map(entry))
        };
        Self {
            variables,
            errors: matrix(|pair| pair.standard_error),
            small_sample: Some((matrix(|pair| pair.estimate), matrix(|pair| pair.freedom))),
        }
    }

    pub fn add_to<'a>(&'a self, arrays: &mut Arrays<'a>) {
        let shape = [self.variables; 2];
        arrays.add(ERRORS, &shape, &self.errors);
        if let Some((estimates, freedom)) = &self.small_sample {
            arrays.add(ESTIMATES, &shape, estimates);
            arrays.add(FREEDOM, &shape, freedom);
        }
    }

    pub fn load(archive: &mut Archive, variables: usize) -> Result<Option<Self>> {
        let shape = [variables; 2];
        let Some(errors) = archive.take_optional(ERRORS, &shape)? else {
            return Ok(None);
        };
        let valid = errors.iter().all(|&error| error >= 0.0);
        ensure!(valid, "the array {ERRORS} has a negative entry");
        let mut small_sample = None;
        if let Some(estimates) = archive.take_optional(ESTIMATES, &shape)? {
            let freedom = archive.take(FREEDOM, &shape)?;
            let valid = (freedom.iter().zip(&errors)).all(|(&f, &error)| f > 0.0 || error == 0.0);
            ensure!(
                valid,
                "the array {FREEDOM} has an entry that is not positive"
            );
            small_sample = Some((estimates, freedom));
        }
        Ok(Some(Self {
            variables,
            errors,
            small_sample,
        }))
    }

    /// The test of each pair, for a model on `domain` with these weights.
    fn tests(&self, domain: &Domain, weights: Vec<f64>) -> Vec<EdgeTest> {
        let scale = match domain {
            Domain::Mixed(_) => EdgeScale::Standardised,
            _ if domain.is_discrete() => EdgeScale::LogOddsRatio,
            _ => EdgeScale::PartialCorrelation,
        };
        let normal = |(weight, error)| EdgeTest::new(scale, weight, weight, error, f64::INFINITY);
        let pairs = weights.into_iter().zip(above_diagonal(&self.errors));
        let mut tests: Vec<EdgeTest> = pairs.map(normal).collect();
        if let Some((estimates, freedom)) = &self.small_sample {
            let pairs = above_diagonal(estimates).zip(above_diagonal(freedom));
            for (test, pair) in tests.iter_mut().zip(pairs) {
                (test.estimate, test.freedom) = pair;
            }
        }
        for test in tests.iter_mut().filter(|test| test.standard_error == 0.0) {
            (test.estimate, test.standard_error) = (f64::NAN, f64::NAN);
        }
        tests
    }

    /// Adds each edge's error, interval and p-values.
    pub fn annotate(&self, domain: &Domain, network: &mut Network) -> Result<()> {
        let edges = self.tests(domain, network.weights());
        let intervals = edges.iter().map(|edge| edge.interval(LEVEL));
        let (lower, upper) = intervals.collect::<Result<_, _>>()?;
        let p_values: Vec<f64> = edges.iter().map(EdgeTest::p_value).collect();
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
        let errors = edges.iter().map(|edge| edge.standard_error);
        network.add("standard_error", Some("error"), errors.collect());
        network.add("lower", Some("2.5%"), lower);
        network.add("upper", Some("97.5%"), upper);
        network.add("p_value", None, p_values);
        network.add("p_holm", Some("Holm's p"), holm);
        network.add("p_fdr", None, fdr);
        network.add(
            "estimate",
            None,
            edges.iter().map(|edge| edge.estimate).collect(),
        );
        Ok(())
    }
}
