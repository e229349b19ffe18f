use bregman_models::{Expert, Experts, Sample};

use crate::support::{Scratch, npy_f64};

const FIT: &str = "fit data.npy --model experts --expert laplace --noise gaussian --nu 2";

fn sources() -> Scratch {
    let truth = Experts::new(Expert::Laplace, 2, &[0.01, 0.0, 0.01, 10.0]).unwrap();
    let rows = truth.sample(3000, 0).unwrap().samples;
    Scratch::with("data.npy", npy_f64(&[3000, 2], rows.rows().reals()))
}

#[test]
fn early_stopping_keeps_the_true_experts_in_the_datas_units() {
    let scratch = sources();
    let line = format!("{FIT} --experts 6 --boost 1 --refit --early-stop -o m.npz --json");
    let report = scratch.run(&line).succeeds().json();
    assert_eq!([&report["stages"], &report["rows"]], [3, 2400]);
    let filters = scratch.array("m.npz", "filters");
    let mut sizes = Vec::from_iter(
        filters
            .chunks(2)
            .map(|b| (b[1].abs() / 10.0, b[0].abs() * 100.0)),
    );
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_eq!(sizes.len(), 2);
    for (found, second) in sizes.into_iter().zip([0.0, 1.0]) {
        assert!((found.0 - second).hypot(found.1 - 1.0) < 0.2, "{filters:?}");
    }
}

#[test]
fn frozen_stages_give_a_model_that_can_be_used() {
    let scratch = sources();
    let line = format!("{FIT} --experts 3 --boost 2 --generator exponential -o m.npz");
    scratch
        .run(&line)
        .succeeds()
        .prints("boosting (exponential)");
    scratch
        .run("show m.npz")
        .succeeds()
        .prints("product of 3 experts");
}

#[test]
fn wrong_pairings_are_refused() {
    let scratch = sources();
    for (options, status, cause) in [
        ("--boost 1 --generator kl", 1, "use the logistic"),
        ("--boost 1 --method density-matching", 2, "--method nce"),
        ("--boost 1 --l2 cv", 2, "only a number for --l2"),
        ("--refit", 2, "--boost"),
    ] {
        scratch
            .run(&format!("{FIT} {options}"))
            .exits(status)
            .says(cause);
    }
    scratch
        .run("fit data.npy --boost 1")
        .exits(2)
        .says("--model experts");
    let huge = "fit data.npy --model experts --boost 1 --nu 1e5 --max-memory 1GB";
    scratch.run(huge).refuses("noise rows");
}
