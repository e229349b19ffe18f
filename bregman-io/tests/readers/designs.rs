//! Sampling weights and clusters.

use bregman_io::{ErrorKind, Samples};

use crate::support::*;

/// The rows of each independent unit.
fn units(samples: &Samples) -> Vec<Vec<usize>> {
    let design = samples.design();
    let rows = design
        .units()
        .map(|unit| unit.rows.iter().map(|&(row, _)| row).collect());
    rows.collect()
}

#[test]
fn both_follow_their_rows_when_others_are_dropped() {
    let nan = f64::NAN;
    let rows = [
        [0.0, 100.0, 1.0, 7.0],
        [nan, 900.0, 1.0, 8.0],
        [1.0, 100.0, 0.0, 9.0],
        [1.0, 0.0, 1.0, 9.0],
        [1.0, 200.0, 1.0, 7.0],
    ];
    let text: String = rows
        .iter()
        .map(|[a, w, b, c]| format!("{a},{w},{b},{c}\n"))
        .collect();
    for table in [text.into_bytes(), npy_f64(&[5, 4], rows.as_flattened())] {
        let found = read(table, "--sampling-weights 2 --cluster 4 --missing drop").unwrap();
        assert_eq!(found.samples.rows().states(), [0, 1, 1, 0, 1, 1]);
        assert_eq!(units(&found.samples), [vec![0, 2], vec![1]]);
        // Kish's effective number of rows is 4² / 6, shared as 1 : 1 : 2.
        let mut shares = found.samples.weights().iter().zip([1.0, 1.0, 2.0]);
        assert!(shares.all(|(weight, share)| (weight - share * 2.0 / 3.0).abs() < 1e-12));
    }
}

#[test]
fn clusters_may_be_many_texts_or_long_numbers_and_are_not_row_labels() {
    for prefix in ["person ", "123456789012345678901"] {
        let row = |row: usize| format!("{prefix}{},{},{}\n", row % 300, row % 2, row / 7 % 2);
        let table = format!("id,a,b\n{}", String::from_iter((0..600).map(row)));
        let found = read(table, "--cluster id").unwrap();
        assert_eq!(found.schema.names(), ["a", "b"]);
        let expected = Vec::from_iter((0..300).map(|first| vec![first, first + 300]));
        assert_eq!(units(&found.samples), expected);
    }
}

#[test]
fn bad_cells_are_refused_by_place() {
    let table = "a,b,w,c\n0,1,1,x\n1,0,2,NA\n1,1,,x\n";
    refused(
        table,
        "--cluster c",
        &[r#"line 3, column 4 ("c"): the cluster is missing"#],
    );
    refused(
        table,
        "--sampling-weights w",
        &[r#"line 4, column 3 ("w"): the weight is missing"#],
    );
    refused(table, "--cluster d", &["--cluster: there is no column"]);
    refused(
        table,
        "--cluster w --sampling-weights w",
        &["both the weights and the cluster"],
    );
    let array = |label| npy_f64(&[2, 2], &[0.0, 1.0, 1.0, label]);
    refused(
        array(f64::NAN),
        "--cluster 2",
        &["row 2, column 2: the cluster is missing"],
    );
    refused(array(1e17), "--cluster 2", &["row 2", "too large"]);
    let both = read(table, "--weights w --sampling-weights w").unwrap_err();
    assert_eq!(both.kind(), ErrorKind::Usage);
}
