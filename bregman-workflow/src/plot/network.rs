//! The network: names joined by lines whose colour is the sign, and whose width is the strength.

use super::canvas::{Canvas, Colour, MARGIN, TOP, rounded, shortened, svg_text, text_width};
use super::figure::{Figure, Link};
use super::geometry::{Label, Point, bounds};
use super::layout;
use bregman_io::wording::{count, number};

const FONT: f64 = 13.0;
const HALF_HEIGHT: f64 = 12.0;
const LEAST_WIDTH: f64 = 680.0;

pub fn draw(figure: &Figure<'_>) -> String {
    let mut links: Vec<Link> = figure.drawable().copied().collect();
    // Edges in doubt are the first to make way, and lie underneath.
    links.sort_by(|a, b| {
        (a.doubtful.cmp(&b.doubtful)).then(b.weight.abs().total_cmp(&a.weight.abs()))
    });
    let all = links.len();
    thin(&mut links, figure.names.len());
    let largest = links
        .iter()
        .map(|link| link.weight.abs())
        .fold(0.0, f64::max);
    let names: Vec<String> = figure.names.iter().map(|name| shortened(name)).collect();
    let (labels, width) = arrange(&names, &links, largest);

    let mut canvas = Canvas::default();
    for link in links.iter().rev() {
        let [source, target] = link.ends.map(|end| &figure.names[end]);
        let hint = format!("{source} – {target}: {}", number(link.weight));
        let ends = link.ends.map(|end| labels[end].centre);
        line(
            &mut canvas,
            ends,
            link.weight / largest,
            link.doubtful,
            &hint,
        );
    }
    for ((label, name), full) in labels.iter().zip(&names).zip(figure.names) {
        let Label {
            centre: [x, y],
            reach: [across, up],
        } = *label;
        canvas.element(format_args!(
            r##"<g><title>{}</title><rect x="{:.1}" y="{:.1}" width="{:.1}" height="{}" rx="{up}" fill="#f6f6f4" stroke="#555"/>"##,
            svg_text(full), x - across, y - up, 2.0 * across, 2.0 * up,
        ));
        canvas.text([x, y], FONT, r#"text-anchor="middle""#, name);
        canvas.element("</g>");
    }
    let below = bounds(&labels)[1][1] + 36.0;
    if !links.is_empty() {
        legend(&mut canvas, below, &links, largest, figure.doubt_legend);
    }
    let edges = match (links.len(), count(all, "edge")) {
        (shown, edges) if shown == all => edges,
        (shown, edges) => format!("the leading {shown} of {edges}"),
    };
    let subtitle = format!(
        "{}; {edges}; width: {}",
        count(names.len(), "variable"),
        figure.quantity
    );
    canvas.finish([width, below + MARGIN], &figure.title, &subtitle)
}

/// Keeps the first few links for each variable on average, and the first of every variable.
///
/// A sparse network is the outcome of a selection already, so it is kept whole while it can be read.
fn thin(links: &mut Vec<Link>, variables: usize) {
    if links.len() <= variables * (variables / 4).min(6) {
        return;
    }
    let (mut linked, mut rank) = (vec![false; variables], 0);
    links.retain(|link| {
        rank += 1;
        let known = link
            .ends
            .map(|end| std::mem::replace(&mut linked[end], true));
        rank <= (3 * variables).max(45) || known.contains(&false)
    });
}

/// A place on the page for each name, and the page's width. Names with no edge go in rows below.
fn arrange(names: &[String], links: &[Link], largest: f64) -> (Vec<Label>, f64) {
    let reach = |name: &String| {
        [
            (0.5 * text_width(name, FONT) + 7.0).max(HALF_HEIGHT),
            HALF_HEIGHT,
        ]
    };
    let reaches: Vec<Point> = names.iter().map(reach).collect();
    let (linked, alone): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|node| links.iter().any(|link| link.ends.contains(node)));
    let relative = |link: &Link| Link {
        ends: link
            .ends
            .map(|end| linked.partition_point(|&node| node < end)),
        weight: link.weight / largest * if link.doubtful { 0.25 } else { 1.0 },
        ..*link
    };
    let placed = layout::place(
        &linked.iter().map(|&node| reaches[node]).collect::<Vec<_>>(),
        &links.iter().map(relative).collect::<Vec<_>>(),
    );
    let [least, most] = bounds(&placed);
    let width = (most[0] - least[0] + 2.0 * MARGIN).max(LEAST_WIDTH);
    let shift = [0.5 * (width - most[0] - least[0]), TOP - least[1]];

    let mut centres = vec![[0.0; 2]; names.len()];
    for (&node, label) in linked.iter().zip(&placed) {
        centres[node] = [0, 1].map(|k| label.centre[k] + shift[k]);
    }
    let [mut x, mut y] = [MARGIN, most[1] + shift[1] + 36.0];
    for node in alone {
        if x + 2.0 * reaches[node][0] > width - MARGIN {
            [x, y] = [MARGIN, y + 32.0];
        }
        centres[node] = [x + reaches[node][0], y];
        x += 2.0 * reaches[node][0] + 8.0;
    }
    let label = |(centre, reach)| Label { centre, reach };
    (centres.into_iter().zip(reaches).map(label).collect(), width)
}

/// An edge with a weight of `share` times the largest. Dashes show the sign without colour.
fn line(
    canvas: &mut Canvas,
    [[x1, y1], [x2, y2]]: [Point; 2],
    share: f64,
    doubtful: bool,
    hint: &str,
) {
    let width = 0.5 + 6.5 * share.abs();
    let colour = Colour::of_sign(share).tint(if doubtful { 0.27 } else { 0.9 });
    let dashes = if share < 0.0 {
        format!(r#" stroke-dasharray="{:.1} 3""#, 5.0 + 1.5 * width)
    } else {
        String::new()
    };
    canvas.element(format_args!(
        r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{colour}" stroke-width="{width:.2}"{dashes}><title>{}</title></path>"#,
        svg_text(hint),
    ));
}

fn legend(canvas: &mut Canvas, y: f64, links: &[Link], largest: f64, doubt: &str) {
    let mut keys = Vec::new();
    for (sign, word, symbol) in [(1.0, "positive", "+"), (-1.0, "negative", "−")] {
        if links.iter().any(|link| link.weight * sign > 0.0) {
            keys.push((sign, false, format!("{word}, {symbol}{}", rounded(largest))));
            keys.push((
                0.25 * sign,
                false,
                format!("{symbol}{}", rounded(0.25 * largest)),
            ));
        }
    }
    if let Some(link) = links.iter().find(|link| link.doubtful) {
        keys.push((0.5f64.copysign(link.weight), true, doubt.into()));
    }
    let mut x = MARGIN;
    for (share, doubtful, words) in keys {
        line(canvas, [[x, y], [x + 34.0, y]], share, doubtful, &words);
        canvas.text([x + 40.0, y], 12.0, "", &words);
        x += 54.0 + text_width(&words, 12.0);
    }
}
