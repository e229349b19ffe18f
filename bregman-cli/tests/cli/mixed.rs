//! The mixed and ordinal models.

use approx::assert_abs_diff_eq;

use crate::support::*;

/// The edges that `examples/README.md` gives both clinics.
const TRUE_EDGES: [&str; 15] = [
    "worry1 worry2",
    "worry1 worry3",
    "worry1 worry4",
    "worry1 mood1",
    "worry3 worry4",
    "mood1 mood2",
    "mood1 mood3",
    "mood1 mood4",
    "mood3 mood4",
    "mood4 sleep1",
    "sleep1 sleep2",
    "sleep1 sleep3",
    "sleep2 sleep3",
    "sleep3 sleep4",
    "sleep2 age",
];

/// A nominal `city` with these labels, a `score` that is high in the second, and two other columns.
fn cities(labels: [&str; 3]) -> Scratch {
    let noise = |at: usize| ((at as f64).sin() * 43758.5453).fract();
    let line = |row: usize| {
        let score = 2.0 * f64::from(row % 3 == 1) + noise(3 * row) + noise(3 * row + 1);
        format!(
            "{},{score},{},{}\n",
            labels[row % 3],
            noise(3 * row + 2) - score,
            (0..3)
                .filter(|k| noise(1000 + 3 * row + k).abs() > 0.5)
                .count()
        )
    };
    Scratch::with(
        "t.csv",
        "city,score,other,visits\n".to_owned() + &String::from_iter((0..300).map(line)),
    )
}

#[test]
fn text_beside_numbers_is_mixed_and_its_edges_are_found() {
    let scratch = study();
    let fit = scratch.run("fit study.csv --ordinal worry1:sleep4 --l1 ebic --edges e.csv --json");
    let (summary, edges) = (fit.succeeds().json(), scratch.edges("e.csv"));
    assert_eq!(
        (&summary["model"], &summary["imputed_cells"]),
        (&"mixed".into(), &24.into())
    );
    for (name, weight) in &edges {
        let is_true = TRUE_EDGES.contains(&name.as_str()) || name == "mood2 mood3";
        assert_eq!(weight.abs() > 0.04, is_true, "{name} {weight}");
        assert!(!is_true || (*weight < 0.0) == (name == "sleep3 sleep4"));
    }
    assert!(TRUE_EDGES.iter().all(|name| edges.contains_key(*name)));
    let plain = scratch.run("fit study.csv").succeeds();
    plain
        .prints("mixed network")
        .prints("taken as amounts in \"worry1\"")
        .prints("--ordinal");
}

#[test]
fn a_nominal_column_may_be_renumbered_and_has_no_sign() {
    let fit = |labels| {
        let scratch = cities(labels);
        let run = scratch.run("fit t.csv --categorical city --counts visits --l2 5 --errors --edges e.csv --plot p.svg --nodes n.csv");
        (run.succeeds().says("no sign"), scratch)
    };
    let ((run, first), (_, second)) = (fit(["1", "2", "3"]), fit(["2", "3", "1"]));
    let (weights, others) = (first.edges("e.csv"), second.edges("e.csv"));
    (weights.iter())
        .for_each(|(name, weight)| assert_abs_diff_eq!(*weight, others[name], epsilon = 1e-4));
    assert!(weights["city score"] > 0.3 && weights["score other"] < -0.5);
    assert!(
        run.stdout
            .lines()
            .filter(|line| line.contains(" city "))
            .all(|line| !line.contains('+'))
    );
    for row in first.rows("e.csv") {
        assert_eq!(row["sign"].is_empty(), row["source"] == "city");
    }
    assert!(first.text("p.svg").contains("no sign"));
    assert_eq!(first.rows("n.csv")[0]["expected_influence"], "");
}

#[test]
fn a_table_of_one_kind_agrees_with_its_own_family() {
    let scratch = cities(["a", "b", "c"]);
    scratch.write("s.csv", survey());
    for (data, own) in [
        ("s.csv", "boltzmann"),
        ("t.csv --keep score,other", "gaussian"),
        ("t.csv --keep city,visits --categorical visits", "potts"),
    ] {
        let [ours, theirs] = ["mixed", own].map(|model| {
            scratch
                .run(&format!(
                    "fit {data} --model {model} --l2 0 --tol 1e-8 -o m.npz"
                ))
                .succeeds();
            scratch
                .run(&format!("eval m.npz {} --json", &data[..5]))
                .succeeds()
                .json()
        });
        assert_abs_diff_eq!(
            ours["log_likelihood"].as_f64().unwrap(),
            theirs["log_likelihood"].as_f64().unwrap(),
            epsilon = 1e-5
        );
        assert_eq!(
            ours["likelihood"],
            if own == "gaussian" {
                "density"
            } else {
                "probability"
            }
        );
    }
}

#[test]
fn a_saved_model_samples_in_the_labels_of_its_data() {
    let scratch = cities(["Oslo", "Rome", "=Bern"]);
    scratch.run("fit t.csv --counts visits -o m.npz").succeeds();
    scratch.run("sample m.npz -n 3000 -o s.csv").succeeds();
    let rows = scratch.rows("s.csv");
    let mean_in = |city: &str| {
        let own = Vec::from_iter(rows.iter().filter(|row| row["city"] == city));
        own.iter()
            .map(|row| row["score"].parse::<f64>().unwrap())
            .sum::<f64>()
            / own.len() as f64
    };
    assert_abs_diff_eq!(mean_in("Rome") - mean_in("'=Bern"), 2.0, epsilon = 0.25);
    assert!(rows.iter().all(|row| row["visits"].parse::<u8>().is_ok()));
    scratch
        .run("check m.npz t.csv --draws 2000")
        .succeeds()
        .prints("no gross mismatch");
    scratch
        .run("eval m.npz s.csv")
        .succeeds()
        .prints("probability of the states times a density");
    scratch.write("far.csv", "city,score,other,visits\nRome,1,1,70\n");
    scratch
        .run("eval m.npz far.csv")
        .refuses("line 2, column 4 (\"visits\"): 70 is not among the model's counts");
    scratch
        .run("fit t.csv --model ordinal --keep city,visits")
        .refuses("no known order");
    scratch
        .run("fit t.csv --method screening")
        .exits(2)
        .says("pseudolikelihood or nce");
}

#[test]
fn the_version_1_file_opens() {
    let scratch = study();
    scratch.write("m.npz", fixture("mixed-v1.npz"));
    scratch
        .run("show m.npz --edges e.csv --nodes n.csv")
        .succeeds();
    let (saved, nodes) = (
        scratch.array("m.npz", "weights"),
        scratch.meta("m.npz")["nodes"].clone(),
    );
    assert_abs_diff_eq!(
        scratch.edges("e.csv")["worry1 worry2"],
        saved[1],
        epsilon = 1e-12
    );
    assert_eq!(
        nodes["predictability"][0],
        scratch.numbers("n.csv", "predictability")[0]
    );
    assert_eq!(
        nodes["intervals"]["bridge_strength"][0][1],
        scratch.numbers("n.csv", "bridge_strength_upper")[0]
    );
    scratch.run("predict m.npz study.csv -o p.csv").succeeds();
}
