//! Contact scores in the formats of other programs.

use std::io::{self, Write};

use super::sites::{Residue, Sites};
use crate::wording::printable;

/// The letters in a line of CASP's sequence.
const CASP_LINE: usize = 50;

/// A score for each pair of a model's sites.
pub struct Contacts<'a> {
    pub sites: &'a Sites,
    /// A symmetric matrix with a zero diagonal.
    pub scores: &'a [f64],
}

impl Contacts<'_> {
    fn score(&self, one: &Residue, other: &Residue) -> Option<f64> {
        Some(self.scores[one.site? * self.sites.len() + other.site?])
    }

    /// Each pair i < j of modelled residues by their places in `residues`, with its score.
    fn pairs<'a>(
        &'a self,
        residues: &'a [Residue],
    ) -> impl Iterator<Item = (usize, usize, f64)> + 'a {
        let score = |(i, j): (usize, usize)| Some((i, j, self.score(&residues[i], &residues[j])?));
        bregman_core::kernel::pairs::all(residues.len()).filter_map(score)
    }

    /// As `plmc -c` writes them: every pair in order, as `i A j B 0 score`.
    pub fn write_plmc(&self, sink: &mut dyn Write) -> io::Result<()> {
        let residues = self.sites.residues();
        let label = |at: usize| {
            let residue = &residues[at];
            // The format has no chains, so a complex is numbered as one sequence.
            let number = residue.chain.map_or(residue.position, |_| at + 1);
            format!("{number} {}", char::from(residue.letter.unwrap_or(b'-')))
        };
        let labels = Vec::from_iter((0..residues.len()).map(label));
        (self.pairs(&residues)).try_for_each(|(i, j, score)| {
            writeln!(sink, "{} {} 0 {score:.6}", labels[i], labels[j])
        })
    }

    /// As CCMpred writes them: a square matrix with a row for every residue, whose least score is 0.
    pub fn write_ccmpred(&self, sink: &mut dyn Write) -> io::Result<()> {
        let residues = self.sites.residues();
        let scores = self.pairs(&residues).map(|(.., score)| score);
        let least = scores.fold(f64::INFINITY, f64::min);
        for one in &residues {
            for (j, other) in residues.iter().enumerate() {
                let score = self.score(one, other).filter(|_| one.site != other.site);
                let separator = if j == 0 { "" } else { "\t" };
                let score = score.map_or(0.0, |score| score - least);
                write!(sink, "{separator}{score:.8}")?;
            }
            writeln!(sink)?;
        }
        Ok(())
    }

    /// CASP's RR format: the sequence, then `i j 0 8 p` by falling p for the pairs of sites that
    /// are `listed` and score above zero. Its residues count from 1.
    pub fn write_casp(
        &self,
        sink: &mut dyn Write,
        method: &str,
        listed: impl Fn(usize, usize) -> bool,
    ) -> io::Result<()> {
        let residues = self.sites.residues();
        let target = printable(self.sites.focus().unwrap_or("alignment"));
        writeln!(sink, "PFRMAT RR\nTARGET {target}\nAUTHOR bregman")?;
        writeln!(sink, "METHOD {}", printable(method))?;
        writeln!(sink, "REMARK p is the score over the best score\nMODEL 1")?;
        let sequence = Vec::from_iter(residues.iter().filter_map(|residue| residue.letter));
        for line in sequence.chunks(CASP_LINE) {
            sink.write_all(&[line, b"\n"].concat())?;
        }
        let is_listed = |&(i, j, score): &(usize, usize, f64)| {
            let sites = residues[i].site.zip(residues[j].site);
            score > 0.0 && sites.is_some_and(|(i, j)| listed(i, j))
        };
        let mut pairs = Vec::from_iter(self.pairs(&residues).filter(is_listed));
        pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
        for &(i, j, score) in &pairs {
            writeln!(sink, "{} {} 0 8 {:.6}", i + 1, j + 1, score / pairs[0].2)?;
        }
        writeln!(sink, "END")
    }
}
