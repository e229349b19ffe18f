use bregman_core::{Domain, Perturbation, RowBuffer, Samples, Scaling, Stream, check};

use crate::Error;
use crate::normal::fill_normal;

/// Random normal shifts of σ standard deviations in each column, whatever the data's units.
///
/// A shift is reflected at an edge, and winds round a circle. A step from x to y then stays as likely
/// as the step back, which is all that Eq. 16 needs of a random map.
///
/// ```
/// use bregman_noise::{Jitter, Perturbation, Samples};
///
/// let data = Samples::non_negative(1, vec![0.0, 4e8])?;
/// assert_eq!(&Jitter::new(&data, 0.5)?.domain(), data.domain());
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Jitter {
    domain: Domain,
    deviations: Vec<f64>,
    draws: usize,
}

impl Jitter {
    /// One shift for each row, on the domain of the data and in proportion to their spread.
    ///
    /// # Errors
    /// If the data are discrete, or `sigma` is not finite and positive.
    pub fn new(data: &Samples, sigma: f64) -> Result<Self, Error> {
        check::positive("the scale of the shifts", sigma)?;
        let deviations = Scaling::centred(data)?
            .scale()
            .iter()
            .map(|unit| sigma * unit)
            .collect();
        Ok(Self {
            domain: data.domain().clone(),
            deviations,
            draws: 1,
        })
    }

    /// Draws this many shifts for each row, which lowers the variance at a proportional cost.
    ///
    /// # Errors
    /// If `draws` is zero.
    pub fn draws(self, draws: usize) -> Result<Self, Error> {
        let draws = check::at_least("the number of draws", draws, 1)?;
        Ok(Self { draws, ..self })
    }
}

impl Perturbation for Jitter {
    fn domain(&self) -> Domain {
        self.domain.clone()
    }

    fn maps(&self) -> usize {
        self.draws
    }

    fn weight(&self) -> f64 {
        1.0 / self.draws as f64
    }

    fn apply(&self, _: usize, rng: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        let supports = self.domain.supports();
        let mut normals = vec![0.0; forward.reals_mut().len()];
        fill_normal(rng, &mut normals);
        let shifts = normals
            .iter()
            .zip(self.deviations.iter().zip(&supports).cycle());
        let cells = forward.reals_mut().iter_mut().zip(backward.reals_mut());
        for ((forward, backward), (normal, (deviation, support))) in cells.zip(shifts) {
            let moved = [
                *forward + deviation * normal,
                *backward - deviation * normal,
            ];
            [*forward, *backward] = moved.map(|x| support.fold(x));
        }
    }
}
