//! The identities of Bregman divergences, which scalar and vector generators share.

use crate::Error;
use crate::generator::vector::VectorGenerator;
use crate::kernel::simd::dot;
use crate::law::Law;
use crate::witness::Witness;

/// Ψ and its gradient at one point.
pub(super) fn tangent(generator: &dyn VectorGenerator, x: &[f64]) -> (f64, Vec<f64>) {
    let (mut psi, mut gradient) = ([f64::NAN], vec![f64::NAN; x.len()]);
    generator.psi(x.len(), x, &mut psi);
    generator.gradient(x.len(), x, &mut gradient);
    (psi[0], gradient)
}

pub(super) fn check(
    generator: &dyn VectorGenerator,
    piece: &str,
    [a, b, c]: [&[f64]; 3],
) -> Result<(), Error> {
    let point = &[a, b, c].concat();
    let witness = Witness { piece, point };
    let d = |a: &[f64], b: &[f64]| generator.divergence(a, b);
    let (ab, bc, ac, cb, aa) = (d(a, b)?, d(b, c)?, d(a, c)?, d(c, b)?, d(a, a)?);
    let [(psi_a, at_a), (psi_b, at_b), (psi_c, at_c)] = [a, b, c].map(|x| tangent(generator, x));
    let step: Vec<f64> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    let size = |values: &[f64]| values.iter().map(|x| x.abs()).sum::<f64>();
    let slopes = size(&at_a) + size(&at_b) + size(&at_c);
    let slack = 1e-11 * (size(&[psi_a, psi_b, psi_c]) + slopes * size(point)) + 1e-14;

    // Between close points a divergence may round to zero.
    let apart = size(&step) > 0.1 * (size(a) + size(b)).max(1.0);
    let positive = ab > 0.0 || (ab == 0.0 && !apart);
    witness.holds(Law::NonNegativity, "d(a, b)", [ab, 0.0], positive)?;
    witness.near(Law::NonNegativity, "d(a, a)", [aa, 0.0], slack)?;

    let turn = dot(&at_c, &step) - dot(&at_b, &step);
    let what = "d(a, b) + d(b, c) − d(a, c)";
    witness.near(Law::ThreePoints, what, [ab + bc - ac, turn], slack)?;

    let mean: Vec<f64> = a.iter().zip(c).map(|(a, c)| 0.3 * a + 0.7 * c).collect();
    let excess = 0.3 * (ab - d(a, &mean)?) + 0.7 * (cb - d(c, &mean)?);
    let what = "the excess of the mean divergence to b";
    witness.near(Law::MeanMinimises, what, [excess, d(&mean, b)?], slack)?;

    let plain = psi_a - psi_b - dot(&at_b, &step);
    witness.near(Law::Equation2, "d(a, b)", [ab, plain], slack)?;

    let dual = psi_a + generator.conjugate(&at_b)? - dot(a, &at_b);
    let what = "Ψ(a) + Ψ*(∇Ψ(b)) − a·∇Ψ(b)";
    witness.near(Law::Duality, what, [dual, ab], 100.0 * slack)
}
