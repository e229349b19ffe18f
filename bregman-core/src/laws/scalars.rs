use super::{identities, points};
use crate::generator::equation7::{self, STEP, losses_around};
use crate::generator::vector::Separable;
use crate::law::Law;
use crate::witness::Witness;
use crate::{Error, Generator, check};

/// Checks a generator as [`generator_at`] does, at 64 triples of ordinary size, and then its
/// [`losses`](super::losses) over a wider range.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken.
pub fn generator(generator: &dyn Generator) -> Result<(), Error> {
    for index in 0..64 {
        let triple = points::numbers(&generator.domain(), 3, index);
        generator_at(generator, [triple[0], triple[1], triple[2]])?;
    }
    equation7::losses(generator)
}

/// Checks every law of a generator at three points a, b and c.
///
/// # Errors
/// [`Error::Law`] for the first that is broken, or another error if a point is not in the domain.
pub fn generator_at(generator: &dyn Generator, points: [f64; 3]) -> Result<(), Error> {
    let (domain, piece) = (generator.domain(), generator.name() + " generator");
    let inside = |u: f64| u > domain.start && u < domain.end;
    check::entries("points", &points, "inside the generator's domain", inside)?;
    for u in points {
        check_slopes(generator, &piece, u)?;
    }
    let [a, b, c] = points;
    identities::check(&Separable::new(generator), &piece, [&[a], &[b], &[c]])?;
    points
        .into_iter()
        .try_for_each(|u| check_losses(generator, &piece, u))
}

fn check_slopes(generator: &dyn Generator, piece: &str, u: f64) -> Result<(), Error> {
    let (witness, domain) = (Witness { piece, point: &[u] }, generator.domain());
    let step = STEP * (u - domain.start).min(domain.end - u);
    let around = [u - step, u, u + step];
    let slopes = around.map(|u| generator.psi_slope(u));
    let curvatures = around.map(|u| generator.psi_curvature(u));
    let floor = (u * curvatures[1]).abs();
    witness.slope("Ψ′", around.map(|u| generator.psi(u)), slopes, step, floor)?;
    witness.slope("Ψ″", slopes, curvatures, step, 0.0)
}

fn check_losses(generator: &dyn Generator, piece: &str, u: f64) -> Result<(), Error> {
    let (witness, domain) = (Witness { piece, point: &[u] }, generator.domain());
    let (psi, slope) = (generator.psi(u), generator.psi_slope(u));
    let (s0, slack) = (
        u * slope - psi,
        1e-10 * (psi.abs() + (1.0 + u) * slope.abs()) + 1e-14,
    );
    let [noise, noise_slopes, data, data_slopes] = losses_around(generator, u.ln());
    let slopes = [noise_slopes[1], -u * data_slopes[1]];
    witness.near(Law::Equation7, "u·S₀′(u)", slopes, 1e-9 * slopes[1].abs())?;
    witness.near(Law::Equation5, "S₀", [generator.s0(u), s0], slack)?;
    witness.near(Law::Equation5, "S₁", [generator.s1(u), slope], slack)?;
    witness.near(Law::Equation5, "the noise loss", [noise[1], s0], slack)?;
    witness.near(Law::Equation5, "the data loss", [data[1], -slope], slack)?;
    if 0.99 * u <= domain.start || 1.01 * u >= domain.end {
        return Ok(());
    }
    let (log_ratios, floor) = (
        [-STEP, 0.0, STEP].map(|step| u.ln() + step),
        slopes[1].abs(),
    );
    let [mut noise_bends, mut data_bends] = [[f64::NAN; 3]; 2];
    generator.noise_curvature(&log_ratios, &mut noise_bends);
    generator.data_curvature(&log_ratios, &mut data_bends);
    [
        ("the noise loss's slope", noise, noise_slopes),
        ("the data loss's slope", data, data_slopes),
        ("the noise loss's curvature", noise_slopes, noise_bends),
        ("the data loss's curvature", data_slopes, data_bends),
    ]
    .into_iter()
    .try_for_each(|(what, values, slopes)| witness.slope(what, values, slopes, STEP, floor))
}
