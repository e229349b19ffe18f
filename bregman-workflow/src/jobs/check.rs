//! Comparing a model's draws with data.

use bregman_core::Workload;
use bregman_estimators::{FitCheck, Profile};
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::table::TableOptions;
use bregman_io::wording::{count, labelled_lines, number};
use bregman_io::{Run, options};
use bregman_models::sequence_weights;
use serde_json::{Value, json};

use super::sample::{how_drawn, warn_unless_reliable};
use crate::data::Observations;
use crate::families::ChainOptions;
use crate::report::Summary;
use crate::{Outcome, Result, plot};

options! {
    /// How to check a model.
    pub struct CheckOptions: "Checking" {
        /// The rows to draw from the model [default: 30000]
        draws: Option<usize> = Syntax::at_least("N", 100),
    }
}

#[derive(Debug)]
pub struct Checked {
    check: FitCheck,
    mismatch: Option<String>,
    is_discrete: bool,
    rows: usize,
    variables: usize,
    draws: usize,
    how_drawn: String,
    is_reliable: bool,
}

pub fn run(
    model: &Outcome,
    (input, reading): (Input, &TableOptions),
    (options, chains): (&CheckOptions, &ChainOptions),
    run: &Run,
) -> Result<Checked> {
    model.warn_unless_converged(run);
    let variables = &model.meta.variables;
    let mut data =
        Observations::read(input, (variables, &model.fitted.domain()), reading, run)?.samples;
    // The model is of the weighted sequences, without the fragments.
    let option = |name| model.meta.options.get(name).and_then(Value::as_f64);
    if let Some((sites, least)) = variables.sites.as_ref().zip(option("min_coverage")) {
        let all = data.len();
        data = sites.covered(&data, least)?;
        if data.len() < all {
            let fragments = count(all - data.len(), "sequence");
            run.notice(format!(
                "left out {fragments} below the fit's coverage of {least}"
            ));
        }
    }
    if let Some(identity) = option("identity") {
        let weights = sequence_weights(&data, identity)?;
        data = data.with_effective_counts(weights)?;
    }
    let rows = options.draws.unwrap_or(30_000);
    let workload = Workload::of(&data);
    let chains = chains.chains(Some(&data), run);
    let held = workload.bytes() + workload.with_rows(rows).bytes();
    let bytes = (model.fitted.draw_memory(rows, 1.0, chains))
        .max(model.fitted.draw_memory(0, 1.0, chains) + held + FitCheck::memory(&workload, rows));
    (run.memory).check(
        bytes,
        format!("checking {}", count(data.columns(), "variable")),
    )?;
    let draws = model.fitted.draw(rows, 1.0, chains)?;
    warn_unless_reliable(&draws, run);
    let check = FitCheck::new(&data, &draws.samples, run.seed)?;
    Ok(Checked {
        mismatch: check
            .mismatch
            .map(|found| found.with_names(variables.names())),
        check,
        is_discrete: data.domain().is_discrete(),
        rows: data.len(),
        variables: data.columns(),
        draws: rows,
        how_drawn: how_drawn(&draws),
        is_reliable: draws.is_reliable(),
    })
}

impl Checked {
    /// The SVG of the means, the covariances and the row sums.
    pub fn plot(&self) -> String {
        plot::check(&self.check, &self.verdict())
    }

    fn verdict(&self) -> String {
        match &self.mismatch {
            Some(mismatch) => format!("unlike the data: {mismatch}"),
            None => "no gross mismatch".into(),
        }
    }

    /// The mean and the standard deviation of the row sums.
    fn row_sums(&self, profile: &Profile) -> [f64; 2] {
        let terms = || self.check.sums.iter().zip(&profile.row_sums);
        let mean: f64 = terms().map(|(sum, share)| share * sum).sum();
        let squares = terms().map(|(sum, share)| share * (sum - mean).powi(2));
        [mean, squares.sum::<f64>().sqrt()]
    }
}

impl Summary for Checked {
    fn text(&self) -> String {
        let check = &self.check;
        let unit = if self.is_discrete {
            ""
        } else {
            " standard deviations"
        };
        let covariances = match (check.correlation_r, check.resample_r) {
            (Some(r), Some(resample)) => {
                format!(
                    "r = {r:.3} with the data's, where a resample of the data has {resample:.3}"
                )
            }
            (Some(r), None) => format!("r = {r:.3} with the data's"),
            (None, _) => "too few, or too much alike, to correlate".into(),
        };
        let [model, data] = [&check.model, &check.data].map(|profile| {
            let [mean, deviation] = self.row_sums(profile);
            format!("{mean:.2} ± {deviation:.2}")
        });
        let (rows, variables) = (count(self.rows, "row"), count(self.variables, "variable"));
        labelled_lines([
            ("data", format!("{rows}, {variables}")),
            (
                "model",
                format!("{} drawn {}", count(self.draws, "row"), self.how_drawn),
            ),
            (
                "means",
                format!("off by at most {}{unit}", number(check.mean_error)),
            ),
            ("covariances", covariances),
            (
                "row sums",
                format!("{model} under the model, {data} in the data"),
            ),
            ("verdict", self.verdict()),
        ])
    }

    fn object(&self) -> Value {
        let check = &self.check;
        let both = |pick: fn(&Profile) -> &Vec<f64>| json!({ "data": pick(&check.data), "model": pick(&check.model) });
        let mut row_sums = both(|profile| &profile.row_sums);
        row_sums["sums"] = json!(check.sums);
        json!({
            "rows": self.rows,
            "variables": self.variables,
            "draws": self.draws,
            "reliable": self.is_reliable,
            "mean_error": check.mean_error,
            "correlation_r": check.correlation_r,
            "resample_r": check.resample_r,
            "mismatch": self.mismatch,
            "means": both(|profile| &profile.means),
            "row_sums": row_sums,
        })
    }

    fn is_sound(&self) -> bool {
        self.is_reliable
    }
}
