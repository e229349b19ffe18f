//! The Potts model, for categorical tables and alignments.

pub(super) mod arrays;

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

impl Family for Potts {
    type Support = States;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Categorical,
        default_for: &[Kind::Binary, Kind::Categorical],
        takes_alignments: true,
        edges: Some("norms of the coupling blocks, less their average product"),
        // An edge is the norm of a block, which has no standard error.
        options: &["bootstrap", "predictability", "stability"],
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
        footprint.model + 8.0 * arrays::padded_len(&footprint.workload.domain.levels())
    }

    fn start(_: &Choices, variables: &Variables, _: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::zeros(&variables.states())?)
    }

    fn title(&self, variables: &Variables) -> String {
        format!("Potts model{}", of_sequences(variables))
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
        let [fields, couplings] = arrays::take(archive, &levels)?;
        Ok(Self::new(&levels, &fields, &couplings)?)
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
