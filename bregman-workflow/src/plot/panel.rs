//! A square plot with two axes.

use std::fmt::Write;

use super::canvas::{Canvas, MARGIN, TOP};

pub const SIDE: f64 = 250.0;
/// The room to the left of a panel, for its axis.
const GUTTER: f64 = 68.0;
const GREY: &str = r##"fill="#555""##;

/// A range of values, and the ticks within it.
#[derive(Clone)]
pub struct Axis {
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
    pub fn logarithmic<'a>(shares: impl Iterator<Item = &'a f64>) -> Self {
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

pub struct Panel {
    pub left: f64,
    x: Axis,
    y: Axis,
}

impl Panel {
    pub const TOP: f64 = TOP + 24.0;

    /// Draws the frame of the `index`th panel, with its heading and the names of its axes.
    pub fn new(canvas: &mut Canvas, index: usize, [x, y]: [Axis; 2], labels: [&str; 3]) -> Self {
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

    pub fn point(&self, x: f64, y: f64) -> [f64; 2] {
        [
            self.left + self.x.offset(x),
            Self::TOP + SIDE - self.y.offset(y),
        ]
    }

    /// The size of a page with this many panels.
    pub fn page(panels: usize) -> [f64; 2] {
        [
            2.0 * MARGIN + panels as f64 * (SIDE + GUTTER + 16.0) - 16.0,
            Self::TOP + SIDE + 60.0,
        ]
    }
}
