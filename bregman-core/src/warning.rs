use std::fmt;

/// Something that the user of a fit should know. Fields count columns from 0, and messages from 1.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Warning {
    /// A column never varies. It keeps its place, with zero couplings and a finite field.
    ConstantColumn {
        /// The column.
        column: usize,
    },
    /// A column's rarer value occurs only once, so it was set aside with zero couplings.
    RareColumn {
        /// The column.
        column: usize,
    },
    /// Some pair of states of two columns never occurs, so their unpenalised coupling is infinite.
    EmptyCell {
        /// The first such pair of columns.
        columns: (usize, usize),
        /// How many pairs of columns have an empty cell.
        pairs: usize,
    },
    /// Parameters kept growing while the objective fell.
    RunAway {
        /// The columns of the coupling that moved most, if it is a coupling.
        columns: Option<(usize, usize)>,
    },
    /// Two samples barely overlap, so their ratio is mostly extrapolated.
    LittleOverlap {
        /// The probability that the two densities share.
        overlap: f64,
        /// The effective sample size of the denominator, weighted by the ratio.
        effective_rows: f64,
    },
    /// The ratios that cross-validation preferred could not be fitted, so a stiffer one stands.
    StiffRatio {
        /// How many fits ran away.
        fits: usize,
    },
    /// A real column never varies, and the model cannot set it aside, so the density would collapse.
    NoSpread {
        /// The first such column.
        column: usize,
    },
    /// A column is a linear function of earlier ones, so the density would collapse.
    SingularCovariance {
        /// The first such column.
        column: usize,
        /// The earlier column that determines it, if one alone does.
        partner: Option<usize>,
    },
    /// The fitted density has no finite integral.
    NoDistribution {
        /// The column that leads a direction in which the density does not decay.
        column: usize,
    },
    /// Some folds of a cross-validation were degenerate. The search went on.
    DegenerateFolds {
        /// How many had training rows that lack a level of some column.
        lacking: usize,
        /// How many could not be fitted, and were left out.
        failed: usize,
        /// How many folds there were.
        folds: usize,
    },
    /// The best penalty is the weakest that could be fitted, so a weaker one might score better.
    SearchCutShort {
        /// That penalty.
        penalty: f64,
    },
    /// A real column has no more cells present than there are columns.
    FewCells {
        /// The first such column.
        column: usize,
    },
    /// No row has both of two columns, so the data say nothing of their coupling. It is zero.
    NeverTogether {
        /// The first such pair of columns.
        columns: (usize, usize),
        /// How many such pairs there are.
        pairs: usize,
    },
    /// The noise is so far from the fitted model that few of its rows carry any weight.
    DistantNoise {
        /// The effective sample size of the weights p(y)/p_n(y), on fresh draws.
        effective_rows: f64,
        /// The number of noise rows drawn.
        rows: usize,
    },
    /// Most data rows lie where the noise hardly reaches, so little holds the model down there.
    UnreachedData {
        /// The share of the data that is lost, beside what perfect noise would keep.
        share: f64,
    },
}

impl Warning {
    /// The message, with columns called by `names` instead of by position.
    pub fn with_names(&self, names: &[String]) -> String {
        let name = |column: &usize| match names.get(*column) {
            Some(name) => name.clone(),
            None => column.saturating_add(1).to_string(),
        };
        match self {
            Self::ConstantColumn { column } => format!(
                "column {} is constant; it is kept with zero couplings",
                name(column)
            ),
            Self::RareColumn { column } => format!(
                "the rarer value of column {} occurs only once; it is kept with zero couplings",
                name(column)
            ),
            Self::EmptyCell {
                columns: (i, j),
                pairs,
            } => format!(
                "columns {} and {} never show one combination of their values{}, so no finite \
                 estimate exists without a penalty",
                name(i),
                name(j),
                in_all(*pairs)
            ),
            Self::RunAway { columns } => format!(
                "{} without bound as the objective falls, so no finite estimate exists; a \
                 penalty or more rows would give one",
                match columns {
                    Some((i, j)) =>
                        format!("the coupling of columns {} and {} grows", name(i), name(j)),
                    None => "the parameters grow".to_owned(),
                }
            ),
            Self::LittleOverlap {
                overlap,
                effective_rows,
            } => format!(
                "the samples barely overlap: they share {:.1}% of their probability, and weighted \
                 by the ratio the denominator counts as {effective_rows:.1} rows, so the ratio is \
                 mostly extrapolated; drop the columns that tell the samples apart, or add rows",
                100.0 * overlap
            ),
            Self::StiffRatio { fits } => format!(
                "{fits} of the more flexible fits ran away under this generator, so the ratio may \
                 be too smooth; the logistic generator has no such limit"
            ),
            Self::NoSpread { column } => format!(
                "column {} is constant, so no finite estimate exists under this model; drop that \
                 column",
                name(column)
            ),
            Self::SingularCovariance { column, partner } => format!(
                "the covariance is singular: column {} is {}, so no finite estimate exists; drop \
                 that column or add rows, or for a Gaussian or non-negative model use a penalty",
                name(column),
                match partner {
                    Some(other) => format!("a linear function of column {}", name(other)),
                    None => "a linear function of the columns before it".to_owned(),
                }
            ),
            Self::NoDistribution { column } => format!(
                "the fit is no distribution: its density does not decay in a direction led by \
                 column {}; try the logarithms of skewed columns, another penalty, or another model",
                name(column)
            ),
            Self::DegenerateFolds {
                lacking,
                failed,
                folds,
            } => format!(
                "of {folds} folds, {lacking} lacked a level of some column when fitted, and \
                 {failed} could not be fitted and were left out"
            ),
            Self::SearchCutShort { penalty } => format!(
                "the search ended at the penalty {penalty:.4}, since the next weaker one gave no \
                 estimate; a search for an L1 penalty goes further if there is an L2 penalty too"
            ),
            Self::FewCells { column } => format!(
                "column {} has no more cells present than there are columns, so no finite \
                 estimate exists; drop that column, or use a penalty",
                name(column)
            ),
            Self::NeverTogether {
                columns: (i, j),
                pairs,
            } => format!(
                "no row has both column {} and column {}{}, so the data do not determine their \
                 coupling, which is taken as zero; if it is not, other edges are wrong too",
                name(i),
                name(j),
                in_all(*pairs)
            ),
            Self::DistantNoise {
                effective_rows,
                rows,
            } => format!(
                "the noise is far from the model: its {rows} rows count as {effective_rows:.1}, \
                 so the parameters and the normaliser are unreliable; use noise closer to the \
                 data, more of it, a stronger penalty, or a method that needs no noise"
            ),
            Self::UnreachedData { share } => format!(
                "{:.0}% of the data lie beyond the noise, so the parameters and the \
                 normaliser are unreliable; use noise closer to the data, more of it, a stronger \
                 penalty, or a method that needs no noise",
                100.0 * share
            ),
        }
    }
}

fn in_all(pairs: usize) -> String {
    match pairs {
        0 | 1 => String::new(),
        _ => format!(" ({pairs} pairs in all)"),
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_names(&[]))
    }
}
