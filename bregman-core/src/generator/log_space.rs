//! Turns a generator's formulas for one log ratio into vector loops.

use crate::kernel::elementary::{Math, vectorised};

/// A generator's losses at one log ratio, each as `[value, slope, curvature]`.
///
/// Implementations are `#[inline(always)]`, so each loop computes only the entries that it uses.
pub(super) trait LogSpace {
    fn noise(&self, math: Math, log_ratio: f64) -> [f64; 3];
    fn data(&self, math: Math, log_ratio: f64) -> [f64; 3];
}

pub(super) fn fill_losses(
    log_ratios: &[f64],
    values: &mut [f64],
    slopes: &mut [f64],
    loss: impl Fn(Math, f64) -> [f64; 3],
) {
    vectorised(
        #[inline(always)]
        |math| {
            for ((&log_ratio, value), slope) in log_ratios.iter().zip(values).zip(slopes) {
                [*value, *slope, _] = loss(math, log_ratio);
            }
        },
    );
}

pub(super) fn fill_curvatures(
    log_ratios: &[f64],
    curvatures: &mut [f64],
    loss: impl Fn(Math, f64) -> [f64; 3],
) {
    vectorised(
        #[inline(always)]
        |math| {
            for (&log_ratio, curvature) in log_ratios.iter().zip(curvatures) {
                [_, _, *curvature] = loss(math, log_ratio);
            }
        },
    );
}

/// Defines the four loss methods of `Generator` from the type's [`LogSpace`] formulas.
macro_rules! losses {
    () => {
        losses!(noise, noise_loss, noise_curvature);
        losses!(data, data_loss, data_curvature);
    };
    ($formula:ident, $loss:ident, $curvature:ident) => {
        fn $loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]) {
            super::log_space::fill_losses(
                log_ratios,
                values,
                slopes,
                #[inline(always)]
                |math, log_ratio| self.$formula(math, log_ratio),
            );
        }

        fn $curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]) {
            super::log_space::fill_curvatures(
                log_ratios,
                curvatures,
                #[inline(always)]
                |math, log_ratio| self.$formula(math, log_ratio),
            );
        }
    };
}
pub(super) use losses;
