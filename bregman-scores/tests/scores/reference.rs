//! S_1 to S_4 against values computed in high precision. The last point of each is far in a tail.

use bregman_scores::{DerivativeScore, ExpertScore, GaussianScore, Score};
use serde_json::Value;

use crate::support::{log_cosh, normal_rows, relative_gap};

pub fn model(name: &str) -> Value {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../reference/score_tensors.json"
    );
    serde_json::from_str::<Value>(&std::fs::read_to_string(path).unwrap()).unwrap()["models"][name]
        .take()
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap()],
        |items| items.iter().flat_map(numbers).collect(),
    )
}

fn assert_matches(score: &dyn Score, model: &Value) {
    for point in model["points"].as_array().unwrap() {
        for order in 1..=4 {
            let ours = score
                .at(&numbers(&point["x"]), order)
                .unwrap()
                .to_dense()
                .unwrap();
            let truth = numbers(&point[format!("S{order}")]);
            approx::assert_relative_eq!(
                ours.as_slice(),
                &truth[..],
                epsilon = 1e-13,
                max_relative = 1e-12
            );
        }
    }
}

/// The derivatives of a product of log-cosh experts, written out entry by entry.
fn by_recursion(filters: Vec<f64>, dim: usize) -> impl Score {
    DerivativeScore::new(dim, move |x: &[f64], order: usize, out: &mut [f64]| {
        for filter in filters.chunks(dim) {
            let slope = log_cosh(filter.iter().zip(x).map(|(b, x)| b * x).sum())[order - 1];
            for (at, out) in out.iter_mut().enumerate() {
                *out += slope
                    * (0..order)
                        .map(|p| filter[at / dim.pow(p as u32) % dim])
                        .product::<f64>();
            }
        }
    })
}

#[test]
fn gaussians_and_mixtures_match() {
    let (one, two) = (model("gaussian"), model("gaussian_mixture"));
    let (mean, covariance) = (numbers(&one["mean"]), numbers(&one["covariance"]));
    let [weights, means, covariances] =
        ["weights", "means", "covariances"].map(|name| numbers(&two[name]));
    assert_matches(&GaussianScore::new(&mean, &covariance).unwrap(), &one);
    assert_matches(
        &GaussianScore::mixture(&weights, &means, &covariances).unwrap(),
        &two,
    );
    #[cfg(feature = "noise")]
    {
        use bregman_noise::{Gaussian, GaussianMixture};
        let part = |k: usize| {
            Gaussian::new(
                means[3 * k..][..3].to_vec(),
                covariances[9 * k..][..9].to_vec(),
            )
            .unwrap()
        };
        assert_matches(&Gaussian::new(mean, covariance).unwrap(), &one);
        assert_matches(
            &GaussianMixture::new(weights, vec![part(0), part(1)]).unwrap(),
            &two,
        );
    }
}

#[test]
fn experts_match_in_closed_form_and_by_the_recursion() {
    let experts = model("log_cosh_experts");
    let filters = numbers(&experts["filters"]);
    assert_matches(
        &ExpertScore::new(filters.clone(), vec![0.0; 4], log_cosh).unwrap(),
        &experts,
    );
    assert_matches(&by_recursion(filters, 3), &experts);
}

#[test]
fn blocked_sums_equal_the_recursion_for_any_shape() {
    for (rows, dim, order) in [
        (1, 1, 4),
        (7, 2, 1),
        (385, 5, 4),
        (1000, 13, 3),
        (800, 30, 2),
        (9, 8, 4),
    ] {
        let (data, coefficients) = (normal_rows(rows, dim, 1), normal_rows(rows, 1, 2));
        let filters = normal_rows(3, dim, 3).rows().reals().to_vec();
        let sums = |score: &dyn Score| {
            score
                .weighted_sums(data.rows(), coefficients.rows().reals(), order)
                .unwrap()
        };
        let fast = sums(&ExpertScore::new(filters.clone(), vec![0.0; 3], log_cosh).unwrap());
        for (fast, plain) in fast.iter().zip(sums(&by_recursion(filters, dim))) {
            assert!(
                relative_gap(fast, &plain) < 1e-11,
                "{rows} rows, {dim} columns, order {}",
                plain.order()
            );
        }
    }
}
