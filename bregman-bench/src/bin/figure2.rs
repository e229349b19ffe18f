//! Figure 2 of Gutmann and Hirayama (2011): boosting a product of Laplace experts.

use std::f64::consts::SQRT_2;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bregman_bench::figure;
use bregman_bench::statistics::quantile;
use bregman_core::kernel::linalg::{Eigen, multiply, view, view_mut};
use bregman_core::kernel::simd::dot;
use bregman_core::rand::RngExt;
use bregman_core::{Samples, stream};
use bregman_estimators::Boosting;
use bregman_models::{Expert, Experts};
use bregman_noise::Gaussian;
use clap::Parser;
use plotters::prelude::*;
use rand_distr::{Exp1, StandardNormal};
use rayon::prelude::*;

const SOURCES: usize = 4;
const ROWS: usize = 10_000;

/// The name, the experts in all and in a stage, and whether earlier ones are refitted.
type Schedule = (&'static str, usize, usize, bool);

const SCHEDULES: [Schedule; 4] = [
    ("1", 8, 1, false),
    ("2", 8, 2, false),
    ("4", 8, 4, false),
    ("1, refitted", 4, 1, true),
];

/// Reproduces Figure 2 as a table and an SVG.
#[derive(Parser)]
struct Arguments {
    /// Random problems
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    problems: u64,
    /// Where to write the figure
    #[arg(long, default_value = "figure2.svg")]
    svg: PathBuf,
}

/// The product of two row-major matrices, of which `right` is square.
fn product(left: &[f64], right: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; left.len()];
    let (left, right) = (view(left, SOURCES), view(right, SOURCES));
    multiply(view_mut(&mut out, SOURCES), left, right);
    out
}

fn transposed(matrix: &[f64]) -> Vec<f64> {
    let entry = |k: usize| matrix[k % SOURCES * SOURCES + k / SOURCES];
    (0..matrix.len()).map(entry).collect()
}

/// Whitened mixtures of Laplace sources s, and the matrix A for which each row is As.
fn problem(seed: u64) -> Result<(Samples, Vec<f64>)> {
    let mut rng = stream(seed, "figure 2", 0);
    let mixing = Vec::from_iter((0..SOURCES * SOURCES).map(|_| rng.sample(StandardNormal)));
    let laplace = |_| (rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1)) / SQRT_2;
    let sources: Vec<f64> = (0..ROWS * SOURCES).map(laplace).collect();
    let mixed = |by: &[f64]| Samples::real(SOURCES, product(&sources, &transposed(by)));
    let moments = Gaussian::fit(&mixed(&mixing)?)?;
    let eigen = Eigen::new(moments.covariance(), SOURCES).context("no finite covariance")?;
    let entries = eigen.vectors.iter().enumerate();
    let whitening = Vec::from_iter(entries.map(|(k, v)| v / eigen.values[k / SOURCES].sqrt()));
    let whitened = product(&whitening, &mixing);
    Ok((mixed(&whitened)?, whitened))
}

/// The rows of `r` for the sources after `taken` that have the largest sum of magnitudes.
fn assignment(r: &[f64], taken: Vec<usize>) -> (f64, Vec<usize>) {
    let source = taken.len();
    if source == SOURCES {
        return (0.0, taken);
    }
    let free = (0..r.len() / SOURCES).filter(|row| !taken.contains(row));
    let completions = free.map(|row| {
        let (sum, rows) = assignment(r, [&taken[..], &[row]].concat());
        (sum + r[row * SOURCES + source].abs(), rows)
    });
    let best = completions.max_by(|a, b| a.0.total_cmp(&b.0));
    best.unwrap_or_default()
}

/// The distance of R from the nearest signed permutation with rows of zeros, and the norm of the
/// largest row that should be zero.
fn errors(r: &[f64]) -> (f64, f64) {
    let (matched, rows) = assignment(r, Vec::new());
    let squares = dot(r, r) - 2.0 * matched + SOURCES as f64;
    let surplus = r.chunks(SOURCES).enumerate();
    let surplus = surplus.filter(|(row, _)| !rows.contains(row));
    let largest = surplus.map(|(_, b)| dot(b, b)).fold(0.0, f64::max);
    (squares.max(0.0).sqrt(), largest.sqrt())
}

/// The [`errors`] on one problem; infinite if the fit finds no estimate.
fn run((_, experts, step, refit): Schedule, seed: u64) -> Result<(f64, f64)> {
    let (data, mixing) = problem(seed)?;
    let start = Experts::new(Expert::Laplace, SOURCES, &[])?.grown(experts, 0.1, seed)?;
    let boosting = Boosting::new(Gaussian::fit(&data)?).nu(2.0);
    let boosted = boosting
        .step(step)
        .refit(refit)
        .seed(seed)
        .fit(start, &data)?;
    Ok(match boosted.into_fit().into_converged() {
        Ok(model) => errors(&product(&model.filters(), &mixing)),
        Err(_) => (f64::INFINITY, f64::INFINITY),
    })
}

fn results(schedule: Schedule, problems: u64) -> Result<(Vec<f64>, Vec<f64>)> {
    let seeds = (0..problems).into_par_iter();
    seeds.map(|seed| run(schedule, seed)).collect()
}

/// Boxes span the quartiles, and whiskers the 5th to the 95th percentile.
fn draw(path: &Path, errors: &[Vec<f64>]) -> Result<()> {
    let area = figure::canvas(path)?;
    let places = (0..SCHEDULES.len() - 1).into_segmented();
    let mut chart = figure::frame(&area).build_cartesian_2d(places, (0.02..3.0).log_scale())?;
    let name = |place: &SegmentValue<usize>| match place {
        SegmentValue::CenterOf(place) => SCHEDULES[*place].0.to_owned(),
        _ => String::new(),
    };
    chart
        .configure_mesh()
        .disable_x_mesh()
        .light_line_style(BLACK.mix(0.05))
        .label_style(figure::FONT)
        .x_label_formatter(&name)
        .x_desc("experts added at a time")
        .y_desc("error of the filters")
        .draw()?;
    for (place, errors) in errors.iter().enumerate() {
        let level = |level| (SegmentValue::CenterOf(place), quantile(errors, level));
        let [low, lower, median, upper, high] = [0.05, 0.25, 0.5, 0.75, 0.95].map(level);
        chart.draw_series([
            PathElement::new([low, high], figure::BLUE.stroke_width(2)),
            PathElement::new([lower, upper], figure::BLUE.stroke_width(48)),
        ])?;
        let bar = PathElement::new([(-24, 0), (24, 0)], WHITE.stroke_width(2));
        chart.draw_series([EmptyElement::at(median) + bar])?;
    }
    Ok(area.present()?)
}

fn main() -> Result<()> {
    let Arguments { problems, svg } = Arguments::parse();
    println!("The error of the filters over {problems} problems\n");
    println!("| experts at a time | experts | quartiles | largest surplus expert | no estimate |");
    println!("|{}", " --- |".repeat(5));
    let mut all = Vec::new();
    for schedule @ (name, experts, ..) in SCHEDULES {
        let (errors, surplus) = results(schedule, problems)?;
        let quartiles = [0.25, 0.5, 0.75].map(|level| format!("{:.3}", quantile(&errors, level)));
        let (quartiles, surplus) = (quartiles.join(" / "), quantile(&surplus, 0.5));
        let failures = errors.iter().filter(|error| error.is_infinite()).count();
        println!("| {name} | {experts} | {quartiles} | {surplus:.3} | {failures} |");
        all.push(errors);
    }
    draw(&svg, &all)
}

#[test]
fn the_error_ignores_order_and_sign() {
    let r = [
        [0.0, 0.0, -1.0, 0.0],
        [0.3, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
        [0.0, -0.6, 0.0, 0.0],
        [1.0, 0.0, 0.0, 0.0],
    ];
    let (error, surplus) = errors(r.as_flattened());
    assert!((error - 0.5).abs() < 1e-12 && (surplus - 0.3).abs() < 1e-12);
}

#[test]
fn four_at_a_time_recover_the_sources() {
    let (error, surplus) = run(SCHEDULES[2], 0).unwrap();
    assert!(error < 0.08 && surplus < 0.04, "{error} {surplus}");
}
