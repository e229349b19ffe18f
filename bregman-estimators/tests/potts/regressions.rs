//! The Potts model a range of sites at a time.

use approx::assert_abs_diff_eq;
use bregman_core::{Model, Objective, Ridge, SiteLoss};
use bregman_estimators::Solver;
use bregman_models::{PairNorms, Potts, PottsRegressions};

use super::support::{LOSSES, population, random_model, random_rows};

#[test]
fn the_gradient_is_that_of_the_value() {
    let data = random_rows(&[3, 70, 2, 4], 90, 0);
    for loss in LOSSES {
        let regressions = PottsRegressions::new(&data, loss).unwrap();
        for range in 0..regressions.ranges().len() {
            let mut one = regressions
                .regression(range, Ridge::new(0.02, 0.1))
                .unwrap();
            let wave = |k: usize, phase: f64| 0.3 * (k as f64 * phase).sin();
            let along =
                |step: f64| (0..one.dimension()).map(move |k| wave(k, 1.7) + step * wave(k, 0.9));
            let [point, ahead, behind] = [0.0, 1e-6, -1e-6].map(|step| Vec::from_iter(along(step)));
            let mut gradient = point.clone();
            let rise = one.evaluate(&ahead, &mut gradient) - one.evaluate(&behind, &mut gradient);
            one.evaluate(&point, &mut gradient);
            let slope: f64 = gradient
                .iter()
                .enumerate()
                .map(|(k, g)| g * wave(k, 0.9))
                .sum();
            assert_abs_diff_eq!(rise / 2e-6, slope, epsilon = 1e-6);
        }
    }
}

#[test]
fn the_ranges_of_a_population_merge_into_its_model() {
    let levels = [40, 3, 30, 2];
    let truth = random_model(&levels, 0.5, 1);
    let data = population(&truth);
    let regressions = PottsRegressions::new(&data, SiteLoss::Pseudolikelihood).unwrap();
    let (mut model, mut norms) = (
        Potts::zeros(&levels).unwrap(),
        PairNorms::new(4, 4).unwrap(),
    );
    assert_eq!(regressions.ranges().len(), 2);
    for range in [1, 0] {
        let mut one = regressions
            .regression(range, Ridge::new(0.0, 1e-8))
            .unwrap();
        let mut point = one.start();
        let found = Solver::new()
            .tolerance(1e-8)
            .minimize(&mut one, &mut point)
            .unwrap();
        assert!(found.stop.is_converged());
        regressions.add_to(&mut model, range, &point).unwrap();
        for (site, own) in one
            .sites()
            .zip(one.norms(&point, &levels, None).unwrap().chunks(4))
        {
            norms.add(site, own).unwrap();
        }
    }
    regressions.finish(&mut model).unwrap();
    let [ours, theirs] = [&model, &truth].map(Potts::zero_sum_gauge);
    assert_abs_diff_eq!(ours.parameters(), theirs.parameters(), epsilon = 1e-3);
    let (scores, pairs) = (truth.coupling_scores(None), norms.finish());
    assert_eq!(pairs.len(), 6);
    for pair in pairs {
        let at = (4 * pair.sites[0] + pair.sites[1]) as usize;
        assert_abs_diff_eq!(pair.norm, scores.norms[at], epsilon = 3e-3);
        assert_abs_diff_eq!(pair.corrected, scores.corrected[at], epsilon = 3e-3);
    }
}

#[test]
fn the_pairs_that_are_kept_stand_out_from_their_sites() {
    // The planted pairs are weaker than the background of the sites that vary most.
    let size = |site: usize| 1.0 + site as f64;
    let norm = |i: usize, j: usize| {
        f64::from(i != j) * size(i) * size(j)
            + 60.0 * f64::from(i.abs_diff(j) == 20 && i.min(j) < 10)
    };
    let [few, all] = [4, 40].map(|most| {
        let mut norms = PairNorms::new(40, most).unwrap();
        (0..40).for_each(|i| {
            norms
                .add(i, &Vec::from_iter((0..40).map(|j| norm(i, j))))
                .unwrap()
        });
        norms.finish()
    });
    assert!(few.len() <= 160 && few.iter().all(|pair| all.contains(pair)));
    assert!((0..10).all(|i| few.iter().any(|pair| pair.sites == [i, i + 20])));
}
