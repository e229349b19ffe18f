//! How a network's edges vary over resamples of the rows, for `--bootstrap`.

use std::ops::ControlFlow;

use anyhow::{Context as _, Result, ensure};
use bregman_core::Samples;
use bregman_core::kernel::pairs;
use bregman_estimators::{Bootstrap, Variation};

use super::edges::{Annotations, Edge};
use super::record::FitReport;
use crate::archive::{Archive, Arrays};
use crate::context::Context;
use crate::wording::count;

/// A column of `--edges`, which is also an n×n array of the model file.
struct Summary {
    name: &'static str,
    heading: Option<&'static str>,
    of: fn(&Variation) -> f64,
}

const SUMMARIES: [Summary; 5] = [
    Summary {
        name: "bootstrap_mean",
        heading: None,
        of: |edge| edge.mean,
    },
    Summary {
        name: "bootstrap_error",
        heading: None,
        of: |edge| edge.deviation,
    },
    Summary {
        name: "bootstrap_lower",
        heading: Some("2.5%"),
        of: |edge| edge.lower,
    },
    Summary {
        name: "bootstrap_upper",
        heading: Some("97.5%"),
        of: |edge| edge.upper,
    },
    Summary {
        name: "bootstrap_frequency",
        heading: Some("selected"),
        of: |edge| edge.frequency,
    },
];

/// A symmetric matrix for each of the [`SUMMARIES`].
#[derive(Debug)]
pub struct Stability {
    variables: usize,
    matrices: Vec<Vec<f64>>,
}

impl Stability {
    /// Refits `resamples` resamples of `data`, if that is asked for and the fit is an estimate.
    ///
    /// `edges` takes rows and a seed. What happened to the resamples joins the report.
    pub fn measure(
        resamples: Option<usize>,
        data: &Samples,
        report: &mut FitReport,
        context: &Context,
        edges: impl Fn(&Samples, u64) -> Result<Vec<Edge>> + Sync,
    ) -> Result<Option<Self>> {
        let (Some(resamples), n) = (resamples, data.columns()) else {
            return Ok(None);
        };
        if !report.converged {
            (report.warnings).push("no bootstrap was run, since the fit is not an estimate".into());
            return Ok(None);
        }
        let bar = context.progress("resampling", Some(resamples as u64));
        let bootstrap = Bootstrap::new(resamples)
            .seed(context.seed)
            .on_progress(move |done| {
                bar.update(done as u64, || format!("{done} of {resamples}"));
                ControlFlow::Continue(())
            });
        let weights = |rows: &Samples, seed| {
            let mut weights = vec![0.0; n * (n - 1) / 2];
            edges(rows, seed)?
                .iter()
                .for_each(|edge| weights[edge.position(n)] = edge.weight);
            anyhow::Ok(weights)
        };
        let found = bootstrap.run(data, weights).context("--bootstrap")?;

        for (name, value) in [
            ("resamples_fitted", found.fitted),
            ("resamples_failed", found.failed),
            ("resamples_lacking_a_level", found.lacking),
        ] {
            report.details.insert(name.into(), value.into());
        }
        report.warnings.extend(found.first_failure.map(|cause| {
            format!(
                "{} of {} could not be fitted and were left out, so the intervals may be too \
                 narrow; the first said: {cause}",
                found.failed,
                count(resamples, "resample")
            )
        }));
        let matrix = |summary: &Summary| {
            let mut matrix = vec![0.0; n * n];
            for ((i, j), edge) in pairs::all(n).zip(&found.statistics) {
                (matrix[i * n + j], matrix[j * n + i]) = ((summary.of)(edge), (summary.of)(edge));
            }
            matrix
        };
        Ok(Some(Self {
            variables: n,
            matrices: SUMMARIES.iter().map(matrix).collect(),
        }))
    }

    pub fn add_to<'a>(&'a self, arrays: &mut Arrays<'a>) {
        for (summary, matrix) in SUMMARIES.iter().zip(&self.matrices) {
            arrays.add(summary.name, &[self.variables; 2], matrix);
        }
    }

    pub fn load(archive: &mut Archive, variables: usize) -> Result<Option<Self>> {
        let mut matrices = Vec::new();
        for summary in &SUMMARIES {
            matrices.extend(archive.take_optional(summary.name, &[variables; 2])?);
        }
        ensure!(
            [0, SUMMARIES.len()].contains(&matrices.len()),
            "some of the bootstrap's arrays are missing"
        );
        Ok((!matrices.is_empty()).then_some(Self {
            variables,
            matrices,
        }))
    }

    /// Adds each edge's interval and selection frequency.
    pub fn annotate(&self, notes: &mut Annotations) {
        let n = self.variables;
        let by_pair =
            |matrix: &[f64]| Vec::from_iter(pairs::all(n).map(|(i, j)| matrix[i * n + j]));
        let (lower, upper) = (by_pair(&self.matrices[2]), by_pair(&self.matrices[3]));
        let holds_zero = lower
            .iter()
            .zip(&upper)
            .map(|(&lower, &upper)| lower <= 0.0 && upper >= 0.0);
        notes.doubt("bootstrap interval holds 0", holds_zero);
        for (summary, matrix) in SUMMARIES.iter().zip(&self.matrices) {
            notes.add(summary.name, summary.heading, by_pair(matrix));
        }
    }
}
