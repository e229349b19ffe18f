//! Bad input is refused with its cause and place, and writes nothing.

use crate::support::*;

#[track_caller]
fn refused(content: impl AsRef<[u8]>, options: &str, phrase: &str) -> Run {
    let scratch = Scratch::with("t.csv", content);
    let run = scratch.run(&format!("fit t.csv -o m.npz {options}"));
    assert_eq!(scratch.files(), ["t.csv"]);
    run.refuses(phrase).says("t.csv")
}

#[test]
fn nothing_to_read() {
    refused("", "", "is empty");
    refused("\n \n", "", "no rows");
    refused("a,b,c\n", "", "no rows");
    refused("a,b\n0,\n1,\n", "--keep a,b", "no values");
    refused(
        "a,b\n0,\n,1\n1,\n,0\n",
        "--missing drop",
        "every row has a missing cell",
    );
    refused(clean(), "--drop a,b,c,d", "no column is left");
    Scratch::new()
        .run("fit absent.csv")
        .refuses("cannot open absent.csv");
    Scratch::new().run("fit .").refuses("folder");
}

#[test]
fn ragged_rows() {
    refused(
        clean() + "0,1,1\n",
        "",
        "line 122 has 3 cells where the table has 4",
    );
    refused(clean() + "0,1,1,0,1\n", "", "line 122 has 5 cells");
    refused("a,b,c\n0,1,1\n0,1\n", "", "line 3 has 2 cells");
    refused(
        format!("a,b,c,d\n0,1\n{}", body()),
        "",
        "line 2 has 2 cells",
    );
    refused(
        format!("0,1,1\n{}", body()),
        "",
        "line 1 has 3 cells, but line 2 has 4",
    );
    refused(
        format!("a,b,c\n{}", body()),
        "",
        "line 1 has 3 cells, but line 2 has 4",
    );
    refused(
        format!("a,b,c,d,e\n{}", body()),
        "",
        "line 1 has 5 cells, but line 2 has 4",
    );
}

#[test]
fn a_stray_value_never_changes_the_model() {
    for options in ["", "--model boltzmann"] {
        refused(
            clean() + "0,1,2,0\n",
            options,
            r#"line 122, column 3 ("c") has 2 besides 0 and 1"#,
        );
        refused(
            clean() + "0,x,1,0\n",
            options,
            r#"line 122, column 2 ("b") has "x""#,
        );
        refused(
            clean() + "5,5,5,5\n",
            options,
            r#"line 122, column 4 ("d") has 5"#,
        );
        refused(
            format!("0,x,1,0\n{}", body()),
            options,
            r#"line 1, column 2 has "x""#,
        );
        refused(clean() + "0,1,,7\n", options, "line 122, column 4");
    }
    refused(clean() + "0,1,2,0\n", "", "--model").says("--drop");
    refused(
        "a,b\n0,0\n1,0\n0,oops\n1,0\n1,0\n0,0\n",
        "",
        r#"line 4, column 2 ("b"): "oops""#,
    );
}

#[test]
fn text_among_numbers() {
    let rows = spelt(",", |row, j, _| format!("{}.5", row * (j + 1)));
    refused(
        format!("a,b,c,d\n{rows}1,2,n.d.,4\n"),
        "",
        r#"line 122, column 3 ("c"): "n.d." is not a number"#,
    );
    refused(
        format!("a,b,c,d\n{rows}"),
        "--model boltzmann",
        "one of many values",
    );
}

#[test]
fn infinity() {
    for cell in ["inf", "-Infinity", "1e999"] {
        refused(
            format!("{}0,{cell},1,0\n", clean()),
            "",
            r#"line 122, column 2 ("b"): the value is infinite"#,
        );
    }
}

#[test]
fn marks_that_may_group_thousands() {
    let table = format!(
        "a\tb\tc\td\n{}",
        spelt("\t", |_, _, bit| format!("{},000", bit + 1))
    );
    refused(&table, "", "line 2").says("--decimal comma");
    assert_eq!(
        parameters(table, "--decimal comma").0,
        parameters(clean(), "").0
    );
    let points = spelt(";", |_, _, bit| ["900", "1.200"][usize::from(bit)].into());
    refused(&points, "", "--decimal point");
    refused(&points, "--decimal comma", "may group thousands");
    assert_eq!(
        parameters(points, "--decimal point").1.json()["levels"][0][0],
        "1.2"
    );
    refused("a;b\n1,5;2\n1.200;3\n", "", "may group thousands");
}

#[test]
fn broken_quotes() {
    refused(
        clean() + "0,\"1,1,0\n0,1,1,0\n",
        "",
        "line 122, column 2: a quote is never closed",
    );
    refused(
        clean() + "0,1,1,\"a\n0,1,1,\"b\n",
        "--drop d",
        "line 122: a quote is not closed",
    );
}

#[test]
fn columns_and_weights() {
    refused(
        format!("a,b,a,d\n{}", body()),
        "",
        r#"columns 1 and 3 are both named "a""#,
    );
    refused(clean(), "--drop e", r#"there is no column "e""#);
    refused(clean(), "--weights 5", r#"there is no column "5""#);
    refused(
        clean() + "-1,0,0,0\n",
        "--weights a",
        r#"line 122, column 1 ("a"): the weight -1"#,
    );
    refused(clean() + ",0,0,0\n", "--weights a", "the weight is missing");
    refused("w,a,b\n0,0,1\n0,1,1\n", "--weights w", "every weight is 0");
}

#[test]
fn files_of_other_kinds() {
    let zipped = gzip(survey());
    refused(
        &zipped[..zipped.len() / 2],
        "",
        "gzip data is damaged or cut short",
    );
    refused(b"PK\x03\x04 a workbook", "", "save the data as CSV");
    refused(b"a\0,\0b\0\n\0", "", "--encoding");
}

#[test]
fn impossible_options_are_usage_errors() {
    let scratch = Scratch::with("t.csv", clean());
    for (options, named) in [
        ("--l2 -1", "--l2"),
        ("--l2 nan", "--l2"),
        ("--tol 0", "--tol"),
        ("--max-passes 0", "--max-passes"),
        ("--threads 0", "--threads"),
        ("--max-memory lots", "--max-memory"),
        ("--method guess", "--method"),
        ("--method nce --nu 0", "--nu"),
        ("--method nce --noise mixture:0", "--noise"),
        ("--method nce --generator power:x", "--generator"),
        (
            "--noise uniform",
            "--noise does not apply to pseudolikelihood",
        ),
        (
            "--method screening --generator kl",
            "--generator does not apply to screening",
        ),
        ("--json --edges -", "standard output"),
    ] {
        scratch
            .run(&format!("fit t.csv {options}"))
            .exits(2)
            .says(named);
    }
}

#[test]
fn numbers_that_are_not_data_never_enter_a_model_unnoticed() {
    let table = |header: &str, line: fn(usize, f64) -> String| {
        let rows = (1..20).map(|row| line(row, (row * row % 23) as f64 + 0.5) + "\n");
        Scratch::with("t", format!("{header}\n{}", String::from_iter(rows)))
    };
    let years = table("2019,2020", |row, x| format!("{row}.25,{x}"));
    years.run("fit t").refuses("--header yes");
    assert_eq!(years.run("fit t --header yes --json").json()["rows"], 19);

    let ids = table("ID,a,b", |row, x| format!("{},{row},{x}", 1000 + row * row));
    let fitted = ids.run("fit t --json").says("row labels").json();
    assert_eq!(fitted["names"], serde_json::json!(["a", "b"]));

    let amounts = table("a,b", |row, x| format!("{}%,${x}", row % 9));
    amounts.run("fit t").refuses("\"1%\" is not a number");
    let bars = table("a|b", |row, _| format!("{}|{}", row % 2, row % 3));
    bars.run("fit t").refuses("single column of text");
}
