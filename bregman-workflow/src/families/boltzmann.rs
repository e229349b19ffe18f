//! The Boltzmann machine, for two-valued columns.

use bregman_core::{Model, Samples};
use bregman_estimators::{EdgeTests, Estimator, Fit};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Kind, Run, ensure};
use bregman_models::Boltzmann;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, Footprint, Usual};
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
        options: &["nodewise", "bootstrap", "errors"],
    };

    const IMPUTER: Option<Imputer<Self>> = Some(Imputer::NEW);

    fn usual(_: &Settings, _: &Variables) -> Usual {
        Usual {
            method: MethodName::Pseudolikelihood,
            l2: Penalty::Auto,
            field_l2: 0.0,
        }
    }

    fn footprint(_: MethodName, _: &Choices, data: &Data) -> Footprint {
        let (rows, n) = (data.samples.len() as f64, data.samples.columns() as f64);
        // The solver's history, the preconditioner, and a gradient for each thread.
        let matrices = 12.0 + 2.0 * rayon::current_num_threads() as f64;
        Footprint {
            parameters: n * (n + 1.0) / 2.0,
            // Each row has a weight, and a place in the search for equal rows.
            bytes: 8.0 * matrices * n * n + rows * (n + 80.0),
        }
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
        arrays.add("couplings", &[n, n], self.couplings());
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        let n = variables.schema.len();
        ensure!(
            variables.schema.is_binary(),
            "meta.json does not give each variable two levels"
        );
        let fields = archive.take("fields", &[n])?;
        Ok(Self::new(&fields, &archive.take("couplings", &[n, n])?)?)
    }

    fn test_edges(
        estimator: &Estimator<Self>,
        fit: &Fit<Self>,
        rows: &Samples,
    ) -> Result<EdgeTests> {
        Ok(estimator.test_edges(fit, rows)?)
    }

    fn network(&self, _: &Variables) -> Network {
        let n = self.sites();
        Network::from_pairs(n, self.parameters()[n..].iter().copied())
    }
}
