use approx::assert_relative_eq;
use bregman_core::{Model, Samples};
use bregman_estimators::{Comparison, Error, Estimator, SiteLoss, Solver, held_out};
use bregman_models::{Gaussian, Sample};

use super::problems::simulate;
use crate::common::zeros;

#[test]
fn the_pseudolikelihood_of_a_row_comes_from_its_flips() {
    let (model, data) = simulate(4, 20, 0);
    let scores = held_out::pseudolikelihood(&model, &data).unwrap();
    for (row, score) in data.rows().state_rows().zip(scores) {
        let mut cells = row.repeat(5);
        (0..4).for_each(|site| cells[4 + 5 * site] ^= 1);
        let densities = model
            .log_densities(&Samples::binary(4, cells).unwrap())
            .unwrap();
        let terms = densities[1..]
            .iter()
            .map(|flipped| -(flipped - densities[0]).exp().ln_1p());
        assert_relative_eq!(score, terms.sum::<f64>(), epsilon = 1e-12);
    }
}

#[test]
fn the_hyvarinen_score_of_a_normal_has_its_closed_form() {
    let model = Gaussian::standard(2).unwrap();
    let data = Samples::real(2, vec![0.0, 0.0, 1.0, -3.0]).unwrap();
    assert_eq!(held_out::hyvarinen(&model, &data).unwrap(), [2.0, -3.0]);
}

#[test]
fn standings_are_ranked_with_paired_errors_and_keep_failures() {
    let (truth, train) = simulate(6, 600, 1);
    let test = truth.sample(400, 2).unwrap().samples;
    let score = held_out::pseudolikelihood;
    let mut comparison = Comparison::new(zeros(&train), &train, &test, score).unwrap();
    let of = |loss| Estimator::new(loss);
    let hurried = of(SiteLoss::Pseudolikelihood).solver(Solver::new().max_passes(1));
    comparison.enter("unbuilt", |_| Err("no noise"));
    comparison.enter("hurried", |_| Ok::<_, Error>(hurried));
    let losses = [SiteLoss::RatioMatching, SiteLoss::ProbabilityFlow];
    for loss in losses.clone() {
        comparison.enter(loss.name(), |_| Ok::<_, Error>(of(loss)));
    }
    let standings = comparison.standings();
    let message = "no noise".into();
    assert_eq!(standings[2].outcome, Err(Error::Callback { message }));
    assert!(
        standings[3]
            .outcome
            .as_ref()
            .unwrap_err()
            .to_string()
            .contains("limit on passes")
    );

    let [best, second] = [0, 1].map(|rank| {
        let marks = standings[rank].outcome.clone().unwrap();
        let loss = losses
            .iter()
            .find(|loss| loss.name() == standings[rank].name)
            .unwrap();
        let fit = of(loss.clone())
            .l2(marks.l2)
            .fit(zeros(&train), &train)
            .unwrap();
        (marks, score(fit.model(), &test).unwrap())
    });
    let gaps: Vec<f64> = second.1.iter().zip(&best.1).map(|(a, b)| a - b).collect();
    let mean = gaps.iter().sum::<f64>() / 400.0;
    let variance = gaps.iter().map(|gap| (gap - mean).powi(2)).sum::<f64>() / 399.0;
    assert!(mean < 0.0 && best.0.difference.value == 0.0);
    assert_relative_eq!(second.0.difference.value, mean, epsilon = 1e-9);
    assert_relative_eq!(
        second.0.difference.standard_error,
        (variance / 400.0).sqrt(),
        epsilon = 1e-9
    );
    assert_relative_eq!(
        best.0.score.value,
        best.1.iter().sum::<f64>() / 400.0,
        epsilon = 1e-9
    );
}

#[test]
fn weights_count_as_rows() {
    let (_, data) = simulate(5, 150, 3);
    let twice = Samples::binary(5, data.rows().states().repeat(2)).unwrap();
    let weighted = data.with_weights(vec![2.0; 150]).unwrap();
    let [a, b] = [twice, weighted].map(|data| {
        let mut comparison =
            Comparison::holding_out(zeros(&data), &data, 0, held_out::pseudolikelihood).unwrap();
        comparison.enter("", |_| Ok::<_, Error>(Estimator::new(SiteLoss::Screening)));
        let marks = comparison.standings().remove(0).outcome.unwrap();
        (marks.score, marks.l2)
    });
    assert_eq!(a, b);
}
