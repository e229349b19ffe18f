use std::fmt;

/// A reason for care with a moment or its directions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// Along the regression's slope, mean(x ⊗ S_m) is far from its value under the true score.
    ScoreMisfit {
        /// The gap, over what sampling noise would give.
        ratio: f64,
    },
    /// These directions, counted from 0, are no stronger than those that noise would give.
    WeakDirections(Vec<usize>),
    /// The target is no sum of functions of single features, or the rows are too few to show it.
    SpanOnly,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScoreMisfit { ratio } => write!(
                f,
                "the score fits the rows badly (Stein's identity is off by {ratio:.1} times the sampling noise), \
                 so the moments reflect the density's shape as well as the target's; try a richer score, such as a mixture"
            ),
            Self::SpanOnly => write!(
                f,
                "only the span of the directions is determined, since the target is not clearly a sum of \
                 functions of single features; use them together, and do not interpret one alone"
            ),
            Self::WeakDirections(directions) => {
                let numbers: Vec<String> = directions.iter().map(|r| (r + 1).to_string()).collect();
                write!(
                    f,
                    "weak directions ({}): noise could give them; use more rows or a lower rank",
                    numbers.join(", ")
                )
            }
        }
    }
}
