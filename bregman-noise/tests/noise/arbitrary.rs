//! Constructors, given lengths and numbers at random: a usable distribution or an error.

use bregman_core::rand::RngExt;
use bregman_core::{Stream, stream};
use bregman_noise::*;

const ODD: [f64; 9] = [
    0.0,
    -1.0,
    1e-320,
    1e-150,
    1e150,
    -1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

fn numbers(rng: &mut Stream, usual: usize) -> Vec<f64> {
    let count = *[0, usual + 1]
        .get(rng.random_range(0..20))
        .unwrap_or(&usual);
    let number = |_| {
        let odd = ODD.get(rng.random_range(0..6 * ODD.len()));
        odd.copied().unwrap_or_else(|| rng.random())
    };
    (0..count).map(number).collect()
}

/// Whether there was a distribution to use.
fn survives(noise: Result<impl Noise, Error>, seed: u64) -> bool {
    let Ok(noise) = noise else { return false };
    let densities = noise.log_densities(&noise.sample(5, seed).unwrap());
    assert!(
        densities.unwrap().iter().all(|p| p.is_finite()),
        "seed {seed}"
    );
    true
}

#[test]
fn whatever_is_accepted_has_a_finite_density_at_its_draws() {
    let mut built = 0;
    for seed in 0..500 {
        let (rng, d) = (&mut stream(seed, "arbitrary", 0), 1 + seed as usize % 3);
        let law = |p: &f64| vec![*p, 1.0 - p];
        let given = Gaussian::independent(numbers(rng, d), &numbers(rng, d));
        let data = Samples::real(d, numbers(rng, 6 * d)).map_err(Error::from);
        let outcomes = [
            survives(Bernoulli::new(numbers(rng, d)), seed),
            survives(
                Categorical::new(numbers(rng, d).iter().map(law).collect()),
                seed,
            ),
            survives(Gaussian::new(numbers(rng, d), numbers(rng, d * d)), seed),
            survives(given.clone().and_then(|given| Folded::new(&given)), seed),
            survives(given, seed),
            survives(data.clone().and_then(|data| Gaussian::fit(&data)), seed),
            survives(
                data.and_then(|data| GaussianMixture::fit(&data, 2, seed)),
                seed,
            ),
        ];
        built += outcomes.into_iter().filter(|&built| built).count();
    }
    assert!((500..3000).contains(&built), "{built}");
}
