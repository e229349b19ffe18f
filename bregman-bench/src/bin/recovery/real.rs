//! Each way to choose three directions is scored by cross-validating nearest neighbours on them.

use std::path::Path;

use anyhow::{Context, Result};
use bregman_bench::planted::normal_matrix;
use bregman_core::kernel::linalg::{Cholesky, Eigen, to_vec, view};
use bregman_core::{Folds, Samples, Scaling, stream};
use bregman_noise::{Gaussian, GaussianMixture};
use bregman_scores::{Features, Target};
use bregman_tensor::faer::Mat;
use rayon::prelude::*;

const TABLES: [&str; 3] = ["wine_quality_white.csv", "phoneme.csv", "magic_gamma.csv"];
const RANK: usize = 3;
const NEIGHBOURS: usize = 15;
const FOLDS: usize = 5;

#[derive(Clone, Copy)]
enum Method {
    Random,
    Principal,
    Default,
    Scores { order: usize, components: usize },
    AllColumns,
}

/// Standardised rows, and their target.
struct Part {
    rows: Samples,
    y: Vec<f64>,
}

pub fn run(folder: &Path) -> Result<()> {
    let tables = TABLES
        .iter()
        .map(|name| read(&folder.join(name)).context(*name))
        .collect::<Result<Vec<_>>>()?;
    let scores = |order, components| Method::Scores { order, components };
    println!(
        "| directions | wine, R² | phoneme, accuracy | MAGIC, accuracy |\n| --- | --- | --- | --- |"
    );
    for (label, method) in [
        ("3 random", Method::Random),
        ("3 principal components", Method::Principal),
        ("3 by default", Method::Default),
        ("3 from order 3, Gaussian score", scores(3, 1)),
        ("3 from order 3, mixture of 8", scores(3, 8)),
        ("3 from order 2, Gaussian score", scores(2, 1)),
        ("3 from order 2, mixture of 8", scores(2, 8)),
        ("all the columns", Method::AllColumns),
    ] {
        let cells = tables
            .iter()
            .map(|table| cross_validate(table, method))
            .collect::<Result<Vec<_>>>()?;
        println!("| {label} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The distinct rows of a table with a header and the target last. A repeated row would let
/// nearest neighbours look up a test row's answer.
fn read(path: &Path) -> Result<Samples> {
    let text = std::fs::read_to_string(path)?;
    let (header, body) = text.split_once('\n').context("the file has no rows")?;
    let cells = body
        .lines()
        .flat_map(|line| line.split(','))
        .map(|cell| cell.trim().parse());
    let distinct =
        Samples::real(header.split(',').count(), cells.collect::<Result<_, _>>()?)?.merged();
    let ones = vec![1.0; distinct.len()];
    Ok(distinct.with_weights(ones)?)
}

/// The mean score over the folds, and its standard error.
fn cross_validate(table: &Samples, method: Method) -> Result<String> {
    let mut scores = Vec::new();
    for (fold, (train, test)) in Folds::new(table, FOLDS, 0)?.splits().enumerate() {
        let (mut train, mut test) = (split(&train)?, split(&test)?);
        let scaling = Scaling::centred(&train.rows)?;
        for part in [&mut train, &mut test] {
            part.rows = Samples::real(part.rows.columns(), scaling.standardise(part.rows.rows()))?;
        }
        scores.push(neighbours_score(
            &train,
            &test,
            &directions(&train, method, fold as u64)?,
        )?);
    }
    let (mean, variance) = mean_and_variance(&scores);
    Ok(format!(
        "{mean:.3} ± {:.3}",
        (variance / (scores.len() - 1) as f64).sqrt()
    ))
}

fn split(table: &Samples) -> Result<Part> {
    let (dim, rows) = (table.columns() - 1, || table.rows().real_rows());
    let cells = rows().flat_map(|row| &row[..dim]).copied().collect();
    Ok(Part {
        rows: Samples::real(dim, cells)?,
        y: rows().map(|row| row[dim]).collect(),
    })
}

fn directions(train: &Part, method: Method, seed: u64) -> Result<Mat<f64>> {
    let dim = train.rows.columns();
    Ok(match method {
        Method::Random => normal_matrix(dim, RANK, &mut stream(seed, "random directions", 0)),
        Method::Principal => {
            let eigen = Eigen::new(Gaussian::fit(&train.rows)?.covariance(), dim)
                .context("no eigenvectors")?;
            view(&eigen.vectors[(dim - RANK) * dim..], dim)
                .transpose()
                .to_owned()
        }
        Method::Default => {
            let (features, target) = (Features::new(RANK), Target::real(train.y.clone())?);
            let fit = features.seed(seed).fit_pooled(&train.rows, &target)?;
            fit.directions.vectors().to_owned()
        }
        Method::Scores { order, components } => {
            let (score, target) = (
                GaussianMixture::fit(&train.rows, components, seed)?,
                Target::real(train.y.clone())?,
            );
            let fit =
                Features::new(RANK)
                    .order(order)
                    .seed(seed)
                    .fit(&score, &train.rows, &target)?;
            fit.directions.vectors().to_owned()
        }
        Method::AllColumns => Mat::identity(dim, dim),
    })
}

/// Accuracy for a 0/1 target, and otherwise R². The features are whitened, so only their span counts.
fn neighbours_score(train: &Part, test: &Part, directions: &Mat<f64>) -> Result<f64> {
    let (basis, width) = (directions.qr().compute_thin_Q(), directions.ncols());
    let project = |part: &Part| view(part.rows.rows().reals(), basis.nrows()) * &basis;
    let (known, asked) = (project(train), project(test));
    let scatter = Cholesky::new(&to_vec((known.transpose() * &known).as_ref()), width)
        .context("dependent features")?;
    let whitening = view(&scatter.inverse(), width) * scatter.lower();
    let (known, asked) = (known * &whitening, to_vec((asked * &whitening).as_ref()));
    let predict = |point: &[f64]| {
        let mut distances = vec![0.0; train.y.len()];
        for (j, centre) in point.iter().enumerate() {
            distances
                .iter_mut()
                .zip(known.col_as_slice(j))
                .for_each(|(sum, x)| *sum += (x - centre).powi(2));
        }
        let mut nearest = [(f64::INFINITY, 0.0); NEIGHBOURS];
        for (&distance, &y) in distances.iter().zip(&train.y) {
            if distance < nearest[NEIGHBOURS - 1].0 {
                nearest[NEIGHBOURS - 1] = (distance, y);
                nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        nearest.iter().map(|(_, y)| y).sum::<f64>() / NEIGHBOURS as f64
    };
    let predictions: Vec<f64> = asked.par_chunks(width).map(predict).collect();
    let (errors, rows) = (
        predictions.iter().zip(&test.y).map(|(guess, y)| guess - y),
        test.y.len() as f64,
    );
    Ok(if train.y.iter().all(|&y| y == 0.0 || y == 1.0) {
        errors.filter(|error| error.abs() < 0.5).count() as f64 / rows
    } else {
        1.0 - errors.map(|error| error * error).sum::<f64>() / rows / mean_and_variance(&test.y).1
    })
}

fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (
        mean,
        values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64,
    )
}
