use bregman_core::generator::Semicircle;
use bregman_core::{Model, Samples};
use bregman_estimators::{
    DensityMatching, Estimator, NoiseContrastive, Perturbed, SiteLoss, Solver,
};
use bregman_models::Boltzmann;
use bregman_noise::{Bernoulli, BitFlips};

use super::support::*;

#[test]
fn impossible_options_and_mismatched_sizes_are_named() {
    let data = random_rows(3, 20, 0);
    let sites = || Estimator::new(SiteLoss::Pseudolikelihood);
    let nce = |columns| NoiseContrastive::new(Bernoulli::fair(columns));
    let flips = |columns| Perturbed::new(BitFlips::new(columns));
    let cases = [
        (sites().l2(-1.0), "the L2 penalty is -1, but"),
        (
            sites().field_l2(f64::NAN),
            "the L2 penalty on fields is NaN, but",
        ),
        (
            sites().solver(Solver::new().tolerance(0.0)),
            "the tolerance is 0, but",
        ),
        (
            sites().solver(Solver::new().max_passes(0)),
            "the limit on passes is 0, but",
        ),
        (Estimator::new(nce(3).nu(0.0)), "nu is 0, but"),
        (Estimator::new(nce(3).nu(1e-9)), "the number of noise rows"),
        (Estimator::new(nce(3).nu(1e30)), "the number of noise rows"),
        (
            Estimator::new(nce(4)),
            "the noise must have 3 binary columns, not 4",
        ),
        (
            Estimator::new(nce(3).noise_rows(random_rows(2, 5, 0))),
            "must have 3 binary columns, not 2",
        ),
        (
            Estimator::new(nce(3).generator(Semicircle)),
            "would leave the generator's domain",
        ),
        (
            Estimator::new(DensityMatching::new(Bernoulli::fair(3)).log_level(f64::NAN)),
            "the log level is NaN",
        ),
        (
            Estimator::new(flips(2)),
            "the perturbation must have 3 binary columns, not 2",
        ),
        (Estimator::new(flips(3).alpha(0.0)), "alpha is 0, but"),
        (
            Estimator::new(flips(3).alpha(0.6).generator(Semicircle)),
            "alpha is 0.6, but must be at most 0.5",
        ),
    ];
    for (estimator, message) in cases {
        let error = estimator
            .fit(Boltzmann::zeros(3).unwrap(), &data)
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{error}");
    }
    let error = sites()
        .fit(Boltzmann::zeros(4).unwrap(), &data)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the data must have 4 binary columns, not 3 binary columns"
    );
}

#[test]
fn degenerate_data_give_finite_results_or_errors() {
    let mut fitted = 0;
    for seed in 0..6 {
        let sites = [1, 2, 3, 5, 9, 30][seed as usize];
        let rows = random_rows(sites, 4, seed);
        let reweigh = |weights: [f64; 4]| rows.clone().with_weights(weights.into()).unwrap();
        let tables = [
            random_rows(sites, 1, seed),
            Samples::binary(sites, vec![1; 5 * sites]).unwrap(),
            reweigh([0.0, 0.0, 1.0, 2.0]),
            reweigh([1e300, 1.0, 1e-300, 1.0]),
            reweigh([1e-300; 4]),
            rows.clone(),
        ];
        for data in tables {
            for estimator in every_estimator(&data) {
                for l2 in [0.0, 1.0] {
                    let estimator = estimator
                        .clone()
                        .l2(l2)
                        .solver(Solver::new().max_passes(40));
                    let Ok(fit) = estimator.fit(Boltzmann::zeros(sites).unwrap(), &data) else {
                        continue;
                    };
                    let report = [
                        fit.report().objective,
                        fit.report().gradient_norm,
                        fit.log_normalizer().unwrap_or(0.0),
                    ];
                    assert!(
                        fit.model()
                            .parameters()
                            .iter()
                            .chain(&report)
                            .all(|x| x.is_finite()),
                        "{fit} on {data:?}"
                    );
                    fitted += 1;
                }
            }
        }
    }
    assert!(fitted > 500, "only {fitted} fits ran");
}
