//! The penalty that `auto_l2` chooses on real binary tables, against the best of a fine grid.

use std::fs;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use bregman_core::{Model, Samples};
use bregman_estimators::{Estimator, SiteLoss, Solver};
use bregman_models::Boltzmann;
use clap::Parser;
use flate2::read::GzDecoder;

/// The ratio of one penalty of the fine grid to the next.
const GRID: f64 = 1.25;

/// Measures the held-out pseudolikelihood and the cost of the default penalty
///
/// NAME_train.csv is tested on NAME_test.csv. Of any other 0/1 table, the first rows are tested on
/// the rest, and the whole table on every fourth row. Incomplete rows are dropped.
#[derive(Parser)]
struct Options {
    /// A folder of .csv or .csv.gz tables
    data: PathBuf,
    /// Only the tables whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// Seeds of the folds. The worst is reported
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    /// Leave out tables with more columns than this
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    most_columns: usize,
}

type Table = Vec<Vec<u8>>;

fn main() -> Result<()> {
    let options = Options::parse();
    // On one thread the time is that of the work, however the work is shared out.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread().build_global()?;
    let entries = fs::read_dir(&options.data).context("cannot list the data folder")?;
    let mut names = Vec::new();
    for entry in entries {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.contains(".csv") && !name.contains("_test"));
    names.retain(|name| name.contains(&options.only));
    names.sort();
    println!("| table | rows | best | chosen | excess | excess at 1 | passes | time |");
    println!("{}|", "| --- ".repeat(8));
    for name in names {
        let table = read(&options.data.join(&name))?;
        if table.is_empty() || table[0].len() > options.most_columns {
            continue;
        }
        let test = (name.contains("_train"))
            .then(|| read(&options.data.join(name.replace("_train", "_test"))))
            .transpose()?;
        for rows in [100, 300, 1000] {
            if rows + 50 <= table.len() {
                let (train, rest) = table.split_at(rows);
                measure(&name, train, test.as_deref().unwrap_or(rest), &options)?;
            }
        }
        let part = |held_out: bool| -> Table {
            let rows = table.iter().zip(0..);
            let kept = rows.filter(|(_, at)| (at % 4 == 3) == held_out);
            kept.map(|(row, _)| row.clone()).collect()
        };
        match &test {
            Some(test) => measure(&name, &table, test, &options)?,
            None => measure(&name, &part(false), &part(true), &options)?,
        }
    }
    Ok(())
}

/// The complete rows of a 0/1 table, or none if it is of another kind.
fn read(path: &Path) -> Result<Table> {
    let file = fs::File::open(path).with_context(|| path.display().to_string())?;
    let text = match path.extension().is_some_and(|ending| ending == "gz") {
        true => read_to_string(GzDecoder::new(file))?,
        false => read_to_string(file)?,
    };
    let mut table = Table::new();
    for (at, line) in text.lines().enumerate() {
        let cells = || line.split(',');
        if cells().all(|cell| matches!(cell, "0" | "1")) {
            table.push(cells().map(|cell| u8::from(cell == "1")).collect());
        } else if at > 0 && !cells().all(|cell| matches!(cell, "0" | "1" | "" | "NA")) {
            return Ok(Table::new());
        }
    }
    Ok(table)
}

/// Adds the time of `work` to `total`. Brief work is repeated, and its best time counts.
fn timed<T>(total: &mut f64, work: impl Fn() -> T) -> T {
    let (began, mut least) = (Instant::now(), f64::INFINITY);
    loop {
        let clock = Instant::now();
        let result = work();
        least = least.min(clock.elapsed().as_secs_f64());
        if began.elapsed().as_secs_f64() > 0.1 {
            *total += least;
            return result;
        }
    }
}

/// Prints one line: the worst excess of the held-out loss over the best, and the mean costs as
/// multiples of one fit at the chosen penalty.
fn measure(name: &str, train: &[Vec<u8>], test: &[Vec<u8>], options: &Options) -> Result<()> {
    let columns = train[0].len();
    let train = Samples::binary(columns, train.concat())?;
    let test = Samples::binary(columns, test.concat())?;
    let start = Boltzmann::zeros(columns)?;
    let estimator = Estimator::new(SiteLoss::Pseudolikelihood);
    let mut held_out = estimator.objective(&start, &test)?;
    let mut gradient = start.parameters().to_vec();
    let mut loss = |model: &Boltzmann| held_out.evaluate(model.parameters(), &mut gradient);

    let (mut worst, mut passes, mut seconds) = ((0.0, 0.0), [0.0; 2], [0.0; 2]);
    for seed in 0..options.seeds {
        let seeded = estimator.clone().seed(seed);
        let chosen = timed(&mut seconds[0], || seeded.auto_l2(start.clone(), &train))?;
        let stated = estimator.clone().l2(chosen.penalty());
        let plain = timed(&mut seconds[1], || stated.fit(start.clone(), &train))?;
        passes[0] += chosen.fit().report().passes as f64;
        passes[1] += plain.report().passes as f64;
        let found = (loss(&plain.into_converged()?), chosen.penalty());
        worst = if found > worst { found } else { worst };
    }

    let estimator = estimator.solver(Solver::new().tolerance(1e-4));
    let mut model = start;
    let mut loss_at = |penalty: f64| -> Result<f64> {
        let fit = estimator.clone().l2(penalty).fit(model.clone(), &train)?;
        model = fit.into_converged()?;
        Ok(loss(&model))
    };
    // The loss has one minimum along the grid, so the walk ends where it rises.
    let mut best = worst;
    for ratio in [GRID, GRID.recip()] {
        while (1e-3..1e6).contains(&best.1) {
            let next = (loss_at(best.1 * ratio)?, best.1 * ratio);
            if next.0 >= best.0 {
                break;
            }
            best = next;
        }
    }
    let excess = |loss: f64| 100.0 * (loss / best.0 - 1.0);
    println!(
        "| {name} | {} × {columns} | {:.2} | {} | {:.2}% | {:.1}% | {:.1} | {:.1} |",
        train.len(),
        best.1,
        worst.1,
        excess(worst.0),
        excess(loss_at(1.0)?).max(0.0),
        passes[0] / passes[1],
        seconds[0] / seconds[1],
    );
    Ok(())
}
