//! Sequences as states, while their gappy rows and columns are left out and their unknown cells
//! are filled.

use std::ops::Range;

use rayon::prelude::*;

use super::alphabet::{Alphabet, UNKNOWN};
use super::records::Record;

/// The most sequences among which the nearest is sought, so that filling takes linear time.
const MOST_DONORS: usize = 2048;

/// At least one column.
pub struct Grid {
    pub states: Vec<u8>,
    /// The record of each row.
    pub records: Vec<Record>,
    width: usize,
    /// The states that are neither a gap nor unknown.
    residues: Range<u8>,
}

/// Whether a part is at least a share of a whole, whichever way their product rounds.
fn reaches(part: usize, share: f64, whole: usize) -> bool {
    part as f64 >= share * whole as f64 - 1e-9
}

/// Whether a row has residues at this share of the columns of every group.
pub fn covers(row: &[u8], groups: &[Vec<usize>], residues: &Range<u8>, share: f64) -> bool {
    groups.iter().all(|group| {
        let present = group.iter().filter(|&&at| residues.contains(&row[at]));
        reaches(present.count(), share, group.len())
    })
}

/// The number of columns in which two rows have the same state.
pub fn agreements(one: &[u8], other: &[u8]) -> usize {
    // Counts that fit in a byte vectorise best.
    let run = |(a, b): (&[u8], &[u8])| {
        let same = a.iter().zip(b).map(|(a, b)| u8::from(a == b));
        usize::from(same.fold(0, u8::wrapping_add))
    };
    one.chunks(128).zip(other.chunks(128)).map(run).sum()
}

impl Grid {
    pub fn new(width: usize, rows: usize, alphabet: &Alphabet) -> Self {
        Self {
            states: Vec::with_capacity(rows * width),
            records: Vec::with_capacity(rows),
            width,
            residues: alphabet.residues(),
        }
    }

    pub fn push(&mut self, record: &Record, states: impl Iterator<Item = u8>) {
        self.states.extend(states);
        self.records.push(record.clone());
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Record, &[u8])> {
        self.records.iter().zip(self.states.chunks(self.width))
    }

    /// Keeps the rows that pass a test, and gives the records of the others.
    pub fn retain_rows(&mut self, keep: impl Fn(&Record, &[u8]) -> bool) -> Vec<Record> {
        let (width, mut lost) = (self.width, Vec::new());
        for (row, record) in std::mem::take(&mut self.records).into_iter().enumerate() {
            let cells = row * width..(row + 1) * width;
            if keep(&record, &self.states[cells.clone()]) {
                self.states.copy_within(cells, self.records.len() * width);
                self.records.push(record);
            } else {
                lost.push(record);
            }
        }
        self.states.truncate(self.records.len() * width);
        lost
    }

    /// Keeps the marked columns, of which there is at least one.
    pub fn retain_columns(&mut self, marks: &[bool]) {
        let mut cells = marks.iter().cycle();
        self.states.retain(|_| cells.next() == Some(&true));
        self.states.shrink_to_fit();
        self.width = marks.iter().filter(|&&mark| mark).count();
    }

    /// For each column, the rows that have a residue there, and those that have one at or on each
    /// side of it.
    fn occupancy(&self) -> Vec<(usize, usize)> {
        let mut counts = vec![(0, 0); self.width];
        let is_residue = |state: &u8| self.residues.contains(state);
        for (_, row) in self.rows() {
            let first = row.iter().position(is_residue).unwrap_or(0);
            let end = row.iter().rposition(is_residue).map_or(0, |last| last + 1);
            for (count, state) in counts[first..end].iter_mut().zip(&row[first..end]) {
                *count = (count.0 + usize::from(is_residue(state)), count.1 + 1);
            }
        }
        counts
    }

    /// The columns in which at most this share of the cells lack a residue.
    pub fn filled_columns(&self, max_gaps: f64) -> Vec<bool> {
        let passes = |(present, _)| reaches(present, 1.0 - max_gaps, self.records.len());
        self.occupancy().into_iter().map(passes).collect()
    }

    /// The columns by which to judge coverage.
    ///
    /// Gappy columns would make every row seem a fragment, while fragments make good columns seem
    /// gappy. So these have residues in half of the rows that span them, and in a quarter of all.
    pub fn core_columns(&self) -> Vec<bool> {
        let passes = |(present, spanning): (usize, usize)| {
            2 * present >= spanning && 4 * present >= self.records.len()
        };
        self.occupancy().into_iter().map(passes).collect()
    }

    /// Gives each unknown cell the residue of the most similar sequence that has one there, or the
    /// first state if none has. Unlike a draw from the column, that keeps the covariation.
    pub fn fill(&mut self) {
        let (width, residues) = (self.width, &self.residues);
        let step = self.records.len().div_ceil(MOST_DONORS).max(1);
        let donors = Vec::from_iter(self.states.chunks(width).step_by(step)).concat();
        let rows = self.states.par_chunks_mut(width);
        rows.filter(|row| row.contains(&UNKNOWN)).for_each(|row| {
            let likeness = |donor| (agreements(row, donor), donor);
            let donors = Vec::from_iter(donors.chunks(width).map(likeness));
            for (at, cell) in row.iter_mut().enumerate() {
                if *cell == UNKNOWN {
                    let able = donors.iter().filter(|(_, row)| residues.contains(&row[at]));
                    let nearest = able.max_by_key(|(likeness, _)| likeness);
                    *cell = nearest.map_or(0, |(_, row)| row[at]);
                }
            }
        });
    }
}
