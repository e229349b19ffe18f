use bregman_core::rand::RngExt;
use bregman_core::{Model, Noise, Samples, Warning, stream};
use bregman_estimators::{
    DensityMatching, Estimator, Fit, Likelihood, NoiseContrastive, SiteLoss, Solver, Stop,
};
use bregman_models::{Autoregressive, Boltzmann, Gaussian, Gibbs};
use bregman_noise::Bernoulli;

use crate::common::zeros;

/// NCE and density matching against the same noise.
fn both<M: Model + Clone + 'static>(
    noise: impl Noise + Clone + 'static,
    start: M,
    data: &Samples,
) -> [Fit<M>; 2] {
    let estimators = [
        Estimator::new(NoiseContrastive::new(noise.clone())),
        Estimator::new(DensityMatching::new(noise)),
    ];
    estimators.map(|estimator| {
        let estimator = estimator.l2(1.0).solver(Solver::new().max_passes(60));
        estimator.fit(start.clone(), data).unwrap()
    })
}

#[test]
fn autoregressive_noise_matches_pseudolikelihood_where_independent_noise_fails() {
    const SITES: usize = 30;
    let mut rng = stream(0, "planted", 0);
    let mut spins = vec![0.0; SITES * SITES];
    for (i, j) in bregman_core::kernel::pairs::all(SITES) {
        spins[i * SITES + j] = rng.random_range(-0.35..0.35);
        spins[j * SITES + i] = spins[i * SITES + j];
    }
    let truth = Boltzmann::from_spins(&[0.0; SITES], &spins).unwrap();
    let gibbs = Gibbs::new().burn_in(100).thinning(5);
    let data = gibbs.sample(&truth, 1000, 0).unwrap().samples;
    let error = |fit: &Fit<Boltzmann>| {
        let pairs = fit.model().couplings().into_iter().zip(truth.couplings());
        pairs.map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    };
    let plain = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    let best = error(&plain.fit(zeros(&data), &data).unwrap());

    let start = Autoregressive::for_data(&data).unwrap();
    let noise = Estimator::new(Likelihood::new()).l2(1.0).fit(start, &data);
    let noise = noise.unwrap().into_converged().unwrap();
    for fit in both(noise, zeros(&data), &data) {
        assert!(fit.converged() && error(&fit) < 1.1 * best, "{fit}");
    }
    let [nce, matching] = both(Bernoulli::fit(&data).unwrap(), zeros(&data), &data);
    assert_eq!(nce.report().stop, Stop::DistantNoise);
    assert!(!matching.converged() && error(&matching) > 2.0 * best);
}

#[test]
fn distant_noise_fails_unless_the_rows_make_up_for_it() {
    let law = Bernoulli::new(vec![0.05; 10]).unwrap();
    let fit = |rows| {
        let data = law.sample(rows, 0).unwrap();
        let estimator = Estimator::new(NoiseContrastive::new(Bernoulli::fair(10)).nu(2.0));
        estimator.l2(5.0).fit(zeros(&data), &data).unwrap()
    };
    let few = fit(500);
    assert_eq!(few.report().stop, Stop::DistantNoise);
    assert!(matches!(
        few.report().warnings[..],
        [Warning::DistantNoise { rows: 1000, .. } | Warning::UnreachedData { .. }]
    ));
    let many = fit(300_000).into_converged().unwrap();
    assert!(many.couplings().iter().all(|coupling| coupling.abs() < 0.4));
}

#[test]
fn a_fit_that_grows_between_the_noise_rows_fails() {
    // The noise is the truth, so every coupling should be zero.
    let law = Bernoulli::fair(40);
    let fit = |rows, noise_rows| {
        let (data, noise) = (law.sample(rows, 0).unwrap(), law.sample(noise_rows, 1));
        let method = DensityMatching::new(law.clone()).noise_rows(noise.unwrap());
        let fit = Estimator::new(method).l2(2.0).fit(zeros(&data), &data);
        fit.unwrap()
    };
    assert_eq!(fit(300, 600).report().stop, Stop::DistantNoise);
    assert!(fit(4000, 12_000).converged());
}

#[test]
fn distant_noise_fails_on_real_columns_too() {
    // Twelve columns that share most of their variance, against noise that shares none.
    let independent = bregman_noise::Gaussian::independent(vec![0.0; 12], &[1.0; 12]).unwrap();
    let mut cells = independent.sample(400, 0).unwrap().rows().reals().to_vec();
    for row in cells.chunks_mut(12) {
        let common = row[0];
        (row[1..].iter_mut()).for_each(|cell| *cell = 0.92 * common + 0.4 * *cell);
    }
    let (data, start) = (
        Samples::real(12, cells).unwrap(),
        Gaussian::standard(12).unwrap(),
    );
    for fit in both(independent, start.clone(), &data) {
        assert!(!fit.converged(), "{fit}");
    }
    for fit in both(bregman_noise::Gaussian::fit(&data).unwrap(), start, &data) {
        assert!(fit.converged(), "{fit}");
    }
}
