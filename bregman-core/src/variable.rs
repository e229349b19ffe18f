/// What one column of a [mixed](crate::Domain::Mixed) table holds.
///
/// States are the whole numbers from 0, at most 256 of them. A binary column has two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Variable {
    /// One of this many states, which have no order.
    Nominal(usize),
    /// One of this many states, which are ranks.
    Ordinal(usize),
    /// A count below this number.
    Count(usize),
    /// Any number.
    Real,
}

impl Variable {
    /// Its number of states, which is 0 if it is real.
    pub fn states(self) -> usize {
        match self {
            Self::Nominal(states) | Self::Ordinal(states) | Self::Count(states) => states,
            Self::Real => 0,
        }
    }

    /// Whether its values lie along a line, so that its edges have a sign.
    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Nominal(3..))
    }

    /// Whether a cell may hold `x`. The greatest number marks a gap, as it does among reals.
    pub(crate) fn admits(self, x: f64) -> bool {
        match self {
            Self::Real => x.is_finite(),
            _ => x == f64::MAX || (f64::from(x as u8) == x && x < self.states() as f64),
        }
    }
}
