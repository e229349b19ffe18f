//! One or more distributions of every kind.

use bregman_noise::*;

pub fn bernoulli_mixture(columns: usize) -> BernoulliMixture {
    let component = |k: usize| {
        let probability = |i: usize| if i % 3 == k { 0.9 } else { 0.15 };
        Bernoulli::new((0..columns).map(probability).collect()).unwrap()
    };
    Mixture::new(vec![0.5, 0.3, 0.2], (0..3).map(component).collect()).unwrap()
}

pub fn categorical_mixture(levels: &[usize], weights: Vec<f64>) -> CategoricalMixture {
    let component = |k: usize| {
        let column = |(i, &q): (usize, &usize)| {
            (0..q)
                .map(|state| 0.3 / q as f64 + 0.7 * f64::from(state == (k + i) % q))
                .collect()
        };
        Categorical::new(levels.iter().enumerate().map(column).collect()).unwrap()
    };
    let components = (0..weights.len()).map(component).collect();
    Mixture::new(weights, components).unwrap()
}

/// Three components in the plane, about `spread` apart.
pub fn gaussian_mixture(spread: f64) -> GaussianMixture {
    let components = vec![
        Gaussian::new(vec![0.0, 0.0], vec![1.0, 0.6, 0.6, 1.0]).unwrap(),
        Gaussian::new(vec![spread, 0.0], vec![0.5, -0.2, -0.2, 0.8]).unwrap(),
        Gaussian::independent(vec![0.0, -spread], &[1.2, 0.5]).unwrap(),
    ];
    Mixture::new(vec![0.5, 0.3, 0.2], components).unwrap()
}

/// Small enough to enumerate, on both sides of the size at which mixtures use a table.
pub fn discrete() -> Vec<Box<dyn Noise>> {
    vec![
        Box::new(Bernoulli::fair(5)),
        Box::new(Bernoulli::new(vec![0.001, 0.5, 0.25, 0.7, 0.9985]).unwrap()),
        Box::new(Categorical::uniform(&[3, 1, 256]).unwrap()),
        Box::new(
            Categorical::new(vec![vec![0.001, 0.002, 0.996, 0.001], vec![0.25, 0.75]]).unwrap(),
        ),
        Box::new(bernoulli_mixture(5)),
        Box::new(bernoulli_mixture(13)),
        Box::new(categorical_mixture(&[3, 2, 4], vec![0.001, 0.6, 0.399])),
        Box::new(categorical_mixture(&[21, 21, 11], vec![0.1; 10])),
    ]
}

pub fn planar() -> Vec<Box<dyn Noise>> {
    vec![
        Box::new(Gaussian::new(vec![0.5, -1.0], vec![2.0, -0.9, -0.9, 0.7]).unwrap()),
        Box::new(gaussian_mixture(3.0)),
    ]
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build().unwrap().install(work)
}
