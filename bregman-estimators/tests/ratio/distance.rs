//! Samples that are wide, far apart, categorical or repeated.

use std::ops::ControlFlow;

use bregman_core::generator::KullbackLeibler;
use bregman_core::rand::RngExt;
use bregman_core::{Monitor, Samples, stream};
use bregman_estimators::{DensityRatio, Solver};

use super::support::{Blobs, map, relative_error};

fn standard(columns: usize, rows: usize, seed: u64) -> Samples {
    Blobs::normal(&vec![0.0; columns], 1.0).sample(rows, seed)
}

/// Standard normal columns, correlated in pairs so as to be `nats` from independent ones.
fn correlated(columns: usize, rows: usize, nats: f64) -> Samples {
    let rest = (-2.0 * nats / (columns / 2) as f64).exp();
    let mut cells = standard(columns, rows, 1).rows().reals().to_vec();
    for pair in cells
        .chunks_mut(columns)
        .flat_map(|row| row.chunks_exact_mut(2))
    {
        pair[1] = (1.0 - rest).sqrt() * pair[0] + rest.sqrt() * pair[1];
    }
    Samples::real(columns, cells).unwrap()
}

fn kl() -> DensityRatio {
    DensityRatio::new().generator(KullbackLeibler).centres(10)
}

#[test]
fn the_divergence_of_gaussians_is_found_at_any_width_and_distance() {
    for (columns, nats) in [(4, 40.0), (32, 2.0), (33, 2.0), (40, 10.0), (40, 40.0)] {
        let shift = f64::sqrt(2.0 * nats / columns as f64);
        let shifted = map(&standard(columns, 3000, 1), |_, x| x + shift);
        let tops = [
            shifted,
            correlated(columns, 3000, nats.min(2.0 * columns as f64)),
        ];
        let truths = [nats, nats.min(2.0 * columns as f64)];
        // Every product has a coefficient up to 32 columns, which makes one such fit enough.
        for (top, truth) in tops.iter().zip(truths).skip(usize::from(columns == 32)) {
            let fit = kl().fit(top, &standard(columns, 3000, 2)).unwrap();
            let found = fit.divergence();
            assert!(
                fit.converged() && !fit.is_bound(),
                "{columns} {truth}: {fit}"
            );
            assert!(
                (found / truth - 1.0).abs() < 0.15,
                "{columns} {truth}: {found}"
            );
        }
    }
}

#[test]
fn wide_samples_of_one_law_are_alike() {
    for rows in [[2000, 2000], [3000, 300], [30, 30]] {
        let fit = kl()
            .fit(&standard(40, rows[0], 1), &standard(40, rows[1], 2))
            .unwrap();
        assert!(fit.divergence() < 0.02 && fit.overlap() > 0.8, "{rows:?}");
    }
}

#[test]
fn a_telescope_finds_the_ratio_where_a_narrow_sample_is() {
    let bottom = Blobs(vec![(vec![-2.0, 0.0], 0.7), (vec![2.0, 0.0], 0.7)]);
    let top = Blobs::normal(&[2.0, 0.0], 0.001);
    let at = top.sample(3000, 1);
    let fit = DensityRatio::new()
        .fit(&at, &bottom.sample(3000, 2))
        .unwrap();
    assert!(fit.is_telescoped() && fit.is_bound(), "{fit}");
    let truth = top.ratios(&bottom, &at);
    let gaps = fit.log_ratios(&at).unwrap().into_iter().zip(truth);
    let error = gaps
        .map(|(found, truth)| (found - truth.ln()).abs())
        .sum::<f64>()
        / 3000.0;
    // The log ratio is about 13 there, and that of the two Gaussians is 0.8 more.
    assert!(error < 0.3, "{error}");
}

#[test]
fn what_the_rows_cannot_show_is_a_bound() {
    // Laplace laws 10 scales apart differ by 9 nats. Their Gaussians would say 25.
    let laplace = |shift: f64, seed| {
        let mut rng = stream(seed, "laplace", 0);
        let draw = |_| shift + (rng.random::<f64>() / rng.random::<f64>()).ln();
        Samples::real(1, (0..2000).map(draw).collect()).unwrap()
    };
    let fit = kl().fit(&laplace(10.0, 1), &laplace(0.0, 2)).unwrap();
    assert!(
        fit.is_bound() && (4.0..9.5).contains(&fit.divergence()),
        "{}",
        fit.divergence()
    );

    let fit = kl()
        .fit(&correlated(40, 150, 6.0), &standard(40, 150, 2))
        .unwrap();
    assert!(
        fit.is_bound() && fit.divergence() < 6.0,
        "{}",
        fit.divergence()
    );
}

#[test]
fn a_shape_that_differs_in_one_column_of_many_is_seen() {
    // Two humps with a standard normal's mean and variance share 42% with it, by quadrature.
    let humps = |column: usize, x: f64| match column {
        0 => 0.98 * (1e4 * x).sin().signum() + 0.2 * x,
        _ => x,
    };
    let top = map(&standard(10, 1000, 1), humps);
    let fit = DensityRatio::new().centres(10);
    let overlap = fit.fit(&top, &standard(10, 1000, 2)).unwrap().overlap();
    assert!((overlap - 0.42).abs() < 0.06, "{overlap}");
}

#[test]
fn samples_that_overlap_keep_one_classifier() {
    let (pool, mut rng) = (standard(5, 4000, 1), stream(0, "kept", 0));
    let is_kept = |x: &&[f64]| rng.random_bool(0.5 + 0.45 * (2.0 * x[0] + x[1]).sin());
    let kept = pool.rows().real_rows().filter(is_kept).flatten();
    let top = Samples::real(5, kept.copied().collect()).unwrap();
    let fit = DensityRatio::new().fit(&top, &standard(5, 2000, 2));
    assert!(!fit.unwrap().is_telescoped());
}

#[test]
fn heavy_tails_give_no_false_distance() {
    let log_normal = |shift: f64, seed| map(&standard(3, 1000, seed), |_, x| (x + shift).exp());
    for seed in [1, 3] {
        let fit = kl().fit(&log_normal(2.0, seed), &log_normal(0.0, seed + 1));
        let found = fit.unwrap().divergence();
        assert!((3.5..6.6).contains(&found), "{found}, not 6");
        let alike = kl().fit(&log_normal(0.0, seed), &log_normal(0.0, seed + 1));
        assert!(alike.unwrap().effective_rows() > 900.0);
    }
}

#[test]
fn copies_of_rows_do_not_tell_equal_samples_apart() {
    let copied = |seed| {
        standard(10, 150, seed)
            .with_weights(vec![8.0; 150])
            .unwrap()
    };
    let mut found = [1, 3, 5, 7, 9].map(|seed| {
        let fit = DensityRatio::new().fit(&copied(seed), &copied(seed + 1));
        fit.unwrap().divergence()
    });
    found.sort_by(f64::total_cmp);
    assert!(found[2] < 0.02 && found[4] < 0.2, "{found:?}");
}

#[test]
fn labels_have_ratios_of_their_own() {
    // The middle label is the odd one, which no line through the numbers could say.
    let draw = |labels: [u8; 4], seed| {
        let mut rng = stream(seed, "labels", 0);
        Vec::from_iter((0..4000).map(|_| labels[rng.random_range(0..4)]))
    };
    let states = [draw([0, 1, 1, 2], 1), draw([0, 1, 2, 2], 2)];
    let truth = [1.0, 2.0, 0.5];
    let discrete = |states: &[u8]| Samples::categorical(vec![3], states.to_vec()).unwrap();
    let fit = DensityRatio::new().fit(&discrete(&states[0]), &discrete(&states[1]));
    let found = fit.unwrap().ratios(&discrete(&[0, 1, 2])).unwrap();
    assert!(relative_error(&found, &truth) < 0.08, "{found:?}");

    let mixed = |states: &[u8], reals: &[f64]| {
        let rows = states.iter().zip(reals);
        let cells = rows.flat_map(|(&state, &x)| [x, 10.0 * f64::from(state)]);
        Samples::real(2, cells.collect()).unwrap()
    };
    let [top, bottom] =
        [0, 1].map(|k| mixed(&states[k], standard(1, 4000, k as u64).rows().reals()));
    let fit = DensityRatio::new()
        .centres(0)
        .categorical([1])
        .fit(&top, &bottom);
    let found = fit.unwrap().ratios(&mixed(&[0, 1, 2], &[0.0; 3])).unwrap();
    assert!(relative_error(&found, &truth) < 0.08, "{found:?}");
}

#[test]
fn a_monitor_cancels_the_search() {
    let monitor = Monitor::new(|step| match (step.task, step.done) {
        ("choosing the ratio", 1..) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let options = DensityRatio::new().solver(Solver::new().monitor(monitor));
    let error = options
        .fit(&standard(2, 100, 1), &standard(2, 100, 2))
        .unwrap_err();
    assert!(error.to_string().contains("cancel"), "{error}");
}
