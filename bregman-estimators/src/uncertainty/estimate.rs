use bregman_core::{Samples, Unit, check};

use super::student;
use crate::Error;

/// A number that is approximately normal, with its standard error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The number.
    pub value: f64,
    /// Its standard error. NaN where the data cannot give one, and then so is all that follows.
    pub standard_error: f64,
}

impl Estimate {
    /// A number with this standard error.
    pub fn new(value: f64, standard_error: f64) -> Self {
        Self {
            value,
            standard_error,
        }
    }

    /// The weighted mean of one value per row, with its error under the data's sampling design.
    ///
    /// # Errors
    /// Unless there is one value for each row.
    pub fn of_mean(data: &Samples, values: &[f64]) -> Result<Self, Error> {
        let value = data.mean(values)?;
        let (design, total) = (data.design(), data.total_weight());
        let square = |unit: Unit<'_>| {
            let offset = |&(row, weight): &(usize, f64)| weight / total * (values[row] - value);
            unit.rows.iter().map(offset).sum::<f64>().powi(2) / unit.copies
        };
        let freedom = design.count() - 1.0;
        let variance = design.units().map(square).sum::<f64>() * design.count() / freedom;
        Ok(Self {
            value,
            standard_error: if freedom > 0.0 {
                variance.sqrt()
            } else {
                f64::NAN
            },
        })
    }

    /// The ends of the confidence interval at `level`, such as 0.95.
    ///
    /// # Errors
    /// Unless the level is strictly between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<(f64, f64), Error> {
        check_level(level)?;
        let margin = student::critical_value(1.0 - level, f64::INFINITY) * self.standard_error;
        Ok((self.value - margin, self.value + margin))
    }

    /// The two-sided p-value of the hypothesis that the true value is zero.
    pub fn p_value(&self) -> f64 {
        student::tails(self.value / self.standard_error, f64::INFINITY)
    }
}

pub(crate) fn check_level(level: f64) -> Result<(), Error> {
    let proper = level > 0.0 && level < 1.0;
    check::value("the confidence level", level, "above 0 and below 1", proper)?;
    Ok(())
}
