//! The effects of mutations of an alignment's focus sequence.

use bregman_core::Samples;
use bregman_core::shared::states;
use bregman_io::alignment::{Mutant, Sites};
use bregman_io::input::Input;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::wording::{count, labelled_lines, quoted, some_names};
use bregman_io::{Run, bad_usage};
use serde_json::{Value, json};

use crate::plot::Scan;
use crate::report::Summary;
use crate::{Outcome, Result};

/// The weight that each letter of each site is given besides its own, so that none is impossible.
const PSEUDOCOUNT: f64 = 0.5;
/// Mutants are spelt out as rows this many at a time.
const BATCH: usize = 4096;
const SHOWN: usize = 5;

/// The wild type under a model.
struct WildType<'a> {
    model: &'a Outcome,
    sites: &'a Sites,
    row: Vec<u8>,
    /// The weight of each state of each site in the family, if the model's file has that.
    counts: Option<Vec<f64>>,
}

/// Each is ln p(mutant) − ln p(wild type), or NaN where the model cannot tell.
pub struct Effects<'a> {
    wild: WildType<'a>,
    mutants: Vec<Mutant>,
    effects: Vec<f64>,
}

/// Scores the mutants that the input names, or else every single one.
pub fn run<'a>(model: &'a Outcome, named: Option<Input>, run: &Run) -> Result<Effects<'a>> {
    let wild = WildType::of(model)?;
    model.warn_unless_converged(run);
    if wild.counts.is_none() {
        run.notice("the model's file lacks its sequences; fit it again for independent effects");
    }
    let is_named = named.is_some();
    let mutants = match named {
        Some(input) => Mutant::read(input, wild.sites, run)?,
        None => Mutant::singles(wild.sites),
    };
    let unseen = || mutants.iter().filter(|mutant| mutant.changes.is_none());
    if unseen().next().is_some() {
        let message = format!(
            "left empty {} of {}, whose sites or letters the model lacks: {}",
            unseen().count(),
            count(mutants.len(), "mutant"),
            some_names(unseen().map(|mutant| &mutant.name)),
        );
        match is_named {
            true => run.warn(message),
            false => run.notice(message),
        }
    }
    Ok(Effects {
        effects: wild.effects(&mutants, run)?,
        wild,
        mutants,
    })
}

impl<'a> WildType<'a> {
    fn of(model: &'a Outcome) -> Result<Self> {
        let sites = (model.meta.variables.sites.as_ref()).filter(|it| it.focus().is_some());
        let sites = sites.ok_or_else(|| {
            bad_usage!("the model has no wild type; fit an alignment with " focus " to name one")
        })?;
        let counts = model.sequences.as_ref().map(states::weights);
        let (alphabet, levels) = (&sites.alphabet, sites.alphabet.letters().len());
        let mut row = Vec::new();
        for (site, residue) in sites.modelled().into_iter().enumerate() {
            // An unknown residue still has to be the background of the others.
            let weight = |state: u8| {
                counts
                    .as_ref()
                    .map_or(0.0, |all| all[site * levels + usize::from(state)])
            };
            let commonest =
                || (alphabet.residues()).max_by(|&a, &b| weight(a).total_cmp(&weight(b)));
            let known = residue.letter.and_then(|letter| alphabet.state(letter));
            row.push(known.or_else(commonest).unwrap_or(0));
        }
        Ok(Self {
            model,
            sites,
            row,
            counts,
        })
    }

    fn effects(&self, mutants: &[Mutant], run: &Run) -> Result<Vec<f64>> {
        let (monitor, mut effects) = (run.monitor(), Vec::with_capacity(mutants.len()));
        for batch in mutants.chunks(BATCH) {
            monitor.report("scoring mutants", effects.len(), Some(mutants.len()))?;
            // The first row stays the wild type.
            let mut states = self.row.repeat(1 + batch.len());
            for (row, mutant) in states.chunks_mut(self.row.len()).skip(1).zip(batch) {
                (mutant.changes.iter().flatten()).for_each(|&(site, state)| row[site] = state);
            }
            let rows = Samples::categorical(self.model.meta.variables.states(), states)?;
            let densities = self.model.fitted.unnormalized(&rows)?;
            let effect = |(mutant, density): (&Mutant, &f64)| {
                (mutant.changes.as_ref()).map_or(f64::NAN, |_| density - densities[0])
            };
            effects.extend(batch.iter().zip(&densities[1..]).map(effect));
        }
        Ok(effects)
    }

    /// The effect under the frequencies of single sites.
    fn independent(&self, mutant: &Mutant) -> Option<f64> {
        let (counts, levels) = (self.counts.as_ref()?, self.sites.alphabet.letters().len());
        let log =
            |site: usize, state| (counts[site * levels + usize::from(state)] + PSEUDOCOUNT).ln();
        let add =
            |sum, &(site, state): &(usize, u8)| sum + log(site, state) - log(site, self.row[site]);
        Some(mutant.changes.as_ref()?.iter().fold(0.0, add))
    }
}

impl Effects<'_> {
    /// Writes a row for each mutant, in their order.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        let header = ["mutant", "effect", "independent"];
        let mut csv = CsvWriter::of_fit(sink, header, self.is_sound())?;
        for (mutant, &effect) in self.mutants.iter().zip(&self.effects) {
            let independent = self.wild.independent(mutant).unwrap_or(f64::NAN);
            csv.text(&mutant.name)
                .number(effect)
                .number(independent)
                .end_row()?;
        }
        Ok(())
    }

    /// The SVG of every single mutant, whichever were named.
    pub fn plot(&self, run: &Run) -> Result<String> {
        let WildType { model, sites, .. } = self.wild;
        let mut title = model.fitted.title(&model.meta.variables);
        if !self.is_sound() {
            title += ": NOT CONVERGED";
        }
        let effects = &self.wild.effects(&Mutant::singles(sites), run)?;
        Ok(Scan { sites, effects }.svg(&title))
    }

    /// The mutants that have an effect, from the most harmful.
    fn ranked(&self) -> Vec<(&str, f64)> {
        let names = self.mutants.iter().map(|mutant| mutant.name.as_str());
        let mut all = Vec::from_iter(names.zip(self.effects.iter().copied()));
        all.retain(|(_, effect)| !effect.is_nan());
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }
}

impl Summary for Effects<'_> {
    fn text(&self) -> String {
        let ranked = self.ranked();
        let list = |some: &mut dyn Iterator<Item = &(&str, f64)>| {
            let entries = some.take(SHOWN).map(|(name, x)| format!("{name} {x:+.2}"));
            Vec::from_iter(entries).join(", ")
        };
        let all = count(self.mutants.len(), "mutant");
        labelled_lines([
            ("focus", quoted(self.wild.sites.focus().unwrap_or(""))),
            ("scored", format!("{} of {all}", ranked.len())),
            ("lowest", list(&mut ranked.iter())),
            ("highest", list(&mut ranked.iter().rev())),
        ])
    }

    fn object(&self) -> Value {
        json!({
            "focus": self.wild.sites.focus(),
            "mutants": self.mutants.len(),
            "scored": self.ranked().len(),
            "converged": self.is_sound(),
        })
    }

    fn is_sound(&self) -> bool {
        self.wild.model.converged()
    }
}
