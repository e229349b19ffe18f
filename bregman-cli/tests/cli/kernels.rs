use bregman_core::Noise;
use bregman_noise::Gaussian;

use crate::support::{Scratch, fixture, npy_f64};

/// x is an even mixture of N(±1.5, 0.7²) in thousands, and y is standard normal.
fn humps(rows: usize, seed: u64) -> String {
    let law = Gaussian::independent(vec![0.0; 2], &[0.7, 1.0]).unwrap();
    let samples = law.sample(rows, seed).unwrap();
    let line = |(x, mean): (&[f64], f64)| format!("{},{}\n", 1e3 * (x[0] + mean), x[1]);
    let rows = samples.rows().real_rows().zip([-1.5, 1.5].repeat(rows));
    format!("x,y\n{}", rows.map(line).collect::<String>())
}

fn column(text: &str, index: usize) -> Vec<f64> {
    let cell = |line: &str| line.split(',').nth(index).unwrap().parse().unwrap();
    text.lines().skip(1).map(cell).collect()
}

#[test]
fn it_beats_a_gaussian_on_two_humps_and_draws_them() {
    let scratch = Scratch::with("train", humps(1000, 0));
    scratch.write("test", humps(1000, 1));
    let fit = scratch.run("fit train --model kernel --centres 30 -o k.npz --json");
    assert_eq!(fit.succeeds().json()["options"]["l2"], "cv");
    scratch.run("fit train -o g.npz").succeeds();
    scratch.run("show k.npz").succeeds().prints("30 kernels");
    let likelihood = |model: &str| {
        let run = scratch.run(&format!("eval {model} test --json"));
        run.succeeds().json()["log_likelihood"].as_f64().unwrap()
    };
    // The true density is ahead by 0.21.
    let gain = likelihood("k.npz") - likelihood("g.npz");
    assert!((0.12..0.28).contains(&gain), "{gain}");
    scratch.run("sample k.npz -n 1000 -o drawn").succeeds();
    let drawn = column(&scratch.text("drawn"), 0);
    // The mixture puts 7% of its rows in the gap, and a Gaussian 24%.
    let in_gap = drawn.iter().filter(|x| x.abs() < 500.0).count();
    assert!((40..130).contains(&in_gap), "{in_gap}");
}

#[test]
fn rows_too_few_for_the_columns_get_score_matching() {
    let law = Gaussian::independent(vec![0.0; 6], &[1.0; 6]).unwrap();
    for (rows, method) in [(40, "score-matching"), (41, "nce")] {
        let samples = law.sample(rows, 0).unwrap();
        let scratch = Scratch::with("x.npy", npy_f64(&[rows, 6], samples.rows().reals()));
        let fit = scratch.run("fit x.npy --model kernel --centres 5 --json");
        assert_eq!(fit.succeeds().json()["options"]["method"], method);
    }
}

#[test]
fn a_model_that_misplaces_the_mass_of_clusters_says_so() {
    let law = Gaussian::independent(vec![0.0], &[1.0]).unwrap();
    let mut cells = law.sample(400, 0).unwrap().rows().reals().to_vec();
    cells[..60].iter_mut().for_each(|x| *x += 20.0);
    let scratch = Scratch::with("x.npy", npy_f64(&[400, 1], &cells));
    let line = "fit x.npy --model kernel --centres 30 --json";
    assert!(scratch.run(line).succeeds().json()["mismatch"].is_null());
    let by_scores = scratch.run(&format!("{line} --method score-matching -o m.npz"));
    by_scores.succeeds().says("grossly unlike its data");
    scratch.run("sample m.npz -n 10 -o s.csv").exits(3);
}

#[test]
fn effort_narrows_the_error_of_the_normaliser() {
    let scratch = Scratch::with("train", humps(200, 0));
    let fit = "fit train --model kernel --centres 10 --l2 0.1 -o k.npz";
    scratch.run(fit).succeeds();
    let [little, much] = [0.2, 3.0].map(|effort| {
        let run = scratch.run(&format!("eval k.npz train --json --effort {effort}"));
        run.succeeds().json()["log_likelihood_error"].as_f64()
    });
    assert!(much.unwrap() < 0.6 * little.unwrap(), "{much:?} {little:?}");
}

#[test]
fn clusters_far_apart_get_their_shares_of_the_mass() {
    let samples = Gaussian::independent(vec![0.0; 2], &[1.0; 2])
        .unwrap()
        .sample(400, 0)
        .unwrap();
    let rows = samples
        .rows()
        .real_rows()
        .zip([12.0, 0.0, 0.0, 0.0].repeat(100));
    let lines = rows.map(|(x, shift)| format!("{},{}\n", x[0] + shift, x[1] + shift));
    let scratch = Scratch::with("train", format!("x,y\n{}", lines.collect::<String>()));
    scratch
        .run("fit train --model kernel --centres 20 -o k.npz")
        .succeeds();
    scratch.run("sample k.npz -n 4000 -o drawn").succeeds();
    let drawn = column(&scratch.text("drawn"), 0);
    let far = drawn.iter().filter(|&&x| x > 6.0).count();
    assert!((880..1120).contains(&far), "{far}");
    let found = scratch.run("eval k.npz train --json").succeeds().json();
    // The true density has −3.40.
    assert!(
        (found["log_likelihood"].as_f64().unwrap() + 3.4).abs() < 0.15,
        "{found}"
    );
}

#[test]
fn a_version_1_file_means_what_its_arrays_say() {
    let scratch = Scratch::with("k.npz", fixture("kernel-v1.npz"));
    scratch.write("rows", "y,x\n0.5,-1400\n-1,100\n");
    scratch.run("eval k.npz rows -o out").succeeds();
    let [centre, scale, linear, precision, centres, thetas, width] = [
        "centre",
        "scale",
        "linear",
        "precision",
        "centres",
        "coefficients",
        "width",
    ]
    .map(|name| scratch.array("k.npz", name));
    let log_density = |x: [f64; 2]| {
        let u = [x[0] - centre[0], x[1] - centre[1]];
        let bend: f64 = (0..4).map(|k| u[k / 2] * precision[k] * u[k % 2]).sum();
        let kernel = |(z, theta): (&[f64], &f64)| {
            let distance = ((x[0] - z[0]) / scale[0]).hypot((x[1] - z[1]) / scale[1]);
            theta * (-0.5 * (distance / width[0]).powi(2)).exp()
        };
        let kernels: f64 = centres.chunks(2).zip(&thetas).map(kernel).sum();
        linear[0] * u[0] + linear[1] * u[1] - 0.5 * bend + kernels
    };
    let found = column(&scratch.text("out"), 1);
    let expected = log_density([-1400.0, 0.5]) - log_density([100.0, -1.0]);
    assert!((found[0] - found[1] - expected).abs() < 1e-9);
}

#[test]
fn what_cannot_be_fitted_is_named() {
    let scratch = Scratch::with("data", humps(100, 0));
    scratch.write("flat", "a,b\n1,7\n2,7\n4,7\n3,7\n9,7\n5,7\n");
    for (line, status, cause) in [
        ("data --centres 5", 2, "--model kernel"),
        (
            "data --model kernel --errors",
            2,
            "--model boltzmann or mixed",
        ),
        ("data --model kernel --width 1e60", 1, "width"),
        (
            "data --model kernel --max-memory 2MB",
            1,
            "fitting 2 variables",
        ),
        ("flat --model kernel --l2 1", 3, "column b"),
    ] {
        scratch
            .run(&format!("fit {line}"))
            .exits(status)
            .says(cause);
    }
}
