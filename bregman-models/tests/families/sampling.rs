//! Samplers and normalisers against quadrature and closed forms.

use approx::assert_relative_eq;
use bregman_core::{Differentiable, Domain, Model, Samples};
use bregman_models::*;

use crate::catalogue::{KINDS, PRECISION, uneven};

/// ln Z and the means of a few bounded statistics of a model of two columns, by the midpoint rule.
fn quadrature(model: &dyn Model) -> (f64, [f64; 4]) {
    let bounded = matches!(model.domain(), Domain::NonNegative(_));
    let (step, first) = (0.02, if bounded { 0 } else { -250 });
    let nodes: Vec<f64> = (first..250).map(|k| (f64::from(k) + 0.5) * step).collect();
    let pairs = || {
        nodes
            .iter()
            .flat_map(|&s| nodes.iter().flat_map(move |&t| [s, t]))
    };
    let make = if bounded {
        Samples::non_negative
    } else {
        Samples::real
    };
    let grid = make(2, pairs().map(f64::sinh).collect()).unwrap();
    let widths: Vec<f64> = pairs().map(|t| step * t.cosh()).collect();
    let densities = model.log_densities(&grid).unwrap();
    let masses = densities
        .iter()
        .zip(widths.chunks(2))
        .map(|(p, w)| p.exp() * w[0] * w[1]);
    let grid = grid.with_weights(masses.collect()).unwrap();
    (grid.total_weight().ln(), statistics(&grid))
}

fn statistics(rows: &Samples) -> [f64; 4] {
    let all: [fn(&[f64]) -> f64; 4] = [
        |x| x[0].tanh(),
        |x| x[1].tanh(),
        |x| (x[0] * x[1]).tanh(),
        |x| x[1].abs().tanh(),
    ];
    all.map(|statistic| {
        rows.mean(&rows.rows().real_rows().map(statistic).collect::<Vec<_>>())
            .unwrap()
    })
}

fn agrees_with_quadrature(model: &(impl Model + Sample + Normalize), exact: bool) {
    let (log_mass, expected) = quadrature(model);
    let (draws, found) = (
        model.sample(10_000, 0).unwrap(),
        model.log_normalizer(0).unwrap(),
    );
    assert_eq!(
        (draws.acceptance.is_none(), found.standard_error == 0.0),
        (exact, exact)
    );
    assert!(
        draws.is_reliable() && found.is_reliable(),
        "{:?} {found:?}",
        draws.r_hat
    );
    assert!(draws.acceptance.is_none_or(|rate| rate > 0.6));
    assert_relative_eq!(
        found.value,
        log_mass,
        epsilon = 1e-3 + 4.0 * found.standard_error
    );
    assert_relative_eq!(
        &statistics(&draws.samples)[..],
        &expected[..],
        epsilon = 0.025
    );
}

#[test]
fn every_family_agrees_with_quadrature() {
    let gaussian = Gaussian::new(&[0.5, -1.0], &[2.0, -0.8, -0.8, 1.0]).unwrap();
    agrees_with_quadrature(&gaussian, true);
    agrees_with_quadrature(
        &NonNegative::new(&[1.0, -0.5], &[1.0, 1.5, 1.5, 0.5]).unwrap(),
        false,
    );
    let filters = [1.0, 0.5, -0.75, 1.25, 0.25, -0.5];
    for kind in KINDS {
        let product = |count: usize| {
            let model = Experts::new(kind, 2, &filters[..2 * count]).unwrap();
            model.with_biases(&[0.5, -0.3, 1.0][..count]).unwrap()
        };
        agrees_with_quadrature(&product(2).with_gaussian(&gaussian).unwrap(), false);
        if kind != Expert::Softplus {
            agrees_with_quadrature(&product(2), true);
            agrees_with_quadrature(&product(3), false);
        }
    }
    let mut quartic = ContinuousFamily::new(Domain::Real(2), 2, |x, features| {
        features.push(x[0] * x[1]).first(0, x[1]).first(1, x[0]);
        features
            .push(x[0].powi(4) + x[1].powi(4))
            .first(0, 4.0 * x[0].powi(3))
            .first(1, 4.0 * x[1].powi(3));
    })
    .unwrap();
    quartic.parameters_mut().copy_from_slice(&[1.0, -0.5]);
    agrees_with_quadrature(&quartic, false);
}

#[test]
fn chains_find_a_model_far_from_its_scaling_and_in_any_units() {
    let far = Gaussian::from_parts(
        bregman_core::Scaling::identity(2),
        &[50.0, 3.0],
        &[400.0, 1.9, 1.9, 0.01],
    )
    .unwrap();
    let mut uneven = Gaussian::from_parts(uneven(true), &[0.0; 3], &PRECISION).unwrap();
    uneven
        .parameters_mut()
        .copy_from_slice(Gaussian::new(&[0.0; 3], &PRECISION).unwrap().parameters());
    for model in [far, uneven] {
        let (exact, found) = (
            model.log_normalizer(0).unwrap(),
            Hamiltonian::new().log_normalizer(&model, 1).unwrap(),
        );
        assert!(found.standard_error < 0.02, "{found:?}");
        assert_relative_eq!(
            found.value,
            exact.value,
            epsilon = 4.0 * found.standard_error
        );
        // Stein's identity: the mean of g·(x − mean) is −d.
        let (rows, mean) = (
            Hamiltonian::new().sample(&model, 4000, 1).unwrap().samples,
            model.mean().unwrap(),
        );
        let centred = rows
            .rows()
            .reals()
            .iter()
            .zip(mean.iter().cycle())
            .map(|(x, m)| x - m);
        let sum: f64 = centred
            .zip(model.scores(&rows).unwrap())
            .map(|(x, g)| x * g)
            .sum();
        assert_relative_eq!(sum / 4000.0, -(mean.len() as f64), epsilon = 0.2);
    }
}

#[test]
fn separate_wells_get_equal_shares() {
    let mut wells = ContinuousFamily::new(Domain::Real(1), 1, |x, features| {
        features
            .push((x[0] * x[0] - 1.0).powi(2))
            .first(0, 4.0 * x[0] * (x[0] * x[0] - 1.0));
    })
    .unwrap();
    wells.parameters_mut()[0] = -200.0;
    let draws = wells.sample(4000, 0).unwrap();
    let right = draws
        .samples
        .rows()
        .reals()
        .iter()
        .filter(|&&x| x > 0.0)
        .count();
    assert!(
        draws.is_reliable() && (1880..2120).contains(&right),
        "{right}"
    );
}

#[test]
fn draws_do_not_depend_on_the_thread_count() {
    let model = NonNegative::new(&[0.0; 3], &PRECISION).unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            (
                model.sample(101, 3).unwrap(),
                model.log_normalizer(3).unwrap(),
            )
        })
    });
    assert_eq!(one, three);
}
