//! One battery of finite differences for every model.

use std::fmt::Debug;

use approx::assert_relative_eq;
use bregman_core::{
    Differentiable, Discrete, Domain, Error, Model, Role, Samples, derivative_error, laws,
    model_gradient_error,
};
use bregman_models::{
    Autoregressive, Boltzmann, ContinuousFamily, DiscreteFamily, Experts, Gaussian, Kernels,
    NonNegative, Potts,
};

use crate::catalogue::*;

fn conforms<M: Differentiable + Clone + Debug>(model: &M) {
    let data = rows_in(&model.scaling(), &model.domain(), 7);
    assert_eq!(laws::differentiable(model, &data), Ok(()), "{model:?}");
    assert!(
        model_gradient_error(model, &data).unwrap() < 1e-7,
        "{model:?}"
    );
    assert!(derivative_error(model, &data).unwrap() < 1e-7, "{model:?}");
    model.log_density(data.rows().block(0..0), &mut []);
}

fn conforms_on_states<M: Discrete + Clone + Debug>(model: &M, data: &Samples) {
    assert_eq!(laws::discrete(model, data), Ok(()), "{model:?}");
    assert!(
        model_gradient_error(model, data).unwrap() < 1e-7,
        "{model:?}"
    );
    model.log_density(data.rows().block(0..0), &mut []);
}

#[test]
fn every_model_has_the_derivatives_of_its_density() {
    conforms(&scrambled(
        Gaussian::from_parts(uneven(true), &[0.0; 3], &PRECISION).unwrap(),
        0,
    ));
    conforms(&scrambled(
        NonNegative::from_parts(uneven(false), &[0.0; 3], &PRECISION).unwrap(),
        1,
    ));
    conforms(&scrambled(polynomial_family(), 2));
    conforms(&Experts::autoencoder(3, 4, 0.5, 0).unwrap());
    every_product().iter().for_each(conforms);
    let centres = rows_in(&uneven(true), &Domain::Real(3), 10);
    conforms(&scrambled(Kernels::drawn(&centres, 4, 0).unwrap(), 3));

    let bits = Samples::binary(3, (0..21).map(|k| (k / 3) >> (k % 3) & 1).collect()).unwrap();
    conforms_on_states(&scrambled(Boltzmann::zeros(3).unwrap(), 4), &bits);
    let parity = |x: &[u8], out: &mut [f64]| out[usize::from(x[0] ^ x[1] ^ x[2])] = 1.5;
    let family = DiscreteFamily::new(Domain::Binary(3), 2, parity).unwrap();
    conforms_on_states(&scrambled(family, 5), &bits);
    let states = (0..7).flat_map(|k| [k % 2, k % 4, k % 3]).collect();
    let states = Samples::categorical(vec![2, 4, 3], states).unwrap();
    conforms_on_states(&scrambled(Potts::zeros(&[2, 4, 3]).unwrap(), 6), &states);
    for data in [&bits, &states] {
        conforms_on_states(
            &scrambled(Autoregressive::zeros(data.domain(), &[1, 2, 0]).unwrap(), 7),
            data,
        );
    }
}

#[test]
fn the_checker_passes_right_derivatives_beside_a_singular_edge() {
    let gamma = ContinuousFamily::new(Domain::NonNegative(1), 1, |x, features| {
        (features.push(x[0].ln()).first(0, x[0].recip())).second(0, 0, -x[0].powi(-2));
    });
    let data = Samples::non_negative(1, vec![1e-7, 1e-3, 2.0]).unwrap();
    assert_eq!(laws::differentiable(&gamma.unwrap(), &data), Ok(()));
}

#[test]
fn the_checker_catches_a_wrong_second_derivative() {
    let wrong = ContinuousFamily::new(Domain::Real(1), 1, |x, features| {
        features
            .push(x[0] * x[0])
            .first(0, 2.0 * x[0])
            .second(0, 0, 1.0);
    });
    let data = Samples::real(1, vec![0.3]).unwrap();
    let found = laws::differentiable(&wrong.unwrap(), &data);
    assert!(matches!(
        found,
        Err(Error::Law {
            law: laws::Law::Derivatives,
            ..
        })
    ));
}

#[test]
fn experts_have_four_derivatives_and_finite_tails() {
    for kind in KINDS {
        for u in [-30.0, -2.1, -0.4, 0.3, 1.0, 7.0] {
            let [below, at, above] = [u - 1e-5, u, u + 1e-5].map(|u| kind.derivatives(u));
            for order in 1..5 {
                let slope = (above[order - 1] - below[order - 1]) / 2e-5;
                assert_relative_eq!(at[order], slope, epsilon = 1e-7);
            }
        }
        assert!(
            [-1e100, 1e100]
                .iter()
                .flat_map(|&u| kind.derivatives(u))
                .all(f64::is_finite)
        );
    }
}

#[test]
fn accessors_give_the_density_in_the_units_of_the_data() {
    for model in every_product() {
        let data = rows_in(&model.scaling(), &model.domain(), 4);
        let term = model
            .gaussian()
            .map_or(vec![0.0; 4], |term| term.log_densities(&data).unwrap());
        let (filters, biases) = (
            model.filters(),
            model.biases().unwrap_or(vec![0.0; model.count()]),
        );
        let found = model.log_densities(&data).unwrap();
        for ((x, term), found) in data.rows().real_rows().zip(term).zip(found) {
            let inputs = filters
                .chunks(3)
                .zip(&biases)
                .map(|(b, a)| a + b[0] * x[0] + b[1] * x[1] + b[2] * x[2]);
            let sum: f64 = inputs.map(|u| model.kind().derivatives(u)[0]).sum();
            assert_relative_eq!(found, term + model.power() * sum, epsilon = 1e-11);
        }
    }
}

#[test]
fn growing_keeps_the_earlier_experts_in_place() {
    let before = every_product().pop().unwrap();
    let after = before.clone().grown(2, 0.1, 0).unwrap();
    assert!(after.parameters().starts_with(before.parameters()));
    assert_eq!(
        after.layout().groups().last().unwrap().role,
        Role::Expert(before.count() + 1)
    );
}

#[test]
fn couplings_are_the_negated_off_diagonal_precisions() {
    let model = Gaussian::new(&[1.0, 2.0, 3.0], &PRECISION).unwrap();
    assert_eq!(
        (model.precision(), model.mean().unwrap()),
        (PRECISION.to_vec(), vec![1.0, 2.0, 3.0])
    );
    for group in model
        .layout()
        .groups()
        .filter(|group| group.role.is_penalised())
    {
        let Role::Coupling(i, j) = group.role else {
            panic!("{group:?}")
        };
        assert_eq!(model.parameters()[group.range], [-PRECISION[3 * i + j]]);
    }
}
