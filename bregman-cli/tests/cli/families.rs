//! Alignments as the databases and search programs write them, and what is left out of them.

use serde_json::{Value, json};

use crate::support::*;

/// A folder with these files of the cases.
pub fn cases(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/alignments");
        scratch.write(name, std::fs::read(format!("{folder}/{name}")).unwrap());
    }
    scratch
}

fn fit(name: &str, options: &str) -> Run {
    cases(&[name]).run(&format!("fit {name} --json {options}"))
}

fn names(run: &Run) -> String {
    let names: Vec<String> = serde_json::from_value(run.json()["names"].clone()).unwrap();
    names.join(" ")
}

fn shape(run: &Run) -> Value {
    json!([run.json()["rows"], run.json()["variables"]])
}

fn fit_text(text: &str, options: &str) -> Run {
    Scratch::with("a.aln", text).run(&format!("fit a.aln --json {options}"))
}

#[test]
fn a_number_is_a_position_unless_it_is_a_whole_name() {
    for file in ["focus.a3m", "focus_two.a3m"] {
        for focus in ["1", "101"] {
            let run = fit(file, &format!("--focus {focus}")).succeeds();
            assert_eq!(names(&run), "W1 A2 C3 D4 E5 F6 W7 A8");
        }
    }
    assert_eq!(
        names(&fit("focus.a3m", "--focus run7")),
        "C1 A2 F3 F4 F5 A6"
    );
    fit("focus.a3m", "--focus 200").refuses("no sequence is called \"200\"");
    assert_eq!(names(&fit_text(">2\nMK\n>1\nLE\n", "--focus 1")), "L1 E2");
}

#[test]
fn stockholm_clustal_and_bare_lines_give_the_fit_of_fasta() {
    let scratch = cases(&["family.sto", "family.aln"]);
    let bare = scratch.text("family.aln");
    let each = |spell: &dyn Fn(usize, &str) -> String| -> String {
        (bare.lines().enumerate().map(|(n, row)| spell(n, row))).collect()
    };
    let (expected, run) = parameters(each(&|n, row| format!(">s{n}\n{row}\n")), "");
    assert_eq!(shape(&run), json!([12, 8]));
    let left = each(&|n, row| format!("s{n}  {}\n", &row[..5]));
    let right = each(&|n, row| format!("s{n}\t{}\n#=GR s{n} PP 9**\n", &row[5..]));
    let counted = each(&|n, row| format!("s{n}  {} 8\n", &row[5..]));
    let inserted = |inserts: [&'static str; 2]| {
        each(&move |n, row| format!("s{n} {}{}{}\n", &row[..3], inserts[n % 2], &row[3..]))
    };
    let stockholm = |body: String| format!("# STOCKHOLM 1.0\n#=GS s0 DE a protein\n\n{body}//\n");
    for text in [
        scratch.text("family.sto"),
        bare.clone(),
        bare.replace('\n', "\r\n"),
        stockholm(format!("{left}\n{right}")),
        stockholm(format!("{left}#=GC RF xxxxx\n\n{right}#=GC RF xxx\n")),
        stockholm(inserted(["k.", "ae"])),
        stockholm(inserted(["K-", "AE"]) + "#=GC RF xxx.~xxxxx\n"),
        format!("CLUSTAL W (1.83) multiple sequence alignment\n\n{left}     *: .\n\n{counted}"),
    ] {
        assert!(parameters(&text, "").0 == expected, "{text}");
    }

    let whole = stockholm(format!("{left}\n{right}"));
    for (text, phrase) in [
        (whole.replace("//", ""), "lacks the line //"),
        (whole.repeat(2), "give one family at a time"),
        (whole.replacen("s3\t", "s3 x ", 1), "line 23 is not a name"),
        (
            whole.replacen("s3\t", "s33\t", 1),
            "record 4 (\"s3\", line 7)",
        ),
        (stockholm(left + "#=GC RF xx\n"), "RF line has 2 columns"),
        ("a MKV\nb MRV\n".into(), "line 1 has several words"),
    ] {
        fit_text(&text, "").refuses(phrase);
    }
}

#[test]
fn what_hh_suite_and_mmseqs_add_is_no_sequence() {
    let run = fit("hh_consensus.a3m", "--focus 1").says("\"fam_consensus\"");
    assert_eq!(shape(&run), json!([13, 8]));
    assert_eq!(names(&run), "F21 W22 D23 S24 R25 W26 P27 H28");
    let run = fit("hh_sa_pred.a3m", "").says("skipped 3 annotation records");
    assert_eq!(shape(&run), json!([13, 10]));
    assert_eq!(shape(&fit("nul_before_header.a3m", "")), json!([14, 10]));
    assert_eq!(fit_text(">a\nMK\n>b_consensus\nLE\n", "").json()["rows"], 2);
}

#[test]
fn a_reverse_strand_counts_down_and_a_range_that_does_not_fit_is_named() {
    let run = fit("minus_strand.fasta", "--focus chr1").succeeds();
    assert_eq!(
        names(&run),
        "U110 C109 A108 U107 C106 G105 A104 C103 U102 C101"
    );
    let run = fit_text(">a/5-9\nMKE\n>b\nLRD\n", "--focus a");
    assert_eq!(names(&run.says("its name spans 5")), "M5 K6 E7");
    let run = fit_text(">a/2-1\nMKE\n>b\nLRD\n", "--focus a");
    assert_eq!(names(&run.says("numbered from 1")), "M1 K2 E3");
}

#[test]
fn an_unknown_letter_takes_that_of_the_nearest_sequence() {
    let run = fit("few_x.fa", "")
        .succeeds()
        .says("filled 5 missing cells");
    assert_eq!(shape(&run), json!([20, 10]));
    assert_eq!(fit("few_x.fa", "--missing drop").json()["rows"], 15);
    fit("few_x.fa", "--missing error").refuses("record 4 (\"v3\", line 7) has \"X\" in column 4");

    // The commonest letter of the column is K, and the nearest sequence has a gap there.
    let family = "MKVLEFGH\nMKVLEFGH\nMKVLEFGH\nWRIYDPCH\nW-IYDPCA\n";
    let [unknown, known] = ["WXIYDPCA", "WRIYDPCA"].map(|row| format!("{family}{row}\n"));
    assert_eq!(parameters(unknown, "").0, parameters(known, "").0);
}

#[test]
fn masked_letters_are_not_taken_for_inserts_unasked() {
    fit("soft_masked.fasta", "").refuses("--inserts none keeps all 20 columns");
    for (inserts, sites) in [("none", 20), ("lowercase", 4)] {
        let run = fit("soft_masked.fasta", &format!("--inserts {inserts}"));
        assert_eq!(shape(&run), json!([20, sites]));
    }
}

#[test]
fn any_letters_can_be_the_alphabet() {
    let scratch = cases(&["three_letters.fa"]);
    let run = scratch.run("fit three_letters.fa");
    run.refuses("--alphabet +ox takes them");
    let run = scratch.run("fit three_letters.fa --alphabet +ox -o m.npz --json");
    assert_eq!(shape(&run), json!([20, 6]));
    assert_eq!(run.json()["levels"][0], json!(["+", "o", "x"]));
    // With no gap, every state counts in an edge, as in a table.
    let text = scratch.text("three_letters.fa");
    let row = |row: &str| Vec::from_iter(row.chars().map(|c| format!("l{c}"))).join(",") + "\n";
    let rows = String::from_iter(text.lines().skip(1).step_by(2).map(row));
    scratch.write("t.csv", format!("a,b,c,d,e,f\n{rows}"));
    let norm = |line: &str| {
        let run = scratch.run(&format!("fit {line} --l2 1 --json")).succeeds();
        run.json()["strongest_edges"][0]["norm"].as_f64().unwrap()
    };
    let own = norm("three_letters.fa --alphabet +ox --sequence-weights none");
    approx::assert_relative_eq!(own, norm("t.csv --no-check"), max_relative = 0.02);

    scratch.run("sample m.npz -n 3 -o s.fa");
    let scored = scratch.run("eval m.npz s.fa --json").succeeds();
    assert_eq!(scored.json()["rows"], 3);
    let gapped = fit_text(">a\n01-\n>b\n110\n", "--alphabet 01. --min-coverage 0");
    assert_eq!(gapped.json()["levels"][0], json!(["-", "0", "1"]));
    fit("three_letters.fa", "--alphabet oxo").exits(2);
}

#[test]
fn the_chains_of_a_complex_are_numbered_apart() {
    let file = "colabfold_complex.a3m";
    for focus in ["1", "101"] {
        let run = fit(file, &format!("--focus {focus}")).says("left out 2 of 15 sequences");
        assert_eq!(
            names(&run),
            "A:F1 A:W2 A:D3 A:K4 A:E5 B:S1 B:R2 B:S3 B:P4 B:H5"
        );
        // No two sites of one chain are 6 apart.
        for edge in run.json()["strongest_edges"].as_array().unwrap() {
            let chain = |end: &str| &edge[end].as_str().unwrap()[..1];
            assert_eq!([chain("source"), chain("target")], ["A", "B"]);
        }
    }
    let run = fit(file, "--min-coverage 0");
    assert_eq!(shape(&run), json!([15, 10]));
    assert!(names(&run).ends_with("A:5 B:1 B:2 B:3 B:4 B:5"));
    fit_text("#2,2\t1,1\n>a\nMKE\n", "").refuses("gives the chains 4 columns");
}

#[test]
fn fragments_and_gappy_columns_go_before_the_weights_and_keep_the_numbers() {
    let whole = ["MKVLEFGHWY", "LRIYDPCHWF", "MRVYEPGAAY", "AKILDFCAWW"];
    // Twenty columns in which only the first of twelve sequences has residues.
    let padded = |(n, row): (usize, &str)| {
        let pad = if n == 0 { "A" } else { "-" }.repeat(20);
        format!(">s{n}\n{}{pad}{}\n", &row[..2], &row[2..])
    };
    let fragments = ["MKVL------", "LRIY------", "AKIL------", "MRVY------"];
    let rows = [whole, whole, fragments].concat();
    let text = String::from_iter(rows.into_iter().enumerate().map(padded));
    let clean = parameters([whole, whole].concat().join("\n"), "").0;
    let (found, run) = parameters(&text, "--max-gaps 0.8");
    assert_eq!(found, clean);
    assert_eq!(names(&run), "1 2 23 24 25 26 27 28 29 30");
    assert_eq!(run.json()["effective_sequences_per_site"], 0.4);
    run.says("left out 4 of 12 sequences")
        .says("left out 20 of 30 columns")
        .says("too few for contacts");
    let run = fit_text(&text, "--focus 1 --max-gaps 0.8");
    assert!(names(&run).starts_with("M1 K2 V23 "));

    for (options, rows, sites) in [
        ("--min-coverage 0 --max-gaps 1", 12, 30),
        ("--min-coverage 0.4 --max-gaps 0.8", 12, 10),
        ("--min-coverage 0.41 --max-gaps 0.8", 8, 10),
        ("--min-coverage 0 --max-gaps 0.34", 12, 10),
        ("--min-coverage 0 --max-gaps 0.33", 12, 4),
        // The fragments do not cost the columns that they lack.
        ("--max-gaps 0.33", 8, 10),
    ] {
        let run = fit_text(&text, &format!("{options} --tol 0.01"));
        assert_eq!(shape(&run), json!([rows, sites]));
    }
    fit_text(">a\n---\n>b\n---\n", "").refuses("no column is usable");
    fit_text(">a\nMK--\n>b\n--VL\n", "").refuses("--min-coverage 0 keeps them");

    let scratch = Scratch::with("a.fa", &text);
    scratch
        .run("fit a.fa --model autoregressive -o m.npz --max-gaps 0.8")
        .succeeds();
    let checked = scratch.run("check m.npz a.fa --draws 100 --json");
    assert_eq!(shape(&checked), json!([8, 10]));
}
