//! Checks of options and sizes, which return the value that passed. Not part of the stable API.
#![doc(hidden)]

use std::ops::RangeInclusive;

use crate::kernel::pairs;
use crate::{Domain, Error, Support};

/// `value`, if `passes`; otherwise an error saying that it must be `expected`.
pub fn value(name: &'static str, value: f64, expected: &str, passes: bool) -> Result<f64, Error> {
    if passes {
        Ok(value)
    } else {
        Err(Error::Value {
            name,
            value,
            expected: expected.into(),
        })
    }
}

/// A finite number.
pub fn finite(name: &'static str, x: f64) -> Result<f64, Error> {
    value(name, x, "finite", x.is_finite())
}

/// A finite number above zero.
pub fn positive(name: &'static str, x: f64) -> Result<f64, Error> {
    value(name, x, "finite and positive", x.is_finite() && x > 0.0)
}

/// A finite number of at least zero.
pub fn non_negative(name: &'static str, x: f64) -> Result<f64, Error> {
    value(
        name,
        x,
        "finite and not negative",
        x.is_finite() && x >= 0.0,
    )
}

/// A number in a closed range.
pub fn within(name: &'static str, x: f64, range: RangeInclusive<f64>) -> Result<f64, Error> {
    value(
        name,
        x,
        &format!("between {} and {}", range.start(), range.end()),
        range.contains(&x),
    )
}

/// A count of at least `least`.
pub fn at_least(name: &'static str, count: usize, least: usize) -> Result<usize, Error> {
    value(
        name,
        count as f64,
        &format!("at least {least}"),
        count >= least,
    )
    .map(|_| count)
}

/// Two lengths that agree.
pub fn length(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::Length {
            what,
            expected,
            found,
        })
    }
}

/// A list whose every entry passes.
pub fn entries(
    name: &'static str,
    values: &[f64],
    expected: &'static str,
    passes: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    match values.iter().position(|&value| !passes(value)) {
        Some(index) => Err(Error::Entry {
            name,
            index,
            value: values[index],
            expected,
        }),
        None => Ok(()),
    }
}

/// A list of finite numbers.
pub fn all_finite(name: &'static str, values: &[f64]) -> Result<(), Error> {
    entries(name, values, "finite", f64::is_finite)
}

/// An n×n matrix that is symmetric to within rounding, as an inverted covariance is.
///
/// Rounding is measured against the diagonal, so with zeros there the test is exact.
pub fn symmetric(name: &'static str, matrix: &[f64], n: usize) -> Result<(), Error> {
    let root = |i: usize| matrix[i * (n + 1)].abs().sqrt();
    for (row, column) in pairs::all(n) {
        let (upper, lower) = (matrix[row * n + column], matrix[column * n + row]);
        if (upper - lower).abs() > 1e-9 * root(row) * root(column) {
            return Err(Error::NotSymmetric {
                name,
                row,
                column,
                upper,
                lower,
            });
        }
    }
    Ok(())
}

/// Numbers of states, for at least one column, that each fit in a byte.
pub fn levels(levels: &[usize]) -> Result<(), Error> {
    at_least("the number of columns", levels.len(), 1)?;
    let counts: Vec<f64> = levels.iter().map(|&count| count as f64).collect();
    entries("numbers of states", &counts, "between 1 and 256", |count| {
        (1.0..=256.0).contains(&count)
    })
}

/// A domain that `expected` [admits](Domain::admits).
pub fn domain(what: &'static str, expected: &Domain, found: &Domain) -> Result<(), Error> {
    if expected.admits(found) {
        return Ok(());
    }
    Err(Error::Domain {
        what,
        expected: expected.clone(),
        found: found.clone(),
    })
}

/// A valid domain of states.
pub fn discrete(what: &'static str, found: &Domain) -> Result<(), Error> {
    if !found.is_discrete() {
        return Err(Error::NotDiscrete {
            what,
            found: found.clone(),
        });
    }
    levels(&found.levels())
}

/// The columns of a mixed domain.
pub fn variables(found: &[crate::Variable]) -> Result<(), Error> {
    let states = |it: &crate::Variable| match it {
        crate::Variable::Real => 1,
        _ => it.states(),
    };
    levels(&Vec::from_iter(found.iter().map(states)))
}

/// A valid domain of reals.
pub fn continuous(what: &'static str, found: &Domain) -> Result<(), Error> {
    if found.is_discrete() {
        return Err(Error::NotContinuous {
            what,
            found: found.clone(),
        });
    }
    at_least("the number of columns", found.columns(), 1)?;
    if let Domain::Continuous(supports) = found {
        for support in supports {
            if let Support::Interval(low, high) = support {
                positive("the length of an interval", high - low)?;
            }
        }
    }
    Ok(())
}

/// The product of `shape`, if an array of that many `T` can be allocated.
pub fn allocation<T>(what: &'static str, shape: &[usize]) -> Result<usize, Error> {
    let len = shape
        .iter()
        .try_fold(1usize, |len, &side| len.checked_mul(side));
    len.filter(|&len| Vec::<T>::new().try_reserve_exact(len).is_ok())
        .ok_or_else(|| {
            let len: f64 = shape.iter().map(|&side| side as f64).product();
            Error::TooLarge {
                what,
                bytes: len * size_of::<T>() as f64,
            }
        })
}
