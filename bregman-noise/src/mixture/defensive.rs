use bregman_core::kernel::simd::add_scaled;

use super::density::Mixture;
use crate::{Error, Gaussian};

impl Mixture<Gaussian> {
    /// An even mixture of this one and of a Gaussian with its mean and twice its covariance
    /// (Hesterberg, 1995).
    ///
    /// Noise that follows the data closely has no rows between their clusters or beyond them, so
    /// nothing stops a flexible model from putting mass there. This has rows in both places.
    ///
    /// ```
    /// use bregman_noise::{Gaussian, Mixture};
    ///
    /// let at = |mean| Gaussian::independent(vec![mean], &[1.0]);
    /// let noise = Mixture::new(vec![0.5, 0.5], vec![at(-3.0)?, at(3.0)?])?.defensive()?;
    /// assert_eq!(noise.components()[2].covariance(), [20.0]);
    /// # Ok::<(), bregman_noise::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it already has the most components, or the covariance overflows.
    pub fn defensive(&self) -> Result<Self, Error> {
        let parts = || self.weights().iter().zip(self.components());
        let d = self.components()[0].mean().len();
        let (mut mean, mut covariance) = (vec![0.0; d], vec![0.0; d * d]);
        parts().for_each(|(&weight, part)| add_scaled(&mut mean, weight, part.mean()));
        for (weight, part) in parts() {
            let gap = |i: usize| part.mean()[i] - mean[i];
            for (k, (sum, own)) in covariance.iter_mut().zip(part.covariance()).enumerate() {
                *sum += 2.0 * weight * (own + gap(k / d) * gap(k % d));
            }
        }
        let weights = self
            .weights()
            .iter()
            .map(|weight| 0.5 * weight)
            .chain([0.5]);
        let wide = Gaussian::new(mean, covariance)?;
        Self::new(weights.collect(), [self.components(), &[wide]].concat())
    }
}
