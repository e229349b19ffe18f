//! Drawing rows from a model.

use bregman_io::options::Syntax;
use bregman_io::output::{Format, Sink, write_table};
use bregman_io::wording::count;
use bregman_io::{Run, alignment, message, options};
use bregman_models::Draws;
use serde_json::{Value, json};

use super::likeness::{self, Likeness};
use crate::data::Variables;
use crate::families::ChainOptions;
use crate::outcome::Meta;
use crate::report::Summary;
use crate::{Outcome, Result};

options! {
    /// What to draw.
    pub struct SampleOptions: "Sampling" {
        /// Draw from the density to the power 1/X: below 1 the rows keep nearer to its modes
        /// [default: 1]
        temperature: Option<f64> = Syntax::positive(),
    }
}

#[derive(Debug)]
pub struct Drawn<'a> {
    draws: Draws,
    temperature: f64,
    likeness: Option<Likeness>,
    meta: &'a Meta,
}

pub fn run<'a>(
    model: &'a Outcome,
    rows: usize,
    (options, chains): (&SampleOptions, &ChainOptions),
    run: &Run,
) -> Result<Drawn<'a>> {
    model.warn_unless_converged(run);
    model.warn_of_mismatch(run);
    let temperature = options.temperature.unwrap_or(1.0);
    let chains = chains.chains(model.typical_rows.as_ref(), run);
    let (draws, likeness) = match &model.sequences {
        None => (model.fitted.draw(rows, temperature, chains)?, None),
        Some(family) => {
            let enough = rows.max(likeness::FEWEST_DRAWS);
            let held = model.fitted.draw_memory(0, temperature, chains);
            likeness::check_memory(family, enough, held, run)?;
            let mut draws = model.fitted.draw(enough, temperature, chains)?;
            let mut likeness = Likeness::new(family, &draws.samples, run)?;
            draws.samples = likeness::thinned(&draws.samples, rows)?;
            likeness.find_nearest(family, &draws.samples)?;
            // Draws at another temperature are meant to differ.
            if temperature == 1.0 {
                likeness.judge(model.meta.model, run);
            }
            (draws, Some(likeness))
        }
    };
    warn_unless_reliable(&draws, run);
    Ok(Drawn {
        draws,
        temperature,
        likeness,
        meta: &model.meta,
    })
}

pub(super) fn warn_unless_reliable(draws: &Draws, run: &Run) {
    if let (Some(r_hat), false) = (draws.r_hat, draws.is_reliable()) {
        let (r_hat, weighed) = (format!("{r_hat:.2}"), draws.effective_chains);
        let modes = weighed.map_or("", |_| " and their modes could not be weighed");
        run.warn(message!(
            "the Markov chains disagree (R-hat {r_hat}){modes}, so the rows may not follow the \
             model; try " effort="10"
        ));
    }
}

pub(super) fn how_drawn(draws: &Draws) -> String {
    let Some(r_hat) = draws.r_hat else {
        return "exactly".into();
    };
    let mixing = match draws.effective_chains {
        Some(chains) => format!("modes weighed by {chains:.0} effective chains"),
        None => format!("R-hat {r_hat:.3}"),
    };
    let acceptance = (draws.acceptance).map(|rate| format!(", acceptance rate {rate:.2}"));
    format!(
        "from Markov chains ({mixing}{})",
        acceptance.unwrap_or_default()
    )
}

impl Drawn<'_> {
    /// Writes the rows in the labels of the training data. Sequences are FASTA unless the sink is
    /// for a table.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let (rows, Variables { schema, sites }) = (&self.draws.samples, &self.meta.variables);
        let is_table = matches!(
            sink.format(),
            Some(Format::Csv | Format::Tsv | Format::Npy | Format::Rows)
        );
        Ok(match sites.as_ref().filter(|_| !is_table) {
            Some(sites) => alignment::write_fasta(sink, rows, &sites.alphabet),
            None => write_table(sink, rows, schema),
        }?)
    }
}

impl Summary for Drawn<'_> {
    fn text(&self) -> String {
        let how = how_drawn(&self.draws);
        let drew = format!("drew {} {how}", count(self.draws.samples.len(), "row"));
        match &self.likeness {
            Some(likeness) => format!("{drew}\n{}", likeness.text()),
            None => drew,
        }
    }

    fn object(&self) -> Value {
        json!({
            "rows": self.draws.samples.len(),
            "variables": self.draws.samples.columns(),
            "exact": self.draws.r_hat.is_none(),
            "r_hat": self.draws.r_hat,
            "effective_chains": self.draws.effective_chains,
            "reliable": self.draws.is_reliable(),
            "temperature": self.temperature,
            "mismatch": self.meta.report.mismatch,
            "acceptance_rate": self.draws.acceptance,
            "family": self.likeness,
        })
    }

    fn is_sound(&self) -> bool {
        self.draws.is_reliable()
            && self.meta.report.mismatch.is_none()
            && self.likeness.as_ref().is_none_or(|it| !it.poor)
    }
}
