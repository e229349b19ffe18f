//! The network: names joined by lines whose colour is the sign, and whose width is the strength.

use std::f64::consts::TAU;

use bregman_io::wording::{count, number};

use super::arrangement::{FONT, LEAST_WIDTH, labels, leading};
use super::canvas::{
    Canvas, Colour, MARGIN, TOP, UNSIGNED, rounded, shortened, svg_text, text_width,
};
use super::figure::{Figure, Link};
use super::geometry::{Label, Point, bounds};
use super::groups::Palette;

/// Between panels, and from the last one to the legend.
const GUTTER: f64 = 48.0;

pub fn draw(figure: &Figure<'_>) -> String {
    let (shown, all) = (leading(figure, true).len(), figure.drawable().count());
    let subtitle = format!(
        "{}; {}; width: {}",
        count(figure.names.len(), "variable"),
        edges_shown(shown, all),
        figure.quantity
    );
    side_by_side(std::slice::from_ref(figure), &figure.title, &subtitle)
}

fn edges_shown(shown: usize, all: usize) -> String {
    match count(all, "edge") {
        edges if shown == all => edges,
        edges => format!("the leading {shown} of {edges}"),
    }
}

/// One or more networks of the same variables, with the layout of the first and on one scale.
pub fn side_by_side(figures: &[Figure<'_>], title: &str, subtitle: &str) -> String {
    let (first, is_single) = (&figures[0], figures.len() == 1);
    let (labels, palette) = (labels(first), Palette::new(first.groups));
    let [_, [width, height]] = bounds(&labels);
    let links = Vec::from_iter(figures.iter().map(|figure| leading(figure, true)));
    let sizes = links.iter().flatten().map(|link| link.weight.abs());
    let largest = sizes.fold(0.0, f64::max);
    let heading = |k: usize| {
        let edges = edges_shown(links[k].len(), figures[k].drawable().count());
        format!("{} ({edges})", figures[k].title)
    };
    let headings = (0..figures.len()).map(|k| text_width(&heading(k), 15.0));
    let pitch = match is_single {
        true => [width, height],
        false => [headings.fold(width, f64::max), height + 36.0],
    };
    let across = if figures.len() == 4 {
        2
    } else {
        figures.len().min(3)
    };
    let used = across as f64 * (pitch[0] + GUTTER) - GUTTER;
    let page = (used + 2.0 * MARGIN).max(LEAST_WIDTH);

    let (mut canvas, mut below) = (Canvas::default(), TOP);
    for (k, figure) in figures.iter().enumerate() {
        let left = 0.5 * (page - used) + (k % across) as f64 * (pitch[0] + GUTTER);
        let top = TOP + (k / across) as f64 * (pitch[1] + GUTTER);
        if !is_single {
            canvas.text(
                [left, top + 8.0],
                14.0,
                r#"font-weight="bold""#,
                &heading(k),
            );
        }
        let shift = [left, top + pitch[1] - height];
        let moved = |label: &Label| Label {
            centre: [0, 1].map(|axis| label.centre[axis] + shift[axis]),
            ..*label
        };
        let labels = Vec::from_iter(labels.iter().map(moved));
        for link in links[k].iter().rev() {
            let [source, target] = link.ends.map(|end| &figure.names[end]);
            let hint = format!("{source} – {target}: {}", number(link.weight));
            let (ends, weight) = (
                link.ends.map(|end| labels[end].centre),
                link.weight / largest,
            );
            line(&mut canvas, ends, Link { weight, ..*link }, &hint);
        }
        for (at, label) in labels.iter().enumerate() {
            let (name, ring) = (&figure.names[at], figure.rings.get(at).copied());
            node(&mut canvas, label, name, palette.of(at), ring);
        }
        below = top + pitch[1] + 40.0;
    }
    let mut legend = Legend {
        canvas: &mut canvas,
        at: [MARGIN, below],
        right: page - MARGIN,
    };
    legend.of_edges(&links.concat(), largest, first.doubt_legend);
    legend.of_nodes(&palette, !first.rings.is_empty());
    let bottom = legend.at[1] + MARGIN;
    canvas.finish([page, bottom], title, subtitle)
}

fn node(canvas: &mut Canvas, label: &Label, name: &str, fill: Colour, ring: Option<f64>) {
    let ([x, y], [across, up]) = (label.centre, label.reach);
    let ring = ring.filter(|share| share.is_finite());
    let hint = ring.map(|share| format!("{name}: predictability {share:.2}"));
    canvas.element(format_args!(
        r##"<g><title>{}</title><rect x="{:.1}" y="{:.1}" width="{:.1}" height="{}" rx="{up}" fill="{fill}" stroke="#555"/>"##,
        svg_text(hint.as_deref().unwrap_or(name)), x - across, y - up, 2.0 * across, 2.0 * up,
    ));
    if let Some(share) = ring {
        draw_ring(canvas, label, share);
    }
    canvas.text([x, y], FONT, r#"text-anchor="middle""#, &shortened(name));
    canvas.element("</g>");
}

/// A band around a label, which is dark for a `share` of the way, clockwise from the top.
fn draw_ring(canvas: &mut Canvas, label: &Label, share: f64) {
    let ([x, y], [across, up]) = (label.centre, label.reach);
    let (flat, r) = (across - up, up + 2.5);
    let (top, bottom, left, right) = (y - r, y + r, x - flat, x + flat);
    let path = format!(
        r#"<path d="M{x:.1} {top:.1}H{right:.1}A{r} {r} 0 0 1 {right:.1} {bottom:.1}H{left:.1}A{r} {r} 0 0 1 {left:.1} {top:.1}Z" fill="none" stroke-width="4""#
    );
    let round = 4.0 * flat + TAU * r;
    let dark = share.clamp(0.0, 1.0) * round;
    canvas.element(format_args!(
        r##"{path} stroke="#e2e2e2"/>{path} stroke="#333" stroke-dasharray="{dark:.1} {round:.0}"/>"##
    ));
}

/// An edge whose weight is a share of the largest. Dashes and dots show the sign without colour.
fn line(canvas: &mut Canvas, [[x1, y1], [x2, y2]]: [Point; 2], link: Link, hint: &str) {
    let (share, width) = (link.weight, 0.5 + 6.5 * link.weight.abs());
    let hue = if link.signed {
        Colour::of_sign(share)
    } else {
        UNSIGNED
    };
    let colour = match link.doubtful {
        true => Colour::GREY,
        false => hue.tint(0.25 + 0.7 * share.abs().powf(0.6)),
    };
    let dashes = if !link.signed {
        format!(
            r#" stroke-dasharray="0.1 {:.1}" stroke-linecap="round""#,
            1.0 + 1.2 * width
        )
    } else if share < 0.0 {
        format!(r#" stroke-dasharray="{:.1} 3""#, 5.0 + 1.5 * width)
    } else {
        String::new()
    };
    canvas.element(format_args!(
        r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{colour}" stroke-width="{width:.2}"{dashes}><title>{}</title></path>"#,
        svg_text(hint),
    ));
}

/// Keys that flow from line to line.
struct Legend<'a> {
    canvas: &'a mut Canvas,
    at: Point,
    right: f64,
}

impl Legend<'_> {
    /// Writes the words of a key, and gives the left end of the room for its symbol.
    fn key(&mut self, symbol: f64, words: &str) -> Point {
        let width = symbol + 6.0 + text_width(words, 12.0);
        if self.at[0] + width > self.right {
            self.next_line();
        }
        let [x, y] = self.at;
        self.canvas.text([x + symbol + 6.0, y], 12.0, "", words);
        self.at[0] += width + 14.0;
        [x, y]
    }

    fn next_line(&mut self) {
        if self.at[0] > MARGIN {
            self.at = [MARGIN, self.at[1] + 24.0];
        }
    }

    fn of_edges(&mut self, links: &[Link], largest: f64, doubt: &str) {
        let mut keys = Vec::new();
        let kinds = [
            (1.0, "positive", "+"),
            (-1.0, "negative", "−"),
            (1.0, "no sign", ""),
        ];
        for (sign, word, symbol) in kinds {
            let is_alike =
                |link: &&Link| link.weight * sign > 0.0 && link.signed != symbol.is_empty();
            if let Some(link) = links.iter().find(is_alike) {
                let like = |weight| Link {
                    weight,
                    doubtful: false,
                    ..*link
                };
                keys.push((like(sign), format!("{word}, {symbol}{}", rounded(largest))));
                keys.push((
                    like(0.25 * sign),
                    format!("{symbol}{}", rounded(0.25 * largest)),
                ));
            }
        }
        if let Some(&link) = links.iter().find(|link| link.doubtful) {
            keys.push((
                Link {
                    weight: 0.5f64.copysign(link.weight),
                    ..link
                },
                doubt.into(),
            ));
        }
        for (link, words) in keys {
            let [x, y] = self.key(34.0, &words);
            line(self.canvas, [[x, y], [x + 34.0, y]], link, &words);
        }
    }

    fn of_nodes(&mut self, palette: &Palette<'_>, has_rings: bool) {
        if has_rings || palette.groups().next().is_some() {
            self.next_line();
        }
        for (group, fill) in palette.groups() {
            let [x, y] = self.key(14.0, &shortened(group));
            self.canvas.element(format_args!(
                r##"<circle cx="{:.1}" cy="{y:.1}" r="7" fill="{fill}" stroke="#555"/>"##,
                x + 7.0
            ));
        }
        if has_rings {
            let [x, y] = self.key(18.0, "predictability on held-out rows");
            let (centre, reach) = ([x + 9.0, y], [4.5; 2]);
            draw_ring(self.canvas, &Label { centre, reach }, 0.4);
        }
    }
}
