use approx::assert_relative_eq;
use bregman_tensor::{Cp, Decomposition, Error, Tensor, Warning};

use crate::planted::{Planter, on_threads};

#[test]
fn exact_models_are_recovered() {
    let cases: [(&[usize], usize); 7] = [
        (&[30, 8, 12], 6),
        (&[2, 40, 9], 5),
        (&[5, 6, 4, 7], 4),
        (&[3, 4, 3, 4, 3], 5),
        (&[6, 6, 6], 8),
        (&[200, 3, 4], 4),
        (&[4, 4, 4], 1),
    ];
    for (seed, (shape, rank)) in cases.into_iter().enumerate() {
        let truth = Planter::new(seed as u64).cp(shape, rank);
        let fit = Decomposition::new(rank)
            .fit(&truth.to_tensor().unwrap())
            .unwrap();
        assert!(
            fit.report.converged && fit.report.relative_error < Some(1e-9),
            "{shape:?}: {}",
            fit.report
        );
        assert!(
            fit.cp.matching(&truth).unwrap().worst() > 1.0 - 1e-9,
            "{shape:?}"
        );
        assert_eq!(fit.report.warnings, [], "{shape:?}");
    }
}

#[test]
fn noisy_fits_beat_the_truth_even_in_a_swamp() {
    for (seed, (cosine, noise)) in [(0.0, 0.5), (0.5, 0.1), (0.9, 0.01), (0.95, 0.001)]
        .into_iter()
        .enumerate()
    {
        let mut planter = Planter::new(seed as u64);
        let factors = [40, 30, 20].map(|n| planter.equiangular(n, 5, cosine));
        let truth = Cp::new(vec![1.0; 5], factors.to_vec()).unwrap();
        let tensor = planter.noisy(&truth, noise);
        let fit = Decomposition::new(5).fit(&tensor).unwrap();
        let error = fit.cp.distance(&tensor).unwrap();
        assert!(error < truth.distance(&tensor).unwrap(), "cosine {cosine}");
        assert_relative_eq!(
            fit.report.relative_error.unwrap(),
            error / tensor.norm(),
            max_relative = 1e-8
        );
        assert!(
            fit.cp.matching(&truth).unwrap().worst() > 0.97,
            "cosine {cosine}"
        );
        assert!(
            fit.report.converged && fit.report.warnings.is_empty(),
            "cosine {cosine}: {}",
            fit.report
        );
    }
}

#[test]
fn a_matrix_gets_its_singular_values() {
    let mut planter = Planter::new(1);
    let factors = vec![
        planter.equiangular(5, 3, 0.0),
        planter.equiangular(9, 3, 0.0),
    ];
    let matrix = Cp::new(vec![4.0, 3.0, 1.0], factors)
        .unwrap()
        .to_tensor()
        .unwrap();
    let fit = Decomposition::new(2).fit(&matrix).unwrap();
    assert_relative_eq!(fit.cp.weights(), &[4.0, 3.0][..], epsilon = 1e-12);
    assert_relative_eq!(
        fit.report.relative_error.unwrap(),
        26f64.sqrt().recip(),
        epsilon = 1e-12
    );
}

#[test]
fn a_rank_above_the_true_one_is_noted() {
    for (shape, rank, asked) in [
        ([9, 8, 7], 3, 5),
        ([9, 8, 7], 2, 30),
        ([5, 5, 5], 6, 9),
        ([1, 6, 5], 2, 4),
    ] {
        let truth = Planter::new(7).cp(&shape, rank);
        let fit = Decomposition::new(asked)
            .fit(&truth.to_tensor().unwrap())
            .unwrap();
        assert!(
            fit.report.converged && fit.report.relative_error < Some(1e-9),
            "{}",
            fit.report
        );
        assert!(
            fit.report
                .warnings
                .contains(&Warning::Surplus((rank..asked).collect())),
            "{}",
            fit.report
        );
        assert_eq!(fit.cp.weights()[rank..], vec![0.0; asked - rank]);
    }
    for seed in 0..3 {
        let mut planter = Planter::new(seed);
        let truth = planter.cp(&[15, 14, 13], 3);
        let fit = Decomposition::new(4)
            .max_starts(4)
            .fit(&planter.noisy(&truth, 0.05))
            .unwrap();
        assert!(
            matches!(&fit.report.warnings[0], Warning::Surplus(spare) if spare.len() == 1),
            "{}",
            fit.report
        );
    }
}

#[test]
fn a_tensor_with_no_best_fit_is_noted() {
    // Rank 3, but a limit of tensors of rank 2.
    let tensor = Tensor::from_fn(&[2, 2, 2], |index| {
        f64::from(index.iter().sum::<usize>() == 1)
    })
    .unwrap();
    let fit = Decomposition::new(2).fit(&tensor).unwrap();
    assert!(
        fit.report
            .warnings
            .contains(&Warning::Diverging(vec![0, 1])),
        "{}",
        fit.report
    );
    let fit = Decomposition::new(3).fit(&tensor).unwrap();
    assert!(
        fit.report.relative_error < Some(1e-9) && fit.cp.weights()[2] > 0.1,
        "{}",
        fit.report
    );
}

#[test]
fn zero_tiny_and_huge_tensors_get_finite_answers() {
    let fit = Decomposition::new(2)
        .fit(&Tensor::new(&[2, 3, 2], vec![0.0; 12]).unwrap())
        .unwrap();
    assert_eq!(
        (fit.cp.weights(), fit.report.relative_error),
        (&[0.0, 0.0][..], Some(0.0))
    );
    assert_eq!(
        fit.report.warnings,
        [Warning::ZeroTensor, Warning::Surplus(vec![0, 1])]
    );
    let unit = Planter::new(1).cp(&[4, 5, 6], 2).normalized();
    for scale in [1e-300, 1e-50, 1e50, 1e300] {
        let truth = Cp::new(vec![2.0 * scale, scale], unit.factors().to_vec()).unwrap();
        let fit = Decomposition::new(2)
            .fit(&truth.to_tensor().unwrap())
            .unwrap();
        assert_relative_eq!(
            fit.cp.weights(),
            truth.weights(),
            epsilon = 0.0,
            max_relative = 1e-9
        );
    }
}

#[test]
fn bad_options_are_refused_and_a_short_run_says_so() {
    let tensor = Planter::new(1).tensor(&[6, 6, 6]);
    let options = || Decomposition::new(3);
    for bad in [
        Decomposition::new(0),
        options().max_starts(0),
        options().tolerance(f64::NAN),
    ] {
        assert!(matches!(bad.fit(&tensor), Err(Error::OutOfRange { .. })));
    }
    assert!(matches!(
        Decomposition::new(usize::MAX).fit(&tensor),
        Err(Error::TooLarge { .. })
    ));
    assert!(options().memory(&[usize::MAX; 3]) > u64::MAX as f64);
    assert!(
        !options()
            .max_iterations(1)
            .fit(&tensor)
            .unwrap()
            .report
            .converged
    );
}

#[test]
fn the_thread_count_changes_no_bit() {
    let mut planter = Planter::new(5);
    let truth = planter.cp(&[90, 80, 70], 4);
    let tensor = planter.noisy(&truth, 0.2);
    let fit = |threads| on_threads(threads, || Decomposition::new(4).fit(&tensor).unwrap());
    let (one, three) = (fit(1), fit(3));
    assert_eq!((one.cp, one.report), (three.cp, three.report));
}

#[test]
fn spare_components_that_only_fit_noise_end_the_search_early() {
    let mut planter = Planter::new(0);
    let truth = planter.cp(&[24; 3], 3);
    let (clean, noisy) = (truth.to_tensor().unwrap(), planter.noisy(&truth, 0.05));
    let fit = Decomposition::new(9).fit(&noisy).unwrap();
    assert!(
        fit.report.converged && fit.report.starts == 4,
        "{}",
        fit.report
    );
    assert!(matches!(&fit.report.warnings[0], Warning::Surplus(spare) if spare.len() >= 4));
    // Nine components take up about a tenth of the noise's variance.
    assert!(fit.cp.distance(&clean).unwrap() < 0.02 * clean.norm());
}
