use std::iter::repeat;

use bregman_core::kernel::linalg::{to_vec, view};
use bregman_core::kernel::simd::dot;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::output::{CsvWriter, Sink};
use bregman_io::wording::{count, labelled_lines, number, printable, quoted, some_names};
use bregman_io::{Schema, ensure};
use bregman_scores::FeatureFit;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::inputs;
use super::report::Report;
use crate::Result;
use crate::data::Observations;
use crate::report::Summary;

const DIRECTIONS_SHOWN: usize = 10;
const COLUMNS_SHOWN: usize = 4;
const CLASSES_SHOWN: usize = 5;

/// What `meta.json` says of the directions.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "model", rename = "features")]
pub struct DirectionsMeta {
    pub variables: Schema,
    /// One variable, with levels if it is a class.
    pub target: Schema,
    /// Of the highest moment.
    pub order: u8,
    pub options: Map<String, Value>,
    pub seed: u64,
    pub report: DirectionsReport,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DirectionsReport {
    pub rows: usize,
    /// What was subtracted from the target, which `auto` leaves to the data.
    pub control: String,
    /// Empty if one moment was decomposed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub importance: Vec<f64>,
    /// Of each input, so that the summary can compare a direction's entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deviations: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOut>,
    #[serde(flatten)]
    pub decomposition: Report,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOut {
    pub measure: String,
    pub features: f64,
    pub principal_components: f64,
}

/// The result of `features`, less its moments.
#[derive(Debug)]
pub struct Directions {
    meta: DirectionsMeta,
    rank: usize,
    /// In C order, with a row for each variable.
    vectors: Vec<f64>,
    /// In C order, with a row for each response.
    weights: Vec<f64>,
}

/// With more than two classes, the weights and the moments gain a first axis for the class.
fn stacked(responses: usize, shape: &[usize]) -> Vec<usize> {
    [&[responses][..usize::from(responses > 1)], shape].concat()
}

impl Directions {
    pub fn new(meta: DirectionsMeta, fit: &FeatureFit) -> Self {
        Self {
            meta,
            rank: fit.directions.vectors().ncols(),
            vectors: to_vec(fit.directions.vectors()),
            weights: to_vec(fit.directions.weights()),
        }
    }

    /// Saves them with the moments of their `fit`, if it formed any.
    pub fn save(&self, fit: &FeatureFit, sink: &mut Sink) -> Result<()> {
        let (dim, responses) = (
            self.vectors.len() / self.rank,
            self.weights.len() / self.rank,
        );
        let mut arrays = Arrays::default();
        arrays.add("directions", &[dim, self.rank], &self.vectors);
        arrays.add("weights", &stacked(responses, &[self.rank]), &self.weights);
        if let Some(moments) = &fit.moments {
            for order in 1..=moments.order() {
                let shape = stacked(responses, &vec![dim; order]);
                let mut values = Vec::with_capacity(shape.iter().product());
                for moment in moments.of_order(order) {
                    values.extend_from_slice(moment.to_dense()?.as_slice());
                }
                arrays.add(&format!("moment_{order}"), &shape, values);
            }
        }
        Ok(arrays.save(sink, &self.meta)?)
    }

    pub(crate) fn variables(&self) -> &Schema {
        &self.meta.variables
    }

    /// Writes the features of some rows.
    pub(crate) fn write_features(&self, rows: &Observations, sink: &mut Sink) -> Result<()> {
        let names = (1..=self.rank).map(|j| format!("feature_{j}"));
        let header = ["line".to_owned()].into_iter().chain(names);
        let mut csv = CsvWriter::of_fit(sink, header, self.is_sound())?;
        let vectors = to_vec(view(&self.vectors, self.rank).transpose());
        for (&line, row) in rows.lines.iter().zip(rows.samples.rows().real_rows()) {
            csv.integer(line);
            for vector in vectors.chunks(row.len()) {
                csv.number(dot(row, vector));
            }
            csv.end_row()?;
        }
        Ok(())
    }

    pub(crate) fn load(mut archive: Archive) -> Result<Self> {
        let meta: DirectionsMeta = archive.meta()?;
        meta.variables.check()?;
        meta.target.check()?;
        let (responses, rank) = match archive.shape("weights") {
            Some(&[rank]) => (1, rank),
            Some(&[responses, rank]) => (responses, rank),
            _ => (1, 0),
        };
        let weights = archive.take("weights", &stacked(responses, &[rank]))?;
        ensure!(!weights.is_empty(), "the array weights is empty");
        let dim = inputs::names(&meta.variables).len();
        let vectors = archive.take("directions", &[dim, rank])?;
        for order in 1..=usize::from(meta.order) {
            let shape = stacked(responses, &vec![dim; order]);
            archive.take_optional(&format!("moment_{order}"), &shape)?;
        }
        Ok(Self {
            meta,
            rank,
            vectors,
            weights,
        })
    }

    pub(super) fn report(&self) -> &Report {
        &self.meta.report.decomposition
    }
}

impl Summary for Directions {
    fn is_sound(&self) -> bool {
        self.report().converged
    }

    fn object(&self) -> Value {
        self.report().added_to(json!({
            "model": "features",
            "rows": self.meta.report.rows,
            "variables": self.meta.variables.len(),
            "rank": self.rank,
            "order": self.meta.order,
            "control": self.meta.report.control,
            "inputs": inputs::names(&self.meta.variables),
            "importance": self.meta.report.importance,
            "held_out": self.meta.report.held_out,
        }))
    }

    fn text(&self) -> String {
        let DirectionsMeta {
            variables,
            target,
            order,
            options,
            report,
            ..
        } = &self.meta;
        let kind = match target.all_levels().first().map(Vec::as_slice) {
            None => "numbers".into(),
            Some([zero, one]) => format!("{} = 0, {} = 1", quoted(zero), quoted(one)),
            Some(classes) => format!("classes {}", some_names(classes)),
        };
        let (rows, columns) = (count(report.rows, "row"), count(variables.len(), "column"));
        let score = options.get("score").and_then(Value::as_str).unwrap_or("?");
        let moment = match report.importance.is_empty() {
            true => format!("order {order}, score {score}, control {}", report.control),
            false => "orders pooled, and refined".into(),
        };
        let mut lines = vec![
            ("data".to_owned(), format!("{rows}, {columns}")),
            (
                "target".into(),
                format!("{} ({kind})", quoted(&target.names()[0])),
            ),
            ("moment".into(), moment),
            ("fit".into(), self.report().status.clone()),
        ];
        if let Some(HeldOut {
            measure,
            features,
            principal_components,
        }) = &report.held_out
        {
            let line = format!(
                "{measure} {features:.3}, where principal components give {principal_components:.3}"
            );
            lines.push(("held out".into(), line));
        }
        if !report.deviations.is_empty() {
            lines.push(("entries".into(), "of standardised columns".into()));
        }
        let shown = 0..self.rank.min(DIRECTIONS_SHOWN);
        lines.extend(shown.map(|j| (format!("direction {}", j + 1), self.describe(j))));
        labelled_lines(lines)
    }
}

impl Directions {
    /// A direction's largest entries, and its importance or its weights.
    fn describe(&self, direction: usize) -> String {
        let entries = self.vectors.iter().skip(direction).step_by(self.rank);
        let deviations = self.meta.report.deviations.iter().chain(repeat(&1.0));
        let entries = Vec::from_iter(entries.zip(deviations).map(|(entry, by)| entry * by));
        let length = entries
            .iter()
            .fold(f64::MIN_POSITIVE, |sum, x| sum.hypot(*x));
        let entries = entries.iter().map(|entry| entry / length);
        let mut entries = Vec::from_iter(entries.zip(inputs::names(&self.meta.variables)));
        entries.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        let more = if entries.len() > COLUMNS_SHOWN {
            " ..."
        } else {
            ""
        };
        let term = |(entry, name): (f64, String)| format!("{entry:+.3} {}", printable(&name));
        let terms = Vec::from_iter(entries.into_iter().take(COLUMNS_SHOWN).map(term));
        let weights = self.weights.iter().skip(direction).step_by(self.rank);
        let weights = Vec::from_iter(weights.take(CLASSES_SHOWN).copied().map(number));
        let size = match self.meta.report.importance.get(direction) {
            Some(share) => format!("importance {share:.3}"),
            None => format!("weight {}", weights.join(" ")),
        };
        format!("{}{more} ({size})", terms.join(" "))
    }
}
