use bregman_core::kernel::linalg::to_vec;
use bregman_io::archive::{Archive, Arrays};
use bregman_io::ensure;
use bregman_io::output::Sink;
use bregman_io::wording::{labelled_lines, number};
use bregman_tensor::Cp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ranks::{self, RankRow};
use super::report::Report;
use crate::Result;
use crate::plot::components::{self, Curves};
use crate::report::Summary;

const WEIGHTS_SHOWN: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "model", rename = "cp")]
struct Meta {
    shape: Vec<usize>,
    /// Whether all the modes share `factor_0`.
    symmetric: bool,
    /// The number of missing entries, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    missing: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ranks: Vec<RankRow>,
    options: Value,
    seed: u64,
    report: Report,
}

impl Meta {
    /// The name and the rows of each factor that is stored.
    fn factors(&self) -> impl Iterator<Item = (String, usize)> {
        let stored = if self.symmetric { 1 } else { self.shape.len() };
        let modes = self.shape.iter().take(stored).enumerate();
        modes.map(|(mode, &rows)| (format!("factor_{mode}"), rows))
    }
}

/// The result of `cp`.
#[derive(Debug)]
pub struct Factors {
    meta: Meta,
    weights: Vec<f64>,
    /// In C order, with a column for each weight.
    factors: Vec<Vec<f64>>,
}

impl Factors {
    pub fn new(
        cp: &Cp,
        (symmetric, missing, ranks): (bool, usize, Vec<RankRow>),
        options: Value,
        report: Report,
        seed: u64,
    ) -> Self {
        let meta = Meta {
            shape: cp.shape(),
            symmetric,
            missing: Some(missing).filter(|&count| count > 0),
            ranks,
            options,
            seed,
            report,
        };
        let factors = meta.factors().zip(cp.factors());
        Self {
            factors: factors.map(|(_, factor)| to_vec(factor.as_ref())).collect(),
            weights: cp.weights().to_vec(),
            meta,
        }
    }

    pub fn save(&self, sink: &mut Sink) -> Result<()> {
        let (rank, mut arrays) = (self.weights.len(), Arrays::default());
        arrays.add("weights", &[rank], &self.weights);
        for ((name, rows), factor) in self.meta.factors().zip(&self.factors) {
            arrays.add(&name, &[rows, rank], factor);
        }
        Ok(arrays.save(sink, &self.meta)?)
    }

    pub(super) fn load(mut archive: Archive) -> Result<Self> {
        let (meta, rank): (Meta, _) = (archive.meta()?, archive.rows("weights"));
        let fits = |&axis: &usize| !meta.symmetric || axis == meta.shape[0];
        ensure!(
            !meta.shape.is_empty() && meta.shape.iter().all(fits),
            "meta.json gives the impossible shape {:?}",
            meta.shape
        );
        let weights = archive.take("weights", &[rank])?;
        let factors = meta
            .factors()
            .map(|(name, rows)| archive.take(&name, &[rows, rank]));
        let factors = factors.collect::<Result<_, _>>()?;
        Ok(Self {
            meta,
            weights,
            factors,
        })
    }

    fn title(&self) -> String {
        let kind = match self.meta.options["nonnegative"] == true {
            true => "non-negative ",
            false if self.meta.symmetric => "symmetric ",
            false => "",
        };
        format!("{kind}CP of rank {}", self.weights.len())
    }

    /// The columns of each factor, and then the ranks that were compared, as SVG.
    pub fn plot(&self) -> String {
        let rank = self.weights.len();
        let panel = |(mode, factor): (usize, &Vec<f64>)| Curves {
            labels: [format!("Mode {mode}"), "index".into(), "loading".into()],
            first: 0,
            curves: (0..rank)
                .map(|r| factor[r..].iter().step_by(rank).copied().collect())
                .collect(),
        };
        let panels = self
            .factors
            .iter()
            .enumerate()
            .map(panel)
            .chain(ranks::panels(&self.meta.ranks));
        let names = self
            .weights
            .iter()
            .zip(1..)
            .map(|(weight, r)| format!("{r}: weight {}", number(*weight)));
        components::curves(
            &Vec::from_iter(panels),
            &Vec::from_iter(names),
            [&self.title(), &self.report().status],
        )
    }

    pub(super) fn report(&self) -> &Report {
        &self.meta.report
    }
}

impl Summary for Factors {
    fn is_sound(&self) -> bool {
        self.report().converged
    }

    fn object(&self) -> Value {
        let mut object = self.report().added_to(json!({
            "model": "cp",
            "shape": self.meta.shape,
            "rank": self.weights.len(),
            "symmetric": self.meta.symmetric,
            "nonnegative": self.meta.options["nonnegative"] == true,
            "missing": self.meta.missing.unwrap_or(0),
            "weights": self.weights,
        }));
        if !self.meta.ranks.is_empty() {
            object["ranks"] = json!(self.meta.ranks);
            object["suggested_rank"] = self.weights.len().into();
        }
        object
    }

    fn text(&self) -> String {
        let shape = Vec::from_iter(self.meta.shape.iter().map(usize::to_string));
        let shown = Vec::from_iter(self.weights.iter().take(WEIGHTS_SHOWN).copied().map(number));
        let rank = self.weights.len();
        let more = if rank > WEIGHTS_SHOWN { " ..." } else { "" };
        let missing = (self.meta.missing).map(|count| format!(", with {count} missing"));
        let lines = labelled_lines([
            ("tensor", shape.join(" x ") + &missing.unwrap_or_default()),
            ("model", self.title()),
            ("fit", self.report().status.clone()),
            ("weights", shown.join(" ") + more),
        ]);
        match &self.meta.ranks[..] {
            [] => lines,
            rows => lines + &ranks::table(rows, rank),
        }
    }
}
