//! Workbooks, SPSS files, matrices, transposed tables, and formats that are only named.

use bregman_io::{Run, TableOptions, read_table};

use crate::support::*;

fn replaced(name: &str, member: &str, from: &str, to: &str) -> Vec<u8> {
    repacked(&book(name), member, |bytes| {
        let text = String::from_utf8(bytes).unwrap();
        assert!(text.contains(from));
        text.replacen(from, to, 1).into_bytes()
    })
}

/// Each has an empty sheet, then a title above numbers, truth values, words and dates.
#[test]
fn workbooks_give_the_rows_of_their_first_table() {
    for name in ["survey.xlsx", "survey.xls", "survey.ods"] {
        let found = same_rows(book(name), "")
            .says("read \"Data\"")
            .says("dates");
        assert_eq!(found.schema.names(), ["a", "b", "c", "d"]);
        assert_eq!(found.schema.levels(3), ["950", "1251.125"]);
        same_rows(gzip(book(name)), "--sheet 2");
        refused(
            book(name),
            "--sheet absent",
            &["--sheet", "\"Empty\", \"Data\""],
        );
        refused(book(name), "--sheet empty", &["no rows"]);
    }
}

#[test]
fn a_sheets_numbers_are_exact_and_its_errors_are_located() {
    let found = read(book("survey.xlsx"), "--sheet other --keep x").unwrap();
    assert_eq!(found.samples.rows().reals(), [1.251, 950.0, 12.0, 3.0]);
    refused(
        book("survey.xlsx"),
        "--sheet other",
        &["line 4, column 2", "#DIV/0!"],
    );
}

#[test]
fn workbooks_past_the_limits_are_refused() {
    let far = r#"<row r="1000000"><c r="XFD1000000"><v>1</v></c></row></sheetData>"#;
    let stray = replaced(
        "survey.xlsx",
        "xl/worksheets/sheet2.xml",
        "</sheetData>",
        far,
    );
    refused(stray, "", &["limit of 10000000 cells"]);
    let row = r#"<table:table-row table:number-rows-repeated="900000"><table:table-cell
        table:number-columns-repeated="100" office:value-type="float" office:value="1"/>
        </table:table-row></table:table>"#;
    refused(
        replaced("survey.ods", "content.xml", "</table:table>", row),
        "",
        &["limit of 10000000 cells"],
    );

    let mut large = book("survey.xlsx");
    let entry = large
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    large[entry + 24..][..4].copy_from_slice(&(300u32 << 20).to_le_bytes());
    refused(large, "", &["limit of 256 MiB"]);
}

/// Written by ReadStat. Four more cases have a gap, or a declared code, range or text.
#[test]
fn spss_files_are_read_with_their_labels_and_missing_codes() {
    for name in ["survey.sav", "survey-plain.sav"] {
        let found = same_rows(book(name), "--drop town")
            .says("took 3 cells for missing")
            .says("dates");
        assert_eq!(found.schema.names(), ["a", "b", "c", "d"]);
        assert_eq!(found.schema.levels(1), ["No", "Yes"]);
        assert_eq!(found.schema.levels(3), ["Rural", "City"]);
        let found = read(gzip(book(name)), "--drop town --levels City,Rural").unwrap();
        assert_eq!(found.schema.levels(3), ["City", "Rural"]);
    }
}

#[test]
fn spss_codes_stay_numbers_unless_they_are_categories() {
    let found = read(book("survey.sav"), "--keep town").unwrap();
    assert_eq!(found.samples.rows().reals()[..4], [1.0, 2.0, 3.0, 1.0]);
    let found = read(book("survey.sav"), "--keep town --categorical town").unwrap();
    assert_eq!(found.schema.levels(0), ["Bath", "Leeds", "York"]);
    assert_eq!(found.samples.rows().states()[..3], [2, 0, 1]);
}

#[test]
fn spss_files_that_would_be_misread_are_refused() {
    let whole = book("survey-plain.sav");
    let with = |at: usize, number: i32| {
        let mut bytes = whole.clone();
        bytes[at..at + 4].copy_from_slice(&number.to_le_bytes());
        bytes
    };
    refused(
        &whole[..whole.len() - 100],
        "",
        &["cut short", "states 124"],
    );
    refused(with(64, 2 << 24), "", &["big-endian"]);
    refused(with(72, 2), "", &[".zsav"]);
    refused(
        with(76, 1),
        "",
        &["weighted by \"a\"", "--sampling-weights"],
    );
    // The length of the first variable's label.
    refused(with(208, -1), "", &["damaged"]);
}

#[test]
fn other_formats_are_named() {
    refused(b"<stata_dta><header>\xff", "", &["a Stata file"]);
    refused(b"PAR1\x15\x04\xff", "", &["a Parquet file"]);
    refused(gzip(b"X\n\0\0\0\x03\xff"), "", &["an R data file"]);
}

#[test]
fn transposed_text_and_arrays_give_the_same_rows() {
    let column = |j: usize| Vec::from_iter(bits().into_iter().map(|row| row[j]));
    let line = |j: usize| {
        format!(
            "{};{}\n",
            ["a", "b", "c", "d"][j],
            Vec::from_iter(column(j).iter().map(u8::to_string)).join(";")
        )
    };
    let text = String::from_iter((0..4).map(line));
    let by_column = Vec::from_iter((0..4).flat_map(column));
    let options = TableOptions {
        transpose: true,
        ..TableOptions::default()
    };
    for content in [
        text.into_bytes(),
        npy("|u1", false, &[4, 120], &by_column),
        npy("|u1", true, &[4, 120], &bits().concat()),
    ] {
        let (_, samples) = read_table(file(content), &options, &Run::default()).unwrap();
        assert_eq!(samples.rows().states(), bits().concat());
    }
}

#[test]
fn a_matrix_becomes_rows_with_its_covariance() {
    let matrix = [[4.0, 1.0, -0.5], [1.0, 2.0, 0.25], [-0.5, 0.25, 1.0]];
    let full = "item,a,b,c\na,4,1,-0.5\nb,1,2,0.25\nc,-0.5,0.25,1\n";
    let lower = "a,b,c\n4,,\n1,2,\n-0.5,0.25,1\n";
    for content in [
        full.into(),
        lower.into(),
        npy_f64(&[3, 3], matrix.as_flattened()),
    ] {
        refused(&content, "", &["--covariance"]);
        let samples = read(&content, "--covariance 50").unwrap().samples;
        for (a, b) in (0..3).flat_map(|a| (0..3).map(move |b| (a, b))) {
            let products = samples.rows().reals().chunks(3).map(|row| row[a] * row[b]);
            assert!((products.sum::<f64>() / 50.0 - matrix[a][b]).abs() < 1e-12);
        }
    }
    refused(full, "--covariance 3", &["above the number of variables"]);
    refused(
        full.replacen("0.25", "0.75", 1),
        "--covariance 50",
        &["not symmetric"],
    );
    refused(
        "a,b,c\n1,.9,-.9\n.9,1,.9\n-.9,.9,1\n",
        "--covariance 50",
        &["not positive definite"],
    );
    refused(clean(), "--covariance 50", &["square matrix"]);
    assert_eq!(read("a,b\n1,0\n0,1\n", "").unwrap().samples.len(), 2);
}

#[test]
fn sparse_data_may_compress_past_the_limit() {
    const ROWS: usize = 1 << 13;
    let head = npy(
        "<f8",
        false,
        &[65 * ROWS + 1, 16],
        &1f64.to_le_bytes().repeat(16),
    );
    let array = [gzip(head), gzip(vec![0; 128 * ROWS]).repeat(65)].concat();
    assert_eq!(read(array, "").unwrap().samples.len(), 65 * ROWS + 1);
}
