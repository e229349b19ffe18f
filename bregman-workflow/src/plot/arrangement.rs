//! Which edges of a network are drawn, and where its labels lie on the page.

use super::canvas::{MARGIN, shortened, text_width};
use super::figure::{Figure, Link};
use super::geometry::{Label, Point, bounds};
use super::layout;

pub const FONT: f64 = 13.0;
pub const LEAST_WIDTH: f64 = 680.0;
const HALF_HEIGHT: f64 = 12.0;
/// A network with up to this many edges for each variable can be read.
pub const SPARSE: usize = 6;
/// Given positions are not spread over more than this, even if some labels then overlap.
const WIDEST: f64 = 3000.0;

/// The links to draw, from those that matter most. `doubt` puts the doubtful ones last.
///
/// A sparse network is the outcome of a selection already, so it is kept whole while it can be read.
/// A denser one keeps a few links for each variable on average, and the first of every variable.
pub fn leading(figure: &Figure<'_>, doubt: bool) -> Vec<Link> {
    let (mut links, variables) = (
        Vec::from_iter(figure.drawable().copied()),
        figure.names.len(),
    );
    links.sort_by(|a, b| {
        let by_doubt = (doubt && a.doubtful).cmp(&(doubt && b.doubtful));
        by_doubt.then(b.weight.abs().total_cmp(&a.weight.abs()))
    });
    if links.len() > variables * (variables / 4).min(SPARSE) {
        let (mut linked, mut rank) = (vec![false; variables], 0);
        links.retain(|link| {
            rank += 1;
            let known = (link.ends).map(|end| std::mem::replace(&mut linked[end], true));
            rank <= (3 * variables).max(45) || known.contains(&false)
        });
    }
    links
}

fn reaches(figure: &Figure<'_>) -> Vec<Point> {
    let across = |name| (0.5 * text_width(&shortened(name), FONT) + 7.0).max(HALF_HEIGHT);
    let names = figure.names.iter();
    names.map(|name| [across(name), HALF_HEIGHT]).collect()
}

impl Figure<'_> {
    /// A place for each variable, with y upward, from the weights alone. Those with no edge go in
    /// rows below the others.
    pub fn layout(&self) -> Vec<Point> {
        let (links, reaches) = (leading(self, false), reaches(self));
        let largest = links.first().map_or(1.0, |link| link.weight.abs());
        let (linked, alone): (Vec<usize>, Vec<usize>) =
            (0..reaches.len()).partition(|node| links.iter().any(|link| link.ends.contains(node)));
        let relative = |link: &Link| Link {
            ends: (link.ends).map(|end| linked.partition_point(|&node| node < end)),
            weight: link.weight / largest,
            ..*link
        };
        let placed = layout::place(
            &Vec::from_iter(linked.iter().map(|&node| reaches[node])),
            &Vec::from_iter(links.iter().map(relative)),
        );
        let mut centres = vec![[0.0; 2]; reaches.len()];
        for (&node, label) in linked.iter().zip(&placed) {
            centres[node] = label.centre;
        }
        let [least, most] = bounds(&placed);
        let width = (most[0] - least[0]).max(LEAST_WIDTH - 2.0 * MARGIN);
        let left = 0.5 * (most[0] + least[0] - width);
        let [mut x, mut y] = [0.0, most[1] + 40.0];
        for node in alone {
            if x + 2.0 * reaches[node][0] > width {
                [x, y] = [0.0, y + 38.0];
            }
            centres[node] = [left + x + reaches[node][0], y];
            x += 2.0 * reaches[node][0] + 14.0;
        }
        let rounded = |[x, y]: Point| [x, -y].map(|value| (10.0 * value).round() / 10.0 + 0.0);
        centres.into_iter().map(rounded).collect()
    }
}

/// The labels, with the corner of the box around them at the origin.
pub fn labels(figure: &Figure<'_>) -> Vec<Label> {
    let centres = (figure.positions).map_or_else(|| figure.layout(), <[Point]>::to_vec);
    let label = |([x, y], reach): (Point, Point)| Label {
        centre: [x, -y],
        reach,
    };
    let mut labels = Vec::from_iter(centres.into_iter().zip(reaches(figure)).map(label));
    let scale = figure.positions.map_or(1.0, |_| magnification(&labels));
    (labels.iter_mut()).for_each(|label| label.centre = label.centre.map(|x| scale * x));
    let [least, _] = bounds(&labels);
    (labels.iter_mut()).for_each(|label| label.centre = [0, 1].map(|k| label.centre[k] - least[k]));
    labels
}

/// The factor that sets labels apart if their positions are in other units than the page's.
fn magnification(labels: &[Label]) -> f64 {
    let (mut needed, mut extent) = (0f64, 0f64);
    for (k, first) in labels.iter().enumerate() {
        for second in &labels[..k] {
            let apart = |axis: usize| (first.centre[axis] - second.centre[axis]).abs();
            let along = |axis: usize| (first.reach[axis] + second.reach[axis]) / apart(axis);
            needed = needed.max(along(0).min(along(1)));
            extent = extent.max(apart(0)).max(apart(1));
        }
    }
    let roomy = (1.5 * needed).max(LEAST_WIDTH / extent);
    match extent {
        0.0 => 1.0,
        // The places that were written for a picture give that picture again.
        _ if needed <= 1.0 && extent <= 5.0 * WIDEST => 1.0,
        _ => roomy.min(WIDEST / extent),
    }
}
