//! Fitting and using Potts models, of tables and of alignments.

use approx::assert_abs_diff_eq;

use crate::support::*;

/// 300 simulated RNA hairpins, in which column i of the first five pairs with column 15 − i.
const HAIRPIN: &str = include_str!("../../../examples/hairpin.fasta");

/// A table of three by two states with these counts, row by row.
const COUNTS: [f64; 6] = [10.0, 30.0, 20.0, 5.0, 8.0, 27.0];
const TABLE: &str = "colour,size,n\nblue,big,10\nblue,small,30\ngreen,big,20\ngreen,small,5\n\
                     red,big,8\nred,small,27\n";

fn cells(text: &str, column: usize) -> Vec<&str> {
    let rows = text.lines().skip(1);
    rows.map(|row| row.split(',').nth(column).unwrap())
        .collect()
}

fn numbers(text: &str, column: usize) -> Vec<f64> {
    let cells = cells(text, column).into_iter();
    cells.map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_table_of_two_columns_is_fitted_exactly_and_saved_padded() {
    let scratch = Scratch::with("t.csv", TABLE);
    let fit = "fit t.csv --model potts --weights n --l2 0 --tol 1e-10 -o m.npz --edges e.csv";
    scratch.run(fit).succeeds().prints("Potts model");
    let [h, j] = ["fields", "couplings"].map(|name| scratch.array("m.npz", name));
    assert_eq!(
        (h.len(), j.len(), h[5], j[2], j[5], j[8]),
        (6, 9, 0.0, 0.0, 0.0, 0.0)
    );
    assert_abs_diff_eq!(
        j[0] - j[1] - j[3] + j[4],
        (50f64 / 600.0).ln(),
        epsilon = 1e-7
    );
    assert_eq!(cells(&scratch.text("e.csv"), 2), ["colour"]);

    scratch
        .run("eval m.npz t.csv --weights n -o d.csv")
        .succeeds();
    for (density, count) in numbers(&scratch.text("d.csv"), 1).iter().zip(COUNTS) {
        assert_abs_diff_eq!(density.exp(), count / 100.0, epsilon = 1e-7);
    }
    scratch.run("sample m.npz -n 4000 -o s.csv").succeeds();
    let share = scratch.text("s.csv").matches("blue,small").count() as f64 / 4000.0;
    assert_abs_diff_eq!(share, 0.3, epsilon = 0.03);
    scratch.write("new.csv", "size,colour\nbig,pink\n");
    scratch
        .run("eval m.npz new.csv")
        .refuses("no level \"pink\"");
    scratch.write("a.fa", HAIRPIN);
    scratch
        .run("eval m.npz a.fa")
        .refuses("the model is of a table");
}

#[test]
fn text_levels_choose_the_model_and_a_constant_column_is_kept() {
    let rows = "red,oak,x\nblue,elm,x\ngreen,ash,x\nred,elm,x\nblue,ash,x\n".repeat(4);
    let scratch = Scratch::with("t.csv", format!("colour,tree,same\n{rows}"));
    let run = scratch.run("fit t.csv --json --plot p.svg").succeeds();
    let report = run.says("column same is constant").json();
    assert_eq!(
        (report["model"].as_str(), report["edges"].as_u64()),
        (Some("potts"), Some(1))
    );
    assert!(scratch.text("p.svg").contains("colour"));
}

#[test]
fn the_methods_rank_the_base_pairs_first() {
    // Screening is left out: it is misled by letters that a column never shows.
    let scratch = Scratch::with("a.fa", HAIRPIN);
    let methods = [
        "pseudolikelihood",
        "ratio-matching",
        "probability-flow",
        "perturbation",
        "nce",
        "density-matching",
    ];
    for method in methods {
        scratch
            .run(&format!("fit a.fa --edges e.csv --method {method}"))
            .succeeds();
        let edges = scratch.text("e.csv");
        let [i, j, weights] = [0, 1, 4].map(|column| numbers(&edges, column));
        assert!(
            (0..5).all(|k| i[k] + j[k] == 15.0 && i[k] <= 5.0),
            "{method}: {edges}"
        );
        assert!(weights.is_sorted_by(|a, b| a >= b) && weights[90] < 0.0);
    }
}

#[test]
fn the_group_penalty_leaves_the_base_pairs_alone() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch
        .run("fit a.fa --l1 60 --edges e.csv")
        .succeeds()
        .prints("5 edges");
    let [i, j] = [0, 1].map(|column| numbers(&scratch.text("e.csv"), column));
    assert!(i.iter().zip(j).all(|(i, j)| i + j == 15.0));
    scratch
        .run("fit a.fa --l1 60 --nodewise and")
        .exits(2)
        .says("--nodewise");
}

#[test]
fn an_alignment_minimises_the_stated_objective() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    let run = scratch.run("fit a.fa -o m.npz --save-weights w.txt --json --plot p.svg");
    let report = run.succeeds().json();
    assert!(scratch.text("p.svg").contains("contact score"));
    let [h, j] = ["fields", "couplings"].map(|name| scratch.array("m.npz", name));
    let state = |letter| "-ACGU".find(letter).unwrap();
    let rows = HAIRPIN.lines().skip(1).step_by(2);
    let rows: Vec<Vec<usize>> = rows.map(|row| row.chars().map(state).collect()).collect();
    let coupling = |(i, a): (usize, usize), (k, b): (usize, usize)| {
        j[(i * (27 - i) / 2 + k - i - 1) * 25 + a * 5 + b]
    };
    let squares = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>();
    let (mut sum, mut total) = (0.01 * squares(&h) + 0.2 * 13.0 * squares(&j), 0.0);
    for (row, saved) in rows.iter().zip(scratch.text("w.txt").lines()) {
        let is_near =
            |other: &&Vec<usize>| row.iter().zip(*other).filter(|(a, b)| a == b).count() >= 12;
        let weight = 1.0 / rows.iter().filter(is_near).count() as f64;
        assert_eq!(saved.parse(), Ok(weight));
        total += weight;
        for i in 0..14 {
            let logit = |a: usize| {
                let pair = |k: usize| coupling((i, a).min((k, row[k])), (i, a).max((k, row[k])));
                h[5 * i + a] + (0..14).filter(|&k| k != i).map(pair).sum::<f64>()
            };
            sum += weight * ((0..5).map(|a| logit(a).exp()).sum::<f64>().ln() - logit(row[i]));
        }
    }
    assert_abs_diff_eq!(
        report["objective"].as_f64().unwrap(),
        sum / total,
        epsilon = 1e-11
    );
}

#[test]
fn weights_can_be_set_saved_and_supplied() {
    let scratch = Scratch::with(
        "a.fa",
        ">a\nACGUA\n>b\nACGUC\n>x\nANGUC\n>c\nUCAGC\n>d\nUCAGC\n",
    );
    let objective = |options: &str| {
        let run = scratch.run(&format!("fit a.fa --json --missing drop {options}"));
        run.succeeds().json()["objective"].as_f64().unwrap()
    };
    let usual = objective("--save-weights w.txt");
    assert_eq!(scratch.text("w.txt"), "0.5\n0.5\n0.0\n0.5\n0.5\n");
    assert_eq!(objective("--sequence-weights w.txt"), usual);
    objective("--identity 1 --save-weights strict.txt");
    assert_eq!(scratch.text("strict.txt"), "1.0\n1.0\n0.0\n0.5\n0.5\n");
    scratch.write("counts.txt", "weight\n1\n1\n7\n2\n0\n");
    assert_eq!(
        objective("--sequence-weights counts.txt"),
        objective("--sequence-weights none")
    );

    let refusals = [
        ("1\n2\n", "has 2 weights, but the alignment has 5 records"),
        ("1\n1\n-1\n1\n1\n", "line 3"),
        ("0\n0\n1\n0\n0\n", "total row weight is 0"),
    ];
    for (content, phrase) in refusals {
        scratch.write("bad.txt", content);
        scratch
            .run("fit a.fa --missing drop --sequence-weights bad.txt")
            .refuses(phrase);
    }
    scratch
        .run("fit a.fa --sequence-weights w.txt --save-weights w.txt")
        .refuses("input");
}

#[test]
fn mutants_are_ranked_and_new_sequences_keep_their_pairs() {
    let scratch = Scratch::with("a.fa", HAIRPIN);
    scratch
        .run("fit a.fa --focus hairpin -o m.npz")
        .succeeds()
        .prints("G21");
    let mutants = ">wild\nGGACUGAAAAGUCC\n>broken\nCGACUGAAAAGUCC\n>=mended\nCGACUGAAAAGUCG\n";
    scratch.write("mutants.fa", mutants);
    scratch.run("eval m.npz mutants.fa -o d.csv").succeeds();
    let scores = scratch.text("d.csv");
    assert_eq!(cells(&scores, 2), ["wild", "broken", "'=mended"]);
    let density = numbers(&scores, 1);
    assert!(density[1] + 2.0 < density[0].min(density[2]), "{scores}");
    scratch.write("short.fa", ">a\nGGAC\n");
    scratch
        .run("eval m.npz short.fa")
        .refuses("have 4 columns, but the model has 14 sites");

    scratch.run("sample m.npz -n 400 -o new.fa").succeeds();
    let drawn = scratch.text("new.fa");
    let is_paired =
        |row: &&str| "GC CG AU UA GU UG".contains(&format!("{}{}", &row[..1], &row[13..]));
    assert!(drawn.lines().skip(1).step_by(2).filter(is_paired).count() > 300);
    assert_eq!(
        scratch.run("fit new.fa --json").succeeds().json()["rows"],
        400
    );
}

#[test]
fn the_version_1_potts_file_opens() {
    let scratch = Scratch::with("m.npz", fixture("potts-v1.npz"));
    let shown = scratch
        .run("show m.npz --json --edges e.csv")
        .succeeds()
        .json();
    assert_eq!(shown["names"], serde_json::json!(["G7", "A8", "C10"]));
    // Computed from the file's arrays with NumPy.
    assert!(
        scratch
            .text("e.csv")
            .contains("\n7,10,G7,C10,0.362557313846")
    );
    scratch.write("a.fa", ">all columns\nG-AC\n");
    scratch.write("b.fa", ">sites alone\nGAC\n");
    for file in ["a.fa", "b.fa"] {
        let scores = scratch
            .run(&format!("eval m.npz {file} --json"))
            .succeeds()
            .json();
        assert_abs_diff_eq!(
            scores["log_likelihood"].as_f64().unwrap(),
            -1.979298725615,
            epsilon = 1e-9
        );
    }
}

#[test]
fn an_inconsistent_potts_file_is_refused() {
    let scratch = Scratch::with("m.npz", fixture("potts-v1.npz"));
    let changes = [
        ("/alignment/alphabet", serde_json::json!("protein")),
        ("/alignment/width", 2.into()),
        ("/alignment/focus/sequence", "Gé".into()),
        ("/alignment/focus/columns/0", 0.into()),
        ("/alignment/focus/positions", serde_json::json!([7])),
    ];
    for (pointer, value) in changes {
        let mut meta = scratch.meta("m.npz");
        *meta.pointer_mut(pointer).unwrap() = value;
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in ["fields.npy", "couplings.npy", "meta.json"] {
            zip.start_file(name, zip::write::SimpleFileOptions::default())
                .unwrap();
            let changed = (name == "meta.json").then(|| meta.to_string().into_bytes());
            let bytes = changed.unwrap_or_else(|| scratch.member("m.npz", name));
            std::io::Write::write_all(&mut zip, &bytes).unwrap();
        }
        scratch.write("bad.npz", zip.finish().unwrap().into_inner());
        scratch
            .run("show bad.npz")
            .refuses("does not match its variables");
    }
}
