//! The kernel model.

use bregman_core::{Differentiable, Footprint, Samples, Workload};
use bregman_estimators::Estimator;
use bregman_io::Run;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::wording::{count, number};
use bregman_models::Kernels;
use serde_json::{Map, Value};

use super::family::{Abilities, Family, RowScore, Usual, log_likelihood};
use super::quadratic;
use super::reals::{self, Reals};
use crate::Result;
use crate::data::{Cells, Data, Variables};
use crate::edges::Network;
use crate::methods::{MethodName, Setup};
use crate::settings::{Choices, Penalty, Settings};

/// With fewer rows than this for each parameter of the Gaussian term, NCE all but separates the
/// rows from the noise, and does not converge.
const ROWS_PER_PARAMETER: f64 = 1.5;

impl Family for Kernels {
    type Support = Reals<true>;

    const ABILITIES: Abilities = Abilities {
        cells: Cells::Real,
        default_for: &[],
        takes_alignments: false,
        edges: None,
        options: &["centres", "width", "sigma"],
    };

    fn excludes(method: MethodName) -> Option<&'static str> {
        (method == MethodName::Likelihood).then_some("whose normaliser has no closed form")
    }

    fn usual(settings: &Settings, data: &Data) -> Usual {
        let d = data.samples.columns() as f64;
        // Scores cannot see how much mass lies on either side of a gap.
        let method = match data.samples.total_weight() < ROWS_PER_PARAMETER * 0.5 * d * (d + 3.0) {
            true => MethodName::ScoreMatching,
            false => MethodName::Nce,
        };
        Usual {
            method: reals::implied_method(settings).unwrap_or(method),
            l2: Penalty::CrossValidated,
            field_l2: 0.0,
        }
    }

    fn footprint(choices: &Choices, workload: &Workload) -> Footprint {
        Self::footprint(workload, choices.centres.min(workload.rows))
    }

    fn start(choices: &Choices, _: &Variables, rows: &Samples, run: &Run) -> Result<Self> {
        let start = Self::drawn(rows, choices.centres, run.seed)?;
        Ok(choices
            .width
            .into_iter()
            .try_fold(start, Self::with_width)?)
    }

    fn usual_estimator(method: MethodName, setup: &mut Setup) -> Result<Option<Estimator<Self>>> {
        let by_noise = (method == MethodName::Nce).then(|| reals::against_wide_mixture(setup));
        by_noise.transpose()
    }

    fn row_score(&self) -> RowScore<Self> {
        log_likelihood()
    }

    fn title(&self, _: &Variables) -> String {
        let (kernels, width) = (count(self.count(), "kernel"), number(self.width()));
        format!("Gaussian term and {kernels} of width {width}")
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        arrays.add("centres", &[self.count(), self.columns()], self.centres());
        arrays.add("coefficients", &[self.count()], self.coefficients());
        arrays.add("width", &[], vec![self.width()]);
        quadratic::add_form(&self.gaussian(), &mut arrays);
        reals::add_scaling(&self.scaling(), &mut arrays);
        arrays
    }

    fn load(archive: &mut Archive, variables: &Variables, _: &Map<String, Value>) -> Result<Self> {
        let (d, kernels) = (variables.schema.len(), archive.rows("centres"));
        Ok(Self::new(
            &quadratic::take_form(reals::take_scaling(archive, variables)?, archive)?,
            &archive.take("centres", &[kernels, d])?,
            archive.take("width", &[])?[0],
            &archive.take("coefficients", &[kernels])?,
        )?)
    }

    fn network(&self, _: &Variables) -> Network {
        Network::default()
    }
}
