use std::f64::consts::{PI, TAU};
use std::fmt;

/// The set of values that one column of reals can take.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Support {
    /// The whole line.
    Real,
    /// The numbers from 0 up.
    NonNegative,
    /// The numbers between two finite ends, the lower first.
    Interval(f64, f64),
    /// Angles in radians. They may be given from −2π to 2π, and are kept from −π to π.
    Circle,
}

// An end that is NaN is refused wherever a domain is first used.
impl Eq for Support {}

impl Support {
    /// Whether a cell may hold `x`.
    pub fn contains(self, x: f64) -> bool {
        match self {
            Self::Real => x.is_finite(),
            Self::NonNegative => (0.0..f64::INFINITY).contains(&x),
            Self::Interval(low, high) => (low..=high).contains(&x),
            // The slack lets in 2π after rounding to a few digits.
            Self::Circle => x.abs() <= TAU + 0.02,
        }
    }

    /// The least and the greatest value that is kept. They may be infinite.
    pub fn ends(self) -> (f64, f64) {
        match self {
            Self::Real => (f64::NEG_INFINITY, f64::INFINITY),
            Self::NonNegative => (0.0, f64::INFINITY),
            Self::Interval(low, high) => (low, high),
            Self::Circle => (-PI, PI),
        }
    }

    /// Whether a density stops at an edge, as it does not on the line or a circle.
    pub fn has_boundary(self) -> bool {
        matches!(self, Self::NonNegative | Self::Interval(..))
    }

    /// Brings any number into the set, by reflecting it at the edges or winding it round the circle.
    pub fn fold(self, x: f64) -> f64 {
        let (low, high) = self.ends();
        match self {
            Self::Real => x,
            Self::NonNegative => x.abs(),
            _ if (low..=high).contains(&x) => x,
            Self::Circle => (x + PI).rem_euclid(TAU) - PI,
            Self::Interval(..) => {
                let along = (x - low).rem_euclid(2.0 * (high - low));
                (low + along.min(2.0 * (high - low) - along)).min(high)
            }
        }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real => f.write_str("a finite number"),
            Self::NonNegative => f.write_str("a finite number of at least 0"),
            Self::Interval(low, high) => write!(f, "a number from {low} to {high}"),
            Self::Circle => f.write_str("an angle in radians"),
        }
    }
}
