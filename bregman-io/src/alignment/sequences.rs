//! Reading sequences at the sites of a model, with what the model cannot see of them.

use bregman_core::Samples;

use super::alphabet::{UNKNOWN, is_gap};
use super::grid::{Grid, covers};
use super::inserts::{Inserts, Rule};
use super::records::{Record, Records};
use super::sites::{Residue, Sites};
use super::source::Source;
use super::unknown;
use crate::input::Input;
use crate::table::TableOptions;
use crate::wording::count;
use crate::{Result, Run, bail};

/// What a model's score of a sequence leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unseen {
    /// A site has a letter outside the alphabet.
    Letter,
    /// It is a full-length variant of the focus, with a change outside the sites.
    Mutation,
    /// It is an aligned homologue, and differs outside the sites too: from the focus, or else from
    /// the first record.
    Difference,
}

/// The sequences of a file as rows of a model, each of weight 1.
#[derive(Debug)]
pub struct Sequences {
    pub samples: Samples,
    /// For each row.
    pub records: Vec<Record>,
    pub unseen: Vec<Option<Unseen>>,
}

/// What the columns of a file are.
#[derive(Clone, Copy, PartialEq)]
enum Columns {
    Residues,
    Matches,
    Sites,
}

/// One way to find a model's sites in a file.
struct Layout {
    inserts: Inserts,
    columns: Columns,
    /// Whether each column is a site.
    is_site: Vec<bool>,
}

impl Layout {
    /// Of the ways that suit the lengths, the one under which the file is most like the focus.
    fn recognise(file: &Records, sites: &Sites, residues: &[Residue]) -> Result<Self> {
        let usual = Inserts::recognise(file, None);
        let found = usual.as_ref().ok().map(Inserts::width);
        let (usual, refusal) = match usual {
            Ok(inserts) => (Some(inserts), None),
            Err(error) => (None, Some(error)),
        };
        let mut layouts = Vec::new();
        let whole = Inserts::lining_up(Rule::EmptyColumns, file)
            .filter(|it| sites.focus().is_some() && it.width() == residues.len());
        layouts.extend(whole.map(|inserts| Self {
            inserts,
            columns: Columns::Residues,
            is_site: residues.iter().map(|it| it.site.is_some()).collect(),
        }));
        let others = [Rule::LowercaseAndDots, Rule::Nothing].into_iter();
        let others = others.filter_map(|rule| Inserts::lining_up(rule, file));
        for inserts in usual.into_iter().chain(others) {
            let mut is_site = vec![inserts.width() == sites.len(); inserts.width()];
            let columns = match inserts.width() {
                width if width == sites.len() => Columns::Sites,
                width if width == sites.width => Columns::Matches,
                _ => continue,
            };
            if columns == Columns::Matches {
                let modelled = residues.iter().filter_map(|it| it.site.and(it.column));
                modelled.for_each(|column| is_site[column] = true);
            }
            layouts.push(Self {
                inserts,
                columns,
                is_site,
            });
        }
        let wild = Vec::from_iter(residues.iter().filter_map(|it| it.site.and(it.letter)));
        let likeness = |layout: &Self| {
            let of = |(_, letters): (_, &[u8])| {
                let same = |&(at, wild): &(usize, &u8)| letters[at].eq_ignore_ascii_case(wild);
                layout.sites(letters).zip(&wild).filter(same).count()
            };
            file.iter().map(of).sum::<usize>()
        };
        if let Some(best) = layouts.into_iter().rev().max_by_key(likeness) {
            return Ok(best);
        }
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        let mut wanted = count(sites.len(), "site");
        if sites.width > sites.len() {
            wanted += &format!(" from an alignment of {}", sites.width);
        }
        if sites.focus().is_some() && residues.len() > sites.len() {
            wanted += &format!(", and its focus has {} residues", residues.len());
        }
        let found = count(found.unwrap_or(0), "column");
        bail!("its sequences have {found}, but the model has {wanted}")
    }

    /// Where a record's letters of the sites are.
    fn sites<'a>(&'a self, letters: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let columns = self.inserts.matches(letters).zip(&self.is_site);
        columns.filter_map(|(at, &is_site)| is_site.then_some(at))
    }

    /// A record's residues outside the sites, each with the number of sites before it.
    fn outside(&self, letters: &[u8], sites: &Sites) -> Vec<(usize, u8)> {
        let inside = Vec::from_iter(self.sites(letters));
        let residues = letters.iter().enumerate().filter(|it| !is_gap(*it.1));
        let place = |(at, &letter): (usize, &u8)| {
            let before = inside.binary_search(&at).err()?;
            Some((before, sites.alphabet.spelling(letter)))
        };
        residues.filter_map(place).collect()
    }
}

impl Sequences {
    /// Reads variants of the focus, or sequences with the alignment's columns or the model's sites.
    pub fn read(input: Input, sites: &Sites, reading: &TableOptions, run: &Run) -> Result<Self> {
        Source::read(input, reading, run, |file, source| {
            unknown::check_alphabet(file, &sites.alphabet, reading.missing)?;
            let residues = sites.residues();
            let layout = Layout::recognise(file, sites, &residues)?;
            let (mut grid, unseen) = code(file, &layout, sites, &residues);
            let place = |record: &Record, site: usize| {
                let name = sites.modelled()[site].name();
                format!("{record} has an unknown letter at site {name}")
            };
            let note = unknown::settle(&mut grid, (&sites.alphabet, reading.missing), place)?;
            note.into_iter().for_each(|note| source.notice(note));
            let levels = vec![sites.alphabet.letters().len(); sites.len()];
            Ok(Self {
                samples: Samples::categorical(levels, grid.states)?,
                unseen: grid.records.iter().map(|it| unseen[it.index]).collect(),
                records: grid.records,
            })
        })
    }
}

fn code(
    file: &Records,
    layout: &Layout,
    sites: &Sites,
    residues: &[Residue],
) -> (Grid, Vec<Option<Unseen>>) {
    let (mut wild, mut before) = (Vec::new(), 0);
    for residue in residues {
        match residue.site {
            Some(_) => before += 1,
            None => wild.extend(residue.letter.map(|letter| (before, letter))),
        }
    }
    // Without a focus, the first record stands for it.
    let has_focus = sites.focus().is_some();
    if let Some((_, letters)) = file.iter().next().filter(|_| !has_focus) {
        wild = layout.outside(letters, sites);
    }
    let is_ungapped =
        |(_, letters): (_, &[u8])| !(layout.inserts.matches(letters)).any(|at| is_gap(letters[at]));
    let change = match layout.columns == Columns::Residues && file.iter().all(is_ungapped) {
        true => Unseen::Mutation,
        false => Unseen::Difference,
    };
    let codes = sites.alphabet.codes();
    let (mut grid, mut unseen) = (Grid::new(sites.len(), file.len(), &sites.alphabet), vec![]);
    for (record, letters) in file.iter() {
        let states = || (layout.sites(letters)).map(|at| codes[usize::from(letters[at])]);
        grid.push(record, states());
        let differs = (has_focus || sites.len() < sites.width) && {
            let outside = layout.outside(letters, sites);
            outside != wild && !(layout.columns == Columns::Sites && outside.is_empty())
        };
        unseen.push(match states().any(|state| state == UNKNOWN) {
            true => Some(Unseen::Letter),
            false => differs.then_some(change),
        });
    }
    (grid, unseen)
}

impl Sites {
    /// The rows that have residues at this share of the sites of every chain.
    pub fn covered(&self, rows: &Samples, share: f64) -> Result<Samples> {
        let mut groups = vec![Vec::new(); self.chains.len().max(1)];
        (0..self.len()).for_each(|site| groups[self.chain(site)].push(site));
        let residues = self.alphabet.residues();
        let passes = |row| covers(row, &groups, &residues, share);
        let kept = Vec::from_iter(rows.rows().state_rows().map(passes));
        Ok(rows.select(|row| kept[row])?)
    }
}
