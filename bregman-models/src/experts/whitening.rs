use bregman_core::kernel::linalg::matrix_power;

/// Eigenvalues of a covariance below this share of the largest are rounding.
pub(super) const FLOOR: f64 = 1e-14;

/// The symmetric root of the standardised rows' covariance, and its inverse, both bordered.
#[derive(Debug)]
pub(super) struct Whitening {
    pub root: Vec<f64>,
    pub inverse: Vec<f64>,
}

impl Whitening {
    pub fn new(covariance: &[f64], d: usize) -> Option<Self> {
        let power = |power| Some(bordered(&matrix_power(covariance, d, power, FLOOR)?, d));
        Some(Self {
            root: power(0.5)?,
            inverse: power(-0.5)?,
        })
    }
}

/// The n×n `matrix` with a row and a column more, which leave the appended 1 as it is.
fn bordered(matrix: &[f64], n: usize) -> Vec<f64> {
    let rows = matrix.chunks(n).flat_map(|row| row.iter().chain(&[0.0]));
    let last = std::iter::repeat_n(0.0, n).chain([1.0]);
    rows.copied().chain(last).collect()
}
