use std::f64::consts::SQRT_2;

use bregman_core::{Samples, check};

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

    /// The weighted mean of one value per row, where weights are counts.
    ///
    /// # Errors
    /// Unless there is one value for each row.
    pub fn of_mean(data: &Samples, values: &[f64]) -> Result<Self, Error> {
        let value = data.mean(values)?;
        let squares: Vec<f64> = values.iter().map(|x| (x - value).powi(2)).collect();
        let freedom = data.total_weight() - 1.0;
        let variance = data.mean(&squares)? / freedom;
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
        let margin = critical_value(1.0 - level) * self.standard_error;
        Ok((self.value - margin, self.value + margin))
    }

    /// The two-sided p-value of the hypothesis that the true value is zero.
    pub fn p_value(&self) -> f64 {
        libm::erfc((self.value / self.standard_error).abs() / SQRT_2)
    }
}

pub(crate) fn check_level(level: f64) -> Result<(), Error> {
    let proper = level > 0.0 && level < 1.0;
    check::value("the confidence level", level, "above 0 and below 1", proper)?;
    Ok(())
}

/// The z that a standard normal exceeds in size with probability `tails`.
fn critical_value(tails: f64) -> f64 {
    // The logarithm of the tails is concave, so Newton's method closes in from above.
    let mut z = (-2.0 * tails.ln()).sqrt();
    for _ in 0..8 {
        let mass = libm::erfc(z / SQRT_2);
        let density = std::f64::consts::FRAC_2_PI.sqrt() * (-0.5 * z * z).exp();
        z += (mass / tails).ln() * mass / density;
    }
    z
}
