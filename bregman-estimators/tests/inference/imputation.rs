use approx::assert_relative_eq;
use bregman_core::rand::RngExt;
use bregman_core::{Model, Samples, Warning, stream};
use bregman_estimators::{Error, Estimator, Imputation, Imputed, SiteLoss, Stop};
use bregman_models::Boltzmann;

use super::problems::simulate;
use crate::common::{on_threads, zeros};

const GAP: u8 = 2;

/// Hides the cell at `column` of `row` with the chance `chance(row, column)`.
fn hide(data: &Samples, seed: u64, chance: impl Fn(&[u8], usize) -> f64) -> Samples {
    let (mut rng, mut cells) = (stream(seed, "gaps", 0), Vec::new());
    for row in data.rows().state_rows() {
        let cell = |(column, &state)| {
            if rng.random_bool(chance(row, column)) {
                GAP
            } else {
                state
            }
        };
        cells.extend(row.iter().enumerate().map(cell));
    }
    with_gaps(data.columns(), cells)
}

fn with_gaps(columns: usize, cells: Vec<u8>) -> Samples {
    Samples::categorical(vec![3; columns], cells).unwrap()
}

fn ridge(l2: f64) -> Estimator<Boltzmann> {
    Estimator::new(SiteLoss::Pseudolikelihood).l2(l2)
}

fn impute(estimator: &Estimator<Boltzmann>, data: &Samples) -> Imputed<Boltzmann> {
    Imputation::new()
        .fit(zeros(data), data, |model, rows| estimator.fit(model, rows))
        .unwrap()
}

fn error(found: &Boltzmann, truth: &Boltzmann) -> f64 {
    let misses = found.parameters().iter().zip(truth.parameters());
    misses.map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn imputing_a_quarter_of_the_cells_has_under_60_percent_of_the_error_of_dropping_rows() {
    let (mut imputing, mut dropping) = (0.0, 0.0);
    for seed in 0..4 {
        let (truth, full) = simulate(10, 2000, seed);
        let data = hide(&full, seed, |_, _| 0.25);
        imputing += error(
            &impute(&ridge(1.0), &data)
                .into_fit()
                .into_converged()
                .unwrap(),
            &truth,
        );
        let complete = data.rows().state_rows().filter(|row| !row.contains(&GAP));
        let complete = Samples::binary(10, complete.flatten().copied().collect()).unwrap();
        dropping += error(
            ridge(1.0).fit(zeros(&data), &complete).unwrap().model(),
            &truth,
        );
    }
    assert!(imputing < 0.6 * dropping, "{imputing} against {dropping}");
}

/// With gaps in the second column alone, the likelihood factorises: the first column's law comes
/// from all the rows, and the second's given it from the complete ones.
#[test]
fn a_monotone_pattern_reaches_the_maximum_of_the_likelihood_even_when_most_is_missing() {
    let cells = vec![0, 0, 0, 1, 1, 0, 1, 1, 0, GAP, 1, GAP];
    let counts = vec![300.0, 100.0, 50.0, 200.0, 400.0, 2250.0];
    let data = with_gaps(2, cells).with_weights(counts).unwrap();
    let model = impute(&ridge(0.0), &data)
        .into_fit()
        .into_converged()
        .unwrap();
    let expected = [500.0 / 600.0, 200.0 / 600.0, 12.0].map(f64::ln);
    assert_relative_eq!(model.parameters(), &expected[..], epsilon = 0.06);
}

#[test]
fn gaps_that_depend_on_a_present_cell_leave_no_bias() {
    let (truth, full) = simulate(5, 40_000, 7);
    let data = hide(&full, 7, |row, column| match (column, row[0]) {
        (0, _) => 0.0,
        (_, first) => [0.05, 0.5][usize::from(first)],
    });
    assert!(error(impute(&ridge(1.0), &data).fit().model(), &truth) < 0.25);
}

#[test]
fn weights_count_as_rows_on_any_number_of_threads() {
    let data = hide(&simulate(7, 400, 1).1, 1, |_, _| 0.2);
    let twice = with_gaps(7, data.rows().states().repeat(2));
    let weighted = data.with_weights(vec![2.0; 400]).unwrap();
    let on = |threads, data| on_threads(threads, || impute(&ridge(1.0), data));
    let imputed = on(1, &weighted);
    assert_eq!(imputed, on(3, &twice));
    assert_eq!(imputed.completion().total_weight(), 800.0);
    assert!(
        imputed
            .completion()
            .weights()
            .iter()
            .all(|weight| weight.fract() == 0.0)
    );
}

#[test]
fn empty_rows_change_nothing_and_complete_ones_need_one_fit() {
    let (_, full) = simulate(4, 300, 2);
    let imputed = impute(
        &ridge(1.0),
        &with_gaps(4, [full.rows().states(), &[GAP; 8]].concat()),
    );
    assert_eq!(imputed.rounds(), 1);
    assert_eq!(
        imputed.into_fit(),
        ridge(1.0).fit(zeros(&full), &full.merged()).unwrap()
    );
}

#[test]
fn a_sparse_fit_keeps_its_exact_zeros() {
    let data = hide(&simulate(8, 600, 3).1, 3, |_, _| 0.15);
    let model = impute(&ridge(0.0).l1(15.0), &data)
        .into_fit()
        .into_converged()
        .unwrap();
    let absent = model.parameters()[8..]
        .iter()
        .filter(|&&coupling| coupling == 0.0);
    assert!((5..25).contains(&absent.count()));
}

#[test]
fn a_constant_column_stays_constant() {
    let data = with_gaps(2, [0, 1, 1, 1, 1, GAP, GAP, 1, 0, GAP].repeat(3));
    let fit = impute(&ridge(1.0), &data).into_fit();
    assert!(fit.converged());
    assert_eq!(
        fit.report().warnings,
        [Warning::ConstantColumn { column: 1 }]
    );
}

#[test]
fn what_the_cells_present_cannot_settle_is_said() {
    let split = with_gaps(
        3,
        [0, 1, GAP, 1, 0, GAP, 1, 1, GAP, 0, GAP, 0, 1, GAP, 1].repeat(20),
    );
    let apart = Warning::NeverTogether {
        columns: (1, 2),
        pairs: 1,
    };
    assert_eq!(impute(&ridge(1.0), &split).fit().report().warnings, [apart]);

    let empty_cell = with_gaps(2, [0, 0, 0, 1, 1, 0, 1, GAP].repeat(30));
    assert_eq!(
        impute(&ridge(0.0), &empty_cell).fit().report().stop,
        Stop::NoFiniteEstimate
    );
}

#[test]
fn failures_are_reported() {
    let (_, full) = simulate(3, 200, 4);
    let (data, estimator) = (hide(&full, 4, |_, _| 0.3), ridge(1.0));
    let run = |imputation: Imputation, data: &Samples| {
        imputation.fit(zeros(data), data, |model, rows| estimator.fit(model, rows))
    };
    let hurried = run(Imputation::new().max_rounds(3), &data).unwrap();
    assert_eq!(
        (hurried.rounds(), hurried.fit().report().stop),
        (3, Stop::Unsettled)
    );
    assert!(run(Imputation::new().draws(0), &data).is_err());
    let wider = Samples::categorical(vec![4; 3], full.rows().states().to_vec()).unwrap();
    assert!(run(Imputation::new(), &wider).is_err());
    let stranger = |_, _: &Samples| {
        let (_, other) = simulate(2, 50, 0);
        estimator.fit(zeros(&other), &other)
    };
    let mismatch = Imputation::new().fit(zeros(&data), &data, stranger);
    assert!(mismatch.unwrap_err().to_string().contains("refitted model"));
    let blank = run(Imputation::new(), &with_gaps(2, vec![0, GAP, 1, GAP]));
    assert!(blank.unwrap_err().to_string().contains("entry 2"));

    let imputed = run(Imputation::new(), &data).unwrap();
    for rows in [&data, imputed.completion()] {
        let refusal = estimator.uncertainty(imputed.fit(), rows).unwrap_err();
        assert_eq!(
            refusal,
            Error::NoErrors(bregman_estimators::NoErrors::Imputed)
        );
    }
}
