//! What is known of each node of a network.

use std::collections::BTreeMap;

use bregman_core::kernel::pairs;
use bregman_estimators::{Centrality, Variation};
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::{Run, ensure, message};
use serde::{Deserialize, Serialize};

use super::listing::Listing;
use crate::Result;
use crate::edges::{Network, symmetric};
use crate::plot::{self, Dots};

pub const PREDICTABILITY: &str = "predictability";
const INFLUENCE: &str = "expected_influence";
const BRIDGE: &str = "bridge_strength";

/// What a file keeps of the nodes, since it needs the data. Each list is empty or has them all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Nodes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predictability: Vec<f64>,
    /// By the name of the statistic.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    intervals: BTreeMap<String, Vec<[f64; 2]>>,
}

/// The centralities that a network has, each with its name. Edges with no sign have no influence.
pub fn centralities(network: &Network, groups: &[String]) -> Result<Vec<(&'static str, Vec<f64>)>> {
    of_ties(network, &network.ties(), groups)
}

/// The same of the differences between two networks' edges.
pub fn distances(
    [ours, theirs]: [&Network; 2],
    groups: &[String],
) -> Result<Vec<(&'static str, Vec<f64>)>> {
    let ties = Vec::from_iter(ours.ties().iter().zip(theirs.ties()).map(|(a, b)| a - b));
    of_ties(ours, &ties, groups)
}

fn of_ties(
    network: &Network,
    ties: &[f64],
    groups: &[String],
) -> Result<Vec<(&'static str, Vec<f64>)>> {
    let n = network.variables();
    let numbers = Vec::from_iter(
        groups
            .iter()
            .filter_map(|own| groups.iter().position(|it| it == own)),
    );
    let all = Centrality::new(
        &symmetric(n, ties.iter().copied()),
        Some(&numbers[..]).filter(|it| !it.is_empty()),
    )?;
    let mut found = vec![("strength", all.strength)];
    if (0..n).any(|node| network.is_signed([node; 2])) {
        let signed = (pairs::all(n).zip(ties))
            .map(|((i, j), tie)| f64::from(network.is_signed([i, j])) * tie);
        found.push((
            INFLUENCE,
            Centrality::new(&symmetric(n, signed), None)?.expected_influence,
        ));
    }
    found.extend(all.bridge_strength.map(|values| (BRIDGE, values)));
    Ok(found)
}

impl Nodes {
    pub fn grouped(groups: &[String]) -> Self {
        Self {
            groups: groups.to_vec(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Keeps the intervals of a statistic, if there were enough resamples.
    ///
    /// A resample adds noise to every edge, and so raises a sum of their sizes. Its percentiles
    /// are therefore moved back by the mean of that rise. The estimate holds such noise too, so its
    /// lower end takes off all that the `distances` from the resamples allow.
    pub fn add_intervals(
        &mut self,
        name: &str,
        estimates: &[f64],
        found: &[Variation],
        distances: &[Variation],
    ) {
        let least = if name == INFLUENCE { f64::MIN } else { 0.0 };
        let most = if name == PREDICTABILITY {
            1.0
        } else {
            f64::MAX
        };
        let interval = |(node, (&value, it)): (usize, (&f64, &Variation))| {
            let [lower, upper] = [it.lower, it.upper].map(|end| end - it.mean + value);
            let distance = distances.get(node).filter(|_| name != INFLUENCE);
            let lower = distance.map_or(lower, |distance| value - distance.upper);
            [lower.clamp(least, value), upper.clamp(value, most)]
        };
        if found.iter().all(|it| it.lower.is_finite()) {
            (self.intervals).insert(
                name.into(),
                estimates
                    .iter()
                    .zip(found)
                    .enumerate()
                    .map(interval)
                    .collect(),
            );
        }
    }

    /// Refuses a saved record that is not of this many variables.
    pub fn check(&self, variables: usize) -> Result<()> {
        let mut sizes = [self.groups.len(), self.predictability.len()]
            .into_iter()
            .filter(|&size| size > 0);
        ensure!(
            sizes.all(|size| size == variables)
                && self.intervals.values().all(|it| it.len() == variables),
            "meta.json describes another number of nodes than it names"
        );
        Ok(())
    }
}

impl Listing<'_> {
    /// Each statistic of the nodes, with the ends of its interval. NaN is what is not known.
    fn node_statistics(&self) -> Result<Vec<Dots>> {
        let (saved, n) = (&self.outcome.meta.nodes, self.network.variables());
        let mut found = BTreeMap::from_iter(centralities(&self.network, self.groups())?);
        found.extend(
            (!saved.predictability.is_empty())
                .then(|| (PREDICTABILITY, saved.predictability.clone())),
        );
        let statistic = |name: &str| {
            let is_current = name != BRIDGE || self.groups() == saved.groups;
            let intervals = saved.intervals.get(name).filter(|_| is_current);
            let of_node = |node: usize| match found.get(name) {
                Some(values) if name != INFLUENCE || self.network.is_signed([node; 2]) => {
                    let [lower, upper] = intervals.map_or([f64::NAN; 2], |all| all[node]);
                    [values[node], lower, upper]
                }
                _ => [f64::NAN; 3],
            };
            Dots {
                heading: name.into(),
                values: (0..n).map(of_node).collect(),
            }
        };
        let names = ["strength", INFLUENCE, PREDICTABILITY].into_iter();
        Ok(names
            .chain(found.contains_key(BRIDGE).then_some(BRIDGE))
            .map(statistic)
            .collect())
    }

    /// Says so if the nodes have no predictability only because none was asked for.
    pub fn note_unpredicted(&self, run: &Run) {
        if !self.outcome.meta.options.contains_key(PREDICTABILITY) {
            run.notice(message!("the nodes have no predictability, which needs the data; fit with " predictability));
        }
    }

    /// Writes each node's centralities and predictability, and then any intervals.
    pub(super) fn write_nodes(&self, sink: &mut Sink) -> Result<()> {
        let (meta, statistics) = (&self.outcome.meta, self.node_statistics()?);
        let bounded = Vec::from_iter(
            statistics
                .iter()
                .filter(|_| !meta.nodes.intervals.is_empty()),
        );
        let mut header = vec!["name".to_owned()];
        header.extend(statistics.iter().map(|it| it.heading.clone()));
        header.extend(
            bounded
                .iter()
                .flat_map(|it| ["lower", "upper"].map(|end| format!("{}_{end}", it.heading))),
        );
        let mut csv = CsvWriter::of_fit(sink, header, meta.report.converged)?;
        for (node, name) in meta.variables.names().iter().enumerate() {
            let ends = bounded.iter().flat_map(|it| &it.values[node][1..]);
            csv.text(name);
            for &value in statistics.iter().map(|it| &it.values[node][0]).chain(ends) {
                csv.number(value);
            }
            csv.end_row()?;
        }
        Ok(())
    }

    /// The same as SVG, from the strongest node down.
    pub(super) fn node_plot(&self) -> Result<String> {
        let mut panels = self.node_statistics()?;
        let mut order = Vec::from_iter(0..self.network.variables());
        order.sort_by(|&a, &b| panels[0].values[b][0].total_cmp(&panels[0].values[a][0]));
        panels.retain(|panel| panel.values.iter().any(|value| value[0].is_finite()));
        for panel in &mut panels {
            panel.heading = panel.heading.replace('_', " ");
            panel.values = order.iter().map(|&node| panel.values[node]).collect();
        }
        let sorted = |list: &[String]| {
            Vec::from_iter(order.iter().filter_map(|&node| list.get(node).cloned()))
        };
        let names = Vec::from_iter(
            sorted(self.outcome.meta.variables.names())
                .iter()
                .map(|name| plot::shortened(name)),
        );
        let subtitle = match self.outcome.meta.nodes.intervals.is_empty() {
            true => "the nodes, from the strongest down",
            false => "the nodes, from the strongest down, with 95% bootstrap intervals",
        };
        let groups = (self.groups(), &order[..]);
        Ok(plot::dots(
            &names,
            groups,
            &panels,
            [&self.title(), subtitle],
        ))
    }
}
