//! The widths and ridges that cross-validation chooses among.

use std::ops::RangeInclusive;

use super::basis::Ridges;

/// Ridges are 10^(step/2) times the curvature of the loss in the constant.
const RIDGE_STEPS: RangeInclusive<i32> = -14..=2;
/// Widths are 2^(step/2) times the median distance between centres.
const WIDTH_STEPS: RangeInclusive<i32> = -14..=3;
/// A ridge that leaves nothing of its coefficients.
const OFF: i32 = 40;
const APPENDED_RIDGES: [i32; 4] = [-12, -8, -4, OFF];

/// A point of the grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Setting {
    /// `None` for no kernels.
    pub width: Option<i32>,
    kernel_ridge: i32,
    polynomial_ridge: i32,
    appended_ridge: i32,
}

impl Setting {
    /// The setting whose fit is all but flat.
    pub const STIFFEST: Self = Self {
        width: None,
        kernel_ridge: *RIDGE_STEPS.end(),
        polynomial_ridge: *RIDGE_STEPS.end(),
        appended_ridge: OFF,
    };

    pub fn uses_appended(self) -> bool {
        self.appended_ridge != OFF
    }

    /// Itself, and the settings with any other ridge on the polynomial.
    pub fn polynomial_ridges(self) -> impl Iterator<Item = Self> {
        let ridges = RIDGE_STEPS.step_by(2);
        ridges.map(move |polynomial_ridge| Self {
            polynomial_ridge,
            ..self
        })
    }

    /// The same for the appended features.
    pub fn appended_ridges(self) -> [Self; 4] {
        APPENDED_RIDGES.map(|appended_ridge| Self {
            appended_ridge,
            ..self
        })
    }

    pub fn without_appended(self) -> Self {
        Self {
            appended_ridge: OFF,
            ..self
        }
    }

    /// A coarse grid of kernels to begin with, and after that the neighbours of the present ones.
    pub fn kernels(self) -> Vec<Self> {
        let (widths, ridges) = match self.width {
            None => (vec![-6, -4, -2, 0], [-12, -10, -8, -6, -4]),
            Some(width) => (
                vec![width - 1, width, width + 1],
                [-2, -1, 0, 1, 2].map(|step| self.kernel_ridge + step),
            ),
        };
        let mut settings = Vec::new();
        for &width in widths.iter().filter(|step| WIDTH_STEPS.contains(step)) {
            for &kernel_ridge in ridges.iter().filter(|step| RIDGE_STEPS.contains(step)) {
                settings.push(Self {
                    width: Some(width),
                    kernel_ridge,
                    ..self
                });
            }
        }
        settings
    }

    /// Whether it has the width of `other`, and no ridge that is stronger.
    pub fn is_as_flexible_as(self, other: Self) -> bool {
        self.width == other.width
            && self.kernel_ridge <= other.kernel_ridge
            && self.polynomial_ridge <= other.polynomial_ridge
            && self.appended_ridge <= other.appended_ridge
    }

    pub fn ridges(self, curvature: f64) -> Ridges {
        let strength = |step: i32| curvature * 10f64.powf(0.5 * f64::from(step));
        Ridges {
            polynomial: strength(self.polynomial_ridge),
            kernels: strength(self.kernel_ridge),
            appended: strength(self.appended_ridge),
        }
    }
}
