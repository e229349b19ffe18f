use approx::assert_relative_eq;
use bregman_core::Samples;
use bregman_estimators::{Adjustment, Estimate};

/// The mean of 1, 1, 1 and 5 is 2, with a standard error of 1.
fn two_give_or_take_one() -> Estimate {
    let rows = Samples::real(1, vec![0.0, 1.0]).unwrap();
    Estimate::of_mean(&rows.with_weights(vec![3.0, 1.0]).unwrap(), &[1.0, 5.0]).unwrap()
}

#[test]
fn intervals_and_p_values_follow_the_normal_law() {
    let estimate = two_give_or_take_one();
    let quantiles = [
        (0.5, 0.6744897501960817),
        (0.95, 1.959963984540054),
        (0.999, 3.290526731491895),
    ];
    for (level, z) in quantiles {
        let (lower, upper) = estimate.interval(level).unwrap();
        assert_relative_eq!(lower, 2.0 - z, epsilon = 1e-12);
        assert_relative_eq!(upper, 2.0 + z, epsilon = 1e-12);
    }
    assert_relative_eq!(estimate.p_value(), 0.04550026389635842, epsilon = 1e-14);
    for level in [0.0, 1.0, 95.0, f64::NAN] {
        assert!(estimate.interval(level).is_err());
    }
}

#[test]
fn adjustments_keep_the_order_and_skip_what_is_missing() {
    let p_values = [0.04, f64::NAN, 0.01, 0.03, 0.6];
    for (adjustment, expected) in [
        (Adjustment::Holm, [0.09, 0.04, 0.09, 0.6]),
        (
            Adjustment::BenjaminiHochberg,
            [0.16 / 3.0, 0.04, 0.16 / 3.0, 0.6],
        ),
    ] {
        let mut adjusted = adjustment.apply(&p_values);
        assert!(adjusted.remove(1).is_nan());
        assert_relative_eq!(adjusted[..], expected[..], epsilon = 1e-15);
    }
    assert_eq!(Adjustment::Holm.apply(&[0.7, 0.8]), [1.0, 1.0]);
}
