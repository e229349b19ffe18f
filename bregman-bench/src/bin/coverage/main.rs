//! How often tests of edges find a false one, and how often intervals hold the true weight.
//!
//! It fails if some cell has a false Holm edge in over 7% of its tables, if intervals of true
//! edges cover under 92%, or if errors at 2000 rows are over 10% from the asymptotic ones.

mod methods;
mod tables;

use anyhow::{Result, ensure};
use bregman_core::kernel::pairs;
use bregman_estimators::{Adjustment, EdgeTests};
use clap::Parser;
use rayon::prelude::*;

use methods::Method;
use tables::{Kind, Shape};

/// Measures the false discoveries, coverage and power of the tests of edges
#[derive(Parser)]
struct Options {
    /// Tables of independent columns in each cell
    #[arg(long, default_value_t = 500)]
    tables: usize,
    /// The kinds of column, instead of the whole grid
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// The rows of each size of table, with --kinds
    #[arg(long, value_delimiter = ',', default_value = "200")]
    rows: Vec<usize>,
    /// The columns, with --kinds
    #[arg(long, default_value_t = 10)]
    columns: usize,
    /// The methods, with --kinds
    #[arg(long, value_delimiter = ',', default_value = "default")]
    methods: Vec<Method>,
    /// Give the rows log-normal sampling weights, with --kinds
    #[arg(long)]
    weighted: bool,
    /// Draw the rows in this many clusters, with --kinds
    #[arg(long)]
    clusters: Option<usize>,
    /// The chance that a cell is missing, with --kinds
    #[arg(long, default_value_t = 0.0)]
    missing: f64,
}

fn plain(kind: Kind, rows: usize, columns: usize) -> Shape {
    Shape {
        kind,
        rows,
        columns,
        weighted: false,
        clusters: None,
        missing: 0.0,
    }
}

fn grid() -> Vec<(Shape, Method)> {
    use Kind::*;
    let mut shapes = Vec::new();
    for kind in [Normal, LogNormal, FloorHeavy, Fair, Rare] {
        let sizes = [(30, 5), (50, 20), (100, 40), (500, 10), (2000, 10)];
        shapes.extend(sizes.map(|(rows, columns)| plain(kind, rows, columns)));
    }
    shapes.extend([(100, 5), (2000, 10)].map(|(rows, columns)| plain(Truncated, rows, columns)));
    for shape in [plain(Normal, 400, 10), plain(Fair, 400, 10)] {
        for (weighted, clusters) in [(true, None), (false, Some(8)), (true, Some(40))] {
            shapes.push(Shape {
                weighted,
                clusters,
                ..shape
            });
        }
    }
    for kind in [Normal, LogNormal, Fair, Rare] {
        let sizes = [(60, 10), (1000, 8)].map(|(rows, columns)| plain(kind, rows, columns));
        shapes.extend(sizes.map(|shape| Shape {
            missing: 0.1,
            ..shape
        }));
    }
    let mut cells: Vec<_> = shapes.iter().map(|&s| (s, Method::Default)).collect();
    let shared = [Method::Perturbation, Method::Nce, Method::DensityMatching];
    let binary = [Method::RatioMatching, Method::ProbabilityFlow];
    cells.extend((binary.iter().chain(&shared)).map(|&m| (plain(Uncommon, 200, 10), m)));
    cells.extend(([Method::Denoising].iter().chain(&shared)).map(|&m| (plain(Normal, 100, 8), m)));
    cells
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut cells = Vec::new();
    for &kind in &options.kinds {
        for &rows in &options.rows {
            let shape = Shape {
                weighted: options.weighted,
                clusters: options.clusters,
                missing: options.missing,
                ..plain(kind, rows, options.columns)
            };
            cells.extend(options.methods.iter().map(|&method| (shape, method)));
        }
    }
    println!(
        "{:52}{:>8}{:>8}{:>8}{:>10}{:>8}{:>8}",
        "cell", "tested", "false", "error", "coverage", "power", "false"
    );
    let mut within = true;
    for (shape, method) in if cells.is_empty() { grid() } else { cells } {
        within &= measure(shape, method, options.tables)?;
    }
    ensure!(within, "some cell misses its target");
    Ok(())
}

/// The tests of those tables that could be fitted.
fn simulate(shape: Shape, method: Method, linked: bool, tables: usize) -> Result<Vec<EdgeTests>> {
    let test = |seed: u64| {
        let data = shape.draw(linked, seed)?;
        let with_gaps = (shape.missing > 0.0).then(|| shape.hide(&data, seed));
        Ok(method
            .test(&data, with_gaps.transpose()?.as_ref(), seed)
            .ok())
    };
    let found: Result<Vec<_>> = (0..tables as u64).into_par_iter().map(test).collect();
    Ok(found?.into_iter().flatten().collect())
}

/// Prints one cell's row, and says whether it meets the targets.
///
/// Of independent columns it gives the share of edges that were tested, of tables with a Holm
/// edge, and the median error over the asymptotic one. Of linked columns it gives the share of the
/// true edges' intervals that cover, of true edges with p < 0.05, and of tables with a false edge.
fn measure(shape: Shape, method: Method, tables: usize) -> Result<bool> {
    let Shape {
        kind,
        rows,
        columns,
        ..
    } = shape;
    let links: Vec<bool> = pairs::all(columns).map(|(i, j)| kind.links(i, j)).collect();
    let true_edges = links.iter().filter(|&&link| link).count();
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
    let false_share = |found: &[EdgeTests], linked: bool| {
        let has_false = |tests: &&EdgeTests| {
            let mut edges = tests.adjusted(Adjustment::Holm).into_iter().zip(&links);
            edges.any(|(p, &link)| p < 0.05 && !(link && linked))
        };
        percent(found.iter().filter(has_false).count(), found.len())
    };

    let null = simulate(shape, method, false, tables)?;
    let edges = null.iter().flat_map(|tests| &tests.edges);
    let mut errors: Vec<f64> = edges.map(|edge| edge.standard_error).collect();
    errors.retain(|error| !error.is_nan());
    errors.sort_by(f64::total_cmp);
    let is_plain = !shape.weighted && shape.clusters.is_none();
    let asymptotic = kind.null_error().filter(|_| is_plain);
    let ratio = (errors.get(errors.len() / 2).zip(asymptotic)).map_or(f64::NAN, |(error, of)| {
        error * (rows as f64).sqrt() * (1.0 - shape.missing) / of
    });

    let linked_tables = (4 * tables / true_edges.max(1)).min(tables);
    let (linked, truth) = (simulate(shape, method, true, linked_tables)?, kind.weight());
    let (mut tested, mut covered, mut found) = (0, 0, 0);
    let edges = linked
        .iter()
        .flat_map(|tests| tests.edges.iter().zip(&links));
    for (edge, _) in edges.filter(|(edge, link)| **link && !edge.standard_error.is_nan()) {
        let (lower, upper) = edge.interval(0.95)?;
        tested += 1;
        covered += usize::from((lower..=upper).contains(&truth));
        found += usize::from(edge.p_value() < 0.05);
    }

    let mut name = format!("{kind:?}, {rows} × {columns}, {method:?}");
    name.extend(shape.weighted.then_some(", weighted"));
    name.extend(shape.clusters.map(|count| format!(", {count} clusters")));
    name.extend((shape.missing > 0.0).then(|| format!(", {} missing", shape.missing)));
    let (false_edges, coverage) = (false_share(&null, false), percent(covered, tested));
    println!(
        "{name:52}{:7.0}%{false_edges:7.1}%{ratio:8.2}{coverage:9.1}%{:7.0}%{:7.1}%",
        percent(errors.len(), tables * links.len()),
        percent(found, linked_tables * true_edges),
        false_share(&linked, true),
    );
    Ok(!(false_edges > 7.0 || coverage < 92.0 || (rows >= 2000 && (ratio - 1.0).abs() > 0.1)))
}
