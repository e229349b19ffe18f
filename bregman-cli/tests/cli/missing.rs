//! Tables with missing cells.

use bregman_core::rand::RngExt;
use bregman_core::stream;

use crate::support::{Scratch, spelt};

/// Every row lacks one of its four cells.
fn gappy() -> String {
    spelt(",", |row, column, bit| match row % 4 == column {
        true => "NA".into(),
        false => bit.to_string(),
    })
}

/// Writes a number between 0 and 1 as a cell.
type Spell = fn(f64) -> String;

/// Rows of five cells, of which `a` and `b` rise together, and each is missing by this `chance`.
fn linked(rows: usize, chance: f64, spell: Spell) -> String {
    let mut rng = stream(0, "linked", 0);
    let line = |_| {
        let mut cells: [f64; 5] = [(); 5].map(|()| rng.random());
        cells[1] = 0.5 * (cells[0] + cells[1]);
        let hide = |cell| {
            if rng.random_bool(chance) {
                String::new()
            } else {
                spell(cell)
            }
        };
        cells.map(hide).join(",") + "\n"
    };
    format!("a,b,c,d,e\n{}", String::from_iter((0..rows).map(line)))
}

fn real(x: f64) -> String {
    format!("{x:.4}")
}

/// Each network model, with the way that it spells a cell.
const NETWORKS: [(&str, Spell); 4] = [
    ("boltzmann", |x| u8::from(x > 0.5).to_string()),
    ("potts", |x| {
        ["low", "middle", "high"][(3.0 * x) as usize].into()
    }),
    ("gaussian", real),
    ("nonnegative", real),
];

#[test]
fn every_network_keeps_its_incomplete_rows_unless_told_to_drop_them() {
    for (model, spell) in NETWORKS {
        let table = linked(300, 0.12, spell);
        let whole = |line: &&str| line.split(',').all(|cell| !cell.is_empty());
        let complete = Vec::from_iter(table.lines().filter(whole));
        let scratch = Scratch::with("gaps", &table);
        scratch.write("complete", complete.join("\n"));
        let fit = |rest: &str| {
            let line = format!("fit --model {model} --json {rest}");
            scratch.run(&line).succeeds().json()
        };
        for options in ["", "--l1 ebic --bootstrap 20"] {
            let json = fit(&format!("gaps -o m.npz {options}"));
            assert_eq!(json["rows"], 300, "{model}");
            assert_eq!(json["incomplete_rows"], 301 - complete.len());
            assert_eq!(scratch.meta("m.npz")["options"]["missing"], "impute");
            let edge = &json["strongest_edges"][0];
            assert_eq!(
                [&edge["source"], &edge["target"]],
                ["a", "b"],
                "{model}: {edge}"
            );
        }
        let edges = |rest| fit(rest)["strongest_edges"].clone();
        assert_eq!(edges("gaps --missing drop"), edges("complete"));
        assert_eq!(edges("gaps --missing impute"), edges("gaps"));
    }
}

#[test]
fn a_table_with_no_complete_row_is_fitted_by_any_method() {
    let scratch = Scratch::with("g.csv", format!("a,b,c,d\n{}NA,NA,NA,NA\n", gappy()));
    (scratch.run("fit g.csv --missing drop")).refuses("every row has a missing cell");
    for method in ["pseudolikelihood", "nce --noise independent"] {
        let line = format!("fit g.csv --json --method {method}");
        let json = scratch.run(&line).succeeds().says("skipped 1 row").json();
        assert_eq!([&json["rows"], &json["imputed_cells"]], [120, 120]);
        let edge = &json["strongest_edges"][0];
        assert!(edge["weight"].as_f64().unwrap() > 0.5, "{edge}");
    }
}

#[test]
fn two_columns_that_no_row_has_together_leave_every_edge_untested() {
    let split = |(row, line): (usize, &str)| {
        let mut cells = Vec::from_iter(line.split(','));
        cells[row % 2] = if row == 0 { "a" } else { "" };
        cells.join(",") + "\n"
    };
    let table = String::from_iter(linked(300, 0.0, real).lines().enumerate().map(split));
    let run = Scratch::with("t", table).run("fit t --errors").succeeds();
    run.says("10 edges, where some two columns are in no row together");
}

#[test]
fn gaps_that_depend_on_other_cells_are_no_mismatch() {
    // b mostly copies a, and is mostly missing where a is 1, so its cells present have too few ones.
    let line = |row: usize| {
        let (a, c) = (row % 2, row / 2 % 2);
        match (
            a == 1 && !(row / 4).is_multiple_of(5),
            a ^ usize::from(row % 11 == 3),
        ) {
            (true, _) => format!("{a},,{c}\n"),
            (false, b) => format!("{a},{b},{c}\n"),
        }
    };
    let scratch = Scratch::with("t", String::from_iter((0..2000).map(line)));
    let fit = scratch.run("fit t --json").succeeds().json();
    assert!(fit["mismatch"].is_null() && fit["instead_of"].is_null());
    scratch
        .run("compare t --methods pseudolikelihood")
        .succeeds();
}

#[test]
fn a_weight_of_two_is_two_rows() {
    let scratch = Scratch::with("twice.csv", gappy().repeat(2));
    scratch.write("weighted.csv", gappy().replace('\n', ",2\n"));
    (scratch.run("fit twice.csv -o a.npz --threads 1")).succeeds();
    (scratch.run("fit weighted.csv --weights 5 -o b.npz")).succeeds();
    assert_eq!(
        scratch.array("a.npz", "couplings"),
        scratch.array("b.npz", "couplings")
    );
}

#[test]
fn a_comparison_fits_and_scores_incomplete_rows() {
    for (model, spell) in NETWORKS {
        let scratch = Scratch::with("gaps", linked(200, 0.12, spell));
        scratch.write("complete", linked(150, 0.0, spell));
        let methods = match model {
            "boltzmann" | "potts" => "pseudolikelihood,ratio-matching",
            _ => "score-matching,perturbation",
        };
        let compare = |files: &str| {
            let line = format!("compare {files} --model {model} --methods {methods} --json");
            let json = scratch.run(&line).succeeds().json();
            ["fitted_rows", "held_out_rows"].map(|rows| json[rows].as_f64().unwrap())
        };
        assert_eq!(compare("gaps").iter().sum::<f64>(), 200.0);
        assert_eq!(compare("complete --test gaps"), [150.0, 200.0]);
    }
}

#[test]
fn what_can_only_drop_rows_needs_leave_to_lose_over_a_fifth() {
    let scratch = Scratch::with("many", linked(200, 0.1, real));
    scratch.write("few", linked(200, 0.02, real));
    scratch.run("fit few -o m.npz").succeeds();
    for command in [
        "eval m.npz TABLE",
        "ratio TABLE few",
        "features TABLE --target b --rank 1",
        "fit TABLE --model kernel",
    ] {
        let run = |table: &str| scratch.run(&command.replace("TABLE", table));
        run("few").says("dropped");
        run("many")
            .refuses("of the rows have a missing cell")
            .says("--missing drop");
        run("many --missing drop").says("dropped");
        run("few --missing impute").refuses("impute, for networks");
    }
}
