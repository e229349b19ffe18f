//! A model of your own, fitted by noise-contrastive estimation with two generators.

use bregman_core::generator::{Exponential, Logistic};
use bregman_core::{Domain, Model, Rows};
use bregman_estimators::{Estimator, NoiseContrastive};
use bregman_models::{Enumeration, Sample};
use bregman_noise::Bernoulli;

/// Eight bits in a line: ln p = θ₀·(ones) + θ₁·(neighbours that agree).
#[derive(Clone)]
struct Line([f64; 2]);

fn features(row: &[u8]) -> [f64; 2] {
    let agreements = row.windows(2).filter(|pair| pair[0] == pair[1]).count();
    [row.iter().sum::<u8>().into(), agreements as f64]
}

#[rustfmt::skip]
impl Model for Line {
    fn domain(&self) -> Domain { Domain::Binary(8) }
    fn parameters(&self) -> &[f64] { &self.0 }
    fn parameters_mut(&mut self) -> &mut [f64] { &mut self.0 }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        for ([ones, agreements], out) in rows.state_rows().map(features).zip(out) {
            *out = self.0[0] * ones + self.0[1] * agreements;
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        for ([ones, agreements], weight) in rows.state_rows().map(features).zip(weights) {
            gradient[0] += weight * ones;
            gradient[1] += weight * agreements;
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let truth = Line([-0.3, 0.8]);
    let data = Enumeration::new(&truth)?.sample(20_000, 0)?.samples;
    let nce = NoiseContrastive::new(Bernoulli::fit(&data)?);
    for method in [nce.clone().generator(Logistic), nce.generator(Exponential)] {
        let fit = Estimator::new(method).fit(Line([0.0; 2]), &data)?;
        println!("{fit}\n  θ = {:.3?}, truly {:?}", fit.model().0, truth.0);
        let Line(found) = fit.into_converged()?;
        assert!(
            found
                .iter()
                .zip(truth.0)
                .all(|(found, truth)| (found - truth).abs() < 0.03)
        );
    }
    Ok(())
}

#[test]
fn both_generators_recover_the_truth() {
    main().unwrap();
}
