//! The mixed model, against sums over its states and integrals over its reals.

use approx::assert_abs_diff_eq;
use bregman_core::Variable::{Count, Nominal, Ordinal, Real};
use bregman_core::rand::RngExt;
use bregman_core::{Model, Network, Noise, Samples, Variable, gradient_error, laws, stream};
use bregman_estimators::{
    Estimator, Imputation, NoiseContrastive, Pseudolikelihood, Stop, Untested, held_out,
};
use bregman_models::{Mixed, Normalize, Sample, Term};
use bregman_noise::Categorical;

const VARIABLES: [Variable; 6] = [Ordinal(4), Real, Nominal(3), Count(7), Real, Ordinal(2)];

/// A model of every kind of column, with random parameters.
fn truth() -> Mixed {
    let mut rng = stream(1, "mixed", 0);
    let mut cell = |variable: &Variable| match variable.states() {
        0 => 5.0 + 4.0 * rng.random::<f64>(),
        states => rng.random_range(0..states) as f64,
    };
    let cells = VARIABLES.iter().cycle().take(600).map(&mut cell).collect();
    let mut model = Mixed::for_data(&Samples::mixed(VARIABLES.to_vec(), cells).unwrap()).unwrap();
    (model.parameters_mut().iter_mut()).for_each(|x| *x = 0.6 * (rng.random::<f64>() - 0.5));
    model
}

/// Every state with a grid of the reals, and the probability of each row.
fn grid(model: &Mixed) -> (Samples, Vec<f64>, f64) {
    let mut cells = Vec::new();
    for state in 0..168 {
        for point in 0..41 * 41 {
            let real = |k: usize| 7.0 + 0.6 * (k as f64 - 20.0);
            let [a, b, c, d] =
                [state % 4, state / 4 % 3, state / 12 % 7, state / 84].map(|x| x as f64);
            cells.extend([a, real(point % 41), b, c, real(point / 41), d]);
        }
    }
    let rows = Samples::mixed(VARIABLES.to_vec(), cells).unwrap();
    let masses = Vec::from_iter(model.log_densities(&rows).unwrap().iter().map(|x| x.exp()));
    let total: f64 = masses.iter().sum();
    (
        rows,
        masses.iter().map(|mass| mass / total).collect(),
        (0.36 * total).ln(),
    )
}

#[test]
fn the_normaliser_draws_and_predictions_are_those_of_a_grid() {
    let model = truth();
    let (rows, chances, log_normalizer) = grid(&model);
    assert_abs_diff_eq!(
        model.log_normalizer(0).unwrap().value,
        log_normalizer,
        epsilon = 1e-7
    );
    let mean = |rows: &Samples, chances: &[f64], of: &dyn Fn(&[f64]) -> f64| -> f64 {
        rows.rows()
            .real_rows()
            .zip(chances)
            .map(|(row, p)| p * of(row))
            .sum()
    };
    let draws = model.sample(40_000, 0).unwrap().samples;
    for (i, j) in [(0, 1), (1, 1), (1, 4), (2, 4), (3, 5)] {
        let product = |row: &[f64]| {
            (row[i] - 7.0 * f64::from(i % 3 == 1)) * (row[j] - 7.0 * f64::from(j % 3 == 1))
        };
        assert_abs_diff_eq!(
            mean(&draws, &[2.5e-5; 40_000], &product),
            mean(&rows, &chances, &product),
            epsilon = 0.06
        );
    }
    let gap = Imputation::GAP;
    let asked = Samples::mixed(VARIABLES.to_vec(), vec![gap, gap, 2.0, 1.0, 7.0, 0.0]).unwrap();
    let given = |row: &[f64]| f64::from(row[2..] == [2.0, 1.0, 7.0, 0.0]);
    let how = Imputation::new().draws(20_000);
    let check = |found: bregman_estimators::Prediction| {
        let expected = mean(&rows, &chances, &|row| given(row) * row[found.column])
            / mean(&rows, &chances, &given);
        assert_abs_diff_eq!(found.mean, expected, epsilon = 0.04);
    };
    how.predict(&model, &asked, check).unwrap();
}

#[test]
fn the_kernel_has_the_value_of_the_cells_laws_and_the_right_gradients() {
    let model = truth();
    let data = model.sample(300, 1).unwrap().samples;
    let data = data
        .with_weights((0..300).map(|k| f64::from(k % 4)).collect())
        .unwrap();
    laws::model(&model, &data).unwrap();
    let mut objective = Estimator::new(Pseudolikelihood)
        .objective(&model, &data)
        .unwrap();
    assert!(gradient_error(&mut *objective, model.parameters()).unwrap() < 1e-6);
    let plain = data
        .mean(&held_out::mixed_pseudolikelihood(&model, &data).unwrap())
        .unwrap();
    let fast = objective.evaluate(model.parameters(), &mut vec![0.0; model.parameters().len()]);
    assert_abs_diff_eq!(fast, -plain, epsilon = 1e-12);
    for (i, j) in [(0, 1), (1, 4), (3, 5)] {
        for (parameter, slope) in model.edge_gradient(i, j) {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let mut moved = model.clone();
                moved.parameters_mut()[parameter] += step;
                moved.edge_weights()[6 * i + j]
            });
            assert_abs_diff_eq!(slope, (ahead - behind) / 2e-6, epsilon = 1e-7);
        }
    }
    assert_eq!(
        Mixed::new(model.terms(), &model.couplings()).unwrap(),
        model
    );
}

#[test]
fn each_method_recovers_the_model_even_with_gaps() {
    let truth = truth();
    let data = truth.sample(6000, 2).unwrap().samples;
    let start = Mixed::for_data(&data).unwrap();
    let is_near = |found: &Mixed| {
        assert_abs_diff_eq!(
            found.edge_weights()[..],
            truth.edge_weights()[..],
            epsilon = 0.06
        )
    };
    let estimator = Estimator::new(Pseudolikelihood).l2(1.0);
    let fit = estimator.fit(start.clone(), &data).unwrap();
    assert!(fit.report().passes < 40);
    is_near(&fit.into_converged().unwrap());

    let factored = truth.factored().unwrap();
    let states = Categorical::fit(&factored.states(&data).unwrap()).unwrap();
    let noise = factored.noise(Box::new(states)).unwrap();
    let ratios =
        (noise.log_densities(&grid(&truth).0).unwrap().into_iter()).map(|x| 0.36 * x.exp());
    assert_abs_diff_eq!(ratios.sum::<f64>(), 1.0, epsilon = 1e-7);
    let fit = Estimator::new(NoiseContrastive::new(noise))
        .fit(start.clone(), &data)
        .unwrap();
    assert_abs_diff_eq!(
        fit.log_normalizer().unwrap(),
        fit.model().log_normalizer(0).unwrap().value,
        epsilon = 0.02
    );
    is_near(&fit.into_converged().unwrap());

    // Whether a cell is missing depends on the first, which is always there.
    let mut cells = data.rows().reals().to_vec();
    for (at, row) in cells
        .chunks_mut(6)
        .enumerate()
        .filter(|(_, row)| row[0] > 1.0)
    {
        (row[1 + at % 5], row[1 + at / 5 % 5]) = (Imputation::GAP, Imputation::GAP);
    }
    let holed = Samples::mixed(VARIABLES.to_vec(), cells).unwrap();
    let imputed = Imputation::new().fit(start.clone(), &holed, |model, rows| {
        estimator.fit(model, rows)
    });
    is_near(&imputed.unwrap().into_fit().into_converged().unwrap());
    assert!(estimator.fit(start, &holed).is_err());
}

#[test]
fn intervals_hold_the_true_weights() {
    let (truth, estimator) = (truth(), Estimator::new(Pseudolikelihood).l2(10.0));
    let (weights, mut held) = (truth.edge_weights(), 0);
    for seed in 0..30 {
        let data = truth.sample(300, seed).unwrap().samples;
        let fit = estimator
            .fit(Mixed::for_data(&data).unwrap(), &data)
            .unwrap();
        let tests = estimator.test_edges(&fit, &data).unwrap();
        assert!(
            tests.untested.len() == 5 && tests.untested.iter().all(|it| it.1 == Untested::Unsigned)
        );
        for ((i, j), edge) in bregman_core::kernel::pairs::all(6).zip(tests.edges) {
            let (lower, upper) = edge.interval(0.95).unwrap();
            held += usize::from((lower..upper).contains(&weights[6 * i + j]));
        }
    }
    assert!((277..=298).contains(&held), "{held} of 300");
}

#[test]
fn what_has_no_estimate_or_is_no_model_says_so() {
    let cells = (0..40)
        .flat_map(|row| [f64::from(row / 20), f64::from(row), 3.0])
        .collect();
    let separated = Samples::mixed(vec![Ordinal(2), Real, Real], cells).unwrap();
    let fit = |l2| {
        Estimator::new(Pseudolikelihood)
            .l2(l2)
            .fit(Mixed::for_data(&separated).unwrap(), &separated)
            .unwrap()
    };
    assert_eq!(
        (fit(1.0).report().stop, fit(1.0).model().edge_weights()[2]),
        (Stop::Converged, 0.0)
    );
    assert!(Samples::mixed(vec![Ordinal(2)], vec![0.5]).is_err());
    let real = Term::Real {
        centre: 0.0,
        scale: 1.0,
        linear: 0.0,
        precision: 1.0,
    };
    let improper = Mixed::new(vec![real.clone(); 2], &[0.0, 2.0, 2.0, 0.0]).unwrap();
    assert!(improper.sample(1, 0).is_err() && Mixed::new(vec![real], &[1.0]).is_err());
    let twins = Samples::mixed(
        vec![Ordinal(3); 2],
        (0..60).map(|k| f64::from(k / 20)).collect(),
    )
    .unwrap();
    assert!(
        !Estimator::new(Pseudolikelihood)
            .fit(Mixed::for_data(&twins).unwrap(), &twins)
            .unwrap()
            .converged()
    );
}
