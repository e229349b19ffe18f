//! The look that the figures share.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::{ChartBuilder, DrawingArea, IntoDrawingArea, RGBColor, SVGBackend, WHITE};

/// The font of every label.
pub const FONT: (&str, u32) = ("sans-serif", 16);
/// With [`ORANGE`] and black, colours that colour-blind readers can tell apart.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
/// See [`BLUE`].
pub const ORANGE: RGBColor = RGBColor(213, 94, 0);
/// The colours of curves, in turn.
pub(crate) const COLOURS: [RGBColor; 7] = [
    ORANGE,
    RGBColor(0, 0, 0),
    BLUE,
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// The width and height of a page.
pub(crate) const SIZE: (u32, u32) = (640, 440);

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// A white page, which is written to `path` when it is presented.
pub fn canvas(path: &Path) -> Result<Canvas<'_>> {
    let area = SVGBackend::new(path, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    Ok(area)
}

/// A chart with room for the labels of two axes.
pub fn frame<'a, 'b>(area: &'a Canvas<'b>) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut frame = ChartBuilder::on(area);
    frame.margin(16).x_label_area_size(48).y_label_area_size(60);
    frame
}
