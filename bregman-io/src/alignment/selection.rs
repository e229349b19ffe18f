//! Choosing the sequences and the sites of a fit.

use super::alphabet::Alphabet;
use super::focus::{self, Residues, chain_of};
use super::grid::{Grid, covers};
use super::inserts::{Inserted, Inserts};
use super::options::AlignmentOptions;
use super::records::{Record, Records};
use super::sites::Sites;
use super::source::Source;
use super::unknown;
use crate::table::Missing;
use crate::wording::{count, some_of};
use crate::{Result, ensure, message};

/// The complete rows that the options keep, and their sites.
pub fn select(
    file: &Records,
    (options, missing): (&AlignmentOptions, Option<Missing>),
    source: &Source,
) -> Result<(Grid, Sites)> {
    let alphabet = (options.alphabet.clone()).unwrap_or_else(|| Alphabet::of(file.letters()));
    unknown::check_alphabet(file, &alphabet, missing)?;
    let has_lowercase = alphabet.letters().contains(char::is_lowercase);
    let stated = options.inserts.or(has_lowercase.then_some(Inserted::None));
    let inserts = Inserts::recognise(file, stated)?;
    (inserts.describe(file).into_iter()).for_each(|note| source.notice(note));
    let (width, chains) = (inserts.width(), &file.chains[..]);
    let chained: usize = chains.iter().sum();
    ensure!(
        chains.is_empty() || chained == width,
        "its # line gives the chains {chained} columns in all, but the alignment has {width}"
    );

    let mut columns = Vec::from_iter(1..=width);
    let (mut focus, mut focus_index) = (None, None);
    if let Some(wanted) = &options.focus {
        let (record, letters) = focus::find(file, wanted)?;
        let (whole, doubt) = Residues::of((record, letters), (&inserts, chains), &alphabet);
        columns = whole.within(&columns).columns;
        ensure!(!columns.is_empty(), focus ": {record} has only gaps");
        doubt.into_iter().for_each(|doubt| source.warn(doubt));
        (focus, focus_index) = (Some((record.name.clone(), whole)), Some(record.index));
    }
    let (codes, mut matches) = (alphabet.codes(), Vec::new());
    let mut grid = Grid::new(columns.len(), file.len(), &alphabet);
    for (record, letters) in file.iter() {
        matches.clear();
        matches.extend(inserts.matches(letters).map(|at| letters[at]));
        let state = |&column: &usize| codes[usize::from(matches[column - 1])];
        grid.push(record, columns.iter().map(state));
    }

    let mut groups = vec![Vec::new(); chains.len().max(1)];
    for (at, is_core) in grid.core_columns().into_iter().enumerate() {
        groups[chain_of(chains, columns[at])].extend(is_core.then_some(at));
    }
    let (least, residues) = (options.min_coverage(), alphabet.residues());
    let fragments = grid.retain_rows(|record, row| {
        Some(record.index) == focus_index || covers(row, &groups, &residues, least)
    });
    report_fragments(&fragments, file, least, source)?;

    let sites_at = |columns: &[usize]| {
        let focus = focus.clone();
        Sites::new(alphabet.clone(), (width, chains), focus, columns.to_vec())
    };
    let filled = grid.filled_columns(options.max_gaps());
    report_columns(&filled, &sites_at(&columns), options.max_gaps(), source)?;
    grid.retain_columns(&filled);
    let mut marks = filled.into_iter();
    columns.retain(|_| marks.next() == Some(true));

    let place = |record: &Record, site: usize| {
        let letters = file.iter().nth(record.index).unwrap_or((record, &[])).1;
        let at = inserts.matches(letters).nth(columns[site] - 1);
        let letter = at.map_or(b'?', |at| letters[at]).escape_ascii();
        format!("{record} has \"{letter}\" in column {}", columns[site])
    };
    let note = unknown::settle(&mut grid, (&alphabet, missing), place)?;
    note.into_iter().for_each(|note| source.notice(note));
    Ok((grid, sites_at(&columns)))
}

fn report_fragments(lost: &[Record], file: &Records, least: f64, source: &Source) -> Result<()> {
    let Some(first) = lost.first() else {
        return Ok(());
    };
    let part = match file.chains.is_empty() {
        true => "the sites",
        false => "some chain",
    };
    let (number, all) = (lost.len(), count(file.len(), "sequence"));
    let which = message!(
        "{number} of {all} that cover under {least} of {part}; the first is {first}; "
        min_coverage="0" " keeps them"
    );
    ensure!(number < file.len(), "no sequence is usable: "(which));
    match 2 * number > file.len() {
        true => source.warn(message!("left out "(which))),
        false => source.notice(message!("left out "(which))),
    }
    Ok(())
}

fn report_columns(filled: &[bool], before: &Sites, most: f64, source: &Source) -> Result<()> {
    let residues = before.modelled().into_iter().zip(filled);
    let lost = Vec::from_iter(residues.filter(|(_, kept)| !**kept).map(|it| it.0.name()));
    let (number, all) = (lost.len(), count(filled.len(), "column"));
    let which = message!(
        "{number} of {all} in which over {most} of the cells are gaps (" (some_of(lost)) "); "
        max_gaps="1" " keeps them"
    );
    ensure!(number < filled.len(), "no column is usable: "(which));
    if number > 0 {
        source.notice(message!("left out "(which)));
    }
    Ok(())
}
