//! The edges of an alignment's model as contacts.

use std::io::Write;

use bregman_core::kernel::pairs;
use bregman_io::alignment::{Alphabet, Contacts};
use bregman_io::options::Syntax;
use bregman_io::output::Sink;
use bregman_io::wording::number;
use bregman_io::{bad_usage, options, require};

use super::Meta;
use super::listing::Listing;
use crate::Result;
use crate::data::Data;
use crate::edges::{Edge, Network};
use crate::families::ModelName;
use crate::report::FitReport;

/// With fewer effective sequences for each site, most of the best pairs are not contacts.
const LEAST_DEPTH: f64 = 1.0;

options! {
    /// Which pairs of an alignment's sites are contacts.
    pub struct ContactOptions: "Contacts" {
        /// List and draw only pairs at least this far apart along a chain [default: 6 for proteins
        /// and 4 for nucleic acids, while --edges has every pair]
        min_separation: Option<usize> = Syntax::at_least("K", 0),
    }
}

/// Another program's file of contact scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContactFormat {
    /// A line for every pair.
    Plmc,
    /// A square matrix.
    Ccmpred,
    /// A ranked list under the sequence.
    CaspRr,
}

/// Notes how many effective sequences a fit to an alignment had for each site.
pub fn report_depth(model: ModelName, data: &Data, report: &mut FitReport) {
    if data.variables.sites.is_none() {
        return;
    }
    let depth = data.samples.total_weight() / data.samples.columns() as f64;
    report.detail("effective_sequences_per_site", depth);
    if depth < LEAST_DEPTH && model.is_network() {
        report.warnings.push(format!(
            "{} effective sequences per site are too few for contacts to mean much; they need \
             at least {LEAST_DEPTH}, and better 10",
            number(depth)
        ));
    }
}

/// The edges between sites that are near each other along a chain, which covary whatever the fold.
#[derive(Default)]
pub struct Neighbours {
    edges: Vec<Edge>,
    /// The least separation of the other edges, if the model is an alignment's network.
    pub separation: Option<usize>,
    is_stated: bool,
}

impl Neighbours {
    /// Takes them out of a network.
    pub fn set_apart(network: &mut Network, meta: &Meta, options: &ContactOptions) -> Result<Self> {
        let is_stated = options.min_separation.is_some();
        let Some(sites) = (meta.variables.sites.as_ref()).filter(|_| meta.model.is_network())
        else {
            require!(!is_stated, min_separation " needs the network of an alignment");
            return Ok(Self::default());
        };
        let usual = match sites.alphabet {
            Alphabet::Protein => 6,
            // The tightest hairpin has a loop of three.
            Alphabet::Rna | Alphabet::Dna => 4,
            Alphabet::Letters(_) => 1,
        };
        let is_near = |edge: &Edge, least| {
            (sites.separation(edge.i, edge.j)).is_some_and(|apart| apart < least)
        };
        // A short motif has nothing but neighbours.
        let is_motif = network.edges.iter().all(|edge| is_near(edge, usual));
        let least = (options.min_separation).unwrap_or(if is_motif { 1 } else { usual });
        let edges = Vec::from_iter(network.edges.extract_if(.., |edge| is_near(edge, least)));
        if !edges.is_empty() {
            let line = format!("pairs at least {least} apart along a chain");
            network.lines.push(("listed".into(), line));
        }
        Ok(Self {
            edges,
            separation: Some(least),
            is_stated,
        })
    }

    /// Those that the table of edges keeps.
    pub fn tabled(&self) -> &[Edge] {
        if self.is_stated { &[] } else { &self.edges }
    }
}

impl Listing<'_> {
    /// Writes the scores for another program. Only CASP's list leaves out the neighbours.
    pub(super) fn write_contacts(&self, format: ContactFormat, sink: &mut Sink) -> Result<()> {
        let Meta {
            variables, report, ..
        } = &self.outcome.meta;
        let (sites, least) = (variables.sites.as_ref().zip(self.neighbours.separation))
            .ok_or_else(|| bad_usage!("only the network of an alignment has contacts"))?;
        let n = variables.schema.len();
        let mut weights = self.network.weights();
        for edge in &self.neighbours.edges {
            weights[pairs::index(n, edge.i, edge.j)] = edge.weight;
        }
        let scores = &crate::edges::symmetric(n, weights.into_iter());
        let contacts = Contacts { sites, scores };
        let mut method = format!("Potts model, by {}", report.method);
        match format {
            _ if report.converged => {}
            ContactFormat::CaspRr => method += ": NOT CONVERGED",
            _ => writeln!(sink, "# NOT CONVERGED")?,
        }
        let is_far = |i, j| sites.separation(i, j).is_none_or(|apart| apart >= least);
        Ok(match format {
            ContactFormat::Plmc => contacts.write_plmc(sink),
            ContactFormat::Ccmpred => contacts.write_ccmpred(sink),
            ContactFormat::CaspRr => contacts.write_casp(sink, &method, is_far),
        }?)
    }
}
