//! Figure 1 of Gutmann and Hirayama (2011): the error of three estimators of a Boltzmann machine.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bregman_bench::figure;
use bregman_bench::spins::random_model;
use bregman_bench::statistics::{quantile, slope, squared_error};
use bregman_core::Samples;
use bregman_estimators::{Estimator, NoiseContrastive, SiteLoss};
use bregman_models::{Boltzmann, Normalize, Sample};
use bregman_noise::{Bernoulli, BernoulliMixture};
use clap::Parser;
use plotters::prelude::*;
use rayon::prelude::*;

const SITES: usize = 5;
const ROWS: [usize; 4] = [500, 2000, 8000, 32_000];

type Points = Vec<(f64, f64)>;
type Build = fn(&Samples, u64) -> Result<Estimator<Boltzmann>>;

const CURVES: [(&str, RGBColor, Build); 3] = [
    ("NCE, fair bits", figure::ORANGE, |_, _| {
        Ok(Estimator::new(NoiseContrastive::new(Bernoulli::fair(
            SITES,
        ))))
    }),
    ("NCE, mixture of 4", BLACK, |data, seed| {
        Ok(Estimator::new(NoiseContrastive::new(
            BernoulliMixture::fit(data, 4, seed)?,
        )))
    }),
    ("pseudolikelihood", figure::BLUE, |_, _| {
        Ok(Estimator::new(SiteLoss::Pseudolikelihood))
    }),
];

/// Reproduces Figure 1 as a table and an SVG.
#[derive(Parser)]
struct Arguments {
    /// Random problems for each sample size
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    problems: u64,
    /// Where to write the figure
    #[arg(long, default_value = "figure1.svg")]
    svg: PathBuf,
}

/// The parameters of Eq. 24: biases, couplings for i < j, and c.
fn parameters(model: &Boltzmann, log_normalizer: Option<f64>) -> Result<Vec<f64>> {
    let log_normalizer = log_normalizer.unwrap_or(model.log_normalizer(0)?.value);
    let matrix = model.spin_couplings();
    let couplings = (0..SITES)
        .flat_map(|i| &matrix[i * SITES..][i + 1..SITES])
        .copied();
    let constant = -log_normalizer - model.spin_offset();
    Ok(model
        .spin_biases()
        .into_iter()
        .chain(couplings)
        .chain([constant])
        .collect())
}

/// The squared error on one problem; infinite if the fit finds no estimate.
fn error(build: Build, rows: usize, seed: u64) -> Result<f64> {
    let truth = random_model(SITES, 0.5, 0.5, seed)?;
    let data = truth.sample(rows, seed)?.samples.merged();
    let fit = build(&data, seed)?
        .seed(seed)
        .fit(Boltzmann::zeros(SITES)?, &data)?;
    if !fit.converged() {
        return Ok(f64::INFINITY);
    }
    Ok(squared_error(
        &parameters(fit.model(), fit.log_normalizer())?,
        &parameters(&truth, None)?,
    ))
}

/// log10 of the rows and of the median error at each size, and the fits with no estimate.
fn curve(build: Build, problems: u64) -> Result<(Points, Vec<usize>)> {
    let point = |(size, rows): (u64, usize)| {
        let seeds = (size * problems..(size + 1) * problems).into_par_iter();
        let errors: Vec<f64> = seeds
            .map(|seed| error(build, rows, seed))
            .collect::<Result<_>>()?;
        let failures = errors.iter().filter(|error| error.is_infinite()).count();
        Ok((
            ((rows as f64).log10(), quantile(&errors, 0.5).log10()),
            failures,
        ))
    };
    (0..).zip(ROWS).map(point).collect()
}

fn draw(path: &Path, curves: &[Points]) -> Result<()> {
    let area = figure::canvas(path)?;
    let mut chart = figure::frame(&area).build_cartesian_2d(2.6..4.6, -2.8..-0.5)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(figure::FONT)
        .x_desc("log10 sample size")
        .y_desc("log10 median squared error")
        .draw()?;
    for ((name, colour, _), points) in CURVES.into_iter().zip(curves) {
        let line = LineSeries::new(points.clone(), colour.filled().stroke_width(2)).point_size(3);
        let key = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2));
        chart.draw_series(line)?.label(name).legend(key);
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperRight)
        .label_font(figure::FONT);
    legend.background_style(WHITE).draw()?;
    Ok(area.present()?)
}

fn main() -> Result<()> {
    let Arguments { problems, svg } = Arguments::parse();
    println!("log10 of the median squared error over {problems} problems\n");
    println!(
        "| method | T = {} | slope | no estimate |",
        ROWS.map(|rows| rows.to_string()).join(" | ")
    );
    println!("|{}", " --- |".repeat(ROWS.len() + 3));
    let mut curves = Vec::new();
    for (name, _, build) in CURVES {
        let (points, failures) = curve(build, problems)?;
        let medians: Vec<String> = points
            .iter()
            .map(|(_, median)| format!("{median:.2}"))
            .collect();
        let failures: Vec<String> = failures.iter().map(usize::to_string).collect();
        println!(
            "| {name} | {} | {:.2} | {} |",
            medians.join(" | "),
            slope(&points),
            failures.join(", ")
        );
        curves.push(points);
    }
    draw(&svg, &curves)
}

#[test]
fn errors_fall_in_proportion_to_the_sample_size() {
    for (name, _, build) in CURVES {
        let (points, _) = curve(build, 40).unwrap();
        assert!((slope(&points) + 1.0).abs() < 0.2, "{name}: {points:?}");
        assert!((points[2].1 + 1.99).abs() < 0.25, "{name}: {points:?}");
    }
}
