//! Sparse fits and searches, against one smooth pseudolikelihood fit of the same rows.

use anyhow::Result;
use bregman_bench::relative::Relative;
use bregman_core::Model;
use bregman_estimators::{
    Bootstrap, Error, Estimator, Fit, NodeWise, Rule, Selected, SiteLoss, Tuning,
};
use bregman_models::{Boltzmann, Sample};
use criterion::Criterion;

/// Variables and rows.
const SIZES: [(usize, usize); 3] = [(16, 1000), (60, 3000), (200, 1000)];

/// A ring in which each site attracts its neighbours and repels those five places away.
fn ring(n: usize) -> Result<Boltzmann> {
    let coupling = |at: usize| {
        let apart = (at / n).abs_diff(at % n);
        match apart.min(n - apart) {
            1 => 0.25,
            5 => -0.15,
            _ => 0.0,
        }
    };
    Ok(Boltzmann::from_spins(
        &vec![0.1; n],
        &Vec::from_iter((0..n * n).map(coupling)),
    )?)
}

fn describe(fit: Result<Fit<Boltzmann>, Error>) -> String {
    let summary = |fit: Fit<Boltzmann>| {
        let couplings = &fit.model().parameters()[fit.model().sites()..];
        let edges = couplings
            .iter()
            .filter(|&&coupling| coupling != 0.0)
            .count();
        format!(
            "{} in {} passes, {edges} edges",
            fit.report().stop,
            fit.report().passes
        )
    };
    fit.map_or_else(|error| error.to_string(), summary)
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let (joint, nodewise) = (
        Estimator::new(SiteLoss::Pseudolikelihood),
        NodeWise::new(Rule::And),
    );
    let (ebic, folds) = (Tuning::ebic(0.25), Tuning::cross_validation(5));
    for (n, rows) in SIZES {
        let (data, zeros) = (&ring(n)?.sample(rows, 0)?.samples, Boltzmann::zeros(n)?);
        let (start, l1) = (|| zeros.clone(), 1.5 * (rows as f64).sqrt());
        let mut fits = Relative::new(&mut criterion, &format!("sparse/n={n} rows={rows}"));
        fits.add(
            "joint, l2",
            || joint.clone().l2(1.0).fit(start(), data),
            describe,
        );
        fits.add(
            "joint, l1",
            || joint.clone().l1(l1).fit(start(), data),
            describe,
        );
        fits.add(
            "node-wise, l1",
            || nodewise.clone().l1(l1).fit(start(), data),
            describe,
        );
        for (name, tuning) in [("ebic", &ebic), ("cv", &folds)] {
            let search = || {
                joint
                    .select_l1(start(), data, tuning)
                    .map(Selected::into_fit)
            };
            fits.add(&format!("joint, l1 {name}"), search, describe);
            let search = || nodewise.select_l1(start(), data, tuning);
            fits.add(&format!("node-wise, l1 {name}"), search, describe);
        }
        let resample = || {
            Bootstrap::new(8).run(data, |rows, _| {
                let model = nodewise.select_l1(start(), rows, &ebic)?.into_converged()?;
                Ok::<_, Error>(model.parameters().to_vec())
            })
        };
        fits.add("8 node-wise resamples", resample, |found| {
            found.map_or_else(
                |error| error.to_string(),
                |found| format!("{} failed", found.failed),
            )
        });
        fits.finish();
    }
    criterion.final_summary();
    Ok(())
}
