//! Vector generators: their formulas, derivatives and divergences.

use bregman_core::generator::vector::*;
use bregman_core::generator::{Generator, KullbackLeibler};
use bregman_core::{divergence, laws};
use proptest::array::{uniform3, uniform6};
use proptest::prelude::*;

use crate::catalogue::{assert_close, derivative, seeded};

type Vector = [f64; 3];
const ALL: [&dyn ScoreGenerator; 4] = [&Quadratic, &Quartic, &LogCosh, &PseudoHuber];

fn vector() -> impl Strategy<Value = Vector> {
    uniform3(-3.0..3.0)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn psi(g: &dyn ScoreGenerator, x: Vector) -> f64 {
    let mut values = [0.0; 2];
    g.psi(3, [[1.0; 3], x].as_flattened(), &mut values);
    values[1]
}

fn gradient(g: &dyn ScoreGenerator, x: Vector) -> Vector {
    let mut gradients = [[0.0; 3]; 2];
    g.gradient(
        3,
        [[1.0; 3], x].as_flattened(),
        gradients.as_flattened_mut(),
    );
    gradients[1]
}

fn hessian(g: &dyn ScoreGenerator, x: Vector) -> [Vector; 3] {
    let (mut diagonals, mut outer) = ([[0.0; 3]; 2], [f64::NAN; 2]);
    g.hessian(
        3,
        [[1.0; 3], x].as_flattened(),
        diagonals.as_flattened_mut(),
        &mut outer,
    );
    assert_eq!(g.is_separable(), outer[1] == 0.0);
    [0, 1, 2]
        .map(|i| [0, 1, 2].map(|j| f64::from(i == j) * diagonals[1][i] + outer[1] * x[i] * x[j]))
}

fn partial(function: impl Fn(Vector) -> f64, x: Vector, i: usize) -> f64 {
    derivative(
        |moved| function([0, 1, 2].map(|k| if k == i { moved } else { x[k] })),
        x[i],
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn values_follow_the_formulas(x in vector()) {
        let sum = |term: fn(f64) -> f64| x.map(term).iter().sum::<f64>();
        let square = dot(&x, &x);
        let expected = [square / 2.0, square / 2.0 + sum(|x| x.powi(4)) / 4.0, sum(|x| x.cosh().ln()), (1.0 + square).sqrt()];
        for (g, expected) in ALL.into_iter().zip(expected) {
            assert_close(g, psi(g, x), expected, 1e-14);
        }
    }

    #[test]
    fn derivatives_match_finite_differences(x in vector(), h in uniform6(-2.0..2.0)) {
        let matrix = [[h[0], h[3], h[4]], [h[3], h[1], h[5]], [h[4], h[5], h[2]]];
        for g in ALL {
            let mut third = [0.0; 3];
            let product = matrix.map(|row| dot(&row, &x));
            g.trace_gradient(3, &x, &h[..3], if g.is_separable() { &[] } else { &product }, &mut third);
            let trace = |x| dot(hessian(g, x).as_flattened(), matrix.as_flattened());
            for (i, row) in hessian(g, x).into_iter().enumerate() {
                assert_close(g, gradient(g, x)[i], partial(|x| psi(g, x), x, i), 1e-7);
                assert_close(g, third[i], partial(trace, x, i), 1e-7);
                for (j, entry) in row.into_iter().enumerate() {
                    assert_close(g, entry, partial(|x| gradient(g, x)[i], x, j), 1e-7);
                }
            }
        }
    }

    #[test]
    fn divergences_obey_the_laws(a in vector(), b in vector(), c in vector()) {
        for g in ALL {
            laws::vector_generator_at(g, [&a, &b, &c])?;
            laws::score_generator(g, 3)?;
            let sum = divergence::vector_separable(g, 3, [a, c].as_flattened(), [b, b].as_flattened(), &[2.0, 0.0])?;
            assert_close(g, sum, 2.0 * g.divergence(&a, &b)?, 1e-12);
            assert_close(g, divergence::vector_objective(g, 3, &a, &b, &[2.0])? + 2.0 * psi(g, a), sum, 1e-12);
        }
    }

    #[test]
    fn a_separable_generator_sums_scalar_divergences(a in uniform3(0.1..3.0f64), b in uniform3(0.1..3.0f64)) {
        let (scalar, g) = (KullbackLeibler, Separable::new(KullbackLeibler));
        let sum: f64 = a.iter().zip(b).map(|(&a, b)| a * (a / b).ln() - a + b).sum();
        let constant: f64 = a.iter().map(|&a| scalar.psi(a)).sum();
        assert_close(g, g.divergence(&a, &b).unwrap(), sum, 1e-13);
        assert_close(g, divergence::vector_objective(&g, 3, &a, &b, &[1.0]).unwrap() + constant, sum, 1e-13);
    }
}

#[test]
fn log_cosh_does_not_overflow() {
    assert_close((), psi(&LogCosh, [1e4, -1e4, 0.0]), 2e4 - 4f64.ln(), 1e-15);
    assert_eq!(gradient(&LogCosh, [1e4, -1e4, 0.0]), [1.0, -1.0, 0.0]);
}

#[test]
fn unusable_vectors_are_errors() {
    assert!(Quadratic.divergence(&[], &[]).is_err());
    assert!(Quadratic.divergence(&[1.0], &[1.0, 2.0]).is_err());
    assert!(Quadratic.divergence(&[f64::NAN], &[1.0]).is_err());
    assert!(
        Separable::new(KullbackLeibler)
            .divergence(&[1.0], &[-1.0])
            .is_err()
    );
    assert!(divergence::vector_objective(&Quadratic, 0, &[1.0], &[1.0], &[1.0]).is_err());
}
