//! Constructors check their input, and what is no distribution is refused.

use bregman_core::{Domain, Model, Samples, Scaling};
use bregman_models::*;

use crate::catalogue::{PRECISION, uneven};

#[test]
fn constructors_name_what_is_wrong() {
    let student = || Experts::new(Expert::Student, 2, &[1.0, 0.0]).unwrap();
    let cases = [
        (Gaussian::standard(0).err(), "number of columns"),
        (
            Gaussian::standard(usize::MAX / 2).err(),
            "cannot be allocated",
        ),
        (
            Gaussian::new(&[0.0; 2], &PRECISION).err(),
            "entries in the precision",
        ),
        (Gaussian::new(&[f64::NAN], &[1.0]).err(), "NaN"),
        (
            Gaussian::new(&[0.0; 2], &[1.0, 0.5, 0.0, 1.0]).err(),
            "symmetric",
        ),
        (
            Gaussian::from_parts(uneven(true), &[0.0; 3], &[1e300; 9]).err(),
            "inf",
        ),
        (
            NonNegative::from_parts(uneven(true), &[0.0; 3], &PRECISION).err(),
            "centre",
        ),
        (
            Experts::new(Expert::Student, 2, &[1.0; 3]).err(),
            "whole rows",
        ),
        (
            Experts::new(Expert::Student, 1, &[f64::INFINITY]).err(),
            "filters",
        ),
        (
            Experts::random(Expert::Student, 2, 0, 0).err(),
            "number of experts",
        ),
        (
            Experts::random(Expert::Student, 2, usize::MAX, 0).err(),
            "cannot be allocated",
        ),
        (Experts::autoencoder(2, 2, 0.0, 0).err(), "sigma"),
        (student().with_biases(&[]).err(), "biases"),
        (student().with_power(0.2).err(), "0.25"),
        (student().with_scaling(Scaling::identity(3)).err(), "scales"),
        (
            student()
                .with_gaussian(&Gaussian::standard(1).unwrap())
                .err(),
            "Gaussian term",
        ),
        (
            ContinuousFamily::new(Domain::Binary(2), 1, |_, _| ()).err(),
            "binary",
        ),
    ];
    for (error, expected) in cases {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn features_that_do_not_fit_give_nan_and_no_panic() {
    let model = ContinuousFamily::new(Domain::Real(1), 1, |_, features| {
        features.first(7, 1.0).push(1.0);
    });
    assert!(
        model
            .unwrap()
            .log_densities(&Samples::real(1, vec![0.0]).unwrap())
            .unwrap()[0]
            .is_nan()
    );
}

fn refused(model: &(impl Sample + Normalize), column: usize) {
    assert_eq!(
        model.sample(5, 0).err(),
        Some(Error::NoDistribution { column })
    );
    assert_eq!(
        model.log_normalizer(0).err(),
        Some(Error::NoDistribution { column })
    );
}

#[test]
fn improper_models_are_neither_sampled_nor_normalised() {
    refused(
        &Gaussian::new(&[0.0; 2], &[1.0, 0.0, 0.0, -1.0]).unwrap(),
        1,
    );
    refused(
        &NonNegative::new(&[0.0; 2], &[0.0, 1.0, 1.0, 1.0]).unwrap(),
        0,
    );
    refused(
        &Experts::new(Expert::LogCosh, 2, &[1.0, 2.0, -2.0, -4.0]).unwrap(),
        1,
    );
    refused(&Experts::new(Expert::Softplus, 1, &[1.0]).unwrap(), 0);
}

#[test]
fn the_orthant_forgives_positive_entries_only() {
    // Equal off-diagonal entries r: the form is positive on x ≥ 0 just when r > −1/(d − 1).
    for d in [3, 6, 20] {
        let edge = -1.0 / (d - 1) as f64;
        for (r, proper) in [(5.0, true), (0.98 * edge, true), (1.02 * edge, false)] {
            let precision: Vec<f64> = (0..d * d)
                .map(|k| if k % (d + 1) == 0 { 1.0 } else { r })
                .collect();
            let model = NonNegative::new(&vec![0.0; d], &precision).unwrap();
            assert_eq!(model.improper_column().is_none(), proper, "{d} {r}");
        }
    }
}
