//! A block of rows as lists of features, and products with it by adding up the listed table rows.

use bregman_core::Rows;
use bregman_core::kernel::float::Float;

use super::lanes::{LANES, Lanes};
use crate::potts::shape::Shape;

/// Few enough that a block's slopes stay in the second-level cache beside the table.
pub const BLOCK_ROWS: usize = 1024;

/// The features whose logits are summed together: three protein sites, in four cache lines.
pub const PANEL: usize = 64;

/// One number for each feature of a panel.
pub type Line<T> = [T; PANEL];

/// Lists of indices, laid end to end.
pub struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    #[inline(always)]
    pub fn get(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }

    /// For each index below `count`, the lists that hold it.
    fn transposed(&self, count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        for &item in &self.items {
            starts[item as usize + 1] += 1;
        }
        (0..count).for_each(|item| starts[item + 1] += starts[item]);
        let (mut next, mut items) = (starts.clone(), vec![0; self.items.len()]);
        for list in 0..self.starts.len() - 1 {
            for &item in self.get(list) {
                items[next[item as usize]] = list as u32;
                next[item as usize] += 1;
            }
        }
        Self { starts, items }
    }
}

/// Adds the listed lines to `sum`.
#[inline(always)]
pub fn gather<T: Float>(mut sum: Line<T>, lines: &[Line<T>], list: &[u32]) -> Line<T> {
    for &index in list {
        for (sum, &term) in sum.iter_mut().zip(&lines[index as usize]) {
            *sum = *sum + term;
        }
    }
    sum
}

/// Up to [`BLOCK_ROWS`] rows. Each site's commonest state is in no list.
pub struct Block {
    pub rows: usize,
    pub features_of_row: Lists,
    pub rows_of_feature: Lists,
    /// For each sixteen rows, the states of each site.
    pub states: Vec<Lanes<u8>>,
    /// Each row's share of the weight, padded with zeros.
    pub shares: Vec<Lanes<f64>>,
}

impl Block {
    pub fn new(shape: &Shape, rows: Rows<'_>, shares: &[f64], commonest: &[usize]) -> Self {
        let (groups, sites) = (rows.len().div_ceil(LANES), shape.sites());
        let mut states = vec![[0; LANES]; groups * sites];
        let (mut starts, mut items) = (vec![0], Vec::new());
        for (n, row) in rows.state_rows().enumerate() {
            for (site, &state) in row.iter().enumerate() {
                states[n / LANES * sites + site][n % LANES] = state;
                let feature = shape.feature(site, state);
                if feature != commonest[site] {
                    items.push(feature as u32);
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
            rows_of_feature: features_of_row.transposed(shape.features()),
            features_of_row,
            states,
            shares: padded,
        }
    }
}
