//! Two coupled angles under the cosine von Mises model (Mardia, Taylor and Subramaniam, 2007). It is
//! drawn from, fitted by score matching, and normalised.

use std::f64::consts::TAU;

use bregman_core::math::log_sum_exp;
use bregman_core::{Domain, Model, Samples, laws};
use bregman_estimators::{Estimator, ScoreMatching};
use bregman_models::{ContinuousFamily, Normalize, Sample};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The cosine and sine of each angle, and the cosine of their difference.
    let start = ContinuousFamily::new(Domain::circle(2), 5, |x, features| {
        for (i, (sin, cos)) in x.iter().map(|x| x.sin_cos()).enumerate() {
            features.push(cos).first(i, -sin).second(i, i, -cos);
            features.push(sin).first(i, cos).second(i, i, -sin);
        }
        let (sin, cos) = (x[0] - x[1]).sin_cos();
        features.push(cos).first(0, -sin).first(1, sin);
        features
            .second(0, 0, -cos)
            .second(1, 1, -cos)
            .second(0, 1, cos);
    })?;
    let mut truth = start.clone();
    truth
        .parameters_mut()
        .copy_from_slice(&[-2.0, 0.0, 0.5, 1.0, 1.0]);
    let data = truth.sample(10_000, 0)?.samples;
    laws::differentiable(&truth, &data)?;

    let model = Estimator::new(ScoreMatching::new())
        .fit(start, &data)?
        .into_converged()?;
    println!(
        "θ = {:.2?}, truly {:?}",
        model.parameters(),
        truth.parameters()
    );
    let mut errors = model.parameters().iter().zip(truth.parameters());
    assert!(errors.all(|(found, truth)| (found - truth).abs() < 0.12));

    // The rectangle rule converges geometrically on a circle.
    let grid = (0..64 * 64).flat_map(|k| [k / 64, k % 64].map(|step| TAU * f64::from(step) / 64.0));
    let grid = Samples::from_values(model.domain(), grid.collect())?;
    let quadrature = log_sum_exp(&model.log_densities(&grid)?) + 2.0 * (TAU / 64.0).ln();
    let found = model.log_normalizer(0)?;
    println!(
        "ln Z = {:.4} ± {:.4}, and by quadrature {quadrature:.4}",
        found.value, found.standard_error
    );
    assert!(
        found.standard_error < 0.02
            && (found.value - quadrature).abs() < 4.0 * found.standard_error
    );
    Ok(())
}

#[test]
fn the_normaliser_matches_quadrature() {
    main().unwrap();
}
