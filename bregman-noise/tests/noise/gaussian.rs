//! The single Gaussian: closed forms, extreme scales, and singular data.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bregman_noise::*;

fn correlated(rows: usize) -> Samples {
    let covariance = vec![1.0, 0.8, -0.3, 0.8, 2.0, 0.1, -0.3, 0.1, 0.5];
    Gaussian::new(vec![1.0, -2.0, 0.0], covariance)
        .unwrap()
        .sample(rows, 0)
        .unwrap()
}

fn mapped<const N: usize>(data: &Samples, map: impl Fn(&[f64]) -> [f64; N]) -> Samples {
    Samples::real(N, data.rows().real_rows().flat_map(map).collect()).unwrap()
}

#[test]
fn the_density_and_precision_have_their_closed_forms() {
    let noise = Gaussian::new(vec![1.0, 0.0], vec![2.0, 1.0, 1.0, 1.0]).unwrap();
    assert_abs_diff_eq!(
        noise.precision()[..],
        [1.0, -1.0, -1.0, 2.0][..],
        epsilon = 1e-14
    );
    let rows = Samples::real(2, vec![3.0, -1.0, 1e308, -1e308]).unwrap();
    let found = noise.log_densities(&rows).unwrap();
    assert_relative_eq!(found[0], -5.0 - TAU.ln(), max_relative = 1e-14);
    assert_eq!(found[1], f64::NEG_INFINITY);
    assert_eq!(
        Mixture::from(noise).log_densities(&rows).unwrap()[1],
        f64::NEG_INFINITY
    );
}

#[test]
fn the_fit_has_the_weighted_moments() {
    let weights = (0..700).map(|row| f64::from(row % 4)).collect();
    let data = correlated(700).with_weights(weights).unwrap();
    let mean = |f: &dyn Fn(&[f64]) -> f64| {
        data.mean(&data.rows().real_rows().map(f).collect::<Vec<_>>())
            .unwrap()
    };
    let fit = Gaussian::fit(&data).unwrap();
    for (cell, &found) in fit.covariance().iter().enumerate() {
        let (i, j) = (cell / 3, cell % 3);
        let (first, second) = (mean(&|row| row[i]), mean(&|row| row[j]));
        assert_abs_diff_eq!(fit.mean()[i], first, epsilon = 1e-13);
        assert_abs_diff_eq!(
            found,
            mean(&|row| (row[i] - first) * (row[j] - second)),
            epsilon = 1e-13
        );
    }
}

#[test]
fn scales_and_offsets_cost_no_precision() {
    let data = correlated(1000);
    let densities = |data: &Samples| Gaussian::fit(data).unwrap().log_densities(data).unwrap();
    let scaled = mapped(&data, |x| [1e-8 * x[0], 1e8 * x[1], x[2]]);
    assert_abs_diff_eq!(
        densities(&scaled)[..],
        densities(&data)[..],
        epsilon = 1e-12
    );
    let shifted = mapped(&data, |x| [x[0] + 1e8, x[1], x[2]]);
    assert_abs_diff_eq!(
        densities(&shifted)[..],
        densities(&data)[..],
        epsilon = 1e-6
    );
}

#[test]
fn singular_data_name_the_column() {
    let data = correlated(5000);
    let error = |map: fn(&[f64]) -> [f64; 4]| {
        let data = mapped(&data, map);
        assert_eq!(
            GaussianMixture::fit(&data, 2, 0).err(),
            Gaussian::fit(&data).err()
        );
        Gaussian::fit(&data).err()
    };
    let dependent = Some(Error::DependentColumn { column: 2 });
    assert_eq!(
        error(|x| [x[0], 0.1, x[1], x[2]]),
        Some(Error::ConstantColumn { column: 1 })
    );
    assert_eq!(
        error(|x| [1e8 * x[0], 1e-8 * x[1], 0.3 * x[0] - x[1] + 7.0, x[2]]),
        dependent
    );
    assert_eq!(error(|x| [x[0], x[0] + 1e-4 * x[1], x[1], x[2]]), dependent);
    assert_eq!(
        error(|x| [x[0], x[1], x[0] + 1e-4 * x[1] * x[1], x[2]]),
        None
    );
    let out_of_range = Some(Error::VarianceOutOfRange { column: 1 });
    assert_eq!(
        error(|x| [x[0], 1e200 * x[1], x[2], x[0] * x[0]]),
        out_of_range
    );
    assert_eq!(
        error(|x| [x[0], 1e-200 * x[1], x[2], x[0] * x[0]]),
        out_of_range
    );
    assert_eq!(Gaussian::fit(&correlated(3)).err(), dependent);
}

#[test]
fn a_given_covariance_is_checked() {
    let error =
        |covariance: [f64; 4]| Gaussian::new(vec![0.0; 2], covariance.to_vec()).unwrap_err();
    assert_eq!(
        error([1.0, 0.5, 0.4, 1.0]).to_string(),
        "the covariance must be symmetric, but entry (1, 2) is 0.5 and its mirror is 0.4"
    );
    assert_eq!(error([1.0, 2.0, 2.0, 1.0]), Error::Indefinite { column: 1 });
    assert_eq!(
        error([-1.0, 0.0, 0.0, 1.0]),
        Error::Indefinite { column: 0 }
    );
    assert_eq!(error([1.0; 4]), Error::DependentColumn { column: 1 });
    assert!(matches!(error([1.0, 0.0, 0.0, f64::NAN]), Error::Input(_)));
}

#[test]
fn folding_forgets_the_sign_of_a_distant_mean() {
    let row = Samples::non_negative(1, vec![1e9 + 1.0]).unwrap();
    let expected = -0.5 - 0.5 * TAU.ln();
    for mean in [1e9, -1e9] {
        let folded = Folded::new(&Gaussian::new(vec![mean], vec![1.0]).unwrap());
        let found = folded.unwrap().log_densities(&row).unwrap()[0];
        assert!((found - expected).abs() < 1e-12, "{mean}: {found}");
    }
}
