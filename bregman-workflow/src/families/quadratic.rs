//! The Gaussian model, and the same form on non-negative columns.

use bregman_core::{Differentiable, Footprint, Samples, Scaling, Workload};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Kind, Run};
use bregman_models::{Gaussian, NonNegative, Quadratic};
use bregman_scores::Score;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, RowScore, TestEdges, Usual, log_likelihood, test_edges};
use super::imputer::Imputer;
use super::reals::{self, Reals};
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::MethodName;
use crate::settings::{Choices, Penalty, Settings};

const USUAL: Usual = Usual {
    method: MethodName::ScoreMatching,
    l2: Penalty::NONE,
    field_l2: 0.0,
};

impl Family for Gaussian {
    type Support = Reals;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Real,
        default_for: &[Kind::Real],
        takes_alignments: false,
        edges: Some("partial correlations"),
        options: &[
            "bootstrap",
            "errors",
            "predictability",
            "stability",
            "sigma",
        ],
    };

    const IMPUTER: Option<Imputer<Self>> = Some(Imputer::NEW);
    const TEST_EDGES: Option<TestEdges<Self>> = Some(test_edges);

    fn usual(_: &Settings, _: &Data) -> Usual {
        USUAL
    }

    fn footprint(_: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload)
    }

    fn start(_: &Choices, variables: &Variables, _: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::standard(variables.schema.len())?)
    }

    fn title(&self, _: &Variables) -> String {
        "Gaussian".into()
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        // A failed fit may be no distribution, and then it has no mean.
        if let Ok(mean) = self.mean() {
            arrays.add("mean", &[self.columns()], mean);
        }
        add_form(self, &mut arrays);
        reals::add_scaling(&self.scaling(), &mut arrays);
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        // The mean follows from the other arrays, and is stored for the file's readers.
        archive.take_optional("mean", &[variables.schema.len()])?;
        take_form(reals::take_scaling(archive, variables)?, archive)
    }

    fn network(&self, _: &Variables) -> Network {
        Network::from_matrix(&self.partial_correlations())
    }

    fn row_score(&self) -> RowScore<Self> {
        log_likelihood()
    }

    fn score(&self) -> Option<&dyn Score> {
        Some(self)
    }
}

impl Family for NonNegative {
    type Support = Reals;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::NonNegative,
        default_for: &[],
        ..Gaussian::ABILITIES
    };

    const IMPUTER: Option<Imputer<Self>> = Some(Imputer::NEW);
    const TEST_EDGES: Option<TestEdges<Self>> = Some(test_edges);

    fn usual(_: &Settings, _: &Data) -> Usual {
        USUAL
    }

    fn footprint(_: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload)
    }

    fn start(_: &Choices, variables: &Variables, _: &Samples, _: &Run) -> Result<Self> {
        Ok(Self::standard(variables.schema.len())?)
    }

    fn title(&self, _: &Variables) -> String {
        "non-negative Gaussian".into()
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        add_form(self, &mut arrays);
        reals::add_scaling(&self.scaling(), &mut arrays);
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        take_form(reals::take_scaling(archive, variables)?, archive)
    }

    fn network(&self, _: &Variables) -> Network {
        Network::from_matrix(&self.partial_correlations())
    }
}

pub(super) fn take_form<const NON_NEGATIVE: bool>(
    scaling: Scaling,
    archive: &mut Archive,
) -> Result<Quadratic<NON_NEGATIVE>> {
    let d = scaling.scale().len();
    let linear = archive.take("linear", &[d])?;
    Ok(Quadratic::from_parts(
        scaling,
        &linear,
        &archive.take("precision", &[d, d])?,
    )?)
}

pub(super) fn add_form<const NON_NEGATIVE: bool>(
    model: &Quadratic<NON_NEGATIVE>,
    arrays: &mut Arrays<'_>,
) {
    let d = model.columns();
    arrays.add("precision", &[d, d], model.precision());
    arrays.add("linear", &[d], model.linear());
}
