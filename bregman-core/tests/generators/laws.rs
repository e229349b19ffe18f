//! Each check of a generator fails on a piece that is broken on purpose, and names the law.

use bregman_core::generator::vector::{Quartic, ScoreGenerator, VectorGenerator};
use bregman_core::generator::{Brier, Custom, KullbackLeibler, Logistic, Properties, Squared};
use bregman_core::laws::{self, Law};
use bregman_core::{Contrast, Error, Generator};

use crate::catalogue::{all, assert_close, losses};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    None,
    Concave,
    Slope,
    Squares,
    Doubled,
    Offset,
    Conjugate,
    S0,
    DataLoss,
    Curvature,
    Hessian,
    Third,
}

/// The squared generator, or for vectors the quartic one, with one fault.
#[derive(Debug)]
struct Broken(Fault);

impl Broken {
    /// The factor by which a fault multiplies its part.
    fn by(&self, fault: Fault, factor: f64) -> f64 {
        if self.0 == fault { factor } else { 1.0 }
    }

    fn scale(&self, fault: Fault, factor: f64, values: &mut [f64]) {
        let factor = self.by(fault, factor) * self.by(Fault::Concave, -1.0);
        values.iter_mut().for_each(|value| *value *= factor);
    }
}

/// Leaves `divergence` and `conjugate` as the trait gives them.
impl Generator for Broken {
    fn name(&self) -> String {
        "broken".into()
    }

    fn properties(&self) -> Properties {
        Properties::default()
    }

    fn psi(&self, u: f64) -> f64 {
        self.by(Fault::Concave, -1.0) * Squared.psi(u)
    }

    fn psi_slope(&self, u: f64) -> f64 {
        self.by(Fault::Concave, -1.0) * self.by(Fault::Slope, 1.001) * u
    }

    fn psi_curvature(&self, _: f64) -> f64 {
        self.by(Fault::Concave, -1.0)
    }

    fn s0(&self, u: f64) -> f64 {
        self.by(Fault::S0, 2.0) * Squared.s0(u)
    }

    fn noise_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        Squared.noise_loss(log_ratios, values, slopes);
    }

    fn data_loss(&self, log_ratios: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        Squared.data_loss(log_ratios, values, slopes);
        self.scale(Fault::DataLoss, 2.0, values);
        self.scale(Fault::DataLoss, 2.0, slopes);
    }

    fn noise_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]) {
        Squared.noise_curvature(log_ratios, curvatures);
        self.scale(Fault::Curvature, 0.5, curvatures);
    }

    fn data_curvature(&self, log_ratios: &[f64], curvatures: &mut [f64]) {
        Squared.data_curvature(log_ratios, curvatures);
    }
}

impl VectorGenerator for Broken {
    fn name(&self) -> String {
        "broken".into()
    }

    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
        Quartic.psi(columns, points, values);
        self.scale(Fault::None, 1.0, values);
    }

    fn gradient(&self, columns: usize, points: &[f64], gradients: &mut [f64]) {
        Quartic.gradient(columns, points, gradients);
        self.scale(Fault::Slope, 1.001, gradients);
    }
}

impl ScoreGenerator for Broken {
    fn is_separable(&self) -> bool {
        true
    }

    fn hessian(&self, columns: usize, points: &[f64], diagonals: &mut [f64], outer: &mut [f64]) {
        Quartic.hessian(columns, points, diagonals, outer);
        self.scale(Fault::Hessian, 1.1, diagonals);
    }

    fn trace_gradient(&self, d: usize, x: &[f64], diagonals: &[f64], _: &[f64], out: &mut [f64]) {
        Quartic.trace_gradient(d, x, diagonals, &[], out);
        self.scale(Fault::Third, 0.0, out);
    }
}

/// The quartic generator, with a wrong divergence or conjugate of its own.
#[derive(Debug)]
struct Overridden(Fault);

impl VectorGenerator for Overridden {
    fn name(&self) -> String {
        "overridden".into()
    }

    fn psi(&self, columns: usize, points: &[f64], values: &mut [f64]) {
        Quartic.psi(columns, points, values);
    }

    fn gradient(&self, columns: usize, points: &[f64], gradients: &mut [f64]) {
        Quartic.gradient(columns, points, gradients);
    }

    fn divergence(&self, a: &[f64], b: &[f64]) -> Result<f64, Error> {
        match self.0 {
            Fault::Squares => Ok(Quartic.divergence(a, b)?.powi(2)),
            Fault::Doubled => Ok(2.0 * Quartic.divergence(a, b)?),
            Fault::Offset => Ok(Quartic.divergence(a, b)? + f64::from(a[0] != b[0]) * b[0].abs()),
            _ => Quartic.divergence(a, b),
        }
    }

    fn conjugate(&self, y: &[f64]) -> Result<f64, Error> {
        Ok(Quartic.conjugate(y)? + f64::from(self.0 == Fault::Conjugate))
    }
}

fn broken(result: Result<(), Error>) -> Option<Law> {
    match result {
        Err(Error::Law { law, .. }) => Some(law),
        other => other.map(|()| None).unwrap(),
    }
}

#[test]
fn every_built_in_generator_obeys_its_laws() {
    all().iter().for_each(|g| laws::generator(g).unwrap());
}

#[test]
fn each_fault_of_a_scalar_generator_is_named() {
    for (fault, law) in [
        (Fault::None, None),
        (Fault::Concave, Some(Law::NonNegativity)),
        (Fault::Slope, Some(Law::Derivatives)),
        (Fault::S0, Some(Law::Equation5)),
        (Fault::DataLoss, Some(Law::Equation7)),
        (Fault::Curvature, Some(Law::Derivatives)),
    ] {
        assert_eq!(broken(laws::generator(&Broken(fault))), law, "{fault:?}");
    }
    let message = laws::generator_at(&Broken(Fault::Concave), [1.0, 3.0, 2.0]).unwrap_err();
    let expected =
        "the broken generator breaks non-negativity at [1.0, 3.0, 2.0]: d(a, b) is -2, against 0";
    assert_eq!(message.to_string(), expected);
    let refused = Contrast::new(Broken(Fault::DataLoss), 0.5).map(drop);
    assert_eq!(broken(refused), Some(Law::Equation7));
}

#[test]
fn each_fault_of_a_vector_generator_is_named() {
    let of_vectors = |g: &dyn VectorGenerator| broken(laws::vector_generator(g, 2));
    assert_eq!(of_vectors(&Broken(Fault::None)), None);
    assert_eq!(
        of_vectors(&Broken(Fault::Concave)),
        Some(Law::NonNegativity)
    );
    assert_eq!(of_vectors(&Broken(Fault::Slope)), Some(Law::Derivatives));
    assert_eq!(
        of_vectors(&Overridden(Fault::Squares)),
        Some(Law::ThreePoints)
    );
    assert_eq!(
        of_vectors(&Overridden(Fault::Conjugate)),
        Some(Law::Duality)
    );
    // With b = c the three-point identity says nothing, so the later laws are reached.
    let at = |fault| {
        broken(laws::vector_generator_at(
            &Overridden(fault),
            [&[1.0], &[2.0], &[2.0]],
        ))
    };
    assert_eq!(at(Fault::Offset), Some(Law::MeanMinimises));
    assert_eq!(at(Fault::Doubled), Some(Law::Equation2));
    for (fault, law) in [
        (Fault::None, None),
        (Fault::Concave, Some(Law::NonNegativity)),
        (Fault::Hessian, Some(Law::Derivatives)),
        (Fault::Third, Some(Law::Derivatives)),
    ] {
        assert_eq!(
            broken(laws::score_generator(&Broken(fault), 3)),
            law,
            "{fault:?}"
        );
    }
}

#[test]
fn conjugates_match_their_closed_forms() {
    for y in [-30.0, -1.0, -0.01] {
        assert_close(y, KullbackLeibler.conjugate(y), f64::exp(y), 1e-13);
        assert_close(y, Logistic.conjugate(y), -(-f64::exp(y)).ln_1p(), 1e-12);
        assert_close(y, Squared.conjugate(-y), 0.5 * y * y, 1e-13);
        assert_close(y, Squared.conjugate(y), 0.0, 1e-13);
    }
    assert_eq!(Brier.conjugate(0.1), f64::INFINITY);
    let unbounded = bregman_core::generator::vector::PseudoHuber.conjugate(&[0.8, 0.8]);
    assert_eq!(unbounded, Ok(f64::INFINITY));
}

#[test]
fn a_custom_loss_survives_the_cancellation_of_its_terms() {
    let logistic = Custom::new("logistic", |u| {
        let (v, bend) = (1.0 + u, 1.0 / (u * (1.0 + u)));
        [
            u * u.ln() - v * v.ln(),
            u.ln() - v.ln(),
            bend,
            -(u + v) * bend * bend,
        ]
    });
    let logistic = logistic.unwrap();
    laws::generator(&logistic).unwrap();
    for log_ratio in (-600..=600).map(|k| 0.47 * f64::from(k)) {
        let (found, expected) = (losses(&logistic, log_ratio), losses(&Logistic, log_ratio));
        [0, 1, 3, 4]
            .into_iter()
            .for_each(|k| assert_close((log_ratio, k), found[k], expected[k], 1e-10));
    }
    assert_close((), logistic.s0(40f64.exp()), 40.0, 1e-10);
    assert_close((), losses(&logistic, f64::NEG_INFINITY)[0], 0.0, 1e-10);
    // Here u(1 + u) overflows, so nothing is known of the loss.
    assert!(losses(&logistic, 400.0)[0].is_nan());

    let steep = Custom::new("exp", |u| [u.exp(); 4]).unwrap();
    assert_close(
        (),
        losses(&steep, 500f64.ln())[0],
        499.0 * 500f64.exp(),
        1e-10,
    );
}
