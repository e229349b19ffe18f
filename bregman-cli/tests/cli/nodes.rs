//! The graphical lasso, the table of nodes, their stability, and the figures of a study.

use approx::assert_abs_diff_eq;

use crate::support::*;

const GROUPS: &str = include_str!("../../../examples/scales.csv");
const ITEMS: &str = "fit study.csv --keep worry1:sleep4 --missing drop";

#[test]
fn the_graphical_lasso_and_its_nodes_are_those_of_qgraph() {
    let scratch = study();
    let fit = scratch.run(&format!(
        "{ITEMS} --method likelihood --l1 ebic --edges e.csv --nodes n.csv --json"
    ));
    assert_eq!(fit.succeeds().json()["options"]["gamma"], 0.5);
    // From EBICglasso of qgraph 1.9.3.
    let (edges, strengths) = (scratch.edges("e.csv"), scratch.numbers("n.csv", "strength"));
    let expected = [
        0.7295, 0.34309, 0.44119, 0.40942, 0.65219, 0.2812, 0.47685, 0.55432, 0.57032, 0.54348,
        0.59089, 0.22996,
    ];
    assert_eq!(edges.len(), 18);
    assert_abs_diff_eq!(strengths[..], expected[..], epsilon = 1e-4);
    assert_abs_diff_eq!(edges["sleep3 sleep4"], -0.22996, epsilon = 1e-4);
}

#[test]
fn centralities_are_sums_of_the_edges_and_lie_in_their_intervals() {
    let scratch = study();
    scratch.write("g.csv", GROUPS.replace(',', ";"));
    let fit = format!("{ITEMS} --groups g.csv --bootstrap 60 -o m.npz --edges e.csv --nodes n.csv");
    scratch.run(&fit).succeeds();
    let header = "name,strength,expected_influence,predictability,bridge_strength,strength_lower,";
    assert!(scratch.text("n.csv").starts_with(header));
    let edges = scratch.edges("e.csv");
    for node in scratch.rows("n.csv") {
        let (name, number) = (&node["name"], |heading: &str| {
            node[heading].parse::<f64>().unwrap()
        });
        let own = || {
            edges
                .iter()
                .filter(|(ends, _)| ends.contains(name.as_str()))
        };
        let bridges = own().filter(|(ends, _)| ends.matches(&name[..4]).count() == 1);
        assert_abs_diff_eq!(
            number("strength"),
            own().map(|it| it.1.abs()).sum(),
            epsilon = 1e-12
        );
        assert_abs_diff_eq!(
            number("expected_influence"),
            own().map(|it| it.1).sum(),
            epsilon = 1e-12
        );
        assert_abs_diff_eq!(
            number("bridge_strength"),
            bridges.map(|it| it.1.abs()).sum(),
            epsilon = 1e-12
        );
        for statistic in ["strength", "predictability", "bridge_strength"] {
            let [lower, upper] =
                ["lower", "upper"].map(|end| number(&format!("{statistic}_{end}")));
            assert!(lower <= number(statistic) && number(statistic) < upper && upper - lower < 0.9);
        }
    }
    scratch.run("show m.npz --nodes again.csv").succeeds();
    for heading in header.split_terminator(',').skip(1) {
        let [first, again] = ["n.csv", "again.csv"].map(|file| scratch.numbers(file, heading));
        assert_abs_diff_eq!(first[..], again[..], epsilon = 1e-12);
    }
}

#[test]
fn noise_is_neither_predictable_nor_stable() {
    let scratch = study();
    scratch.write("noise.csv", include_str!("../cases/noise_50x20.csv"));
    let noise = scratch
        .run("fit noise.csv --stability 100 --nodes n.csv --json")
        .succeeds();
    assert!(
        noise.says("do not interpret").json()["cs_strength"]
            .as_f64()
            .unwrap()
            < 0.25
    );
    assert!(
        scratch
            .numbers("n.csv", "predictability")
            .iter()
            .sum::<f64>()
            < 0.5
    );
    let real = scratch
        .run(&format!("{ITEMS} --l1 ebic --stability 100 --json"))
        .succeeds()
        .json();
    assert!(real["cs_strength"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_layout_is_kept_and_does_not_move_with_the_bootstrap() {
    let scratch = study();
    let labels = |options: &str| {
        scratch
            .run(&format!("{ITEMS} --plot p.svg {options}"))
            .succeeds();
        let svg = scratch.text("p.svg");
        Vec::from_iter(
            svg.lines()
                .filter(|line| line.contains(" rx="))
                .map(String::from),
        )
    };
    let first = labels("--layout l.csv");
    assert_eq!(first.len(), 12);
    assert_eq!(labels("--bootstrap 50"), first);
    assert_eq!(labels("--layout l.csv --l1 ebic"), first);
    assert_ne!(labels("--l1 ebic"), first);
    scratch
        .run("fit study.csv --layout l.csv")
        .refuses("no position for \"age\", \"clinic\"");
    scratch.write("g.csv", "worry1,a\nworry1,b\n");
    scratch
        .run("fit study.csv --groups g.csv")
        .refuses("line 2: \"worry1\" is there twice");
}

#[test]
fn a_node_with_no_edge_may_have_no_strength_and_a_far_cell_is_named() {
    let noise = |at: usize| ((at as f64).sin() * 43758.5453).rem_euclid(1.0);
    let line = |row: usize| {
        Vec::from_iter((0..9).map(|j| noise(9 * row + j).to_string())).join(",") + "\n"
    };
    let table = String::from_iter((0..200).map(line));
    let scratch = Scratch::with("t.csv", &table);
    scratch.write("g.csv", "V1,Odd\nv2,odd.\nV3,even\n");
    scratch
        .run("fit t.csv --bootstrap 100 --groups g.csv --nodes n.csv -o m.npz")
        .succeeds();
    assert_eq!(scratch.numbers("n.csv", "strength_lower"), [0.0; 9]);
    assert_eq!(scratch.meta("m.npz")["nodes"]["groups"][1], "Odd");
    scratch.write("t.csv", table + "0,40,0,0,0,0,0,0,0\n");
    scratch
        .run("fit t.csv")
        .succeeds()
        .says("in \"V2\" (line 201)");
}
