use std::sync::Mutex;

use bregman_core::Samples;
use bregman_estimators::{Bootstrap, Error, Estimate, NodeWise, Rule, Tuning};

use super::fixtures::*;
use crate::common::{on_threads, zeros};

fn numbers() -> Samples {
    Samples::real(1, (0..200).map(|k| f64::from(k).sqrt()).collect()).unwrap()
}

fn mean(rows: &Samples, _: u64) -> Result<Vec<f64>, bregman_core::Error> {
    Ok(vec![rows.mean(rows.rows().reals())?])
}

#[test]
fn summaries_equal_those_of_the_stored_values() {
    let stored = Mutex::new(Vec::new());
    let resampled = Bootstrap::new(300)
        .level(0.9)
        .run(&numbers(), |rows, seed| {
            assert_eq!(rows.total_weight(), 200.0);
            let value = (mean(rows, seed)?[0] - 9.2).max(0.0);
            stored.lock().unwrap().push(value);
            Ok::<_, Error>(vec![value])
        });
    let (found, mut values) = (
        resampled.unwrap().statistics[0],
        stored.into_inner().unwrap(),
    );
    values.sort_by(f64::total_cmp);
    let centre = values.iter().sum::<f64>() / 300.0;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    let expected = [
        centre,
        (squares / 299.0).sqrt(),
        0.05 * values[14] + 0.95 * values[15],
        0.95 * values[284] + 0.05 * values[285],
        values.iter().filter(|&&value| value > 0.0).count() as f64 / 300.0,
    ];
    assert_close(
        &[
            found.mean,
            found.deviation,
            found.lower,
            found.upper,
            found.frequency,
        ],
        &expected,
        1e-12,
    );
}

#[test]
fn batches_give_the_normal_interval_of_a_mean() {
    let data = numbers();
    let centre = mean(&data, 0).unwrap()[0];
    let error = ((99.5 - centre * centre) / 200.0).sqrt();
    let found = Bootstrap::new(4500).run(&data, mean).unwrap().statistics[0];
    assert_close(&[found.deviation], &[error], 0.04 * error);
    assert_close(
        &[found.lower, found.upper],
        &[centre - 1.96 * error, centre + 1.96 * error],
        0.15 * error,
    );
    let memory = |resamples| Bootstrap::new(resamples).memory(1000, 1e6);
    assert_eq!(memory(1000), memory(1_000_000));
}

#[test]
fn a_weight_equals_repeated_rows_on_any_thread_count() {
    let (weighted, repeated) = weighted_and_repeated(&chain_rows(6, 400, 21));
    let run = |data: &Samples| {
        let resampled = Bootstrap::new(40).seed(3).run(data, |rows, _| {
            let fit = NodeWise::new(Rule::And).select_l1(zeros(rows), rows, &Tuning::ebic(0.25))?;
            Ok::<_, Error>(fit.into_converged()?.couplings())
        });
        resampled.unwrap()
    };
    let found = on_threads(1, || run(&weighted));
    assert_eq!(found, on_threads(3, || run(&repeated)));
    let truth = chain(6).couplings();
    let found = run(&chain_rows(6, 3000, 22));
    for (edge, coupling) in found.statistics.iter().zip(truth) {
        let stable =
            edge.frequency == 1.0 && edge.lower * coupling > 0.0 && edge.upper * coupling > 0.0;
        assert_eq!(stable, coupling != 0.0, "{edge:?}");
    }
}

/// A resample misses one row of 40 with a chance of 36%.
#[test]
fn degenerate_resamples_are_survived_and_counted() {
    let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    let run = |weights: [f64; 4], l2: f64| {
        let data = table.clone().with_weights(weights.to_vec()).unwrap();
        Bootstrap::new(200).run(&data, |rows, _| {
            let fit = pseudolikelihood().l2(l2).fit(zeros(rows), rows)?;
            Ok::<_, Error>(fit.into_converged()?.couplings())
        })
    };
    let empty_cell = run([13.0, 13.0, 13.0, 1.0], 0.0).unwrap();
    assert!((50..95).contains(&empty_cell.failed) && empty_cell.fitted + empty_cell.failed == 200);
    assert!(
        empty_cell
            .first_failure
            .unwrap()
            .contains("no finite estimate")
    );
    let constant = run([20.0, 19.0, 0.0, 1.0], 1.0).unwrap();
    assert!((50..95).contains(&constant.lacking) && constant.failed == 0);
    let hopeless = run([20.0, 0.0, 0.0, 20.0], 0.0);
    assert!(matches!(
        hopeless,
        Err(Error::NoUsableResamples { failed: 200, .. })
    ));
}

#[test]
fn bad_settings_and_bad_refits_are_errors() {
    let data = numbers();
    assert!(matches!(
        Bootstrap::new(1).run(&data, mean),
        Err(Error::Input(_))
    ));
    assert!(matches!(
        Bootstrap::new(9).level(1.0).run(&data, mean),
        Err(Error::Input(_))
    ));
    let ragged = Bootstrap::new(9).run(&data, |rows, _| Ok::<_, Error>(rows.weights().to_vec()));
    assert!(matches!(ragged, Err(Error::Input(_))));
    let undefined = Bootstrap::new(9).run(&data, |_, _| Ok::<_, Error>(vec![f64::NAN]));
    assert!(matches!(
        undefined,
        Err(Error::NoUsableResamples { failed: 9, .. })
    ));
}

#[test]
fn a_real_column_with_one_odd_value_is_counted_and_named() {
    let cells = (0..50).flat_map(|row| [f64::from(row), f64::from(row == 7), 3.0]);
    let data = Samples::real(3, cells.collect()).unwrap();
    let found = Bootstrap::new(200).run(&data, |_, _| Ok::<_, Error>(vec![1.0]));
    let found = found.unwrap();
    assert!((50..95).contains(&found.lacking));
    assert_eq!(found.constant, [0, found.lacking, 0]);
    assert_eq!(found.degenerate, [1]);
}

#[test]
fn too_few_resamples_give_no_interval() {
    let run = |resamples| Bootstrap::new(resamples).run(&numbers(), mean).unwrap();
    let (few, enough) = (run(39).statistics[0], run(40).statistics[0]);
    assert!(few.lower.is_nan() && few.upper.is_nan() && few.deviation > 0.0);
    assert!(enough.lower < enough.upper);
    let mostly_failing = Bootstrap::new(300).run(&numbers(), |rows, seed| match seed % 3 {
        0 => mean(rows, seed),
        _ => Err(bregman_core::Error::Cancelled),
    });
    assert!(mostly_failing.unwrap().statistics[0].lower.is_nan());
}

#[test]
fn clusters_and_sampling_weights_give_the_design_based_error_of_a_mean() {
    let weights: Vec<f64> = (0..200).map(|row| 100.5 + f64::from(row * row)).collect();
    let labels: Vec<usize> = (0..200).map(|row| row / 10).collect();
    for data in [
        numbers().with_sampling_weights(weights.clone()).unwrap(),
        numbers().with_clusters(&labels).unwrap(),
    ] {
        let expected = Estimate::of_mean(&data, data.rows().reals()).unwrap();
        let error = expected.standard_error;
        let found = Bootstrap::new(2000).run(&data, mean).unwrap().statistics[0];
        assert_close(&[found.deviation], &[error], 0.07 * error);
        assert!(found.upper - found.lower > 3.8 * error);
    }
    let counted = numbers().with_weights(weights.clone()).unwrap();
    assert!(matches!(
        Bootstrap::new(9).run(&counted, mean),
        Err(Error::Input(bregman_core::Error::FractionalCount { .. }))
    ));
    let sequences = numbers().with_effective_counts(weights).unwrap();
    assert_eq!(Bootstrap::new(9).run(&sequences, mean).unwrap().fitted, 9);
}
