//! What all the commands promise alike.

use approx::assert_abs_diff_eq;

use crate::support::*;

/// Each command, ending with an option that names an output, and its inputs.
const WRITERS: [(&str, &[&str]); 17] = [
    ("fit x.csv --nodes", &["x.csv"]),
    ("show m.npz --edge-plot", &["m.npz"]),
    ("predict m.npz survey.csv -o", &["m.npz", "survey.csv"]),
    (
        "difference survey.csv --by tired --permutations 9 --edges",
        &["survey.csv"],
    ),
    ("fit bits.csv -o", &["bits.csv"]),
    ("fit x.csv --edges", &["x.csv"]),
    ("fit a.fa --sequence-weights w --plot", &["a.fa", "w"]),
    ("fit a.fa --save-weights", &["a.fa"]),
    ("show m.npz --edges", &["m.npz"]),
    ("show m.npz --plot", &["m.npz"]),
    ("eval m.npz survey.csv -o", &["m.npz", "survey.csv"]),
    ("sample m.npz -n 9 -o", &["m.npz"]),
    (
        "compare x.csv --test y.csv --methods score-matching -o",
        &["x.csv", "y.csv"],
    ),
    (
        "ratio x.csv y.csv --centres 0 --at z.csv -o",
        &["x.csv", "y.csv", "z.csv"],
    ),
    (
        "features x.csv --target c --rank 1 --unlabeled y.csv -o",
        &["x.csv", "y.csv"],
    ),
    (
        "features x.csv --target c --rank 1 --at z.csv --project",
        &["z.csv"],
    ),
    ("cp t.npy --rank 1 -o", &["t.npy"]),
];

/// Rows of three dependent, positive, roughly normal numbers.
fn reals(rows: std::ops::Range<usize>) -> Vec<[f64; 3]> {
    let uniform = |at: usize| ((at as f64).sin() * 43758.5453).fract().abs();
    let bell = |at: usize| (1..5).map(|k| uniform(4 * at + k)).sum::<f64>();
    let row = |row: usize| {
        let [a, b, c] = [0, 1, 2].map(|column| bell(3 * row + column));
        [a, a + b, (b - 2.0).powi(3) + c + 8.0]
    };
    rows.map(row).collect()
}

fn csv(rows: &[[f64; 3]]) -> String {
    let lines = rows.iter().map(|[a, b, c]| format!("{a},{b},{c}\n"));
    "a,b,c\n".to_owned() + &String::from_iter(lines)
}

fn inputs() -> Scratch {
    let scratch = Scratch::with("m.npz", fixture("boltzmann-v1.npz"));
    scratch.write("survey.csv", survey());
    scratch.write("bits.csv", clean());
    for (name, rows) in [("x.csv", 0..200), ("y.csv", 200..400), ("z.csv", 400..410)] {
        scratch.write(name, csv(&reals(rows)));
    }
    scratch.write("a.fa", ">a\nACG\n>b\nCAU\n>c\nACU\n");
    scratch.write("w", "1\n2\n1\n");
    let cube = [1.0, 2.0, 2.0, 4.0, 2.0, 4.0, 4.0, 8.0];
    scratch.write("t.npy", npy_f64(&[2, 2, 2], &cube));
    scratch
}

/// The numbers in one column of a CSV output.
fn column(scratch: &Scratch, file: &str, index: usize) -> Vec<f64> {
    let cell = |line: &str| line.split(',').nth(index).unwrap().parse().unwrap();
    scratch.text(file).lines().skip(1).map(cell).collect()
}

#[test]
fn outputs_are_checked_before_any_input_is_opened() {
    let (empty, full) = (Scratch::new(), inputs());
    for (line, inputs) in WRITERS {
        empty
            .run(&format!("{line} nowhere/out"))
            .refuses("its folder does not exist");
        for input in inputs {
            full.run(&format!("{line} {input}"))
                .refuses("also an input");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_a_low_memory_limit_leaves_the_old_file() {
    let scratch = inputs();
    scratch.write("old", "precious");
    let files = scratch.files();
    for (line, _) in WRITERS {
        let script = format!("trap '' XFSZ; ulimit -f 0; $0 {line} old");
        scratch.shell(&script).refuses("cannot write old");
        scratch
            .run(&format!("{line} old --max-memory 50"))
            .refuses("set by --max-memory");
        assert_eq!(scratch.text("old"), "precious");
    }
    assert_eq!(scratch.files(), files);
}

#[test]
fn json_is_one_object_with_the_common_members() {
    let scratch = inputs();
    for (line, _) in WRITERS {
        let object = scratch.run(&format!("{line} out --json")).succeeds().json();
        let lists = [&object["warnings"], &object["notices"]];
        assert!(
            object["seconds"].is_f64() && lists.iter().all(|list| list.is_array()),
            "{line}"
        );
    }
}

#[test]
fn standard_input_serves_one_file() {
    for line in [
        "eval - -",
        "compare - --test -",
        "ratio - -",
        "features - --target c --rank 1 --unlabeled -",
        "fit - --sequence-weights -",
    ] {
        Scratch::new().run(line).exits(2).says("only one file");
    }
}

#[cfg(unix)]
#[test]
fn the_name_of_standard_output_keeps_a_file_that_it_appends_to() {
    let scratch = inputs();
    scratch.write("log", "precious\n");
    scratch
        .shell("$0 sample m.npz -n 2 -o /dev/stdout >> log")
        .succeeds();
    let rows = scratch.run("sample m.npz -n 2 -o -").stdout;
    assert_eq!(scratch.text("log"), format!("precious\n{rows}"));
}

#[test]
fn no_option_is_ignored_in_silence() {
    let scratch = inputs();
    scratch.write("cp.npz", fixture("cp-v1.npz"));
    let files = scratch.files();
    for (line, option) in [
        ("fit a.fa --experts 3", "--experts"),
        ("fit a.fa --width 2", "--width"),
        ("fit a.fa --nodewise --model autoregressive", "--nodewise"),
        ("fit a.fa --method perturbation --sigma 1", "--sigma"),
        ("fit x.csv --model experts -o out --edges e", "--edges"),
        ("fit x.csv --model kernel -o out --plot p", "--plot"),
        ("fit x.csv --plot p.png", "SVG only"),
        ("show cp.npz --edges e", "--edges"),
        ("compare x.csv --methods score-matching --nu 2", "--nu"),
    ] {
        scratch.run(line).exits(2).says(option);
    }
    assert_eq!(scratch.files(), files);
    scratch.write("x.npy", npy_f64(&[50, 3], reals(0..50).as_flattened()));
    scratch
        .run("fit x.npy --skip 3")
        .succeeds()
        .says("--skip applies to text");
}

#[test]
fn the_file_records_which_rows_and_columns_were_used() {
    let scratch = inputs();
    scratch
        .run("fit x.csv --weights a --drop b --missing drop --model gaussian -o out")
        .succeeds();
    let options = &scratch.meta("out")["options"];
    let found = serde_json::json!([options["weights"], options["drop"], options["missing"]]);
    assert_eq!(found, serde_json::json!(["a", ["b"], "drop"]));
}

/// Commands on the table `data`, and the column of `out` that holds their answer.
const ON_REALS: [(&str, usize); 6] = [
    ("fit data --l1 cv --edges out", 4),
    ("fit data --l2 cv --bootstrap 4 --edges out", 6),
    ("fit data --model nonnegative --errors --edges out", 5),
    ("compare data --methods score-matching -o out", 1),
    ("ratio data other --centres 5 --at z.csv -o out", 1),
    (
        "features data --target c --rank 1 --order 3 --at z.csv --project out",
        1,
    ),
];

fn answers(data: &str, other: &str, options: &str, commands: &[(&str, usize)]) -> Vec<Vec<f64>> {
    let scratch = inputs();
    scratch.write("data", data);
    scratch.write("other", other);
    let answer = |&(line, index): &(&str, usize)| {
        scratch.run(&format!("{line} {options}")).succeeds();
        column(&scratch, "out", index)
    };
    commands.iter().map(answer).collect()
}

#[test]
fn a_spreadsheets_export_gives_the_clean_result() {
    let [data, other] = [0..200, 200..400].map(|rows| csv(&reals(rows)));
    let export = |table: &str| {
        let cells = table.replace(',', " ; ").replace('.', ",");
        format!("\u{feff}Results;;\n\n{cells}").replace('\n', "\r\n")
    };
    assert_eq!(
        answers(&export(&data), &export(&other), "", &ON_REALS),
        answers(&data, &other, "", &ON_REALS)
    );
}

#[test]
fn a_weight_is_a_count_of_rows_through_every_fold_and_resample() {
    let levels = |row: &[f64; 3]| row.map(|x| (1.5 * x).floor() % 3.0);
    let on_levels = [
        (
            "fit data --model potts --l2 cv --bootstrap 4 --edges out",
            6,
        ),
        (
            "compare data --model potts --methods pseudolikelihood -o out",
            1,
        ),
    ];
    for (code, commands) in [
        ((|row| *row) as fn(&[f64; 3]) -> [f64; 3], &ON_REALS[..]),
        (levels, &on_levels[..]),
    ] {
        let tables = [0..200, 200..400].map(|rows| {
            let table = csv(&Vec::from_iter(reals(rows).iter().map(code)));
            let (mut weighted, mut repeated) = ("a,b,c,n\n".to_owned(), "a,b,c\n".to_owned());
            for (line, count) in table.lines().skip(1).zip([2, 1, 0, 3].into_iter().cycle()) {
                weighted += &format!("{line},{count}\n");
                repeated += &format!("{line}\n").repeat(count);
            }
            (weighted, repeated)
        });
        let [data, other] = &tables;
        let weighted = answers(&data.0, &other.0, "--weights n", commands);
        for (a, b) in weighted
            .iter()
            .zip(answers(&data.1, &other.1, "", commands))
        {
            assert_abs_diff_eq!(a[..], b[..], epsilon = 1e-6);
        }
    }
}

#[test]
fn units_change_no_edge_error_or_penalty() {
    let rows = reals(0..200);
    let scaled = Vec::from_iter(rows.iter().map(|[a, b, c]| [1e8 * a, 1e-8 * b, *c]));
    let [plain, scaled] = [rows, scaled].map(|rows| answers(&csv(&rows), "", "", &ON_REALS[..3]));
    assert_abs_diff_eq!(plain.concat()[..], scaled.concat()[..], epsilon = 1e-6);
}

#[test]
fn a_level_that_only_unused_rows_have_is_no_level() {
    let word = |x: f64| ["high", "low", "mid"][(1.5 * x) as usize % 3];
    let line = |row: &[f64; 3]| {
        format!(
            "{},{},{},{},1\n",
            word(row[0]),
            word(row[2]),
            row[0],
            row[1]
        )
    };
    let table = "p,q,a,b,n\n".to_owned() + &String::from_iter(reals(0..200).iter().map(line));
    let scratch = Scratch::with("clean", &table);
    scratch.write("extra", table + "aside,NA,NA,1,1\nlow,lost,1,1,0\n");
    for (line, output) in [
        ("fit DATA --drop a,b --l2 0", "m.npz"),
        ("eval m.npz DATA", "densities"),
        (
            "features DATA --drop q --target p --rank 1 --order 1",
            "f.npz",
        ),
    ] {
        let [clean, extra] = ["clean", "extra"].map(|data| {
            let line = line.replace("DATA", data);
            scratch
                .run(&format!("{line} --weights n --missing drop -o {output}"))
                .succeeds();
            scratch.bytes(output)
        });
        assert!(clean == extra, "{line}");
    }
}

#[test]
fn weights_that_add_up_to_one_are_warned_of() {
    let scratch = Scratch::with("t", "a,b,share\n0,0,0.4\n0,1,0.1\n1,0,0.1\n1,1,0.4\n");
    scratch
        .run("fit t --weights share")
        .succeeds()
        .says("add up to 1");
}
