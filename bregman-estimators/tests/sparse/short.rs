//! Joint EBIC on tables with few rows for their columns.

use bregman_core::{Model, Role, Samples};
use bregman_estimators::{Estimator, ScoreMatching, SiteLoss, Tuning};
use bregman_models::{Boltzmann, Gaussian, NonNegative, Potts, Sample};

use super::fixtures::*;

/// The most edges that EBIC keeps in two samples of `independent`, with and without a ridge.
fn most_edges<M: Model + Sample + Clone>(
    estimator: &Estimator<M>,
    independent: &M,
    rows: usize,
) -> usize {
    let edges = |data: &Samples, l2: f64| {
        let estimator = estimator.clone().l2(l2);
        let chosen = estimator.select_l1(independent.clone(), data, &Tuning::ebic(0.25));
        let model = chosen.unwrap().fit().model().clone();
        let layout = model.layout();
        let pairs = (layout.groups()).filter(|group| matches!(group.role, Role::Coupling(..)));
        let blocks = pairs.map(|group| &model.parameters()[group.range]);
        blocks
            .filter(|block| block.iter().any(|&x| x != 0.0))
            .count()
    };
    let both = |seed| {
        let data = independent.sample(rows, seed).unwrap().samples;
        edges(&data, 0.0).max(edges(&data, 1.0))
    };
    (0..2).map(both).max().unwrap()
}

#[test]
fn noise_keeps_almost_no_edges_in_any_family() {
    let by_score = ScoreMatching::new;
    for (rows, d) in [(5, 8), (10, 12), (10, 40), (25, 25)] {
        let (gaussian, bounded) = (Gaussian::standard(d), NonNegative::standard(d));
        let found = [
            most_edges(&Estimator::new(by_score()), &gaussian.unwrap(), rows),
            most_edges(&Estimator::new(by_score()), &bounded.unwrap(), rows),
            most_edges(&pseudolikelihood(), &Boltzmann::zeros(d).unwrap(), rows),
        ];
        assert!(found.iter().all(|&n| n <= 2), "{rows} × {d}: {found:?}");
    }
    let potts = Potts::zeros(&[3; 12]).unwrap();
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).field_l2(0.01);
    assert_eq!(most_edges(&estimator, &potts, 15), 0);
}

#[test]
fn strong_pairs_are_found_with_more_columns_than_rows() {
    let d = 40;
    let entry = |at: usize| match (at / d, at % d) {
        (i, j) if i == j => 1.0,
        (i, j) if i / 2 == j / 2 && i < 10 => -0.9,
        _ => 0.0,
    };
    let precision = Vec::from_iter((0..d * d).map(entry));
    let truth = Gaussian::new(&vec![0.0; d], &precision).unwrap();
    let data = truth.sample(30, 1).unwrap().samples;
    for l2 in [0.0, 1.0] {
        let estimator = Estimator::new(ScoreMatching::new()).l2(l2);
        let chosen =
            estimator.select_l1(Gaussian::standard(d).unwrap(), &data, &Tuning::ebic(0.25));
        let model = chosen.unwrap().into_fit().into_converged().unwrap();
        let (missed, spurious) = mistakes(&model.precision(), &precision);
        // The penalty shrinks strong edges, so EBIC takes a weaker one that lets a few others in.
        assert!(missed == 0 && spurious <= 20, "{l2}: {missed}, {spurious}");
    }
}
