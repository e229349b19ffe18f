use bregman_core::{Model, Samples, SiteLoss, Warning};
use bregman_estimators::{Estimator, Solver, Stop};
use bregman_models::{Boltzmann, Potts};

use super::support::{LOSSES, assert_close, population, random_model, random_rows};

fn tight<M: Model + Clone>(estimator: Estimator<M>) -> Estimator<M> {
    estimator.solver(Solver::new().tolerance(1e-11))
}

#[test]
fn every_loss_recovers_the_model_from_its_population() {
    let truth = random_model(&[3, 2, 4, 3], 0.7, 0);
    for loss in LOSSES {
        let fit =
            Estimator::new(loss).fit(Potts::zeros(truth.levels()).unwrap(), &population(&truth));
        let found = fit.unwrap().into_converged().unwrap().zero_sum_gauge();
        assert_close(
            found.parameters(),
            truth.zero_sum_gauge().parameters(),
            1e-5,
        );
    }
}

#[test]
fn two_states_give_the_boltzmann_machine() {
    let data = random_rows(&[2; 6], 400, 1);
    // A zero-sum block with the log odds ratio J has the squared norm J²/4.
    for (loss, l2) in LOSSES.iter().flat_map(|loss| [(loss, 0.0), (loss, 3.0)]) {
        let potts = tight(Estimator::new(loss.clone()).l2(4.0 * l2))
            .fit(Potts::zeros(&[2; 6]).unwrap(), &data);
        let ising =
            tight(Estimator::new(loss.clone()).l2(l2)).fit(Boltzmann::zeros(6).unwrap(), &data);
        let (potts, ising) = (potts.unwrap(), ising.unwrap());
        assert!(potts.converged() && ising.converged(), "{potts}");
        assert_close(
            &[potts.report().objective],
            &[ising.report().objective],
            1e-12,
        );
        let pinned = potts.model().reference_gauge(&[0; 6]).unwrap();
        let fields = pinned.fields()[1..].iter().step_by(2);
        let ones: Vec<f64> = fields
            .chain(pinned.couplings()[3..].iter().step_by(4))
            .copied()
            .collect();
        assert_close(&ones, ising.model().parameters(), 1e-8);
    }
}

#[test]
fn a_tight_tolerance_is_reached_from_any_start_and_gauge() {
    let levels = [21; 8];
    let data = random_rows(&levels, 150, 2);
    let estimator = tight(
        Estimator::new(SiteLoss::Pseudolikelihood)
            .l2(1.4)
            .field_l2(0.01),
    );
    let [fresh, warm] = [
        Potts::zeros(&levels).unwrap(),
        random_model(&levels, 0.3, 2),
    ]
    .map(|start| estimator.fit(start, &data).unwrap());
    assert!(fresh.converged() && fresh.report().passes < 100, "{fresh}");
    assert!(warm.converged(), "{warm}");
    assert_close(warm.model().parameters(), fresh.model().parameters(), 1e-6);
    // At the optimum a field's penalty balances that of each block's margin.
    let (model, field) = (fresh.model(), fresh.model().field(0).unwrap());
    let margins = model
        .coupling(0, 5)
        .unwrap()
        .chunks(21)
        .map(|row| 140.0 * row.iter().sum::<f64>());
    assert_close(&margins.collect::<Vec<_>>(), field, 1e-5);
}

#[test]
fn the_report_is_that_of_double_precision() {
    let levels = [21; 8];
    let (data, start) = (random_rows(&levels, 150, 3), Potts::zeros(&levels).unwrap());
    for passes in [3, 2000] {
        let solver = Solver::new().max_passes(passes);
        let estimator = Estimator::new(SiteLoss::Pseudolikelihood)
            .l2(1.0)
            .solver(solver);
        let fit = estimator.fit(start.clone(), &data).unwrap();
        let mut gradient = vec![0.0; start.parameters().len()];
        let mut objective = estimator.objective(&start, &data).unwrap();
        assert_eq!(
            objective.evaluate(fit.model().parameters(), &mut gradient),
            fit.report().objective
        );
        assert!(fit.report().passes <= passes);
    }
}

#[test]
fn a_constant_column_keeps_zero_couplings_and_a_finite_field() {
    let cells = random_rows(&[3, 1, 4], 200, 4).rows().states().to_vec();
    let data = Samples::categorical(vec![3, 5, 4], cells).unwrap();
    for l2 in [0.0, 1.0] {
        let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(l2);
        let fit = estimator
            .fit(Potts::zeros(&[3, 5, 4]).unwrap(), &data)
            .unwrap();
        assert!(fit.converged(), "{fit}");
        assert_eq!(
            fit.report().warnings,
            [Warning::ConstantColumn { column: 1 }]
        );
        assert_eq!(fit.model().coupling(0, 1).unwrap(), [0.0; 15]);
        let field = fit.model().field(1).unwrap();
        assert_close(&[field[0] - field[4]], &[1600f64.ln()], 1e-12);
    }
}

#[test]
fn an_empty_cell_without_a_penalty_is_never_converged() {
    let data = Samples::categorical(vec![3, 3], vec![0, 0, 1, 1, 2, 2, 0, 1]).unwrap();
    let fit = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(Potts::zeros(&[3, 3]).unwrap(), &data)
        .unwrap();
    assert_eq!(fit.report().stop, Stop::NoFiniteEstimate);
    assert_eq!(
        fit.report().warnings,
        [Warning::EmptyCell {
            columns: (0, 1),
            pairs: 1
        }]
    );
}

#[test]
fn degenerate_data_give_finite_converged_fits() {
    let levels = [4, 21, 2, 3];
    let rows = |count| random_rows(&levels, count, 5);
    let weighted = |weights: &[f64]| rows(weights.len()).with_weights(weights.to_vec()).unwrap();
    let tables = [
        rows(1),
        rows(2),
        Samples::categorical(levels.to_vec(), [1, 7, 0, 2].repeat(9)).unwrap(),
        weighted(&[0.0, 1.0, 0.0, 2.0, 1.0]),
        weighted(&[1e30, 1.0, 1e-30, 1e30]),
        weighted(&[1e-30; 6]),
    ];
    for (index, data) in tables.iter().enumerate() {
        for (loss, field_l2) in LOSSES.iter().flat_map(|loss| [(loss, 0.0), (loss, 0.01)]) {
            let estimator = Estimator::new(loss.clone()).l2(1.0).field_l2(field_l2);
            let fit = estimator.fit(Potts::zeros(&levels).unwrap(), data).unwrap();
            assert!(fit.model().parameters().iter().all(|p| p.is_finite()));
            // Past the first four the penalty is negligible or overwhelming.
            assert!(fit.converged() || index > 3, "table {index}: {fit}");
        }
    }
}
