use std::sync::Arc;

use crate::generator::equation7;
use crate::kernel::elementary::vectorised;
use crate::{Error, Generator, check};

/// Margins handled at a time, so that the intermediate values fit on the stack.
const CHUNK: usize = 128;

/// The terms of Eq. 16, as functions of a margin D = ln p(u) − ln p(F(u)).
///
/// With β = 1 − α, the ratio that the generator sees is g = 1/(α·e⁻ᴰ + β).
#[derive(Debug, Clone)]
pub struct Contrast {
    generator: Arc<dyn Generator>,
    alpha: f64,
}

impl Contrast {
    /// The contrast in which the perturbed rows have the share `alpha` of the noise.
    ///
    /// # Errors
    /// Unless 0 < α ≤ 1 and the generator is defined up to 1/β, the largest value of g, or if
    /// its [losses](crate::laws::losses) break Eq. 7.
    pub fn new(generator: impl Generator + 'static, alpha: f64) -> Result<Self, Error> {
        check::value(
            "alpha",
            alpha,
            "above 0 and at most 1",
            alpha > 0.0 && alpha <= 1.0,
        )?;
        let most = 1.0 - 1.0 / generator.domain().end;
        let expected = format!("at most {most} for the {} generator", generator.name());
        check::value("alpha", alpha, &expected, alpha <= most)?;
        equation7::losses(&generator)?;
        Ok(Self {
            generator: Arc::new(generator),
            alpha,
        })
    }

    /// The generator.
    pub fn generator(&self) -> &dyn Generator {
        &*self.generator
    }

    /// Adds β·S0(g) − S1(g), the terms at u = x, to `values`, and their derivatives to `slopes`.
    #[doc(hidden)]
    pub fn add_data_terms(&self, margins: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        self.add_terms(margins, 1.0 - self.alpha, 1.0, values, slopes);
    }

    /// Adds α·S0(g), the term at u = F⁻¹(x), to `values`, and its derivative to `slopes`.
    #[doc(hidden)]
    pub fn add_noise_terms(&self, margins: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        self.add_terms(margins, self.alpha, 0.0, values, slopes);
    }

    /// Adds `s0`·S0(g) − `s1`·S1(g).
    fn add_terms(&self, margins: &[f64], s0: f64, s1: f64, values: &mut [f64], slopes: &mut [f64]) {
        let [mut ratios, mut chain, mut losses, mut rates] = [[0.0; CHUNK]; 4];
        let outputs = values.chunks_mut(CHUNK).zip(slopes.chunks_mut(CHUNK));
        for (margins, (values, slopes)) in margins.chunks(CHUNK).zip(outputs) {
            let len = margins.len();
            self.log_ratios(margins, &mut ratios[..len], &mut chain[..len]);
            let mut add = |scale: f64, losses: &[f64], rates: &[f64]| {
                values
                    .iter_mut()
                    .zip(losses)
                    .for_each(|(value, loss)| *value += scale * loss);
                for (slope, (rate, chain)) in slopes.iter_mut().zip(rates.iter().zip(&chain)) {
                    *slope += scale * rate * chain;
                }
            };
            let (losses, rates) = (&mut losses[..len], &mut rates[..len]);
            if s0 > 0.0 {
                self.generator.noise_loss(&ratios[..len], losses, rates);
                add(s0, losses, rates);
            }
            if s1 > 0.0 {
                self.generator.data_loss(&ratios[..len], losses, rates);
                add(s1, losses, rates);
            }
        }
    }

    /// Writes ln g and its derivative in the margin.
    fn log_ratios(&self, margins: &[f64], ratios: &mut [f64], chain: &mut [f64]) {
        if self.alpha == 1.0 {
            ratios.copy_from_slice(margins);
            return chain.fill(1.0);
        }
        let ln_beta = (1.0 - self.alpha).ln();
        let shift = ln_beta - self.alpha.ln();
        vectorised(
            #[inline(always)]
            |math| {
                for ((margin, ratio), chain) in margins.iter().zip(ratios).zip(chain) {
                    let sigmoid = math.sigmoid(margin + shift);
                    (*ratio, *chain) =
                        (-ln_beta - sigmoid.softplus_of_negative, sigmoid.complement);
                }
            },
        );
    }
}
