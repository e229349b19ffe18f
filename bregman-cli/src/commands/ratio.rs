use std::path::{Path, PathBuf};

use anyhow::Result;
use bregman_core::Samples;
use bregman_estimators::{DensityRatio, RatioFit};
use serde_json::{Value, json};

use crate::context::{Context, Outcome, UsageError};
use crate::model::GeneratorName;
use crate::output::{CsvWriter, Sink};
use crate::outputs::{Content, Outputs};
use crate::table::{self, Columns, Dataset, Missing, TableOptions};
use crate::wording::{count, labelled_lines, number};
use bregman_io::Schema;

/// Estimate the ratio of two densities from a sample of each
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  bregman ratio deployed.csv training.csv -o weights.csv
  bregman ratio after.csv before.csv --generator kl")]
pub struct Args {
    /// A numeric table from the density on top; - is standard input
    numerator: PathBuf,
    /// A table from the density below, with the same columns in any order
    denominator: PathBuf,
    /// The rows to give the ratio at [default: the denominator's]
    #[arg(long, value_name = "DATA", requires = "output")]
    at: Option<PathBuf>,
    /// Write the ratio at each row
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,
    /// The loss, and the divergence to report: logistic, exponential, brier, kl, itakura-saito,
    /// squared or power:BETA
    #[arg(long, value_name = "NAME", default_value = "logistic")]
    generator: GeneratorName,
    /// The most kernels; with 0 the log ratio is quadratic
    #[arg(long, value_name = "N", default_value_t = 100)]
    centres: usize,
    /// Use kernels alone, so that the ratio is constant far from the data
    #[arg(long)]
    no_quadratic: bool,
    #[command(flatten)]
    table: crate::flags::Flags<TableOptions>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let inputs = [&args.numerator, &args.denominator];
    if args.no_quadratic && args.centres == 0 {
        return Err(
            UsageError("--no-quadratic with --centres 0 leaves nothing to fit".into()).into(),
        );
    }
    let mut destinations = Outputs::new(inputs.into_iter().chain(&args.at));
    let output = destinations.add("-o", &args.output, Content::Table)?;
    context.assign_streams(&destinations)?;

    let complete = |data: Dataset<f64>| {
        let data = data.complete(args.table.missing, context)?;
        data.into_samples(Samples::real)
    };
    let (variables, numerator) = complete(read(&args.numerator, &args.table, None, context)?)?;
    let denominator = read(&args.denominator, &args.table, Some(&variables), context)?;
    let points = match &args.at {
        Some(path) => Points::read(path, &args.table, &variables, context)?,
        None => Points::new(&denominator)?,
    };
    let (_, denominator) = complete(denominator)?;

    let estimator = (DensityRatio::new().generator(args.generator.generator.clone()))
        .centres(args.centres)
        .quadratic(!args.no_quadratic)
        .seed(context.seed);
    let rows = [numerator.len(), denominator.len()];
    let bytes = estimator.memory(rows[0] + rows[1], numerator.columns())
        + 16.0 * points.samples.len() as f64 * (numerator.columns() + 2) as f64;
    context.memory.check(bytes, "fitting the ratio")?;
    let bar = context.progress("fitting", None);
    let fit = estimator.fit(&numerator, &denominator)?;
    drop(bar);
    for warning in &fit.report().warnings {
        context.warn(warning);
    }
    if !fit.converged() {
        context.warn(format_args!("the ratio is {}", fit.report().stop));
    }
    destinations.write(&output, |sink| {
        points.write(&fit, sink).map_err(crate::context::typed)
    })?;
    destinations.commit()?;
    let columns = variables.names().len();
    context.report(|| text(&fit, rows, columns), || object(&fit, rows, columns))?;
    Ok(Outcome::from_converged(fit.converged()))
}

fn read(
    path: &Path,
    options: &TableOptions,
    variables: Option<&Schema>,
    context: &Context,
) -> Result<Dataset<f64>> {
    let columns = variables.map_or(Columns::all(), Columns::matching);
    Ok(table::read(path, options, columns, context)?.into_real(&context.memory)?)
}

/// Every row of a table, so that the output lines up with it.
struct Points {
    samples: Samples,
    lines: Vec<usize>,
    /// The rows with a missing cell, which get no ratio.
    incomplete: Vec<usize>,
}

impl Points {
    fn new(data: &Dataset<f64>) -> Result<Self> {
        let filled = |&cell: &f64| if cell.is_nan() { 0.0 } else { cell };
        Ok(Self {
            samples: Samples::real(data.columns(), data.values.iter().map(filled).collect())?,
            lines: data.lines(),
            incomplete: data.incomplete_rows(),
        })
    }

    fn read(
        path: &Path,
        options: &TableOptions,
        variables: &Schema,
        context: &Context,
    ) -> Result<Self> {
        let mut options = options.clone();
        if variables.is_named() {
            // Names pick out the variables, so this table need not have the other columns.
            (options.weights, options.drop) = (None, Vec::new());
        }
        let data = read(path, &options, Some(variables), context)?;
        let points = Self::new(&data)?;
        if options.missing == Some(Missing::Error) {
            data.complete(options.missing, context)?;
        } else if !points.incomplete.is_empty() {
            let rows = count(points.incomplete.len(), "row");
            context.notice(format_args!(
                "{}: no ratio for {rows} with missing cells",
                data.source()
            ));
        }
        Ok(points)
    }

    fn write(&self, fit: &RatioFit, sink: &mut Sink) -> Result<()> {
        let mut ratios = fit.ratios(&self.samples)?;
        self.incomplete
            .iter()
            .for_each(|&row| ratios[row] = f64::NAN);
        let mut csv = CsvWriter::of_fit(sink, ["line", "ratio"], fit.converged())?;
        for (&line, &ratio) in self.lines.iter().zip(&ratios) {
            csv.integer(line).number(ratio).end_row()?;
        }
        Ok(())
    }
}

fn text(fit: &RatioFit, [above, below]: [usize; 2], columns: usize) -> String {
    let quadratic = (fit.quadratic_l2()).map(|l2| format!("a quadratic (l2 {})", number(l2)));
    let kernels = (fit.width().zip(fit.kernel_l2()))
        .map(|(width, l2)| format!("kernels of width {} (l2 {})", number(width), number(l2)));
    let log_ratio = match (quadratic, kernels) {
        (Some(quadratic), Some(kernels)) => format!("{quadratic} plus {kernels}"),
        (Some(part), None) | (None, Some(part)) => part,
        (None, None) => "constant".into(),
    };
    let (divergence, error) = (number(fit.divergence()), number(fit.divergence_error()));
    let data = format!(
        "{} over {}, {}",
        count(above, "row"),
        count(below, "row"),
        count(columns, "column")
    );
    let overlap = format!(
        "{:.1}%; weighted by the ratio, the denominator counts as {:.0} rows",
        100.0 * fit.overlap(),
        fit.effective_rows()
    );
    labelled_lines([
        ("data", data),
        (
            "method",
            format!("{}, {}", fit.report().method, fit.report().stop),
        ),
        ("log ratio", format!("{log_ratio}, by cross-validation")),
        (
            "divergence",
            format!("{divergence} (standard error {error})"),
        ),
        ("overlap", overlap),
    ])
}

fn object(fit: &RatioFit, [above, below]: [usize; 2], columns: usize) -> Value {
    let report = fit.report();
    json!({
        "converged": fit.converged(),
        "method": report.method,
        "numerator_rows": above,
        "denominator_rows": below,
        "variables": columns,
        "divergence": fit.divergence(),
        "divergence_error": fit.divergence_error(),
        "overlap": fit.overlap(),
        "effective_rows": fit.effective_rows(),
        "width": fit.width(),
        "kernel_l2": fit.kernel_l2(),
        "quadratic_l2": fit.quadratic_l2(),
        "objective": report.objective,
        "gradient_norm": report.gradient_norm,
        "passes": report.passes,
    })
}
