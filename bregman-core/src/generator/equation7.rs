//! The check that a generator's two losses belong together.

use super::scalar::{Generator, inner_point};
use crate::Error;
use crate::law::Law;
use crate::witness::Witness;

/// The step of finite differences in a log ratio.
pub(crate) const STEP: f64 = 1e-4;

/// The values and slopes of the noise loss, then of the data loss, at G − [`STEP`], G and G + `STEP`.
pub(crate) fn losses_around(generator: &dyn Generator, log_ratio: f64) -> [[f64; 3]; 4] {
    let log_ratios = [log_ratio - STEP, log_ratio, log_ratio + STEP];
    let mut all = [[f64::NAN; 3]; 4];
    let [noise, noise_slopes, data, data_slopes] = &mut all;
    generator.noise_loss(&log_ratios, noise, noise_slopes);
    generator.data_loss(&log_ratios, data, data_slopes);
    all
}

/// Checks all that an estimate depends on: the two losses obey Eq. 7, and have the slopes they claim.
///
/// It tries ratios from e⁻⁸ to e⁸, as far as they are in the domain and the losses do not overflow.
/// Every estimator runs it before it uses a generator.
///
/// # Errors
/// [`Error::Law`] at the first ratio where they do not.
pub fn losses(generator: &dyn Generator) -> Result<(), Error> {
    let (domain, piece) = (generator.domain(), generator.name() + " generator");
    let centre = inner_point(&domain);
    let floor = losses_around(generator, centre.ln())[1][1];
    let witness = Witness {
        piece: &piece,
        point: &[centre],
    };
    witness.holds(Law::Equation7, "u·S₀′(u)", [floor, 0.0], floor > 0.0)?;
    for shift in [0.0, 0.4, -0.4, 1.1, -1.1, 2.3, -2.3, 4.7, -4.7, 8.0, -8.0] {
        let u = centre * f64::exp(shift);
        let all = losses_around(generator, u.ln());
        let inside = 0.99 * u > domain.start && 1.01 * u < domain.end;
        if !inside || all.as_flattened().iter().any(|x| x.abs() > 1e100) {
            continue;
        }
        let [noise, noise_slopes, data, data_slopes] = all;
        let witness = Witness {
            piece: &piece,
            point: &[u],
        };
        let slopes = [noise_slopes[1], -u * data_slopes[1]];
        let (what, slack) = ("u·S₀′(u)", 1e-6 * slopes[1].abs() + 1e-12 * floor);
        witness.holds(Law::Equation7, what, [slopes[0], 0.0], slopes[0] >= 0.0)?;
        witness.near(Law::Equation7, what, slopes, slack)?;
        witness.slope("the noise loss's slope", noise, noise_slopes, STEP, floor)?;
        witness.slope("the data loss's slope", data, data_slopes, STEP, floor)?;
    }
    Ok(())
}
