//! The columns that a model covers, and what they are called.

use serde::{Deserialize, Serialize};

use super::alphabet::Alphabet;
use super::focus::{Residues, chain_of};
use super::syntax::MOST_CHAINS;
use crate::limits::COLUMNS;
use crate::{Result, Schema, ensure};

/// What a model file keeps of its alignment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sites {
    pub alphabet: Alphabet,
    /// The number of the alignment's match columns.
    pub(super) width: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    focus: Option<Focus>,
    /// The match column of each site from 1, if there is no focus and some were left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<usize>>,
    /// The number of match columns in each chain of a complex.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) chains: Vec<usize>,
}

/// The sequence whose residues are the sites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Focus {
    name: String,
    #[serde(flatten)]
    modelled: Residues,
    /// With those that are not modelled. The first release did not save it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole: Option<Residues>,
}

/// A residue of the focus sequence or, if there is none, a match column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Residue {
    /// `None` without a focus.
    pub letter: Option<u8>,
    /// The letter of its chain, in a complex.
    pub chain: Option<char>,
    /// Its number in that chain.
    pub position: usize,
    /// Its match column from 0, unless it is inserted.
    pub column: Option<usize>,
    /// Its site, if it is modelled.
    pub site: Option<usize>,
}

impl Residue {
    /// Such as `M1`, `B:M1` in a complex, or `1` without a focus.
    pub fn name(&self) -> String {
        let chain = self.chain.into_iter().flat_map(|chain| [chain, ':']);
        let prefix = String::from_iter(chain.chain(self.letter.map(char::from)));
        format!("{prefix}{}", self.position)
    }
}

impl Sites {
    /// The sites in these match columns from 1, which rise, and where any focus has residues.
    pub(super) fn new(
        alphabet: Alphabet,
        (width, chains): (usize, &[usize]),
        focus: Option<(String, Residues)>,
        columns: Vec<usize>,
    ) -> Self {
        let focus = focus.map(|(name, whole)| Focus {
            name,
            modelled: whole.within(&columns),
            whole: Some(whole),
        });
        Self {
            alphabet,
            width,
            columns: (focus.is_none() && columns.len() < width).then_some(columns),
            focus,
            chains: chains.to_vec(),
        }
    }

    fn columns(&self) -> Option<&Vec<usize>> {
        let focused = self.focus.as_ref().map(|focus| &focus.modelled.columns);
        focused.or(self.columns.as_ref())
    }

    pub(super) fn len(&self) -> usize {
        self.columns().map_or(self.width, Vec::len)
    }

    /// A site's match column, from 1.
    fn column(&self, site: usize) -> usize {
        self.columns().map_or(site + 1, |columns| columns[site])
    }

    /// A site's chain, from 0.
    pub(super) fn chain(&self, site: usize) -> usize {
        chain_of(&self.chains, self.column(site))
    }

    /// A match column's number in its chain.
    fn in_chain(&self, column: usize) -> usize {
        let earlier = &self.chains[..chain_of(&self.chains, column)];
        column - earlier.iter().sum::<usize>()
    }

    /// A site's number: its residue's in the focus sequence, or else its column's.
    pub fn position(&self, site: usize) -> usize {
        match &self.focus {
            Some(focus) => focus.modelled.positions[site],
            None => self.in_chain(self.column(site)),
        }
    }

    /// How far apart two sites are along their chain, or `None` if they are in different ones.
    pub fn separation(&self, i: usize, j: usize) -> Option<usize> {
        (self.chain(i) == self.chain(j)).then(|| self.position(i).abs_diff(self.position(j)))
    }

    /// The name of the focus sequence, if there is one.
    pub fn focus(&self) -> Option<&str> {
        self.focus.as_ref().map(|focus| focus.name.as_str())
    }

    /// Whether [`Self::residues`] is known to lack none of the focus.
    pub(super) fn is_whole(&self) -> bool {
        (self.focus.as_ref()).is_some_and(|focus| focus.whole.is_some())
    }

    /// Every residue of the focus, or every match column, whether or not it is modelled.
    pub fn residues(&self) -> Vec<Residue> {
        let all = (self.focus.as_ref()).map(|it| it.whole.as_ref().unwrap_or(&it.modelled));
        let mut chain = 0;
        let residue = |at: usize| {
            let column = all.map_or(at + 1, |all| all.columns[at]);
            chain = chain.max(chain_of(&self.chains, column));
            let site = |columns: &Vec<usize>| columns.binary_search(&column).ok();
            Residue {
                letter: all.map(|all| all.sequence.as_bytes()[at]),
                chain: (!self.chains.is_empty()).then(|| char::from(b'A' + chain as u8)),
                position: all.map_or_else(|| self.in_chain(column), |all| all.positions[at]),
                column: column.checked_sub(1),
                site: self.columns().map_or(Some(at), site),
            }
        };
        let count = all.map_or(self.width, |all| all.columns.len());
        (0..count).map(residue).collect()
    }

    /// The residue of each site.
    pub fn modelled(&self) -> Vec<Residue> {
        let mut residues = self.residues();
        residues.retain(|residue| residue.site.is_some());
        residues
    }

    /// The sites' [names](Residue::name) and letters.
    pub fn variables(&self) -> Schema {
        let letters = self.alphabet.letters().chars().map(String::from).collect();
        Schema {
            names: self.modelled().iter().map(Residue::name).collect(),
            named: true,
            levels: vec![letters; self.len()],
            ..Schema::default()
        }
    }

    /// Refuses a saved description that contradicts itself or the model's variables.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let in_order = |columns: &Vec<usize>| {
            columns.is_sorted_by(|a, b| a < b)
                && (columns.iter()).all(|column| (1..=self.width).contains(column))
        };
        let sound = |focus: &Focus| {
            let agrees = |whole: &Residues| {
                whole.is_sound()
                    && whole.columns.iter().all(|&column| column <= self.width)
                    && whole.within(&focus.modelled.columns) == focus.modelled
            };
            focus.modelled.is_sound() && focus.whole.as_ref().is_none_or(agrees)
        };
        let chained = (self.chains.iter()).try_fold(0usize, |sum, &next| sum.checked_add(next));
        ensure!(
            self.width <= COLUMNS
                && self.chains.len() <= MOST_CHAINS
                && (self.chains.is_empty() || chained == Some(self.width))
                && self.columns().is_none_or(in_order)
                && self.focus.as_ref().is_none_or(sound)
                && self.len() == schema.len()
                && self.variables() == *schema,
            "meta.json describes an alignment that does not match its variables"
        );
        Ok(())
    }
}
