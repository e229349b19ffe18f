//! Products of experts.

use bregman_core::{Differentiable, Footprint, Samples, Workload};
use bregman_estimators::{Estimator, Fit, Likelihood, Solver};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::wording::count;
use bregman_io::{Run, bad_input, require};
use bregman_models::{Expert, Experts, Gaussian};
use bregman_scores::Score;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, RowScore, Usual, log_likelihood};
use super::reals::{self, Reals};
use super::{boosting, quadratic};
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::{MethodName, Setup};
use crate::report::FitReport;
use crate::settings::{Choices, ExpertName, Penalty, Settings};

fn kind(name: ExpertName) -> Expert {
    match name {
        ExpertName::Laplace => Expert::Laplace,
        ExpertName::Logcosh => Expert::LogCosh,
        ExpertName::Student => Expert::Student,
        ExpertName::Softplus => Expert::Softplus,
    }
}

impl Family for Experts {
    type Support = Reals;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Real,
        default_for: &[],
        takes_alignments: false,
        edges: None,
        options: &["experts", "expert", "gaussian_term", "boost", "sigma"],
    };

    fn usual(settings: &Settings, Data { variables, .. }: &Data) -> Usual {
        let is_exact = settings
            .experts
            .is_none_or(|count| count == variables.schema.len())
            && !settings.gaussian_term
            && settings.expert != Some(ExpertName::Softplus);
        let method = if is_exact {
            MethodName::Likelihood
        } else {
            MethodName::Nce
        };
        Usual {
            method: reals::implied_method(settings).unwrap_or(method),
            l2: Penalty::NONE,
            field_l2: 0.0,
        }
    }

    fn footprint(choices: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload, choices.experts, choices.gaussian_term)
    }

    fn start(choices: &Choices, variables: &Variables, _: &Samples, run: &Run) -> Result<Self> {
        let d = variables.schema.len();
        let (experts, columns) = (count(choices.experts, "expert"), count(d, "column"));
        require!(
            choices.experts >= d || choices.gaussian_term,
            "{experts} cannot make a distribution on {columns}; use at least {d}, or add " gaussian_term
        );
        let start = Self::random(kind(choices.expert), d, choices.experts, run.seed)?;
        Ok(match choices.gaussian_term {
            true => start.with_gaussian(&Gaussian::standard(d)?)?,
            false => start,
        })
    }

    fn usual_estimator(_: MethodName, setup: &mut Setup) -> Result<Option<Estimator<Self>>> {
        let (choices, d) = (setup.choices, setup.rows.columns());
        if choices.experts == d && !choices.gaussian_term {
            return Ok(None);
        }
        let closest = match kind(choices.expert) {
            Expert::Softplus => return reals::against_wide_mixture(setup).map(Some),
            Expert::Laplace => Expert::LogCosh,
            smooth => smooth,
        };
        let estimator = Estimator::new(Likelihood::new())
            .solver(Solver::new().tolerance(1e-3).monitor(setup.run.monitor()));
        let fit = estimator.fit(Self::random(closest, d, d, setup.run.seed)?, setup.rows)?;
        Ok(Some(
            match fit.model().sources().filter(|_| fit.converged()) {
                Some(sources) => {
                    reals::stand_in_for_likelihood(sources, "one expert a column", setup)
                }
                None => reals::against_wide_mixture(setup)?,
            },
        ))
    }

    fn own_fit(&self, setup: &mut Setup) -> Result<Option<(Fit<Self>, FitReport)>> {
        let step = setup.choices.boost;
        step.map(|step| boosting::fit(self.clone(), step, setup))
            .transpose()
    }

    fn own_memory(choices: &Choices, workload: &Workload) -> Option<f64> {
        let footprint = |experts| Self::footprint(workload, experts, choices.gaussian_term);
        Some(boosting::memory(choices.boost?, choices, footprint))
    }

    fn title(&self, _: &Variables) -> String {
        let term = self.gaussian().map_or("", |_| " and a Gaussian term");
        format!("product of {}{term}", count(self.count(), "expert"))
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        arrays.add("filters", &[self.count(), self.columns()], self.filters());
        if let Some(biases) = self.biases() {
            arrays.add("biases", &[self.count()], biases);
        }
        if let Some(term) = self.gaussian() {
            quadratic::add_form(&term, &mut arrays);
        }
        reals::add_scaling(&self.scaling(), &mut arrays);
        arrays
    }

    fn load(
        archive: &mut Archive,
        variables: &Variables,
        options: &Map<String, Value>,
    ) -> Result<Self> {
        let name = serde_json::from_value(options.get("expert").cloned().unwrap_or_default());
        let name = name.map_err(|_| bad_input!("meta.json does not name the kind of expert"))?;
        let scaling = reals::take_scaling(archive, variables)?;
        let (d, experts) = (variables.schema.len(), archive.rows("filters"));
        let mut model = Self::new(kind(name), d, &archive.take("filters", &[experts, d])?)?;
        if let Some(biases) = archive.take_optional("biases", &[experts])? {
            model = model.with_biases(&biases)?;
        }
        model = model.with_scaling(scaling.clone())?;
        if archive.shape("precision").is_some() || archive.shape("linear").is_some() {
            model = model.with_gaussian(&quadratic::take_form(scaling, archive)?)?;
        }
        Ok(model)
    }

    fn network(&self, _: &Variables) -> Network {
        Network::default()
    }

    fn row_score(&self) -> RowScore<Self> {
        log_likelihood()
    }

    fn score(&self) -> Option<&dyn Score> {
        Some(self)
    }
}
