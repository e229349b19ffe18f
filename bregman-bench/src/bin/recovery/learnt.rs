use std::f64::consts::FRAC_PI_2;

use anyhow::Result;
use bregman_bench::planted::{Network, UNITS};
use bregman_core::rand::RngExt;
use bregman_core::{Samples, Stream, stream};
use bregman_estimators::{Denoising, Estimator, ScoreMatching};
use bregman_models::{Expert, Experts, Gaussian};
use bregman_scores::{Features, Score};
use bregman_tensor::Matching;
use rand_distr::{Open01, StandardNormal};

const DIM: usize = 10;
const ROWS: usize = 100_000;
const SIGMA: f64 = 0.1;

type Source = fn(&mut Stream) -> f64;
type Learner = fn(&Samples, u64) -> Result<Box<dyn Score>>;

pub fn run(seeds: u64) -> Result<()> {
    let normal: Source = |rng| rng.sample(StandardNormal);
    // The hyperbolic secant law of unit variance, which is a log-cosh expert.
    let secant: Source = |rng| (FRAC_PI_2 * rng.sample::<f64, _>(Open01)).tan().ln() / FRAC_PI_2;
    let cases: [(&str, Source, Learner); 5] = [
        ("Gaussian | Gaussian, score matching", normal, |rows, _| {
            Ok(Box::new(
                Estimator::new(ScoreMatching::new())
                    .fit(Gaussian::standard(DIM)?, rows)?
                    .into_converged()?,
            ))
        }),
        ("Gaussian | Gaussian, denoising", normal, |rows, seed| {
            let estimator = Estimator::new(Denoising::new(SIGMA)).seed(seed);
            Ok(Box::new(
                estimator
                    .fit(Gaussian::standard(DIM)?, rows)?
                    .into_converged()?,
            ))
        }),
        (
            "heavy-tailed | log-cosh experts, score matching",
            secant,
            |rows, seed| {
                Ok(Box::new(
                    Estimator::new(ScoreMatching::new())
                        .fit(experts(seed)?, rows)?
                        .into_converged()?,
                ))
            },
        ),
        (
            "heavy-tailed | log-cosh experts, denoising",
            secant,
            |rows, seed| {
                let estimator = Estimator::new(Denoising::new(SIGMA)).seed(seed);
                Ok(Box::new(
                    estimator.fit(experts(seed)?, rows)?.into_converged()?,
                ))
            },
        ),
        (
            "heavy-tailed | Gaussian (the wrong model)",
            secant,
            |rows, _| Ok(Box::new(bregman_noise::Gaussian::fit(rows)?)),
        ),
    ];
    println!("| x | score | worst cosine | fits with a warning |\n| --- | --- | --- | --- |");
    for (label, source, learn) in cases {
        let (mut total, mut warned) = (0.0, 0);
        for seed in 0..seeds {
            let rng = &mut stream(seed, "learnt scores", 0);
            let mut draw = || Samples::real(DIM, (0..ROWS * DIM).map(|_| source(rng)).collect());
            let (unlabelled, labelled) = (draw()?, draw()?);
            let network = Network::new(DIM, rng);
            let target = network.target(&labelled, false, rng)?;
            let fit = Features::new(UNITS).order(3).seed(seed).fit(
                &*learn(&unlabelled, seed)?,
                &labelled,
                &target,
            )?;
            total += Matching::of_columns(fit.directions.vectors(), network.directions.as_ref())?
                .worst();
            warned += usize::from(!fit.warnings.is_empty());
        }
        println!(
            "| {label} | {:.3} | {warned} of {seeds} |",
            total / seeds as f64
        );
    }
    Ok(())
}

fn experts(seed: u64) -> Result<Experts> {
    Ok(Experts::random(Expert::LogCosh, DIM, DIM, seed)?)
}
