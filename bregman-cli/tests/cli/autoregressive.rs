//! The autoregressive model, as a family and as noise.

use approx::assert_abs_diff_eq;

use crate::support::*;

const HAIRPIN: &str = include_str!("../../../examples/hairpin.fasta");
const FIT: &str = "--model autoregressive -o m.npz";

fn log_likelihood(scratch: &Scratch, line: &str) -> f64 {
    let scores = scratch
        .run(&format!("eval {line} --json"))
        .succeeds()
        .json();
    assert_eq!(scores["log_likelihood_error"], 0.0);
    scores["log_likelihood"].as_f64().unwrap()
}

#[test]
fn two_columns_are_fitted_exactly_whatever_their_levels() {
    for (table, counts) in [
        (
            "a,b,n\n0,0,30\n0,1,5\n1,0,20\n1,1,15\n",
            &[30.0, 5.0, 20.0, 15.0][..],
        ),
        (
            "a,b,n\nx,u,9\nx,v,1\ny,u,12\ny,v,4\nz,u,3\nz,v,8\n",
            &[9.0, 1.0, 12.0, 4.0, 3.0, 8.0],
        ),
    ] {
        let scratch = Scratch::with("t.csv", table);
        let fit = scratch.run(&format!("fit t.csv {FIT} --weights n --l2 0 --tol 1e-9"));
        fit.succeeds().prints("maximum likelihood");
        assert_eq!(scratch.array("m.npz", "order"), [1.0, 0.0]);
        let total: f64 = counts.iter().sum();
        let exact: f64 = counts.iter().map(|n| n / total * (n / total).ln()).sum();
        let found = log_likelihood(&scratch, "m.npz t.csv --weights n");
        assert_abs_diff_eq!(found, exact, epsilon = 1e-9);
    }
}

#[test]
fn draws_of_an_alignment_are_exact_and_keep_its_base_pairs() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch.run(&format!("fit a.fa {FIT}")).succeeds();
    let shown = scratch.run("show m.npz").succeeds();
    shown.prints("autoregressive model of rna sequences");
    let drawn = scratch.run("sample m.npz -n 2000 -o s.fa --json");
    assert_eq!(drawn.succeeds().json()["exact"], true);
    let paired = |fasta: &str| {
        let rows = Vec::from_iter(fasta.lines().filter(|line| !line.starts_with('>')));
        let ends = rows.iter().map(|row| [&row[..1], &row[13..]].concat());
        let pairs = ends.filter(|ends| ["AU", "UA", "CG", "GC"].contains(&ends.as_str()));
        pairs.count() as f64 / rows.len() as f64
    };
    assert_abs_diff_eq!(
        paired(&scratch.text("s.fa")),
        paired(HAIRPIN),
        epsilon = 0.12
    );
}

#[test]
fn the_saved_files_open_with_their_likelihoods() {
    // Computed from the files' arrays with NumPy.
    for (file, data, expected) in [
        ("autoregressive-v1.npz", survey(), -4.9430681187),
        (
            "autoregressive-alignment-v1.npz",
            HAIRPIN.into(),
            -13.6811944124,
        ),
    ] {
        let scratch = Scratch::with("m.npz", fixture(file));
        scratch.write("data", data);
        let found = log_likelihood(&scratch, "m.npz data");
        assert_abs_diff_eq!(found, expected, epsilon = 1e-9);
    }
}

#[test]
fn it_has_one_method_and_no_edges() {
    let scratch = Scratch::with("t.csv", survey());
    let compared = scratch.run("compare t.csv --model autoregressive --json");
    let compared = compared.succeeds().json();
    assert_eq!(compared["score"], "log-likelihood");
    assert_eq!(compared["methods"].as_array().unwrap().len(), 1);
    for (options, phrase) in [
        ("--method nce", "--method likelihood"),
        ("--errors", "does not apply"),
        ("--edges e.csv", "edges"),
    ] {
        let run = scratch.run(&format!("fit t.csv {FIT} {options}"));
        run.exits(2).says(phrase);
    }
}

#[test]
fn it_is_the_default_noise_and_distant_noise_is_no_estimate() {
    // Thirty noisy copies of one fair bit, from a hash of each cell's place.
    let cell = |at: u64| {
        let hash = (at + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ hash >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let end = if at % 30 == 29 { '\n' } else { ',' };
        format!("{}{end}", (at / 30 % 2) ^ u64::from(hash >> 56 < 50))
    };
    let scratch = Scratch::with("t.csv", String::from_iter((0..30 * 200).map(cell)));
    for method in ["nce", "density-matching"] {
        let line = format!("fit t.csv --method {method} --json");
        let fit = scratch.run(&line).succeeds().json();
        assert_eq!(fit["options"]["noise"], "autoregressive");
        assert_eq!(fit["options"]["nu"], 18.0);
        let run = scratch.run(&format!("{line} --noise independent --l2 5"));
        assert_eq!(run.exits(3).says("noise").json()["converged"], false);
    }
}
