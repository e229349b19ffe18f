use std::sync::Arc;

use bregman_core::generator::{
    Brier, Exponential, ItakuraSaito, KullbackLeibler, Logistic, Power, Squared,
};
use bregman_core::{Generator, Samples, Warning};
use bregman_estimators::{DensityRatio, RatioFit};

use super::support::{Blobs, map, relative_error};
use crate::common::on_threads;

fn fit_and_error(
    options: &DensityRatio,
    (top, bottom): &(Blobs, Blobs),
    rows: [usize; 2],
) -> (RatioFit, f64) {
    let samples = (top.sample(rows[0], 1), bottom.sample(rows[1], 2));
    let fit = options.fit(&samples.0, &samples.1).unwrap();
    assert!(fit.converged(), "{fit}");
    let at = bottom.sample(4000, 3);
    let error = relative_error(&fit.ratios(&at).unwrap(), &top.ratios(bottom, &at));
    (fit, error)
}

fn gaussians() -> (Blobs, Blobs) {
    (
        Blobs::normal(&[0.5, 0.0], 0.8),
        Blobs::normal(&[0.0; 2], 1.0),
    )
}

/// Three peaks and a floor, over one wide Gaussian.
fn peaks() -> (Blobs, Blobs) {
    let peaks = [[1.0, 1.0], [-1.0, 0.5], [0.0, -1.0]].map(|mean| (mean.to_vec(), 0.35));
    let floor = (vec![0.0; 2], 1.0);
    let top = peaks.into_iter().chain([floor.clone()]).collect();
    (Blobs(top), Blobs(vec![floor]))
}

#[test]
fn every_generator_recovers_a_gaussian_ratio() {
    let generators: [Arc<dyn Generator>; 7] = [
        Arc::new(Logistic),
        Arc::new(Exponential),
        Arc::new(Brier),
        Arc::new(KullbackLeibler),
        Arc::new(ItakuraSaito),
        Arc::new(Squared),
        Arc::new(Power::new(0.3).unwrap()),
    ];
    for generator in generators {
        let options = DensityRatio::new().generator(generator).centres(30);
        let (fit, error) = fit_and_error(&options, &gaussians(), [3000; 2]);
        assert!(error < 0.15, "{fit}: {error}");
    }
}

#[test]
fn the_error_falls_with_the_sample_size_whatever_the_balance() {
    let error = |rows| fit_and_error(&DensityRatio::new(), &gaussians(), rows).1;
    let few = error([200, 200]);
    for rows in [[20_000, 4000], [4000, 20_000]] {
        assert!(error(rows) < (0.5 * few).min(0.06), "{rows:?}");
    }
}

#[test]
fn kernels_find_what_a_quadratic_cannot() {
    let run = |options| fit_and_error(&options, &peaks(), [3000; 2]);
    let (quadratic, missed) = run(DensityRatio::new().centres(0));
    assert!(quadratic.width().is_none() && missed > 0.5, "{missed}");
    for with_quadratic in [true, false] {
        let (fit, error) = run(DensityRatio::new().quadratic(with_quadratic));
        assert!(fit.width().is_some() && error < 0.2, "{error}");
        assert_eq!(fit.quadratic_l2().is_some(), with_quadratic);
    }
}

#[test]
fn the_divergence_and_overlap_match_their_closed_forms() {
    // For N(1, 1) over N(0, 1): KL is ½, the Bhattacharyya coefficient e^(−⅛), the overlap 2Φ(−½).
    let pair = (Blobs::normal(&[1.0], 1.0), Blobs::normal(&[0.0], 1.0));
    let cases: [(Arc<dyn Generator>, f64); 2] = [
        (Arc::new(KullbackLeibler), 0.5),
        (Arc::new(Exponential), 2.0 - 2.0 * (-0.125f64).exp()),
    ];
    for (generator, truth) in cases {
        let options = DensityRatio::new().generator(generator).centres(20);
        let (fit, _) = fit_and_error(&options, &pair, [5000, 10_000]);
        assert!((fit.divergence() - truth).abs() < 3.0 * fit.divergence_error());
        assert!(fit.divergence_error() < 0.05 * truth);
        assert!((fit.overlap() - 0.617).abs() < 0.03);
        assert!((fit.effective_rows() / 10_000.0 - (-1f64).exp()).abs() < 0.07);
        assert_eq!(fit.report().warnings, []);
    }
}

#[test]
fn samples_of_one_law_have_a_flat_ratio() {
    let pair = (Blobs::normal(&[0.0; 6], 1.0), Blobs::normal(&[0.0; 6], 1.0));
    let (fit, error) = fit_and_error(&DensityRatio::new(), &pair, [500; 2]);
    assert!(error < 0.1 && fit.divergence() < 0.01, "{error}");
}

#[test]
fn distant_samples_are_warned_of() {
    for distance in [5.0, 1e3] {
        let top = Blobs::normal(&[distance, 0.0], 1.0).sample(500, 1);
        let bottom = Blobs::normal(&[0.0; 2], 1.0).sample(500, 2);
        let fit = DensityRatio::new().fit(&top, &bottom).unwrap();
        let warnings = &fit.report().warnings[..];
        assert!(
            matches!(warnings, [Warning::LittleOverlap { overlap, .. }] if *overlap < 0.05),
            "{fit}"
        );
    }
}

#[test]
fn units_do_not_matter() {
    let (top, bottom) = (peaks().0.sample(600, 1), peaks().1.sample(600, 2));
    let ratios = |scales: [f64; 2]| {
        let rescale = |data| map(data, |column, x| (x + 100.0) * scales[column]);
        let fit = DensityRatio::new().fit(&rescale(&top), &rescale(&bottom));
        fit.unwrap().ratios(&rescale(&bottom)).unwrap()
    };
    for scales in [[1e-8, 1e8], [1e90, -1e-90]] {
        assert!(relative_error(&ratios(scales), &ratios([1.0; 2])) < 1e-6);
    }
}

#[test]
fn a_weight_is_a_repeated_row_on_any_number_of_threads() {
    let (top, bottom) = (peaks().0.sample(1500, 1), peaks().1.sample(1500, 2));
    let cells = top.rows().reals();
    let repeated = Samples::real(2, [cells, &cells[..400]].concat()).unwrap();
    let counts = (0..1500).map(|row| if row < 200 { 2.0 } else { 1.0 });
    let weighted = top.with_weights(counts.collect()).unwrap();
    let fit = |top: &Samples, threads| {
        let fit = || DensityRatio::new().centres(40).fit(top, &bottom).unwrap();
        on_threads(threads, fit)
    };
    assert_eq!(fit(&repeated, 1), fit(&weighted, 3));
}
