//! The four site-wise losses on protein families, by the precision of their contacts and by time.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use bregman_estimators::{Estimator, SiteLoss};
use bregman_io::Run;
use bregman_io::alignment::{Alignment, AlignmentOptions, GAP};
use bregman_io::input::Input;
use bregman_io::table::{self, Columns, TableOptions};
use bregman_models::Potts;
use clap::Parser;

/// A contact is a pair at least this many columns apart, and nearer than this many ångström.
const SEPARATION: f64 = 6.0;
const DISTANCE: f64 = 8.0;

/// Prints a Markdown table of each loss's contact precision, passes and time.
#[derive(Parser)]
struct Arguments {
    /// A folder with NAME.fasta and NAME_distances.csv (i,j,distance, with columns from 1)
    data: PathBuf,
    /// The names of the families
    #[arg(default_values = ["1atzA", "PF00014"])]
    families: Vec<String>,
    /// The penalty on couplings, for each other site
    #[arg(long, default_value_t = 0.2)]
    l2: f64,
}

/// The place in an L×L matrix of each pair that is far enough apart, and whether it is a contact.
fn pairs(path: &Path, sites: usize, run: &Run) -> Result<Vec<(usize, bool)>> {
    let table = table::read(path, &TableOptions::default(), Columns::all(), run)?;
    let data = table.into_real(&run.memory)?;
    let (rows, columns) = (data.values.as_chunks::<3>().0, 1.0..=sites as f64);
    ensure!(
        data.columns() == 3
            && rows
                .iter()
                .all(|[i, j, _]| columns.contains(i) && columns.contains(j)),
        "{} does not list i, j and a distance for {sites} columns",
        path.display()
    );
    let distant = rows.iter().filter(|[i, j, _]| j - i >= SEPARATION);
    let locate = |&[i, j, distance]: &[f64; 3]| {
        (
            (i as usize - 1) * sites + j as usize - 1,
            distance < DISTANCE,
        )
    };
    Ok(distant.map(locate).collect())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let run = Run::default();
    // The losses are compared on the families as they were published.
    let options = AlignmentOptions {
        min_coverage: Some(0.0),
        max_gaps: Some(1.0),
        ..AlignmentOptions::default()
    };
    let reading = TableOptions {
        missing: Some(table::Missing::Drop),
        ..TableOptions::default()
    };
    println!("| family | loss | top L/2 | top L | passes | seconds |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for family in &arguments.families {
        let input = Input::open(&arguments.data.join(format!("{family}.fasta")))?;
        let mut alignment = Alignment::read(input, &options, &reading, &run)?;
        alignment.weigh(&options, &run, |rows, identity| {
            bregman_models::sequence_weights(rows, identity)
                .map_err(|error| bregman_io::bad_input!("{error}"))
        })?;
        let (data, sites) = (&alignment.samples, alignment.samples.columns());
        let distances = arguments.data.join(format!("{family}_distances.csv"));
        let mut pairs = pairs(&distances, sites, &run)?;
        for loss in [
            SiteLoss::Pseudolikelihood,
            SiteLoss::RatioMatching,
            SiteLoss::ProbabilityFlow,
            SiteLoss::Screening,
        ] {
            let started = Instant::now();
            let estimator = Estimator::new(loss)
                .l2(arguments.l2 * (sites - 1) as f64)
                .field_l2(0.01);
            let fit = estimator.fit(Potts::zeros(&data.domain().levels())?, data)?;
            let seconds = started.elapsed().as_secs_f64();
            ensure!(fit.converged(), "{family}: {fit}");
            let scores = fit.model().coupling_scores(Some(GAP)).corrected;
            pairs.sort_by(|a, b| scores[b.0].total_cmp(&scores[a.0]));
            let [half, all] = [sites / 2, sites].map(|top| {
                pairs.iter().take(top).filter(|pair| pair.1).count() as f64 / top as f64
            });
            let (method, passes) = (&fit.report().method, fit.report().passes);
            println!("| {family} | {method} | {half:.2} | {all:.2} | {passes} | {seconds:.2} |");
        }
    }
    Ok(())
}
