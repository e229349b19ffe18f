//! A model beside its data: two scatter plots, and the distributions of the row sums.

use std::collections::BTreeSet;
use std::fmt::Write;

use bregman_estimators::FitCheck;

use super::canvas::{Canvas, NEGATIVE, POSITIVE, rounded};
use super::panel::{Axis, Panel, SIDE};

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
    canvas.finish(Panel::page(3), "The model beside the data", verdict)
}
