//! Fitting mixtures, and choosing their size.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use bregman_core::{Monitor, RowBuffer};
use bregman_noise::*;

use crate::catalogue::{bernoulli_mixture, categorical_mixture, gaussian_mixture, on_threads};

fn planted_categorical() -> CategoricalMixture {
    categorical_mixture(&[3, 4, 5, 3, 4, 5, 3, 4], vec![0.5, 0.3, 0.2])
}

fn assert_recovered<C: Component>(
    truth: &Mixture<C>,
    rows: usize,
    parameters: impl Fn(&C) -> Vec<f64>,
    tolerance: f64,
) {
    for seed in 0..4 {
        let data = truth.sample(rows, seed).unwrap();
        let fit = Em::new().seed(seed).fit::<C>(&data, 3).unwrap();
        assert!(fit.converged);
        assert!(fit.log_likelihood > data.mean(&truth.log_densities(&data).unwrap()).unwrap());
        assert_abs_diff_eq!(fit.mixture.weights(), truth.weights(), epsilon = 0.03);
        for (found, expected) in fit.mixture.components().iter().zip(truth.components()) {
            assert_abs_diff_eq!(
                parameters(found)[..],
                parameters(expected)[..],
                epsilon = tolerance
            );
        }
    }
}

#[test]
fn planted_mixtures_are_recovered() {
    for columns in [12, 200] {
        assert_recovered(
            &bernoulli_mixture(columns),
            5000,
            |c| c.probabilities().to_vec(),
            0.05,
        );
    }
    assert_recovered(
        &planted_categorical(),
        5000,
        |c| c.probabilities().concat(),
        0.05,
    );
    // Enough rows that the starts are tried on a subsample.
    for spread in [5.0, 1000.0] {
        assert_recovered(
            &gaussian_mixture(spread),
            20_000,
            |c| [c.mean(), c.covariance()].concat(),
            0.1,
        );
    }
}

fn assert_size_is_found<C: Component>(truth: &Mixture<C>) {
    let data = truth.sample(3000, 1).unwrap();
    let fit = Em::new()
        .select::<C>(&data, &[8, 7, 6, 5, 4, 3, 2, 1])
        .unwrap();
    let size = truth.weights().len();
    assert_eq!(fit.mixture.weights().len(), size, "{:?}", fit.held_out);
    assert_eq!(fit.held_out.len(), size + 2);
    assert!(Mixture::<C>::select(&data, 32, 0).unwrap().weights().len() >= size);
}

#[test]
fn held_out_rows_choose_the_planted_size() {
    assert_size_is_found(&bernoulli_mixture(15));
    assert_size_is_found(&planted_categorical());
    assert_size_is_found(&gaussian_mixture(5.0));
    assert_size_is_found(&Mixture::from(Bernoulli::fair(20)));
}

fn assert_reproducible<C: Component + PartialEq>(truth: &Mixture<C>) {
    let data = truth.sample(1500, 2).unwrap();
    let fits = |data: &Samples| {
        (
            Mixture::<C>::fit(data, 4, 9).unwrap(),
            Mixture::<C>::select(data, 4, 9).unwrap(),
        )
    };
    let expected = on_threads(1, || fits(&data));
    for threads in [2, 5] {
        assert_eq!(on_threads(threads, || fits(&data)), expected);
    }

    let mut repeated = RowBuffer::zeros(data.domain(), 0);
    repeated.extend(data.rows());
    repeated.extend(data.rows().block(0..500));
    let repeated = Samples::new(data.domain().clone(), repeated).unwrap();
    let weights = (0..1500)
        .map(|row| if row < 500 { 2.0 } else { 1.0 })
        .collect();
    assert_eq!(fits(&data.with_weights(weights).unwrap()), fits(&repeated));
}

#[test]
fn neither_threads_nor_writing_weights_as_repeats_changes_a_bit() {
    assert_reproducible(&bernoulli_mixture(15));
    assert_reproducible(&planted_categorical());
    assert_reproducible(&gaussian_mixture(5.0));
}

fn assert_stays_finite<C: Component>(data: &Samples, unseen: &Samples) {
    for weight in [1e-200, 1.0, 1e6, 1e200] {
        let data = data.clone().with_weights(vec![weight; data.len()]).unwrap();
        let fits = [1, 3, 20].map(|size| Mixture::<C>::fit(&data, size, 0));
        for fit in fits.into_iter().chain([Mixture::select(&data, 8, 0)]) {
            let mixture = fit.unwrap();
            assert_abs_diff_eq!(mixture.weights().iter().sum::<f64>(), 1.0, epsilon = 1e-12);
            for rows in [&data, unseen, &mixture.sample(100, 0).unwrap()] {
                let densities = mixture.log_densities(rows).unwrap();
                assert!(
                    densities.iter().all(|x| x.is_finite()),
                    "{weight}: {mixture:?}"
                );
            }
        }
    }
}

#[test]
fn degenerate_data_give_a_finite_density_everywhere() {
    let ones = Samples::binary(3, vec![1; 3]).unwrap();
    for states in [vec![0, 1, 0], vec![0; 30], vec![0, 1, 0, 0, 1, 1]] {
        let data = Samples::binary(3, states).unwrap();
        assert_stays_finite::<Bernoulli>(&data, &ones);
        assert_stays_finite::<Categorical>(&data, &ones);
    }
    let far = Samples::real(2, vec![50.0, -70.0]).unwrap();
    let corners = Samples::real(2, vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0]).unwrap();
    assert_stays_finite::<Gaussian>(&corners, &far);
    let lines = (0..60)
        .flat_map(|k| [f64::from(k % 2), f64::from(k).sqrt()])
        .chain([1e6, 3.0]);
    assert_stays_finite::<Gaussian>(&Samples::real(2, lines.collect()).unwrap(), &far);
}

#[test]
fn one_component_is_the_plain_fit() {
    let data = bernoulli_mixture(6).sample(500, 0).unwrap();
    let plain = Bernoulli::fit(&data).unwrap();
    for (column, &p) in Categorical::fit(&data)
        .unwrap()
        .probabilities()
        .iter()
        .zip(plain.probabilities())
    {
        assert_eq!(column[1], p);
    }
    assert_eq!(Mixture::fit(&data, 1, 0).unwrap(), Mixture::from(plain));
}

#[test]
fn a_gaussian_mixture_does_not_depend_on_units() {
    let data = gaussian_mixture(4.0).sample(2000, 0).unwrap();
    let scaled = data
        .rows()
        .real_rows()
        .flat_map(|row| [1e-8 * row[0], 1e8 * row[1]]);
    let scaled = Samples::real(2, scaled.collect()).unwrap();
    let densities = |data| {
        GaussianMixture::fit(data, 3, 0)
            .unwrap()
            .log_densities(data)
            .unwrap()
    };
    assert_abs_diff_eq!(densities(&data)[..], densities(&scaled)[..], epsilon = 1e-9);
}

#[test]
fn running_out_of_iterations_is_reported() {
    let data = gaussian_mixture(1.0).sample(500, 0).unwrap();
    let fit = Em::new()
        .tolerance(0.0)
        .max_iterations(3)
        .fit::<Gaussian>(&data, 3)
        .unwrap();
    assert_eq!((fit.converged, fit.iterations), (false, 3));
}

#[test]
fn the_start_and_the_iterations_can_be_cancelled() {
    let data = planted_categorical().sample(500, 0).unwrap();
    for task in ["starting the mixture", "fitting the mixture"] {
        let monitor = Monitor::new(move |step| match step.task == task && step.done > 0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        let em = Em::new().monitor(monitor);
        let cancelled = Some(bregman_core::Error::Cancelled.into());
        assert_eq!(em.fit::<Categorical>(&data, 3).err(), cancelled);
        assert_eq!(em.select_noise::<Categorical>(&data, 4).err(), cancelled);
    }
}
