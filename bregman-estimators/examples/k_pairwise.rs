//! The K-pairwise model of 50 neurons (Tkačik and others, 2014): an Ising model, plus a potential on
//! the number K that fire together. It is drawn from, fitted, drawn from again, and checked.

use std::time::Instant;

use bregman_core::{Domain, Layout, Model, Samples};
use bregman_estimators::{Estimator, FitCheck, SiteLoss};
use bregman_models::{Boltzmann, DiscreteFamily, Gibbs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
const CELLS: usize = 50;
const PAIRWISE: usize = CELLS + CELLS * (CELLS - 1) / 2;

/// The features are each xᵢ, each xᵢxⱼ for i < j, and whether K > k for each k.
fn k_pairwise() -> Result<DiscreteFamily> {
    let pair = |i: usize, j: usize| CELLS + i * (2 * CELLS - i - 1) / 2 + j - i - 1;
    let model = DiscreteFamily::local(
        Domain::Binary(CELLS),
        PAIRWISE + CELLS,
        move |x, i, _, out| {
            let mut firing = 0;
            for j in (0..CELLS).filter(|&j| x[j] == 1) {
                out.add(pair(i.min(j), i.max(j)), 1.0);
                firing += 1;
            }
            out.add(i, 1.0).add(PAIRWISE + firing, 1.0);
        },
    )?;
    let ising = Layout::new()
        .fields(vec![1; CELLS])
        .couplings(vec![1; CELLS]);
    Ok(model.with_layout(ising.weights(CELLS))?)
}

/// The least time of a pass of pseudolikelihood, in seconds.
fn pass<M: bregman_core::Discrete + Clone + 'static>(model: &M, data: &Samples) -> Result<f64> {
    let mut objective = Estimator::new(SiteLoss::Pseudolikelihood).objective(model, data)?;
    let mut gradient = model.parameters().to_vec();
    let time = |_| {
        let start = Instant::now();
        objective.evaluate(model.parameters(), &mut gradient);
        start.elapsed().as_secs_f64()
    };
    Ok((0..20).map(time).fold(f64::INFINITY, f64::min))
}

fn main() -> Result<()> {
    // Rare spikes, weak couplings, and more silence than those alone would give.
    let mut truth = k_pairwise()?;
    for (k, parameter) in truth.parameters_mut().iter_mut().enumerate() {
        *parameter = match k {
            0..CELLS => -2.5,
            CELLS..PAIRWISE => 0.3 * ((k * k) as f64).sin(),
            _ => -2.0 * f64::from(k == PAIRWISE),
        };
    }
    let gibbs = Gibbs::new().chains(32).burn_in(200).thinning(2);
    let data = gibbs.sample(&truth, 10_000, 0)?.samples;

    let fit = Estimator::new(SiteLoss::Pseudolikelihood)
        .l2(5.0)
        .fit(k_pairwise()?, &data)?;
    println!("{fit}");
    let model = fit.into_converged()?;
    let draws = gibbs.sample(&model, 10_000, 1)?;
    let check = FitCheck::new(&data, &draws.samples, 0)?;
    let silence = [&check.data, &check.model].map(|profile| profile.row_sums[0]);
    println!("silent rows, in the data and the model: {silence:.3?}");
    assert!(draws.is_reliable() && check.mismatch.is_none());
    assert!(check.mean_error < 0.02 && (silence[0] - silence[1]).abs() < 0.02);

    let ratio = pass(&model, &data)? / pass(&Boltzmann::zeros(CELLS)?, &data)?;
    println!("a pass takes {ratio:.1} times that of the built-in Ising model");
    Ok(())
}

#[test]
fn the_fit_reproduces_its_data() {
    main().unwrap();
}
