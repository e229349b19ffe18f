//! Estimating the ratio of two densities from a sample of each.

use bregman_core::Samples;
use bregman_estimators::{DensityRatio, RatioFit, Solver};
use bregman_io::input::Input;
use bregman_io::options::Syntax;
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::table::{self, Columns, Dataset, Missing, TableOptions};
use bregman_io::wording::{count, labelled_lines, number, quoted};
use bregman_io::{Run, Schema, options, require};
use serde_json::{Value, json};

use crate::Result;
use crate::pipeline::unless_cancelled;
use crate::report::Summary;
use crate::settings::GeneratorName;

options! {
    /// How to estimate a density ratio.
    pub struct RatioOptions: "Fitting" {
        /// The loss, and the divergence to report: logistic, exponential, brier, kl, itakura-saito,
        /// squared or power:BETA [default: logistic]
        generator: Option<GeneratorName> = Syntax::new("NAME", GeneratorName::parse),
        /// The most kernels; with 0 the log ratio is quadratic [default: 100]
        centres: Option<usize> = Syntax::at_least("N", 0),
        /// Use kernels alone, so that the ratio is constant far from the data
        no_quadratic: bool = Syntax::switch(),
    }
}

/// The labels of each column that has any.
type Labels = Vec<Option<Vec<String>>>;

/// A fitted ratio, and the rows to give it at.
pub struct Ratio {
    fit: RatioFit,
    points: Points,
    /// Those of the numerator and of the denominator.
    rows: [usize; 2],
    schema: Schema,
    labels: Labels,
}

/// Fits the ratio, to be given at the rows of `at` or else at those of the denominator.
pub fn run(
    [numerator, denominator]: [Input; 2],
    at: Option<Input>,
    options: &RatioOptions,
    reading: &TableOptions,
    run: &Run,
) -> Result<Ratio> {
    let centres = options.centres.unwrap_or(100);
    require!(
        !options.no_quadratic || centres > 0,
        no_quadratic " with " centres="0" " leaves nothing to fit"
    );
    let complete = |data: Dataset<f64>| {
        let data = data.complete(reading.missing, run)?;
        data.into_samples(Samples::real)
    };
    let mut labels = Labels::new();
    let (schema, numerator) = complete(read(numerator, reading, None, &mut labels, run)?)?;
    let denominator = read(denominator, reading, Some(&schema), &mut labels, run)?;
    let width = labels
        .iter()
        .map(|own| own.as_ref().map_or(1, Vec::len))
        .sum();
    let categorical = Vec::from_iter((0..labels.len()).filter(|&j| labels[j].is_some()));
    let points = match at {
        Some(input) => Points::read(input, reading, &schema, labels.clone(), run)?,
        None => Points::new(&denominator)?,
    };
    let (_, denominator) = complete(denominator)?;

    let generator = (options.generator.clone()).unwrap_or_else(GeneratorName::logistic);
    let estimator = (DensityRatio::new().generator(generator.generator))
        .centres(centres)
        .quadratic(!options.no_quadratic)
        .categorical(categorical)
        .solver(Solver::new().monitor(run.monitor()))
        .seed(run.seed);
    let rows = [numerator.len(), denominator.len()];
    let bytes = estimator.memory(rows[0] + rows[1], width)
        + 24.0 * points.samples.len() as f64 * (width + 4) as f64;
    run.memory.check(bytes, "fitting the ratio")?;
    let fit = unless_cancelled(
        estimator.fit(&numerator, &denominator).map_err(Into::into),
        run,
    )?;
    (fit.report().warnings.iter()).for_each(|warning| run.warn(warning.to_string()));
    if !fit.converged() {
        run.warn(format!("the ratio is {}", fit.report().stop));
    }
    Ok(Ratio {
        fit,
        points,
        rows,
        schema,
        labels,
    })
}

fn read(
    input: Input,
    options: &TableOptions,
    like: Option<&Schema>,
    labels: &mut Labels,
    run: &Run,
) -> Result<Dataset<f64>> {
    let columns = like.map_or(Columns::all(), Columns::matching);
    Ok(table::read_input(input, options, columns, run)?.into_labelled(labels, &run.memory)?)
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
        input: Input,
        options: &TableOptions,
        schema: &Schema,
        mut labels: Labels,
        run: &Run,
    ) -> Result<Self> {
        let mut options = options.clone();
        if schema.is_named() {
            // Names pick out the variables, so this table need not have the other columns.
            options = options.without_columns();
        }
        let counts = Vec::from_iter(labels.iter().map(|own| own.as_ref().map_or(0, Vec::len)));
        let data = read(input, &options, Some(schema), &mut labels, run)?;
        let mut added = labels.iter().zip(counts);
        if let Some(label) = added.find_map(|(own, count)| own.as_ref()?.get(count)) {
            let (source, label) = (data.source(), quoted(label));
            run.warn(format!(
                "{source}: neither sample has the label {label}, so the ratio there is a guess"
            ));
        }
        let points = Self::new(&data)?;
        if options.missing == Some(Missing::Error) {
            data.complete(options.missing, run)?;
        } else if !points.incomplete.is_empty() {
            let rows = count(points.incomplete.len(), "row");
            run.notice(format!(
                "{}: no ratio for {rows} with missing cells",
                data.source()
            ));
        }
        Ok(points)
    }
}

impl Ratio {
    /// Writes the ratio at each row.
    pub fn write(&self, sink: &mut Sink) -> Result<()> {
        self.write_points(&self.points, sink)
    }

    /// Writes it at the rows of another table.
    pub fn write_at(
        &self,
        (input, reading): (Input, &TableOptions),
        run: &Run,
        sink: &mut Sink,
    ) -> Result<()> {
        self.write_points(
            &Points::read(input, reading, &self.schema, self.labels.clone(), run)?,
            sink,
        )
    }

    fn write_points(&self, points: &Points, sink: &mut Sink) -> Result<()> {
        let mut ratios = self.fit.ratios(&points.samples)?;
        (points.incomplete.iter()).for_each(|&row| ratios[row] = f64::NAN);
        let mut csv = CsvWriter::of_fit(sink, ["line", "ratio"], self.fit.converged())?;
        for (&line, &ratio) in points.lines.iter().zip(&ratios) {
            csv.integer(line).number(ratio).end_row()?;
        }
        Ok(())
    }
}

impl Summary for Ratio {
    fn is_sound(&self) -> bool {
        self.fit.converged()
    }

    fn text(&self) -> String {
        let (fit, [above, below], columns) = (&self.fit, self.rows, self.points.samples.columns());
        let gaussians = match (fit.is_telescoped(), fit.has_gaussians()) {
            (true, _) => Some("a telescope through each sample's Gaussian".into()),
            (false, used) => used.then(|| "that of two Gaussians".into()),
        };
        let quadratic = (fit.quadratic_l2()).map(|l2| format!("a quadratic (l2 {})", number(l2)));
        let kernels = (fit.width().zip(fit.kernel_l2()))
            .map(|(width, l2)| format!("kernels of width {} (l2 {})", number(width), number(l2)));
        let parts: Vec<String> = [gaussians, quadratic, kernels]
            .into_iter()
            .flatten()
            .collect();
        let log_ratio = if parts.is_empty() {
            "constant".into()
        } else {
            parts.join(" plus ")
        };
        let [least, most] = if fit.is_bound() {
            ["at least ", "at most "]
        } else {
            [""; 2]
        };
        let (divergence, error) = (number(fit.divergence()), number(fit.divergence_error()));
        let data = format!(
            "{} over {}, {}",
            count(above, "row"),
            count(below, "row"),
            count(columns, "column")
        );
        let overlap = format!(
            "{most}{:.1}%; weighted by the ratio, the denominator counts as {:.0} rows",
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
                format!("{least}{divergence} (standard error {error})"),
            ),
            ("overlap", overlap),
        ])
    }

    fn object(&self) -> Value {
        let (fit, [above, below], columns) = (&self.fit, self.rows, self.points.samples.columns());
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
            "bound": fit.is_bound(),
            "telescoped": fit.is_telescoped(),
            "effective_rows": fit.effective_rows(),
            "width": fit.width(),
            "kernel_l2": fit.kernel_l2(),
            "quadratic_l2": fit.quadratic_l2(),
            "objective": report.objective,
            "gradient_norm": report.gradient_norm,
            "passes": report.passes,
        })
    }
}
