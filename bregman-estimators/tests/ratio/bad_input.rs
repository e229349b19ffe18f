use std::ops::ControlFlow;

use bregman_core::generator::{KullbackLeibler, Semicircle, Squared};
use bregman_core::rand::RngExt;
use bregman_core::{Samples, stream};
use bregman_estimators::{DensityRatio, Solver, Stop};

use super::support::{Blobs, map};

#[test]
fn unusable_input_is_named() {
    let good = Blobs::normal(&[0.0; 2], 1.0).sample(30, 0);
    let wide = Blobs::normal(&[0.0; 3], 1.0).sample(30, 0);
    let single = Samples::real(2, vec![0.0; 2]).unwrap();
    let bits = Samples::binary(2, vec![0, 1, 1, 0]).unwrap();
    let huge = map(&good, |_, x| 1e300 * x);
    let options = DensityRatio::new;
    for (options, numerator, cause) in [
        (options(), &wide, "denominator must have 3 real columns"),
        (options(), &single, "rows of the numerator is 1"),
        (options(), &huge, "between 1e-100 and 1e100"),
        (options(), &bits, "denominator must have 2 binary columns"),
        (options().categorical([2]), &good, "categorical column is 2"),
        (options().generator(Semicircle), &good, "generator's domain"),
        (options().folds(1), &good, "number of folds is 1"),
        (options().centres(0).quadratic(false), &good, "kernels is 0"),
    ] {
        let message = options.fit(numerator, &good).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(options().fit(&good, &good).unwrap().ratios(&wide).is_err());
}

#[test]
fn a_fit_that_is_cut_short_says_so() {
    let top = Blobs::normal(&[1.0], 1.0).sample(300, 0);
    let bottom = Blobs::normal(&[0.0], 1.0).sample(300, 1);
    let cancelling = Solver::new().on_progress(|_| ControlFlow::Break(()));
    for (solver, stop) in [
        (Solver::new().max_passes(1), Stop::MaxPasses),
        (cancelling, Stop::Cancelled),
    ] {
        let fit = DensityRatio::new().solver(solver).fit(&top, &bottom);
        assert_eq!(fit.unwrap().report().stop, stop);
    }
}

#[test]
fn degenerate_samples_give_finite_ratios() {
    for seed in 0..60 {
        let mut rng = stream(seed, "degenerate", 0);
        let columns = [1, 2, 5, 40][rng.random_range(0..4)];
        let mut draw = |seed| {
            let rows = [2, 3, 7, 60][rng.random_range(0..4)];
            let data = Blobs::normal(&vec![0.0; columns], 1.0).sample(rows, seed);
            let kind = rng.random_range(0..6);
            map(&data, |column, x| match kind {
                0 => 0.1,
                1 => x.round(),
                2 if column == 0 => 0.1,
                3 => x.powi(-9),
                4 => 1e90 * x,
                _ => x,
            })
        };
        let (top, bottom) = (draw(seed), draw(seed + 100));
        let options = DensityRatio::new().centres(20).seed(seed);
        let options = match seed % 3 {
            0 => options,
            1 => options.generator(KullbackLeibler),
            _ => options.generator(Squared),
        };
        let fit = match options.fit(&top, &bottom) {
            Ok(fit) => fit,
            // Copies of one row can all fall in one fold.
            Err(error) if error.to_string().contains("hold some rows out") => continue,
            Err(error) => panic!("seed {seed}: {error}"),
        };
        assert!(fit.converged() || seed % 3 != 0, "seed {seed}: {fit}");
        let far = map(&top, |_, x| x.signum() * f64::MAX);
        let mut numbers = [&top, &bottom, &far]
            .map(|at| fit.ratios(at).unwrap())
            .concat();
        numbers.extend([fit.divergence(), fit.divergence_error()]);
        numbers.extend([fit.overlap(), fit.effective_rows()]);
        let valid = |x: &f64| x.is_finite() && *x >= 0.0;
        assert!(numbers.iter().all(valid), "seed {seed}: {numbers:?}");
    }
}
