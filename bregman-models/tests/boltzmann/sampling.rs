use approx::assert_abs_diff_eq;
use bregman_core::{Model, Samples};
use bregman_models::{Annealing, Boltzmann, Enumeration, Error, Gibbs, Normalize, Sample};

use crate::random_model;

/// Spins with no biases, where `coupling(i, j)` joins each pair.
fn spin_model(sites: usize, coupling: impl Fn(usize, usize) -> f64) -> Boltzmann {
    let entry = |at: usize| {
        if at.is_multiple_of(sites + 1) {
            0.0
        } else {
            coupling(at / sites, at % sites)
        }
    };
    Boltzmann::from_spins(
        &vec![0.0; sites],
        &(0..sites * sites).map(entry).collect::<Vec<_>>(),
    )
    .unwrap()
}

/// An open chain, for which Z = 2·(2 cosh M)ⁿ⁻¹, and its ln Z in the 0/1 coding.
fn line(sites: usize, coupling: f64) -> (Boltzmann, f64) {
    let model = spin_model(
        sites,
        |i, j| if i.abs_diff(j) == 1 { coupling } else { 0.0 },
    );
    let log_z = 2f64.ln() + (sites - 1) as f64 * (2.0 * coupling.cosh()).ln() - model.spin_offset();
    (model, log_z)
}

/// Pearson's statistic of the rows against the model, which must show all its states.
fn chi_squared(model: &Boltzmann, rows: &Samples) -> f64 {
    let (counts, log_z) = (rows.merged(), model.log_normalizer(0).unwrap().value);
    assert_eq!(counts.len(), 1 << model.sites());
    let expected = model
        .log_densities(&counts)
        .unwrap()
        .into_iter()
        .map(|d| (d - log_z).exp() * rows.total_weight());
    expected
        .zip(counts.weights())
        .map(|(expected, count)| (count - expected).powi(2) / expected)
        .sum()
}

#[test]
fn enumeration_matches_the_chains_closed_form() {
    let (model, log_z) = line(14, 0.7);
    let found = model.log_normalizer(0).unwrap();
    assert_abs_diff_eq!(found.value, log_z, epsilon = 1e-12);
    assert_eq!(found.standard_error, 0.0);
    assert!(matches!(
        Enumeration::new(&line(23, 0.1).0),
        Err(Error::TooManyStates { .. })
    ));
}

#[test]
fn exact_and_gibbs_draws_follow_the_model() {
    let model = random_model(4, 1.0, 3);
    let (exact, gibbs) = (
        model.sample(50_000, 0).unwrap(),
        Gibbs::new().sample(&model, 50_000, 0).unwrap(),
    );
    assert_eq!(exact.r_hat, None);
    assert!(gibbs.r_hat.unwrap() < 1.01);
    for draws in [exact, gibbs] {
        // The 99.9% point with 15 degrees of freedom.
        assert!(chi_squared(&model, &draws.samples) < 37.7);
    }
}

#[test]
fn annealing_is_within_its_stated_error() {
    let (model, log_z) = line(40, 0.6);
    let misses = (0..12).map(|seed| {
        let estimate = Annealing::new()
            .max_steps(100)
            .log_normalizer(&model, seed)
            .unwrap();
        assert!(estimate.is_reliable());
        ((estimate.value - log_z) / estimate.standard_error).powi(2)
    });
    let mean_square = misses.sum::<f64>() / 12.0;
    assert!((0.25..2.5).contains(&mean_square), "{mean_square}");
    let tuned = model.log_normalizer(0).unwrap();
    assert!(
        tuned.standard_error <= 0.02 && (tuned.value - log_z).abs() < 0.06,
        "{tuned:?}"
    );
}

#[test]
fn a_seed_gives_the_same_bits_on_any_number_of_threads() {
    let model = random_model(30, 0.3, 0);
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            (
                model.sample(50, 1),
                Annealing::new().max_steps(20).log_normalizer(&model, 1),
            )
        })
    };
    assert!(run(1) == run(2) && run(1) == run(5));
}

#[test]
fn impossible_settings_are_refused() {
    let model = random_model(3, 1.0, 0);
    for gibbs in [
        Gibbs::new().chains(1),
        Gibbs::new().burn_in(0),
        Gibbs::new().thinning(0),
    ] {
        assert!(matches!(gibbs.sample(&model, 5, 0), Err(Error::Input(_))));
    }
    for annealing in [Annealing::new().runs(1), Annealing::new().max_steps(0)] {
        assert!(matches!(
            annealing.log_normalizer(&model, 0),
            Err(Error::Input(_))
        ));
    }
    assert!(model.sample(0, 0).is_err() && model.sample(usize::MAX, 0).is_err());
}
