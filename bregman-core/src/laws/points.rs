//! The points at which laws are checked.

use std::ops::Range;

use rand::RngExt;

use crate::{Domain, RowBuffer, Rows, stream};

/// A part of an interval where numbers are of ordinary size, and no end is near.
pub(super) fn moderate(domain: &Range<f64>) -> Range<f64> {
    let (low, high) = match (domain.start.is_finite(), domain.end.is_finite()) {
        (true, true) => (domain.start, domain.end),
        (true, false) => (domain.start, domain.start + 6.0),
        (false, true) => (domain.end - 6.0, domain.end),
        (false, false) => (-3.0, 3.0),
    };
    let margin = 0.02 * (high - low);
    low + margin..high - margin
}

/// The `index`th list of `count` numbers in the moderate part of an interval.
pub(super) fn numbers(domain: &Range<f64>, count: usize, index: u64) -> Vec<f64> {
    let (range, mut rng) = (moderate(domain), stream(0, "laws", index));
    let number = |_| range.start + rng.random::<f64>() * (range.end - range.start);
    (0..count).map(number).collect()
}

/// Rows in the moderate part of each real column.
pub(super) fn real_rows(domain: &Domain, rows: usize) -> RowBuffer {
    let (supports, mut buffer) = (domain.supports(), RowBuffer::zeros(domain, rows));
    for (column, support) in supports.iter().enumerate() {
        let (low, high) = support.ends();
        let cells = buffer.reals_mut()[column..].iter_mut();
        let values = numbers(&(low..high), rows, column as u64);
        (cells.step_by(supports.len()).zip(values)).for_each(|(cell, value)| *cell = value);
    }
    buffer
}

/// The cells of some rows as numbers.
pub(super) fn values(rows: Rows<'_>) -> Vec<f64> {
    let states = rows.states().iter().map(|&state| f64::from(state));
    states.chain(rows.reals().iter().copied()).collect()
}

/// A copy of some rows.
pub(super) fn copy(domain: &Domain, rows: Rows<'_>) -> RowBuffer {
    let mut buffer = RowBuffer::zeros(domain, 0);
    buffer.extend(rows);
    buffer
}
