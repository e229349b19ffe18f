use bregman_core::rand::RngExt;
use bregman_core::{Domain, Model, Samples, Scaling, stream};
use bregman_models::{ContinuousFamily, Expert, Experts, Gaussian};

pub const KINDS: [Expert; 4] = [
    Expert::Laplace,
    Expert::LogCosh,
    Expert::Student,
    Expert::Softplus,
];
pub const PRECISION: [f64; 9] = [2.0, -0.6, 0.3, -0.6, 1.5, 0.0, 0.3, 0.0, 1.0];

pub fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = stream(seed, "test", 0);
    (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
}

/// Three columns of very different units.
pub fn uneven(centred: bool) -> Scaling {
    let centre = if centred {
        vec![3e-8, -2.0, 1e8]
    } else {
        vec![0.0; 3]
    };
    Scaling::new(centre, vec![1e-8, 0.7, 1e8]).unwrap()
}

/// Positive standardised rows, in the units of `scaling`.
pub fn rows_in(scaling: &Scaling, domain: &Domain, rows: usize) -> Samples {
    let mut cells: Vec<f64> = uniform(3 * rows, 1).iter().map(|z| z + 1.1).collect();
    scaling.restore(&mut cells);
    match domain {
        Domain::NonNegative(_) => Samples::non_negative(3, cells),
        _ => Samples::real(3, cells),
    }
    .unwrap()
}

pub fn scrambled<M: Model>(mut model: M, seed: u64) -> M {
    let values = uniform(model.parameters().len(), seed);
    model.parameters_mut().copy_from_slice(&values);
    model
}

/// Every kind with every combination of parts, under- and overcomplete.
pub fn every_product() -> Vec<Experts> {
    let mut all = Vec::new();
    for (kind, count) in KINDS
        .into_iter()
        .flat_map(|kind| [0, 2, 5].map(|count| (kind, count)))
    {
        let plain = Experts::new(kind, 3, &vec![1.0; 3 * count]).unwrap();
        let biased = plain
            .clone()
            .with_biases(&vec![0.0; count])
            .unwrap()
            .with_power(1.5)
            .unwrap();
        for model in [plain, biased] {
            all.push(
                model
                    .clone()
                    .with_gaussian(&Gaussian::standard(3).unwrap())
                    .unwrap(),
            );
            all.push(model);
        }
    }
    let placed = all
        .into_iter()
        .map(|model| model.with_scaling(uneven(true)).unwrap());
    placed
        .zip(0..)
        .map(|(model, seed)| scrambled(model, seed))
        .collect()
}

pub fn polynomial_family() -> ContinuousFamily {
    ContinuousFamily::new(Domain::Real(3), 2, |x, features| {
        features
            .push(x[0] * x[0] * x[2])
            .first(0, 2.0 * x[0] * x[2])
            .first(2, x[0] * x[0]);
        features.second(0, 0, 2.0 * x[2]).second(2, 0, 2.0 * x[0]);
        features
            .push(x[1].sin())
            .first(1, x[1].cos())
            .second(1, 1, -x[1].sin());
    })
    .unwrap()
}
