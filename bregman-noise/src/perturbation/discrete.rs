use bregman_core::{Domain, Perturbation, RowBuffer, Stream, check};

use crate::Error;

/// Replaces the state of one column in every row.
fn change(rows: &mut RowBuffer, column: usize, new_state: impl Fn(u8) -> u8) {
    let columns = rows.rows().columns();
    for row in rows.states_mut().chunks_exact_mut(columns) {
        row[column] = new_state(row[column]);
    }
}

/// The flips of each single bit, summed. Map i flips column i.
///
/// With α = ½, Eq. 16 becomes pseudolikelihood, ratio matching or probability flow, depending on
/// the generator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitFlips {
    columns: usize,
}

impl BitFlips {
    /// The flips of rows of this length.
    pub fn new(columns: usize) -> Self {
        Self { columns }
    }
}

impl Perturbation for BitFlips {
    fn domain(&self) -> Domain {
        Domain::Binary(self.columns)
    }

    fn maps(&self) -> usize {
        self.columns
    }

    fn apply(&self, map: usize, _: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        change(forward, map, |state| state ^ 1);
        change(backward, map, |state| state ^ 1);
    }
}

/// The cyclic shifts of each single site's state, summed.
///
/// A site with q states has q − 1 maps, which together take a row to each other state of that site
/// once. On binary columns these are the [`BitFlips`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SiteResampling {
    levels: Vec<usize>,
    /// The site and the shift of each map.
    shifts: Vec<(usize, usize)>,
}

impl SiteResampling {
    /// The shifts of columns with these numbers of states.
    ///
    /// # Errors
    /// If a column has no states or more than 256, or none has a second state to move to.
    pub fn new(levels: &[usize]) -> Result<Self, Error> {
        check::levels(levels)?;
        let of_site = |(site, &count)| (1..count).map(move |shift| (site, shift));
        let shifts: Vec<_> = levels.iter().enumerate().flat_map(of_site).collect();
        check::at_least(
            "the number of columns with two or more states",
            shifts.len(),
            1,
        )?;
        Ok(Self {
            levels: levels.to_vec(),
            shifts,
        })
    }
}

impl Perturbation for SiteResampling {
    fn domain(&self) -> Domain {
        Domain::Categorical(self.levels.clone())
    }

    fn maps(&self) -> usize {
        self.shifts.len()
    }

    fn apply(&self, map: usize, _: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        let (site, shift) = self.shifts[map];
        let count = self.levels[site];
        for (rows, shift) in [(forward, shift), (backward, count - shift)] {
            change(rows, site, |state| {
                ((usize::from(state) + shift) % count) as u8
            });
        }
    }
}
