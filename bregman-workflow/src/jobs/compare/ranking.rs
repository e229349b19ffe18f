//! The table of a comparison, for people and for scripts.

use bregman_estimators::{Marks, Standing};
use bregman_io::Run;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::wording::{count, labelled_lines, number, printable};
use serde_json::{Value, json};

use crate::Result;
use crate::families::ModelName;
use crate::report::Summary;

const FIGURES: [&str; 7] = [
    "score",
    "standard_error",
    "difference",
    "difference_error",
    "l2",
    "fit_seconds",
    "tuning_seconds",
];

#[derive(Debug)]
pub struct Ranking {
    pub model: ModelName,
    pub names: Vec<String>,
    pub score: &'static str,
    /// The total weights of the rows that were fitted, and of those held out.
    pub weights: [f64; 2],
    pub standings: Vec<Standing>,
}

/// The numbers that [`FIGURES`] names, with NaN for those that a failure lacks.
fn figures(standing: &Standing) -> [f64; 7] {
    let mut figures = [f64::NAN; 7];
    if let Ok(Marks {
        score,
        difference,
        l2,
        fit_time,
        ..
    }) = &standing.outcome
    {
        figures[..6].copy_from_slice(&[
            score.value,
            score.standard_error,
            difference.value,
            difference.standard_error,
            *l2,
            fit_time.as_secs_f64(),
        ]);
    }
    figures[6] = standing.tuning_time.as_secs_f64();
    figures
}

impl Ranking {
    fn failure(&self, standing: &Standing) -> Option<String> {
        let reason = standing.outcome.as_ref().err()?;
        Some(reason.with_names(&self.names))
    }

    /// Gives each warning once, with the methods that it concerns unless that is all of them.
    pub(super) fn warn(&self, run: &Run) {
        let mut concerned: Vec<(String, Vec<&str>)> = Vec::new();
        let mut scored = 0;
        for Standing { name, outcome, .. } in &self.standings {
            let Ok(marks) = outcome else { continue };
            scored += 1;
            for warning in marks
                .report
                .warnings
                .iter()
                .map(|w| w.with_names(&self.names))
            {
                match concerned.iter_mut().find(|(known, _)| *known == warning) {
                    Some((_, methods)) => methods.push(name),
                    None => concerned.push((warning, vec![name])),
                }
            }
        }
        for (warning, methods) in concerned {
            match methods.len() == scored {
                true => run.warn(warning),
                false => run.warn(format!("{}: {warning}", methods.join(", "))),
            }
        }
    }

    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let header = ["method"].into_iter().chain(FIGURES).chain(["failure"]);
        let mut csv = CsvWriter::new(sink, header)?;
        for standing in &self.standings {
            csv.text(&standing.name);
            for figure in figures(standing) {
                csv.number(figure);
            }
            csv.text(&self.failure(standing).unwrap_or_default());
            csv.end_row()?;
        }
        Ok(())
    }
}

impl Summary for Ranking {
    /// Whether any method gave an estimate.
    fn is_sound(&self) -> bool {
        (self.standings.iter()).any(|standing| standing.outcome.is_ok())
    }

    fn text(&self) -> String {
        let [fitted, held_out] = self.weights.map(|weight| (100.0 * weight).round() / 100.0);
        let variables = count(self.names.len(), "variable");
        let mut text = labelled_lines([
            (
                "data",
                format!("{fitted} rows fitted, {held_out} held out, {variables}"),
            ),
            ("model", self.model.to_string()),
            (
                "score",
                format!("{} per held-out row; higher is better", self.score),
            ),
            (
                "penalty",
                "l2, by 5-fold cross-validation of each method's own loss".into(),
            ),
        ]);
        text += &format!(
            "\n{:17}{:>11}{:>9}{:>11}{:>9}{:>10}{:>9}{:>10}\n",
            "method", "score", "error", "from best", "error", "l2", "fit (s)", "tune (s)"
        );
        for (rank, standing) in self.standings.iter().enumerate() {
            let [score, error, gap, gap_error, l2, fit, tuning] = figures(standing);
            let gap = match rank {
                0 => format!("{:20}", ""),
                _ => format!(" {gap:10.4} {gap_error:8.4}"),
            };
            let cells = match &standing.outcome {
                Ok(_) => format!(
                    " {score:10.4} {error:8.4}{gap} {:>9} {fit:8.3} {tuning:9.2}",
                    number(l2)
                ),
                Err(reason) => format!("  failed: {}", printable(&reason.with_names(&self.names))),
            };
            text += &format!("{:17}{cells}\n", standing.name);
        }
        text
    }

    fn object(&self) -> Value {
        let row = |standing: &Standing| {
            let mut row = json!({ "method": standing.name });
            for (name, figure) in FIGURES.into_iter().zip(figures(standing)) {
                row[name] = figure.into();
            }
            row["failure"] = json!(self.failure(standing));
            row
        };
        json!({
            "model": self.model,
            "variables": self.names.len(),
            "fitted_rows": self.weights[0],
            "held_out_rows": self.weights[1],
            "score": self.score,
            "methods": self.standings.iter().map(row).collect::<Value>(),
        })
    }
}
