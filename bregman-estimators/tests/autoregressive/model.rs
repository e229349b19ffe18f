use bregman_core::shared::states;
use bregman_core::{Domain, Model, Role, Samples, Warning, model_gradient_error};
use bregman_estimators::{Estimator, Likelihood, Solver};
use bregman_models::{Autoregressive, Sample};

use super::random_model;
use crate::common::{assert_close, on_threads};

fn small_domains() -> [Domain; 3] {
    [
        Domain::Binary(1),
        Domain::Binary(5),
        Domain::Categorical(vec![3, 1, 2, 4]),
    ]
}

fn all_states(domain: &Domain) -> Samples {
    let count = states::count(domain, 1000).unwrap();
    Samples::new(domain.clone(), states::rows(domain, 0..count)).unwrap()
}

fn chances(model: &Autoregressive) -> Vec<f64> {
    let densities = model.log_densities(&all_states(&model.domain())).unwrap();
    densities.iter().map(|density| density.exp()).collect()
}

#[test]
fn the_density_is_the_product_of_its_regressions() {
    // Column 1 has the law (1, 3)/4. Column 0 has (1, 1, 2)/4 after a zero, and (1, 5, 2)/8 after a one.
    let fields = [1.0, 3.0, 1.0, 1.0, 2.0].map(f64::ln);
    let couplings = [1.0, 1.0, 1.0, 1.0, 5.0, 1.0].map(f64::ln);
    let domain = Domain::Categorical(vec![3, 2]);
    let model = Autoregressive::new(&domain, &[1, 0], &fields, &couplings).unwrap();
    let expected = [2.0, 2.0, 4.0, 3.0, 15.0, 6.0].map(|count| count / 32.0);
    assert_close(&chances(&model), &expected, 1e-14, "two columns");
}

#[test]
fn it_is_normalised_and_draws_follow_it() {
    const DRAWS: usize = 50_001;
    for domain in small_domains() {
        let model = random_model(&domain, 1.5);
        let (chances, all) = (chances(&model), all_states(&domain));
        assert_close(&[chances.iter().sum()], &[1.0], 1e-13, &domain);
        let draws = model.sample(DRAWS, 1).unwrap().samples;
        for (state, chance) in all.rows().state_rows().zip(chances) {
            let count = draws
                .rows()
                .state_rows()
                .filter(|row| *row == state)
                .count() as f64;
            let expected = chance * DRAWS as f64;
            assert!((count - expected).abs() < 4.0 * expected.sqrt() + 2.0);
        }
        assert!(model_gradient_error(&model, &all).unwrap() < 1e-8);
    }
}

#[test]
fn the_masked_kernels_agree_with_the_density() {
    // These span several tiles, with sites of the protein size and one that is wider than a tile.
    for domain in [
        Domain::Binary(1),
        Domain::Binary(64),
        Domain::Binary(141),
        Domain::Categorical(vec![4]),
        Domain::Categorical(vec![21; 8]),
        Domain::Categorical(vec![3, 70, 1, 2, 30, 40, 5]),
    ] {
        let model = random_model(&domain, 0.5);
        let rows = model.sample(1100, 2).unwrap().samples;
        let data = rows.with_weights((0..1100).map(|row| f64::from(row % 3)).collect());
        let data = data.unwrap();
        let evaluate = || {
            let mut objective = model.fast_paths().likelihood_objective(&data).unwrap();
            let mut gradient = vec![f64::NAN; model.parameters().len()];
            (
                objective.evaluate(model.parameters(), &mut gradient),
                gradient,
            )
        };
        let (loss, gradient) = on_threads(1, evaluate);
        assert_eq!(on_threads(3, evaluate), (loss, gradient.clone()));

        let mean = data.mean(&model.log_densities(&data).unwrap()).unwrap();
        assert_close(&[loss], &[-mean], 1e-12, &domain);
        let shares = data.weights().iter().map(|w| -w / data.total_weight());
        let mut expected = vec![0.0; gradient.len()];
        model.add_gradient(data.rows(), &shares.collect::<Vec<_>>(), &mut expected);
        assert_close(&gradient, &expected, 1e-12, &domain);
    }
}

#[test]
fn a_fit_to_exact_frequencies_finds_the_law_in_a_few_passes() {
    for domain in small_domains() {
        let truth = random_model(&domain, 1.0);
        let data = all_states(&domain).with_weights(chances(&truth)).unwrap();
        let start = Autoregressive::zeros(&domain, truth.order()).unwrap();
        let solver = Solver::new().tolerance(1e-9).max_passes(60);
        let estimator = Estimator::new(Likelihood::new()).l2(1e-10).solver(solver);
        let model = estimator
            .fit(start, &data)
            .unwrap()
            .into_converged()
            .unwrap();
        assert_close(&chances(&model), data.weights(), 1e-6, &domain);
    }
}

#[test]
fn sites_go_by_rising_entropy_and_are_named_by_their_columns() {
    let data = Samples::binary(3, vec![0, 1, 0, 1, 1, 0, 0, 1, 0, 1, 1, 1]).unwrap();
    let mut model = Autoregressive::for_data(&data).unwrap();
    assert_eq!(model.order(), [1, 2, 0]);
    assert_eq!(model.layout().groups().next().unwrap().role, Role::Field(1));
    let warnings = [
        Warning::ConstantColumn { column: 1 },
        Warning::EmptyCell {
            columns: (0, 2),
            pairs: 1,
        },
    ];
    assert_eq!(model.prepare(&data, false).warnings, warnings);
}

#[test]
fn bad_shapes_are_refused() {
    let bits = Domain::Binary(2);
    for order in [&[0][..], &[0, 0], &[0, 2]] {
        assert!(Autoregressive::zeros(&bits, order).is_err());
    }
    assert!(Autoregressive::new(&bits, &[0, 1], &[0.0; 3], &[]).is_err());
    assert!(Autoregressive::new(&bits, &[0, 1], &[0.0; 2], &[f64::NAN]).is_err());
    assert!(Autoregressive::for_data(&Samples::real(1, vec![0.5]).unwrap()).is_err());
}
