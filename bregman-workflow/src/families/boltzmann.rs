//! The Boltzmann machine, for two-valued columns.

use bregman_core::kernel::pairs;
use bregman_core::{Footprint, Model, Samples, Workload};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Kind, Run, ensure};
use bregman_models::Boltzmann;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, TestEdges, Usual, test_edges};
use super::imputer::Imputer;
use super::states::States;
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::MethodName;
use crate::settings::{Choices, Penalty, Settings};

impl Family for Boltzmann {
    type Support = States;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Binary,
        default_for: &[Kind::Binary],
        takes_alignments: false,
        edges: Some("log odds ratios, given the other variables"),
        options: &[
            "nodewise",
            "single_precision",
            "bootstrap",
            "errors",
            "predictability",
            "stability",
        ],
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

    fn saving_memory(footprint: &Footprint) -> f64 {
        footprint.model + footprint.cache
    }

    fn start(_: &Choices, variables: &Variables, _: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::zeros(variables.schema.len())?)
    }

    fn title(&self, _: &Variables) -> String {
        "Boltzmann machine".into()
    }

    fn arrays(&self) -> Arrays<'_> {
        let (n, mut arrays) = (self.sites(), Arrays::default());
        arrays.add("fields", &[n], self.fields());
        arrays.add_pieces("couplings", &[n, n], move |emit| {
            let row =
                |i| Vec::from_iter((0..n).map(|j| pairs::get(n, &self.parameters()[n..], i, j)));
            (0..n).try_for_each(|i| emit(&row(i)))
        });
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        let n = variables.schema.len();
        ensure!(
            variables.schema.is_binary(),
            "meta.json does not give each variable two levels"
        );
        let fields = archive.take("fields", &[n])?;
        let mut matrix = archive.open_array("couplings", &[n, n], pairs::count(n))?;
        let (mut model, mut row, mut is_symmetric) = (Self::zeros(n)?, vec![0.0; n], true);
        let (first, couplings) = model.parameters_mut().split_at_mut(n);
        first.copy_from_slice(&fields);
        for i in 0..n {
            matrix.read(&mut row)?;
            is_symmetric &= (0..=i).all(|j| row[j] == pairs::get(n, couplings, i, j));
            couplings[pairs::index(n, i, i + 1)..][..n - i - 1].copy_from_slice(&row[i + 1..]);
        }
        matrix.finish()?;
        ensure!(
            is_symmetric,
            "the couplings are not symmetric with a zero diagonal"
        );
        Ok(model)
    }

    fn network(&self, _: &Variables) -> Network {
        let n = self.sites();
        Network::from_pairs(n, self.parameters()[n..].iter().copied())
    }
}
