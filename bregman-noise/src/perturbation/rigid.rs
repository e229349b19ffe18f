use bregman_core::kernel::linalg::{multiply, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::{Domain, Perturbation, RowBuffer, Stream, check};

use crate::Error;

/// How far an inner product of two rows of B may be from 0 or 1.
const ORTHONORMAL_TOLERANCE: f64 = 1e-9;

#[derive(Debug, Clone, PartialEq)]
struct Motion {
    /// `None` for the identity.
    matrix: Option<Vec<f64>>,
    shift: Vec<f64>,
}

/// A fixed list of maps x ↦ Bx + v with orthonormal B, summed.
///
/// The data only tell the ratio of the density at x to that at its images, so give enough maps to
/// identify the model.
///
/// ```
/// use bregman_noise::{Perturbation, RigidMotions};
///
/// let quarter_turn = vec![0.0, -1.0, 1.0, 0.0];
/// let maps = RigidMotions::new(quarter_turn, vec![0.0, 0.0])?
///     .and(RigidMotions::shift(vec![0.5, 0.0])?)?;
/// assert_eq!(maps.maps(), 2);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RigidMotions {
    motions: Vec<Motion>,
    averaged: bool,
}

impl RigidMotions {
    /// The one map with the row-major matrix B and the shift v.
    ///
    /// # Errors
    /// If the sizes disagree, an entry is not finite, or B is not orthonormal to within 1e-9.
    pub fn new(matrix: Vec<f64>, shift: Vec<f64>) -> Result<Self, Error> {
        let n = shift.len();
        let mut list = Self::shift(shift)?;
        check::length("entries in the matrix", n.saturating_mul(n), matrix.len())?;
        check::all_finite("matrix", &matrix)?;
        for (j, second) in matrix.chunks_exact(n).enumerate() {
            for (i, first) in matrix.chunks_exact(n).enumerate().take(j + 1) {
                let product = dot(first, second);
                if (product - f64::from(i == j)).abs() > ORTHONORMAL_TOLERANCE {
                    return Err(Error::NotOrthonormal {
                        rows: (i, j),
                        product,
                    });
                }
            }
        }
        list.motions[0].matrix = Some(matrix);
        Ok(list)
    }

    /// The one map x ↦ x + v.
    ///
    /// # Errors
    /// If the shift is empty or not finite.
    pub fn shift(shift: Vec<f64>) -> Result<Self, Error> {
        check::at_least("the number of columns", shift.len(), 1)?;
        check::all_finite("shift", &shift)?;
        Ok(Self {
            motions: vec![Motion {
                matrix: None,
                shift,
            }],
            averaged: false,
        })
    }

    /// This list followed by the maps of another.
    ///
    /// # Errors
    /// If they act on rows of different lengths.
    pub fn and(mut self, more: Self) -> Result<Self, Error> {
        check::domain("further maps", &self.domain(), &more.domain())?;
        self.motions.extend(more.motions);
        Ok(self)
    }

    /// Averages the objective over the maps instead of summing it.
    #[must_use]
    pub fn averaged(self) -> Self {
        Self {
            averaged: true,
            ..self
        }
    }
}

fn translate(cells: &mut [f64], sign: f64, shift: &[f64]) {
    for row in cells.chunks_exact_mut(shift.len()) {
        row.iter_mut()
            .zip(shift)
            .for_each(|(cell, shift)| *cell += sign * shift);
    }
}

impl Perturbation for RigidMotions {
    fn domain(&self) -> Domain {
        Domain::Real(self.motions[0].shift.len())
    }

    fn maps(&self) -> usize {
        self.motions.len()
    }

    fn weight(&self) -> f64 {
        if self.averaged {
            1.0 / self.maps() as f64
        } else {
            1.0
        }
    }

    fn apply(&self, map: usize, _: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        let Motion { matrix, shift } = &self.motions[map];
        let (n, forward, backward) = (shift.len(), forward.reals_mut(), backward.reals_mut());
        translate(backward, -1.0, shift);
        if let Some(matrix) = matrix {
            let matrix = view(matrix, n);
            for (cells, factor) in [(&mut *forward, matrix.transpose()), (backward, matrix)] {
                let before = cells.to_vec();
                multiply(view_mut(cells, n), view(&before, n), factor);
            }
        }
        translate(forward, 1.0, shift);
    }
}
