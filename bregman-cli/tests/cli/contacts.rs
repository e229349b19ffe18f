//! An alignment's contacts as other programs read them, and its draws beside the family.

use std::collections::HashMap;

use approx::assert_abs_diff_eq;

use crate::support::*;

const HAIRPIN: &str = include_str!("../../../examples/hairpin.fasta");

/// The weight of each pair of residue numbers in a table of edges.
fn weights(table: &str) -> HashMap<(usize, usize), f64> {
    let entry = |row: &str| {
        let cells = Vec::from_iter(row.split(','));
        let pair = (cells[0].parse().unwrap(), cells[1].parse().unwrap());
        (pair, cells[4].parse().unwrap())
    };
    table.lines().skip(1).map(entry).collect()
}

#[test]
fn neighbours_stay_in_the_table_unless_a_separation_is_stated() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    let run = scratch.run("fit a.fa -o m.npz --edges e.csv --plot p.svg");
    let run = run.succeeds().prints("at least 4 apart");
    assert!(!run.prints("of 55 edges").stderr.contains("too few"));
    assert_eq!(weights(&scratch.text("e.csv")).len(), 91);
    let run = scratch.run("show m.npz --min-separation 7 --edges e.csv --plot q.svg --json");
    let far = weights(&scratch.text("e.csv"));
    assert!(far.len() == 28 && far.keys().all(|(i, j)| j - i >= 7));
    assert_eq!(run.json()["edges"], 28);
    // The innermost base pair is 5 apart.
    let has_pair = |picture| scratch.text(picture).contains("M9 4h1");
    assert!(has_pair("p.svg") && !has_pair("q.svg"));

    scratch.write("t.csv", clean());
    scratch.run("fit t.csv -o t.npz").succeeds();
    for option in ["--min-separation 3", "--plmc x", "--casp-rr x"] {
        for command in ["fit t.csv", "show t.npz", "fit a.fa --model autoregressive"] {
            scratch.run(&format!("{command} {option}")).exits(2);
        }
    }
}

#[test]
fn the_three_formats_hold_the_scores_of_the_table() {
    // Residue 22 of the focus is an insert, so that numbers, places and sites all differ.
    let text = HAIRPIN.replacen("21-34 simulated\nG", "21-35\nGa", 1);
    let scratch = Scratch::with("a.a3m", text);
    let outputs = "--edges e.csv --plmc p.txt --ccmpred c.mat --casp-rr c.rr";
    let fit = format!("fit a.a3m --focus 1 {outputs}");
    scratch.run(&fit).succeeds();
    let edges = weights(&scratch.text("e.csv"));
    let words = |line: &str| Vec::from_iter(line.split([' ', '\t']).map(str::to_owned));
    let number = |word: &String| word.parse::<f64>().unwrap();

    let plmc = scratch.text("p.txt");
    assert!(plmc.starts_with("21 G 23 G 0 ") && plmc.lines().count() == 91);
    for line in plmc.lines().map(words) {
        let pair = (number(&line[0]) as usize, number(&line[2]) as usize);
        assert_abs_diff_eq!(number(&line[5]), edges[&pair], epsilon = 1e-6);
    }

    let matrix = Vec::from_iter(scratch.text("c.mat").lines().map(words));
    let least = edges.values().copied().fold(0.0, f64::min);
    assert!(matrix.len() == 15 && matrix.iter().all(|row| row.len() == 15));
    for (i, j) in (0..15).flat_map(|i| (0..15).map(move |j| (i, j))) {
        let score = edges.get(&(21 + i.min(j), 21 + i.max(j)));
        let expected = score.map_or(0.0, |score| score - least);
        assert_abs_diff_eq!(number(&matrix[i][j]), expected, epsilon = 1e-7);
    }

    let casp = scratch.text("c.rr");
    let (head, list) = casp.split_once("MODEL 1\nGAGACUGAAAAGUCC\n").unwrap();
    assert!(head.starts_with("PFRMAT RR\nTARGET hairpin"));
    let list = Vec::from_iter(list.strip_suffix("END\n").unwrap().lines().map(words));
    let listed = edges.iter().filter(|((i, j), w)| j - i >= 4 && **w > 0.0);
    assert_eq!(list.len(), listed.count());
    assert!(list.is_sorted_by(|a, b| number(&a[4]) >= number(&b[4])));
    let best = edges.values().copied().fold(0.0, f64::max);
    for line in list {
        let [i, j] = [0, 1].map(|at| 20 + number(&line[at]) as usize);
        assert_eq!(line[2..4], ["0", "8"]);
        assert_abs_diff_eq!(number(&line[4]), edges[&(i, j)] / best, epsilon = 1e-6);
    }

    scratch.run(&format!("{fit} --max-passes 1")).exits(3);
    for file in ["p.txt", "c.mat", "c.rr"] {
        assert!(scratch.text(file).contains("NOT CONVERGED"));
    }
}

#[test]
fn draws_are_measured_against_the_family() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    let fit = "fit a.fa --model autoregressive -o m.npz";
    scratch.run(fit).succeeds();
    let run = scratch.run("sample m.npz -n 7 -o s.fa --json").succeeds();
    let family = &run.json()["family"];
    assert!(family["two_site"]["r"].as_f64().unwrap() > 0.8);
    assert!(family["draws"] == 1000 && family["poor"] == false);
    let nearest = |draw: &str| {
        let apart = |row: &str| {
            row.bytes()
                .zip(draw.bytes())
                .filter(|(a, b)| a != b)
                .count()
        };
        HAIRPIN.lines().skip(1).step_by(2).map(apart).min().unwrap()
    };
    let drawn = scratch.text("s.fa");
    let mut distances = Vec::from_iter(drawn.lines().skip(1).step_by(2).map(nearest));
    distances.sort_unstable();
    assert_eq!(distances.len(), 7);
    let expected = serde_json::json!([distances[0], distances[3], distances[6]]);
    assert_eq!(family["nearest_distance"], expected);
}

#[test]
fn draws_that_lose_the_base_pairs_are_poor() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch.run("fit a.fa --l2 5000 -o m.npz").succeeds();
    let run = scratch.run("sample m.npz -n 5 -o s.fa").exits(3);
    run.says("two-site").says("--model autoregressive");
    assert_eq!(scratch.text("s.fa").lines().count(), 10);
    let cooled = scratch.run("sample m.npz -n 5 -o s.fa --temperature 0.9");
    cooled.succeeds().prints("two-site correlations");
}
