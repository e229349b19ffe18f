use std::cell::OnceCell;

use anyhow::{Result, ensure};
use bregman_core::kernel::pairs;
use bregman_core::{Model, Samples};
use bregman_models::{Annealing, CouplingScores, Draws, LogNormalizer, Normalize, Potts, Sample};

use super::arrays;
use crate::alignment::{self, Alignment, GAP, Sites};
use crate::archive::Arrays;
use crate::context::Context;
use crate::families::discrete;
use crate::input::Input;
use crate::model::{Annotations, Edge, Evaluation, Fitted, Observations};
use crate::output::Sink;
use crate::output::{Format, write_table};
use crate::plot::Figure;
use crate::table::TableOptions;
use crate::wording::{count, quoted};
use bregman_io::Schema;

/// The parameters times the steps that annealing may take on, which is several seconds' work.
const ANNEALING_BUDGET: usize = 400_000_000;
/// A contact map shows this many pairs for each site.
const CONTACTS_PER_SITE: usize = 3;

pub struct FittedPotts {
    model: Potts,
    /// Present if the model is of an alignment.
    sites: Option<Sites>,
    scores: OnceCell<CouplingScores>,
}

impl FittedPotts {
    pub fn new(model: Potts, sites: Option<Sites>) -> Self {
        Self {
            model,
            sites,
            scores: OnceCell::new(),
        }
    }

    fn scores(&self) -> &CouplingScores {
        let gap = self.sites.as_ref().map(|_| GAP);
        self.scores.get_or_init(|| self.model.coupling_scores(gap))
    }

    fn norm(&self, i: usize, j: usize) -> f64 {
        self.scores().norms[i * self.model.sites() + j]
    }

    /// ln Z, unless the model is too large to anneal in reasonable time.
    fn normalizer(&self, context: &Context) -> Result<Option<LogNormalizer>> {
        let _bar = context.progress("estimating ln Z", None);
        let annealing = match ANNEALING_BUDGET / self.model.parameters().len() {
            4096.. => return Ok(Some(self.model.log_normalizer(context.seed)?)),
            1024.. => Annealing::new().max_steps(1024),
            256.. => Annealing::new().max_steps(256),
            _ => {
                context.notice(
                    "the model is too large to estimate ln Z; differences of its log-densities \
                     are exact all the same",
                );
                return Ok(None);
            }
        };
        Ok(Some(annealing.log_normalizer(&self.model, context.seed)?))
    }
}

impl Fitted for FittedPotts {
    fn title(&self) -> String {
        let Some(sites) = &self.sites else {
            return "Potts model".into();
        };
        let focus = sites
            .focus()
            .map(|name| format!(", focused on {}", quoted(name)));
        format!(
            "Potts model of {} sequences{}",
            sites.alphabet.label(),
            focus.unwrap_or_default()
        )
    }

    fn arrays(&self) -> Arrays<'_> {
        let mut arrays = Arrays::default();
        arrays::add(&self.model, &mut arrays);
        arrays
    }

    fn edge_meaning(&self) -> Option<&'static str> {
        Some("norms of the coupling blocks, less their average product")
    }

    fn edges(&self) -> Vec<Edge> {
        let (sites, scores) = (self.model.sites(), &self.scores().corrected);
        let coupled = pairs::all(sites).filter(|&(i, j)| self.norm(i, j) > 0.0);
        coupled
            .map(|(i, j)| Edge::scored(i, j, scores[i * sites + j]))
            .collect()
    }

    fn annotate(&self, notes: &mut Annotations) {
        let norms = pairs::all(self.model.sites()).map(|(i, j)| self.norm(i, j));
        notes.add("norm", Some("norm"), norms.collect());
    }

    fn plot(&self, mut figure: Figure<'_>) -> String {
        if self.sites.is_none() {
            // A corrected score below zero is a weak edge, which a network would draw as a strong one.
            for link in &mut figure.links {
                link.weight = self.norm(link.ends[0], link.ends[1]);
            }
            figure.quantity = "norms of the coupling blocks";
            return figure.svg();
        }
        figure.links.retain(|link| link.weight > 0.0);
        figure.links.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        figure
            .links
            .truncate(CONTACTS_PER_SITE * self.model.sites());
        figure.quantity = "contact score, for the best pairs";
        figure.heat_map()
    }

    fn evaluate(&self, data: &Samples, context: &Context) -> Result<Evaluation> {
        Evaluation::check_memory(&self.model, 4.0, data, context)?;
        discrete::evaluate(&self.model, self.normalizer(context)?, data, context)
    }

    fn sample(&self, rows: usize, context: &Context) -> Result<Draws> {
        let bytes = 8.0 * 3.0 * self.model.parameters().len() as f64;
        let sites = count(self.model.sites(), "site");
        (context.memory).check(bytes, format_args!("drawing from a model of {sites}"))?;
        let _bar = context.progress("drawing", None);
        Ok(self.model.sample(rows, context.seed)?)
    }

    fn read(
        &self,
        input: Input,
        variables: &Schema,
        options: &TableOptions,
        context: &Context,
    ) -> Result<Observations> {
        let is_alignment = alignment::is_alignment(&input);
        let Some(sites) = self.sites.as_ref().filter(|_| is_alignment) else {
            ensure!(
                !is_alignment,
                "{} is an alignment, but the model is of a table",
                input.name()
            );
            return Observations::from_table(input, variables, options, context);
        };
        let Alignment {
            samples, records, ..
        } = Alignment::read_at(input, sites, options, context)?;
        let (lines, names) = records
            .into_iter()
            .map(|record| (record.line, record.name))
            .unzip();
        Ok(Observations {
            samples,
            lines,
            names,
        })
    }

    fn write_rows(&self, rows: &Samples, variables: &Schema, sink: &mut Sink) -> Result<()> {
        let is_table = matches!(sink.format(), Some(Format::Csv | Format::Tsv | Format::Npy));
        match self.sites.as_ref().filter(|_| !is_table) {
            Some(sites) => Ok(alignment::write_fasta(sink, rows, sites.alphabet)?),
            None => Ok(write_table(sink, rows, variables)?),
        }
    }
}
