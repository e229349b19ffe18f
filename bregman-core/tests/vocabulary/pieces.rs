//! Each check of a noise, perturbation or model fails on a piece that is broken on purpose.

use bregman_core::laws::{self, Law};
use bregman_core::rand::RngExt;
use bregman_core::{
    Discrete, Domain, Error, Model, Noise, Perturbation, RowBuffer, Rows, Samples, Stream, Support,
};

fn broken(result: Result<(), Error>) -> Option<Law> {
    match result {
        Err(Error::Law { law, .. }) => Some(law),
        other => other.map(|()| None).unwrap(),
    }
}

/// Claims `mass` times the Laplace law in two columns, and draws as its `fill` says.
struct Laplace {
    mass: f64,
    fill: fn(f64, f64) -> [f64; 2],
}

impl Noise for Laplace {
    fn domain(&self) -> Domain {
        Domain::Real(2)
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for (x, out) in rows.real_rows().zip(out) {
            *out = (self.mass / 4.0).ln() - x[0].abs() - x[1].abs();
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        let mut draw = || (rng.random::<f64>() / rng.random::<f64>()).ln();
        for row in rows.reals_mut().chunks_mut(2) {
            row.copy_from_slice(&(self.fill)(draw(), draw()));
        }
    }
}

#[test]
fn each_fault_of_a_noise_is_named() {
    let check = |mass, fill| broken(laws::noise(&Laplace { mass, fill }));
    assert_eq!(check(1.0, |a, b| [a, b]), None);
    assert_eq!(check(1.03, |a, b| [a, b]), Some(Law::Normalisation));
    assert_eq!(check(1.0, |a, b| [a, 1.1 * b]), Some(Law::Draws));
    assert_eq!(check(2.0, |a, b| [a, b.abs()]), Some(Law::Draws));
    assert_eq!(check(1.0, |a, b| [a, b.copysign(a)]), Some(Law::Draws));
}

/// Multiplies by the first factor, and goes back by dividing by the second.
struct Stretch(f64, f64);

impl Perturbation for Stretch {
    fn domain(&self) -> Domain {
        Domain::Real(1)
    }

    fn maps(&self) -> usize {
        1
    }

    fn apply(&self, _: usize, _: &mut Stream, forward: &mut RowBuffer, backward: &mut RowBuffer) {
        forward.reals_mut().iter_mut().for_each(|x| *x *= self.0);
        backward.reals_mut().iter_mut().for_each(|x| *x /= self.1);
    }
}

#[test]
fn each_fault_of_a_perturbation_is_named() {
    let data = Samples::real(1, vec![0.5, -2.0]).unwrap();
    let check = |map| broken(laws::perturbation(&map, &data));
    assert_eq!(check(Stretch(-1.0, -1.0)), None);
    assert_eq!(check(Stretch(-1.0, 1.0)), Some(Law::Inverse));
    assert_eq!(check(Stretch(1.01, 1.01)), Some(Law::Volume));
}

/// One bit, whose gradient, normaliser and logit are each multiplied by a factor.
#[derive(Debug, Clone)]
struct Bit([f64; 1], [f64; 3]);

impl Model for Bit {
    fn domain(&self) -> Domain {
        Domain::Binary(1)
    }

    fn parameters(&self) -> &[f64] {
        &self.0
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        (out.iter_mut().zip(rows.states())).for_each(|(out, &x)| *out = self.0[0] * f64::from(x));
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        for (weight, &x) in weights.iter().zip(rows.states()) {
            gradient[0] += self.1[0] * weight * f64::from(x);
        }
    }

    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        gradient[0] += 1.0 / (1.0 + (-self.0[0]).exp());
        Some(self.1[1] * self.0[0].exp().ln_1p())
    }
}

impl Discrete for Bit {
    fn site_logits(&self, _: Rows<'_>, _: usize, out: &mut [f64]) {
        (out.chunks_mut(2)).for_each(|out| out.copy_from_slice(&[0.0, self.1[2] * self.0[0]]));
    }
}

#[test]
fn each_fault_of_a_model_is_named() {
    let data = Samples::binary(1, vec![0, 1]).unwrap();
    let check = |factors| laws::discrete(&Bit([0.7], factors), &data);
    assert_eq!(broken(check([1.0; 3])), None);
    assert_eq!(broken(check([1.0, 1.1, 1.0])), Some(Law::Normalisation));
    assert_eq!(broken(check([1.0, 1.0, 1.1])), Some(Law::FastPath));
    // The gradient is wrong only where the bit is 1.
    let message = check([1.1, 1.0, 1.0]).unwrap_err().to_string();
    assert!(message.contains("a derivative at [1.0]"), "{message}");
}

#[test]
fn intervals_and_circles_hold_only_their_own_cells() {
    let mixed = Domain::Continuous(vec![Support::Interval(-1.0, 1.0), Support::Circle]);
    let rows = |cells: [f64; 2]| Samples::from_values(mixed.clone(), cells.into());
    let wrapped = rows([1.0, 6.0]).unwrap();
    assert!((wrapped.rows().reals()[1] - (6.0 - std::f64::consts::TAU)).abs() < 1e-15);
    let message = |cells| rows(cells).unwrap_err().to_string();
    assert_eq!(
        message([1.5, 0.0]),
        "row 1, column 1: 1.5 is not a number from -1 to 1"
    );
    assert_eq!(
        message([0.0, 90.0]),
        "row 1, column 2: 90 is not an angle in radians"
    );
    assert!(!Domain::Real(2).admits(&mixed) && !mixed.admits(&Domain::Real(2)));
    assert!(Samples::from_values(Domain::interval(1, 1.0, 1.0), vec![1.0]).is_err());
    for state in [0.5, -1.0, 2.0, 256.0, f64::NAN] {
        assert!(Samples::from_values(Domain::Binary(1), vec![state]).is_err());
    }
}

#[cfg(all(feature = "faer", feature = "ndarray"))]
#[test]
fn views_are_read_by_rows_whatever_their_strides() {
    let expected = Samples::categorical(vec![6, 6], vec![0, 3, 1, 4, 2, 5]).unwrap();
    let (domain, cells) = (expected.domain(), [0u8, 1, 2, 3, 4, 5]);
    let array = ndarray::ArrayView2::from_shape((2, 3), &cells).unwrap();
    assert_eq!(
        Samples::from_ndarray(domain.clone(), array.t()),
        Ok(expected.clone())
    );
    assert!(Samples::from_ndarray(domain.clone(), array).is_err());
    let cells = cells.map(f64::from);
    let matrix = faer::MatRef::from_column_major_slice(&cells, 3, 2);
    assert_eq!(
        Samples::from_faer(domain.clone(), matrix),
        Ok(expected.clone())
    );
    assert!(Samples::from_faer(domain.clone(), matrix.transpose()).is_err());
}

#[cfg(feature = "proptest")]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 32,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn strategies_give_points_that_the_checks_take(
        model in laws::strategies::models(Bit([0.0], [1.0; 3])),
        data in laws::strategies::samples(Domain::Binary(1), 3),
        [a, b, c] in laws::strategies::vectors(f64::NEG_INFINITY..f64::INFINITY, 2),
    ) {
        laws::discrete(&model, &data)?;
        laws::vector_generator_at(&bregman_core::generator::vector::LogCosh, [&a, &b, &c])?;
    }
}
