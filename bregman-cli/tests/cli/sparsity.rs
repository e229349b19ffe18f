//! `--l1`, `--l2 cv`, `--nodewise` and `--bootstrap`.

use crate::support::{Scratch, bits, spelt, survey};

fn survey_folder() -> Scratch {
    Scratch::with("survey.csv", survey())
}

/// Positive columns, each of which is half the one before plus noise.
fn chain_of_reals(rows: usize, columns: usize) -> String {
    use bregman_core::rand::RngExt;
    let mut rng = bregman_core::stream(1, "chain", 0);
    let mut line = |_| {
        let next = |last: &mut f64, _| {
            *last = 0.5 * *last + (0..4).map(|_| rng.random::<f64>()).sum::<f64>();
            Some(last.to_string())
        };
        Vec::from_iter((0..columns).scan(4.0, next)).join(",") + "\n"
    };
    (0..rows).map(&mut line).collect()
}

fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut lines = csv.lines().map(|line| line.split(','));
    let at = lines.next().unwrap().position(|cell| cell == name).unwrap();
    lines
        .map(|mut cells| cells.nth(at).unwrap().parse().unwrap())
        .collect()
}

#[test]
fn l1_has_its_closed_form_and_turns_the_default_l2_off() {
    let scratch = Scratch::with("t.csv", "a,b,n\n0,0,40\n0,1,10\n1,0,10\n1,1,40\n");
    for options in ["", "--nodewise and"] {
        let line = format!("fit t.csv --weights n --l1 5 --tol 1e-10 --json -o m.npz {options}");
        assert_eq!(scratch.run(&line).succeeds().json()["options"]["l2"], 0.0);
        assert!((scratch.array("m.npz", "couplings")[1] - 9f64.ln()).abs() < 1e-7);
    }
    scratch
        .run("fit t.csv --weights n --l1 31")
        .succeeds()
        .prints("no edges");
}

#[test]
fn a_chosen_penalty_reproduces_its_fit() {
    let scratch = survey_folder();
    for (option, way) in [("l1", "ebic"), ("l1", "cv"), ("l2", "cv")] {
        let line = |value: &str| format!("fit survey.csv --{option} {value} --tol 1e-9 --json");
        let chosen = scratch.run(&line(way)).succeeds().json();
        assert_eq!(chosen["options"][option], way);
        let again = scratch
            .run(&line(&chosen[format!("chosen_{option}")].to_string()))
            .succeeds()
            .json();
        assert_eq!(chosen["edges"], again["edges"]);
        let gap = chosen["objective"].as_f64().unwrap() - again["objective"].as_f64().unwrap();
        assert!(gap.abs() < 1e-10, "{option} {way}: {gap}");
    }
}

#[test]
fn the_and_rule_keeps_a_part_of_the_or_rule() {
    let scratch = survey_folder();
    for l1 in ["ebic", "cv", "12"] {
        let [and, or] = ["and", "or"].map(|rule| {
            scratch
                .run(&format!(
                    "fit survey.csv --l1 {l1} --nodewise {rule} -o m.npz"
                ))
                .succeeds();
            scratch.array("m.npz", "couplings")
        });
        assert!(
            and.iter()
                .zip(&or)
                .all(|(and, or)| *and == 0.0 || and == or)
        );
        assert!(and.iter().filter(|&&weight| weight != 0.0).count() >= 10);
        assert!(and.iter().filter(|&&weight| weight == 0.0).count() > 8);
    }
}

#[test]
fn a_bootstrap_is_saved_and_does_not_depend_on_threads() {
    let scratch = survey_folder();
    let line = "fit survey.csv --l1 ebic --nodewise and --bootstrap 40 --json";
    let run = scratch
        .run(&format!("{line} --threads 1 -o a.npz --edges a.csv"))
        .succeeds();
    assert_eq!(run.json()["resamples_fitted"], 40);
    scratch
        .run(&format!("{line} --threads 3 -o b.npz"))
        .succeeds();
    assert_eq!(scratch.bytes("a.npz"), scratch.bytes("b.npz"));
    scratch
        .run("show b.npz --edges b.csv")
        .succeeds()
        .prints("selected");
    let edges = scratch.text("a.csv");
    assert_eq!(edges, scratch.text("b.csv"));
    let [weight, lower, upper, frequency] = [
        "weight",
        "bootstrap_lower",
        "bootstrap_upper",
        "bootstrap_frequency",
    ]
    .map(|name| column(&edges, name)[0]);
    assert!(lower < weight && weight < upper && lower * upper > 0.0 && frequency == 1.0);
    assert_eq!(scratch.array("a.npz", "bootstrap_frequency").len(), 64);
}

#[test]
fn bootstrap_errors_agree_with_the_sandwich() {
    let scratch = survey_folder();
    scratch.write("reals.csv", chain_of_reals(500, 4));
    for table in ["survey.csv", "reals.csv"] {
        scratch
            .run(&format!(
                "fit {table} --errors --bootstrap 200 --edges e.csv"
            ))
            .succeeds();
        let edges = scratch.text("e.csv");
        for (a, b) in column(&edges, "standard_error")
            .iter()
            .zip(column(&edges, "bootstrap_error"))
        {
            assert!((0.8..1.25).contains(&(a / b)), "{table}: {a} against {b}");
        }
    }
}

#[test]
fn a_weight_equals_repeated_rows() {
    let (table, mut weighted) = (
        spelt(",", |_, _, bit| bit.to_string()),
        "a,b,c,d,n\n".to_owned(),
    );
    let lines = || table.lines().skip(table.lines().count() - bits().len());
    weighted.extend(lines().map(|line| format!("{line},2\n")));
    let scratch = Scratch::with("weighted.csv", weighted);
    scratch.write(
        "repeated.csv",
        String::from_iter(lines().map(|line| format!("{line}\n{line}\n"))),
    );
    for options in ["--l1 cv", "--l1 cv --nodewise or", "--l2 cv", "--l1 ebic"] {
        scratch
            .run(&format!(
                "fit weighted.csv --weights n {options} --bootstrap 4 -o a.npz"
            ))
            .succeeds();
        scratch
            .run(&format!(
                "fit repeated.csv {options} --bootstrap 4 -o b.npz"
            ))
            .succeeds();
        for name in ["couplings", "bootstrap_mean"] {
            let pairs = scratch
                .array("a.npz", name)
                .into_iter()
                .zip(scratch.array("b.npz", name));
            assert!(
                pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-8),
                "{options}: {name}"
            );
        }
    }
}

#[test]
fn every_network_family_can_be_sparse_and_resampled() {
    let scratch = Scratch::with("reals.csv", chain_of_reals(400, 5));
    let level = |k: usize| ["low", "middle", "high"][k % 3];
    let row = |r: usize| format!("{},{},{}\n", level(r), level(r + r % 7 / 5), level(r / 21));
    scratch.write(
        "levels.csv",
        format!("a,b,c\n{}", String::from_iter((0..189).map(row))),
    );
    for (data, edges) in [
        ("reals.csv --l1 ebic", 4..7),
        ("reals.csv --model nonnegative --l1 ebic", 4..8),
        ("levels.csv --l1 10", 1..2),
    ] {
        let json = scratch
            .run(&format!("fit {data} --bootstrap 5 --json"))
            .succeeds()
            .json();
        assert!(
            edges.contains(&json["edges"].as_u64().unwrap()),
            "{data}: {json}"
        );
        assert_eq!(
            json["strongest_edges"][0]["bootstrap_frequency"], 1.0,
            "{data}"
        );
    }
}

#[test]
fn more_columns_than_rows_give_a_graph_or_a_reason() {
    let scratch = Scratch::with("wide.csv", chain_of_reals(20, 30));
    scratch.run("fit wide.csv --l1 ebic").succeeds();
    scratch
        .run("fit wide.csv --l1 0.1 --bootstrap 5")
        .exits(3)
        .says("no bootstrap was run");
}

#[test]
fn degenerate_folds_and_resamples_are_counted() {
    let row = |r: usize| format!("{},{},{}\n", u8::from(r == 0), r % 2, r / 2 % 2);
    let scratch = Scratch::with("rare.csv", String::from_iter((0..40).map(row)));
    let run = scratch
        .run("fit rare.csv --l2 cv --bootstrap 20 --json")
        .succeeds()
        .says("of 5 folds, 1 lacked");
    assert_eq!(run.json()["resamples_fitted"], 20);
    assert!(run.json()["resamples_lacking_a_level"].as_u64().unwrap() > 0);
}

#[test]
fn imputation_goes_with_a_search_and_a_bootstrap() {
    let cell = |row: usize, j: usize, bit: u8| {
        if (row + 3 * j).is_multiple_of(11) {
            "NA".into()
        } else {
            bit.to_string()
        }
    };
    let scratch = Scratch::with("gaps.csv", spelt(",", cell));
    for options in [
        "--l1 cv",
        "--l1 ebic --nodewise and",
        "--l1 cv --nodewise or",
    ] {
        let run = scratch.run(&format!(
            "fit gaps.csv --missing impute {options} --bootstrap 3 --json"
        ));
        let json = run.succeeds().json();
        assert_eq!(
            (&json["rows"], &json["resamples_fitted"]),
            (&120.into(), &3.into())
        );
    }
}

#[test]
fn imputed_cells_do_not_make_cross_validation_keep_chance_edges() {
    use bregman_core::rand::RngExt;
    let edges = |seed| {
        let mut rng = bregman_core::stream(seed, "coins", 0);
        let mut cell = |_| ["NA", "NA", "0", "0", "0", "1", "1", "1"][rng.random_range(0..8)];
        let line = |_| Vec::from_iter((0..10).map(&mut cell)).join(",") + "\n";
        let scratch = Scratch::with("coins.csv", String::from_iter((0..300).map(line)));
        let line = "fit coins.csv --missing impute --l1 cv -o m.npz";
        scratch.run(line).succeeds();
        let couplings = scratch.array("m.npz", "couplings");
        couplings.iter().filter(|&&weight| weight != 0.0).count() / 2
    };
    // The columns are independent, so all 4 × 45 pairs are false.
    let kept: usize = (0..4).map(edges).sum();
    assert!(kept <= 18, "{kept}");
}

#[test]
fn options_that_do_not_suit_are_refused() {
    let scratch = survey_folder();
    scratch.write("reals.csv", chain_of_reals(50, 3));
    for (options, phrase) in [
        ("survey.csv --l1 -1", "0 or more, ebic or cv"),
        ("survey.csv --l2 ebic", "0 or more, auto or cv"),
        ("survey.csv --l1 cv --l2 cv", "only one penalty"),
        ("survey.csv --l1 1 --errors", "use --bootstrap"),
        ("survey.csv --l1 cv --gamma 1", "--gamma needs"),
        ("survey.csv --folds 3", "--folds needs"),
        ("survey.csv --bootstrap 1", "--bootstrap"),
        ("survey.csv --nodewise and --l2 0", "no finite estimate"),
        ("survey.csv --nodewise and --l2 cv", "cannot choose --l2"),
        (
            "survey.csv --nodewise and --method nce",
            "does not apply to nce",
        ),
        (
            "survey.csv --nodewise or --l1 ebic --method screening",
            "deviance",
        ),
        ("reals.csv --nodewise and", "--model boltzmann"),
        ("reals.csv --model experts --bootstrap 9", "or potts or"),
    ] {
        scratch.run(&format!("fit {options}")).exits(2).says(phrase);
    }
}

#[test]
fn folds_count_toward_the_memory_limit() {
    let row =
        |r: usize| Vec::from_iter((0..300).map(|j| ((r + j / 7) % 2).to_string())).join(",") + "\n";
    let scratch = Scratch::with("wide.csv", String::from_iter((0..10).map(row)));
    let limit = "--threads 2 --max-memory 60MB";
    scratch
        .run(&format!("fit wide.csv --l1 100 {limit}"))
        .succeeds();
    scratch
        .run(&format!("fit wide.csv --l1 cv {limit}"))
        .refuses("needs about");
}
