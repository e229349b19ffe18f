//! `--plot`.

use bregman_workflow::plot::{Figure, Link};

use crate::support::{Scratch, body};

fn draw(variables: usize, links: impl Iterator<Item = (usize, usize, f64)>) -> String {
    let names: Vec<String> = (0..variables)
        .map(|k| format!("item{}", "s".repeat(k % 9)))
        .collect();
    let link = |(i, j, weight)| Link {
        ends: [i, j],
        weight,
        signed: true,
        doubtful: false,
    };
    let figure = Figure {
        title: "title".into(),
        quantity: "weight",
        names: &names,
        links: links.map(link).collect(),
        ..Figure::default()
    };
    figure.svg()
}

fn all_pairs(n: usize) -> impl Iterator<Item = (usize, usize, f64)> {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j, ((i * n + j) as f64).sin())))
}

fn attribute(element: &str, name: &str) -> f64 {
    let (_, rest) = element.split_once(&format!(" {name}=\"")).unwrap();
    rest.split('"').next().unwrap().parse().unwrap()
}

#[test]
fn labels_lie_on_the_page_and_never_overlap() {
    let star = (1..25).map(|j| (0, j, 1.0));
    let couples = (0..10).map(|k| (2 * k, 2 * k + 1, 1.0 - k as f64));
    for (n, svg) in [
        (1, draw(1, all_pairs(1))),
        (2, draw(2, all_pairs(2))),
        (40, draw(40, all_pairs(40))),
        (25, draw(25, star)),
        (30, draw(30, couples)),
    ] {
        let page = [attribute(&svg, "width"), attribute(&svg, "height")];
        let spans = |line| {
            [["x", "width"], ["y", "height"]].map(|names| names.map(|name| attribute(line, name)))
        };
        let labels: Vec<_> = svg
            .lines()
            .filter(|line| line.contains(" rx="))
            .map(spans)
            .collect();
        assert_eq!(labels.len(), n);
        for (k, label) in labels.iter().enumerate() {
            assert!(
                (0..2).all(
                    |axis| label[axis][0] > 0.0 && label[axis][0] + label[axis][1] < page[axis]
                )
            );
            for other in &labels[..k] {
                let apart = |([a, a_size], [b, b_size]): (&[f64; 2], &[f64; 2])| {
                    a + a_size < *b || b + b_size < *a
                };
                assert!(
                    label.iter().zip(other).any(apart),
                    "{n}: {label:?} {other:?}"
                );
            }
        }
    }
}

#[test]
fn a_sign_shows_without_colour_and_strength_as_width() {
    let svg = draw(3, [(0, 1, 2.0), (1, 2, -0.5)].into_iter());
    let edge = |hint: &str| svg.lines().find(|line| line.contains(hint)).unwrap();
    let (strong, weak) = (edge(": 2.000"), edge(": -0.5000"));
    assert!(weak.contains("dasharray") && !strong.contains("dasharray"));
    assert!(attribute(strong, "stroke-width") > 3.0 * attribute(weak, "stroke-width"));
    assert!(svg.contains("positive, +2.0") && svg.contains("negative, −2.0"));
}

#[test]
fn a_large_network_is_drawn_if_sparse_and_else_is_a_heat_map_of_bounded_size() {
    let chain = draw(150, (1..150).map(|k| (k - 1, k, 1.0)));
    assert_eq!(chain.matches(" rx=").count(), 150);
    let one_negative =
        all_pairs(81).map(|(i, j, _)| (i, j, if (i, j) == (3, 70) { -1.0 } else { 1.0 }));
    assert!(draw(81, one_negative).contains(r#"d="M70 3h1M3 70h1""#));
    let dense = draw(1058, all_pairs(1058));
    assert!(dense.len() < 1 << 20 && dense.contains("4 × 4 pairs"));
}

#[test]
fn names_stay_text_and_a_failed_fit_is_marked() {
    let scratch = Scratch::with("t.csv", format!("<b>,a&b,c,d\n{}", body()));
    scratch
        .run("fit t.csv --plot p.svg --max-passes 1")
        .exits(3);
    let svg = scratch.text("p.svg");
    assert!(svg.contains(">&lt;b&gt;</text>") && svg.contains(">a&amp;b</text>"));
    assert!(!svg.contains("<b>") && svg.contains("NOT CONVERGED"));
}
