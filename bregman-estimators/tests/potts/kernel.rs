use bregman_core::generator::Logistic;
use bregman_core::rand::RngExt;
use bregman_core::{
    Contrast, Discrete, Domain, FastPaths, Model, Objective, Ridge, Rows, Samples, SiteLoss, stream,
};
use bregman_estimators::Method;
use bregman_models::Potts;
use serde_json::Value;

use super::support::{LOSSES, assert_close, descendants, random_model, random_rows};
use crate::common::on_threads;

/// The model without its kernel.
#[derive(Clone)]
struct Plain(Potts);

impl Model for Plain {
    fn domain(&self) -> Domain {
        self.0.domain()
    }
    fn parameters(&self) -> &[f64] {
        self.0.parameters()
    }
    fn parameters_mut(&mut self) -> &mut [f64] {
        self.0.parameters_mut()
    }
    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.0.log_density(rows, out);
    }
    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.0.add_gradient(rows, weights, gradient);
    }
}

impl Discrete for Plain {}

/// The gradient, and then the value.
fn evaluate(objective: &mut dyn Objective, point: &[f64]) -> Vec<f64> {
    let mut results = vec![f64::NAN; point.len()];
    let value = objective.evaluate(point, &mut results);
    results.push(value);
    results
}

#[test]
fn the_four_losses_match_the_reference() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../reference/objectives.json");
    let file: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let problem = &file["problems"]["potts"];
    let numbers = |value: &Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
    let rows: Vec<Vec<u8>> = serde_json::from_value(problem["data"].clone()).unwrap();
    let data = Samples::categorical(vec![3, 3], rows.concat()).unwrap();
    let names = [
        "pseudolikelihood",
        "ratio_matching",
        "minimum_probability_flow",
        "interaction_screening",
    ];
    for (name, loss) in names.iter().zip(&LOSSES) {
        let mut cases = problem["cases"].as_array().unwrap().iter();
        let case = cases
            .find(|case| case["objective"] == format!("potts_{name}"))
            .unwrap();
        let mut expected = numbers(&case["gradient"]);
        expected.push(case["value"].as_f64().unwrap());
        let mut objective = loss
            .objective(&Potts::zeros(&[3, 3]).unwrap(), &data, 0)
            .unwrap();
        assert_close(
            &evaluate(&mut *objective, &numbers(&problem["parameters"])),
            &expected,
            1e-12,
        );
    }
}

#[test]
fn the_kernel_agrees_with_its_plain_twin_in_both_precisions() {
    let shapes: [(&[usize], usize); 6] = [
        (&[5], 3),
        (&[2, 1, 3, 7], 17),
        (&[21; 7], 50),
        (&[3, 256, 64, 65, 2], 33),
        (&[2; 35], 20),
        (&[9, 8, 9, 7, 9], 2500),
    ];
    let contrast = SiteLoss::Contrast(Contrast::new(Logistic, 0.5).unwrap());
    for (seed, (levels, rows)) in (0..).zip(shapes) {
        let (model, data) = (
            random_model(levels, 0.4, seed),
            random_rows(levels, rows, seed),
        );
        for loss in LOSSES.iter().chain([&contrast]) {
            let mut plain = loss.objective(&Plain(model.clone()), &data, 0).unwrap();
            let expected = evaluate(&mut *plain, model.parameters());
            let mut fast = model.site_objective(&data, loss).unwrap();
            assert_close(&evaluate(&mut *fast, model.parameters()), &expected, 1e-12);
            let bound = fast.allow_rough(true).unwrap();
            let rough = evaluate(&mut *fast, model.parameters());
            assert_close(&rough, &expected, 1e-4);
            assert_close(
                &rough[rough.len() - 1..],
                &expected[rough.len() - 1..],
                10.0 * bound,
            );
        }
    }
}

/// Each row's logits are built on those of a like row, so rounding could pile up along a lineage.
#[test]
fn related_rows_keep_both_precisions() {
    for (levels, rows, scale) in [(&[6; 16][..], 3000, 0.4), (&[4; 100], 1200, 0.1)] {
        let (model, data) = (random_model(levels, scale, 0), descendants(levels, rows, 0));
        let (mut logits, mut expected) = (vec![0.0f64; rows * levels[0]], 0.0);
        for site in 0..levels.len() {
            model.site_logits(data.rows(), site, &mut logits);
            for (row, logits) in data.rows().state_rows().zip(logits.chunks(levels[0])) {
                let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
                expected += (total.ln() - logits[usize::from(row[site])]) / rows as f64;
            }
        }
        let mut fast = model.site_objective(&data, &LOSSES[0]).unwrap();
        let exact = evaluate(&mut *fast, model.parameters());
        let bound = fast.allow_rough(true).unwrap();
        let rough = evaluate(&mut *fast, model.parameters());
        assert_close(&exact[exact.len() - 1..], &[expected], 1e-12);
        assert_close(&rough[rough.len() - 1..], &[expected], bound);
        assert_close(&rough, &exact, 1e-5);
    }
}

#[test]
fn pseudolikelihood_stays_finite_at_huge_logits() {
    let levels = [4, 3, 5];
    let (model, data) = (
        random_model(&levels, 2000.0, 1),
        random_rows(&levels, 40, 1),
    );
    let loss = SiteLoss::Pseudolikelihood;
    let mut plain = loss.objective(&Plain(model.clone()), &data, 0).unwrap();
    let mut fast = model.site_objective(&data, &loss).unwrap();
    let expected = evaluate(&mut *plain, model.parameters());
    assert_close(&evaluate(&mut *fast, model.parameters()), &expected, 1e-11);
}

#[test]
fn site_logits_are_differences_of_densities() {
    let levels = [3, 5, 2, 4];
    let (model, data) = (random_model(&levels, 1.0, 2), random_rows(&levels, 1, 2));
    for (site, &count) in levels.iter().enumerate() {
        let logits = [&model as &dyn Discrete, &Plain(model.clone())].map(|model| {
            let mut logits = vec![0.0; count];
            model.site_logits(data.rows(), site, &mut logits);
            logits
                .iter()
                .map(|logit| logit - logits[0])
                .collect::<Vec<_>>()
        });
        assert_close(&logits[0], &logits[1], 1e-13);
    }
}

#[test]
fn a_pass_gives_the_same_bits_on_any_thread_count() {
    for (levels, rows) in [(vec![21; 14], 300), (vec![6; 8], 5000)] {
        let (model, data) = (random_model(&levels, 0.3, 3), random_rows(&levels, rows, 3));
        let results = [1, 3].map(|threads| {
            let mut objective = model.site_objective(&data, &LOSSES[0]).unwrap();
            on_threads(threads, || evaluate(&mut *objective, model.parameters()))
        });
        assert_eq!(results[0], results[1]);
    }
}

#[test]
fn the_preconditioner_is_symmetric_and_positive() {
    let levels = [21, 21, 3, 1, 21, 6];
    let (model, data) = (random_model(&levels, 0.2, 4), random_rows(&levels, 200, 4));
    let mut objective = model.site_objective(&data, &LOSSES[0]).unwrap();
    evaluate(&mut *objective, model.parameters());
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for (fields, weights) in [(0.0, 0.0), (0.0, 0.01), (1e-4, 0.01), (0.1, 0.0)] {
        let ridge = Ridge::new(fields, weights);
        let mut inverse = objective.preconditioner(model.parameters(), ridge).unwrap();
        let [(u, image_u), (v, image_v)] = [0, 1].map(|index| {
            let mut rng = stream(4, "vectors", index);
            let vector: Vec<f64> = model
                .parameters()
                .iter()
                .map(|_| rng.random_range(-1.0..1.0))
                .collect();
            let mut image = vector.clone();
            inverse.apply(&mut image);
            (vector, image)
        });
        let size = dot(&u, &image_u);
        assert!(size > 0.0);
        assert_close(
            &[dot(&u, &image_v) / size],
            &[dot(&v, &image_u) / size],
            1e-12,
        );
    }
}
