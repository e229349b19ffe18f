//! Fits that are large enough for the lean solver and for the deflated preconditioner.

use bregman_core::kernel::simd::largest_magnitude;
use bregman_core::{Model, SiteLoss};
use bregman_estimators::{Estimator, Solver};
use bregman_models::Potts;

use super::support::descendants;

#[test]
fn a_long_family_is_fitted_to_either_tolerance_on_any_number_of_threads() {
    let levels = [vec![21; 54], vec![2, 5]].concat();
    let (data, zeros) = (descendants(&levels, 150, 0), Potts::zeros(&levels).unwrap());
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood)
        .l2(10.0)
        .field_l2(0.01);
    let fit = |solver: Solver, threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let fit = pool.install(|| estimator.clone().solver(solver).fit(zeros.clone(), &data));
        fit.unwrap().into_converged().unwrap()
    };
    let mut objective = estimator.objective(&zeros, &data).unwrap();
    let mut gradient = vec![0.0; objective.dimension()];
    let least = objective.evaluate(fit(Solver::new(), 2).parameters(), &mut gradient);
    assert!(largest_magnitude(&gradient) < 1e-5);

    let [near, twin] = [1, 3].map(|threads| fit(Solver::new().relative_tolerance(1e-4), threads));
    assert!(near == twin);
    let excess = objective.evaluate(near.parameters(), &mut gradient) / least - 1.0;
    assert!((1e-8..1e-4).contains(&excess), "{excess}");
}
