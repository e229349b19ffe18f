//! The default fit of a product of experts.

use crate::support::Scratch;

/// Four skewed columns, to which a Gaussian gives a log-likelihood of −7.70.
fn skewed() -> Scratch {
    Scratch::with("skew.npy", include_bytes!("../cases/skew.npy"))
}

/// The method of a fit that converges, and its log-likelihood.
fn fitted(scratch: &Scratch, options: &str) -> (String, f64) {
    let line = format!("fit skew.npy --model experts -o m.npz --json {options}");
    let fit = scratch.run(&line).succeeds().json();
    let found = scratch.run("eval m.npz skew.npy --json").succeeds().json();
    let method = fit["options"]["method"].as_str().unwrap().into();
    (method, found["log_likelihood"].as_f64().unwrap())
}

#[test]
fn one_expert_a_column_has_the_greatest_likelihood_from_any_seed() {
    let scratch = skewed();
    for seed in 0..4 {
        let (method, found) = fitted(&scratch, &format!("--seed {seed}"));
        assert!(
            method == "likelihood" && (found + 7.535).abs() < 0.005,
            "{found}"
        );
    }
}

#[test]
fn more_or_fewer_experts_fit_skewed_data_too() {
    let scratch = skewed();
    for (options, least) in [
        ("--experts 6", -7.3),
        ("--experts 2 --gaussian-term", -7.45),
    ] {
        let (method, found) = fitted(&scratch, options);
        assert!(method == "nce" && found > least, "{options}: {found}");
    }
}

#[test]
fn a_stated_method_is_kept_and_its_run_away_is_named() {
    let scratch = skewed();
    assert_eq!(
        fitted(&scratch, "--method score-matching").0,
        "score-matching"
    );
    assert_eq!(fitted(&scratch, "--noise gaussian --nu 2").0, "nce");
    let fewer = "fit skew.npy --model experts --experts 2 --gaussian-term --method";
    let run = scratch.run(&format!("{fewer} score-matching"));
    run.exits(3).says("grow without bound");
    let run = scratch.run(&format!("{fewer} likelihood"));
    run.refuses("no closed form");
}
