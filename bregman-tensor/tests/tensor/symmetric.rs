use approx::assert_relative_eq;
use bregman_tensor::{Cp, Decomposition, Matching, SymmetricTensor, Warning};

use crate::planted::{Planter, on_threads, packed};

fn alternating(rank: usize) -> Vec<f64> {
    (0..rank)
        .map(|r| (1.0 + r as f64 / rank as f64) * if r % 2 == 0 { 1.0 } else { -1.0 })
        .collect()
}

#[test]
fn signs_even_orders_and_ranks_above_the_dimension_are_recovered() {
    for (dim, order, rank) in [
        (40, 3, 6),
        (7, 4, 5),
        (4, 5, 3),
        (8, 3, 10),
        (5, 4, 8),
        (3, 6, 5),
    ] {
        for seed in 0..3 {
            let mut unit = Cp::symmetric(vec![1.0; rank], Planter::new(seed).matrix(dim, rank), 2)
                .unwrap()
                .normalized();
            unit = Cp::symmetric(alternating(rank), unit.factors()[0].clone(), order)
                .unwrap()
                .normalized();
            let fit = Decomposition::new(rank)
                .fit_symmetric(&packed(&unit))
                .unwrap();
            assert!(
                fit.report.relative_error < Some(1e-9),
                "{dim} {order} {rank} {seed}: {}",
                fit.report
            );
            assert!(fit.cp.is_symmetric() && fit.cp.matching(&unit).unwrap().worst() > 1.0 - 1e-9);
            assert_relative_eq!(fit.cp.weights(), unit.weights(), epsilon = 1e-6);
        }
    }
}

#[test]
fn a_noisy_fit_beats_the_truth_on_any_thread_count() {
    let mut planter = Planter::new(2);
    let truth = Cp::symmetric(alternating(5), planter.equiangular(40, 5, 0.6), 3).unwrap();
    let tensor = SymmetricTensor::symmetrize(&planter.noisy(&truth, 0.3)).unwrap();
    let fit = |threads| {
        on_threads(threads, || {
            Decomposition::new(5).fit_symmetric(&tensor).unwrap()
        })
    };
    let (one, dense) = (fit(1), tensor.to_dense().unwrap());
    let error = one.cp.distance(&dense).unwrap();
    assert!(
        error < truth.distance(&dense).unwrap() && one.report.warnings.is_empty(),
        "{}",
        one.report
    );
    assert_relative_eq!(
        one.report.relative_error.unwrap(),
        error / dense.norm(),
        max_relative = 1e-9
    );
    assert_eq!(one.cp, fit(3).cp);

    let extra = Decomposition::new(6)
        .max_starts(4)
        .fit_symmetric(&tensor)
        .unwrap();
    assert!(
        matches!(&extra.report.warnings[0], Warning::Surplus(spare) if spare.len() == 1),
        "{}",
        extra.report
    );
}

#[test]
fn several_tensors_share_directions_that_none_has_all_of() {
    let directions = Planter::new(3).equiangular(9, 4, 0.4);
    for order in 2..=4 {
        let weights = [
            [1.0, 0.0, -2.0, 0.5],
            [0.0, 1.0, 1.0, 0.0],
            [0.3, -1.0, 0.0, 2.0],
        ];
        let tensors =
            weights.map(|w| packed(&Cp::symmetric(w.to_vec(), directions.clone(), order).unwrap()));
        let fit = Decomposition::new(4).fit_joint(&tensors).unwrap();
        assert!(fit.report.relative_error < Some(1e-9), "{}", fit.report);
        assert!(
            Matching::of_columns(fit.cp.factors()[1].as_ref(), directions.as_ref())
                .unwrap()
                .worst()
                > 1.0 - 1e-9
        );
    }
}

#[test]
fn an_operator_is_refined_from_a_rough_start() {
    let mut planter = Planter::new(4);
    let directions = planter.equiangular(12, 3, 0.3);
    let tensor = packed(&Cp::symmetric(vec![3e-5, 2e-5, 1e-5], directions.clone(), 3).unwrap());
    let start = &directions + 0.1 * planter.matrix(12, 3);
    let fit = Decomposition::new(3)
        .refine(&[&tensor], start.as_ref())
        .unwrap();
    assert!(fit.report.converged && fit.report.relative_error.is_none());
    assert_relative_eq!(fit.cp.weights(), &[3e-5, 2e-5, 1e-5][..], epsilon = 1e-8);
}

#[test]
fn low_orders_surplus_and_zero_have_exact_answers() {
    let directions = Planter::new(5).equiangular(6, 2, 0.0);
    for order in 2..=4 {
        let truth = Cp::symmetric(vec![-3.0, 2.0], directions.clone(), order)
            .unwrap()
            .normalized();
        let fit = Decomposition::new(8)
            .fit_symmetric(&packed(&truth))
            .unwrap();
        assert_relative_eq!(fit.cp.weights()[..2], truth.weights(), epsilon = 1e-9);
        assert_eq!(fit.report.warnings, [Warning::Surplus((2..8).collect())]);
    }
    let vector = SymmetricTensor::from_packed(2, 1, &[-3.0, -4.0]).unwrap();
    let fit = Decomposition::new(1).fit_symmetric(&vector).unwrap();
    assert_relative_eq!(
        fit.cp.factors()[0].col_as_slice(0),
        &[-0.6, -0.8][..],
        epsilon = 1e-14
    );
    let fit = Decomposition::new(2)
        .fit_symmetric(&SymmetricTensor::zeros(3, 4).unwrap())
        .unwrap();
    assert_eq!(
        (fit.cp.weights(), &fit.report.warnings[0]),
        (&[0.0, 0.0][..], &Warning::ZeroTensor)
    );
}
