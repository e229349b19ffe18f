//! A table as people really save it gives the rows of the clean one.

use crate::support::*;

#[track_caller]
fn same_with_names(content: impl AsRef<[u8]>, options: &str) -> Read {
    let run = same_rows(content, options);
    assert_eq!(run.schema.names(), ["a", "b", "c", "d"]);
    run
}

fn coded(header: &str, delimiter: &str, labels: [&str; 2]) -> String {
    header.to_owned() + &spelt(delimiter, |_, _, bit| labels[usize::from(bit)].into())
}

/// The body with `label(row)` in front of each row.
fn labelled(header: &str, label: impl Fn(usize) -> String) -> String {
    let line = |(row, line): (usize, &str)| format!("{},{line}\n", label(row));
    header.to_owned() + &body().lines().enumerate().map(line).collect::<String>()
}

#[test]
fn line_ends_and_blank_lines() {
    same_with_names(clean().replace('\n', "\r\n"), "");
    same_with_names(clean().replace('\n', "\r"), "");
    same_with_names(clean().trim_end(), "");
    same_with_names(format!("\n\n{}", clean().replace('\n', "\n  \n")), "");
    same_with_names(clean() + ",,,\n,,,\n", "").says("skipped 2 empty rows");
}

#[test]
fn encodings() {
    let marked = format!("\u{feff}{}", clean());
    same_with_names(&marked, "");
    same_rows(format!("\u{feff}{}", body()), "");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        same_with_names(
            marked.encode_utf16().flat_map(order).collect::<Vec<_>>(),
            "",
        );
    }
    let latin = [&b"caf\xe9,b,c,d\n"[..], body().as_bytes()].concat();
    refused(&latin, "", &["line 1", "--encoding"]);
    assert_eq!(
        same_rows(&latin, "--encoding windows-1252").schema.names()[0],
        "café"
    );
}

#[test]
fn delimiters_padding_and_quotes() {
    for delimiter in [";", "\t", " ", "   ", ", ", " ; ", " \t"] {
        same_with_names(clean().replace(',', delimiter), "");
    }
    same_with_names(
        coded("\"a\", \"b\", \"c\", \"d\"\n", ", ", ["\"0\"", "\"1\""]),
        "",
    );
    same_with_names(clean().replace('\n', ",\n"), "");
    same_with_names(format!("a,b,c,d\n{}", body().replace('\n', ",\n")), "");
    same_with_names(coded("a;b;c;d\n", ";", ["0,0", "1,0"]), "");
    let run = same_rows(
        format!("\"a, or\nnot\",\"b \"\"x\"\"\",c;e,d\n{}", body()),
        "",
    );
    assert_eq!(run.schema.names(), ["a, or\nnot", "b \"x\"", "c;e", "d"]);
}

#[test]
fn titles_and_comments() {
    for title in [
        "Survey 2024\n\n",
        "Wave 2, all sites\n",
        "Survey,,,\n,,,\n",
        "Rows,120,,\n",
    ] {
        same_with_names(title.to_owned() + &clean(), "").says("above the table");
    }
    same_with_names(format!("sep=;\n{}", clean().replace(',', ";")), "");
    same_with_names("# a remark\n".repeat(200) + &clean(), "");
    same_with_names(format!("# a b c d\n{}", body().replace(',', " ")), "");
    same_rows(format!("Survey\n{}", body()), "");
    let two_headers = format!("w,x,y,z\n{}", clean());
    refused(&two_headers, "", &["--skip 1"]);
    same_with_names(two_headers, "--skip 1");
}

#[test]
fn a_missing_header_is_recognised_and_said() {
    for labels in [["0", "1"], ["no", "yes"], ["absent", "present"]] {
        let run = same_rows(coded("", ",", labels), "").says("no header");
        assert_eq!(run.schema.names(), ["V1", "V2", "V3", "V4"]);
        same_with_names(coded("a,b,c,d\n", ",", labels), "");
    }
    same_rows(coded("w,x,y,z\n", ",", ["n", "y"]), "");
    same_rows(format!("0,1,2,3\n{}", body()), "");
}

#[test]
fn an_ambiguous_header_names_its_option() {
    let years = format!("total,2020,2021,2022\n{}", body());
    refused(&years, "", &["line 1", "--header yes"]);
    same_rows(years, "--header yes");
    refused(format!("5,6,7,9\n{}", body()), "", &["--header yes"]);
}

#[test]
fn row_labels_are_recognised_and_said() {
    let pandas = labelled(",a,b,c,d\n", |row| row.to_string());
    let r_csv = labelled("\"\",\"a\",\"b\",\"c\",\"d\"\n", |row| {
        format!("\"{}\"", row + 1)
    });
    let r_table = labelled("a,b,c,d\n", |row| format!("\"{}\"", 2 * row)).replace(',', " ");
    let people = labelled("person,a,b,c,d\n", |row| format!("Zoë {row}"));
    let numbered = labelled("ID,a,b,c,d\n", |row| (row + 1).to_string());
    for table in [pandas, r_csv, r_table, people, numbered.clone()] {
        same_with_names(table, "").says("row labels");
    }
    same_with_names(numbered, "--drop ID");
    same_rows(format!(",b,c,d\n{}", body()), "");
    same_rows(labelled(",0,1,2,3\n", |row| row.to_string()), "").says("row labels");
    same_rows(labelled("", |row| row.to_string()), "").says("row labels");
    same_with_names(
        labelled("site,a,b,c,d\n", |row| (row % 7).to_string()),
        "--row-labels yes",
    );
}

#[test]
fn every_coding_gives_the_same_rows_and_is_stored() {
    let codings = [
        ["-1", "1"],
        ["1", "2"],
        ["no", "yes"],
        ["FALSE", "TRUE"],
        ["N", "Y"],
        ["f", "t"],
    ];
    for labels in codings {
        let run = same_with_names(coded("a,b,c,d\n", ",", labels), "");
        assert_eq!(run.schema.levels(3), labels);
    }
    let words = [["no", "No", "NO"], ["yes", "Yes", "YES"]];
    same_rows(
        spelt(",", |row, _, bit| words[usize::from(bit)][row % 3].into()),
        "",
    );
    let numbers = [["0", "0.0", "-0"], ["1", "1.000000000000000000e+00", "+1"]];
    same_rows(
        spelt(",", |row, _, bit| numbers[usize::from(bit)][row % 3].into()),
        "",
    );
    same_rows(coded("", ",", ["false", "TRUE"]), "");
    let read = same_rows(coded("a,b,c,d\n", ",", ["1", "2"]), "");
    assert_eq!(read.schema.describe_binary_coding(), r#""1" = 0, "2" = 1"#);
}

#[test]
fn rows_with_missing_cells_are_dropped_and_counted() {
    let gaps = clean() + "1,,0,1\nNA,1,0,1\n1,1,NaN,0\n0,0,0,?\n";
    same_with_names(&gaps, "--missing drop").says("dropped 4 of 124 rows");
    refused(gaps, "--missing error", &[r#"line 122, column 2 ("b")"#]);
}

#[test]
fn columns_are_dropped_by_name_or_position() {
    let line = |(row, line): (usize, &str)| format!("{line},{},note {row}\n", row as f64 / 8.0);
    let rows: String = body().lines().enumerate().map(line).collect();
    let table = format!("a,b,c,d,age,\"notes, if any\"\n{rows}");
    same_with_names(&table, "--drop age,6").says("left out 2 columns");
    same_with_names(&table, "--drop 6 --drop AGE");
    same_rows(body().replace('\n', ",7\n"), "--drop 5");
}

#[test]
fn gzip_in_one_piece_or_two() {
    same_with_names(gzip(clean()), "");
    same_with_names([gzip("a,b,c,d\n"), gzip(body())].concat(), "");
}
