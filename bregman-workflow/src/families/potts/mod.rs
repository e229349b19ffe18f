//! The Potts model, for categorical tables and alignments.

pub(super) mod arrays;
pub(super) mod edges_only;

use bregman_core::kernel::pairs;
use bregman_core::{Footprint, Samples, Workload};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::wording::quoted;
use bregman_io::{Kind, Run, ensure};
use bregman_models::Potts;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, Usual};
use super::imputer::Imputer;
use super::states::States;
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::{Edge, NORM, Network};
use crate::methods::MethodName;
use crate::plot::Figure;
use crate::settings::{Choices, Penalty, Settings};

/// An alignment's penalties: on the couplings for each other site, and on the fields.
const L2_PER_SITE: f64 = 0.2;
pub(super) const FIELD_L2: f64 = 0.01;
/// The sites of a long alignment.
const LONG: usize = 100;
/// A contact map shows this many pairs for each site.
const CONTACTS_PER_SITE: usize = 3;

/// What a model's title says of its alignment, if it has one.
pub(super) fn of_sequences(variables: &Variables) -> String {
    let Some(sites) = &variables.sites else {
        return String::new();
    };
    let focus = sites
        .focus()
        .map(|name| format!(", focused on {}", quoted(name)));
    format!(
        " of {} sequences{}",
        sites.alphabet,
        focus.unwrap_or_default()
    )
}

pub(super) fn title(variables: &Variables) -> String {
    format!("Potts model{}", of_sequences(variables))
}

/// The relative tolerance of a fit to an alignment, if it is long and its penalty near the usual.
///
/// The loss is a sum over the sites, so on a long alignment the tolerance of the gradient asks for
/// nine digits of it, at twice the passes that five take.
pub(crate) fn usual_rel_tol(settings: &Settings, variables: &Variables) -> Option<f64> {
    let sites = variables.schema.len();
    let is_strong = |l2: Penalty| l2.or_zero() >= 0.5 * L2_PER_SITE * sites as f64;
    let is_usual =
        settings.tol.is_none() && settings.l1.is_none() && settings.l2.is_none_or(is_strong);
    (variables.sites.is_some() && sites >= LONG && is_usual).then_some(1e-5)
}

impl Family for Potts {
    type Support = States;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Categorical,
        default_for: &[Kind::Binary, Kind::Categorical],
        takes_alignments: true,
        edges: Some("norms of the coupling blocks, less their average product"),
        // An edge is the norm of a block, which has no standard error.
        options: &[
            "nodewise",
            "edges_only",
            "single_precision",
            "bootstrap",
            "predictability",
            "stability",
        ],
    };

    const IMPUTER: Option<Imputer<Self>> = Some(Imputer::NEW);

    fn usual(_: &Settings, Data { variables, .. }: &Data) -> Usual {
        let (l2, field_l2) = match variables.sites {
            Some(_) => (
                Penalty::Fixed(L2_PER_SITE * (variables.schema.len() - 1) as f64),
                FIELD_L2,
            ),
            None => (Penalty::Auto, 0.0),
        };
        Usual {
            method: MethodName::Pseudolikelihood,
            l2,
            field_l2,
        }
    }

    fn footprint(_: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload)
    }

    fn saving_memory(footprint: &Footprint) -> f64 {
        footprint.model
    }

    fn start(_: &Choices, variables: &Variables, _: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::zeros(&variables.states())?)
    }

    fn title(&self, variables: &Variables) -> String {
        title(variables)
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        arrays::add(
            self.levels(),
            [self.fields(), self.couplings()],
            &mut arrays,
        );
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        ensure!(
            variables.schema.is_discrete(),
            "meta.json gives the variables no levels"
        );
        let levels = variables.states();
        arrays::take(archive, &levels, || Ok(Self::zeros(&levels)?))
    }

    fn network(&self, variables: &Variables) -> Network {
        let n = self.sites();
        let scores =
            self.coupling_scores(variables.sites.as_ref().and_then(|it| it.alphabet.gap()));
        let coupled = pairs::all(n).filter(|&(i, j)| scores.norms[i * n + j] > 0.0);
        let edges = coupled.map(|(i, j)| Edge::scored(i, j, scores.corrected[i * n + j]));
        let mut network = Network::new(n, edges.collect());
        let norms = pairs::all(n).map(|(i, j)| scores.norms[i * n + j]);
        network.add(NORM, Some("norm"), norms.collect());
        if variables.sites.is_none() {
            network.nominal = vec![true; n];
        }
        network
    }

    fn plot(mut figure: Figure<'_>, variables: &Variables) -> String {
        if variables.sites.is_none() {
            figure.quantity = "norms of the coupling blocks";
            return figure.svg();
        }
        figure.links.retain(|link| link.weight > 0.0);
        figure.links.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        (figure.links).truncate(CONTACTS_PER_SITE * variables.schema.len());
        figure.quantity = "contact score, for the best pairs";
        figure.heat_map()
    }
}
