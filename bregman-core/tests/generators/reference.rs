//! Every value of `reference/generators.json`.

use bregman_core::generator::*;
use serde_json::Value;

use crate::catalogue::{assert_close, losses};

fn reference() -> Value {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../reference/generators.json");
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn named(name: &str) -> Box<dyn Generator> {
    let name = name.replace("power_", "power ").replace('_', "-");
    crate::catalogue::built_in()
        .into_iter()
        .find(|g| g.name() == name)
        .unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Agreement to a relative 1e-12, however small the value. `null` stands for an overflow.
#[track_caller]
fn assert_matches(name: &str, case: &Value, key: &str, found: f64) {
    let agrees = match case.get(key).unwrap().as_f64() {
        Some(expected) => (found - expected).abs() <= 1e-12 * expected.abs() + f64::MIN_POSITIVE,
        None => found.is_infinite(),
    };
    assert!(agrees, "{name}: {key} is {found:e} in {case}");
}

#[test]
fn values_divergences_and_losses_match() {
    let reference = reference();
    let generators = reference["generators"].as_object().unwrap();
    assert_eq!(generators.len(), 10);
    for (name, tables) in generators {
        let g = named(name);
        for case in tables["values"].as_array().unwrap() {
            let u = number(&case["u"]);
            let found = [
                g.psi(u),
                g.psi_slope(u),
                g.psi_curvature(u),
                g.s0(u),
                g.s1(u),
            ];
            for (key, found) in ["psi", "psi_d1", "psi_d2", "s0", "s1"]
                .into_iter()
                .zip(found)
            {
                assert_matches(name, case, key, found);
            }
        }
        for case in tables["divergences"].as_array().unwrap() {
            assert_matches(
                name,
                case,
                "divergence",
                g.divergence(number(&case["a"]), number(&case["b"])),
            );
        }
        let keys = ["noise_loss", "data_loss"]
            .map(|loss| ["", "_d1", "_d2"].map(|order| format!("{loss}{order}")));
        for case in tables["log_domain"].as_array().into_iter().flatten() {
            for (key, found) in keys
                .as_flattened()
                .iter()
                .zip(losses(&g, number(&case["G"])))
            {
                assert_matches(name, case, key, found);
            }
        }
    }
}

#[test]
fn equation_16_with_one_flip_is_a_loss_on_the_margin() {
    for identity in reference()["margin_identities"].as_array().unwrap() {
        let g = named(identity["generator"].as_str().unwrap());
        let alpha = number(&identity["alpha"]);
        for case in identity["values"].as_array().unwrap() {
            let margin = number(&case["D"]);
            if g.domain().end == 2.0 && margin.abs() > 30.0 {
                // The ratio rounds to 2 itself, which is why flow is fitted on the margin.
                continue;
            }
            let at = |margin: f64| losses(&g, -(alpha * (-margin).exp() + (1.0 - alpha)).ln());
            let loss = alpha * at(-margin)[0] + (1.0 - alpha) * at(margin)[0] + at(margin)[3];
            assert_close(identity, loss, number(&case["loss"]), 1e-12);
        }
    }
}
