use approx::assert_relative_eq;
use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::math;

fn grid(from: f64, to: f64) -> Vec<f64> {
    (0..20_001)
        .map(|k| from + (to - from) * f64::from(k) / 20_000.0)
        .collect()
}

#[test]
fn exp_matches_the_standard_library() {
    for inputs in [grid(-708.0, 709.7), grid(-1.0, 1.0)] {
        let mut values = inputs.clone();
        math::exp(&mut values);
        for (x, value) in inputs.into_iter().zip(values) {
            assert_relative_eq!(value, x.exp(), epsilon = 0.0, max_relative = 1e-15);
            assert_relative_eq!(
                Math::SCALAR.exp(x),
                x.exp(),
                epsilon = 0.0,
                max_relative = 1e-15
            );
        }
    }
}

#[test]
fn ln_matches_the_standard_library() {
    let wide = grid(-744.0, 709.0).into_iter().map(f64::exp).collect();
    for inputs in [wide, grid(0.5, 2.0), grid(1.0 - 1e-9, 1.0 + 1e-9)] {
        let mut values = inputs.clone();
        math::ln(&mut values);
        for (x, value) in inputs.into_iter().zip(values) {
            assert_relative_eq!(value, x.ln(), epsilon = 0.0, max_relative = 1e-15);
            assert_relative_eq!(
                Math::SCALAR.ln(x),
                x.ln(),
                epsilon = 0.0,
                max_relative = 1e-15
            );
        }
    }
}

#[test]
fn sigmoid_keeps_relative_precision_in_both_tails() {
    for x in grid(-700.0, 700.0).into_iter().chain(grid(-3.0, 3.0)) {
        let found = vectorised(|math| math.sigmoid(x));
        let pairs = [
            (found.value, 1.0 / (1.0 + (-x).exp())),
            (found.complement, 1.0 / (1.0 + x.exp())),
            (found.softplus, x.exp().ln_1p()),
            (found.softplus_of_negative, (-x).exp().ln_1p()),
        ];
        for (found, expected) in pairs {
            assert_relative_eq!(found, expected, epsilon = 0.0, max_relative = 1e-15);
        }
    }
}

#[test]
fn edges_follow_the_limits() {
    const INF: f64 = f64::INFINITY;
    let mut values = [-INF, -709.0, 0.0, 709.8, INF, f64::NAN];
    math::exp(&mut values);
    assert_eq!(values[..5], [0.0, 0.0, 1.0, INF, INF]);
    assert!(values[5].is_nan());
    let mut values = [0.0, 1.0, INF, -1.0, f64::NAN];
    math::ln(&mut values);
    assert_eq!(values[..3], [-INF, 0.0, INF]);
    assert!(values[3].is_nan() && values[4].is_nan());
    assert_eq!(math::log_sum_exp(&[]), -INF);
    assert_eq!(math::log_sum_exp(&[-INF, 3.0]), 3.0);
    assert_relative_eq!(math::log_sum_exp(&[1000.0; 100]), 1000.0 + 100f64.ln());
}
