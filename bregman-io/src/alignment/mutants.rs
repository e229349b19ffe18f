//! Mutants of a focus sequence by their names, such as `A42G` or `A42G:L57P`.

use std::collections::HashMap;

use super::sites::{Residue, Sites};
use crate::input::{Input, Lines};
use crate::wording::quoted;
use crate::{Result, Run, Within, bad_input, bail, ensure};

/// The headings that tables of mutants give their names, by preference.
const HEADINGS: [&str; 6] = [
    "mutant",
    "mutants",
    "mutation",
    "mutations",
    "variant",
    "variants",
];
const WILD_TYPE: [&str; 5] = ["wt", "wild", "wildtype", "wild-type", "wild_type"];
const EXAMPLE: &str = "a mutant such as A42G or A42G:L57P";

/// A variant of the focus sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Mutant {
    pub name: String,
    /// The sites that change, with their new states. `None` if the model cannot see a change,
    /// which is then outside its sites, or to or from a letter that is not one of its residues.
    pub changes: Option<Vec<(usize, u8)>>,
}

/// One change as it is written.
struct Change {
    chain: Option<char>,
    from: u8,
    position: usize,
    to: u8,
}

/// The changes in a name, if it is that of a mutant.
fn parse(name: &str, sites: &Sites) -> Option<Vec<Change>> {
    if WILD_TYPE.contains(&name.to_lowercase().as_str()) {
        return Some(Vec::new());
    }
    let parts = |c: char| ":,;+/_ ".contains(c) && !sites.alphabet.letters().contains(c);
    let (mut changes, mut chain) = (Vec::new(), None);
    for word in name.split(parts).filter(|word| !word.is_empty()) {
        match word.as_bytes() {
            [letter @ b'A'..=b'Z'] if chain.is_none() => chain = Some(char::from(*letter)),
            &[from, ref digits @ .., to] if digits.iter().all(u8::is_ascii_digit) => {
                let is_letter = |c: u8| !c.is_ascii_digit() || sites.alphabet.state(c).is_some();
                let is_residue = from.is_ascii_alphabetic() || sites.alphabet.state(from).is_some();
                changes.push(Change {
                    chain: chain.take(),
                    from: (is_residue && from != b'-').then_some(from)?,
                    position: str::from_utf8(digits).ok()?.parse().ok()?,
                    to: is_letter(to).then_some(to)?,
                });
            }
            _ => return None,
        }
    }
    (chain.is_none() && !changes.is_empty()).then_some(changes)
}

/// The focus sequence, by which names are checked.
struct Focus<'a> {
    sites: &'a Sites,
    residues: HashMap<(Option<char>, usize), Residue>,
    /// The names of its first and last residues.
    ends: String,
}

impl Focus<'_> {
    fn mutant(&self, name: &str) -> Result<Mutant> {
        let alphabet = &self.sites.alphabet;
        let written = parse(name, self.sites);
        let written = written.ok_or_else(|| bad_input!("it is not {EXAMPLE}"))?;
        let (mut changes, mut places) = (Vec::new(), Vec::new());
        for change in written {
            let (place, ends) = ((change.chain, change.position), &self.ends);
            ensure!(!places.contains(&place), "it changes {} twice", place.1);
            places.push(place);
            let Some(residue) = self.residues.get(&place) else {
                ensure!(
                    !self.sites.is_whole() && change.chain.is_none(),
                    "the focus has no such residue; it runs from {ends}"
                );
                changes.push(None);
                continue;
            };
            let wild = residue.letter.map(|letter| alphabet.spelling(letter));
            ensure!(
                wild == Some(alphabet.spelling(change.from)),
                "the focus has {} there; it runs from {ends}",
                residue.name()
            );
            if change.to != b'=' && wild != Some(alphabet.spelling(change.to)) {
                changes.push(seen(self.sites, residue, change.to));
            }
        }
        Ok(Mutant {
            name: name.to_owned(),
            changes: changes.into_iter().collect(),
        })
    }
}

/// The site and the state that a change of a residue gives, if the model can see it.
fn seen(sites: &Sites, residue: &Residue, to: u8) -> Option<(usize, u8)> {
    let alphabet = &sites.alphabet;
    let state = |letter| (alphabet.state(letter)).filter(|it| alphabet.residues().contains(it));
    state(residue.letter?).and(residue.site).zip(state(to))
}

/// The cells of a line, where a delimiter between quotes is text.
fn cells(line: &str, delimiter: char) -> Vec<&str> {
    let mut inside = false;
    let ends_cell = |c: char| {
        inside ^= c == '"';
        c == delimiter && !inside
    };
    let cells = line.split(ends_cell);
    cells.map(|it| it.trim().trim_matches('"').trim()).collect()
}

/// Where a table has its names.
#[derive(Clone, Copy)]
struct Column {
    delimiter: char,
    index: usize,
    /// The number of cells in the header, if there is one.
    width: Option<usize>,
}

impl Column {
    /// By a line that has a heading, or else a mutant.
    fn find(line: &str, sites: &Sites) -> Option<Self> {
        let delimiter = ['\t', ';', ','].into_iter();
        let delimiter = delimiter.min_by_key(|&it| cells(line, it).len() == 1)?;
        let cells = cells(line, delimiter);
        let headed = |heading| cells.iter().position(|it| it.eq_ignore_ascii_case(heading));
        let headed = HEADINGS.into_iter().find_map(headed);
        let named = || cells.iter().position(|it| parse(it, sites).is_some());
        Some(Self {
            delimiter,
            index: headed.or_else(named)?,
            width: headed.map(|_| cells.len()),
        })
    }

    /// The name in a line, unless the line is empty.
    fn name(self, line: &str, sites: &Sites) -> Option<String> {
        let cells = cells(line, self.delimiter);
        cells.iter().find(|cell| !cell.is_empty())?;
        // Unquoted, the changes of one mutant may spill into further cells.
        let spills = self.width.is_none_or(|width| cells.len() > width);
        let mut cells = cells.into_iter().skip(self.index);
        let first = cells.next().unwrap_or("");
        let more = cells.take_while(|cell| spills && parse(cell, sites).is_some());
        Some(Vec::from_iter([first].into_iter().chain(more)).join(","))
    }
}

impl Mutant {
    /// Every change of one residue of the focus to another letter.
    pub fn singles(sites: &Sites) -> Vec<Self> {
        let (alphabet, mut all) = (&sites.alphabet, Vec::new());
        for residue in sites.residues() {
            let wild = residue.letter.and_then(|letter| alphabet.state(letter));
            for state in alphabet.residues().filter(|&state| Some(state) != wild) {
                let to = alphabet.letters().as_bytes()[usize::from(state)];
                all.push(Self {
                    name: format!("{}{}", residue.name(), char::from(to)),
                    changes: seen(sites, &residue, to).map(|change| vec![change]),
                });
            }
        }
        all
    }

    /// Reads a list of names, or a table with a column of them, and checks them against the focus.
    pub fn read(input: Input, sites: &Sites, run: &Run) -> Result<Vec<Self>> {
        let source = input.name().to_owned();
        let mut lines = Lines::new(input.into_text(None, run)?);
        let residues = sites.residues();
        let ends = [residues.first(), residues.last()].into_iter().flatten();
        let focus = Focus {
            sites,
            ends: Vec::from_iter(ends.map(Residue::name)).join(" to "),
            residues: HashMap::from_iter(residues.iter().map(|&it| ((it.chain, it.position), it))),
        };
        let (mut column, mut mutants, mut above) = (None::<Column>, Vec::new(), 0);
        let mut read = || {
            while lines.advance()? {
                // Names are ASCII, so the encoding of the other columns does not matter.
                let (line, number) = (String::from_utf8_lossy(lines.bytes()), lines.number());
                if line.trim().is_empty() || line.starts_with("# ") {
                    continue;
                }
                if column.is_none() {
                    column = Column::find(&line, sites);
                    match column.map(|column| column.width) {
                        None => above += 1,
                        Some(None) if above > 0 => {
                            let lines = crate::wording::count(above, "line");
                            run.notice(format!("{source}: skipped {lines} above the first mutant"));
                        }
                        Some(None) => {}
                        Some(Some(_)) => continue,
                    }
                }
                if let Some(name) = column.and_then(|column| column.name(&line, sites)) {
                    run.memory.grow(&mut mutants, 1, "reading the mutants")?;
                    let place = format!("line {number}, {}", quoted(&name));
                    mutants.push(focus.mutant(&name).within(place)?);
                }
            }
            if mutants.is_empty() {
                bail!("no line has {EXAMPLE}");
            }
            Ok(())
        };
        let outcome: Result<()> = read();
        outcome.within(&source)?;
        Ok(mutants)
    }
}
