//! The continuous cases of `reference/objectives.json`.

use std::sync::Arc;

use bregman_core::generator::{self, Generator, vector};
use bregman_core::{Differentiable, Samples, Scaling};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, Perturbed, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian};
use bregman_noise::RigidMotions;
use serde_json::Value;

use crate::common::{assert_close, evaluate};

fn problem(name: &str) -> Value {
    let all: Value =
        serde_json::from_str(include_str!("../../../reference/objectives.json")).unwrap();
    all["problems"][name].clone()
}

fn numbers(nested: &Value) -> Vec<f64> {
    match nested {
        Value::Array(list) => list.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

fn scalar(name: &str) -> Arc<dyn Generator> {
    match name.split_once("power_") {
        Some((_, beta)) => Arc::new(generator::Power::new(beta.parse().unwrap()).unwrap()),
        None if name == "squared" => Arc::new(generator::Squared),
        None if name == "kl" => Arc::new(generator::KullbackLeibler),
        None if name == "itakura_saito" => Arc::new(generator::ItakuraSaito),
        None if name == "logistic" => Arc::new(generator::Logistic),
        None if name == "exponential" => Arc::new(generator::Exponential),
        None => Arc::new(generator::Brier),
    }
}

/// `reorder` takes a gradient in the model's parameters to the reference's order and signs.
fn matches<M: Differentiable + Clone + 'static>(
    problem: &Value,
    model: &M,
    reorder: fn(&[f64]) -> Vec<f64>,
) {
    let [data, rows] =
        ["data", "noise"].map(|key| Samples::real(2, numbers(&problem[key])).unwrap());
    let (law, map) = (
        &problem["noise_distribution"],
        &problem["eq16_perturbations"][0],
    );
    let noise = bregman_noise::Gaussian::independent(
        numbers(&law["mean"]),
        &numbers(&law["standard_deviation"]),
    )
    .unwrap();
    let motion = RigidMotions::new(numbers(&map["B"]), numbers(&map["v"])).unwrap();
    let c = numbers(&problem["parameters"]).pop().unwrap();
    let cases = problem["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 29);
    for case in cases {
        let name = case["generator"].as_str().unwrap_or("quadratic");
        let mut estimator = match (case["objective"].as_str().unwrap(), name) {
            ("eq11", _) => {
                let method = DensityMatching::new(noise.clone()).log_level(0.0);
                Estimator::new(method.generator(scalar(name)).noise_rows(rows.clone()))
            }
            ("eq13", _) => {
                let method = NoiseContrastive::new(noise.clone()).noise_rows(rows.clone());
                Estimator::new(method.generator(scalar(name)))
            }
            ("eq16", _) => {
                let method = Perturbed::new(motion.clone()).alpha(numbers(&case["alpha"])[0]);
                Estimator::new(method.generator(scalar(name)))
            }
            (_, "quartic") => Estimator::new(ScoreMatching::new().generator(vector::Quartic)),
            (_, "log_cosh") => Estimator::new(ScoreMatching::new().generator(vector::LogCosh)),
            (_, "pseudo_huber") => {
                Estimator::new(ScoreMatching::new().generator(vector::PseudoHuber))
            }
            _ => Estimator::new(ScoreMatching::new()),
        };
        if case["objective"] == "eq11" && name == "itakura_saito" {
            // This finite sum estimates an integral that diverges.
            let refusal = estimator.objective(model, &data).err().unwrap();
            assert!(refusal.to_string().contains("diverges"));
            // The sum itself is checked through the same Ψ, declared integrable.
            let psi = |u: f64| [-u.ln(), -1.0 / u, u.powi(-2), -2.0 * u.powi(-3)];
            let mut declared = generator::Properties::default();
            declared.s0_vanishes_at_zero = true;
            let generator = generator::Custom::new(name, psi)
                .unwrap()
                .with_properties(declared);
            let method = DensityMatching::new(noise.clone()).noise_rows(rows.clone());
            estimator = Estimator::new(method.log_level(0.0).generator(generator));
        }
        let (value, gradient) = evaluate(&estimator, model, c, &data);
        let (in_model, in_c) = gradient.split_at(model.parameters().len());
        let gradient = [reorder(in_model), vec![in_c.iter().sum()]].concat();
        assert_close(&[value], &numbers(&case["value"]), 1e-12, case);
        assert_close(&gradient, &numbers(&case["gradient"]), 1e-12, case);
    }
}

#[test]
fn the_gaussian_cases_match() {
    let problem = problem("gaussian");
    let p = numbers(&problem["parameters"]);
    let model = Gaussian::from_parts(Scaling::identity(2), &p[3..5], &[p[0], p[1], p[1], p[2]]);
    matches(&problem, &model.unwrap(), |g| {
        vec![g[2], -g[4], g[3], g[0], g[1]]
    });
}

#[test]
fn the_log_cosh_cases_match() {
    let problem = problem("log_cosh_experts");
    let model = Experts::new(Expert::LogCosh, 2, &numbers(&problem["parameters"])[..6]);
    matches(&problem, &model.unwrap(), <[f64]>::to_vec);
}
