//! E[G S_m] = E[∇^m G] by quadrature: a grid of rows, weighted by the density.

use bregman_scores::{Control, ExpertScore, GaussianScore, Moments, Samples, Score, Target};
use bregman_tensor::SymmetricTensor;

use crate::support::{log_cosh, relative_gap};

const WAVE: [f64; 2] = [0.7, -0.4];

/// The derivative of this order of sin(w·x + 0.3), less its factors of w.
fn wave(x: &[f64], order: usize) -> f64 {
    (WAVE[0] * x[0] + WAVE[1] * x[1] + 0.3 + order as f64 * std::f64::consts::FRAC_PI_2).sin()
}

fn assert_identity(score: &dyn Score, density: impl Fn(f64, f64) -> f64) {
    let axis = || (-70..=70).map(|step| 0.2 * f64::from(step));
    let cells: Vec<f64> = axis()
        .flat_map(|a| axis().flat_map(move |b| [a, b]))
        .collect();
    let weights = cells.chunks(2).map(|x| density(x[0], x[1])).collect();
    let data = Samples::real(2, cells)
        .unwrap()
        .with_weights(weights)
        .unwrap();
    let values = |order| {
        data.rows()
            .real_rows()
            .map(|x| wave(x, order))
            .collect::<Vec<_>>()
    };
    for control in [Control::None, Control::Mean, Control::Linear, Control::Auto] {
        let moments = Moments::new(4)
            .control(control)
            .estimate(score, &data, &Target::real(values(0)).unwrap())
            .unwrap();
        assert_eq!(moments.warnings(), []);
        for order in 1..=4 {
            let mean = data.mean(&values(order)).unwrap();
            let truth = SymmetricTensor::from_fn(2, order, |index| {
                index.iter().fold(mean, |all, &i| all * WAVE[i])
            });
            let gap = relative_gap(&moments.of_order(order)[0], &truth.unwrap());
            assert!(gap < 1e-7, "{control:?}, order {order}: {gap}");
        }
    }
}

/// The density, up to 2π, of a Gaussian with the covariance [[p, q], [q, r]].
fn gaussian(a: f64, b: f64, [p, q, r]: [f64; 3]) -> f64 {
    let determinant = p * r - q * q;
    (-0.5 * (r * a * a - 2.0 * q * a * b + p * b * b) / determinant).exp() / determinant.sqrt()
}

#[test]
fn under_a_gaussian() {
    let score = GaussianScore::new(&[0.5, -1.0], &[2.0, 0.6, 0.6, 1.0]).unwrap();
    assert_identity(&score, |a, b| gaussian(a - 0.5, b + 1.0, [2.0, 0.6, 1.0]));
}

#[test]
fn under_a_mixture() {
    let covariances = [2.0, 0.6, 0.6, 1.0, 0.5, -0.2, -0.2, 0.8];
    let score = GaussianScore::mixture(&[0.3, 0.7], &[0.5, -1.0, -2.0, 1.0], &covariances).unwrap();
    assert_identity(&score, |a, b| {
        0.3 * gaussian(a - 0.5, b + 1.0, [2.0, 0.6, 1.0])
            + 0.7 * gaussian(a + 2.0, b - 1.0, [0.5, -0.2, 0.8])
    });
}

#[test]
fn under_experts_with_a_gaussian_term() {
    let score = ExpertScore::new(
        vec![1.0, 0.5, -0.3, 1.1, 0.6, -0.6],
        vec![0.2, -0.5, 1.0],
        log_cosh,
    )
    .unwrap();
    let score = score
        .with_gaussian(vec![0.4, 0.1, 0.1, 0.3], vec![0.2, -0.1])
        .unwrap();
    assert_identity(&score, |a, b| {
        let experts = (a + 0.5 * b + 0.2).cosh()
            * (-0.3 * a + 1.1 * b - 0.5).cosh()
            * (0.6 * (a - b) + 1.0).cosh();
        (-0.5 * (0.4 * a * a + 0.2 * a * b + 0.3 * b * b) + 0.2 * a - 0.1 * b).exp() / experts
    });
}

#[cfg(feature = "models")]
#[test]
fn under_the_fitted_model_types() {
    use bregman_core::Model;
    use bregman_models::{Expert, Experts, Gaussian};

    fn check<M: Model + Score>(model: M) {
        let point = |a, b| Samples::real(2, vec![a, b]).unwrap();
        assert_identity(&model, |a, b| {
            model.log_densities(&point(a, b)).unwrap()[0].exp()
        });
    }
    let gaussian = Gaussian::new(&[0.5, -1.0], &[1.0, -0.3, -0.3, 0.8]).unwrap();
    let experts = |kind| Experts::new(kind, 2, &[0.5, 0.3, -0.3, 0.6, 0.4, -0.4]).unwrap();
    for kind in [Expert::LogCosh, Expert::Student, Expert::Softplus] {
        let model = experts(kind)
            .with_biases(&[0.2, -0.5, 1.0])
            .unwrap()
            .with_power(1.5)
            .unwrap();
        check(model.with_gaussian(&gaussian).unwrap());
    }
    check(gaussian);
    let kinked = experts(Expert::Laplace);
    assert!(kinked.at(&[1.0, 1.0], 1).is_ok());
    assert!(matches!(
        kinked.at(&[1.0, 1.0], 2),
        Err(bregman_scores::Error::NotSmooth(_))
    ));
}
