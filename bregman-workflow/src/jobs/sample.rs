//! Drawing rows from a model.

use bregman_io::output::{Format, Sink, write_table};
use bregman_io::wording::count;
use bregman_io::{Run, alignment};
use bregman_models::Draws;
use serde_json::{Value, json};

use crate::data::Variables;
use crate::report::Summary;
use crate::{Outcome, Result};

#[derive(Debug)]
pub struct Drawn<'a> {
    draws: Draws,
    variables: &'a Variables,
}

pub fn run<'a>(model: &'a Outcome, rows: usize, run: &Run) -> Result<Drawn<'a>> {
    model.warn_unless_converged(run);
    let draws = model.fitted.draw(rows, run)?;
    if let (Some(r_hat), false) = (draws.r_hat, draws.is_reliable()) {
        run.warn(format!(
            "the Markov chains disagree (R-hat {r_hat:.2}), so the rows may not follow the model"
        ));
    }
    let variables = &model.meta.variables;
    Ok(Drawn { draws, variables })
}

impl Drawn<'_> {
    /// Writes the rows in the labels of the training data. Sequences are FASTA unless the sink is
    /// for a table.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let (rows, Variables { schema, sites }) = (&self.draws.samples, self.variables);
        let is_table = matches!(sink.format(), Some(Format::Csv | Format::Tsv | Format::Npy));
        Ok(match sites.as_ref().filter(|_| !is_table) {
            Some(sites) => alignment::write_fasta(sink, rows, sites.alphabet),
            None => write_table(sink, rows, schema),
        }?)
    }
}

impl Summary for Drawn<'_> {
    fn text(&self) -> String {
        let how = match (self.draws.r_hat, self.draws.acceptance) {
            (Some(r_hat), Some(rate)) => {
                format!("from Markov chains (R-hat {r_hat:.3}, acceptance rate {rate:.2})")
            }
            (Some(r_hat), None) => format!("from Markov chains (R-hat {r_hat:.3})"),
            (None, _) => "exactly".into(),
        };
        format!("drew {} {how}", count(self.draws.samples.len(), "row"))
    }

    fn object(&self) -> Value {
        json!({
            "rows": self.draws.samples.len(),
            "variables": self.draws.samples.columns(),
            "exact": self.draws.r_hat.is_none(),
            "r_hat": self.draws.r_hat,
            "acceptance_rate": self.draws.acceptance,
        })
    }

    fn is_sound(&self) -> bool {
        true
    }
}
