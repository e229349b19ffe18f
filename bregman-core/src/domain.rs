use std::fmt;

use crate::support::Support;
use crate::variable::Variable;

/// The set of values that a row can take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    /// One real column per entry, such as an interval or a circle.
    Continuous(Vec<Support>),
    /// One column per entry, of any kind. Every cell is held as a real number.
    Mixed(Vec<Variable>),
}

impl Domain {
    /// This many columns, each from `low` to `high`.
    pub fn interval(columns: usize, low: f64, high: f64) -> Self {
        Self::Continuous(vec![Support::Interval(low, high); columns])
    }

    /// This many angles, in radians.
    pub fn circle(columns: usize) -> Self {
        Self::Continuous(vec![Support::Circle; columns])
    }

    /// The length of a row.
    pub fn columns(&self) -> usize {
        match self {
            Self::Binary(columns) | Self::Real(columns) | Self::NonNegative(columns) => *columns,
            Self::Categorical(levels) => levels.len(),
            Self::Continuous(supports) => supports.len(),
            Self::Mixed(variables) => variables.len(),
        }
    }

    /// Whether rows hold states rather than reals.
    pub fn is_discrete(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::Categorical(_))
    }

    /// Whether any column has states, as those of a mixed domain may.
    pub fn has_states(&self) -> bool {
        (0..self.columns()).any(|column| self.states(column) > 0)
    }

    /// The number of states of a column, which is 0 if it is real.
    pub fn states(&self, column: usize) -> usize {
        match self {
            Self::Binary(_) => 2,
            Self::Categorical(levels) => levels.get(column).copied().unwrap_or(0),
            Self::Mixed(variables) => variables.get(column).map_or(0, |it| it.states()),
            _ => 0,
        }
    }

    /// The number of states of each column; empty unless the domain is discrete.
    pub fn levels(&self) -> Vec<usize> {
        match self {
            Self::Binary(columns) => vec![2; *columns],
            Self::Categorical(levels) => levels.clone(),
            _ => Vec::new(),
        }
    }

    /// The values of each real column; empty for a discrete domain.
    pub fn supports(&self) -> Vec<Support> {
        match self {
            Self::Binary(_) | Self::Categorical(_) => Vec::new(),
            Self::Real(_) | Self::Mixed(_) => vec![Support::Real; self.columns()],
            Self::NonNegative(columns) => vec![Support::NonNegative; *columns],
            Self::Continuous(supports) => supports.clone(),
        }
    }

    /// Some adjacent columns with one support, in words.
    fn describe(run: &[Support]) -> String {
        let noun = if run.len() == 1 { "column" } else { "columns" };
        format!("{} {noun} holding {}", run.len(), run[0])
    }

    /// Whether rows of `other` can stand for rows of this domain.
    ///
    /// The line admits non-negative cells. It admits no interval or circle, since a model of the
    /// line would miss their edges.
    pub fn admits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Real(ours), Self::NonNegative(theirs)) => ours == theirs,
            (Self::Mixed(_), _) | (_, Self::Mixed(_)) => self == other,
            (Self::Continuous(_), _) | (_, Self::Continuous(_)) => {
                let (ours, theirs) = (self.supports(), other.supports());
                let admits = |pair: (&Support, &Support)| {
                    pair.0 == pair.1 || pair == (&Support::Real, &Support::NonNegative)
                };
                ours.len() == theirs.len() && ours.iter().zip(&theirs).all(admits)
            }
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
            Self::Mixed(variables) if columns <= 12 => write!(f, "the mixed {noun} {variables:?}"),
            Self::Mixed(_) => write!(f, "{columns} mixed {noun}"),
            Self::Real(_) => write!(f, "{columns} real {noun}"),
            Self::NonNegative(_) => write!(f, "{columns} non-negative {noun}"),
            Self::Continuous(supports) => {
                let runs = supports.chunk_by(|a, b| a == b).map(Self::describe);
                f.write_str(&Vec::from_iter(runs).join(", then "))
            }
        }
    }
}
