use std::fmt;

/// The set of values that a row can take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Domain {
    /// This many columns with the states 0 and 1.
    Binary(usize),
    /// One column per entry, with that many states (at most 256), numbered from 0.
    Categorical(Vec<usize>),
    /// This many real columns.
    Real(usize),
    /// This many real columns that are never negative.
    NonNegative(usize),
}

impl Domain {
    /// The length of a row.
    pub fn columns(&self) -> usize {
        match self {
            Self::Binary(columns) | Self::Real(columns) | Self::NonNegative(columns) => *columns,
            Self::Categorical(levels) => levels.len(),
        }
    }

    /// Whether rows hold states rather than reals.
    pub fn is_discrete(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::Categorical(_))
    }

    /// The number of states of each column; empty for a continuous domain.
    pub fn levels(&self) -> Vec<usize> {
        match self {
            Self::Binary(columns) => vec![2; *columns],
            Self::Categorical(levels) => levels.clone(),
            Self::Real(_) | Self::NonNegative(_) => Vec::new(),
        }
    }

    /// Whether rows of `other` can stand for rows of this domain.
    pub fn admits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Real(ours), Self::NonNegative(theirs)) => ours == theirs,
            _ if self.is_discrete() && other.is_discrete() => {
                self.columns() == other.columns() && self.levels() == other.levels()
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.columns();
        let noun = if columns == 1 { "column" } else { "columns" };
        match self {
            Self::Binary(_) => write!(f, "{columns} binary {noun}"),
            Self::Categorical(levels) if columns <= 12 => {
                write!(f, "{columns} categorical {noun} with {levels:?} states")
            }
            Self::Categorical(levels) => {
                let states: f64 = levels.iter().map(|&count| count as f64).sum();
                write!(
                    f,
                    "{columns} categorical {noun} with {states} states in all"
                )
            }
            Self::Real(_) => write!(f, "{columns} real {noun}"),
            Self::NonNegative(_) => write!(f, "{columns} non-negative {noun}"),
        }
    }
}
