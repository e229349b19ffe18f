use approx::assert_relative_eq;
use bregman_tensor::faer::Mat;
use bregman_tensor::{Cp, Decomposition, Error, IncompleteTensor, Tensor, Warning};

use crate::planted::{Planter, on_threads};

/// The tensor, less its entries where a standard normal draw is below `cut`.
fn with_gaps(tensor: &Tensor, cut: f64) -> IncompleteTensor {
    let draws = Planter::new(77).tensor(tensor.shape());
    let entries = (tensor.as_slice().iter().zip(draws.as_slice()))
        .map(|(&x, &draw)| if draw < cut { f64::NAN } else { x });
    IncompleteTensor::new(tensor.shape(), entries.collect()).unwrap()
}

/// A model whose factors are half zeros and half positive.
fn positive(shape: &[usize], rank: usize, seed: u64) -> Cp {
    let signed = Planter::new(seed).cp(shape, rank);
    let clipped = |it: &Mat<f64>| Mat::from_fn(it.nrows(), rank, |i, r| it[(i, r)].max(0.0));
    Cp::new(
        vec![1.0; rank],
        signed.factors().iter().map(clipped).collect(),
    )
    .unwrap()
}

#[test]
fn exact_models_are_completed_in_any_unit() {
    let cases: [(&[usize], usize, f64, f64); 4] = [
        (&[30, 25], 2, -0.5, 1.0),
        (&[12, 9, 14], 4, -0.5, 1e-150),
        (&[30, 30, 30], 3, 1.28, 1e150),
        (&[6, 7, 5, 8], 3, 0.0, 1.0),
    ];
    for (seed, (shape, rank, cut, unit)) in (0..).zip(cases) {
        let factors = Planter::new(seed).cp(shape, rank).factors().to_vec();
        let whole = Cp::new(vec![unit; rank], factors)
            .unwrap()
            .to_tensor()
            .unwrap();
        let fit = Decomposition::new(rank)
            .fit_incomplete(&with_gaps(&whole, cut))
            .unwrap();
        assert!(fit.report.converged, "{shape:?}: {}", fit.report);
        assert!(
            fit.cp.distance(&whole).unwrap() < 1e-5 * whole.norm(),
            "{shape:?}"
        );
    }
}

#[test]
fn a_noisy_fit_is_stationary_in_the_entries_that_are_present() {
    let (mut planter, shape) = (Planter::new(1), [8, 9, 10]);
    let truth = positive(&shape, 3, 2);
    let (noisy, draws) = (planter.noisy(&truth, 0.2), Planter::new(77).tensor(&shape));
    let error = |cp: &Cp| {
        let model = cp.to_tensor().unwrap();
        let terms = (model
            .as_slice()
            .iter()
            .zip(noisy.as_slice())
            .zip(draws.as_slice()))
        .map(|((m, x), &draw)| f64::from(draw >= -0.5) * (m - x).powi(2));
        terms.sum::<f64>().sqrt()
    };
    for non_negative in [false, true] {
        let fit = |threads| {
            let decomposition = Decomposition::new(3).non_negative(non_negative);
            on_threads(threads, || {
                decomposition
                    .fit_incomplete(&with_gaps(&noisy, -0.5))
                    .unwrap()
            })
        };
        let (fit, again) = (fit(1), fit(3));
        assert_eq!(fit.cp, again.cp);
        let (least, zero) = (
            error(&fit.cp),
            Cp::new(vec![0.0; 3], truth.factors().to_vec()).unwrap(),
        );
        assert!(least < error(&truth));
        assert_relative_eq!(
            fit.report.relative_error.unwrap(),
            least / error(&zero),
            max_relative = 1e-9
        );
        for (mode, at, step) in (0..144).map(|k| (k % 3, k / 6, [1e-3, -1e-3][k / 3 % 2])) {
            let mut factors = fit.cp.factors().to_vec();
            let entry = &mut factors[mode][(at / 3, at % 3)];
            assert!(!non_negative || *entry >= 0.0);
            *entry += step;
            if !non_negative || *entry >= 0.0 {
                assert!(error(&Cp::new(fit.cp.weights().to_vec(), factors).unwrap()) > least);
            }
        }
    }
}

#[test]
fn non_negative_factors_are_recovered_with_their_zeros() {
    let truth = positive(&[20, 15, 25], 4, 3);
    let fit = Decomposition::new(4)
        .non_negative(true)
        .fit(&truth.to_tensor().unwrap())
        .unwrap();
    assert!(fit.cp.matching(&truth).unwrap().worst() > 1.0 - 1e-9);
    assert!(
        fit.report.converged && fit.report.warnings.is_empty(),
        "{}",
        fit.report
    );
    let fit = Decomposition::new(6)
        .non_negative(true)
        .fit(&Planter::new(4).noisy(&truth, 0.05))
        .unwrap();
    assert!(
        fit.report
            .warnings
            .iter()
            .any(|it| matches!(it, Warning::Surplus(_))),
        "{}",
        fit.report
    );
}

#[test]
fn the_true_rank_is_suggested() {
    for (seed, (rank, cut)) in (0..).zip([(1, -9.0), (3, -9.0), (4, -0.5)]) {
        let mut planter = Planter::new(seed);
        let truth = planter.cp(&[12, 14, 10], rank);
        let tensor = with_gaps(&planter.noisy(&truth, 0.1), cut);
        let ranks = Decomposition::new(1).compare_ranks(&tensor, 1..=5).unwrap();
        let own = &ranks.fits[ranks.suggested];
        assert_eq!(own.fit.cp.rank(), rank);
        assert!(
            (0.07..0.14).contains(&own.held_out_error),
            "{}",
            own.held_out_error
        );
        assert!(own.core_consistency.unwrap() > 98.0);
    }
}

#[test]
fn a_fit_that_runs_off_in_the_gaps_is_not_converged() {
    let mut flagged = 0;
    for seed in 0..8 {
        let mut planter = Planter::new(seed);
        let truth = planter.cp(&[15, 12, 10], 2);
        let noisy = planter.noisy(&truth, 0.3);
        let fit = Decomposition::new(4)
            .max_starts(1)
            .fit_incomplete(&with_gaps(&noisy, 1.1))
            .unwrap();
        let is_flagged = fit.report.warnings.contains(&Warning::Unsupported);
        assert!(!(is_flagged && fit.report.converged));
        assert!(is_flagged || fit.cp.distance(&noisy).unwrap() < 6.0 * noisy.norm());
        flagged += usize::from(is_flagged);
    }
    assert!(flagged > 0);
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let without = |gap: fn(usize) -> bool| {
        let entry = |at: usize| if gap(at) { f64::NAN } else { 1.0 + at as f64 };
        IncompleteTensor::new(&[4, 4, 4], (0..64).map(entry).collect())
    };
    assert_eq!(
        without(|at| at / 4 % 4 == 2),
        Err(Error::EmptySlice { mode: 1, index: 2 })
    );
    let refusal = |rank, tensor: IncompleteTensor| {
        Decomposition::new(rank)
            .fit_incomplete(&tensor)
            .unwrap_err()
    };
    assert_eq!(
        refusal(3, without(|at| at > 49).unwrap()),
        Error::Undetermined {
            rank: 3,
            most: 2,
            slice: Some((0, 3))
        }
    );
    assert_eq!(
        refusal(7, without(|at| at == 0).unwrap()),
        Error::Undetermined {
            rank: 7,
            most: 6,
            slice: None
        }
    );
    let negative = Tensor::new(&[2, 2], vec![0.0, -1.0, -2.0, -3.0]).unwrap();
    assert_eq!(
        Decomposition::new(1)
            .non_negative(true)
            .fit(&negative)
            .unwrap_err(),
        Error::NothingPositive
    );
}
