//! `compare`.

use approx::assert_relative_eq;
use bregman_core::Noise;
use serde_json::Value;

use crate::support::{Scratch, body, clean, spelt};

fn methods(scratch: &Scratch, line: &str) -> Vec<Value> {
    let json = scratch
        .run(&format!("compare {line} --json"))
        .succeeds()
        .json();
    json["methods"].as_array().unwrap().clone()
}

#[test]
fn the_scores_are_those_of_fit_and_eval() {
    let scratch = Scratch::with("train.csv", clean());
    scratch.write("test.csv", "d,c,b,a\n0,0,1,1\n1,0,0,0\n0,1,1,1\n");
    let rows = methods(
        &scratch,
        "train.csv --test test.csv --noise independent -o c.csv",
    );
    assert_eq!((rows.len(), scratch.text("c.csv").lines().count()), (8, 9));
    assert!(rows.is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
    let row = rows
        .iter()
        .find(|row| row["method"] == "ratio-matching")
        .unwrap();
    let fit = format!(
        "fit train.csv --method ratio-matching --l2 {} -o m.npz",
        row["l2"]
    );
    scratch.run(&fit).succeeds();
    let eval = scratch.run("eval m.npz test.csv --json").succeeds().json();
    let [found, expected] = [&row["score"], &eval["log_likelihood"]].map(|x| x.as_f64().unwrap());
    assert_relative_eq!(found, expected, epsilon = 1e-9);
}

#[test]
fn every_family_has_its_methods() {
    let law = bregman_noise::Gaussian::new(vec![0.0; 2], vec![1.0, 0.6, 0.6, 1.0]).unwrap();
    let line = |row: &[f64]| format!("{},{}\n", row[0].abs(), row[1].abs());
    let reals: String = law
        .sample(150, 0)
        .unwrap()
        .rows()
        .real_rows()
        .map(line)
        .collect();
    let scratch = Scratch::with("reals.csv", reals);
    let levels = spelt(",", |row, j, bit| {
        ["lo", "mid", "hi"][(row + j) % 2 + usize::from(bit)].into()
    });
    scratch.write("levels.csv", format!("a,b,c,d\n{levels}"));
    for (options, count) in [
        ("levels.csv", 8),
        ("reals.csv", 6),
        ("reals.csv --model nonnegative --test reals.csv", 4),
    ] {
        let rows = methods(&scratch, &format!("{options} --noise independent --nu 2"));
        assert_eq!(rows.len(), count);
        assert!(
            rows[0]["difference"] == 0.0 && rows[1]["difference_error"].is_f64(),
            "{rows:?}"
        );
    }
    scratch
        .run("compare reals.csv --methods screening")
        .exits(2)
        .says("does not suit");
}

#[test]
fn a_weight_of_two_is_two_rows() {
    let scratch = Scratch::with("twice.csv", body().repeat(2));
    scratch.write("weighted.csv", body().replace('\n', ",2\n"));
    let [a, b] = ["twice.csv", "weighted.csv --weights 5"].map(|data| {
        let row = methods(&scratch, &format!("{data} --methods pseudolikelihood")).remove(0);
        ["score", "standard_error", "l2"].map(|name| row[name].clone())
    });
    assert_eq!(a, b);
}

#[test]
fn a_failure_is_a_row_that_says_why() {
    let scratch = Scratch::with("t.csv", clean());
    let run = scratch
        .run("compare t.csv --methods pseudolikelihood,nce --nu 1e-9")
        .succeeds();
    run.prints("failed: the number of noise rows");
    let run = scratch.run("compare t.csv --methods nce --nu 1e-9");
    run.refuses("no method gave an estimate");
    scratch
        .run("compare t.csv --max-memory 10kB")
        .refuses("of memory");
    scratch.write("tiny.csv", "0,1\n1,0\n1,1\n");
    scratch.run("compare tiny.csv").refuses("held-out rows");
}

#[test]
fn a_constant_column_is_named_and_lets_no_experts_win() {
    let cells = (0..60).map(|row| {
        format!(
            "{},{},7\n",
            f64::from(row).sin(),
            f64::from(row * row).cos()
        )
    });
    let scratch = Scratch::with("t.csv", format!("a,b,fixed\n{}", cells.collect::<String>()));
    let named = "column fixed is constant";
    scratch
        .run("compare t.csv --model experts --methods score-matching,denoising")
        .prints(named)
        .exits(1);
    scratch
        .run("fit t.csv --model experts --l2 100")
        .exits(3)
        .says(named);
    scratch.run("fit t.csv --model kernel").exits(1).says(named);
    scratch
        .run("compare t.csv --model experts --methods score-matching --drop fixed")
        .succeeds();
}

#[test]
fn kernels_and_alignments_are_compared_too() {
    let column = |value: fn(i32) -> f64| -> String {
        (0..100).map(|row| format!("{}\n", value(row))).collect()
    };
    let bell = |row: i32| (1..4).map(|k| f64::from(k * row * row + k).sin()).sum();
    let scratch = Scratch::with("t.csv", column(bell));
    let rows = methods(
        &scratch,
        "t.csv --model kernel --methods score-matching,denoising",
    );
    assert!(rows.iter().all(|row| row["score"].is_f64()), "{rows:?}");
    // Score matching misplaces the mass of two clusters.
    let clusters = |row: i32| 3.0 * f64::from(row % 2) + f64::from(row * row).sin();
    scratch.write("t.csv", column(clusters));
    let line = "compare t.csv --model kernel --methods score-matching";
    scratch.run(line).exits(1).prints("grossly unlike");

    // The second site repeats the first, so a row's log-likelihood is near that of one fair letter.
    let record = |row: usize| format!(">s{row}\n{}\n", ["AA", "CC", "GG", "UU"][row % 4]);
    scratch.write("t.fasta", String::from_iter((0..400).map(record)));
    let rows = methods(
        &scratch,
        "t.fasta --sequence-weights none --methods pseudolikelihood",
    );
    assert_relative_eq!(
        rows[0]["score"].as_f64().unwrap(),
        -(4f64.ln()),
        epsilon = 0.3
    );
}
