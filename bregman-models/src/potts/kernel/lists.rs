//! A block of rows as lists of features, and products with it by adding up the listed table rows.
//!
//! Sequences come in families, so a row lists only how it differs from its *parent*, the most like
//! it of the earlier rows. That halves the lists of a protein alignment.

use bregman_core::kernel::elementary::Math;
use bregman_core::kernel::float::Float;

use super::lanes::{LANES, Lanes};
use super::parents::parents;
use crate::potts::shape::Shape;

/// Few enough that a block's slopes stay in the second-level cache beside the table.
pub const BLOCK_ROWS: usize = 1024;

/// The features whose logits are summed together: three protein sites, in four cache lines.
pub const PANEL: usize = 64;

/// One number for each feature of a panel.
pub type Line<T> = [T; PANEL];

/// Lists of indices with signs, laid end to end. An item is twice its index, plus 1 for a minus.
pub struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn get(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }

    /// The items of a list whose index is below `end`. They must come before its others.
    #[inline(always)]
    pub fn below(&self, list: usize, end: usize) -> &[u32] {
        let items = self.get(list);
        &items[..items.partition_point(|&item| (item as usize) < 2 * end)]
    }

    /// For each index below `count`, the lists that hold it.
    fn transposed(&self, count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        for &item in &self.items {
            starts[item as usize / 2 + 1] += 1;
        }
        (0..count).for_each(|item| starts[item + 1] += starts[item]);
        let (mut next, mut items) = (starts.clone(), vec![0; self.items.len()]);
        for list in 0..self.len() {
            for &item in self.get(list) {
                let slot = &mut next[item as usize / 2];
                items[*slot] = 2 * list as u32 + item % 2;
                *slot += 1;
            }
        }
        Self { starts, items }
    }
}

/// Adds the listed lines to `sum`, each with its sign.
#[inline(always)]
pub fn gather<T: Float>(math: Math, mut sum: Line<T>, lines: &[Line<T>], list: &[u32]) -> Line<T> {
    let signs = [T::narrow(1.0), T::narrow(-1.0)];
    for &item in list {
        let sign = signs[item as usize % 2];
        for (sum, &term) in sum.iter_mut().zip(&lines[item as usize / 2]) {
            *sum = sum.add_product(math, sign, term);
        }
    }
    sum
}

/// Up to [`BLOCK_ROWS`] rows. Each site's commonest state is in no list.
pub struct Block {
    pub rows: usize,
    /// `None` stands for the row of commonest states.
    pub parents: Vec<Option<usize>>,
    /// What each row has that its parent lacks, and with a minus the other way round.
    pub features_of_row: Lists,
    pub rows_of_feature: Lists,
    /// For each sixteen rows, the states of each site.
    pub states: Vec<Lanes<u8>>,
    /// Each row's share of the weight, padded with zeros.
    pub shares: Vec<Lanes<f64>>,
}

impl Block {
    pub fn new(shape: &Shape, rows: &[&[u8]], shares: &[f64], commonest: &[u8]) -> Self {
        let (groups, sites) = (rows.len().div_ceil(LANES), shape.sites());
        let mut states = vec![[0; LANES]; groups * sites];
        let (mut starts, mut items) = (vec![0], Vec::new());
        let parents = parents(rows, commonest);
        for (n, row) in rows.iter().enumerate() {
            let parent = parents[n].map_or(commonest, |parent| rows[parent]);
            for (site, (&state, &inherited)) in row.iter().zip(parent).enumerate() {
                states[n / LANES * sites + site][n % LANES] = state;
                for (listed, minus) in [(state, 0), (inherited, 1)] {
                    if state != inherited && listed != commonest[site] {
                        items.push(2 * shape.feature(site, listed) as u32 + minus);
                    }
                }
            }
            starts.push(items.len());
        }
        items.shrink_to_fit();
        let features_of_row = Lists { starts, items };
        let mut padded = vec![[0.0; LANES]; groups];
        padded.as_flattened_mut()[..shares.len()].copy_from_slice(shares);
        Self {
            rows: rows.len(),
            parents,
            rows_of_feature: features_of_row.transposed(shape.features()),
            features_of_row,
            states,
            shares: padded,
        }
    }
}
