//! Where the nodes of a network go. The same network always gets the same places.
//!
//! Stress majorisation sets strongly linked nodes close together. A local search then moves
//! labels off each other, and off the edges of other nodes.

use std::f64::consts::TAU;

use super::figure::Link;
use super::geometry::{Label, Point, distance};

const STARTS: usize = 8;
/// Past this many nodes there is one start, and edges may pass under labels.
const MOST_POLISHED: usize = 150;
const LABEL_GAP: f64 = 16.0;
/// Between linked labels, so that the edge shows.
const LINK_GAP: f64 = 36.0;
const EDGE_GAP: f64 = 5.0;

/// Places labels of these half-sizes, given links whose weights are at most 1 in size.
pub fn place(reaches: &[Point], links: &[Link]) -> Vec<Label> {
    let n = reaches.len();
    if n == 0 {
        return Vec::new();
    }
    let mut wanted = path_lengths(n, links);
    let is_large = n > MOST_POLISHED;
    let centres = (0..if is_large { 1 } else { STARTS })
        .map(|start| majorise(&wanted, spiral(n, start)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(Vec::new, |(_, centres)| levelled(centres));

    // Each label gets a few times its own area, and the edges some room of their own.
    let room = |reach: &Point| (2.0 * reach[0] + 70.0) * (2.0 * reach[1] + 70.0);
    let area = reaches.iter().map(room).sum::<f64>() * (1.0 + 4.0 / n as f64);
    let squares = centres
        .iter()
        .map(|&centre| distance(centre, [0.0; 2]).powi(2));
    let scale = (area * n as f64 / (TAU * squares.sum::<f64>())).sqrt();
    wanted.iter_mut().for_each(|length| *length *= scale);
    let label = |(centre, &reach): (&Point, &Point)| Label {
        centre: centre.map(|x| scale * x),
        reach,
    };
    let mut search = Search {
        labels: centres.iter().zip(reaches).map(label).collect(),
        wanted,
        links: if is_large { &[] } else { links },
    };
    search.run();
    search.labels
}

/// The shortest paths between all nodes, where a strong link is a short one.
fn path_lengths(n: usize, links: &[Link]) -> Vec<f64> {
    let mut lengths = vec![f64::INFINITY; n * n];
    (0..n).for_each(|i| lengths[i * (n + 1)] = 0.0);
    for &Link {
        ends: [i, j],
        weight,
        ..
    } in links
    {
        // Opposed variables are kept further apart than those that agree.
        let length = (0.25 + weight.max(-0.4 * weight).sqrt()).recip();
        (lengths[i * n + j], lengths[j * n + i]) = (length, length);
    }
    for via in 0..n {
        let onward = lengths[via * n..][..n].to_vec();
        for row in lengths.chunks_mut(n) {
            let first = row[via];
            (row.iter_mut().zip(&onward)).for_each(|(best, rest)| *best = best.min(first + rest));
        }
    }
    // Separate parts of the network sit side by side.
    let longest = lengths
        .iter()
        .copied()
        .filter(|x| x.is_finite())
        .fold(0.0, f64::max);
    let apart = 0.6 * longest + 1.0;
    (lengths
        .iter()
        .map(|&x| if x.is_finite() { x } else { apart }))
    .collect()
}

/// Points spread over a disc, in another order for each `start`.
fn spiral(n: usize, start: usize) -> Vec<Point> {
    let turn = 2.399_963 * (start + 1) as f64;
    let point = |k: usize| {
        let (sine, cosine) = (turn * k as f64).sin_cos();
        [cosine, sine].map(|x| x * (k as f64 + 0.5).sqrt())
    };
    (0..n).map(point).collect()
}

/// Moves points until their distances are close to those wanted, and gives the stress left.
fn majorise(wanted: &[f64], mut points: Vec<Point>) -> (f64, Vec<Point>) {
    let mut stress = 0.0;
    for _ in 0..120 {
        stress = 0.0;
        for (i, lengths) in wanted.chunks(points.len()).enumerate() {
            let (mut sum, mut total) = ([0.0; 2], 0.0);
            for (&other, &length) in points.iter().zip(lengths).filter(|pair| *pair.1 > 0.0) {
                let (apart, weight) = (distance(points[i], other).max(1e-9), length.powi(-2));
                let target = |k: usize| other[k] + length * (points[i][k] - other[k]) / apart;
                sum = [0, 1].map(|k| sum[k] + weight * target(k));
                total += weight;
                stress += weight * (apart - length).powi(2);
            }
            points[i] = sum.map(|x| x / total);
        }
    }
    (stress, points)
}

/// The points centred, and turned so that they are wider than high.
fn levelled(points: Vec<Point>) -> Vec<Point> {
    let mean = [0, 1].map(|k| points.iter().map(|p| p[k]).sum::<f64>() / points.len() as f64);
    let centred = || points.iter().map(|p| [p[0] - mean[0], p[1] - mean[1]]);
    let moment = |a: usize, b: usize| centred().map(|p| p[a] * p[b]).sum::<f64>();
    let angle = 0.5 * (2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1));
    let (sine, cosine) = angle.sin_cos();
    (centred().map(|[x, y]| [cosine * x + sine * y, cosine * y - sine * x])).collect()
}

struct Search<'a> {
    labels: Vec<Label>,
    wanted: Vec<f64>,
    links: &'a [Link],
}

impl Search<'_> {
    /// Tries moves of each label in turn, shorter in each round.
    fn run(&mut self) {
        for round in 0..30 {
            let length = 110.0 * 0.88f64.powi(round);
            for node in 0..self.labels.len() {
                let mut least = self.cost(node, self.labels[node]);
                let start = self.labels[node];
                for direction in 0..8 {
                    let angle = TAU * (f64::from(direction) + 0.382 * f64::from(round)) / 8.0;
                    let [x, y] = start.centre;
                    let centre = [x + length * angle.cos(), y + length * angle.sin()];
                    let cost = self.cost(node, Label { centre, ..start });
                    if cost < least {
                        (least, self.labels[node].centre) = (cost, centre);
                    }
                }
            }
        }
    }

    /// The part of the cost that depends on one node, were it at `label`.
    fn cost(&self, node: usize, label: Label) -> f64 {
        let Self { labels, links, .. } = self;
        let wanted = &self.wanted[node * labels.len()..];
        let others = || {
            labels
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != node)
        };
        let mut cost = 0.0;
        for (index, other) in others() {
            cost += (distance(label.centre, other.centre) / wanted[index] - 1.0).powi(2);
            cost += 2.0 * label.overlap(other, LABEL_GAP);
        }
        for &Link {
            ends: [i, j],
            weight,
            ..
        } in *links
        {
            let intrusion = if i == node || j == node {
                let far = i + j - node;
                cost += 0.1 * label.overlap(&labels[far], LINK_GAP);
                let between = others().filter(|(other, _)| *other != far);
                let crossed = |(_, other): (usize, &Label)| {
                    other.intrusion(label.centre, labels[far].centre, EDGE_GAP)
                };
                between.map(crossed).sum()
            } else {
                label.intrusion(labels[i].centre, labels[j].centre, EDGE_GAP)
            };
            cost += 0.08 * (0.15 + weight.abs()) * intrusion;
        }
        cost
    }
}
