//! Letters outside the alphabet.

use super::alphabet::{Alphabet, UNKNOWN, is_gap};
use super::grid::Grid;
use super::records::{Record, Records};
use crate::table::Missing;
use crate::wording::count;
use crate::{Message, Result, bail, ensure, message};

/// With more of the letters unknown than this, the alphabet is probably the wrong one.
const MOST_UNKNOWN: f64 = 0.2;

/// Refuses an alphabet that does not suit the file, unless the user said what to do with the rest.
pub fn check_alphabet(file: &Records, alphabet: &Alphabet, missing: Option<Missing>) -> Result<()> {
    let mut counts = [0usize; 256];
    for &letter in file.iter().flat_map(|(_, letters)| letters) {
        counts[usize::from(letter)] += 1;
    }
    let seen = (0..=u8::MAX).filter(|&letter| counts[usize::from(letter)] > 0);
    let residues = seen.clone().filter(|&letter| !is_gap(letter));
    let number = |letter: u8| counts[usize::from(letter)] as f64;
    let is_unknown = |&letter: &u8| alphabet.state(letter).is_none();
    let unknown: f64 = residues.clone().filter(is_unknown).map(number).sum();
    let all: f64 = residues.clone().map(number).sum();
    if missing.is_none() && unknown > MOST_UNKNOWN * all {
        let gap = seen.clone().find(|&letter| is_gap(letter)).map(|_| b'.');
        let letters = String::from_iter(gap.into_iter().chain(residues).map(char::from));
        let (share, label) = ((100.0 * unknown / all).round(), alphabet.label());
        bail!(
            "{share}% of its letters are outside the {label} alphabet; " alphabet="{letters}"
            " takes them as they are, and " missing="impute" " takes them for missing cells"
        );
    }
    Ok(())
}

/// Fills the unknown cells or drops their rows, and says so. `place` describes the unknown letter
/// that a record has at a site.
pub fn settle(
    grid: &mut Grid,
    (alphabet, missing): (&Alphabet, Option<Missing>),
    place: impl Fn(&Record, usize) -> String,
) -> Result<Option<Message>> {
    let first_of = |row: &[u8]| row.iter().position(|&state| state == UNKNOWN);
    let first = (grid.rows()).find_map(|(record, row)| Some(place(record, first_of(row)?)));
    let Some(first) = first else {
        return Ok(None);
    };
    let cells = grid.states.iter().filter(|&&state| state == UNKNOWN);
    let rows = format!(
        "{} of {} with letters outside the {} alphabet ({})",
        grid.rows().filter_map(|(_, row)| first_of(row)).count(),
        count(grid.records.len(), "sequence"),
        alphabet.label(),
        alphabet.letters(),
    );
    let done = match missing {
        Some(Missing::Error) => bail!("{rows}; {first}"),
        Some(Missing::Drop) => {
            grid.retain_rows(|_, row| first_of(row).is_none());
            ensure!(
                !grid.records.is_empty(),
                "no sequence is usable: {rows}; {first}; " alphabet " chooses another"
            );
            format!("dropped {rows}")
        }
        _ => {
            let cells = count(cells.count(), "missing cell");
            grid.fill();
            format!("kept {rows}, and filled {cells} from the nearest sequences")
        }
    };
    Ok(Some(message!("{done}; the first, {first}")))
}
