//! The factors of a tensor, and a target over its features.

use std::fmt::Write;

use bregman_io::wording::number;

use super::canvas::{Canvas, Colour, MARGIN, shortened, text_width};
use super::groups::hue;
use super::panel::{Axis, Panel, SIDE};

/// The most keys in a legend, which have a colour each.
const KEYS: usize = 16;
/// A curve with fewer points shows each one.
const MARKED: usize = 20;
/// The most points of a curve, and of a scatter plot.
const MOST_POINTS: [usize; 2] = [1000, 4000];

/// A panel of curves over the same whole numbers.
pub struct Curves {
    /// The heading, and the names of the two axes.
    pub labels: [String; 3],
    pub first: usize,
    /// NaN is a point that is not known.
    pub curves: Vec<Vec<f64>>,
}

/// Adds the keys to the right of the panels, and finishes the page.
fn finish(
    mut canvas: Canvas,
    panels: usize,
    keys: &[(Colour, String)],
    [title, subtitle]: [&str; 2],
) -> String {
    let ([left, height], keys) = (Panel::page(panels), &keys[..keys.len().min(KEYS)]);
    for (line, (colour, words)) in keys.iter().enumerate() {
        let y = Panel::TOP + 6.0 + 16.0 * line as f64;
        canvas.element(format_args!(
            r#"<circle cx="{left}" cy="{y}" r="5" fill="{colour}"/>"#
        ));
        canvas.text([left + 10.0, y], 11.0, "", words);
    }
    let widest = keys
        .iter()
        .fold(0.0, |widest, key| text_width(&key.1, 11.0).max(widest));
    canvas.finish([left + 10.0 + widest + MARGIN, height], title, subtitle)
}

/// Panels side by side, in which the curves have these `names`.
pub fn curves(panels: &[Curves], names: &[String], titles: [&str; 2]) -> String {
    let mut canvas = Canvas::default();
    for (
        index,
        Curves {
            labels,
            first,
            curves,
        },
    ) in panels.iter().enumerate()
    {
        let (len, curves) = (curves[0].len(), &curves[..curves.len().min(KEYS)]);
        let mut across = Axis::linear([(first + len - 1) as f64].into_iter());
        across.ticks.retain(|(value, _)| value.fract() == 0.0);
        (across.ticks.iter_mut()).for_each(|(value, label)| *label = value.to_string());
        let up = Axis::linear(curves.iter().flatten().copied().filter(|y| y.is_finite()));
        let panel = Panel::new(
            &mut canvas,
            index,
            [across, up],
            labels.each_ref().map(String::as_str),
        );
        for (at, curve) in curves.iter().enumerate().rev() {
            let (mut line, mut marks) = (String::new(), String::new());
            for (x, &y) in curve
                .iter()
                .enumerate()
                .step_by(len.div_ceil(MOST_POINTS[0]))
                .filter(|(_, y)| y.is_finite())
            {
                let ([x, y], pen) = (
                    panel.point((first + x) as f64, y),
                    if line.is_empty() { 'M' } else { 'L' },
                );
                let _ = write!(line, "{pen}{x:.1} {y:.1}");
                marks.extend((len < MARKED).then(|| format!("M{x:.1} {y:.1}h0.01")));
            }
            canvas.element(format_args!(
                r#"<g stroke="{}" fill="none" stroke-linecap="round" stroke-linejoin="round"><path d="{line}" stroke-width="1.6"/><path d="{marks}" stroke-width="6"/></g>"#,
                hue(at)
            ));
        }
    }
    let keys = names
        .iter()
        .enumerate()
        .map(|(at, name)| (hue(at), name.clone()));
    finish(canvas, panels.len(), &Vec::from_iter(keys), titles)
}

/// The rows at two coordinates, coloured by the third: a number, or the place of one of the `classes`.
pub fn scatter(
    points: &[[f64; 3]],
    classes: &[String],
    axes: [&str; 2],
    titles: [&str; 2],
) -> String {
    let points = Vec::from_iter(points.iter().step_by(points.len().div_ceil(MOST_POINTS[1])));
    // A few far rows would leave the rest in a corner, or in one colour.
    let ends = [0, 1, 2].map(|axis| {
        let mut sorted = Vec::from_iter(points.iter().map(|point| point[axis]));
        sorted.sort_by(f64::total_cmp);
        [
            sorted[sorted.len() / 400],
            sorted[sorted.len() - 1 - sorted.len() / 400],
        ]
    });
    let ramp = |y: f64| {
        let share = (y - ends[2][0]) / (ends[2][1] - ends[2][0]);
        let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        // From dark violet through teal to yellow, which also reads in grey.
        let stops = [
            [68.0, 1.0, 84.0],
            [33.0, 145.0, 140.0],
            [240.0, 215.0, 30.0],
        ];
        let (from, along) = if share < 0.5 {
            (0, 2.0 * share)
        } else {
            (1, 2.0 * share - 1.0)
        };
        Colour([0, 1, 2].map(|k| stops[from][k] + along * (stops[from + 1][k] - stops[from][k])))
    };
    let mut canvas = Canvas::default();
    let panel = Panel::new(
        &mut canvas,
        0,
        [0, 1].map(|axis| Axis::linear(ends[axis].into_iter())),
        ["", axes[0], axes[1]],
    );
    let radius = (SIDE / 4.0 / (points.len() as f64).sqrt()).clamp(1.2, 3.0);
    canvas.element(r#"<g fill-opacity="0.75">"#);
    for &[x, y, value] in points {
        let ([x, y], fill) = (
            panel.point(x, y),
            if classes.is_empty() {
                ramp(value)
            } else {
                hue(value as usize)
            },
        );
        canvas.element(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}"/>"#
        ));
    }
    canvas.element("</g>");
    let levels = (0..5)
        .rev()
        .map(|k| ends[2][0] + f64::from(k) / 4.0 * (ends[2][1] - ends[2][0]));
    let keys = match classes {
        [] => Vec::from_iter(levels.map(|y| (ramp(y), number(y)))),
        _ => Vec::from_iter(
            classes
                .iter()
                .enumerate()
                .map(|(at, class)| (hue(at), shortened(class))),
        ),
    };
    finish(canvas, 1, &keys, titles)
}
