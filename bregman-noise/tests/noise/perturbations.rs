//! Each perturbation's maps, and that `backward` inverts `forward`.

use std::collections::BTreeSet;

use approx::assert_abs_diff_eq;
use bregman_core::{RowBuffer, Rows, laws, stream};
use bregman_noise::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn images(perturbation: &dyn Perturbation, map: usize, rows: Rows<'_>) -> [RowBuffer; 2] {
    let mut forward = RowBuffer::zeros(&perturbation.domain(), 0);
    forward.extend(rows);
    let mut backward = forward.clone();
    perturbation.apply(
        map,
        &mut stream(0, "test", map as u64),
        &mut forward,
        &mut backward,
    );
    [forward, backward]
}

fn assert_inverts(perturbation: &dyn Perturbation, data: &Samples) {
    laws::perturbation(perturbation, data).unwrap();
    for map in 0..perturbation.maps() {
        assert_ne!(
            images(perturbation, map, data.rows())[0].rows(),
            data.rows()
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(16),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn backward_inverts_forward(columns in 1..9usize, angle in 0.1..6.0f64, seed: u64) {
        let bits = Bernoulli::fair(columns).sample(5, seed).unwrap();
        assert_inverts(&BitFlips::new(columns), &bits);

        let levels = [columns, 256, 3];
        let states = Categorical::uniform(&levels).unwrap().sample(5, seed).unwrap();
        assert_inverts(&SiteResampling::new(&levels).unwrap(), &states);

        let normal = |n| Gaussian::independent(vec![0.0; n], &vec![1.0; n]).unwrap().sample(5, seed).unwrap();
        let random = RandomMotions::new(columns, 0.7).unwrap().draws(2).unwrap();
        assert_inverts(&random, &normal(columns));
        assert_inverts(&random.rotations(true), &normal(columns));

        let (sin, cos) = angle.sin_cos();
        let turn = RigidMotions::new(vec![cos, -sin, sin, cos], vec![0.5, -1.0]).unwrap();
        assert_inverts(&turn.and(RigidMotions::shift(vec![1.0, 2.0]).unwrap()).unwrap(), &normal(2));
    }
}

#[test]
fn discrete_maps_reach_each_neighbour_once() {
    let neighbours = |perturbation: &dyn Perturbation, row: Samples| {
        let image = |map| {
            images(perturbation, map, row.rows())[0]
                .rows()
                .states()
                .to_vec()
        };
        let all: BTreeSet<_> = (0..perturbation.maps()).map(image).collect();
        assert_eq!(
            (all.len(), perturbation.weight()),
            (perturbation.maps(), 1.0)
        );
        Vec::from_iter(all)
    };
    let flips = neighbours(
        &BitFlips::new(3),
        Samples::binary(3, vec![0, 1, 1]).unwrap(),
    );
    assert_eq!(flips, [[0, 0, 1], [0, 1, 0], [1, 1, 1]]);
    let row = Samples::categorical(vec![3, 1, 2], vec![1, 0, 1]).unwrap();
    let shifts = neighbours(&SiteResampling::new(&[3, 1, 2]).unwrap(), row);
    assert_eq!(shifts, [[0, 0, 1], [1, 0, 0], [2, 0, 1]]);
}

#[test]
fn a_fixed_map_is_b_x_plus_v() {
    let turn = RigidMotions::new(vec![0.0, -1.0, 1.0, 0.0], vec![10.0, 20.0]).unwrap();
    let [forward, backward] = images(&turn, 0, Samples::real(2, vec![1.0, 2.0]).unwrap().rows());
    assert_eq!(forward.rows().reals(), [8.0, 21.0]);
    assert_eq!(backward.rows().reals(), [-18.0, 9.0]);
    let both = turn.clone().and(turn).unwrap();
    assert_eq!((both.weight(), both.averaged().weight()), (1.0, 0.5));
}

#[test]
fn random_maps_have_the_stated_law() {
    let point = [1.0, -2.0, 2.0];
    let copies = Samples::real(3, point.repeat(100_000)).unwrap();
    let shifts = RandomMotions::new(3, 0.5).unwrap();
    // A uniform rotation spreads the squared length, 9, evenly over the axes.
    for (motions, mean, variance) in [
        (shifts, point, 0.25),
        (shifts.rotations(true), [0.0; 3], 3.25),
    ] {
        for image in images(&motions, 0, copies.rows()) {
            let law = Gaussian::fit(&Samples::new(motions.domain(), image).unwrap()).unwrap();
            let covariance = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0].map(|x| x * variance);
            assert_abs_diff_eq!(law.mean(), &mean[..], epsilon = 0.025);
            assert_abs_diff_eq!(law.covariance(), &covariance[..], epsilon = 0.02 * variance);
        }
    }
}
