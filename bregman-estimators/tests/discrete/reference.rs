//! The Boltzmann cases of `reference/objectives.json`.

use std::sync::Arc;

use bregman_core::generator::*;
use bregman_core::{Contrast, Samples};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, Perturbed, SiteLoss};
use bregman_models::Boltzmann;
use bregman_noise::{Bernoulli, BitFlips};
use serde_json::Value;

use crate::common::{assert_close, evaluate};

fn load(name: &str) -> Value {
    let path = format!("{}/../reference/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn spins(rows: &Value) -> Samples {
    let cells = rows.as_array().unwrap().iter().flat_map(numbers);
    Samples::binary(3, cells.map(|spin| u8::from(spin > 0.0)).collect()).unwrap()
}

fn generator(case: &Value) -> Arc<dyn Generator> {
    match case["generator"].as_str().unwrap() {
        "squared" => Arc::new(Squared),
        "kl" => Arc::new(KullbackLeibler),
        "itakura_saito" => Arc::new(ItakuraSaito),
        "logistic" => Arc::new(Logistic),
        "exponential" => Arc::new(Exponential),
        "brier" => Arc::new(Brier),
        "semicircle" => Arc::new(Semicircle),
        power => Arc::new(Power::new(power["power_".len()..].parse().unwrap()).unwrap()),
    }
}

fn contrast(case: &Value) -> SiteLoss {
    SiteLoss::Contrast(Contrast::new(generator(case), case["alpha"].as_f64().unwrap()).unwrap())
}

/// The gradient in (M01, M02, M12, b0, b1, b2, c) from that in (h, J, c) of the 0/1 coding.
fn in_spins(gradient: &[f64]) -> Vec<f64> {
    let c = gradient.get(6).copied().unwrap_or(0.0);
    let coupling = |(k, (i, j)): (usize, (usize, usize))| {
        4.0 * gradient[3 + k] - 2.0 * (gradient[i] + gradient[j]) + c
    };
    let couplings = [(0, 1), (0, 2), (1, 2)]
        .into_iter()
        .enumerate()
        .map(coupling);
    couplings
        .chain(gradient[..3].iter().map(|field| 2.0 * field - c))
        .chain([c])
        .collect()
}

#[test]
fn objectives_and_gradients_match() {
    let problem = &load("objectives")["problems"]["boltzmann"];
    let [m01, m02, m12, b0, b1, b2, c] = numbers(&problem["parameters"])[..] else {
        panic!()
    };
    let model = Boltzmann::from_spins(
        &[b0, b1, b2],
        &[0.0, m01, m02, m01, 0.0, m12, m02, m12, 0.0],
    )
    .unwrap();
    let (data, rows) = (spins(&problem["data"]), spins(&problem["noise"]));
    let noise = Bernoulli::new(numbers(
        &problem["noise_distribution"]["probability_of_plus_one"],
    ))
    .unwrap();
    let cases = problem["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 36);
    for case in cases {
        let estimators = match case["objective"].as_str().unwrap() {
            "eq11" => {
                let method = DensityMatching::new(noise.clone()).log_level(0.0);
                vec![Estimator::new(
                    method.generator(generator(case)).noise_rows(rows.clone()),
                )]
            }
            "eq13" => {
                let method = NoiseContrastive::new(noise.clone());
                vec![Estimator::new(
                    method.generator(generator(case)).noise_rows(rows.clone()),
                )]
            }
            "eq16" => {
                let method =
                    Perturbed::new(BitFlips::new(3)).alpha(case["alpha"].as_f64().unwrap());
                vec![
                    Estimator::new(method.generator(generator(case))),
                    Estimator::new(contrast(case)),
                ]
            }
            "eq17" => vec![Estimator::new(SiteLoss::RatioMatching)],
            "pseudolikelihood" => vec![Estimator::new(SiteLoss::Pseudolikelihood)],
            "minimum_probability_flow" => {
                vec![
                    Estimator::new(SiteLoss::ProbabilityFlow),
                    Estimator::new(SiteLoss::Screening),
                ]
            }
            other => panic!("no estimator for {other}"),
        };
        for estimator in estimators {
            let (value, gradient) = evaluate(&estimator, &model, c + model.spin_offset(), &data);
            assert_close(
                &[value],
                &[case["value"].as_f64().unwrap()],
                1e-12,
                case.to_string(),
            );
            assert_close(
                &in_spins(&gradient),
                &numbers(&case["gradient"]),
                1e-12,
                case.to_string(),
            );
        }
    }
}

#[test]
fn eq_16_on_a_margin_gives_the_named_losses() {
    for case in load("generators")["margin_identities"].as_array().unwrap() {
        // The semicircle's ratio rounds to the edge of its domain far out, as its docs say.
        let reach = if case["generator"] == "semicircle" {
            3.0
        } else {
            40.0
        };
        for point in case["values"].as_array().unwrap() {
            let (margin, expected) = (
                point["D"].as_f64().unwrap(),
                point["loss"].as_f64().unwrap(),
            );
            let mut value = [0.0];
            if margin.abs() <= reach {
                contrast(case).margins(&[margin], &mut value, &mut [0.0]);
            } else {
                SiteLoss::ProbabilityFlow.margins(&[margin], &mut value, &mut [0.0]);
            }
            assert!(
                (value[0] / expected - 1.0).abs() < 1e-12,
                "{value:?} at {point} of {case}"
            );
        }
    }
}
