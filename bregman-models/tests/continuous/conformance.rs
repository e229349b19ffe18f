//! One battery of finite differences for every model.

use approx::assert_relative_eq;
use bregman_core::{
    Differentiable, Domain, Model, Order, Role, Samples, derivative_error, model_gradient_error,
};
use bregman_models::{ContinuousFamily, Experts, Gaussian, NonNegative};

use crate::catalogue::*;

fn conforms<M: Differentiable + Clone + std::fmt::Debug>(model: &M) {
    let data = rows_in(&model.scaling(), &model.domain(), 7);
    assert_eq!(model.layout().len(), model.parameters().len());
    assert!(
        model_gradient_error(model, &data).unwrap() < 1e-7,
        "{model:?}"
    );
    assert!(derivative_error(model, &data).unwrap() < 1e-7, "{model:?}");

    // The fused passes agree with their two halves.
    let (rows, count) = (data.rows(), model.parameters().len());
    let [mut fused, mut halves] = [(); 2].map(|()| vec![1.0; count]);
    model.backpropagate(rows, &mut [f64::NAN; 7], &mut |_| (), &mut fused);
    model.add_gradient(rows, &model.log_densities(&data).unwrap(), &mut halves);
    assert_relative_eq!(&fused[..], &halves[..], max_relative = 1e-10);
    for order in [Order::First, Order::Diagonal, Order::Hessian] {
        let mut scratch = vec![f64::NAN; 7 * (3 + order.width(3))];
        model.backpropagate_derivatives(rows, order, &mut scratch, &mut |_, _| (), &mut fused);
        let (score, second) = scratch.split_at_mut(21);
        model.derivatives(rows, order, score, second);
        model.add_derivative_gradient(rows, order, score, second, &mut halves);
        assert_relative_eq!(&fused[..], &halves[..], max_relative = 1e-10);
    }
    model.log_density(rows.block(0..0), &mut []);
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
    assert!(derivative_error(&scrambled(wrong.unwrap(), 0), &data).unwrap() > 1e-2);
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
