//! What a sweep found, as numbers, a table and a picture.

use anyhow::{Result, ensure};
use plotters::prelude::*;

use crate::figure;
use crate::statistics::{quantile, slope};

/// One entrant's replicates at one size.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// The error of each, which is infinite if there was no estimate.
    pub errors: Vec<f64>,
    /// The time of each that gave an estimate.
    pub seconds: Vec<f64>,
    /// Why each of the others gave none.
    pub failures: Vec<String>,
}

impl Cell {
    pub(crate) fn record(&mut self, error: f64, seconds: f64) {
        if !error.is_finite() {
            return self.fail(format!("the error is {error}"));
        }
        self.errors.push(error);
        self.seconds.push(seconds);
    }

    pub(crate) fn fail(&mut self, reason: String) {
        self.errors.push(f64::INFINITY);
        self.failures.push(reason);
    }

    /// The median over the replicates. A time is NaN if none gave an estimate.
    pub fn median(&self, measure: Measure) -> f64 {
        match measure {
            Measure::Error => quantile(&self.errors, 0.5),
            Measure::Seconds => quantile(&self.seconds, 0.5),
        }
    }
}

/// What a table or a picture shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// The error of the estimate.
    Error,
    /// The time that it took.
    Seconds,
}

impl Measure {
    fn title(self) -> &'static str {
        match self {
            Self::Error => "log10 median error",
            Self::Seconds => "log10 median seconds",
        }
    }
}

/// The errors and times of every entrant along one axis.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// What was varied.
    pub axis: &'static str,
    /// Its values.
    pub values: Vec<f64>,
    /// Each entrant's name, and its cell at each value.
    pub curves: Vec<(String, Vec<Cell>)>,
}

impl Results {
    /// log10 of each value and of the median there, where that is finite.
    fn points(&self, cells: &[Cell], measure: Measure) -> Vec<(f64, f64)> {
        let point = |(x, cell): (&f64, &Cell)| (x.log10(), cell.median(measure).log10());
        let points = self.values.iter().zip(cells).map(point);
        points.filter(|(_, y)| y.is_finite()).collect()
    }

    /// The slope of each entrant's medians on logarithmic axes; NaN with under two of them.
    pub fn slopes(&self, measure: Measure) -> Vec<f64> {
        let points = self
            .curves
            .iter()
            .map(|(_, cells)| self.points(cells, measure));
        points.map(|points| slope(&points)).collect()
    }

    /// A Markdown table of log10 of the medians, their slopes, and the fits with no estimate.
    pub fn table(&self, measure: Measure) -> String {
        let number = |x: f64| {
            if x.is_nan() {
                "none".into()
            } else {
                format!("{x:.2}")
            }
        };
        let values = Vec::from_iter(self.values.iter().map(f64::to_string)).join(" | ");
        let (title, axis) = (measure.title(), self.axis);
        let mut table = format!("| {title} | {axis} = {values} | slope | no estimate |\n");
        table += &format!("|{}\n", " --- |".repeat(self.values.len() + 3));
        for ((name, cells), slope) in self.curves.iter().zip(self.slopes(measure)) {
            let medians = cells
                .iter()
                .map(|cell| number(cell.median(measure).log10()));
            let failures = cells.iter().map(|cell| cell.failures.len().to_string());
            table += &format!(
                "| {} | {} | {} | {} |\n",
                name.replace('|', "\\|"),
                Vec::from_iter(medians).join(" | "),
                number(slope),
                Vec::from_iter(failures).join(", ")
            );
        }
        table
    }

    /// The text of an SVG of the medians, on logarithmic axes.
    ///
    /// # Errors
    /// If no median is finite.
    pub fn svg(&self, measure: Measure) -> Result<String> {
        let curves = Vec::from_iter(
            self.curves
                .iter()
                .map(|(_, cells)| self.points(cells, measure)),
        );
        let all = curves.concat();
        ensure!(!all.is_empty(), "no entrant has a finite median to draw");
        let span = |of: fn(&(f64, f64)) -> f64| {
            let values = Vec::from_iter(all.iter().map(of));
            quantile(&values, 0.0) - 0.1..quantile(&values, 1.0) + 0.1
        };
        let mut text = String::new();
        {
            let area = SVGBackend::with_string(&mut text, figure::SIZE).into_drawing_area();
            area.fill(&WHITE)?;
            let mut chart =
                figure::frame(&area).build_cartesian_2d(span(|p| p.0), span(|p| p.1))?;
            chart
                .configure_mesh()
                .max_light_lines(0)
                .label_style(figure::FONT)
                .x_desc(format!("log10 {}", self.axis))
                .y_desc(measure.title())
                .draw()?;
            let colours = figure::COLOURS.into_iter().cycle();
            for (((name, _), points), colour) in self.curves.iter().zip(curves).zip(colours) {
                let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3);
                let key =
                    move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2));
                chart.draw_series(line)?.label(name).legend(key);
            }
            let falling = self.slopes(measure).iter().any(|slope| *slope < 0.0);
            let corner = match falling {
                true => SeriesLabelPosition::UpperRight,
                false => SeriesLabelPosition::UpperLeft,
            };
            let mut legend = chart.configure_series_labels();
            legend.position(corner).label_font(figure::FONT);
            legend.background_style(WHITE.mix(0.8)).draw()?;
            area.present()?;
        }
        Ok(text)
    }
}
