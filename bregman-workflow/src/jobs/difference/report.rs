//! The groups' networks and their differences, as a table, a picture or a summary.

use bregman_core::kernel::pairs;
use bregman_estimators::{Differences, Margins};
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::wording::{count, labelled_lines, number, printable, quoted};
use serde_json::{Value, json};

use crate::Result;
use crate::edges::Network;
use crate::outcome::Presentation;
use crate::outcome::presentation::write_layout;
use crate::outcome::summary::cell;
use crate::plan::Plan;
use crate::plot::{self, Figure};
use crate::report::Summary;

const EDGES_SHOWN: usize = 10;

#[derive(Debug)]
pub(super) struct Group {
    pub label: String,
    pub rows: usize,
    pub network: Network,
}

impl Group {
    fn strength(&self) -> f64 {
        self.network
            .ties()
            .iter()
            .fold(0.0, |sum, tie| sum + tie.abs())
    }
}

#[derive(Debug)]
pub struct Compared {
    pub(super) by: String,
    pub(super) is_paired: bool,
    pub(super) names: Vec<String>,
    pub(super) groups: Vec<Group>,
    pub(super) found: Differences,
    pub(super) plan: Plan,
    pub(super) presentation: Presentation,
}

impl Compared {
    /// Every pair with its place, from the largest difference down.
    fn ranked(&self) -> Vec<(usize, (usize, usize))> {
        let (mut all, edges) = (
            Vec::from_iter(pairs::all(self.names.len()).enumerate()),
            &self.found.edges,
        );
        all.sort_by(|a, b| edges[b.0].size.total_cmp(&edges[a.0].size));
        all
    }

    /// Each group's weight of a pair, their range, its p-value, and that adjusted.
    fn numbers(&self, at: usize) -> impl Iterator<Item = f64> {
        let (found, edge) = (&self.found, self.found.edges[at]);
        (found.weights.iter().map(move |own| own[at])).chain([
            edge.size,
            edge.p_value,
            found.adjusted[at],
        ])
    }

    fn headings(&self) -> impl Iterator<Item = String> {
        let weights = self
            .groups
            .iter()
            .map(|group| format!("weight_{}", group.label));
        weights.chain(["difference", "p_value", "p_adjusted"].map(String::from))
    }

    /// Writes every pair, from the largest difference down.
    pub fn write_edges(&self, sink: &mut Sink) -> Result<()> {
        let header = ["i", "j", "source", "target"].map(String::from).into_iter();
        let mut csv = CsvWriter::new(sink, header.chain(self.headings()))?;
        for (at, (i, j)) in self.ranked() {
            csv.integer(i + 1)
                .integer(j + 1)
                .text(&self.names[i])
                .text(&self.names[j]);
            self.numbers(at).for_each(|value| _ = csv.number(value));
            csv.end_row()?;
        }
        Ok(())
    }

    /// The network that all the groups are laid out by: each edge at its mean size.
    fn average(&self) -> Network {
        let (weights, n) = (&self.found.weights, self.names.len());
        let mean =
            |at: usize| weights.iter().map(|own| own[at].abs()).sum::<f64>() / weights.len() as f64;
        Network::from_pairs(n, (0..pairs::count(n)).map(mean))
    }

    /// Writes where the picture puts each variable.
    pub fn write_layout(&self, sink: &mut Sink) -> Result<()> {
        write_layout(
            &self.presentation.figure(&self.average(), &self.names),
            sink,
        )
    }

    /// The groups' networks side by side, in one layout and on one scale, as SVG.
    pub fn plot(&self) -> String {
        let shared = || {
            self.presentation
                .figure(&self.average(), &self.names)
                .layout()
        };
        let positions = self.presentation.positions.clone().unwrap_or_else(shared);
        let figure = |group: &Group| Figure {
            title: format!(
                "{}: {}",
                plot::shortened(&group.label),
                count(group.rows, "row")
            ),
            positions: Some(&positions),
            ..self.presentation.figure(&group.network, &self.names)
        };
        let [structure, strength] =
            [self.found.structure, self.found.strength].map(|it| number(it.p_value));
        let subtitle = format!(
            "structure: p = {structure}; global strength: p = {strength}; width: {}",
            self.quantity()
        );
        let title = format!("{} networks by {}", self.plan.model, self.by);
        plot::side_by_side(
            &Vec::from_iter(self.groups.iter().map(figure)),
            &title,
            &subtitle,
        )
    }

    fn quantity(&self) -> &'static str {
        match self.groups[0].network.values(crate::edges::NORM) {
            Some(_) => "norms of the coupling blocks",
            None => self.plan.model.abilities().edges.unwrap_or_default(),
        }
    }

    fn shuffling(&self) -> &'static str {
        match self.found.margins {
            _ if self.is_paired => "within each pair",
            Margins::Matched => {
                "among rows that are as likely to be of each group, since the means differ"
            }
            Margins::Standardised => "among rows that are standardised within each group",
            _ => "among all the rows",
        }
    }

    fn differing(&self) -> usize {
        self.found.adjusted.iter().filter(|&&p| p < 0.05).count()
    }
}

impl Summary for Compared {
    fn text(&self) -> String {
        let (found, rows) = (
            &self.found,
            self.groups.iter().map(|group| group.rows).sum(),
        );
        let mut lines = vec![
            (
                "data",
                format!(
                    "{}, {}",
                    count(rows, "row"),
                    count(self.names.len(), "variable")
                ),
            ),
            (
                "model",
                format!("{}, by {}", self.plan.model, self.plan.method),
            ),
        ];
        for group in &self.groups {
            let (rows, edges) = (
                count(group.rows, "row"),
                count(group.network.edges.len(), "edge"),
            );
            let strength = number(group.strength());
            lines.push((
                "group",
                format!(
                    "{}: {rows}, {edges}, global strength {strength}",
                    quoted(&group.label)
                ),
            ));
        }
        let tested = |words, it: bregman_estimators::Difference| {
            format!("{words} {}, p = {}", number(it.size), number(it.p_value))
        };
        lines.extend([
            (
                "permutations",
                format!("{}, {}", found.fitted, self.shuffling()),
            ),
            (
                "structure",
                tested("the largest difference of an edge is", found.structure),
            ),
            (
                "strength",
                tested("the global strengths differ by", found.strength),
            ),
            (
                "edges",
                format!(
                    "{} of {} differ at 5%, adjusted for their number",
                    self.differing(),
                    found.edges.len()
                ),
            ),
        ]);
        let mut text = labelled_lines(lines);
        let shown = Vec::from_iter(
            (self.ranked().into_iter().take(EDGES_SHOWN))
                .filter(|(at, _)| found.edges[*at].size > 0.0),
        );
        if let Some(width) = shown
            .iter()
            .map(|(_, (i, _))| self.names[*i].chars().count().min(40))
            .max()
        {
            let labels = self
                .groups
                .iter()
                .map(|group| String::from_iter(printable(&group.label).chars().take(9)));
            let headings = labels.chain(["range", "p", "adjusted"].map(String::from));
            text += &format!("\nlargest differences ({}):\n", self.quantity());
            text.extend(
                headings
                    .map(|heading| format!("{heading:>10}"))
                    .chain(["\n".into()]),
            );
            for (at, (i, j)) in shown {
                text.extend(self.numbers(at).map(cell));
                text += &format!(
                    "  {:width$}  {}\n",
                    printable(&self.names[i]),
                    printable(&self.names[j])
                );
            }
        }
        text
    }

    fn object(&self) -> Value {
        let group = |it: &Group| json!({ "name": it.label, "rows": it.rows, "edges": it.network.edges.len(), "strength": it.strength() });
        let edge = |(at, (i, j)): (usize, (usize, usize))| {
            let mut object = json!({ "source": self.names[i], "target": self.names[j] });
            (self.headings().zip(self.numbers(at)))
                .for_each(|(name, value)| object[name] = value.into());
            object
        };
        json!({
            "model": self.plan.model,
            "method": self.plan.method.to_string(),
            "variables": self.names.len(),
            "by": self.by,
            "groups": Vec::from_iter(self.groups.iter().map(group)),
            "permutations": self.found.fitted,
            "shuffled": self.shuffling(),
            "structure": self.found.structure.size,
            "p_structure": self.found.structure.p_value,
            "strength": self.found.strength.size,
            "p_strength": self.found.strength.p_value,
            "differing_edges": self.differing(),
            "largest_differences": Vec::from_iter(self.ranked().into_iter().take(EDGES_SHOWN).map(edge)),
        })
    }

    fn is_sound(&self) -> bool {
        true
    }
}
