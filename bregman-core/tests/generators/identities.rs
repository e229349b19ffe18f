//! The identities of Bregman divergences, for every scalar generator.

use bregman_core::generator::vector::Separable;
use bregman_core::generator::*;
use bregman_core::{Error, divergence, laws};
use proptest::array::{uniform3, uniform4};
use proptest::prelude::*;

use crate::catalogue::{all, assert_close, derivative, point, seeded};

fn derivatives(generator: &dyn Generator, u: f64) -> [f64; 4] {
    let third = derivative(|u| generator.psi_curvature(u), u);
    [
        generator.psi(u),
        generator.psi_slope(u),
        generator.psi_curvature(u),
        third,
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_divergence_is_zero_only_between_equals(a in 0.0..1.0, closeness in 0.0..14.0f64) {
        for g in all() {
            let (a, b) = (point(&g, a), point(&g, a + (1.0 - a) * 10f64.powf(-closeness)));
            prop_assert_eq!(g.divergence(a, a), 0.0);
            prop_assert!(a == b || g.divergence(a, b) > 0.0 && g.divergence(b, a) > 0.0, "{:?}", g);
        }
    }

    #[test]
    fn every_generator_obeys_its_laws(at in uniform3(0.0..1.0)) {
        for g in all() {
            laws::generator_at(&g, at.map(|at| point(&g, at)))?;
        }
    }

    #[test]
    fn a_divergence_is_convex_in_its_first_argument(at in uniform3(0.0..1.0), t in 0.0..1.0) {
        for g in all() {
            let [a, other, b] = at.map(|at| point(&g, at));
            let chord = t * g.divergence(a, b) + (1.0 - t) * g.divergence(other, b);
            prop_assert!(g.divergence(t * a + (1.0 - t) * other, b) <= chord + 1e-12, "{:?}", g);
        }
    }

    #[test]
    fn a_divergence_is_linear_in_the_generator(a in 0.0..1.0, b in 0.0..1.0, s in 0.1..3.0, t in 0.1..3.0) {
        for g in all() {
            let sum = |u| {
                let (first, second) = (derivatives(&g, u), derivatives(&Logistic, u));
                std::array::from_fn(|k| s * first[k] + t * second[k])
            };
            let sum = Custom::on("sum", g.domain(), sum).unwrap();
            let (a, b) = (point(&g, a), point(&g, b));
            let expected = s * g.divergence(a, b) + t * Logistic.divergence(a, b);
            assert_close(&g, sum.divergence(a, b), expected, 1e-12);
        }
    }

    #[test]
    fn an_affine_term_changes_nothing(a in 0.0..1.0, b in 0.0..1.0, k in -5.0..5.0, m in -5.0..5.0) {
        for g in all() {
            let tilted = |u| {
                let [psi, first, second, third] = derivatives(&g, u);
                [psi + k * u + m, first + k, second, third]
            };
            let tilted = Custom::on("tilted", g.domain(), tilted).unwrap();
            let (a, b) = (point(&g, a), point(&g, b));
            assert_close(&g, tilted.divergence(a, b), g.divergence(a, b), 1e-12);
        }
    }

    #[test]
    fn equation_4_is_equation_6_and_differs_from_3_by_a_constant(
        f in uniform4(0.0..1.0), fit in uniform4(0.0..1.0), weights in uniform4(0.0..2.0),
    ) {
        for g in all() {
            let (f, fit) = (f.map(|at| point(&g, at)), fit.map(|at| point(&g, at)));
            let third = divergence::separable(&g, &f, &fit, &weights).unwrap();
            let fourth = divergence::vector_objective(&Separable::new(&g), 1, &f, &fit, &weights).unwrap();
            let sixth = divergence::objective(&g, &f, &fit, &weights).unwrap();
            let constant: f64 = f.iter().zip(weights).map(|(&f, w)| w * g.psi(f)).sum();
            assert_close(&g, fourth, sixth, 1e-11);
            assert_close(&g, third, sixth + constant, 1e-11);
        }
    }

    #[test]
    fn reversing_inverts_the_arguments(a in 0.0..1.0, b in 0.0..1.0) {
        for g in all() {
            let (a, b) = (point(&g, a), point(&g, b));
            assert_close(&g, a * Reversed::new(&g).divergence(1.0 / a, 1.0 / b), g.divergence(a, b), 1e-11);
        }
    }
}

#[test]
fn the_power_family_is_continuous_at_0_and_1() {
    for limit in [0.0, 1.0] {
        let divergence = |beta| Power::new(beta).unwrap().divergence(0.3, 2.0);
        assert_close(limit, divergence(limit + 1e-6), divergence(limit), 1e-5);
    }
}

#[test]
fn a_target_may_be_zero() {
    assert_eq!(KullbackLeibler.divergence(0.0, 2.0), 2.0);
    assert_close((), Logistic.divergence(0.0, 2.0), 3f64.ln(), 1e-15);
    assert_close(
        (),
        Reversed::new(ItakuraSaito).divergence(0.0, 2.0),
        2.0,
        1e-15,
    );
}

#[test]
fn bad_arguments_are_named() {
    let outside = divergence::separable(&Semicircle, &[1.0, 1.0], &[1.0, 2.0], &[1.0; 2]);
    assert!(matches!(
        outside,
        Err(Error::Entry {
            index: 1,
            value: 2.0,
            ..
        })
    ));
    let negative = divergence::objective(&Squared, &[1.0], &[1.0], &[-1.0]);
    assert!(matches!(
        negative,
        Err(Error::Entry {
            name: "weights",
            ..
        })
    ));
    let short = divergence::separable(&Squared, &[1.0; 2], &[1.0; 2], &[1.0]);
    assert!(matches!(short, Err(Error::Length { .. })));
    assert!(Power::new(f64::NAN).is_err());
    let wrong = Custom::new("cube", |u| [u.powi(3), 3.0 * u * u, 6.0 * u, 3.0]).unwrap_err();
    assert!(
        wrong.to_string().contains("Ψ‴ is 3, but must be about 6.0"),
        "{wrong}"
    );
    assert!(Custom::on("empty", 2.0..2.0, |u| [u.exp(); 4]).is_err());
}
