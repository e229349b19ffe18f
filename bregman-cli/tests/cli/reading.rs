//! What the command adds to the readers: standard input, and what it makes of weights and names.

use crate::support::*;

#[test]
fn standard_input_may_be_plain_or_gzipped() {
    let (scratch, expected) = (Scratch::new(), parameters(clean(), "").0);
    for input in [clean().into_bytes(), gzip(clean())] {
        scratch.run_with_input("fit - -o m.npz", &input).succeeds();
        assert_eq!(scratch.array("m.npz", "couplings"), expected[4..]);
    }
}

#[test]
fn a_weight_of_two_is_a_repeated_row() {
    let (mut repeated, mut weighted) = (String::new(), String::new());
    for (row, line) in body().lines().enumerate() {
        repeated += &format!("{line}\n").repeat(row % 3);
        weighted += &format!("{},{line}\n", row % 3);
    }
    for method in [
        "pseudolikelihood",
        "nce --noise independent",
        "nce --noise mixture:2",
    ] {
        let options = format!("--method {method}");
        let expected = parameters(&repeated, &options).0;
        let found = parameters(&weighted, &format!("{options} --weights 1")).0;
        approx::assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-9);
    }
}

#[test]
fn names_stay_text_in_outputs() {
    let scratch = Scratch::with("t", format!("=1+1,<b>,\"@x,y\",-2\n{}", body()));
    scratch.run("fit t --edges e.csv -o m.npz").succeeds();
    let edges = scratch.text("e.csv");
    assert!(
        edges.contains("1,2,'=1+1,<b>,") && edges.contains("3,4,\"'@x,y\",-2,"),
        "{edges}"
    );
    scratch.run("sample m.npz -n 50 -o s.csv").succeeds();
    assert!(
        scratch
            .text("s.csv")
            .starts_with("'=1+1,<b>,\"'@x,y\",-2\n")
    );
    scratch.run("eval m.npz s.csv").succeeds();
}
