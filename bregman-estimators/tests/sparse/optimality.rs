use bregman_core::{Domain, Layout, Model, Rows, Samples};
use bregman_estimators::{Estimator, Fit, NoiseContrastive, SiteLoss, Solver, Stop};
use bregman_models::Boltzmann;
use bregman_noise::Bernoulli;

use super::fixtures::*;
use crate::common::zeros;

/// The largest violation of the optimality conditions, by finite differences of the smooth part.
pub fn violation<M: Model + Clone>(
    estimator: &Estimator<M>,
    l1: f64,
    fit: &Fit<M>,
    data: &Samples,
) -> f64 {
    let mut smooth = estimator.objective(fit.model(), data).unwrap();
    let mut point = fit.model().parameters().to_vec();
    point.extend(fit.log_normalizer().map(|log_z| -log_z));
    let mut slope = |k: usize| {
        let [up, down] = [1e-5, -1e-5].map(|step| {
            let mut moved = point.clone();
            moved[k] += step;
            smooth.evaluate(&moved, &mut vec![0.0; moved.len()])
        });
        (up - down) / 2e-5
    };
    let norm = |values: &[f64]| values.iter().map(|v| v * v).sum::<f64>().sqrt();
    let mut worst = 0f64;
    for group in fit.model().layout().groups() {
        let strength = if group.role.is_penalised() {
            l1 / data.total_weight()
        } else {
            0.0
        };
        let slopes: Vec<f64> = group.range.clone().map(&mut slope).collect();
        let entries = &point[group.range];
        let size = norm(entries);
        if size == 0.0 {
            worst = worst.max(norm(&slopes) - strength);
            continue;
        }
        for (slope, entry) in slopes.iter().zip(entries) {
            worst = worst.max((slope + strength * entry / size).abs());
        }
    }
    worst
}

fn edges(fit: &Fit<Boltzmann>) -> usize {
    fit.model()
        .couplings()
        .iter()
        .filter(|&&coupling| coupling != 0.0)
        .count()
        / 2
}

#[test]
fn every_method_meets_the_conditions_with_exact_zeros() {
    let data = chain_rows(8, 600, 1);
    let estimators = [
        pseudolikelihood(),
        pseudolikelihood().l2(5.0),
        Estimator::new(SiteLoss::RatioMatching),
        Estimator::new(SiteLoss::ProbabilityFlow),
        Estimator::new(NoiseContrastive::new(Bernoulli::fair(8))),
    ];
    for estimator in estimators {
        for l1 in [2.0, 10.0] {
            let fit = estimator.clone().l1(l1).fit(zeros(&data), &data).unwrap();
            assert!(fit.converged() && fit.report().passes < 80, "{fit}");
            assert!(
                (5..28).contains(&edges(&fit)),
                "{fit}: {} edges",
                edges(&fit)
            );
            assert!(violation(&estimator, l1, &fit, &data) < 1.1e-5, "{fit}");
        }
    }
}

/// With two symmetric columns, both conditionals agree with chance σ(J/2).
#[test]
fn a_two_by_two_table_has_its_closed_form() {
    let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1]).unwrap();
    let data = table.with_weights(vec![40.0, 10.0, 10.0, 40.0]).unwrap();
    for (l1, agreeing) in [(5.0, 0.75f64), (29.0, 0.51), (31.0, 0.5)] {
        let estimator = pseudolikelihood()
            .l1(l1)
            .solver(Solver::new().tolerance(1e-10));
        let model = estimator
            .fit(zeros(&data), &data)
            .unwrap()
            .into_converged()
            .unwrap();
        let expected = 2.0 * (agreeing / (1.0 - agreeing)).ln();
        assert_close(&model.couplings()[1..2], &[expected], 1e-8 * expected);
    }
}

/// A pairwise model of three-state columns, whose couplings are blocks of nine.
#[derive(Clone)]
struct Blocks(Vec<f64>);

impl Blocks {
    fn features(row: &[u8]) -> impl Iterator<Item = usize> + '_ {
        let state = |i: usize| usize::from(row[i]);
        let pairs = (0..4)
            .flat_map(|i| (i + 1..4).map(move |j| (i, j)))
            .enumerate();
        let couplings = pairs.map(move |(k, (i, j))| 12 + 9 * k + 3 * state(i) + state(j));
        (0..4).map(move |i| 3 * i + state(i)).chain(couplings)
    }
}

impl Model for Blocks {
    fn domain(&self) -> Domain {
        Domain::Categorical(vec![3; 4])
    }

    fn parameters(&self) -> &[f64] {
        &self.0
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }

    fn layout(&self) -> Layout {
        Layout::new().fields(vec![3; 4]).couplings(vec![3; 4])
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for (row, out) in rows.state_rows().zip(out) {
            *out = Self::features(row).map(|k| self.0[k]).sum();
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        for (row, weight) in rows.state_rows().zip(weights) {
            Self::features(row).for_each(|k| gradient[k] += weight);
        }
    }
}

impl bregman_core::Discrete for Blocks {}

#[test]
fn blocks_vanish_as_a_whole() {
    // Only the first two columns depend on each other, apart from some unevenness.
    let row = |k: u8| [k % 3, k / 3 % 3, k / 9 % 3, k / 27];
    let weight = |k: u8| f64::from(k % 7 + if k % 3 == k / 3 % 3 { 12 } else { 2 });
    let table = Samples::categorical(vec![3; 4], (0..81).flat_map(row).collect()).unwrap();
    let data = table.with_weights((0..81).map(weight).collect()).unwrap();
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).field_l2(0.01);
    for (l1, blocks) in [(120.0, 1..2), (40.0, 2..6), (0.5, 6..7)] {
        let fit = estimator
            .clone()
            .l1(l1)
            .fit(Blocks(vec![0.0; 66]), &data)
            .unwrap();
        assert!(fit.converged(), "{fit}");
        assert!(violation(&estimator, l1, &fit, &data) < 3e-5, "{fit}");
        let couplings = fit.model().0[12..].chunks(9);
        let kept = couplings
            .filter(|block| block.iter().any(|&entry| entry != 0.0))
            .count();
        assert!(blocks.contains(&kept), "{kept} blocks at {l1}");
    }
}

#[test]
fn a_path_starts_empty_and_equals_cold_fits_in_fewer_passes() {
    let data = chain_rows(12, 500, 2);
    let path = pseudolikelihood().l1_path(zeros(&data), &data).unwrap();
    let fits: Vec<_> = path.take(32).map(Result::unwrap).collect();
    assert_eq!(edges(&fits[0].1), 0);
    assert!(edges(&fits[1].1) > 0);
    let (mut warm_passes, mut cold_passes) = (0, 0);
    for (l1, warm) in &fits {
        let cold = pseudolikelihood().l1(*l1).fit(zeros(&data), &data).unwrap();
        assert!(warm.converged() && cold.converged());
        assert_close(warm.model().parameters(), cold.model().parameters(), 2e-3);
        warm_passes += warm.report().passes;
        cold_passes += cold.report().passes;
    }
    assert!(
        warm_passes < cold_passes,
        "{warm_passes} against {cold_passes}"
    );
}

#[test]
fn limits_and_bad_penalties_are_reported() {
    let data = chain_rows(6, 200, 3);
    let hurried = pseudolikelihood()
        .l1(1.0)
        .solver(Solver::new().max_passes(3));
    let fit = hurried.fit(zeros(&data), &data).unwrap();
    assert_eq!(
        (fit.report().stop, fit.report().passes),
        (Stop::MaxPasses, 3)
    );
    for l1 in [-1.0, f64::NAN, f64::INFINITY] {
        let error = pseudolikelihood()
            .l1(l1)
            .fit(zeros(&data), &data)
            .unwrap_err();
        assert!(error.to_string().contains("L1 penalty"), "{error}");
    }
}

#[test]
fn degenerate_tables_have_finite_estimates() {
    for (name, data) in degenerate_tables() {
        for l1 in [0.1, 1e300] {
            let fit = pseudolikelihood().l1(l1).fit(zeros(&data), &data).unwrap();
            assert!(fit.converged() && is_finite(fit.model()), "{name}: {fit}");
        }
    }
}
