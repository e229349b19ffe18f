//! `bregman difference`.

use crate::support::*;

#[test]
fn the_one_edge_in_which_the_clinics_differ_is_found() {
    let scratch = study();
    let line =
        "difference study.csv --by clinic --permutations 199 --edges e.csv --plot p.svg --json";
    let found = scratch.run(line).succeeds().json();
    assert!(found["p_structure"].as_f64().unwrap() < 0.02);
    let (first, adjusted) = (
        &scratch.rows("e.csv")[0],
        scratch.numbers("e.csv", "p_adjusted"),
    );
    assert_eq!([&first["source"], &first["target"]], ["mood2", "mood3"]);
    assert!(
        scratch.numbers("e.csv", "weight_south")[0]
            > scratch.numbers("e.csv", "weight_north")[0] + 0.3
    );
    assert!(adjusted[0] < 0.05 && adjusted[1] > 0.05 && adjusted.len() == 78);
    assert_eq!(scratch.text("p.svg").matches(" rx=").count(), 26);
    let once = scratch.text("e.csv");
    scratch.run(&format!("{line} --threads 1")).succeeds();
    assert_eq!(scratch.text("e.csv"), once);
}

#[test]
fn groups_that_are_alike_do_not_differ_whatever_is_rare_or_missing() {
    let text = survey();
    let line = |(row, line): (usize, &str)| match row {
        0 => format!("{line},rare,wave,person\n"),
        _ => format!(
            "{line},{},{},p{}\n",
            if row == 7 { "yes" } else { "no" },
            if row == 4 {
                ""
            } else {
                ["a", "b", "c"][row % 3]
            },
            row / 3
        ),
    };
    let scratch = Scratch::with(
        "t.csv",
        String::from_iter(text.lines().take(400).enumerate().map(line)),
    );
    for options in [
        "--drop person",
        "--paired person",
        "--drop person --nodewise and --l1 ebic",
    ] {
        let run = scratch.run(&format!(
            "difference t.csv --by wave --permutations 49 --json {options}"
        ));
        let found = run
            .succeeds()
            .says("left out 1 row with no \"wave\"")
            .json();
        assert_eq!(
            (&found["permutations"], &found["groups"][2]["rows"]),
            (&49.into(), &133.into())
        );
        assert!(found["p_structure"].as_f64().unwrap() > 0.05, "{options}");
    }
    scratch.run("difference t.csv").exits(2).says("--by");
    scratch
        .run("difference t.csv --by person --drop wave")
        .refuses("134 groups");
    scratch.run("difference t.csv --by wave --errors").exits(2);
}

#[test]
fn a_group_with_more_gaps_is_not_thereby_different() {
    let (scratch, text) = (study(), include_str!("../../../examples/study.csv"));
    // Both groups are the same rows, and the second lacks a third of its cells.
    let rows = || text.lines().skip(1).take(150).enumerate();
    let line = |(row, line): (usize, &str), group: usize| {
        let is_gap = |at: usize| group == 1 && (row * row + 7 * at * (row + 1)) % 11 < 4;
        let cells = line.split(',').take(4).enumerate();
        let cells = cells.map(|(at, cell)| if is_gap(at) { "" } else { cell });
        format!("{group},{}\n", Vec::from_iter(cells).join(","))
    };
    let lines = [0, 1].map(|group| String::from_iter(rows().map(|row| line(row, group))));
    scratch.write("t.csv", "g,a,b,c,d\n".to_owned() + &lines.concat());
    let line = "difference t.csv --by g --method likelihood --l1 ebic --permutations 99 --json";
    let found = scratch.run(line).succeeds().json();
    assert!(found["p_strength"].as_f64().unwrap() > 0.05, "{found}");
}
