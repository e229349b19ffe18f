//! Estimates and their intervals, one a line, in panels side by side.

use std::fmt::Write;

use bregman_io::wording::number;

use super::canvas::{Canvas, MARGIN, TOP, svg_text, text_width};
use super::groups::Palette;
use super::panel::{Axis, SIDE};

const PITCH: f64 = 15.0;
const FONT: f64 = 11.0;

/// One panel.
pub struct Dots {
    pub heading: String,
    /// Each line's estimate and the ends of its interval, with NaN for what is not known.
    pub values: Vec<[f64; 3]>,
}

/// The lines have these `names`. If they are the variables in some `order`, they are coloured by `groups`.
pub fn draw(
    names: &[String],
    (groups, order): (&[String], &[usize]),
    panels: &[Dots],
    titles: [&str; 2],
) -> String {
    let (palette, mut canvas) = (Palette::new(groups), Canvas::default());
    let widest = (names.iter()).fold(0.0, |widest, name| text_width(name, FONT).max(widest));
    let (top, mut left) = (TOP + 24.0, MARGIN + widest + 8.0);
    let bottom = top + PITCH * (names.len() as f64 + 0.6);
    let level = |line: usize| top + PITCH * (line as f64 + 0.8);
    for (line, name) in names.iter().enumerate() {
        let place = [left - 8.0, level(line)];
        canvas.text(place, FONT, r#"text-anchor="end""#, name);
    }
    // A panel that stands alone can be wider.
    let stretch = if panels.len() == 1 { 2.0 } else { 0.8 };
    let width = stretch * SIDE;
    for Dots { heading, values } in panels {
        let axis = Axis::linear(values.iter().flatten().copied().filter(|x| x.is_finite()));
        let x = |value: f64| left + stretch * axis.offset(value);
        let mut grid = String::new();
        for (value, label) in &axis.ticks {
            let _ = write!(grid, "M{:.1} {top}V{bottom:.1}", x(*value));
            let style = r##"fill="#555" text-anchor="middle""##;
            canvas.text([x(*value), bottom + 12.0], 10.0, style, label);
        }
        for line in 0..names.len() {
            let _ = write!(grid, "M{left:.1} {:.1}h{width}", level(line));
        }
        canvas.element(format_args!(
            r##"<path d="{grid}" stroke="#efefef" fill="none"/>
<path d="M{:.1} {top}V{bottom:.1}" stroke="#999"/>
<rect x="{left:.1}" y="{top}" width="{width}" height="{:.1}" stroke="#999" fill="none"/>"##,
            x(0.0),
            bottom - top,
        ));
        canvas.text([left, top - 14.0], 13.0, r#"font-weight="bold""#, heading);
        for (line, &[value, lower, upper]) in values.iter().enumerate() {
            let y = level(line);
            if lower.is_finite() && upper.is_finite() {
                canvas.element(format_args!(
                    r##"<path d="M{:.1} {y:.1}H{:.1}" stroke="#555" stroke-width="1.5"/>"##,
                    x(lower),
                    x(upper)
                ));
            }
            if value.is_finite() {
                canvas.element(format_args!(
                    r##"<circle cx="{:.1}" cy="{y:.1}" r="4" fill="{}" stroke="#222"><title>{}: {}</title></circle>"##,
                    x(value), palette.of(order.get(line).copied().unwrap_or(line)), svg_text(&names[line]), number(value),
                ));
            }
        }
        left += width.max(text_width(heading, 14.0)) + MARGIN;
    }
    let mut y = top + 8.0;
    for (group, fill) in palette.groups() {
        canvas.element(format_args!(
            r##"<circle cx="{left:.1}" cy="{y:.1}" r="4" fill="{fill}" stroke="#222"/>"##
        ));
        canvas.text([left + 10.0, y], FONT, "", group);
        y += PITCH + 3.0;
    }
    let keys = palette.groups().map(|(group, _)| text_width(group, FONT));
    let right = keys.fold(left, |right, key| right.max(left + 10.0 + key + MARGIN));
    canvas.finish([right, y.max(bottom + 20.0) + MARGIN], titles[0], titles[1])
}
