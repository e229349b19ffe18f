use bregman_core::{Model, Samples, model_gradient_error};
use bregman_models::{Annealing, Gibbs, Normalize, Potts, sequence_weights};

use super::support::{assert_close, population, random_model, random_rows};

#[test]
fn the_density_is_the_sum_of_its_fields_and_couplings() {
    let couplings = [10.0, 20.0, 30.0, 40.0, 50.0, 60.0];
    let model = Potts::new(&[2, 3], &[1.0, 2.0, 0.1, 0.2, 0.3], &couplings).unwrap();
    let rows = Samples::categorical(vec![2, 3], vec![0, 2, 1, 0]).unwrap();
    assert_close(&model.log_densities(&rows).unwrap(), &[31.3, 42.1], 1e-15);
    assert_eq!(
        (model.field(1), model.field(2)),
        (Some(&[0.1, 0.2, 0.3][..]), None)
    );
    assert_eq!(
        (model.coupling(0, 1), model.coupling(1, 0)),
        (Some(&couplings[..]), None)
    );

    let levels = [3, 1, 4, 2];
    let error = model_gradient_error(&random_model(&levels, 1.0, 0), &random_rows(&levels, 30, 0));
    assert!(error.unwrap() < 1e-8);
}

#[test]
fn constructors_refuse_bad_sizes_and_numbers() {
    let message = |result: Result<Potts, _>| format!("{}", result.unwrap_err());
    assert!(message(Potts::zeros(&[])).contains("columns is 0"));
    assert!(message(Potts::zeros(&[2, 0])).contains("between 1 and 256"));
    assert!(message(Potts::zeros(&[257])).contains("between 1 and 256"));
    assert!(message(Potts::zeros(&vec![256; 1_000_000])).contains("cannot be allocated"));
    assert!(message(Potts::new(&[2, 2], &[0.0; 4], &[0.0; 3])).contains("expected 4 couplings"));
    assert!(message(Potts::new(&[2], &[0.0, f64::NAN], &[])).contains("finite"));
    assert!(message(Potts::zeros(&[2, 3]).unwrap().reference_gauge(&[2, 0])).contains("below 2"));
}

#[test]
fn gauges_keep_the_distribution() {
    let model = random_model(&[3, 4, 2, 3], 1.0, 1);
    let (centred, pinned) = (
        model.zero_sum_gauge(),
        model.reference_gauge(&[2, 0, 1, 1]).unwrap(),
    );
    for other in [&centred, &pinned] {
        assert_close(
            population(other).weights(),
            population(&model).weights(),
            1e-14,
        );
    }
    let block = centred.coupling(0, 1).unwrap();
    let rows = block.chunks(4).map(|row| row.iter().sum::<f64>());
    let columns = (0..4).map(|b| block[b..].iter().step_by(4).sum());
    assert_close(&rows.chain(columns).collect::<Vec<_>>(), &[0.0; 7], 1e-14);
    assert_close(&pinned.coupling(0, 1).unwrap()[8..], &[0.0; 4], 1e-14);
    let rows = Samples::categorical(vec![3, 4, 2, 3], vec![2, 0, 1, 1, 2, 3, 1, 1]).unwrap();
    assert_close(
        &pinned.log_densities(&rows).unwrap(),
        &[0.0, pinned.field(1).unwrap()[3]],
        1e-14,
    );
    assert_close(
        &pinned.coupling_scores(Some(0)).corrected,
        &model.coupling_scores(Some(0)).corrected,
        1e-14,
    );
}

#[test]
fn scores_are_corrected_norms_of_zero_sum_blocks() {
    // Each block is s·[1 −1; −1 1] plus main effects, with s = 1, 2, 3.
    let couplings = [
        6.0, 4.0, -1.0, 1.0, 2.0, -2.0, -2.0, 2.0, 3.0, -2.0, -3.0, 4.0,
    ];
    let model = Potts::new(&[2; 3], &[0.0; 6], &couplings).unwrap();
    let upper = |matrix: Vec<f64>| [matrix[1], matrix[2], matrix[5], matrix[7], matrix[4]];
    assert_close(
        &upper(model.coupling_scores(None).norms),
        &[2.0, 4.0, 6.0, 6.0, 0.0],
        1e-14,
    );
    assert_close(
        &upper(model.coupling_scores(Some(0)).norms),
        &[1.0, 2.0, 3.0, 3.0, 0.0],
        1e-14,
    );
    // The sites' means are 3, 4 and 5.
    assert_close(
        &upper(model.coupling_scores(None).corrected),
        &[-1.0, 0.25, 1.0, 1.0, 0.0],
        1e-14,
    );
    assert_eq!(
        Potts::zeros(&[3]).unwrap().coupling_scores(None).corrected,
        [0.0]
    );
}

#[test]
fn chains_agree_with_enumeration() {
    let model = random_model(&[3, 4, 2, 5], 0.8, 2);
    let draws = Gibbs::new().thinning(2).sample(&model, 40_000, 0).unwrap();
    assert!(draws.is_reliable());
    let moments = [draws.samples, population(&model)].map(|rows| {
        let shares: Vec<f64> = rows
            .weights()
            .iter()
            .map(|w| w / rows.total_weight())
            .collect();
        let mut sums = vec![0.0; model.parameters().len()];
        model.add_gradient(rows.rows(), &shares, &mut sums);
        sums
    });
    assert_close(&moments[0], &moments[1], 0.012);
    let annealed = Annealing::new().log_normalizer(&model, 0).unwrap();
    let exact = model.log_normalizer(0).unwrap();
    assert_eq!(exact.standard_error, 0.0);
    assert!((annealed.value - exact.value).abs() < 4.0 * annealed.standard_error);
}

#[test]
fn sequence_weights_match_a_direct_count() {
    let cases = [
        (5, 700, 4),
        (10, 600, 8),
        (75, 40, 24),
        (600, 30, 190),
        (6, 300, 0),
        (6, 300, 6),
    ];
    for (columns, rows, least) in cases {
        let data = random_rows(&vec![4; columns], rows, 5);
        let direct = |(row, own): (&[u8], &f64)| {
            let near =
                |other: &[u8]| row.iter().zip(other).filter(|(a, b)| a == b).count() >= least;
            let others = data.rows().state_rows().zip(data.weights());
            own / others
                .filter(|(other, _)| near(other))
                .map(|(_, w)| w)
                .sum::<f64>()
        };
        let expected: Vec<f64> = data
            .rows()
            .state_rows()
            .zip(data.weights())
            .map(direct)
            .collect();
        let found = sequence_weights(&data, least as f64 / columns as f64).unwrap();
        assert_close(&found, &expected, 1e-13);
    }
    let rows = Samples::binary(1, vec![0, 0, 1])
        .unwrap()
        .with_weights(vec![0.0, 3.0, 0.0])
        .unwrap();
    assert_eq!(sequence_weights(&rows, 0.8).unwrap(), [0.0, 1.0, 0.0]);
    assert!(sequence_weights(&rows, 80.0).is_err());
    assert!(sequence_weights(&Samples::real(1, vec![0.5]).unwrap(), 0.8).is_err());
}
