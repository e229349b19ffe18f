//! Potts models that are too large for a joint fit, and the files of large models.

use approx::assert_abs_diff_eq;
use bregman_core::rand::RngExt;

use crate::support::{Scratch, fixture};

const HAIRPIN: &str = include_str!("../../../examples/hairpin.fasta");

/// Independent letters, except that each of the first five sites is mostly copied 20 sites on.
fn planted(alphabet: &[u8], rows: usize, sites: usize) -> Scratch {
    let mut rng = bregman_core::stream(0, "planted", 0);
    let record = |row| {
        let mut letters =
            Vec::from_iter((0..sites).map(|_| alphabet[rng.random_range(0..alphabet.len())]));
        (0..5)
            .filter(|_| rng.random_bool(0.8))
            .for_each(|i| letters[i + 20] = letters[i]);
        format!(">s{row}\n{}\n", String::from_utf8(letters).unwrap())
    };
    Scratch::with("a.fa", String::from_iter((0..rows).map(record)))
}

/// The sums and the differences of the positions of the five best pairs.
fn best(scratch: &Scratch) -> [Vec<f64>; 2] {
    let [i, j] = ["i", "j"].map(|end| scratch.numbers("e.csv", end));
    [1.0, -1.0].map(|sign| Vec::from_iter((0..5).map(|k| j[k] + sign * i[k])))
}

#[test]
fn the_edges_do_not_depend_on_the_threads_or_on_keeping_the_model() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch
        .run("fit a.fa --nodewise --edges e.csv --threads 1")
        .succeeds();
    assert_eq!(best(&scratch)[0], [15.0; 5]);
    scratch
        .run("fit a.fa --nodewise -o m.npz --threads 3")
        .succeeds();
    scratch.run("show m.npz --edges again.csv").succeeds();
    assert_eq!(scratch.text("e.csv"), scratch.text("again.csv"));
    scratch.run("fit a.fa -o joint.npz").succeeds();
    let loss = |file| {
        scratch
            .run(&format!("eval {file} a.fa --unnormalized --json"))
            .succeeds()
            .json()
    };
    let (ours, joint) = (loss("m.npz"), loss("joint.npz"));
    assert!(ours.get("log_likelihood").is_none());
    assert_abs_diff_eq!(
        ours["loss"].as_f64().unwrap(),
        joint["loss"].as_f64().unwrap(),
        epsilon = 0.1
    );
    let failed = scratch.run("fit a.fa --nodewise --max-passes 2 --edges e.csv");
    failed.exits(3).says("not an estimate");
    scratch
        .run("fit a.fa --nodewise --l1 1")
        .exits(2)
        .says("takes no --l1");
}

#[test]
fn too_little_memory_leads_to_ranges_and_then_to_the_strongest_pairs() {
    let scratch = planted(b"ACDEFGHIKLMNPQRSTVWY", 150, 50);
    let fit = "fit a.fa --threads 1 --max-memory 16MB";
    scratch
        .run(&format!("{fit} -o m.npz"))
        .refuses("--nodewise needs less");
    scratch
        .run(&format!("{fit} --edges e.csv"))
        .succeeds()
        .says("a range of sites at a time");
    assert_eq!(best(&scratch)[1], [20.0; 5]);

    let scratch = planted(b"01", 100, 700);
    let fit = "fit a.fa --alphabet 01 --threads 1 --max-memory 30MB --edges e.csv";
    scratch.run(fit).succeeds().says("keeps its strongest");
    assert_eq!(best(&scratch)[1], [20.0; 5]);
    assert!(scratch.numbers("e.csv", "i").len() < 700 * 699 / 2);
    scratch
        .run(&format!("{fit} --ccmpred m.txt --tol 1"))
        .exits(2)
        .says("only the strongest pairs");
}

#[test]
fn cells_that_are_missing_together_make_no_edge() {
    let mut rng = bregman_core::stream(0, "gaps", 0);
    let row = |n: usize| {
        let mut cells = [(); 4].map(|()| ["oak", "elm", "ash"][rng.random_range(0..3)]);
        if n.is_multiple_of(3) {
            cells[..2].fill("");
        }
        if n.is_multiple_of(2) {
            cells[3] = cells[2];
        }
        cells.join(",") + "\n"
    };
    let scratch = Scratch::with(
        "t.csv",
        format!("a,b,c,d\n{}", String::from_iter((0..900).map(row))),
    );
    scratch
        .run("fit t.csv --nodewise -o m.npz --edges e.csv")
        .succeeds()
        .prints("chosen l2");
    // Half of the rows copy a cell, which multiplies its odds by 4.
    let norms = scratch.numbers("e.csv", "norm");
    assert_abs_diff_eq!(norms[0], 4f64.ln() * 2f64.sqrt(), epsilon = 0.25);
    assert!(norms[1..].iter().all(|&norm| norm < 0.4), "{norms:?}");
    scratch.run("predict m.npz t.csv -o filled.csv").succeeds();
}

#[test]
fn single_precision_halves_the_parameters_and_reads_back_the_same() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch
        .run("fit a.fa -o wide.npz --edges wide.csv")
        .succeeds();
    scratch
        .run("fit a.fa -o m.npz --single-precision --edges e.csv")
        .succeeds();
    let [wide, narrow] =
        ["wide.npz", "m.npz"].map(|file| scratch.member(file, "couplings.npy").len());
    assert_eq!(wide - narrow, 4 * 91 * 25);
    scratch.run("show m.npz --edges again.csv").succeeds();
    assert_eq!(scratch.text("e.csv"), scratch.text("again.csv"));
    let [wide, narrow] = ["wide.csv", "e.csv"].map(|file| scratch.numbers(file, "weight"));
    assert_abs_diff_eq!(&wide[..], &narrow[..], epsilon = 1e-6);
}

#[test]
fn the_saved_files_of_ranges_open() {
    for name in ["potts-nodewise-single-v1.npz", "potts-edges-v1.npz"] {
        let scratch = Scratch::with("m.npz", fixture(name));
        scratch
            .run("show m.npz --edges e.csv")
            .succeeds()
            .prints("node-wise");
        assert_eq!(best(&scratch)[0], [55.0; 5]);
        let mutants = scratch.run("mutate m.npz");
        match name.contains("edges") {
            true => mutants
                .exits(2)
                .says("only the edges of this model were kept"),
            false => mutants.succeeds(),
        };
    }
}
