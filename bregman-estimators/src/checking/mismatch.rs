use std::fmt;

/// Something in which a model and its data are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statistic {
    /// The mean of a binary or real column.
    Mean {
        /// The column.
        column: usize,
    },
    /// The share of the rows that have one state of a categorical column.
    Share {
        /// The column.
        column: usize,
        /// The state.
        state: u8,
    },
    /// The share of the cells that are 1 or, if categorical, not their column's commonest state.
    Rate,
    /// The root mean square of the row sums, about their mean in the data.
    Spread,
}

/// A way in which a model is grossly unlike its data.
///
/// That is a share that is off by 0.08, a real mean by a quarter of a standard deviation, the rate
/// by 8% of itself or of its complement, or a spread of row sums 1.5 times the data's. It must also
/// be more than chance explains in so many rows. Weaker correlations, as under a strong penalty,
/// are no mismatch.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// What differs.
    pub statistic: Statistic,
    /// Its value under the model.
    pub model: f64,
    /// Its value in the data.
    pub data: f64,
}

impl Mismatch {
    /// The message, with columns called by `names` instead of by position.
    pub fn with_names(&self, names: &[String]) -> String {
        let name = |column: usize| (names.get(column).cloned()).unwrap_or((column + 1).to_string());
        let what = match self.statistic {
            Statistic::Mean { column } => format!("the mean of column {}", name(column)),
            Statistic::Share { column, .. } => {
                format!("the share of one level of column {}", name(column))
            }
            Statistic::Rate => "the overall rate".to_owned(),
            Statistic::Spread => "the spread of the row sums".to_owned(),
        };
        // Two figures of the gap always show.
        let gap = (self.model - self.data).abs();
        let digits = (1.0 - gap.log10().floor()).clamp(3.0, 12.0) as usize;
        let Self { model, data, .. } = self;
        format!("{what} is {model:.digits$} under the model, but {data:.digits$} in the data")
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_names(&[]))
    }
}
