//! Whole density-ratio fits, cross-validation included, relative to the quadratic alone.

use bregman_bench::relative::Relative;
use bregman_core::generator::KullbackLeibler;
use bregman_core::{Noise, Samples};
use bregman_estimators::{DensityRatio, RatioFit};
use bregman_noise::Gaussian;
use criterion::Criterion;

const ROWS: usize = 5000;
const COLUMNS: usize = 5;

fn normal(shift: f64, deviation: f64, seed: u64) -> Samples {
    let mut mean = vec![0.0; COLUMNS];
    mean[0] = shift;
    let law = Gaussian::independent(mean, &[deviation; COLUMNS]).unwrap();
    law.sample(ROWS, seed).unwrap()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (denominator, level) = (normal(0.0, 1.0, 0), normal(0.0, 1.0, 1));
    let waves = level.rows().real_rows().map(|x| 1.0 + (2.0 * x[0]).sin());
    let wavy = level.clone().with_weights(waves.collect()).unwrap();
    let remark =
        |fit: RatioFit| format!("{} passes, width {:.2?}", fit.report().passes, fit.width());
    for (name, numerator) in [
        ("ratio/gaussian", normal(0.5, 0.8, 1)),
        ("ratio/wavy", wavy),
    ] {
        let mut group = Relative::new(&mut criterion, name);
        for (name, options) in [
            ("quadratic", DensityRatio::new().centres(0)),
            ("with kernels", DensityRatio::new()),
            (
                "with kernels, kl",
                DensityRatio::new().generator(KullbackLeibler),
            ),
        ] {
            group.add(
                name,
                || options.fit(&numerator, &denominator).unwrap(),
                remark,
            );
        }
        group.finish();
    }
    criterion.final_summary();
}
