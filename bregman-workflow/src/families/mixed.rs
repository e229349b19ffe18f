//! The mixed model, and the ordinal one as a case of it.

use bregman_core::kernel::pairs;
use bregman_core::{Domain, Footprint, Model, Network as _, Samples, Variable, Workload};
use bregman_estimators::{Estimator, Mismatch, Pseudolikelihood, Statistic, held_out};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Run, ensure};
use bregman_models::{Draws, LogNormalizer, Mixed, Potts, Term};
use serde_json::{Map, Value};

use super::chains::Chains;
use super::family::{
    Abilities, Evaluation, Family, RowScore, Support, TestEdges, Usual, test_edges,
};
use super::imputer::Imputer;
use super::states::States;
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::{MethodName, Setup, nce};
use crate::settings::{Choices, Penalty, Settings};

fn variables(model: &Mixed) -> Vec<Variable> {
    match model.domain() {
        Domain::Mixed(variables) => variables,
        _ => Vec::new(),
    }
}

/// The entries in a row of the arrays `fields` and `statistics`. A real column has two.
fn row_length(variables: &[Variable]) -> usize {
    variables.iter().fold(2, |most, it| most.max(it.states()))
}

impl Family for Mixed {
    type Support = Factored;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Mixed,
        default_for: &[],
        takes_alignments: false,
        edges: Some("standardised couplings, which are near partial correlations"),
        options: &["bootstrap", "errors", "predictability", "stability"],
    };

    const IMPUTER: Option<Imputer<Self>> = Some(Imputer::NEW);
    const TEST_EDGES: Option<TestEdges<Self>> = Some(test_edges);

    fn usual(_: &Settings, _: &Data) -> Usual {
        Usual {
            method: MethodName::Pseudolikelihood,
            l2: Penalty::Auto,
            field_l2: 0.0,
        }
    }

    fn footprint(_: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload)
    }

    fn start(_: &Choices, _: &Variables, rows: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::for_data(rows)?)
    }

    fn title(&self, _: &Variables) -> String {
        let is_ordinal = variables(self)
            .iter()
            .all(|it| matches!(it, Variable::Ordinal(_)));
        format!("{} network", if is_ordinal { "ordinal" } else { "mixed" })
    }

    fn arrays(&self) -> Arrays<'_> {
        let variables = variables(self);
        let (d, q) = (variables.len(), row_length(&variables));
        let (mut fields, mut statistics) = (Vec::new(), Vec::new());
        let push =
            |array: &mut Vec<f64>, row: &[f64]| array.extend(row.iter().chain(&[0.0; 256]).take(q));
        for term in self.terms() {
            match term {
                Term::Real {
                    centre,
                    scale,
                    linear,
                    precision,
                } => {
                    push(&mut fields, &[linear, precision]);
                    push(&mut statistics, &[centre, scale]);
                }
                Term::States {
                    fields: own,
                    statistics: scores,
                    ..
                } => {
                    push(&mut fields, &own);
                    scores
                        .chunks(own.len())
                        .for_each(|row| push(&mut statistics, row));
                }
            }
        }
        let (m, mut arrays) = (statistics.len() / q, Arrays::default());
        arrays.add(
            "states",
            &[d],
            Vec::from_iter(variables.iter().map(|it| it.states() as f64)),
        );
        arrays.add("fields", &[d, q], fields);
        arrays.add("statistics", &[m, q], statistics);
        arrays.add("couplings", &[m, m], self.couplings());
        arrays.add("weights", &[d, d], self.edge_weights());
        arrays
    }

    fn load(
        archive: &mut Archive,
        Variables { schema, .. }: &Variables,
        _: &Map<String, Value>,
    ) -> Result<Self> {
        let (d, mut variables) = (schema.len(), Vec::new());
        for (column, states) in archive.take("states", &[d])?.into_iter().enumerate() {
            let variable = schema.variable(column, (states as usize).clamp(1, 256));
            ensure!(
                variable.states() as f64 == states,
                "the array states disagrees with meta.json"
            );
            variables.push(variable);
        }
        let width = |it: &Variable| if it.is_ordered() { 1 } else { it.states() - 1 };
        let (m, q) = (variables.iter().map(width).sum(), row_length(&variables));
        let (fields, statistics) = (
            archive.take("fields", &[d, q])?,
            archive.take("statistics", &[m, q])?,
        );
        let mut rows = statistics.chunks(q);
        let term = |(&variable, own): (&Variable, &[f64])| {
            let (states, rows) = (variable.states(), rows.by_ref().take(width(&variable)));
            let statistics = Vec::from_iter(
                rows.flat_map(|row| &row[..if states == 0 { 2 } else { states }])
                    .copied(),
            );
            match variable {
                Variable::Real => Term::Real {
                    centre: statistics[0],
                    scale: statistics[1],
                    linear: own[0],
                    precision: own[1],
                },
                _ => Term::States {
                    variable,
                    fields: own[..states].to_vec(),
                    statistics,
                },
            }
        };
        let terms = variables.iter().zip(fields.chunks(q)).map(term).collect();
        // The weights follow from the other arrays, and are stored for the file's readers.
        archive.take_optional("weights", &[d, d])?;
        Ok(Self::new(terms, &archive.take("couplings", &[m, m])?)?)
    }

    fn network(&self, _: &Variables) -> Network {
        let mut network = Network::from_matrix(&self.edge_weights());
        let nominal = Vec::from_iter(variables(self).iter().map(|it| !it.is_ordered()));
        if nominal.contains(&true) {
            let sign = |((i, j), weight): ((usize, usize), f64)| {
                if nominal[i] || nominal[j] {
                    f64::NAN
                } else {
                    weight.signum()
                }
            };
            let signs = pairs::all(nominal.len()).zip(network.weights()).map(sign);
            network.add("sign", None, signs.collect());
            network.nominal = nominal;
        }
        network
    }
}

/// Draws, normalisers and the check are those of the Potts model that is left of the states.
pub struct Factored;

/// The memory of that Potts model.
fn of_states(workload: &Workload) -> Footprint {
    let mut states = workload.clone();
    let levels = (0..workload.domain.columns()).map(|column| workload.domain.states(column).max(1));
    states.domain = Domain::Categorical(levels.collect());
    Potts::footprint(&states)
}

/// Gives `work` the model of the states, and chains that start where the mixed ones would.
fn with_states<T>(
    model: &Mixed,
    chains: Chains,
    work: impl FnOnce(&bregman_models::Factored, Chains) -> Result<T>,
) -> Result<T> {
    let factored = model.factored()?;
    let starts = chains
        .starts
        .map(|rows| factored.states(rows))
        .transpose()?;
    work(
        &factored,
        Chains {
            starts: starts.as_ref(),
            ..chains
        },
    )
}

impl Support<Mixed> for Factored {
    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<Mixed>> {
        match method {
            MethodName::Nce => nce::estimator(setup),
            _ => Ok(Estimator::new(Pseudolikelihood)),
        }
    }

    fn loss(model: &Mixed, rows: &Samples, _: &Evaluation) -> Result<(f64, &'static str)> {
        let loss = -rows.mean(&held_out::mixed_pseudolikelihood(model, rows)?)?;
        ensure!(
            loss.is_finite(),
            "some row is so far from the model that its density overflows; check the data's units"
        );
        Ok((loss, "negative log pseudolikelihood"))
    }

    fn loss_memory(footprint: &Footprint) -> f64 {
        footprint.log_densities()
    }

    fn draw_memory(
        model: &Mixed,
        size: &Footprint,
        rows: usize,
        temperature: f64,
        chains: Chains,
    ) -> f64 {
        let states = of_states(&size.workload);
        let drawing = States::<false>::memory_on(&states, rows, temperature, chains);
        2.0 * states.model
            + size.inspection
            + drawing
            + Workload::new(model.domain(), rows, 1).bytes()
    }

    fn row_score(_: &Mixed) -> RowScore<Mixed> {
        ("log pseudolikelihood", |model, rows| {
            Ok(held_out::mixed_pseudolikelihood(model, rows)?)
        })
    }

    fn draw(model: &Mixed, rows: usize, temperature: f64, chains: Chains) -> Result<Draws> {
        with_states(&model.tempered(temperature)?, chains, |factored, chains| {
            let mut draws = States::<false>::draw(factored.potts(), rows, 1.0, chains)?;
            draws.samples = factored.complete(&draws.samples, chains.run.seed)?;
            Ok(draws)
        })
    }

    fn normalizer(model: &Mixed, chains: Chains) -> Result<Option<LogNormalizer>> {
        match model.improper_column() {
            Some(_) => Ok(None),
            None => with_states(model, chains, |it, chains| {
                States::<false>::normalizer(it.potts(), chains)
            }),
        }
    }

    fn mismatch(model: &Mixed, rows: &Samples, run: &Run) -> Result<Option<Mismatch>> {
        if !rows.domain().has_states() {
            return Ok(None);
        }
        let factored = model.factored()?;
        let mut found = States::<false>::mismatch(factored.potts(), &factored.states(rows)?, run)?;
        if let Some(Statistic::Mean { column } | Statistic::Share { column, .. }) =
            found.as_mut().map(|it| &mut it.statistic)
        {
            *column = factored.columns()[*column];
        }
        Ok(found)
    }

    fn mismatch_memory(footprint: &Footprint) -> f64 {
        let states = of_states(&footprint.workload);
        let chains = <States<false> as Support<Potts>>::mismatch_memory(&states);
        2.0 * states.model + states.workload.bytes() + footprint.inspection + chains
    }
}
