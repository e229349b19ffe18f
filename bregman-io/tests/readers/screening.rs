//! What is data and what only stands among it, on both sides of each rule.

use bregman_core::rand::RngExt;
use bregman_core::stream;
use bregman_io::Kind;

use crate::support::*;

/// [`clean`] with a fifth column.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    let line = |(row, line): (usize, &str)| format!("{line},{}\n", cell(row));
    format!(
        "a,b,c,d,{name}\n{}",
        String::from_iter(body().lines().enumerate().map(line))
    )
}

/// A column `x` of these cells, beside one of real numbers.
fn beside_reals<T: ToString>(cells: impl IntoIterator<Item = T>) -> String {
    let line =
        |(row, cell): (usize, T)| format!("{:.2},{}\n", 3.0 + (row as f64).sin(), cell.to_string());
    format!(
        "y,x\n{}",
        String::from_iter(cells.into_iter().enumerate().map(line))
    )
}

/// Two columns that go through these labels, in different steps.
fn of_labels(labels: &[&str]) -> String {
    let label = |at: usize| labels[at % labels.len()];
    let line = |row: usize| format!("\"{}\",\"{}\"\n", label(row), label(row / 2));
    format!("p,q\n{}", String::from_iter((0..60).map(line)))
}

#[test]
fn codes_that_stand_apart_are_refused() {
    let scale = |points: i32| (0..200).map(move |row| 1 + row % points);
    let ages = || (0..200).map(|row| 18 + row * 7 % 60);
    for (cells, codes) in [
        (Vec::from_iter(scale(5).chain([99])), "99"),
        (scale(7).chain([9; 4]).collect(), "9"),
        (scale(5).chain([97, 98, 99, 99]).collect(), "97,98,99"),
        (scale(6).chain([-1; 5]).collect(), "-1"),
        (ages().chain([999]).collect(), "999"),
        (ages().chain([-9]).collect(), "-9"),
        (ages().chain([-32768; 5]).collect(), "-32768"),
        (ages().chain([99; 30]).collect(), "99"),
    ] {
        let table = beside_reals(&cells);
        refused(&table, "", &["column 2", &format!("--na {codes} ")]);
        assert_eq!(
            read(&table, &format!("--na {codes}"))
                .unwrap()
                .samples
                .len(),
            200
        );
        assert_eq!(
            read(&table, "--na none").unwrap().samples.len(),
            cells.len()
        );
    }
    let array = Vec::from_iter((0..200).map(|at| {
        if at == 77 {
            -999.0
        } else {
            f64::from(at).sin()
        }
    }));
    refused(
        npy_f64(&[100, 2], &array),
        "",
        &["row 39, column 2", "--na -999"],
    );
    assert_eq!(
        read(npy_f64(&[100, 2], &array), "--na -999")
            .unwrap()
            .samples
            .len(),
        99
    );
}

#[test]
fn outliers_and_a_true_99_are_data() {
    for cells in [
        Vec::from_iter((0..200).map(|row| 18 + row * 7 % 60).chain([99, 99])),
        (0..300).map(|row| row * 37 % 100).collect(),
        (0..200).map(|row| 1 + row % 5).chain([1234]).collect(),
        (0..200).map(|row| row % 3 - 1).collect(),
        (0..200).map(|row| 1 + row % 9).collect(),
        (1..200).map(|row| 99 / row).collect(),
        vec![1, 2, 99],
        [3, 4, 4, 5, 6, 6, 8, 8].repeat(20),
        [6, 7, 9].repeat(20),
        [19, 29, 49, 99].repeat(20),
    ] {
        assert_eq!(
            read(beside_reals(&cells), "").unwrap().samples.len(),
            cells.len()
        );
    }
}

#[test]
fn skewed_counts_are_seldom_taken_for_codes() {
    let mut alarms = 0;
    for seed in 0..200 {
        let mut rng = stream(seed, "counts", 0);
        let (rows, width) = ([20, 60, 200][seed as usize % 3], [3, 40][seed as usize % 2]);
        let mut count = |_| (rng.random::<f64>().powf(-0.8) * rng.random::<f64>() * 2.0).floor();
        let cells = Vec::from_iter((0..rows * width).map(&mut count));
        let found = read(npy_f64(&[rows, width], &cells), "");
        alarms += usize::from(found.is_err_and(|error| error.to_string().contains("stands apart")));
    }
    assert!(alarms <= 2, "{alarms} of 200");
}

#[test]
fn the_marks_of_other_programs_are_missing() {
    let gaps = clean() + ".,1,0,1\n1,.a,0,1\n1,1,NULL,0\n0,0,0,\\N\n#NULL!,0,0,0\n";
    same_rows(&gaps, "").says("dropped 5 of 125");
    same_rows(&gaps, "--na none").says("dropped 5 of 125");
    same_rows(clean() + "Refused,1,0,1\n1,9,0,1\n", "--na refused,9").says("took 2 cells");
    let deletions = of_labels(&["present", "null"]);
    refused(&deletions, "", &["line 3", "--na none"]);
    assert_eq!(read(deletions, "--na none").unwrap().samples.len(), 60);
}

#[test]
fn ticks_may_be_any_text() {
    for tick in ["1", "x", "Apples"] {
        let table = format!(
            "a,b,c,d\n{}",
            spelt(",", |_, _, bit| tick.repeat(bit.into()))
        );
        refused(&table, "", &["--blank 0"]);
        same_rows(&table, "--blank 0");
        same_rows(&table, "--blank no");
    }
}

#[test]
fn spellings_merge_unless_they_are_all_that_differs() {
    let levels = |labels: &[&str], flags| {
        read(of_labels(labels), flags)
            .unwrap()
            .schema
            .levels(0)
            .to_vec()
    };
    assert_eq!(
        levels(
            &[
                "café",
                "café",
                "cafe\u{301}",
                "CAFÉ",
                "Café.",
                "ｃａｆé",
                "green  tea"
            ],
            ""
        )
        .len(),
        2
    );
    assert_eq!(levels(&["AA", "Aa", "aa"], ""), ["AA", "Aa", "aa"]);
    assert_eq!(levels(&["had", "hAd", "hid"], ""), ["hAd", "had", "hid"]);
    let codes = ["1.1", "1.2", "1.10"];
    refused(
        of_labels(&codes),
        "",
        &["both 1.1 and 1.10", "--categorical p"],
    );
    assert_eq!(levels(&codes, "--categorical p,q"), codes);
    assert_eq!(
        read(of_labels(&codes), "--ordinal p:q")
            .unwrap()
            .schema
            .levels(0),
        ["1.1", "1.2"]
    );
}

#[test]
fn common_scales_have_their_order() {
    for scale in [
        &["never", "yes"][..],
        &["Never", "Rarely", "Sometimes", "Often", "Always"],
        &[
            "Strongly disagree",
            "Disagree",
            "Neither agree nor disagree",
            "Somewhat agree",
            "Agree",
        ],
        &[
            "Very Inaccurate",
            "Slightly Inaccurate",
            "Slightly Accurate",
            "Moderately Accurate",
        ],
        &[
            "Not at all",
            "Several days",
            "More than half the days",
            "Nearly every day",
        ],
        &["<18", "18-24", "25-99", "100+"],
        &["1 = Poor", "2 = So so", "10 = Best"],
        &["2 No", "1 Yes"],
        &["(2) No", "(1) Yes"],
        &["unemployed", "employed"],
    ] {
        let found = read(of_labels(scale), "").unwrap();
        assert_eq!(found.schema.levels(0), scale);
        assert_ne!(found.schema.kind(0), Kind::Categorical);
        assert!(!found.notices.contains("--levels"));
    }
}

#[test]
fn numbers_before_unlike_units_or_a_refusal_are_no_order() {
    for labels in [
        ["1 g", "2 g", "500 mg"],
        ["2 pm", "9 am", "11 am"],
        ["1 week", "2 days", "3 months"],
        ["1 Red", "2 Blue", "99 Don't know"],
    ] {
        let found = read(of_labels(&labels), "").unwrap();
        assert_eq!(found.schema.kind(0), Kind::Categorical, "{labels:?}");
    }
}

#[test]
fn a_nine_that_other_items_reach_by_steps_is_an_answer() {
    let line = |row: usize| {
        format!(
            "{},{},{}\n",
            1 + row % 9,
            9 - row / 2 % 9,
            [1, 2, 3, 4, 5, 6, 9][row % 7]
        )
    };
    let table = format!("a,b,c\n{}", String::from_iter((0..40).map(line)));
    assert_eq!(read(table, "").unwrap().samples.len(), 40);
}

#[test]
fn a_first_column_that_counts_days_is_a_variable() {
    let line = |row: usize| format!("{row},{}\n", (row as f64).sin());
    let table = format!("day,x\n{}", String::from_iter((1..50).map(line)));
    assert_eq!(read(table, "").unwrap().schema.len(), 2);
}

#[test]
fn a_matrix_as_a_paper_prints_it_is_refused() {
    for table in [
        "a,b,c,d\n1,,,\n.3,1,,\n.2,.1,1,\n.4,.2,.3,1\n3.1,2.8,4.0,3.3\n",
        "a,b,c,d\n,,,\n.3,,,\n.2,.1,,\n.4,.2,.3,\n",
    ] {
        refused(table, "", &["correlation matrix", "diagonal"]);
    }
}

#[test]
fn sums_are_found_among_other_summaries_and_at_the_head() {
    let sums = (0..4).map(|j| bits().iter().filter(|row| row[j] == 1).count() as f64);
    let line =
        |by: f64| Vec::from_iter(sums.clone().map(|sum| (sum / by).to_string())).join(",") + "\n";
    for foot in [line(1.0) + &line(120.0), line(120.0) + &line(1.0)] {
        let found = read(clean() + &foot, "");
        assert_eq!(found.unwrap().says("rest of the foot").samples.len(), 120);
    }
    refused(
        format!("a,b,c,d\n{}{}", line(1.0), body()),
        "",
        &["line 2 holds the sums"],
    );
}

#[test]
fn any_other_order_is_given() {
    let table = of_labels(&["town", "city"]);
    read(&table, "").unwrap().says("--levels town,city");
    assert_eq!(
        read(&table, "--levels Town,City").unwrap().schema.levels(1),
        ["town", "city"]
    );
    refused(
        &table,
        "--levels town,citty",
        &[r#""city" is not among --levels"#],
    );
    refused(&table, "--levels a,b", &["no column has only"]);
    let ranks = beside_reals(["b", "c", "a"].repeat(5));
    assert_eq!(read(&ranks, "").unwrap().schema.kind(1), Kind::Categorical);
    let found = read(&ranks, "--levels c,b,skipped,a --ordinal x").unwrap();
    let values = found.samples.rows().reals();
    assert_eq!([values[1], values[3], values[5]], [1.0, 0.0, 2.0]);
}

#[test]
fn columns_that_hold_no_variable_are_left_out_unless_named() {
    type Cell = fn(usize) -> String;
    let columns: [(&str, Cell, &str); 7] = [
        ("site", |_| "checked".into(), "one text"),
        (
            "subjectID",
            |row| (row * 7919 % 1000).to_string(),
            "identifiers",
        ),
        ("key", |row| format!("R_{:x}z", row * 7919), "identifiers"),
        (
            "seen",
            |row| format!("2024-03-{:02} 10:00", 1 + row % 9),
            "dates",
        ),
        ("seen", |row| format!("{}/3/24", 1 + row % 9), "dates"),
        (
            "note",
            |row| ["late", "ill", ""][row.min(2)].into(),
            "comments",
        ),
        ("spare", |_| String::new(), "no values"),
    ];
    for (name, cell, reason) in columns {
        same_rows(with_column(name, cell), "")
            .says(reason)
            .says(name);
    }
    let panel = with_column("id", |row| (row / 3).to_string());
    refused(&panel, "", &["--cluster id"]);
    same_rows(&panel, "--cluster id");
    let numbered = beside_reals(0..20).replace("y,x", "y,id");
    assert_eq!(read(&numbered, "--keep y,id").unwrap().schema.len(), 2);
    // Amounts may all differ, and formatted ones are not comments.
    assert_eq!(
        read(beside_reals((0..50).map(|row| row * 37)), "")
            .unwrap()
            .schema
            .len(),
        2
    );
    for rows in [50, 500] {
        refused(
            beside_reals((0..rows).map(|row| format!("{row} kg"))),
            "",
            &["\"0 kg\" is not a number"],
        );
    }
    let long = beside_reals((0..600).map(|row| format!("comment {row}")));
    assert_eq!(read(long, "").unwrap().schema.names(), ["y"]);
}

#[test]
fn a_survey_tools_headings_and_records_are_left_out() {
    let line = |(row, line): (usize, &str)| format!("{row},100,R_{row},{line}\n");
    let rows = String::from_iter(body().lines().enumerate().map(line));
    let headings =
        "Status,Progress,ResponseId,a,b,c,d\nType,Done,Response ID,A?,B?,\"C,\nor not?\",D?\n";
    let found = same_rows(format!("{headings}{rows}{headings}"), "")
        .says("survey tool")
        .says("repeated");
    assert_eq!(found.schema.names(), ["a", "b", "c", "d"]);

    let worded = spelt(",", |_, _, bit| ["low", "high"][usize::from(bit)].into());
    for rows in [body(), worded] {
        let table = format!("a,b,c,d\nNap?,Snore?,Wake?,Dream?\n{rows}");
        refused(&table, "", &["lines 1 and 2", "--header-rows 2"]);
        assert_eq!(same_rows(&table, "--header-rows 2").schema.names()[0], "a");
    }
}

#[test]
fn totals_are_known_by_their_label_or_their_sums() {
    let sums = (0..4).map(|j| bits().iter().filter(|row| row[j] == 1).count().to_string());
    same_rows(clean() + &Vec::from_iter(sums).join(","), "").says("line 122, which holds the sums");
    let line = |(row, line): (usize, &str)| {
        format!(
            "{},{line}\n",
            if row == 70 {
                "mean".into()
            } else {
                format!("w{row}")
            }
        )
    };
    let words = format!(
        ",a,b,c,d\n{}",
        String::from_iter(body().lines().enumerate().map(line))
    );
    same_rows(words + "Mean,0.5,0.4,0.3,0.2\nSD,0.5,0.5,0.4,0.4\n", "").says("2 rows of totals");
}

#[test]
fn thousands_are_read_where_one_number_settles_the_mark() {
    for (delimiter, cells) in [
        (";", ["950", "1.251,5", "1.251.000"]),
        ("\t", ["950", "1,251.5", "1,251,000"]),
        (";", ["950", "1\u{a0}251,5", "1 251 000"]),
        (",", ["950", "1'251.5", "1'251'000"]),
    ] {
        let table = format!(
            "x{delimiter}y\n{}",
            cells.map(|cell| format!("{cell}{delimiter}1\n")).concat()
        );
        let found = read(table, "").unwrap().says("thousands");
        assert_eq!(
            found.samples.rows().reals(),
            [950.0, 1.0, 1251.5, 1.0, 1251000.0, 1.0]
        );
    }
    let decimals = read("x,y\n1.251,950\n2.500,800\n3.125,700\n", "").unwrap();
    assert_eq!(decimals.samples.rows().reals()[0], 1.251);
}

#[test]
fn columns_are_kept_and_dropped_by_ranges() {
    let table = with_column("e:f", |row| row.to_string());
    for flags in [
        "--keep a:d",
        "--keep 1:2,c,D",
        "--drop e:f",
        "--keep a:5 --drop 5:5",
    ] {
        same_rows(&table, flags);
    }
    refused(&table, "--keep d:a", &["--keep", "runs backwards"]);
    refused(&table, "--drop a:z", &[r#"no column "z""#]);
}
