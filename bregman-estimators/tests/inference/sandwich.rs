use approx::assert_relative_eq;
use bregman_core::kernel::linalg::Cholesky;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Model, Objective, Samples};
use bregman_estimators::{
    DensityMatching, Error, Estimator, Method, NoErrors, NoiseContrastive, Perturbed, SiteLoss,
    Solver, Spread, Stop, Uncertainty,
};
use bregman_models::{Boltzmann, DiscreteFamily, Sample};
use bregman_noise::{Bernoulli, BitFlips};

use super::problems::{precise, simulate};
use crate::common::{on_threads, zeros};

fn uncertainty(estimator: &Estimator<Boltzmann>, data: &Samples) -> Result<Uncertainty, Error> {
    estimator.uncertainty(&estimator.fit(zeros(data), data)?, data)
}

fn errors(estimator: &Estimator<Boltzmann>, data: &Samples) -> Vec<f64> {
    let estimates = uncertainty(estimator, data).unwrap().estimates();
    estimates
        .iter()
        .map(|estimate| estimate.standard_error)
        .collect()
}

fn two_by_two(counts: [f64; 4]) -> Samples {
    let cells = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    cells.with_weights(counts.into()).unwrap()
}

#[test]
fn every_method_gives_woolfs_error_of_a_log_odds_ratio() {
    let counts = [30.0, 12.0, 7.0, 51.0];
    let woolf = counts
        .iter()
        .map(|count: &f64| count.recip())
        .sum::<f64>()
        .sqrt();
    let solver = Solver::new().tolerance(1e-9);
    for estimator in [
        Estimator::new(SiteLoss::Pseudolikelihood),
        Estimator::new(SiteLoss::RatioMatching),
        Estimator::new(SiteLoss::ProbabilityFlow),
        Estimator::new(Perturbed::new(BitFlips::new(2))),
        Estimator::new(NoiseContrastive::new(Bernoulli::fair(2)).nu(1e6)),
        Estimator::new(DensityMatching::new(Bernoulli::fair(2)).nu(1e6)),
    ] {
        let found = errors(&estimator.solver(solver.clone()), &two_by_two(counts));
        assert_relative_eq!(found[2], woolf, max_relative = 1e-4);
    }
}

#[test]
fn noise_adds_the_error_of_its_own_table() {
    let (counts, noise_counts) = ([30.0, 12.0, 7.0, 51.0], [40.0, 55.0, 45.0, 60.0]);
    let method = NoiseContrastive::new(Bernoulli::fair(2)).noise_rows(two_by_two(noise_counts));
    let variance: f64 = counts
        .iter()
        .chain(&noise_counts)
        .map(|count| count.recip())
        .sum();
    let found = errors(&Estimator::new(method), &two_by_two(counts));
    assert_relative_eq!(found[2], variance.sqrt(), max_relative = 1e-4);
}

#[test]
fn penalised_pseudolikelihood_matches_the_formula_written_out() {
    let (sites, l2, (_, data)) = (4, 6.0, simulate(4, 300, 1));
    let estimator = precise(SiteLoss::Pseudolikelihood).l2(l2);
    let fit = estimator.fit(zeros(&data), &data).unwrap();
    let (point, n) = (fit.model().parameters(), 10);
    let pairs: Vec<_> = (0..sites)
        .flat_map(|i| (i + 1..sites).map(move |j| (i, j)))
        .collect();
    let (mut hessian, mut gradients, mut mean) = (vec![0.0; n * n], Vec::new(), vec![0.0; n]);
    (sites..n).for_each(|k| hessian[k * (n + 1)] = 2.0 * l2);
    for row in data.rows().state_rows() {
        let mut gradient = vec![0.0; n];
        for site in 0..sites {
            let mut features: Vec<f64> = (0..sites).map(|i| f64::from(i == site)).collect();
            let slope = |&(i, j): &(usize, usize)| {
                u8::from(i == site) * row[j] + u8::from(j == site) * row[i]
            };
            features.extend(pairs.iter().map(slope).map(f64::from));
            let chance = 1.0 / (1.0 + (-dot(&features, point)).exp());
            add_scaled(&mut gradient, chance - f64::from(row[site]), &features);
            for (line, feature) in hessian.chunks_mut(n).zip(&features) {
                add_scaled(line, chance * (1.0 - chance) * feature, &features);
            }
        }
        add_scaled(&mut mean, 1.0 / 300.0, &gradient);
        gradients.extend(gradient);
    }
    gradients
        .chunks_mut(n)
        .for_each(|gradient| add_scaled(gradient, -1.0, &mean));
    Cholesky::new(&hessian, n).unwrap().solve(&mut gradients);
    let entry = |at: usize| {
        gradients
            .chunks(n)
            .map(|row| row[at / n] * row[at % n])
            .sum()
    };
    let expected: Vec<f64> = (0..n * n).map(entry).collect();

    let found = estimator.uncertainty(&fit, &data).unwrap();
    assert_relative_eq!(found.covariance(), &expected[..], epsilon = 1e-6);
    let contrast = |model: &Boltzmann| vec![model.parameters()[4] - model.parameters()[5]];
    let difference = found.derived(fit.model(), contrast).unwrap()[0];
    let variance = expected[44] + expected[55] - 2.0 * expected[45];
    assert_relative_eq!(difference.standard_error, variance.sqrt(), epsilon = 1e-5);
    assert!(found.derived(&zeros(&data), contrast).is_err());
}

#[test]
fn errors_match_the_spread_of_repeated_fits() {
    let (truth, _) = simulate(4, 1, 2);
    for estimator in [
        Estimator::new(SiteLoss::RatioMatching),
        Estimator::new(NoiseContrastive::new(Bernoulli::fair(4)).nu(1.0)),
        Estimator::new(DensityMatching::new(Bernoulli::fair(4)).nu(1.0)),
    ] {
        let mut squares = Vec::new();
        for seed in 0..150 {
            let data = truth.sample(3000, seed).unwrap().samples.merged();
            let estimates = uncertainty(&estimator.clone().seed(seed), &data)
                .unwrap()
                .estimates();
            let misses = estimates.iter().zip(truth.parameters());
            squares.extend(misses.map(|(e, truth)| ((e.value - truth) / e.standard_error).powi(2)));
        }
        let mean = squares.iter().sum::<f64>() / squares.len() as f64;
        assert!((0.8..1.2).contains(&mean), "{estimator:?}: {mean}");
    }
}

#[test]
fn weights_count_as_rows_on_any_number_of_threads() {
    let (_, data) = simulate(18, 1500, 3);
    let twice = Samples::binary(18, data.rows().states().repeat(2)).unwrap();
    let weighted = data.with_weights(vec![2.0; 1500]).unwrap();
    let estimator = precise(SiteLoss::Pseudolikelihood).l2(1.0);
    let on = |threads, data| on_threads(threads, || errors(&estimator, data));
    let bits = |errors: Vec<f64>| errors.into_iter().map(f64::to_bits).collect::<Vec<_>>();
    assert_eq!(bits(on(1, &weighted)), bits(on(3, &twice)));
}

#[test]
fn a_constant_column_has_no_errors_and_changes_no_others() {
    let (_, data) = simulate(3, 400, 4);
    let cells = data
        .rows()
        .state_rows()
        .flat_map(|row| [row[0], 1, row[1], row[2]]);
    let padded = Samples::binary(4, cells.collect()).unwrap();
    let estimator = precise(SiteLoss::Pseudolikelihood);
    let (mut found, expected) = (errors(&estimator, &padded), errors(&estimator, &data));
    for position in [8, 7, 4, 1] {
        assert!(found.remove(position).is_nan());
    }
    assert_relative_eq!(found[..], expected[..], max_relative = 1e-4);
    let one_row = Samples::binary(3, vec![0, 1, 0]).unwrap();
    assert!(
        errors(&estimator, &one_row)
            .iter()
            .all(|error| error.is_nan())
    );
}

#[test]
fn rare_columns_that_never_meet_are_no_discovery() {
    let data = two_by_two([280.0, 10.0, 10.0, 0.0]);
    let found = uncertainty(&precise(SiteLoss::Pseudolikelihood).l2(1.0), &data).unwrap();
    assert_eq!(found.unsupported(), [(0, 1)]);
    assert!(found.estimates()[2].p_value().is_nan());
}

fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> NoErrors {
    match result {
        Err(Error::NoErrors(reason)) => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn fits_without_errors_are_refused() {
    let (estimator, (_, data)) = (precise(SiteLoss::Pseudolikelihood), simulate(4, 500, 5));
    let hurried = estimator.clone().solver(Solver::new().max_passes(2));
    assert!(matches!(
        refusal(uncertainty(&hurried, &data)),
        NoErrors::NotConverged {
            stop: Stop::MaxPasses
        }
    ));

    assert_eq!(
        refusal(uncertainty(&estimator.clone().l1(1.0), &data)),
        NoErrors::Sparse
    );

    let other = estimator.clone().l2(50.0).fit(zeros(&data), &data).unwrap();
    let reason = refusal(estimator.uncertainty(&other, &data));
    assert!(matches!(reason, NoErrors::NotAtMinimum { .. }));

    let wide = Samples::binary(110, [[0; 110], [1; 110]].concat()).unwrap();
    let reason = refusal(uncertainty(&hurried, &wide));
    assert_eq!(
        reason,
        NoErrors::TooManyParameters {
            parameters: 6105,
            most: 6000
        }
    );
}

/// A field of each of two columns, and their product once for each of `scales`.
fn products(scales: &'static [f64]) -> DiscreteFamily {
    let features = |x: &[u8], out: &mut [f64]| {
        out[..2].copy_from_slice(&[x[0].into(), x[1].into()]);
        for (feature, scale) in out[2..].iter_mut().zip(scales.iter()) {
            *feature = scale * f64::from(x[0] * x[1]);
        }
    };
    DiscreteFamily::new(bregman_core::Domain::Binary(2), 2 + scales.len(), features).unwrap()
}

#[test]
fn a_feature_may_have_any_scale_but_may_not_repeat() {
    let (data, estimator) = (
        two_by_two([30.0, 10.0, 10.0, 30.0]),
        Estimator::new(SiteLoss::Pseudolikelihood).l2(1e-18),
    );
    let of = |scales: &'static [f64]| {
        // The tolerance is on the gradient, which has the feature's scale.
        let solver = bregman_estimators::Solver::new().tolerance(1e-8 * scales[0]);
        let fit = estimator
            .clone()
            .solver(solver)
            .fit(products(scales), &data)?;
        estimator.uncertainty(&fit, &data)
    };
    for scales in [&[1e-5], &[1e5]] {
        let error = of(scales).unwrap().estimates()[2].standard_error * scales[0];
        assert_relative_eq!(error, (8.0f64 / 30.0).sqrt(), max_relative = 1e-4);
    }
    let unpenalised = Estimator::new(SiteLoss::Pseudolikelihood);
    for scales in [&[1.0, 0.3], &[1.0, 0.0]] {
        let fit = unpenalised.fit(products(scales), &data).unwrap();
        assert_eq!(
            refusal(unpenalised.uncertainty(&fit, &data)),
            NoErrors::Singular
        );
    }
}

/// A method from outside the crate, which passes on the point that it is given, or a wrong one.
struct Own(bool);

impl Method<Boltzmann> for Own {
    fn name(&self) -> String {
        "my method".into()
    }

    fn objective(
        &self,
        model: &Boltzmann,
        data: &Samples,
        seed: u64,
    ) -> Result<Box<dyn Objective>, Error> {
        SiteLoss::Pseudolikelihood.objective(model, data, seed)
    }

    fn row_gradients(
        &self,
        model: &Boltzmann,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        let point = if self.0 { point } else { &[] };
        spread.add_rows(data, seed, point, |row, seed| {
            self.objective(model, row, seed)
        })
    }
}

#[test]
fn a_method_of_your_own_has_errors() {
    let data = two_by_two([30.0, 10.0, 10.0, 30.0]);
    let woolf = (8.0f64 / 30.0).sqrt();
    assert_relative_eq!(
        errors(&Estimator::new(Own(true)), &data)[2],
        woolf,
        max_relative = 1e-4
    );
    let mistaken = uncertainty(&Estimator::new(Own(false)), &data);
    assert!(matches!(mistaken, Err(Error::Input(_))));
}
