//! The site-wise and NCE passes against the dense matrix products that they replace.

use anyhow::Result;
use bregman_bench::planted::normal_matrix;
use bregman_bench::relative::Relative;
use bregman_core::kernel::linalg::multiply;
use bregman_core::{Noise, stream};
use bregman_estimators::{Estimator, NoiseContrastive, SiteLoss};
use bregman_models::Boltzmann;
use bregman_noise::Bernoulli;
use criterion::Criterion;
use rayon::prelude::*;

const SITES: usize = 100;
const ROWS: usize = 9216;
const BLOCK: usize = 512;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    // Fair bits are the worst case for sums over the ones.
    let (noise, model) = (Bernoulli::fair(SITES), Boltzmann::zeros(SITES)?);
    let data = noise.sample(ROWS, 0)?;
    let rng = &mut stream(0, "benchmark", 0);
    let (block, square) = (
        normal_matrix(BLOCK, SITES, rng),
        normal_matrix(SITES, SITES, rng),
    );
    let jobs = [
        (
            "site-wise",
            ROWS,
            Estimator::new(SiteLoss::Pseudolikelihood),
        ),
        (
            "NCE",
            11 * ROWS,
            Estimator::new(NoiseContrastive::new(noise)),
        ),
    ];
    for (name, rows, estimator) in jobs {
        let mut group = Relative::new(&mut criterion, &format!("rate of the {name} pass"));
        let products = || {
            (0..2 * rows / BLOCK)
                .into_par_iter()
                .for_each_with(block.clone(), |out, _| {
                    multiply(out.as_mut(), block.as_ref(), square.as_ref());
                });
        };
        group.add("two faer products", products, |()| String::new());
        let mut objective = estimator.objective(&model, &data)?;
        let mut point = vec![0.01; objective.dimension()];
        objective.improve_start(&mut point);
        let mut gradient = point.clone();
        group.add(
            "whole pass",
            || objective.evaluate(&point, &mut gradient),
            |_| String::new(),
        );
        if objective.allow_rough(true).is_some() {
            group.add(
                "in single precision",
                || objective.evaluate(&point, &mut gradient),
                |_| String::new(),
            );
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
