//! Rows as the models take them, with what their columns mean.

use bregman_core::{Domain, Samples, Workload};
use bregman_estimators::Imputation;
use bregman_io::alignment::{self, Alignment, Sequences, Sites, Unseen};
use bregman_io::input::Input;
use bregman_io::table::{self, Columns, Dataset, Entry, Missing, RowLines, Table, TableOptions};
use bregman_io::{Kind, Run, Schema, ensure, message};
use serde::{Deserialize, Serialize};

use crate::Result;

/// What the cells of a family's rows may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cells {
    Binary,
    Categorical,
    /// Binary if every column is two-valued, and else categorical.
    Discrete,
    Real,
    NonNegative,
    /// Each column of its own kind.
    Mixed,
    /// The same, where every column is binary or ordinal.
    Ordinal,
}

impl Cells {
    pub const ALL: &[Self] = &[
        Self::Binary,
        Self::Categorical,
        Self::Discrete,
        Self::Mixed,
        Self::Ordinal,
        Self::Real,
        Self::NonNegative,
    ];
    pub const DISCRETE: &[Self] = Self::ALL.split_at(3).0;
    pub const WITH_STATES: &[Self] = Self::ALL.split_at(5).0;
    pub const UNMIXED: &[Self] = &[
        Self::Binary,
        Self::Categorical,
        Self::Discrete,
        Self::Real,
        Self::NonNegative,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Binary | Self::Categorical | Self::Discrete => "discrete columns",
            Self::Mixed | Self::Ordinal => "mixed columns",
            Self::Real => "real columns of either sign",
            Self::NonNegative => "real columns that are never negative",
        }
    }
}

/// A model's variables: the columns of a table, or the sites of an alignment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Variables {
    #[serde(rename = "variables")]
    pub schema: Schema,
    #[serde(rename = "alignment", default, skip_serializing_if = "Option::is_none")]
    pub sites: Option<Sites>,
}

impl Variables {
    pub fn names(&self) -> &[String] {
        self.schema.names()
    }

    /// The number of states of each discrete variable.
    pub fn states(&self) -> Vec<usize> {
        self.schema.all_levels().iter().map(Vec::len).collect()
    }

    /// A variable's number: its position from 1, or its residue's in a focus sequence.
    pub fn position(&self, variable: usize) -> usize {
        (self.sites.as_ref()).map_or(variable + 1, |sites| sites.position(variable))
    }

    /// Refuses a saved description that contradicts itself.
    pub fn check(&self) -> Result<()> {
        self.schema.check()?;
        Ok((self.sites.iter()).try_for_each(|sites| sites.check(&self.schema))?)
    }
}

/// How much of a table is missing.
#[derive(Debug, Clone, Copy)]
pub struct Gaps {
    pub cells: usize,
    pub rows: usize,
}

/// The rows to fit.
#[derive(Debug)]
pub struct Data {
    pub variables: Variables,
    /// Any gaps are marked as an [`Imputation`] takes them.
    pub samples: Samples,
    pub gaps: Option<Gaps>,
    /// Where the rows of a table lie in its file.
    pub lines: Option<RowLines>,
}

impl Data {
    /// The rows of a table. Those with gaps are kept if the model `imputes`, unless told otherwise.
    pub fn from_table(
        table: Table,
        cells: Cells,
        (missing, imputes): (Option<Missing>, bool),
        run: &Run,
    ) -> Result<Self> {
        let (lines, (schema, samples), gaps) = match cells {
            Cells::Discrete => {
                let binary =
                    (table.kinds()).is_ok_and(|all| all.iter().all(|&k| k == Kind::Binary));
                let cells = if binary {
                    Cells::Binary
                } else {
                    Cells::Categorical
                };
                return Self::from_table(table, cells, (missing, imputes), run);
            }
            Cells::Binary => {
                let (data, gaps) = usable(table.into_binary()?, (missing, imputes), run)?;
                (data.row_lines(), state_samples(data, gaps)?, gaps)
            }
            Cells::Categorical => {
                let (data, gaps) = usable(table.into_categorical()?, (missing, imputes), run)?;
                (
                    data.row_lines(),
                    state_samples(data.without_unused_levels(), gaps)?,
                    gaps,
                )
            }
            Cells::Mixed | Cells::Ordinal => {
                let data = table.into_mixed(cells == Cells::Ordinal, &run.memory)?;
                let (data, gaps) = usable(data, (missing, imputes), run)?;
                data.warn_of_far_cells(run);
                (data.row_lines(), data.into_mixed_samples(None)?, gaps)
            }
            Cells::Real | Cells::NonNegative => {
                let (data, gaps) = usable(table.into_real(&run.memory)?, (missing, imputes), run)?;
                data.warn_of_far_cells(run);
                (
                    data.row_lines(),
                    real_samples(data, cells == Cells::NonNegative)?,
                    gaps,
                )
            }
        };
        Ok(Self {
            variables: Variables {
                schema,
                sites: None,
            },
            samples,
            gaps,
            lines: Some(lines),
        })
    }

    /// The domain of the rows once their gaps are filled.
    pub fn domain(&self) -> Domain {
        match self.samples.domain() {
            Domain::Categorical(_) if self.gaps.is_some() => {
                Domain::Categorical(self.variables.states())
            }
            domain => domain.clone(),
        }
    }

    /// The bytes of the rows, with an allowance for the names of the variables and of sequences.
    pub fn bytes(&self) -> f64 {
        let records = (self.variables.sites.as_ref()).map_or(0, |_| self.samples.len());
        Workload::of(&self.samples).bytes()
            + 400.0 * self.samples.columns() as f64
            + 128.0 * records as f64
    }

    pub fn from_alignment(alignment: &Alignment) -> Self {
        Self {
            variables: Variables {
                schema: alignment.schema.clone(),
                sites: Some(alignment.sites.clone()),
            },
            samples: alignment.samples.clone(),
            gaps: None,
            lines: None,
        }
    }
}

/// The rows that are kept, and their gaps if they have any.
fn usable<T: Entry>(
    data: Dataset<T>,
    (missing, imputes): (Option<Missing>, bool),
    run: &Run,
) -> Result<(Dataset<T>, Option<Gaps>)> {
    let keeps = imputes && matches!(missing, None | Some(Missing::Impute));
    if !keeps || data.incomplete_rows().is_empty() {
        return Ok((data.complete(missing, run)?, None));
    }
    let data = data.informative(run)?;
    let (cells, rows) = (data.missing_cells(), data.incomplete_rows().len());
    Ok((data, (cells > 0).then_some(Gaps { cells, rows })))
}

fn state_samples(data: Dataset<u8>, gaps: Option<Gaps>) -> Result<(Schema, Samples)> {
    Ok(match gaps {
        Some(_) => data.into_samples_with_gaps()?,
        None => data.into_discrete_samples()?,
    })
}

pub fn real_samples(mut data: Dataset<f64>, non_negative: bool) -> Result<(Schema, Samples)> {
    if !data.incomplete_rows().is_empty() {
        let gaps = data.values.iter_mut().filter(|cell| cell.is_nan());
        gaps.for_each(|cell| *cell = Imputation::GAP);
    }
    if !non_negative {
        return Ok(data.into_samples(Samples::real)?);
    }
    if let Some(cell) = data.values.iter().position(|&value| value < 0.0) {
        let value = data.values[cell];
        let problem = message!(
            "{value} is negative, which the nonnegative model cannot take; shift the column, or fit "
            model="gaussian"
        );
        return Err((data.error_at(cell / data.columns(), cell % data.columns(), problem)).into());
    }
    Ok(data.into_samples(Samples::non_negative)?)
}

/// Rows in the variables of a model, and the line of the file that each came from.
#[derive(Debug)]
pub struct Observations {
    pub samples: Samples,
    pub lines: Vec<usize>,
    /// Empty unless the rows have names, as sequences do.
    pub names: Vec<String>,
    /// What the model cannot see of each sequence. Empty for a table.
    pub unseen: Vec<Option<Unseen>>,
    pub gaps: Option<Gaps>,
}

impl Observations {
    pub fn new(samples: Samples, lines: Vec<usize>) -> Self {
        let names = Vec::new();
        Self {
            samples,
            lines,
            names,
            unseen: Vec::new(),
            gaps: None,
        }
    }

    /// Reads the sequences or the columns that match `variables`, as rows of `domain`.
    pub fn read(
        input: Input,
        like: (&Variables, &Domain),
        options: &TableOptions,
        run: &Run,
    ) -> Result<Self> {
        Self::read_for(input, like, (options, false), run)
    }

    /// The same, but the rows with gaps are kept if the model `imputes`, unless told otherwise.
    pub fn read_for(
        input: Input,
        (variables, domain): (&Variables, &Domain),
        (options, imputes): (&TableOptions, bool),
        run: &Run,
    ) -> Result<Self> {
        let Variables { schema, sites } = variables;
        if alignment::is_alignment(&input) {
            let name = input.name();
            ensure!(
                sites.is_some(),
                "{name} is an alignment, but the model is of a table"
            );
        }
        if let Some(sites) = sites.as_ref().filter(|_| alignment::is_alignment(&input)) {
            let sequences = Sequences::read(input, sites, options, run)?;
            let records = sequences.records.into_iter();
            let (lines, names) = records.map(|record| (record.line, record.name)).unzip();
            return Ok(Self {
                samples: sequences.samples,
                lines,
                names,
                unseen: sequences.unseen,
                gaps: None,
            });
        }
        let table = table::read_input(input, options, Columns::matching(schema), run)?;
        let handling = (options.missing, imputes);
        let (lines, (_, samples), gaps) = if let Domain::Mixed(variables) = domain {
            let (data, gaps) = usable(table.into_mixed_like(schema, &run.memory)?, handling, run)?;
            (
                data.lines(),
                data.into_mixed_samples(Some(variables))?,
                gaps,
            )
        } else if schema.is_discrete() {
            let (data, gaps) = usable(table.into_states(schema.all_levels())?, handling, run)?;
            (data.lines(), state_samples(data, gaps)?, gaps)
        } else {
            let (data, gaps) = usable(table.into_real(&run.memory)?, handling, run)?;
            let non_negative = matches!(domain, Domain::NonNegative(_));
            (data.lines(), real_samples(data, non_negative)?, gaps)
        };
        Ok(Self {
            gaps,
            ..Self::new(samples, lines)
        })
    }
}
