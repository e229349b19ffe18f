use approx::assert_abs_diff_eq;
use bregman_core::rand::RngExt;
use bregman_core::{Discrete, Domain, Model, Samples, model_gradient_error, stream};
use bregman_models::{Boltzmann, DiscreteFamily};

use crate::random_model;

fn random_rows(sites: usize, rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "rows", 0);
    let density = rng.random();
    Samples::binary(
        sites,
        (0..sites * rows)
            .map(|_| rng.random_bool(density).into())
            .collect(),
    )
    .unwrap()
}

/// ½xᵀMx + bᵀx.
fn quadratic(linear: &[f64], matrix: &[f64], x: &[f64]) -> f64 {
    let field = |i: usize| {
        linear[i]
            + 0.5
                * (0..x.len())
                    .map(|j| matrix[i * x.len() + j] * x[j])
                    .sum::<f64>()
    };
    (0..x.len()).map(|i| x[i] * field(i)).sum()
}

#[test]
fn density_gradient_and_logits_follow_their_formulas() {
    for (seed, sites) in (0..).zip([1, 2, 7, 8, 63, 64, 65, 100, 129, 200]) {
        let (model, data) = (
            random_model(sites, 1.0, seed),
            random_rows(sites, 300, seed),
        );
        let (densities, couplings) = (model.log_densities(&data).unwrap(), model.couplings());
        let (site, mut logits) = (sites / 2, vec![0.0; 600]);
        model.site_logits(data.rows(), site, &mut logits);
        let mut gradient = vec![0.0; model.parameters().len()];
        model.add_gradient(data.rows(), &densities, &mut gradient);
        for (r, row) in data.rows().state_rows().enumerate() {
            let mut x: Vec<f64> = row.iter().map(|&state| state.into()).collect();
            let pairs = (0..sites).flat_map(|i| (i + 1..sites).map(move |j| (i, j)));
            let features = x.iter().copied().chain(pairs.map(|(i, j)| x[i] * x[j]));
            gradient
                .iter_mut()
                .zip(features)
                .for_each(|(sum, feature)| *sum -= densities[r] * feature);
            assert_abs_diff_eq!(
                densities[r],
                quadratic(model.fields(), &couplings, &x),
                epsilon = 1e-11
            );
            let [zero, one] = [0.0, 1.0].map(|state| {
                x[site] = state;
                quadratic(model.fields(), &couplings, &x)
            });
            assert_abs_diff_eq!(
                logits[2 * r + 1] - logits[2 * r],
                one - zero,
                epsilon = 1e-11
            );
        }
        assert_abs_diff_eq!(gradient[..], vec![0.0; gradient.len()], epsilon = 1e-9);
    }
}

#[test]
fn spins_describe_the_same_distribution() {
    let (model, data) = (random_model(6, 1.0, 0), random_rows(6, 20, 0));
    let (biases, couplings) = (model.spin_biases(), model.spin_couplings());
    for (row, density) in data
        .rows()
        .state_rows()
        .zip(model.log_densities(&data).unwrap())
    {
        let spins: Vec<f64> = row
            .iter()
            .map(|&state| 2.0 * f64::from(state) - 1.0)
            .collect();
        assert_abs_diff_eq!(
            quadratic(&biases, &couplings, &spins),
            density + model.spin_offset(),
            epsilon = 1e-13
        );
    }
    let back = Boltzmann::from_spins(&biases, &couplings).unwrap();
    assert_abs_diff_eq!(back.parameters(), model.parameters(), epsilon = 1e-14);
}

#[test]
fn gradients_match_finite_differences() {
    let data = random_rows(5, 40, 1);
    assert!(model_gradient_error(&random_model(5, 1.0, 1), &data).unwrap() < 1e-9);
    let parity = |x: &[u8], out: &mut [f64]| out[usize::from(x.iter().sum::<u8>() % 2)] = 1.5;
    let family = DiscreteFamily::new(Domain::Binary(5), 2, parity).unwrap();
    assert!(model_gradient_error(&family, &data).unwrap() < 1e-9);
}

#[test]
fn bad_parameters_are_named() {
    let cases = [
        (Boltzmann::zeros(0), "the number of sites is 0"),
        (Boltzmann::zeros(usize::MAX), "cannot be allocated"),
        (
            Boltzmann::new(&[0.0; 2], &[0.0; 3]),
            "expected 4 couplings, but got 3",
        ),
        (
            Boltzmann::new(&[0.0, f64::NAN], &[0.0; 4]),
            "entry 2 of the fields is NaN",
        ),
        (
            Boltzmann::new(&[0.0; 2], &[0.0, 1.0, 2.0, 0.0]),
            "entry (1, 2) is 1 and its mirror is 2",
        ),
        (
            Boltzmann::new(&[0.0; 2], &[0.0, 0.0, 0.0, 3.0]),
            "entry 2 of the couplings' diagonal is 3",
        ),
    ];
    for (result, message) in cases {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(
        random_model(3, 1.0, 0)
            .log_densities(&random_rows(4, 2, 0))
            .is_err()
    );
}
