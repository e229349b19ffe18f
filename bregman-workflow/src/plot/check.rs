//! A model beside its data: two scatter plots, and the distributions of the row sums.

use std::collections::BTreeSet;
use std::fmt::Write;

use bregman_estimators::FitCheck;

use super::canvas::{Canvas, MARGIN, NEGATIVE, POSITIVE, TOP, rounded};

pub(super) const SIDE: f64 = 250.0;
/// The room to the left of a panel, for its axis.
const GUTTER: f64 = 68.0;
const GREY: &str = r##"fill="#555""##;

/// A range of values, and the ticks within it.
#[derive(Clone)]
pub(super) struct Axis {
    ends: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let widen = |[low, high]: [f64; 2], x: f64| [low.min(x), high.max(x)];
        let [low, high] = values.fold([0.0; 2], widen);
        let width = if high > low { high - low } else { 1.0 };
        let decade = 10f64.powf((width / 5.0).log10().floor());
        let steps = [1.0, 2.0, 5.0, 10.0].map(|multiple| multiple * decade);
        let step = steps
            .into_iter()
            .find(|step| width / step <= 5.0)
            .unwrap_or(width);
        let ends = [low - 0.04 * width, low + 1.04 * width];
        let digits = (-step.log10().floor()).max(0.0) as usize;
        let tick = |k: i64| {
            let value = k as f64 * step;
            (value, format!("{value:.digits$}").replace('-', "−"))
        };
        let ticks = (ends[0] / step).ceil() as i64..=(ends[1] / step).floor() as i64;
        Self {
            ends,
            ticks: ticks.map(tick).collect(),
        }
    }

    /// Of the logarithms of shares, down to the least that is not zero.
    fn logarithmic<'a>(shares: impl Iterator<Item = &'a f64>) -> Self {
        let least = shares
            .filter(|share| **share > 0.0)
            .fold(0.1, |least: f64, &x| least.min(x));
        let lowest = least.log10().floor().max(-6.0) as i32;
        let tick = |power: i32| {
            let digits = power.unsigned_abs() as usize;
            (f64::from(power), format!("{:.digits$}", 10f64.powi(power)))
        };
        Self {
            ends: [f64::from(lowest) - 0.15, 0.15],
            ticks: (lowest..=0).map(tick).collect(),
        }
    }

    pub fn offset(&self, value: f64) -> f64 {
        SIDE * ((value - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }
}

struct Panel {
    left: f64,
    x: Axis,
    y: Axis,
}

impl Panel {
    const TOP: f64 = TOP + 24.0;

    /// Draws the frame of the `index`th panel, with its heading and the names of its axes.
    fn new(canvas: &mut Canvas, index: usize, [x, y]: [Axis; 2], labels: [&str; 3]) -> Self {
        let left = MARGIN + GUTTER + index as f64 * (SIDE + GUTTER + 16.0);
        let (top, bottom, right) = (Self::TOP, Self::TOP + SIDE, left + SIDE);
        let mut grid = String::new();
        for (value, label) in &x.ticks {
            let at = left + x.offset(*value);
            let _ = write!(grid, "M{at:.1} {top}V{bottom}");
            canvas.text(
                [at, bottom + 12.0],
                10.0,
                &format!(r#"{GREY} text-anchor="middle""#),
                label,
            );
        }
        for (value, label) in &y.ticks {
            let at = bottom - y.offset(*value);
            let _ = write!(grid, "M{left} {at:.1}H{right}");
            canvas.text(
                [left - 5.0, at],
                10.0,
                &format!(r#"{GREY} text-anchor="end""#),
                label,
            );
        }
        canvas.element(format_args!(
            r##"<path d="{grid}" stroke="#e8e8e8" fill="none"/>
<rect x="{left}" y="{top}" width="{SIDE}" height="{SIDE}" stroke="#999" fill="none"/>"##
        ));
        canvas.text([left, top - 14.0], 13.0, r#"font-weight="bold""#, labels[0]);
        canvas.text(
            [left + SIDE / 2.0, bottom + 32.0],
            12.0,
            r#"text-anchor="middle""#,
            labels[1],
        );
        let [across, down] = [left - GUTTER + 8.0, top + SIDE / 2.0];
        let turned = format!(r#"text-anchor="middle" transform="rotate(-90 {across} {down})""#);
        canvas.text([across, down], 12.0, &turned, labels[2]);
        Self { left, x, y }
    }

    fn point(&self, x: f64, y: f64) -> [f64; 2] {
        [
            self.left + self.x.offset(x),
            Self::TOP + SIDE - self.y.offset(y),
        ]
    }
}

fn scatter(canvas: &mut Canvas, index: usize, heading: &str, [data, model]: [&[f64]; 2]) {
    let axis = Axis::linear(data.iter().chain(model).copied());
    let panel = Panel::new(
        canvas,
        index,
        [axis.clone(), axis],
        [heading, "data", "model"],
    );
    canvas.element(format_args!(
        r##"<path d="M{} {}l{SIDE} -{SIDE}" stroke="#777" stroke-dasharray="4 3"/>"##,
        panel.left,
        Panel::TOP + SIDE
    ));
    // Millions of points may fall on a few thousand pixels.
    let pixel = |(&x, &y): (&f64, &f64)| panel.point(x, y).map(|at| at.round() as i32);
    let pixels: BTreeSet<[i32; 2]> = data.iter().zip(model).map(pixel).collect();
    let radius = if data.len() > 300 { 1.3 } else { 2.6 };
    canvas.element(format_args!(r#"<g fill="{POSITIVE}" fill-opacity="0.6">"#));
    for [x, y] in pixels {
        canvas.element(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}"/>"#));
    }
    canvas.element("</g>");
}

fn row_sums(canvas: &mut Canvas, check: &FitCheck) {
    let (data, model) = (&check.data.row_sums, &check.model.row_sums);
    let axes = [
        Axis::linear(check.sums.iter().copied()),
        Axis::logarithmic(data.iter().chain(model)),
    ];
    let panel = Panel::new(canvas, 2, axes, ["Row sums", "sum", "share of the rows"]);
    let point =
        |(&sum, &share): (&f64, &f64)| (share > 0.0).then(|| panel.point(sum, share.log10()));
    let (mut line, mut pen) = (String::new(), 'M');
    for point in check.sums.iter().zip(model).map(point) {
        if let Some([x, y]) = point {
            // The empty stroke leaves a dot where a point has no neighbours.
            let _ = write!(line, "{pen}{x:.1} {y:.1}h0.01");
        }
        pen = if point.is_some() { 'L' } else { 'M' };
    }
    let [right, top] = [panel.left + SIDE, Panel::TOP - 14.0];
    canvas.element(format_args!(
        r#"<path d="{line}M{} {top}h16" stroke="{POSITIVE}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round" fill="none"/>"#,
        right - 56.0
    ));
    let dots = check.sums.iter().zip(data).filter_map(point);
    for [x, y] in dots.chain([[right - 102.0, top]]) {
        canvas.element(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.4" fill="{NEGATIVE}"/>"#
        ));
    }
    canvas.text([right - 95.0, top], 12.0, "", "data");
    canvas.text([right - 35.0, top], 12.0, "", "model");
}

/// The picture, under a line that gives the `verdict`.
pub fn draw(check: &FitCheck, verdict: &str) -> String {
    let (mut canvas, data, model) = (Canvas::default(), &check.data, &check.model);
    let means = format!("Means, off by at most {}", rounded(check.mean_error));
    scatter(&mut canvas, 0, &means, [&data.means, &model.means]);
    let r = check
        .correlation_r
        .map(|r| format!(", r = {r:.3}").replace('-', "−"));
    let covariances = format!("Covariances{}", r.unwrap_or_default());
    scatter(
        &mut canvas,
        1,
        &covariances,
        [&data.covariances, &model.covariances],
    );
    row_sums(&mut canvas, check);
    let size = [
        2.0 * MARGIN + 3.0 * (SIDE + GUTTER) + 32.0,
        Panel::TOP + SIDE + 60.0,
    ];
    canvas.finish(size, "The model beside the data", verdict)
}
