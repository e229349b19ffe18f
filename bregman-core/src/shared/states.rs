//! Numbering the states of a small discrete domain, with the first column varying fastest.

use crate::{Domain, RowBuffer};

/// The number of states, if the domain is discrete and has at most `limit`.
pub fn count(domain: &Domain, limit: usize) -> Option<usize> {
    let grow = |count: usize, &levels: &usize| count.checked_mul(levels).filter(|&n| n <= limit);
    domain
        .is_discrete()
        .then(|| domain.levels().iter().try_fold(1, grow))?
}

/// The states with the given numbers.
pub fn rows(domain: &Domain, numbers: impl ExactSizeIterator<Item = usize>) -> RowBuffer {
    let levels = domain.levels();
    let mut buffer = RowBuffer::zeros(domain, numbers.len());
    for (row, number) in buffer.states_mut().chunks_mut(levels.len()).zip(numbers) {
        let mut rest = number as u32;
        for (state, &count) in row.iter_mut().zip(&levels) {
            (*state, rest) = match count {
                2 => ((rest & 1) as u8, rest >> 1),
                _ => ((rest % count as u32) as u8, rest / count as u32),
            };
        }
    }
    buffer
}
