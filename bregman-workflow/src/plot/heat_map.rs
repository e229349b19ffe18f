//! The matrix of weights, in a file whose size does not grow past that of a few hundred variables.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::canvas::{Canvas, Colour, MARGIN, TOP, rounded, shortened, text_width};
use super::figure::Figure;
use bregman_io::wording::count;

/// Past this many variables, a cell stands for a block of them.
const MOST_CELLS: usize = 300;
const SIDE: f64 = 900.0;
const SHADES: i32 = 12;
const FONT: f64 = 8.5;

pub fn draw(figure: &Figure<'_>) -> String {
    let variables = figure.names.len().max(1);
    let block = variables.div_ceil(MOST_CELLS);
    let side = variables.div_ceil(block);
    // One scale of colours cannot show a sign for some cells alone.
    let has_signs = figure.drawable().all(|link| link.signed);
    let mut cells = strongest_of_blocks(figure, block, side);
    (cells.iter_mut().filter(|_| !has_signs)).for_each(|cell| *cell = cell.abs());
    let (full, clipped) = full_strength(&cells);
    let pitch = (SIDE / side as f64).floor().min(24.0);
    let (extent, per_name) = (pitch * side as f64, pitch / block as f64);

    let every = if per_name >= FONT {
        1
    } else {
        5 * (3.0 / per_name).ceil() as usize
    };
    let ticks = figure
        .names
        .iter()
        .enumerate()
        .filter(|(k, _)| *k == 0 || (k + 1) % every == 0);
    let ticks: Vec<(usize, String)> = ticks.map(|(k, name)| (k, shortened(name))).collect();
    let longest = ticks
        .iter()
        .map(|(_, name)| text_width(name, FONT))
        .fold(0.0, f64::max);
    let (left, bottom) = ((MARGIN + longest + 4.0).ceil(), TOP + extent);

    let mut canvas = Canvas::default();
    canvas.element(format_args!(
        r#"<g transform="translate({left} {TOP}) scale({pitch}) translate(0 0.5)" shape-rendering="crispEdges">"#
    ));
    let mut paths = BTreeMap::<i32, String>::new();
    for (at, weight) in cells
        .iter()
        .enumerate()
        .filter(|(_, weight)| **weight != 0.0)
    {
        let _ = write!(
            paths.entry(shade(*weight, full)).or_default(),
            "M{} {}h1",
            at % side,
            at / side
        );
    }
    for (shade, path) in paths {
        canvas.element(format_args!(
            r#"<path stroke="{}" d="{path}"/>"#,
            colour(shade)
        ));
    }
    canvas.element("</g>");
    frame(&mut canvas, [left, TOP], [extent; 2]);
    for (position, name) in &ticks {
        let offset = (*position as f64 + 0.5) * per_name;
        canvas.text(
            [left - 4.0, TOP + offset],
            FONT,
            r#"text-anchor="end""#,
            name,
        );
        let [x, y] = [left + offset, bottom + 4.0];
        let turned = format!(r#"text-anchor="end" transform="rotate(-90 {x:.1} {y:.1})""#);
        canvas.text([x, y], FONT, &turned, name);
    }
    let signed = cells.iter().any(|&weight| weight < 0.0);
    colour_bar(&mut canvas, left + extent + 20.0, full, signed, clipped);

    let mut subtitle = format!(
        "{}; {}; colour: {}",
        count(figure.names.len(), "variable"),
        count(figure.drawable().count(), "edge"),
        figure.quantity,
    );
    if !has_signs {
        subtitle += ", without signs";
    }
    if block > 1 {
        let _ = write!(
            subtitle,
            "; a cell shows the strongest of {block} × {block} pairs"
        );
    }
    let height = (bottom + longest + 4.0).max(TOP + 260.0) + MARGIN;
    canvas.finish([left + extent + 110.0, height], &figure.title, &subtitle)
}

fn strongest_of_blocks(figure: &Figure<'_>, block: usize, side: usize) -> Vec<f64> {
    let mut cells = vec![0f64; side * side];
    for link in figure.drawable() {
        let [i, j] = link.ends.map(|end| end / block);
        if link.weight.abs() > cells[i * side + j].abs() {
            (cells[i * side + j], cells[j * side + i]) = (link.weight, link.weight);
        }
    }
    cells
}

/// The weight that gets the deepest shade, and whether some are larger. A few outliers would
/// otherwise leave all the rest white.
pub(super) fn full_strength(cells: &[f64]) -> (f64, bool) {
    let mut sizes: Vec<f64> = cells.iter().map(|x| x.abs()).filter(|&x| x > 0.0).collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    match sizes.get(sizes.len() / 200) {
        Some(&full) => (full, sizes[0] > full),
        None => (1.0, false),
    }
}

/// The faintest shade is for any weight but zero, so that a sparse network shows whole.
pub(super) fn shade(weight: f64, full: f64) -> i32 {
    let depth = (weight.abs() / full).min(1.0) * f64::from(SHADES);
    depth.ceil().copysign(weight) as i32
}

pub(super) fn colour(shade: i32) -> Colour {
    Colour::of_sign(shade.into()).tint(f64::from(shade.abs()) / f64::from(SHADES))
}

pub(super) fn frame(canvas: &mut Canvas, [x, y]: [f64; 2], [width, height]: [f64; 2]) {
    canvas.element(format_args!(
        r##"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="none" stroke="#888"/>"##
    ));
}

pub(super) fn colour_bar(canvas: &mut Canvas, x: f64, full: f64, signed: bool, clipped: bool) {
    let shades = (if signed { -SHADES } else { 0 }..=SHADES).rev();
    let mut y = TOP;
    for shade in shades {
        let fill = colour(shade);
        canvas.element(format_args!(
            r#"<rect x="{x}" y="{y}" width="16" height="10" fill="{fill}"/>"#
        ));
        if shade % (SHADES / 2) == 0 {
            let bound = match shade {
                SHADES if clipped => "≥ ",
                _ if clipped && shade == -SHADES => "≤ ",
                _ => "",
            };
            let weight = rounded(full * f64::from(shade) / f64::from(SHADES));
            canvas.text([x + 22.0, y + 5.0], 11.0, "", &format!("{bound}{weight}"));
        }
        y += 10.0;
    }
    frame(canvas, [x, TOP], [16.0, y - TOP]);
}
