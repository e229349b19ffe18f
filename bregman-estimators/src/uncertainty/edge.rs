use std::fmt;

use bregman_core::EdgeScale;

use super::estimate::check_level;
use super::multiplicity::Adjustment;
use super::student;
use crate::Error;

/// What the data say of one edge of a network.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct EdgeTest {
    /// What the weight measures.
    pub scale: EdgeScale,
    /// The weight in the fit, which its penalty pulls toward zero.
    pub weight: f64,
    /// The weight with next to no penalty, on which the test and the interval rest.
    pub estimate: f64,
    /// The error of that estimate. NaN if there is no valid one, and then so is all that follows.
    pub standard_error: f64,
    /// The degrees of freedom of the error, which are few if it rests on few rows or clusters.
    pub freedom: f64,
}

impl EdgeTest {
    /// The test with these numbers, as when it is read from a file.
    pub fn new(
        scale: EdgeScale,
        weight: f64,
        estimate: f64,
        standard_error: f64,
        freedom: f64,
    ) -> Self {
        Self {
            scale,
            weight,
            estimate,
            standard_error,
            freedom,
        }
    }

    /// The ends of the confidence interval at `level`, such as 0.95.
    ///
    /// It lies around the estimate, and is stretched if need be to hold the weight. That of a
    /// partial correlation is found through Fisher's z, so it stays inside ±1.
    ///
    /// # Errors
    /// Unless the level is strictly between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<(f64, f64), Error> {
        check_level(level)?;
        let (centre, error) = self.unbounded();
        if error.is_nan() {
            return Ok((f64::NAN, f64::NAN));
        }
        let margin = student::critical_value(1.0 - level, self.freedom) * error;
        let (lower, upper) = (centre - margin, centre + margin);
        let (lower, upper, weight) = match self.scale {
            EdgeScale::PartialCorrelation => {
                (lower.tanh(), upper.tanh(), self.weight.clamp(-1.0, 1.0))
            }
            _ => (lower, upper, self.weight),
        };
        Ok((lower.min(weight), upper.max(weight)))
    }

    /// The two-sided p-value of the hypothesis that the edge is absent.
    pub fn p_value(&self) -> f64 {
        let (centre, error) = self.unbounded();
        student::tails(centre / error, self.freedom)
    }

    /// The estimate and its error, on the scale on which it is closest to normal.
    fn unbounded(&self) -> (f64, f64) {
        let error = self.standard_error * stretch(self.scale, self.estimate);
        (unbounded(self.scale, self.estimate), error)
    }
}

/// A weight on the scale on which its estimate is closest to normal.
pub(super) fn unbounded(scale: EdgeScale, weight: f64) -> f64 {
    match scale {
        EdgeScale::PartialCorrelation => weight.atanh(),
        _ => weight,
    }
}

/// The derivative of the unbounded scale in the weight. NaN for a weight that is off its scale.
pub(super) fn stretch(scale: EdgeScale, weight: f64) -> f64 {
    match scale {
        EdgeScale::PartialCorrelation if weight.abs() < 1.0 => (1.0 - weight * weight).recip(),
        EdgeScale::PartialCorrelation => f64::NAN,
        _ => 1.0,
    }
}

/// Why an edge has no standard error, interval or p-value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Untested {
    /// One of its columns never varies.
    ConstantColumn,
    /// Its columns never show some combination of their values, so only a penalty keeps it finite.
    EmptyCell,
    /// There are too few independent rows or clusters for the columns.
    TooFewRows,
    /// Without its penalty the fit has no single minimum.
    Undetermined,
    /// No row has both of some two columns. Their coupling could show up as any other.
    NeverTogether,
    /// Without the penalty it is no number between −1 and 1, as a non-negative model allows.
    NoCorrelation,
    /// One of its columns is nominal, so its weight is a norm, which is never zero by chance.
    Unsigned,
}

impl fmt::Display for Untested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ConstantColumn => "a column never varies",
            Self::EmptyCell => "some combination of two columns' values never occurs",
            Self::TooFewRows => "the independent rows or clusters are too few for the columns",
            Self::Undetermined => "the data do not determine the fit without its penalty",
            Self::Unsigned => "a column is nominal, so that the weight has no sign",
            Self::NeverTogether => "some two columns are in no row together",
            Self::NoCorrelation => "the weight without the penalty is not between -1 and 1",
        })
    }
}

/// The tests of all a network's edges, from [`test_edges`](crate::Estimator::test_edges).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EdgeTests {
    /// The test of each pair of columns i < j, in row order.
    pub edges: Vec<EdgeTest>,
    /// The pairs that have no standard error, and why.
    pub untested: Vec<((usize, usize), Untested)>,
}

impl EdgeTests {
    /// The p-values of the edges, adjusted for the number of those that were tested.
    pub fn adjusted(&self, adjustment: Adjustment) -> Vec<f64> {
        let p_values: Vec<f64> = self.edges.iter().map(EdgeTest::p_value).collect();
        adjustment.apply(&p_values)
    }
}
