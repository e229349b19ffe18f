//! Input past a stated limit is refused by the limit's name.

use crate::support::*;

#[track_caller]
fn refused(content: impl AsRef<[u8]>, options: &str, phrase: &str) -> Run {
    Scratch::with("t", content)
        .run(&format!("fit t {options}"))
        .refuses(phrase)
}

#[test]
fn columns_lines_and_axes() {
    refused("0,".repeat(100_000) + "1\n", "", "limit of 100000 columns");
    refused(
        npy("|u1", false, &[1, 100_001], &[0; 100_001]),
        "",
        "limit of 100000 columns",
    );
    refused(
        clean() + &"0".repeat(17 << 20),
        "",
        "line 122 is longer than the limit of 16 MiB",
    );
    refused(
        npy_f64(&[1; 17], &[0.0]),
        "",
        "17 axes, more than the limit of 16",
    );
}

#[test]
fn levels() {
    let rows: String = (0..300).map(|row| format!("1,word{row}\n")).collect();
    refused(
        format!("a,b\n{rows}"),
        "--keep a,b",
        r#"line 242, column 2 ("b")"#,
    )
    .says("limit of 240");
}

#[test]
fn decompressed_size() {
    let blank_lines = gzip((" ".repeat(1 << 20) + "\n").repeat(2)).repeat(40);
    refused(
        [gzip(clean()), blank_lines].concat(),
        "--delimiter comma",
        "limit of 250 times",
    );
}

#[test]
fn memory_is_checked_before_it_is_allocated() {
    let wide = ["0,1,", "1,0,", "1,1,"]
        .map(|pair| pair.repeat(10_000) + "0\n")
        .concat();
    refused(
        wide,
        "--max-memory 4GB",
        "fitting 20001 variables to 3 rows needs about",
    )
    .says("4.0 GB");
    refused(
        survey().repeat(40),
        "--max-memory 100kB --header yes",
        "reading the table needs about",
    );
    refused(
        gzip(npy_f64(&[1 << 40, 2], &[0.5; 1 << 14])),
        "",
        "needs about 17.6 TB",
    );
    let scratch = Scratch::with("m.npz", fixture("boltzmann-v1.npz"));
    scratch
        .run("sample m.npz -n 99999999999999 -o s.csv")
        .refuses("needs about");
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_the_process_is_the_default_limit() {
    let scratch = Scratch::with("t", ("0,1,".repeat(4000) + "0\n").repeat(3));
    scratch
        .shell("ulimit -v 2000000; $0 fit t --threads 2")
        .refuses("GB left under ulimit -v");
}

/// The tables have a stray cell at the end, so that they are read but never fitted.
#[cfg(target_os = "linux")]
#[test]
fn reading_under_a_cap_ends_in_a_message() {
    let scratch = Scratch::with("long", "0,1\n\n1,0\n\n".repeat(150_000) + "1\n");
    scratch.write("wide", ("0,".repeat(90_000) + "0\n").repeat(2) + "1\n");
    for cap in ["-v 60000", "-v 125000", "-d 30000", "-d 90000"] {
        for table in ["long", "wide"] {
            let line = format!("ulimit {cap}; $0 fit {table} --header no --max-memory 1TB");
            let message = scratch.shell(&line).exits(1).stderr;
            assert!(
                message.contains("left under ulimit") || message.contains("1 cell"),
                "{message}"
            );
        }
    }
}

#[test]
fn a_fit_takes_fewer_threads_if_that_lets_it_run() {
    let cell = |at: usize| f64::from((at * at / 7).is_multiple_of(3));
    let values = Vec::from_iter((0..4000).map(cell));
    let scratch = Scratch::with("x.npy", npy_f64(&[40, 100], &values));
    let line = "fit x.npy --l2 10 --bootstrap 40 --threads 8 --no-check --edges";
    scratch.run(&format!("{line} all.csv")).succeeds();
    let run = scratch.run(&format!("{line} few.csv --max-memory 12MB"));
    run.succeeds().says("since more would not fit in memory");
    assert_eq!(scratch.text("few.csv"), scratch.text("all.csv"));
}

#[test]
fn using_a_model_is_held_to_the_limit_too() {
    let values = Vec::from_iter((0..30_000).map(|at| f64::from(at * at).sin()));
    let scratch = Scratch::with("x.npy", npy_f64(&[300, 100], &values));
    scratch.run("fit x.npy -o m.npz").succeeds();
    for (line, job) in [
        ("show m.npz --max-memory 1120kB", "loading the file"),
        ("show m.npz --max-memory 1300kB", "listing the edges"),
        (
            "eval m.npz x.npy --max-memory 1500kB",
            "evaluating 300 rows",
        ),
    ] {
        scratch.run(line).refuses(job);
    }
}
