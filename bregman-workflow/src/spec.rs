use bregman_io::alignment::{self, Alignment, AlignmentOptions};
use bregman_io::input::Input;
use bregman_io::options::Options;
use bregman_io::table::{self, Columns, Table, TableOptions};
use bregman_io::wording::quoted;
use bregman_io::{Kind, Message, Run, bad_input, ensure, message, options, require};

use crate::Result;
use crate::data::{Cells, Data};
use crate::families::ModelName;
use crate::methods::MethodName;
use crate::settings::{RuleName, Settings};

options! {
    /// What to fit, and by which estimator.
    pub struct Estimation: "Fitting" {
        /// The model family [default: chosen from the data]
        model: Option<ModelName> = ModelName::syntax("MODEL"),
        /// The estimator [default: the model's own, which for a network is pseudolikelihood or
        /// score-matching]
        method: Option<MethodName> = MethodName::syntax("METHOD"),
    }
}

/// What the user said. The default says nothing, and so leaves every choice to the data.
#[derive(Debug, Clone, Default)]
pub struct Spec {
    #[doc(hidden)]
    pub estimation: Estimation,
    #[doc(hidden)]
    pub settings: Settings,
    #[doc(hidden)]
    pub table: TableOptions,
    #[doc(hidden)]
    pub alignment: AlignmentOptions,
    /// Whether the front end will use nothing but the edges, which implies `edges_only`.
    #[doc(hidden)]
    pub discards_model: bool,
}

impl Spec {
    /// Leaves out what a process need not do that only computes the parts of one loop for another.
    #[doc(hidden)]
    pub fn only(&mut self, task: &str) {
        let settings = &mut self.settings;
        if task == crate::pipeline::REGRESSING {
            settings.nodewise.get_or_insert(RuleName::And);
        } else if task != "resampling" {
            settings.bootstrap = None;
        }
    }

    /// Refuses an option that the stated model or method would ignore. It needs no data.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let Estimation { model, method } = self.estimation;
        (method.into_iter()).try_for_each(|method| self.check_method(method))?;
        (model.into_iter()).try_for_each(|model| self.check_model(model))
    }

    pub(crate) fn check_method(&self, method: MethodName) -> Result<()> {
        let options = |method: MethodName| method.abilities().options;
        self.check_options(
            ("method", MethodName::ALL),
            options,
            method,
            method.to_string(),
        )
    }

    fn check_model(&self, model: ModelName) -> Result<()> {
        let options = |model: ModelName| model.abilities().options;
        self.check_options(
            ("model", ModelName::ALL),
            options,
            model,
            format!("the {model} model"),
        )
    }

    /// Refuses a given option that some rows of a table take, but not the `chosen` one.
    fn check_options<R: Copy + ToString>(
        &self,
        (kind, table): (&'static str, &[R]),
        options: impl Fn(R) -> &'static [&'static str],
        chosen: R,
        called: String,
    ) -> Result<()> {
        for option in self.settings.given() {
            let takers = table.iter().filter(|&&row| options(row).contains(&option));
            let takers = Vec::from_iter(takers.map(R::to_string));
            require!(
                takers.is_empty() || options(chosen).contains(&option),
                (Message::option(option)) " does not apply to {called}; it needs "
                (Message::setting(kind, takers.join(" or ")))
            );
        }
        Ok(())
    }

    /// Reads the data for the stated model, or else for the one that suits them.
    ///
    /// The sequences of an alignment are not yet weighed.
    pub(crate) fn read(
        &self,
        input: Input,
        run: &Run,
    ) -> Result<(ModelName, Data, Option<Alignment>)> {
        self.check()?;
        if alignment::is_alignment(&input) {
            let alignment = Alignment::read(input, &self.alignment, &self.table, run)?;
            let model = self.model_of_alignment()?;
            self.check_model(model)?;
            return Ok((model, Data::from_alignment(&alignment), Some(alignment)));
        }
        self.alignment.refuse_for_table()?;
        let table = table::read_input(input, &self.table, Columns::all(), run)?;
        let (model, data) = self.code(table, run)?;
        Ok((model, data, None))
    }

    /// The rows of a table for the stated model, or else for the one that suits them.
    pub(crate) fn code(&self, table: Table, run: &Run) -> Result<(ModelName, Data)> {
        let model = self.model_of(&table, run)?;
        self.check_model(model)?;
        require!(
            self.table.covariance.is_none() || model == ModelName::Gaussian,
            covariance " applies only to fitting a Gaussian model"
        );
        if model.is_network() && model.abilities().cells != Cells::Categorical {
            table.note_unknown_orders(run);
        }
        if table.has_normalised_weights() {
            run.warn(
                "the weights add up to 1, so penalties, noise and errors take the table for a \
                 single row; multiply them by the number of observations",
            );
        }
        let gaps = (self.table.missing, model.imputes());
        Ok((
            model,
            Data::from_table(table, model.abilities().cells, gaps, run)?,
        ))
    }

    fn model_of(&self, table: &Table, run: &Run) -> Result<ModelName> {
        if let Some(model) = self.estimation.model {
            return Ok(model);
        }
        let kind = table.shared_kind()?;
        let (source, name) = (table.source(), quoted(&table.names()[0]));
        ensure!(
            table.names().len() > 1,
            "{source} has the one variable {name}, and a network needs two; " delimiter
            " says what separates the cells, and a stated " model " fits it alone"
        );
        let Some(kind) = kind else {
            return Ok(ModelName::Mixed);
        };
        if kind == Kind::Categorical && !table.kinds()?.contains(&Kind::Categorical) {
            run.notice(message!(
                "{source}: the answers are fitted as categories; " model="ordinal"
                " takes them as ranks, and gives edges a sign"
            ));
        }
        let suits = |model: &ModelName| model.abilities().default_for.contains(&kind);
        let model = ModelName::ALL.iter().copied().find(suits);
        Ok(model.ok_or_else(|| bad_input!("no model takes all these columns; choose a " model))?)
    }

    fn model_of_alignment(&self) -> Result<ModelName> {
        let all = ModelName::ALL.iter().copied();
        let able = Vec::from_iter(all.filter(|model| model.abilities().takes_alignments));
        let stated = self.estimation.model.unwrap_or(able[0]);
        let names = Vec::from_iter(able.iter().map(ModelName::to_string)).join(" or ");
        require!(able.contains(&stated), "an alignment needs " model="{names}" ", not {stated}");
        Ok(stated)
    }
}
