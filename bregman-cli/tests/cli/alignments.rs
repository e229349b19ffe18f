//! Alignments as programs and people save them, and those that must be refused.

use crate::support::*;

const SEQUENCES: [&str; 6] = ["MKV-LE", "MRVALD", "-KIALE", "LRI-FD", "MKVAF-", "LKVWLE"];

/// The sequences under the headers `s1`, `s2` and so on, each written by `spell(index, sequence)`.
fn fasta(spell: impl Fn(usize, &str) -> String) -> String {
    let record = |(n, sequence)| format!(">s{} a protein\n{}\n", n + 1, spell(n, sequence));
    SEQUENCES.into_iter().enumerate().map(record).collect()
}

fn plain() -> String {
    fasta(|_, sequence| sequence.into())
}

/// With one of `inserts` after the second column of each sequence in turn.
fn with_inserts(inserts: [&str; 3]) -> String {
    fasta(|n, sequence| format!("{}{}{}", &sequence[..2], inserts[n % 3], &sequence[2..]))
}

fn fit(content: impl AsRef<[u8]>, options: &str) -> Run {
    Scratch::with("data", content).run(&format!("fit data {options}"))
}

#[test]
fn every_dialect_gives_the_clean_result() {
    let (expected, run) = parameters(plain(), "");
    assert_eq!(expected.len(), 6 * 21 + 15 * 21 * 21);
    assert_eq!(run.json()["model"], "potts");
    let utf16 = format!("\u{feff}{}", plain());
    let texts = [
        fasta(|_, s| format!("{}\n{}", &s[..4], &s[4..])),
        fasta(|_, s| format!("  {} {}\t\n", &s[..3], &s[3..])),
        fasta(|_, s| s.replace('-', ".")),
        fasta(|_, s| s.to_lowercase()),
        fasta(|n, s| if n == 2 { s.to_lowercase() } else { s.into() }),
        fasta(|_, s| format!("{s}*")),
        plain().replace('\n', "\r\n"),
        plain().replace('\n', "\r"),
        plain().trim_end().into(),
        format!("\u{feff}\n\n{}", plain()),
        format!("#6\t1\n; a comment\n{}\0", plain()),
        format!(">ss_pred\nCCHHHC\n>ss_conf\n998765\n{}", plain()),
        with_inserts(["..", "a.", "gx"]),
        with_inserts(["", "a", "gxw"]),
        with_inserts(["--", "a-", "gx"]),
        with_inserts(["", "a", "gxw"]).replace('-', "."),
    ];
    let others = [
        gzip(plain()),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for content in texts.map(String::into_bytes).into_iter().chain(others) {
        let (found, _) = parameters(&content, "");
        assert!(found == expected, "{}", content.escape_ascii());
    }
    fit(with_inserts(["", "a", "gxw"]), "").says("left out 8 lowercase letters as inserts");
    let piped = Scratch::new().run_with_input("fit - --json", plain().as_bytes());
    assert_eq!(piped.json()["objective"], run.json()["objective"]);
}

#[test]
fn nucleic_acids_are_recognised_in_either_spelling() {
    let rna = ">a\nACGU-\n>b\nGCAUU\n>c\nUUG-A\n>d\nAGNUA\n";
    let (expected, run) = parameters(rna, "--missing drop");
    assert_eq!(expected.len(), 5 * 5 + 10 * 25);
    run.says("dropped 1 of 4 sequences with letters outside the RNA alphabet");
    assert_eq!(
        parameters(rna.replace('U', "T"), "--missing drop").0,
        expected
    );
    assert_eq!(
        parameters(rna.replacen('U', "T", 2), "--missing drop").0,
        expected
    );
    let forced = fit(rna.replace('U', "T"), "--alphabet protein --json").succeeds();
    assert_eq!(forced.json()["rows"], 4);
}

#[test]
fn a_focus_picks_the_sites_and_numbers_the_edges() {
    let text = with_inserts(["ag", "a", ""]).replace(">s1", ">sp|P1|ONE/11-17");
    let narrowed = fasta(|_, s| format!("{}{}", &s[..3], &s[4..]));
    let expected = parameters(narrowed, "").0;
    for focus in ["1", "sp|P1|ONE/11-17", "sp|P1|ONE", "P1"] {
        assert_eq!(parameters(&text, &format!("--focus {focus}")).0, expected);
    }
    let scratch = Scratch::with("a.a3m", &text);
    scratch
        .run("fit a.a3m --focus 1 --edges e.csv -o m.npz")
        .succeeds();
    let edges = scratch.text("e.csv");
    assert_eq!(edges.lines().count(), 1 + 10);
    for pair in ["11,12,M11,K12,", "12,15,K12,V15,", "16,17,L16,E17,"] {
        assert!(edges.contains(pair), "{edges}");
    }
    scratch.run("show m.npz --edges again.csv").succeeds();
    assert_eq!(scratch.text("again.csv"), edges);

    fit(plain(), "--focus s9").refuses("no sequence is called \"s9\"; there are \"s1\"");
    fit(plain().replace("s2", "s1"), "--focus s1").refuses("record 2 (\"s1\", line 3)");
    fit(plain() + ">gaps\n------\n", "--focus gaps").refuses("has only gaps");
}

#[test]
fn bad_records_are_named_and_counted() {
    let short = fasta(|n, s| s[..if n % 4 == 0 { 5 } else { 6 }].into());
    fit(short, "").refuses(
        "record 1 (\"s1\", line 1) has 5 columns, but the alignment has 6; 2 of 6 records",
    );
    fit(with_inserts(["", "a", "gxw"]) + ">cut\nMKaV", "")
        .refuses("record 7 (\"cut\", line 13) has 3");
    fit(plain() + ">empty\n", "").refuses("record 7 (\"empty\", line 13) has 0 columns");
    fit(plain().replace("MRV", "M\u{2013}V"), "")
        .refuses("record 2 (\"s2\", line 3) has '–' on line 4");

    let unknown = plain() + ">odd\nMKXALE\n>other\nMKVA?E\n";
    let (found, run) = parameters(&unknown, "--missing drop");
    assert_eq!(found, parameters(plain(), "").0);
    run.says("dropped 2 of 8 sequences")
        .says("record 7 (\"odd\", line 13) has \"X\" in column 3");
    fit(&unknown, "--missing error").refuses("2 of 8 sequences with letters outside");
    fit(">a\nMXEL\n>b\nXKEL\n", "--missing drop")
        .refuses("no sequence is usable: 2 of 2 sequences");
    fit(">a\n>b\n", "").refuses("its 2 records have no letters");
    let bare = Scratch::with("a.fasta", "MKV\n>b\nMRV\n");
    bare.run("fit a.fasta")
        .refuses("line 2 is a FASTA header, but the text above it has none");
}

#[test]
fn options_for_the_other_kind_of_input_are_usage_errors() {
    for option in [
        "--drop 1",
        "--weights w",
        "--model boltzmann",
        "--errors",
        "--identity 80",
    ] {
        fit(plain(), option)
            .exits(2)
            .says(option.split(' ').next().unwrap());
    }
    fit(clean(), "--focus 1")
        .exits(2)
        .says("--focus applies to alignments");
}

#[test]
fn a_job_past_a_limit_is_refused_with_its_size() {
    let long = |columns: usize| format!(">a\n{}\n", "MK".repeat(columns / 2)).repeat(3);
    fit(long(3000), "--max-memory 4GB").refuses("fitting 3000 sites to 3 rows needs about");
    fit(long(100_000), "").refuses("TB of memory");
    fit(long(100_002), "").refuses("more than the limit of 100000 columns");
}

#[test]
fn degenerate_alignments_give_finite_models() {
    let one_column = ">a\nM\n>b\nK\n";
    for text in [">a\nMKE\n", ">a\nMKE\n>b\nMKE\n", one_column] {
        let scratch = Scratch::with("a.fa", text);
        scratch
            .run("fit a.fa -o m.npz --edges e.csv --plot p.svg")
            .succeeds()
            .prints("no edges");
        let scores = scratch.run("eval m.npz a.fa --json").succeeds().json();
        assert!(scores["log_likelihood"].as_f64().unwrap() < 0.0);
    }
    fit(">a\nMKE\n>b\nLKD\n", "")
        .succeeds()
        .says("column 2 is constant");
    fit(">a\nAC\n>b\nGU\n", "--l2 0")
        .exits(3)
        .says("no finite estimate exists");
}
