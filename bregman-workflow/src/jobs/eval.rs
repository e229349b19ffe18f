//! Scoring a model on other rows.

use bregman_io::alignment::Unseen;
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::table::TableOptions;
use bregman_io::wording::{count, labelled_lines, number, quoted};
use bregman_io::{Run, message, options};
use serde_json::{Value, json};

use crate::data::Observations;
use crate::families::{ChainOptions, Evaluation};
use crate::report::Summary;
use crate::{Outcome, Result};

options! {
    /// What to compute of the rows.
    pub struct EvalOptions: "Scoring" {
        /// Skip ln Z, which the loss and differences of log-densities do not need
        unnormalized: bool = Syntax::switch(),
    }
}

#[derive(Debug)]
pub struct Scores {
    skips_normalizer: bool,
    rows: Observations,
    evaluation: Evaluation,
    mean_log_density: f64,
    /// The mean, per unit of row weight, of a loss that needs no normaliser.
    loss: f64,
    loss_name: &'static str,
    /// What the likelihood is the logarithm of.
    measure: &'static str,
}

pub fn run(
    model: &Outcome,
    (input, reading): (Input, &TableOptions),
    (options, chains): (&EvalOptions, &ChainOptions),
    run: &Run,
) -> Result<Scores> {
    model.warn_unless_converged(run);
    model.warn_of_mismatch(run);
    let like = (&model.meta.variables, &model.fitted.domain());
    let rows = Observations::read(input, like, reading, run)?;
    warn_of_unseen(&rows, run);
    // Rows of the training data come first, so that ln Z does not change with the rows scored.
    let starts = model.typical_rows.as_ref().unwrap_or(&rows.samples);
    let chains = (!options.unnormalized).then(|| chains.chains(Some(starts), run));
    let (evaluation, (loss, loss_name)) = model.fitted.evaluate(&rows.samples, chains, run)?;
    if let Some(normalizer) = evaluation.log_normalizer.filter(|z| !z.is_reliable()) {
        let error = format!("{:.2}", normalizer.standard_error);
        run.warn(message!(
            "ln Z is poorly estimated (standard error {error}), so the log-likelihood is probably \
             too high; try " effort="10" ", or compare models by the loss"
        ));
    }
    let (domain, columns) = (rows.samples.domain(), 0..rows.samples.columns());
    Ok(Scores {
        skips_normalizer: options.unnormalized,
        measure: match columns.filter(|&column| domain.states(column) == 0).count() {
            0 => "probability",
            _ if domain.has_states() => "probability of the states times a density of the reals",
            _ => "density",
        },
        mean_log_density: rows.samples.mean(&evaluation.log_densities)?,
        rows,
        evaluation,
        loss,
        loss_name,
    })
}

/// Whether a sequence's own score is given, and the note beside it.
fn treatment(unseen: Unseen) -> (bool, &'static str) {
    match unseen {
        Unseen::Letter => (false, "an unknown letter at a site"),
        Unseen::Mutation => (false, "a mutation outside the model's sites"),
        Unseen::Difference => (true, "a difference outside the model's sites"),
    }
}

fn warn_of_unseen(rows: &Observations, run: &Run) {
    for kind in [Unseen::Letter, Unseen::Mutation, Unseen::Difference] {
        let mut found = (0..rows.unseen.len()).filter(|&row| rows.unseen[row] == Some(kind));
        let Some(first) = found.next() else { continue };
        let (is_scored, note) = treatment(kind);
        run.warn(format!(
            "{note} in {}, {}; the first is {} on line {}",
            count(1 + found.count(), "sequence"),
            match is_scored {
                true => "where only the sites are scored",
                false => "whose log-density is left empty",
            },
            quoted(&rows.names[first]),
            rows.lines[first],
        ));
    }
}

impl Scores {
    /// Writes each row's log-density, with a note of anything that the model cannot see.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let (column, shift) = match self.evaluation.log_normalizer {
            Some(normalizer) => ("log_density", normalizer.value),
            None => ("unnormalized_log_density", 0.0),
        };
        let name = self.rows.names.first().map(|_| "name");
        let note = self.rows.unseen.iter().flatten().next().map(|_| "note");
        let header = ["line", column].into_iter().chain(name).chain(note);
        let mut csv = CsvWriter::new(sink, header)?;
        for (row, density) in self.evaluation.log_densities.iter().enumerate() {
            let unseen = self.rows.unseen.get(row).copied().flatten();
            let (is_scored, remark) = unseen.map_or((true, ""), treatment);
            csv.integer(self.rows.lines[row]);
            csv.number(if is_scored { density - shift } else { f64::NAN });
            if let Some(name) = self.rows.names.get(row) {
                csv.text(name);
            }
            if note.is_some() {
                csv.text(remark);
            }
            csv.end_row()?;
        }
        Ok(())
    }
}

impl Summary for Scores {
    fn text(&self) -> String {
        let mean = self.mean_log_density;
        let likelihood = match self.evaluation.log_normalizer {
            Some(z) if z.standard_error == 0.0 => format!("{:.6} per row (exact)", mean - z.value),
            Some(z) => format!(
                "{:.6} per row (standard error {} from estimating ln Z)",
                mean - z.value,
                number(z.standard_error)
            ),
            None if self.skips_normalizer => "not computed".into(),
            None => "unknown, as the model has no known normaliser".into(),
        };
        let lines = [
            ("data", count(self.rows.samples.len(), "row")),
            (
                "loss",
                format!("{:.6} per row ({})", self.loss, self.loss_name),
            ),
            ("log-likelihood", likelihood),
            ("likelihood", format!("a {}", self.measure)),
        ];
        labelled_lines(
            lines
                .into_iter()
                .take(4 - usize::from(self.skips_normalizer)),
        )
    }

    fn object(&self) -> Value {
        let mut object = json!({
            "rows": self.rows.samples.len(),
            "variables": self.rows.samples.columns(),
            "loss": self.loss,
            "loss_name": self.loss_name,
            "likelihood": self.measure,
        });
        if let Some(z) = self.evaluation.log_normalizer {
            object["log_likelihood"] = json!(self.mean_log_density - z.value);
            object["log_likelihood_error"] = json!(z.standard_error);
            object["log_normalizer"] = json!(z.value);
        }
        object
    }

    fn is_sound(&self) -> bool {
        (self.evaluation.log_normalizer).is_none_or(|found| found.is_reliable())
    }
}
