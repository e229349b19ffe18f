//! Densities that end at an edge or wind round a circle come out right, or are refused.

use std::f64::consts::TAU;

use bregman_core::generator::vector::LogCosh;
use bregman_core::laws::{self, Law};
use bregman_core::{Domain, Model, Noise, Samples, Support, stream};
use bregman_estimators::{Estimator, NoiseContrastive, Perturbed, ScoreMatching, held_out};
use bregman_models::{ContinuousFamily, Gaussian, Normalize, Sample};
use bregman_noise::{Jitter, Uniform};
use rand_distr::{Beta, Distribution, Gamma, StandardNormal};

use crate::common::assert_close;

/// A feature of one column, with its first two derivatives.
type Feature = fn(f64) -> [f64; 3];
const LINEAR: Feature = |x| [x, 1.0, 0.0];
const SQUARE: Feature = |x| [-0.5 * x * x, -x, -1.0];
const LOG: Feature = |x| [x.ln(), 1.0 / x, -1.0 / (x * x)];
const LOG_REST: Feature = |x| [(1.0 - x).ln(), -1.0 / (1.0 - x), -(1.0 - x).powi(-2)];
const COSINE: Feature = |x| [x.cos(), -x.sin(), -x.cos()];

/// Independent columns, each with these features and parameters.
fn family(domain: &Domain, features: &'static [Feature], parameters: &[f64]) -> ContinuousFamily {
    let model = ContinuousFamily::new(domain.clone(), parameters.len(), move |row, out| {
        for (i, &x) in row.iter().enumerate() {
            for [value, first, second] in features.iter().map(|feature| feature(x)) {
                out.push(value).first(i, first).second(i, i, second);
            }
        }
    });
    let mut model = model.unwrap();
    model.parameters_mut().copy_from_slice(parameters);
    model
}

fn drawn(domain: &Domain, law: impl Distribution<f64>, scale: f64) -> Samples {
    let cells = law.sample_iter(stream(0, "test", 0)).map(|x| scale * x);
    let inside = cells.filter(|&x| domain.supports()[0].contains(x));
    Samples::from_values(domain.clone(), inside.take(40_000).collect()).unwrap()
}

fn fitted(
    estimator: Estimator<ContinuousFamily>,
    start: &ContinuousFamily,
    data: &Samples,
) -> Vec<f64> {
    let fit = estimator.fit(start.clone(), data).unwrap();
    fit.into_converged().unwrap().parameters().to_vec()
}

fn by_scores(start: &ContinuousFamily, data: &Samples) -> Vec<f64> {
    fitted(Estimator::new(ScoreMatching::new()), start, data)
}

#[test]
fn every_method_finds_the_precision_of_a_truncated_gaussian() {
    let domain = Domain::interval(1, -1.0, 1.0);
    let (start, data) = (
        family(&domain, &[SQUARE], &[0.0]),
        drawn(&domain, StandardNormal, 1.0),
    );
    for estimator in [
        Estimator::new(ScoreMatching::new()),
        Estimator::new(ScoreMatching::new().generator(LogCosh)),
        Estimator::new(NoiseContrastive::new(Uniform::new(&domain).unwrap()).nu(2.0)),
        Estimator::new(Perturbed::new(Jitter::new(&data, 1.0).unwrap())),
    ] {
        assert_close(
            &fitted(estimator.clone(), &start, &data),
            &[1.0],
            0.15,
            estimator,
        );
    }
    let score = |precision| {
        let scores = held_out::hyvarinen(&family(&domain, &[SQUARE], &[precision]), &data);
        data.mean(&scores.unwrap()).unwrap()
    };
    assert!(score(1.0) > score(0.5).max(score(1.5)));
    let whole_line =
        Estimator::new(ScoreMatching::new()).fit(Gaussian::standard(1).unwrap(), &data);
    assert!(whole_line.unwrap_err().to_string().contains("from -1 to 1"));
}

#[test]
fn an_edge_that_the_domain_does_not_show_is_refused() {
    const CUT: Feature = |x| {
        if x.abs() <= 1.0 {
            SQUARE(x)
        } else {
            [f64::NEG_INFINITY; 3]
        }
    };
    let data = Samples::real(1, vec![-0.9, 0.1, 0.8]).unwrap();
    let fit =
        Estimator::new(ScoreMatching::new()).fit(family(data.domain(), &[CUT], &[1.0]), &data);
    assert!(
        fit.unwrap_err()
            .to_string()
            .contains("where a density ends")
    );
}

#[test]
fn scores_that_are_infinite_at_an_edge_are_matched() {
    let (half_line, unit) = (Domain::NonNegative(1), Domain::interval(1, 0.0, 1.0));
    for (shape, scale) in [(0.7, 1.0), (0.7, 1e4), (0.7, 1e-4), (1.5, 1.0), (6.0, 1.0)] {
        let data = drawn(&half_line, Gamma::new(shape, 1.0).unwrap(), scale);
        let found = by_scores(&family(&half_line, &[LOG, LINEAR], &[0.0; 2]), &data);
        assert_close(
            &[found[0] + 1.0, -found[1] * scale],
            &[shape, 1.0],
            0.04,
            (shape, scale),
        );
    }
    let data = drawn(&unit, Beta::new(0.6, 2.0).unwrap(), 1.0);
    let found = by_scores(&family(&unit, &[LOG, LOG_REST], &[0.0; 2]), &data);
    assert_close(&found, &[-0.4, 1.0], 0.06, "Beta");
}

#[test]
fn a_base_measure_is_in_the_density_but_not_among_the_parameters() {
    let domain = Domain::NonNegative(1);
    let start = family(&domain, &[LINEAR, LOG], &[-0.3, 0.0])
        .with_base_measure()
        .unwrap();
    let data = drawn(&domain, Gamma::new(2.0, 0.5).unwrap(), 1.0);
    laws::differentiable(&start, &data).unwrap();
    assert_close(&by_scores(&start, &data), &[-2.0], 0.02, "rate");
}

#[test]
fn normalisers_and_means_match_their_closed_forms() {
    // ln I₀(4) and I₁(4)/I₀(4).
    let (bessel, resultant) = (2.424_972_795_515_459, 0.863_522_611_024_550_4);
    let interval = family(&Domain::interval(1, 2.0, 5.0), &[LINEAR], &[-1.0]);
    let arcsine = family(&Domain::interval(1, 0.0, 1.0), &[LOG, LOG_REST], &[-0.5; 2]);
    // Each mode is at ±π, where the stored angles are cut.
    let angles = family(&Domain::circle(7), &[COSINE], &[-4.0; 7]);
    let (low, high) = (f64::exp(-2.0), f64::exp(-5.0));
    for (model, log_normalizer, feature, mean) in [
        (
            interval,
            (low - high).ln(),
            LINEAR,
            (3.0 * low - 6.0 * high) / (low - high),
        ),
        (arcsine, (TAU / 2.0).ln(), SQUARE, -3.0 / 16.0),
        (angles, 7.0 * (TAU.ln() + bessel), COSINE, -resultant),
    ] {
        let model: ContinuousFamily = model;
        let found = model.log_normalizer(0).unwrap();
        let error = (found.value - log_normalizer).abs();
        assert!(
            found.standard_error < 0.03 && error < 4.0 * found.standard_error,
            "{model:?}: {found:?}"
        );
        let draws = model.sample(2000, 0).unwrap();
        let values = Vec::from_iter(draws.samples.rows().real_rows().map(|x| feature(x[0])[0]));
        assert!(draws.is_reliable());
        assert_close(
            &[draws.samples.mean(&values).unwrap()],
            &[mean],
            0.02,
            model,
        );
    }
}

#[test]
fn a_model_is_periodic_just_where_its_domain_is() {
    for concentration in [0.5, 4.0, 300.0] {
        let on_the_line = family(&Domain::Real(1), &[COSINE], &[concentration]);
        let refusal = bregman_models::Error::NoDistribution { column: 0 };
        assert_eq!(on_the_line.log_normalizer(0), Err(refusal));
    }
    let (circle, data) = (
        Domain::circle(1),
        drawn(&Domain::circle(1), StandardNormal, 1.0),
    );
    let parabola = family(&circle, &[SQUARE], &[0.0]);
    let failure = laws::periodic(&parabola).unwrap_err();
    assert!(matches!(
        failure,
        bregman_core::Error::Law {
            law: Law::Periodicity,
            ..
        }
    ));
    assert_eq!(parabola.sample(10, 0), Err(failure.clone().into()));
    let fit = Estimator::new(ScoreMatching::new()).fit(parabola, &data);
    assert_eq!(fit.unwrap_err(), failure.into());
}

#[test]
fn their_noise_and_their_shifts_obey_the_laws() {
    let domain = Domain::Continuous(vec![Support::Interval(2.0, 2.5), Support::Circle]);
    let noise = Uniform::new(&domain).unwrap();
    laws::noise(&noise).unwrap();
    let data = noise.sample(32, 0).unwrap();
    laws::perturbation(&Jitter::new(&data, 3.0).unwrap(), &data).unwrap();
    assert!(Uniform::new(&Domain::NonNegative(1)).is_err());
}
