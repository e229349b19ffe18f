//! The `features` command.

use approx::assert_relative_eq;
use bregman_noise::{Gaussian, Noise};

use crate::support::Scratch;

/// A table `a,b,c,y` of standard normal rows, whose target is a function of 0.6a + 0.8c.
fn table(rows: usize, target: impl Fn(f64) -> String) -> String {
    let data = Gaussian::independent(vec![0.0; 3], &[1.0; 3])
        .unwrap()
        .sample(rows, 1)
        .unwrap();
    let line = |x: &[f64]| {
        format!(
            "{},{},{},{}\n",
            x[0],
            x[1],
            x[2],
            target(0.6 * x[0] + 0.8 * x[2])
        )
    };
    "a,b,c,y\n".to_owned() + &data.rows().real_rows().map(line).collect::<String>()
}

fn smooth(rows: usize) -> String {
    table(rows, |t| (2.0 * t).tanh().to_string())
}

#[track_caller]
fn assert_planted(scratch: &Scratch, options: &str) {
    scratch
        .run(&format!(
            "features data --target y --rank 1 -o f.npz {options}"
        ))
        .succeeds();
    let w = scratch.array("f.npz", "directions");
    assert!((0.6 * w[0] + 0.8 * w[2]).abs() > 0.98, "{options}: {w:?}");
}

#[test]
fn every_kind_of_target_and_score_finds_the_direction() {
    let scratch = Scratch::with("data", smooth(6000));
    scratch.write("more", smooth(8000));
    for options in [
        "",
        "--order 1",
        "--score mixture:2",
        "--unlabeled more",
        "--matrix-free",
        "--control mean",
    ] {
        assert_planted(&scratch, options);
    }
    scratch.write(
        "data",
        table(6000, |t| if t > 0.0 { "yes" } else { "no" }.into()),
    );
    assert_planted(&scratch, "");
    assert_eq!(scratch.array("f.npz", "moment_3").len(), 27);
    scratch.write(
        "data",
        table(6000, |t| t.round().clamp(-1.0, 1.0).to_string()),
    );
    assert_planted(&scratch, "--classes --order 2");
    assert_eq!(scratch.array("f.npz", "moment_2").len(), 3 * 9);
}

#[test]
fn the_moments_are_those_of_the_maximum_likelihood_gaussian() {
    // x has mean 1 and variance 4, so S_1 = ±1/2, S_2 = 0 and S_3 = ∓1/4.
    let scratch = Scratch::with("data", "x,y\n-1,1\n3,5\n");
    scratch
        .run("features data --target 2 --rank 1 --control none -o f.npz")
        .succeeds();
    let moments = [1, 2, 3].map(|order| scratch.array("f.npz", &format!("moment_{order}"))[0]);
    assert_relative_eq!(moments[..], [1.0, 0.0, -0.5][..], epsilon = 1e-14);
}

#[test]
fn rows_with_gaps_are_dropped_and_new_rows_are_matched_by_name() {
    let scratch = Scratch::with("data", smooth(500));
    scratch
        .run("features data --target y --rank 1 -o clean.npz")
        .succeeds();
    scratch.write(
        "data",
        smooth(500).replacen('\n', "\n1,2,3,NA\n1,,3,4\n", 1),
    );
    scratch.write("new", "c,a,b\n1,10,100\n");
    scratch
        .run("features data --target y --rank 1 -o f.npz --project p.csv --at new")
        .succeeds()
        .says("dropped 1");
    let w = scratch.array("f.npz", "directions");
    assert_eq!(w, scratch.array("clean.npz", "directions"));
    let feature: f64 = scratch
        .text("p.csv")
        .strip_prefix("line,feature_1\n2,")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    assert_relative_eq!(feature, 10.0 * w[0] + 100.0 * w[1] + w[2], epsilon = 1e-12);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let refuses = |content: String, options: &str, cause: &str| {
        let scratch = Scratch::with("data", content);
        scratch
            .run(&format!("features data --target y -o f.npz {options}"))
            .refuses(cause);
        assert_eq!(scratch.files(), ["data"]);
    };
    refuses(
        table(50, |_| "1".into()),
        "--rank 1",
        "the target is constant",
    );
    refuses(
        table(50, |_| "same".into()),
        "--rank 1",
        "the target is constant",
    );
    refuses(smooth(50), "--rank 0", "the rank is 0");
    refuses(smooth(50) + "1,2,3,oops\n", "--rank 1", "line 52, column 4");
    refuses(
        smooth(50) + "1,2,NaN,4\n",
        "--rank 1 --missing error",
        "line 52, column 3",
    );
    refuses(
        "y,a,b\n1,2,7\n2,3,7\n4,1,7\n".into(),
        "--rank 1 --order 3",
        "column \"b\" is constant",
    );
    let names: String = (0..900).map(|j| format!("x{j},")).collect();
    let wide = format!(
        "{names}y\n{}0\n{}1\n",
        "0.5,".repeat(900),
        "1.5,".repeat(900)
    );
    refuses(wide, "--rank 1 --order 3 --max-memory 4GB", "--matrix-free");
}

#[test]
fn categories_are_inputs_and_the_summary_judges_the_features() {
    let (header, mut rows) = ("kind,a,b,c,y\n".to_owned(), Vec::new());
    for (at, line) in table(1500, |t| t.to_string()).lines().skip(1).enumerate() {
        let ((x, t), kind) = (line.rsplit_once(',').unwrap(), ["p", "q<r", "s"][at % 3]);
        let y = (t.parse::<f64>().unwrap() + f64::from(at % 3 == 1)).tanh();
        rows.push(format!("{kind},{x},{y}\n"));
    }
    let scratch = Scratch::with("data", header + &rows.concat());
    scratch.write(
        "new",
        "a,b,c,kind\n0,0,0,q<r\n0.6,0,0.8,p\n0,0,0,s\n0,0,0,p\n",
    );
    let line = "features data --target y --rank 1 -o f.npz --plot f.svg --project p.csv --at new";
    let summary = scratch.run(&format!("{line} --json")).succeeds().json();
    let feature = scratch.numbers("p.csv", "feature_1");
    let effects = [0, 2].map(|row| (feature[row] - feature[3]) / (feature[1] - feature[3]));
    assert_relative_eq!(effects[..], [1.0, 0.0][..], epsilon = 0.02);
    assert!(summary["held_out"]["features"].as_f64().unwrap() > 0.99);
    assert!(summary["importance"][0].as_f64().unwrap() > 0.95);
    assert!(scratch.text("f.svg").matches("<circle").count() > 1000);
    assert_eq!(
        scratch.run("show f.npz --json").succeeds().json()["inputs"],
        summary["inputs"]
    );
    scratch.write("new", "a,b,c,kind\n0,0,0,t\n");
    scratch.run(line).refuses("line 2");
}

#[test]
fn a_saved_model_serves_as_the_score() {
    let scratch = Scratch::with("data", smooth(6000));
    scratch
        .run("fit data --drop y --model gaussian -o m.npz")
        .succeeds();
    assert_planted(&scratch, "--score m.npz");
    scratch.write("bits", crate::support::clean());
    scratch.run("fit bits -o m.npz").succeeds();
    scratch
        .run("features data --target y --rank 1 --score m.npz")
        .refuses("needs a Gaussian or experts model");
}
