use bregman_core::Samples;
use bregman_estimators::{Estimator, Imputation};
use bregman_io::{Run, require};
use serde_json::{Map, Value};

use crate::Result;
use crate::data::{Cells, Data};
use crate::families::{Family, ModelName, Support, Usual, Visitor, implied_method, usual_rel_tol};
use crate::methods::{MethodName, Setup, noise};
use crate::settings::{Choices, Defaults, Penalty};
use crate::spec::Spec;

/// Every choice of a fit. It is made once, before any work, and is what a result file records.
#[derive(Debug, Clone)]
pub struct Plan {
    pub model: ModelName,
    pub method: MethodName,
    /// Whether no option names or tunes the method, so that a family may use its usual estimator.
    is_usual: bool,
    pub choices: Choices,
    /// Whether the fitted model is compared with its data.
    pub is_checked: bool,
    /// Whether the user asked for no method, sparsity or inference.
    may_change_method: bool,
    /// Each variable's group, or nothing.
    pub groups: Vec<String>,
    /// The most pairs that each site keeps, in a fit by ranges of sites.
    pub pairs_each: usize,
    /// The options that chose and weighed the rows.
    reading: Map<String, Value>,
}

struct AskUsual<'a>(&'a Spec, &'a Data);

impl Visitor for AskUsual<'_> {
    type Output = Usual;

    fn visit<M: Family>(self) -> Usual {
        M::usual(&self.0.settings, self.1)
    }
}

impl Plan {
    /// Fills in what `spec` leaves open, and refuses options that do not go together.
    pub fn resolve(spec: &Spec, model: ModelName, data: &Data) -> Result<Self> {
        let usual = model.accept(AskUsual(spec, data));
        let method = spec.estimation.method.unwrap_or(usual.method);
        spec.check_method(method)?;
        let suitable = Self::methods_for(model);
        let names = Vec::from_iter(suitable.iter().map(MethodName::to_string)).join(" or ");
        let needs = || match model.abilities().cells {
            Cells::Mixed | Cells::Ordinal => "whose columns may be of several kinds".to_owned(),
            _ => format!("as it needs {}", method.abilities().cells[0].description()),
        };
        let reason = model.excludes(method).map_or_else(needs, String::from);
        require!(
            suitable.contains(&method),
            "{method} does not suit the {model} model, {reason}; use " method="{names}"
        );
        let defaults = Defaults {
            generator: (method.abilities().generator)(),
            nu: noise::usual_nu(spec.settings.noise, data),
            l2: usual.l2,
            field_l2: usual.field_l2,
            gamma: match (model, method) {
                (ModelName::Gaussian, MethodName::Likelihood) => 0.5,
                _ => 0.25,
            },
            columns: data.variables.schema.len(),
            rel_tol: usual_rel_tol(&spec.settings, &data.variables)
                .filter(|_| (model, method) == (ModelName::Potts, MethodName::Pseudolikelihood)),
        };
        let mut choices = Choices::new(&spec.settings, defaults)?;
        choices.edges_only |= spec.discards_model;
        let nodewise_by = |penalty| choices.nodewise.is_some() && choices.l1 == Some(penalty);
        require!(
            !nodewise_by(Penalty::Ebic) || method == MethodName::Pseudolikelihood,
            nodewise " with " l1="ebic" " needs the deviance of pseudolikelihood; use " l1="cv"
        );
        let mut reading = Map::from_iter(spec.table.selection());
        if data.variables.sites.is_some() {
            reading.extend(spec.alignment.selection());
            reading.extend(
                (spec.table.missing.is_none()).then(|| ("missing".into(), "impute".into())),
            );
        }
        reading.extend(data.gaps.map(|_| ("missing".into(), "impute".into())));
        let asks_more = choices.is_sparse()
            || choices.errors
            || choices.nodewise.is_some()
            || choices.bootstrap.or(choices.stability).is_some();
        require!(
            data.variables.sites.is_none() || !(choices.predictability || choices.stability.is_some()),
            predictability " and " stability " apply to tables, and the data is an alignment"
        );
        Ok(Self {
            model,
            method,
            is_checked: data.variables.sites.is_none() && !choices.no_check,
            may_change_method: spec.estimation.method.is_none() && !asks_more,
            is_usual: spec
                .estimation
                .method
                .or(implied_method(&spec.settings))
                .is_none(),
            choices,
            groups: Vec::new(),
            pairs_each: usize::MAX,
            reading,
        })
    }

    /// Whether a Potts model is fitted a range of sites at a time.
    pub fn is_by_ranges(&self) -> bool {
        self.model == ModelName::Potts && self.choices.nodewise.is_some()
    }

    /// The plan to follow if this one's model is grossly unlike its data.
    pub fn fallback(&self) -> Option<Self> {
        let method = match self.model.abilities().cells {
            Cells::Mixed | Cells::Ordinal => MethodName::Nce,
            _ => MethodName::Likelihood,
        };
        let differs = self.method != method && Self::methods_for(self.model).contains(&method);
        (self.may_change_method && differs && !self.is_by_ranges()).then(|| Self {
            method,
            ..self.clone()
        })
    }

    /// The methods that can fit a family.
    pub fn methods_for(model: ModelName) -> Vec<MethodName> {
        let suits = |&method: &MethodName| {
            let cells = method.abilities().cells;
            cells.contains(&model.abilities().cells) && model.excludes(method).is_none()
        };
        MethodName::ALL.iter().copied().filter(suits).collect()
    }

    /// The options that apply, defaults included, with what the data gave those left to them.
    pub fn recorded(&self, found: Map<String, Value>) -> Result<Map<String, Value>> {
        let mut options = Map::from_iter([("method".into(), self.method.to_string().into())]);
        options.extend(serde_json::from_value::<Map<_, _>>(serde_json::to_value(
            &self.choices,
        )?)?);
        options.extend(found);
        options.retain(|name, value| self.uses(name) && !value.is_null() && *value != false);
        if !self.is_by_ranges() {
            options.shift_remove("edges_only");
        }
        options.extend(self.reading.clone());
        Ok(options)
    }

    fn uses(&self, option: &str) -> bool {
        let by_model = |model: &ModelName| model.abilities().options.contains(&option);
        let by_method = |method: &MethodName| method.abilities().options.contains(&option);
        (by_model(&self.model) || !ModelName::ALL.iter().any(by_model))
            && (by_method(&self.method) || !MethodName::ALL.iter().any(by_method))
            && self.choices.uses(option)
    }

    /// What the method is built from, given complete rows.
    pub fn setup<'a>(&'a self, rows: &'a Samples, names: &'a [String], run: &'a Run) -> Setup<'a> {
        Setup {
            abilities: self.method.abilities(),
            choices: &self.choices,
            rows,
            names,
            run,
            found: Map::new(),
            sizing: false,
            auto_l2: None,
        }
    }

    /// How gaps are filled.
    pub fn imputation(&self) -> Imputation {
        Imputation::new().by_moments((self.method.abilities().by_moments)(&self.choices))
    }

    /// The method's estimator, without its penalty on couplings or its solver.
    pub fn estimator<M: Family>(&self, setup: &mut Setup) -> Result<Estimator<M>> {
        let usual = (self.is_usual).then(|| M::usual_estimator(self.method, setup));
        let usual = usual.transpose()?;
        let estimator = match usual.flatten() {
            Some(usual) => usual,
            None => M::Support::estimator(self.method, setup)?,
        };
        Ok(estimator
            .field_l2(self.choices.field_l2)
            .seed(setup.run.seed))
    }
}
