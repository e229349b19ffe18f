use bregman_core::{Folds, Samples};

#[test]
fn bad_input_is_named_with_its_place() {
    let two_rows = || Samples::binary(1, vec![0, 1]).unwrap();
    let mut long = vec![0.0; 600_000];
    (long[300_000], long[599_999]) = (-1e300, -1.0);
    let cases = [
        (
            Samples::non_negative(2, long),
            "row 150001, column 1: -1e300 is not",
        ),
        (Samples::binary(2, vec![]), "there are no rows"),
        (Samples::binary(0, vec![1]), "there are no columns"),
        (
            Samples::binary(2, vec![0, 1, 1]),
            "3 cells do not fill whole rows of 2 columns",
        ),
        (
            Samples::binary(2, vec![0, 1, 2, 0]),
            "row 2, column 1: 2 is not 0 or 1",
        ),
        (
            Samples::categorical(vec![2, 3], vec![1, 3]),
            "row 1, column 2: 3 is not below 3",
        ),
        (
            Samples::real(1, vec![0.0, f64::NAN]),
            "row 2, column 1: NaN is not a finite number",
        ),
        (
            Samples::non_negative(1, vec![-1.0]),
            "row 1, column 1: -1 is not a finite number of",
        ),
        (
            two_rows().with_weights(vec![1.0]),
            "expected 2 row weights, but got 1",
        ),
        (
            two_rows().with_weights(vec![1.0, -2.0]),
            "entry 2 of the row weights is -2",
        ),
        (
            two_rows().with_weights(vec![0.0, 0.0]),
            "the total row weight is 0",
        ),
    ];
    for (result, message) in cases {
        let error = result.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn merging_sums_weights_and_drops_unweighted_rows() {
    let data = Samples::real(1, vec![5.0, 7.0, 5.0, 9.0]).unwrap();
    let merged = data
        .with_weights(vec![1.0, 0.0, 2.0, 0.5])
        .unwrap()
        .merged();
    assert_eq!(merged.rows().reals(), [5.0, 9.0]);
    assert_eq!(merged.weights(), [3.0, 0.5]);
}

#[test]
fn folds_treat_a_weight_as_repeated_rows() {
    let values: Vec<f64> = (0..50).map(f64::from).collect();
    let repeated = Samples::real(1, values.repeat(2)).unwrap();
    let weighted = Samples::real(1, values)
        .unwrap()
        .with_weights(vec![2.0; 50])
        .unwrap();
    let splits = |data| Folds::new(data, 5, 3).unwrap().splits().collect::<Vec<_>>();
    assert_eq!(splits(&repeated), splits(&weighted));
    let held_out: f64 = splits(&weighted)
        .iter()
        .map(|(_, test)| test.total_weight())
        .sum();
    assert_eq!(held_out, 100.0);
    for (train, test) in splits(&weighted) {
        assert_eq!(train.total_weight() + test.total_weight(), 100.0);
        assert!(test.weights().contains(&1.0), "copies part ways");
    }
    assert!(Folds::new(&Samples::real(1, vec![1.0]).unwrap(), 5, 0).is_err());
}
