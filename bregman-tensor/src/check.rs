//! Checks of options and sizes.

use crate::error::Error;

pub(crate) fn same(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Mismatch {
        what,
        expected,
        found,
    })
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    requirement: &'static str,
) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    Err(Error::OutOfRange {
        name,
        value,
        requirement,
    })
}

pub(crate) fn positive(name: &'static str, count: usize) -> Result<(), Error> {
    require(count > 0, name, count as f64, "at least 1")
}

/// The highest order of a symmetric tensor.
pub(crate) const MAX_ORDER: usize = 32;

pub(crate) fn symmetric_order(order: usize) -> Result<(), Error> {
    require(
        order <= MAX_ORDER,
        "the tensor's order",
        order as f64,
        "at most 32",
    )
}

pub(crate) fn finite_matrix(matrix: faer::MatRef<'_, f64>) -> Result<(), Error> {
    let mut cells = (0..matrix.ncols()).flat_map(|j| (0..matrix.nrows()).map(move |i| (i, j)));
    match cells.find(|&cell| !matrix[cell].is_finite()) {
        Some((i, j)) => Err(Error::NotFinite {
            index: vec![i, j],
            value: matrix[(i, j)],
        }),
        None => Ok(()),
    }
}

/// `len` zeros, or the refusal of a tensor of this shape. `None` is a length that overflowed.
pub(crate) fn allocate(len: Option<usize>, shape: &[usize]) -> Result<Vec<f64>, Error> {
    // The reservation only asks; `vec!` then gets zeroed pages without writing to them.
    len.filter(|&len| Vec::<f64>::new().try_reserve_exact(len).is_ok())
        .map(|len| vec![0.0; len])
        .ok_or_else(|| Error::TooLarge {
            shape: shape.to_vec(),
        })
}
