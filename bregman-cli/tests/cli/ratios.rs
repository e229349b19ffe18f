use bregman_core::Noise;
use bregman_noise::Gaussian;

use crate::support::Scratch;

/// Rows of N((shift, 0), I), each written by `line(x, y)`.
fn table(header: &str, shift: f64, rows: usize, line: impl Fn(f64, f64) -> String) -> String {
    let law = Gaussian::independent(vec![shift, 0.0], &[1.0; 2]).unwrap();
    let samples = law.sample(rows, shift.to_bits()).unwrap();
    let lines = samples.rows().real_rows().map(|x| line(x[0], x[1]) + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}

fn pair(shift: f64, rows: usize) -> Scratch {
    let scratch = Scratch::with("top", table("x,y", shift, rows, |x, y| format!("{x},{y}")));
    scratch.write("bottom", table("y,x", 0.0, rows, |x, y| format!("{y},{x}")));
    scratch
}

/// Each line of the output after its header, as a line number and a ratio if there is one.
fn ratios(text: &str) -> Vec<(usize, Option<f64>)> {
    let row = |line: &str| {
        let (line, ratio) = line.split_once(',').unwrap();
        (line.parse().unwrap(), ratio.parse().ok())
    };
    let body = text.strip_prefix("line,ratio\n").unwrap();
    body.lines().map(row).collect()
}

#[test]
fn the_ratio_and_divergence_of_shifted_gaussians_are_found() {
    let scratch = pair(1.0, 4000);
    scratch.write(
        "at",
        "note,y,x\na,0,-0.5\nb,NA,0\nc,0.5,1.5\nd,1e300,1e300\n",
    );
    let run = scratch.run("ratio top bottom --at at -o out --generator kl --centres 20 --json");
    let report = run.succeeds().says("no ratio for 1 row").json();
    assert!((report["divergence"].as_f64().unwrap() - 0.5).abs() < 0.08);
    assert_eq!(report["converged"], true);
    let found = ratios(&scratch.text("out"));
    let [(2, Some(low)), (3, None), (4, Some(high)), (5, Some(far))] = found[..] else {
        panic!("{found:?}");
    };
    assert!((low.ln() + 1.0).abs() < 0.15 && (high.ln() - 1.0).abs() < 0.15);
    assert!(far.is_finite() && far >= 0.0);
    let strict = scratch.run("ratio top bottom --at at -o out --missing error");
    strict.refuses("line 3");
}

#[test]
fn a_weight_is_a_repeated_row_and_every_row_gets_a_ratio() {
    let scratch = Scratch::with("at", "x,y\n0,0\n1,1\n");
    for (name, shift) in [("top", 0.5), ("bottom", 0.0)] {
        let twice = table("x,y", shift, 200, |x, y| format!("{x},{y}\n{x},{y}"));
        let counted = table("x,y,n", shift, 200, |x, y| format!("{x},{y},2")) + "9,9,0\n";
        scratch.write(name, twice);
        scratch.write(&format!("{name}-n"), counted);
    }
    let output = |line: &str| scratch.run(&format!("ratio {line} -o -")).succeeds().stdout;
    assert_eq!(
        output("top bottom --at at --threads 1"),
        output("top-n bottom-n --at at --weights n --threads 2")
    );
    let at_denominator = ratios(&output("top-n bottom-n --weights n"));
    assert_eq!(at_denominator.iter().flat_map(|row| row.1).count(), 201);
}

#[test]
fn samples_that_barely_overlap_are_warned_of() {
    let run = pair(8.0, 200).run("ratio top bottom").succeeds();
    run.says("barely overlap").prints("divergence");
}

#[test]
fn a_bound_is_called_one() {
    let scratch = Scratch::new();
    for (name, start) in [("top", 5.0), ("bottom", 0.0)] {
        let lines = (0..3000).map(|row| format!("{}\n", start + f64::from(row) / 3000.0));
        scratch.write(name, lines.collect::<String>());
    }
    let line = "ratio top bottom --generator kl --centres 0";
    scratch
        .run(line)
        .succeeds()
        .prints("at least")
        .prints("at most");
    let report = scratch.run(&format!("{line} --json")).succeeds().json();
    assert_eq!(report["bound"], true);
}

#[test]
fn columns_of_labels_are_matched_by_their_text() {
    let scratch = Scratch::with("a", include_str!("../cases/ratio_a.csv"));
    scratch.write("b", include_str!("../cases/ratio_b.csv"));
    let run = scratch.run("ratio a b -o -").succeeds();
    assert_eq!(ratios(&run.stdout).iter().flat_map(|row| row.1).count(), 80);

    // The labels come in another order below, and only above is there any "east".
    for (name, shift, labels) in [
        ("top", 0.0, ["north", "north", "south", "east"]),
        ("bottom", 1e-9, ["south", "south", "south", "north"]),
    ] {
        let label = |y: f64| labels[(y.to_bits() >> 20) as usize % 4];
        scratch.write(
            name,
            table("x,side", shift, 3000, |x, y| format!("{x},{}", label(y))),
        );
    }
    scratch.write("at", "side,x\nsouth,0\nnorth,0\neast,0\nwest,0\n");
    let run = scratch
        .run("ratio top bottom --at at -o - --centres 0")
        .succeeds();
    let found = Vec::from_iter(ratios(&run.stdout).iter().flat_map(|row| row.1));
    assert!(
        (3.0 * found[0] - 1.0).abs() < 0.15 && (found[1] - 2.0).abs() < 0.3,
        "{found:?}"
    );
    assert!(found[2] > 20.0, "{found:?}");
    run.says("neither sample has the label \"west\"");
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let scratch = pair(1.0, 50);
    scratch.write("other", "x,z\n1,2\n3,4\n");
    scratch.write("single", "x,y\n1,2\n");
    scratch.write("text", "x,y\n1,2\n3,four\n");
    for (line, status, cause) in [
        ("top other", 1, "\"y\""),
        ("top bottom --at other", 1, "\"y\""),
        ("top single", 1, "rows of the denominator is 1"),
        ("text bottom", 1, "line 3, column 2"),
        ("top bottom --max-memory 2MB", 1, "fitting the ratio"),
        ("top bottom --generator hinge", 2, "expected logistic"),
        ("top bottom --centres 0 --no-quadratic", 2, "nothing to fit"),
        ("- -", 2, "only one file"),
    ] {
        let run = scratch.run(&format!("ratio {line} -o out"));
        run.exits(status).says(cause);
    }
    assert!(!scratch.path("out").exists());
    scratch
        .run("ratio top bottom -o top")
        .refuses("also an input");
}
