use anyhow::Result;
use bregman_bench::planted::{Network, UNITS, normal_matrix};
use bregman_core::{Noise, Stream, stream};
use bregman_noise::{Gaussian, GaussianMixture};
use bregman_scores::{Control, Features, Score};
use bregman_tensor::faer::MatRef;
use bregman_tensor::{Matching, PowerIteration};

const DIM: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Inputs {
    Gaussian,
    KnownMixture,
    LearntMixture,
}

pub fn run(seeds: u64) -> Result<()> {
    println!(
        "| y | x and its score | rows | Algorithm 1 | y centred | less its regression | default |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (label, inputs, rows, binary) in [
        (
            "f + 0.05·noise | Gaussian, known",
            Inputs::Gaussian,
            100_000,
            false,
        ),
        (
            "f + 0.05·noise | Gaussian, known",
            Inputs::Gaussian,
            5000,
            false,
        ),
        (
            "f + 0.05·noise | mixture, known",
            Inputs::KnownMixture,
            100_000,
            false,
        ),
        (
            "f + 0.05·noise | mixture, learnt by EM",
            Inputs::LearntMixture,
            100_000,
            false,
        ),
        (
            "Bernoulli(f) | Gaussian, known",
            Inputs::Gaussian,
            1_000_000,
            true,
        ),
    ] {
        let trials = (0..seeds)
            .map(|seed| trial(inputs, rows, binary, seed))
            .collect::<Result<Vec<_>>>()?;
        let [power, centred, linear, default] =
            [0, 1, 2, 3].map(|k| trials.iter().map(|trial| trial[k]).sum::<f64>() / seeds as f64);
        println!("| {label} | {rows} | {power:.3} | {centred:.3} | {linear:.3} | {default:.4} |");
    }
    Ok(())
}

/// The worst |cosine| to the truth of each method.
fn trial(inputs: Inputs, rows: usize, binary: bool, seed: u64) -> Result<[f64; 4]> {
    let rng = &mut stream(seed, "recovery", 0);
    let network = Network::new(DIM, rng);
    let density = match inputs {
        Inputs::Gaussian => Gaussian::independent(vec![0.0; DIM], &[1.0; DIM])?.into(),
        _ => spherical_mixture(rng)?,
    };
    let data = density.sample(rows, seed)?;
    let target = network.target(&data, binary, rng)?;
    let score: &dyn Score = &match inputs {
        Inputs::LearntMixture => GaussianMixture::fit(&data, 3, seed)?,
        _ => density,
    };
    // A method that finds too few directions has missed one entirely.
    let worst = |found: MatRef<'_, f64>| {
        Matching::of_columns(found, network.directions.as_ref()).map_or(0.0, |m| m.worst())
    };
    let fit = |control| {
        Features::new(UNITS)
            .control(control)
            .seed(seed)
            .fit(score, &data, &target)
    };
    let (centred, linear, default) = (
        fit(Control::Mean)?,
        fit(Control::Linear)?,
        Features::new(UNITS).seed(seed).fit_pooled(&data, &target)?,
    );
    let moment = &centred
        .moments
        .as_ref()
        .expect("a dense fit keeps its moments")
        .of_order(3)[0];
    let power = PowerIteration::new(UNITS).seed(seed).clustered(moment)?;
    Ok([
        power.factors()[0].as_ref(),
        centred.directions.vectors(),
        linear.directions.vectors(),
        default.directions.vectors(),
    ]
    .map(worst))
}

fn spherical_mixture(rng: &mut Stream) -> Result<GaussianMixture> {
    let means = normal_matrix(DIM, 3, rng);
    let component = |(mean, deviation): (bregman_tensor::faer::ColRef<'_, f64>, f64)| {
        Gaussian::independent(
            mean.iter().map(|x| 1.5 * x / mean.norm_l2()).collect(),
            &[deviation; DIM],
        )
    };
    let components = means
        .col_iter()
        .zip([0.8, 1.0, 1.2])
        .map(component)
        .collect::<Result<_, _>>()?;
    Ok(GaussianMixture::new(vec![0.5, 0.3, 0.2], components)?)
}
