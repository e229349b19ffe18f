//! Arguments that must be refused, with a message that says why.

use bregman_noise::*;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn parameters_must_make_a_distribution() {
    assert_refused(Bernoulli::new(vec![]), "columns is 0");
    assert_refused(
        Bernoulli::new(vec![0.5, 1.0]),
        "entry 2 of the probabilities is 1",
    );
    assert_refused(Bernoulli::new(vec![f64::NAN]), "is NaN");
    assert_refused(
        Categorical::new(vec![vec![1.0], vec![0.5, 0.25]]),
        "column 2: the sum is 0.75",
    );
    assert_refused(Categorical::new(vec![vec![1.0, 0.0]]), "column 1: entry 2");
    assert_refused(Categorical::uniform(&[2, 257]), "257");
    assert_refused(
        Gaussian::new(vec![0.0; 2], vec![1.0; 3]),
        "expected 4 entries",
    );
    assert_refused(Gaussian::independent(vec![0.0], &[-1.0]), "is -1");
    let fair = |columns: [usize; 2]| columns.map(Bernoulli::fair).to_vec();
    assert_refused(
        Mixture::new(vec![0.5, 0.5], fair([2, 3])),
        "not 3 binary columns",
    );
    assert_refused(Mixture::new(vec![1.0, 1.0], fair([2, 2])), "the sum is 2");
    assert_refused(
        Mixture::new(vec![1.0], fair([2, 2])),
        "expected 2 mixture weights",
    );
    assert_refused(BernoulliMixture::new(vec![], vec![]), "components is 0");
}

#[test]
fn data_must_suit_the_family() {
    let bits = Samples::binary(1, vec![0, 1]).unwrap();
    let reals = Samples::real(1, vec![0.0, 1.0]).unwrap();
    assert_refused(Bernoulli::fit(&reals), "not 1 real column");
    assert_refused(
        CategoricalMixture::fit(&reals, 2, 0),
        "must be binary or categorical",
    );
    assert_refused(GaussianMixture::select(&bits, 2, 0), "not 1 binary column");
    assert!(Bernoulli::fair(0).sample(1, 0).is_err());
}

#[test]
fn options_must_be_in_range() {
    let bits = Samples::binary(1, vec![0, 1]).unwrap();
    assert_refused(BernoulliMixture::fit(&bits, 0, 0), "components is 0");
    assert_refused(BernoulliMixture::select(&bits, 257, 0), "components is 257");
    assert_refused(Em::new().select::<Bernoulli>(&bits, &[]), "sizes");
    assert_refused(
        Em::new().starts(0).fit::<Bernoulli>(&bits, 2),
        "starts is 0",
    );
    assert_refused(
        Em::new().tolerance(f64::NAN).fit::<Bernoulli>(&bits, 2),
        "tolerance is NaN",
    );
    assert_refused(
        Em::new().max_iterations(0).fit::<Bernoulli>(&bits, 2),
        "iterations is 0",
    );
    assert_eq!(
        BernoulliMixture::fit(&bits, 256, 0)
            .unwrap()
            .sample(9, 0)
            .unwrap()
            .len(),
        9
    );
}

#[test]
fn perturbations_must_be_bijections_that_keep_volume() {
    let motion = |matrix: [f64; 4]| RigidMotions::new(matrix.to_vec(), vec![0.0; 2]);
    assert_refused(
        motion([1.0, 0.0, 0.6, 0.8]),
        "rows 1 and 2 have the inner product 0.6",
    );
    assert_refused(
        motion([1.0, 0.0, 0.0, 2.0]),
        "rows 2 and 2 have the inner product 4",
    );
    assert_refused(motion([f64::NAN, 0.0, 0.0, 1.0]), "is NaN");
    let shift = |len| RigidMotions::shift(vec![1.0; len]).unwrap();
    assert_refused(shift(2).and(shift(3)), "not 3 real columns");
    assert_refused(RandomMotions::new(2, 0.0), "shifts is 0");
    assert_refused(RandomMotions::new(2, 1.0).unwrap().draws(0), "draws is 0");
    assert_refused(SiteResampling::new(&[1, 1]), "two or more states");
}
