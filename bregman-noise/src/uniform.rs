use bregman_core::rand::RngExt;
use bregman_core::{Domain, Noise, RowBuffer, Rows, Stream, Support, check};

use crate::Error;

/// The uniform law on a product of intervals and circles: the noise for models of those.
///
/// ```
/// use bregman_noise::bregman_core::Domain;
/// use bregman_noise::{Noise, Uniform};
///
/// let noise = Uniform::new(&Domain::interval(2, -1.0, 1.0))?;
/// assert_eq!(noise.log_densities(&noise.sample(1, 0)?)?, [-4f64.ln()]);
/// # Ok::<(), bregman_noise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uniform {
    supports: Vec<Support>,
}

fn length(support: &Support) -> f64 {
    let (low, high) = support.ends();
    high - low
}

impl Uniform {
    /// The uniform law on this domain.
    ///
    /// # Errors
    /// Unless every column is an interval or a circle.
    pub fn new(domain: &Domain) -> Result<Self, Error> {
        check::continuous("noise", domain)?;
        let supports = domain.supports();
        check::all_finite(
            "columns' lengths",
            &Vec::from_iter(supports.iter().map(length)),
        )?;
        Ok(Self { supports })
    }
}

impl Noise for Uniform {
    fn domain(&self) -> Domain {
        Domain::Continuous(self.supports.clone())
    }

    fn log_density(&self, _: Rows<'_>, out: &mut [f64]) {
        out.fill(-self.supports.iter().map(|s| length(s).ln()).sum::<f64>());
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        for (x, support) in rows
            .reals_mut()
            .iter_mut()
            .zip(self.supports.iter().cycle())
        {
            *x = support.fold(support.ends().0 + length(support) * rng.random::<f64>());
        }
    }
}
