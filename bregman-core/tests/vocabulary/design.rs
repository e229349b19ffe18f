use bregman_core::{Error, Folds, Samples, stream};

fn numbered(rows: usize) -> Samples {
    Samples::real(1, (0..rows).map(|row| row as f64).collect()).unwrap()
}

/// The weight of each unit, in ascending order.
fn unit_weights<'a>(parts: impl IntoIterator<Item = &'a Samples>) -> Vec<f64> {
    let mut weights = Vec::new();
    for part in parts {
        weights.extend(part.design().units().map(|unit| unit.weight()));
    }
    weights.sort_by(f64::total_cmp);
    weights
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() < 1e-12, "{found:?} is not {expected:?}");
    }
}

#[test]
fn sampling_weights_of_any_scale_sum_to_the_effective_number_of_rows() {
    for scale in [1e-200, 1.0, 3e200] {
        let weights = [1.0, 0.0, 1.0, 4.0].map(|weight| weight * scale);
        let data = numbered(4).with_sampling_weights(weights.to_vec()).unwrap();
        assert_close(data.weights(), &[1.0 / 3.0, 0.0, 1.0 / 3.0, 4.0 / 3.0]);
        let design = data.design();
        assert_close(&[design.count(), design.effective_count()], &[3.0, 2.0]);
    }
}

#[test]
fn merged_rows_and_folds_keep_every_unit_whole() {
    let rows = Samples::binary(1, (0..60).map(|row| u8::from(row % 7 < 3)).collect()).unwrap();
    let weights: Vec<f64> = (1..=60).map(|row| f64::from(row * row)).collect();
    let labels: Vec<usize> = (0..60).map(|row| row % 10).collect();
    let survey = rows.clone().with_sampling_weights(weights.clone()).unwrap();
    let both = survey.clone().with_clusters(&labels).unwrap();
    let clustered = rows.with_clusters(&labels).unwrap();
    let counted = clustered.clone().with_weights(weights.clone()).unwrap();
    assert_eq!(both, clustered.with_sampling_weights(weights).unwrap());
    for (data, units) in [(survey, 60), (both, 10), (counted, 10)] {
        let scaled = |weights: Vec<f64>| -> Vec<f64> {
            weights.iter().map(|w| w / data.total_weight()).collect()
        };
        let expected = scaled(unit_weights([&data]));
        assert_eq!((data.merged().len(), expected.len()), (2, units));
        assert_close(&scaled(unit_weights([&data.merged()])), &expected);
        let parts: Vec<_> = Folds::new(&data, 5, 1).unwrap().parts().collect();
        assert_close(&scaled(unit_weights(&parts)), &expected);
    }
}

#[test]
fn selected_and_derived_rows_keep_their_clusters() {
    let data = numbered(5).with_clusters(&[7, 3, 7, 3, 9]).unwrap();
    let kept = data.select(|row| row != 1 && row != 4).unwrap();
    assert_eq!(kept, {
        let rows = Samples::real(1, vec![0.0, 2.0, 3.0]).unwrap();
        rows.with_clusters(&[0, 0, 1]).unwrap()
    });
    assert!(data.select(|_| false).is_err());
    let derived = numbered(4).derived_from(&data, &[0, 0, 2, 4], vec![0.5, 0.5, 1.0, 1.0]);
    assert_eq!(unit_weights([&derived.unwrap()]), [1.0, 2.0]);
}

#[test]
fn a_resample_takes_whole_clusters_and_its_copies_share_a_fold() {
    let labels: Vec<usize> = (0..90).map(|row| row / 3).collect();
    for (data, size) in [
        (numbered(90), 1),
        (numbered(90).with_clusters(&labels).unwrap(), 3),
    ] {
        let resample = data.resample(&mut stream(1, "test", 0));
        assert_eq!(resample.total_weight(), 90.0);
        assert!(resample.weights().iter().any(|&weight| weight > 1.0));
        assert!(resample.design().units().all(|u| u.rows.len() == size));
        let folds = Folds::new(&resample, 5, 0).unwrap();
        assert_eq!(
            folds.parts().map(|p| p.len()).sum::<usize>(),
            resample.len()
        );
    }
}

#[test]
fn a_resample_of_counts_holds_63_percent_of_the_observations() {
    for (rows, count) in [(2000, 5.0), (2, 5000.0)] {
        let data = numbered(rows).with_weights(vec![count; rows]).unwrap();
        let share = data.resample(&mut stream(1, "test", 0)).design().count() / 1e4;
        assert!((share - 0.632).abs() < 0.015, "{share}");
    }
}

#[test]
fn only_counts_must_be_whole() {
    let weights = || vec![1.0, 2.5];
    let check = |data: Result<Samples, Error>| data.unwrap().merged().check_counts();
    let refusal = Err(Error::FractionalCount { value: 2.5 });
    assert_eq!(check(numbered(2).with_weights(weights())), refusal);
    assert_eq!(check(numbered(2).with_sampling_weights(weights())), Ok(()));
    assert_eq!(check(numbered(2).with_effective_counts(weights())), Ok(()));
}
