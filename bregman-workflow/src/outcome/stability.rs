//! How a network's edges vary over resamples of the rows.

use bregman_estimators::Variation;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;

use crate::Result;
use crate::edges::{Network, above_diagonal, symmetric};

/// A column of the table of edges, which is also an n×n array of the model file.
struct Statistic {
    name: &'static str,
    heading: Option<&'static str>,
    of: fn(&Variation) -> f64,
}

const STATISTICS: [Statistic; 5] = [
    Statistic {
        name: "bootstrap_mean",
        heading: None,
        of: |edge| edge.mean,
    },
    Statistic {
        name: "bootstrap_error",
        heading: None,
        of: |edge| edge.deviation,
    },
    Statistic {
        name: "bootstrap_lower",
        heading: Some("2.5%"),
        of: |edge| edge.lower,
    },
    Statistic {
        name: "bootstrap_upper",
        heading: Some("97.5%"),
        of: |edge| edge.upper,
    },
    Statistic {
        name: "bootstrap_frequency",
        heading: Some("selected"),
        of: |edge| edge.frequency,
    },
];

/// The array that has a 1 for each pair without an interval, whose ends are saved as 0.
const WITHHELD: &str = "bootstrap_withheld";

/// A symmetric matrix for each of the [`STATISTICS`].
#[derive(Debug)]
pub struct Stability {
    variables: usize,
    matrices: Vec<Vec<f64>>,
    withheld: Option<Vec<f64>>,
}

impl Stability {
    /// From the variation of all pairs, in row order.
    pub fn new(variables: usize, pairs: &[Variation]) -> Self {
        let matrix = |statistic: &Statistic| {
            let values = pairs.iter().map(statistic.of);
            symmetric(variables, values.map(|x| if x.is_nan() { 0.0 } else { x }))
        };
        let withheld = symmetric(variables, pairs.iter().map(|x| f64::from(x.lower.is_nan())));
        Self {
            variables,
            matrices: STATISTICS.iter().map(matrix).collect(),
            withheld: withheld.contains(&1.0).then_some(withheld),
        }
    }

    pub fn add_to<'a>(&'a self, arrays: &mut Arrays<'a>) {
        for (statistic, matrix) in STATISTICS.iter().zip(&self.matrices) {
            arrays.add(statistic.name, &[self.variables; 2], matrix);
        }
        if let Some(withheld) = &self.withheld {
            arrays.add(WITHHELD, &[self.variables; 2], withheld);
        }
    }

    pub fn load(archive: &mut Archive, variables: usize) -> Result<Option<Self>> {
        let mut matrices = Vec::new();
        for statistic in &STATISTICS {
            matrices.extend(archive.take_optional(statistic.name, &[variables; 2])?);
        }
        ensure!(
            [0, STATISTICS.len()].contains(&matrices.len()),
            "some of the bootstrap's arrays are missing"
        );
        Ok((!matrices.is_empty()).then_some(Self {
            variables,
            matrices,
            withheld: archive.take_optional(WITHHELD, &[variables; 2])?,
        }))
    }

    /// Adds each edge's interval and selection frequency.
    pub fn annotate(&self, network: &mut Network) {
        let by_pair = |matrix: &Vec<f64>| Vec::from_iter(above_diagonal(matrix));
        let mut columns = Vec::from_iter(self.matrices.iter().map(by_pair));
        let ends = columns[2].iter().zip(&columns[3]);
        let holds_zero = ends.map(|(&lower, &upper)| lower <= 0.0 && upper >= 0.0);
        network.doubt("bootstrap interval holds 0", holds_zero);
        for (pair, flag) in self.withheld.iter().flat_map(by_pair).enumerate() {
            if flag != 0.0 {
                (columns[2][pair], columns[3][pair]) = (f64::NAN, f64::NAN);
            }
        }
        for (statistic, column) in STATISTICS.iter().zip(columns) {
            network.add(statistic.name, statistic.heading, column);
        }
    }
}
