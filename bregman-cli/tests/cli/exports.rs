//! Tables as other programs export them give the clean fit, or a refusal whose advice gives it.

use serde_json::{Value, json};

use crate::support::*;

fn fit(name: &str, options: &str) -> Run {
    let path = format!("{}/tests/cases/tables/{name}", env!("CARGO_MANIFEST_DIR"));
    let scratch = Scratch::with(name, std::fs::read(path).unwrap());
    scratch.run(&format!("fit {name} {options}"))
}

#[track_caller]
fn fitted(name: &str, options: &str) -> Value {
    fit(name, &format!("--json {options}")).succeeds().json()
}

#[track_caller]
fn same_fit([name, options]: [&str; 2], [clean, its_options]: [&str; 2]) {
    let weights = |fit: &Value| {
        let edges = fit["strongest_edges"].as_array().unwrap().iter();
        Vec::from_iter(edges.map(|edge| edge["weight"].as_f64().unwrap()))
    };
    let (found, expected) = (fitted(name, options), fitted(clean, its_options));
    assert_eq!(found["rows"], expected["rows"]);
    assert!(!weights(&expected).is_empty());
    approx::assert_abs_diff_eq!(weights(&found)[..], weights(&expected)[..], epsilon = 1e-9);
}

#[track_caller]
fn edge(fit: &Value, source: &str, target: &str) -> f64 {
    let mut edges = fit["strongest_edges"].as_array().unwrap().iter();
    let found = edges.find(|edge| edge["source"] == source && edge["target"] == target);
    found.unwrap()["weight"].as_f64().unwrap()
}

#[test]
fn codes_and_marks_of_missing_cells() {
    let clean = ["codes_blank.csv", "--missing drop"];
    fit("codes_minus99.csv", "")
        .refuses("line 2, column 1")
        .says("--na -99");
    same_fit(["codes_minus99.csv", "--na -99,-98 --missing drop"], clean);
    same_fit(["codes_dot.csv", "--missing drop"], clean);
    same_fit(["codes_null.csv", "--missing drop"], clean);
    fit("miss_9.csv", "").refuses("--na 9");
    for (name, options) in [("miss_9.csv", "--na 9 --l2 1"), ("yn_NULL.csv", "--l2 1")] {
        let fit = fitted(name, options);
        assert_eq!(
            (&fit["model"], &fit["rows"]),
            (&json!("boltzmann"), &json!(300))
        );
    }
}

#[test]
fn a_level_that_is_spelt_as_a_mark() {
    fit("region_NA.csv", "")
        .refuses("--na none")
        .says("--na NA");
    assert_eq!(
        fitted("region_NA.csv", "--na none")["levels"][0],
        json!(["ASIA", "EU", "NA"])
    );
    assert_eq!(
        fitted("region_NA.csv", "--na NA --missing drop")["rows"],
        183
    );
}

#[test]
fn tick_boxes_and_undelimited_bits() {
    fit("ticks.csv", "").refuses("--blank 0");
    same_fit(["ticks.csv", "--blank 0"], ["bits_spaced.dat", ""]);
    same_fit(["bits.dat", ""], ["bits_spaced.dat", ""]);
    fit("bits_spaced.dat", "--keep 1").refuses("a network needs two");
}

#[test]
fn rows_that_are_not_people() {
    for name in ["survey3_labels.csv", "survey3_blank_column_labels.csv"] {
        same_fit([name, ""], ["survey3_labels_clean.csv", ""]);
    }
    for (name, rows, notice) in [
        ("survey3_numeric.csv", 80, "2 rows of headings"),
        (
            "cat_two_headers.csv",
            300,
            "header is repeated, from line 152",
        ),
        (
            "total_row_labelled.csv",
            300,
            "totals or averages, from line 302",
        ),
        ("pandas_mixed.csv", 30, ""),
    ] {
        let fit = fit(name, "--json").succeeds().says(notice).json();
        assert_eq!((&fit["rows"], &fit["variables"]), (&json!(rows), &json!(4)));
    }
}

#[test]
fn columns_that_are_not_variables() {
    for (name, column, left) in [
        ("id_no.csv", "ID No", 3),
        ("id_unsorted.csv", "id", 6),
        ("cat_comment.csv", "comment", 4),
    ] {
        let fit = fit(name, "--json")
            .succeeds()
            .says("left out 1 column")
            .json();
        assert_eq!(
            (&fit["left_out"][0]["name"], &fit["variables"]),
            (&json!(column), &json!(left))
        );
    }
    fit("id_no.csv", "").prints(r#""ID No" (identifiers)"#);
}

#[test]
fn labels_beside_amounts() {
    fit("cat_age.csv", "")
        .prints("mixed network")
        .prints(r#"real in "age""#);
    fit("cat_age.csv", "--model gaussian")
        .prints(r#"ranks ("low" < "mid" < "high")"#)
        .prints(r#"real in "age""#);
    let counts = fitted("rare_species.csv", "");
    assert_eq!(
        (&counts["model"], &counts["kinds"][0]),
        (&json!("gaussian"), &json!("count"))
    );
}

#[test]
fn a_model_of_ranks_reads_words_by_its_own_scale() {
    let words = ["never", "rarely", "sometimes", "often"];
    let table = |rows: usize, spell: &dyn Fn(usize) -> String| {
        let line = |row: usize| format!("{},{}.5\n", spell(3 - row % 4), row * row % 7);
        format!("a,b\n{}", String::from_iter((0..rows).map(line)))
    };
    let scratch = Scratch::with("all", table(40, &|rank| words[rank].into()));
    scratch.write("words", table(2, &|rank| words[rank].to_uppercase()));
    scratch.write("ranks", table(2, &|rank| (rank + 1).to_string()));
    scratch.run("fit all --model gaussian -o m.npz").succeeds();
    let scores = |name| {
        scratch
            .run(&format!("eval m.npz {name} -o -"))
            .succeeds()
            .stdout
    };
    assert_eq!(scores("words"), scores("ranks"));
}

#[test]
fn spellings_and_orders() {
    let fit = fit("cat_value_case.csv", "--json")
        .says(r#""BLUE" as "blue""#)
        .json();
    assert_eq!(fit["levels"][0], json!(["blue", "green", "red"]));
    let fit = fitted("mixed_words.csv", "");
    let levels = json!([
        ["no", "yes"],
        ["disagree", "agree"],
        ["low", "high"],
        ["absent", "present"]
    ]);
    assert_eq!(fit["levels"], levels);
    assert!(edge(&fit, "Q1", "Q2") > 0.0);
}

#[test]
fn grouped_thousands() {
    fit("thousands_points_tab.tsv", "").refuses("--thousands point");
    same_fit(
        ["thousands_points_tab.tsv", "--thousands point"],
        ["thousands_truth.csv", ""],
    );
}

#[test]
fn files_that_are_not_rows_of_people() {
    fit("correlations.csv", "--l1 ebic").refuses("--covariance");
    let fit_of_matrix = fitted("correlations.csv", "--covariance 500 --l1 ebic");
    assert!((edge(&fit_of_matrix, "x1", "x2") - 0.45).abs() < 0.05);
    // The partial correlation of two variables alone is their correlation.
    let pair = fitted("correlations.csv", "--covariance 500 --keep x2,x4");
    assert!((edge(&pair, "x2", "x4") - 0.284).abs() < 1e-6);
    fit("correlations.csv", "--covariance 500 --model experts").exits(2);

    fit("raster_neurons_in_rows.csv", "--l2 1 --no-check").says("--transpose");
    let turned = fitted("raster_neurons_in_rows.csv", "--transpose");
    assert_eq!(
        (&turned["rows"], &turned["variables"]),
        (&json!(60), &json!(4))
    );
}

#[test]
fn quotes_and_names() {
    fit("quote_ditto.csv", "--drop notes")
        .refuses("line 300, column 9")
        .says("line 800");
    for (name, options, first, variables) in [
        (
            "multiline_header.csv",
            "--l2 1 --no-check",
            "Q0\nOver the last two weeks\nitem 0",
            40,
        ),
        ("multiline_cell.csv", "--drop note", "a", 3),
        ("r_write_table_escape.txt", "--drop note", "a", 3),
        ("hash_first_name.csv", "", "# of kids", 3),
    ] {
        let fit = fitted(name, options);
        assert_eq!(
            (&fit["names"][0], &fit["variables"]),
            (&json!(first), &json!(variables))
        );
    }
}

#[test]
fn other_formats() {
    assert_eq!(fitted("book.xlsx", "")["rows"], 300);
    fit("table.rda", "").refuses("is an R data file");
}
