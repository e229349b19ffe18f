//! `bregman predict`.

use approx::assert_abs_diff_eq;

use crate::support::*;

#[test]
fn a_target_has_the_probabilities_of_the_saved_arrays() {
    let scratch = Scratch::with("m.npz", fixture("boltzmann-v1.npz"));
    let header = "id,tired,low_mood,worried,irritable,exercises,sees_friends,late_coffee";
    scratch.write(
        "t.csv",
        format!("{header}\n007,yes,no,no,no,no,no,yes\n=x,,,,,,,\n"),
    );
    scratch
        .run("predict m.npz t.csv --target poor_sleep -o p.csv")
        .succeeds();
    assert!(
        scratch
            .text("p.csv")
            .starts_with("id,poor_sleep=no,poor_sleep=yes\n007,")
    );
    assert_eq!(scratch.rows("p.csv")[1]["id"], "'=x");
    let (fields, couplings) = (
        scratch.array("m.npz", "fields"),
        scratch.array("m.npz", "couplings"),
    );
    let mass = |state: usize| {
        let on = || (0..8).filter(move |k| state >> k & 1 == 1);
        on().map(|i| fields[i] + on().map(|j| 0.5 * couplings[8 * i + j]).sum::<f64>())
            .sum::<f64>()
            .exp()
    };
    let given = mass(0b1000_0011) / (mass(0b1000_0011) + mass(0b1000_0010));
    let alone = (1..256).step_by(2).map(mass).sum::<f64>() / (0..256).map(mass).sum::<f64>();
    assert_abs_diff_eq!(
        scratch.numbers("p.csv", "poor_sleep=yes")[..],
        [given, alone][..],
        epsilon = 1e-10
    );
}

#[test]
fn every_family_fills_the_gaps_and_keeps_the_rest() {
    let scratch = study();
    let whole = scratch.rows("study.csv");
    for options in [
        "",
        "--model gaussian",
        "--model nonnegative --drop clinic",
        "--model potts --drop age",
        "--model ordinal --drop age",
    ] {
        scratch
            .run(&format!("fit study.csv -o m.npz {options}"))
            .succeeds();
        scratch
            .run("predict m.npz study.csv -o p.csv")
            .succeeds()
            .prints("in 600 rows");
        assert_eq!(
            scratch.text("p.csv").lines().next(),
            scratch.text("study.csv").lines().next()
        );
        for (before, after) in whole.iter().zip(scratch.rows("p.csv")) {
            for (name, cell) in before
                .iter()
                .filter(|(name, _)| *name != "age" || !options.contains("age"))
            {
                match cell.parse::<f64>() {
                    Ok(number) => assert_eq!(after[name].parse(), Ok(number)),
                    Err(_) if cell.is_empty() => assert!(!after[name].is_empty()),
                    Err(_) => assert_eq!(&after[name], cell),
                }
            }
        }
    }
}

#[test]
fn a_gaussian_gives_the_regression() {
    let rows = (0..50).map(|k| format!("{},{}\n", k % 10, 3 * (k % 10) + k / 10));
    let scratch = Scratch::with("t.csv", "x,y\n".to_owned() + &String::from_iter(rows));
    scratch.run("fit t.csv -o m.npz").succeeds();
    scratch.write("new.csv", "y,x\n1000,2\n,NA\n");
    scratch
        .run("predict m.npz new.csv --target y -o p.csv")
        .succeeds();
    assert_abs_diff_eq!(
        scratch.numbers("p.csv", "y")[..],
        [8.0, 15.5][..],
        epsilon = 1e-3
    );
    scratch
        .run("predict m.npz new.csv --target z")
        .refuses("no column \"z\"");
    scratch.run("fit t.csv --model kernel --l2 1 -o k.npz");
    scratch
        .run("predict k.npz new.csv")
        .exits(2)
        .says("needs a network");
}
