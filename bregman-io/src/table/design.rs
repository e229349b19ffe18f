//! The columns that say how rows were sampled: counts, sampling weights and clusters.

use std::hash::{DefaultHasher, Hash, Hasher};

use bregman_core::Samples;

use super::cells::JOB;
use super::value::Value;
use crate::{Memory, Result, bail, ensure};

/// Whole numbers from here on are not all different as `f64`.
const INEXACT: f64 = (1u64 << 53) as f64;

/// Each list has an entry for every row, or else none.
#[derive(Debug, Default)]
pub struct Design {
    pub weights: Vec<f64>,
    /// Whether the weights are those of a survey, and not counts.
    pub is_survey: bool,
    /// Hashes stand for the labels, which are never shown, so that a row takes eight bytes.
    clusters: Vec<u64>,
}

impl Design {
    pub fn push_weight(&mut self, value: Option<Value>, memory: &Memory) -> Result<()> {
        memory.grow(&mut self.weights, 1, JOB)?;
        match value {
            Some(Value::Number(weight)) if weight >= 0.0 && weight.is_finite() => {
                self.weights.push(weight)
            }
            Some(value) => bail!("the weight {value} is not a finite number of 0 or more"),
            None => bail!("the weight is missing"),
        }
        Ok(())
    }

    /// Labels are compared as written, since long identifiers may be equal as numbers.
    pub fn push_cluster(&mut self, label: &str, memory: &Memory) -> Result<()> {
        self.push_label(Value::parse(label).map(|_| label), memory)
    }

    /// The same for a cell of an array.
    pub fn push_cluster_number(&mut self, label: f64, memory: &Memory) -> Result<()> {
        ensure!(
            label.is_nan() || label.abs() < INEXACT,
            "the cluster {label} is too large to tell from its neighbours"
        );
        self.push_label((!label.is_nan()).then(|| (label + 0.0).to_bits()), memory)
    }

    fn push_label(&mut self, label: Option<impl Hash>, memory: &Memory) -> Result<()> {
        ensure!(label.is_some(), "the cluster is missing");
        let mut hasher = DefaultHasher::new();
        label.hash(&mut hasher);
        memory.grow(&mut self.clusters, 1, JOB)?;
        self.clusters.push(hasher.finish());
        Ok(())
    }

    /// Removes rows, given in rising order.
    pub fn remove_rows(&mut self, rows: &[usize]) {
        fn remove<T>(list: &mut Vec<T>, rows: &[usize]) {
            let mut kept = (0..).map(|row| rows.binary_search(&row).is_err());
            list.retain(|_| kept.next() == Some(true));
        }
        remove(&mut self.weights, rows);
        remove(&mut self.clusters, rows);
    }

    /// A bound on the bytes for each row that [`Self::apply`] allocates.
    pub fn row_bytes(&self) -> f64 {
        if self.is_survey || !self.clusters.is_empty() {
            200.0
        } else {
            0.0
        }
    }

    pub fn apply(self, mut samples: Samples) -> Result<Samples> {
        if !self.clusters.is_empty() {
            let mut sorted = self.clusters.clone();
            sorted.sort_unstable();
            let rank = |label| sorted.partition_point(|other| other < label);
            samples = samples.with_clusters(&Vec::from_iter(self.clusters.iter().map(rank)))?;
        }
        Ok(match (self.weights.is_empty(), self.is_survey) {
            (true, _) => samples,
            (false, true) => samples.with_sampling_weights(self.weights)?,
            (false, false) => samples.with_weights(self.weights)?,
        })
    }
}
