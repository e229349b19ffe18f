use anyhow::Result;
use bregman_core::kernel::linalg::to_vec;
use bregman_scores::{Control, Directions, FeatureFit};
use serde_json::{Value, json};

use super::labelled::Labelled;
use super::options::Args;
use crate::archive::Arrays;
use crate::commands::decomposition;
use crate::context::Context;
use crate::model::Observations;
use crate::output::{CsvWriter, Destination, number};
use crate::wording::{count, labelled_lines, quoted, some_names};

/// The directions that the summary spells out, and the columns of each.
const SHOWN: (usize, usize) = (10, 4);

/// A finished run, to be shown and saved.
pub struct Results<'a> {
    pub args: &'a Args,
    pub data: &'a Labelled,
    pub fit: &'a FeatureFit,
}

impl Results<'_> {
    pub fn text(&self) -> String {
        let (
            Labelled {
                variables,
                rows,
                target_variable,
                ..
            },
            vectors,
        ) = (self.data, self.fit.directions.vectors());
        let kind = match target_variable.levels.first().map(Vec::as_slice) {
            None => "numbers".into(),
            Some([zero, one]) => format!("{} = 0, {} = 1", quoted(zero), quoted(one)),
            Some(classes) => format!("classes {}", some_names(classes)),
        };
        let mut lines = vec![
            (
                "data".to_owned(),
                format!(
                    "{}, {}",
                    count(rows.samples.len(), "row"),
                    count(variables.names.len(), "column")
                ),
            ),
            (
                "target".into(),
                format!("{} ({kind})", quoted(&target_variable.names[0])),
            ),
            (
                "moment".into(),
                format!(
                    "order {}, score {}, control {}",
                    self.args.order,
                    self.args.score,
                    self.control()
                ),
            ),
            ("fit".into(), decomposition::status(&self.fit.report)),
        ];
        for (j, direction) in vectors.col_iter().enumerate().take(SHOWN.0) {
            let mut largest: Vec<usize> = (0..direction.nrows()).collect();
            largest.sort_by(|&a, &b| direction[b].abs().total_cmp(&direction[a].abs()));
            let terms = largest
                .iter()
                .take(SHOWN.1)
                .map(|&i| format!("{:+.3} {}", direction[i], variables.names[i]));
            let more = if largest.len() > SHOWN.1 { " ..." } else { "" };
            let weights = self
                .fit
                .directions
                .weights()
                .col(j)
                .iter()
                .take(5)
                .map(|&weight| number(weight));
            let (terms, weights) = (
                terms.collect::<Vec<_>>().join(" "),
                weights.collect::<Vec<_>>().join(" "),
            );
            lines.push((
                format!("direction {}", j + 1),
                format!("{terms}{more} (weight {weights})"),
            ));
        }
        labelled_lines(lines)
    }

    pub fn object(&self) -> Value {
        let mut object = json!({
            "rows": self.data.rows.samples.len(),
            "variables": self.data.variables.names.len(),
            "rank": self.args.rank,
            "order": self.args.order,
            "control": self.control(),
        });
        decomposition::describe(&self.fit.report, &mut object);
        object
    }

    /// With more than two classes, the weights and the moments gain a first axis for the class.
    pub fn save(&self, output: &Destination, context: &Context) -> Result<()> {
        let (args, directions) = (self.args, &self.fit.directions);
        let ((dim, rank), responses) = (directions.vectors().shape(), self.data.target.responses());
        let stacked =
            |shape: &[usize]| [&[responses][..usize::from(responses > 1)], shape].concat();
        let mut arrays = Arrays::default();
        arrays.add("directions", &[dim, rank], to_vec(directions.vectors()));
        arrays.add("weights", &stacked(&[rank]), to_vec(directions.weights()));
        if let Some(moments) = &self.fit.moments {
            for order in 1..=moments.order() {
                let mut values = Vec::with_capacity(responses * dim.pow(order as u32));
                for moment in moments.of_order(order) {
                    values.extend_from_slice(moment.to_dense()?.as_slice());
                }
                arrays.add(
                    &format!("moment_{order}"),
                    &stacked(&vec![dim; order]),
                    values,
                );
            }
        }
        let meta = json!({
            "model": "features",
            "variables": self.data.variables,
            "target": self.data.target_variable,
            "options": {
                "rank": args.rank,
                "order": args.order,
                "score": args.score.to_string(),
                "control": args.control,
                "matrix_free": args.matrix_free,
            },
            "seed": context.seed,
            "report": self.object(),
            "warnings": context.warnings(),
        });
        arrays.save(output, &meta)
    }

    fn control(&self) -> &'static str {
        match self.fit.control {
            Control::Units => "units",
            Control::Linear => "linear",
            Control::Mean => "mean",
            _ => "none",
        }
    }
}

pub fn write_features(
    directions: &Directions,
    rows: &Observations,
    output: &Destination,
) -> Result<()> {
    let (features, rank) = (
        directions.project(&rows.samples)?,
        directions.vectors().ncols(),
    );
    let header = ["line".to_owned()]
        .into_iter()
        .chain((1..=rank).map(|j| format!("feature_{j}")));
    output.write(|sink| {
        let mut csv = CsvWriter::new(sink, header)?;
        for (&line, features) in rows.lines.iter().zip(features.chunks(rank)) {
            features
                .iter()
                .fold(csv.integer(line), |csv, &feature| csv.number(feature))
                .end_row()?;
        }
        Ok(())
    })
}
