//! The `cp` command.

use approx::assert_relative_eq;

use crate::support::{Scratch, npy, npy_f64};

/// 2 a⊗a⊗a − b⊗b⊗b, for two unit vectors that are not orthogonal.
fn cube() -> Vec<f64> {
    let (a, b) = ([0.6, 0.8, 0.0], [0.0, 0.6, 0.8]);
    let power = |u: [f64; 3], at: usize| u[at / 9] * u[at / 3 % 3] * u[at % 3];
    (0..27)
        .map(|at| 2.0 * power(a, at) - power(b, at))
        .collect()
}

#[test]
fn the_saved_factors_rebuild_the_tensor() {
    let scratch = Scratch::with("t.npy", npy_f64(&[3, 3, 3], &cube()));
    for (option, names) in [
        ("", ["factor_0", "factor_1", "factor_2"]),
        ("--symmetric", ["factor_0"; 3]),
    ] {
        let run = scratch
            .run(&format!("cp t.npy --rank 2 -o cp.npz --json {option}"))
            .succeeds();
        let (weights, [a, b, c]) = (
            scratch.array("cp.npz", "weights"),
            names.map(|name| scratch.array("cp.npz", name)),
        );
        let term = |at: usize, r: usize| {
            weights[r] * a[at / 9 * 2 + r] * b[at / 3 % 3 * 2 + r] * c[at % 3 * 2 + r]
        };
        let rebuilt: Vec<f64> = (0..27).map(|at| term(at, 0) + term(at, 1)).collect();
        assert_relative_eq!(rebuilt[..], cube()[..], epsilon = 1e-10);
        assert_relative_eq!(weights[..], [2.0, 1.0][..], epsilon = 1e-10);
        assert!(run.json()["relative_error"].as_f64().unwrap() < 1e-10);
    }
}

#[test]
fn surplus_rank_and_zero_tensors_get_an_answer_and_a_note() {
    let single: Vec<u8> = cube()
        .iter()
        .flat_map(|&x| (x as f32).to_le_bytes())
        .collect();
    let scratch = Scratch::with("t.npy", npy("<f4", true, &[3, 3, 3], &single));
    scratch.write("zero.npy", npy_f64(&[3, 3, 3], &[0.0; 27]));
    for option in ["", "--symmetric"] {
        let run = scratch.run(&format!("cp t.npy --rank 7 -o cp.npz {option}"));
        run.succeeds().says("surplus components (3 to 7)");
        assert_eq!(scratch.array("cp.npz", "weights")[2..], [0.0; 5]);
        scratch
            .run(&format!("cp zero.npy --rank 2 -o cp.npz {option}"))
            .succeeds()
            .says("all zero");
        assert_eq!(scratch.array("cp.npz", "weights"), [0.0; 2]);
    }
}

#[test]
fn bad_tensors_are_refused_and_nothing_is_written() {
    let changed =
        |value: f64| npy_f64(&[3, 3, 3], &[&cube()[..5], &[value], &cube()[6..]].concat());
    let scratch = Scratch::with("t.npy", changed(9.0));
    scratch.write("inf.npy", changed(f64::INFINITY));
    scratch.write("nan.npy", changed(f64::NAN));
    scratch.write("row.npy", npy_f64(&[2, 2], &[1.0, 2.0, f64::NAN, f64::NAN]));
    scratch.write("low.npy", npy_f64(&[2, 2], &[-1.0; 4]));
    for (line, cause) in [
        ("inf.npy --rank 1", "[0, 1, 2] (from 0) is inf"),
        ("nan.npy --rank 1 --symmetric", "needs every entry"),
        ("nan.npy --rank 4", "cannot determine 4 components, only 3"),
        ("row.npy --rank 1", "the index 1 in mode 0"),
        ("low.npy --rank 1 --nonnegative", "no entry is positive"),
        (
            "t.npy --rank 1 --symmetric",
            "not symmetric: entry [0, 1, 2] is 9",
        ),
        ("t.npy --rank 0", "the rank is 0"),
        ("t.npy --rank 100000000 --max-memory 1GB", "of memory"),
    ] {
        scratch.run(&format!("cp {line} -o cp.npz")).refuses(cause);
    }
    scratch
        .run("cp t.npy --rank 3:1")
        .exits(2)
        .says("a rising range");
    assert!(scratch.files().iter().all(|name| name.ends_with(".npy")));
}

#[test]
fn a_range_of_ranks_gives_the_true_one_and_fills_the_gaps() {
    let peak = |i: usize, centre: f64| (-0.2 * (i as f64 - centre).powi(2)).exp();
    let term =
        |at: usize, c: f64| peak(at / 100, c) * peak(at / 10 % 10, 9.0 - c) * peak(at % 10, c);
    let entry = |at: usize| match at % 7 {
        0 => f64::NAN,
        _ => 3.0 * term(at, 3.0) + term(at, 6.0) + 1e-3 * ((at * at) as f64).sin(),
    };
    let scratch = Scratch::with(
        "t.npy",
        npy_f64(&[10; 3], &Vec::from_iter((0..1000).map(entry))),
    );
    let line = "cp t.npy --rank 1:4 --nonnegative -o cp.npz --plot cp.svg";
    scratch.run(line).succeeds().prints("suggested");
    let shown = scratch.run("show cp.npz --json").succeeds().json();
    assert_eq!(shown["ranks"].as_array().unwrap().len(), 4);
    let weights = scratch.array("cp.npz", "weights");
    let length = (0..1000)
        .map(|at| term(at, 3.0).powi(2))
        .sum::<f64>()
        .sqrt();
    assert_relative_eq!(weights[..], [3.0 * length, length][..], max_relative = 0.01);
    assert!(scratch.text("cp.svg").contains("Core consistency"));
}

#[test]
fn a_run_cut_short_is_written_and_marked() {
    let noise: Vec<f64> = (0..125).map(|at| f64::from(at * at).sin()).collect();
    let scratch = Scratch::with("t.npy", npy_f64(&[5, 5, 5], &noise));
    scratch
        .run("cp t.npy --rank 3 --max-passes 1 -o cp.npz")
        .exits(3)
        .says("did not converge");
    assert_eq!(scratch.meta("cp.npz")["report"]["converged"], false);
}
