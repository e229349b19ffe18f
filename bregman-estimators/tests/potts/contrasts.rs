//! Eq. 11, 13 and 16, and the group penalty, none of which knows of the Potts model.

use bregman_core::generator::Exponential;
use bregman_core::{Contrast, Model, Role, SiteLoss};
use bregman_estimators::{DensityMatching, Estimator, NoiseContrastive, Perturbed, Solver};
use bregman_models::{Normalize, Potts};
use bregman_noise::{Categorical, SiteResampling};

use super::support::{assert_close, population, random_model, random_rows};

#[test]
fn eq_11_and_13_recover_the_model_and_its_normaliser() {
    // The second is past the size at which the model's own preconditioner takes over.
    for levels in [&[3, 2, 4][..], &[12, 11, 10]] {
        let (truth, start) = (random_model(levels, 0.5, 0), Potts::zeros(levels).unwrap());
        let (noise, everywhere) = (Categorical::uniform(levels).unwrap(), population(&start));
        let estimators = [
            Estimator::new(NoiseContrastive::new(noise.clone()).noise_rows(everywhere.clone())),
            Estimator::new(DensityMatching::new(noise).noise_rows(everywhere)),
        ];
        for estimator in estimators {
            let fit = estimator.fit(start.clone(), &population(&truth)).unwrap();
            assert!(fit.converged() && fit.report().passes < 400, "{fit}");
            let [found, expected] = [fit.model(), &truth].map(Potts::zero_sum_gauge);
            assert_close(found.parameters(), expected.parameters(), 1e-3);
            let exact = fit.model().log_normalizer(0).unwrap().value;
            assert_close(&[fit.log_normalizer().unwrap()], &[exact], 1e-4);
        }
    }
}

#[test]
fn eq_16_with_site_resampling_is_the_kernels_contrast() {
    let levels = [3, 2, 5, 4];
    let data = random_rows(&levels, 200, 1);
    let estimators = [
        Estimator::new(
            Perturbed::new(SiteResampling::new(&levels).unwrap()).generator(Exponential),
        ),
        Estimator::new(SiteLoss::Contrast(Contrast::new(Exponential, 0.5).unwrap())),
    ];
    let [general, kernel] = estimators.map(|estimator| {
        let estimator = estimator.l2(1.0).solver(Solver::new().tolerance(1e-9));
        let fit = estimator
            .fit(Potts::zeros(&levels).unwrap(), &data)
            .unwrap();
        fit.into_converged().unwrap().zero_sum_gauge()
    });
    assert_close(general.parameters(), kernel.parameters(), 1e-6);
}

#[test]
fn the_group_penalty_meets_its_optimality_conditions() {
    let cases = [
        (vec![3, 4, 2, 5, 3, 4], 25.0, 0.0, 0.0),
        (vec![21; 8], 70.0, 0.0, 0.01),
        (vec![21; 8], 70.0, 1.0, 0.01),
    ];
    for (levels, l1, l2, field_l2) in cases {
        let (data, start) = (random_rows(&levels, 500, 2), Potts::zeros(&levels).unwrap());
        let estimator = Estimator::new(SiteLoss::Pseudolikelihood)
            .l1(l1)
            .l2(l2)
            .field_l2(field_l2);
        let estimator = estimator.solver(Solver::new().tolerance(1e-8));
        let fit = estimator.fit(start.clone(), &data).unwrap();
        assert!(fit.converged() && fit.report().passes < 300, "{fit}");

        let (point, strength) = (fit.model().parameters(), l1 / data.total_weight());
        let mut gradient = vec![0.0; point.len()];
        estimator
            .objective(&start, &data)
            .unwrap()
            .evaluate(point, &mut gradient);
        let norm = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>().sqrt();
        let mut blocks = [0; 2];
        for group in start.layout().groups() {
            let (block, slopes) = (&point[group.range.clone()], &gradient[group.range]);
            let size = norm(block);
            if matches!(group.role, Role::Field(_)) {
                assert!(norm(slopes) < 1e-7);
                continue;
            }
            blocks[usize::from(size > 0.0)] += 1;
            if size > 0.0 {
                let pull: Vec<f64> = block.iter().map(|entry| -strength * entry / size).collect();
                assert_close(slopes, &pull, 1e-8);
            } else {
                assert!(norm(slopes) <= strength + 1e-7);
            }
        }
        assert!(blocks.iter().all(|&count| count > 0), "{blocks:?}");
    }
}
