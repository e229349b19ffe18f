//! Simulated tables whose true network is known.

use anyhow::Result;
use bregman_core::rand::RngExt;
use bregman_core::{Samples, Stream, stream};
use bregman_estimators::{Estimate, Imputation};
use clap::ValueEnum;
use rand_distr::{Distribution, StandardNormal};

/// The correlation of the normal values behind two linked real columns.
const CORRELATION: f64 = 0.4;
/// The share of the variance of those values that the rows of a cluster have in common.
const WITHIN_CLUSTER: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    Normal,
    LogNormal,
    /// 80% zeros
    FloorHeavy,
    /// Normal values above zero, for the non-negative model
    Truncated,
    /// 50% ones
    Fair,
    /// 15% ones
    Uncommon,
    /// 3% ones
    Rare,
}

/// The size and kind of a table, and how its rows are sampled.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub kind: Kind,
    pub rows: usize,
    pub columns: usize,
    /// Whether the rows have log-normal sampling weights.
    pub weighted: bool,
    pub clusters: Option<usize>,
    /// The chance that a cell is missing.
    pub missing: f64,
}

fn normal(rng: &mut Stream) -> f64 {
    StandardNormal.sample(rng)
}

impl Kind {
    /// The share of ones, and the log odds ratio of linked columns.
    pub fn binary(self) -> Option<(f64, f64)> {
        match self {
            Self::Fair => Some((0.5, 1.0)),
            Self::Uncommon => Some((0.15, 1.5)),
            Self::Rare => Some((0.03, 2.5)),
            _ => None,
        }
    }

    fn transform(self, z: f64) -> f64 {
        match self {
            Self::LogNormal => z.exp(),
            Self::FloorHeavy => (z - 0.8416).max(0.0),
            _ => z,
        }
    }

    /// Whether columns i < j are linked: binary ones in a chain, and real ones in pairs.
    pub fn links(self, i: usize, j: usize) -> bool {
        j == i + 1 && (self.binary().is_some() || i.is_multiple_of(2))
    }

    /// The true weight of a link. That of real columns is an integral over the normal values.
    pub fn weight(self) -> f64 {
        if let Some((_, log_odds_ratio)) = self.binary() {
            return log_odds_ratio;
        }
        let grid = || (-450..=450).map(|step| f64::from(step) * 0.02);
        let mut sums = [0.0; 4];
        for (a, b) in grid().flat_map(|a| grid().map(move |b| (a, b))) {
            let (x, y) = (self.transform(a), self.transform(linked(a, b)));
            for (sum, term) in sums.iter_mut().zip([1.0, x, x * x, x * y]) {
                *sum += (-0.5 * (a * a + b * b)).exp() * term;
            }
        }
        let [_, mean, square, product] = sums.map(|sum| sum / sums[0]);
        (product - mean * mean) / (square - mean * mean)
    }

    /// The large-sample error of an edge among independent columns, times the root of the rows.
    pub fn null_error(self) -> Option<f64> {
        let of_binary = |(ones, _): (f64, f64)| (ones * (1.0 - ones)).recip();
        (self != Self::Truncated).then(|| self.binary().map_or(1.0, of_binary))
    }
}

fn linked(first: f64, own: f64) -> f64 {
    CORRELATION * first + (1.0 - CORRELATION * CORRELATION).sqrt() * own
}

/// The chances of a one after a zero and after a one, in a chain that keeps its share of ones.
fn transitions(ones: f64, log_odds_ratio: f64) -> [f64; 2] {
    let odds_ratio = log_odds_ratio.exp();
    let b = 1.0 + 2.0 * ones * (odds_ratio - 1.0);
    let root = (b * b - 4.0 * odds_ratio * (odds_ratio - 1.0) * ones * ones).sqrt();
    let both = 2.0 * odds_ratio * ones * ones / (b + root);
    [(ones - both) / (1.0 - ones), both / ones]
}

impl Shape {
    /// A table of independent columns, or else of linked ones.
    pub fn draw(&self, is_linked: bool, seed: u64) -> Result<Samples> {
        let (d, mut rng) = (self.columns, stream(seed, "table", is_linked.into()));
        let groups = self.clusters.unwrap_or(1);
        let common: Vec<f64> = (0..groups * d).map(|_| normal(&mut rng)).collect();
        let share = self.clusters.map_or(0.0, |_| WITHIN_CLUSTER);
        let mut cells = Vec::new();
        for row in 0..self.rows {
            let mut latent = |column: usize| {
                let own = (1.0 - share).sqrt() * normal(&mut rng);
                own + share.sqrt() * common[row % groups * d + column.min(d - 1)]
            };
            cells.extend(&self.row(is_linked, &mut latent)[..d]);
        }
        let mut data = match self.kind {
            Kind::Truncated => Samples::non_negative(d, cells)?,
            kind if kind.binary().is_none() => Samples::real(d, cells)?,
            _ => Samples::binary(d, cells.iter().map(|&cell| cell as u8).collect())?,
        };
        if self.weighted {
            let weights = (0..self.rows).map(|_| normal(&mut rng).exp());
            data = data.with_sampling_weights(weights.collect())?;
        }
        if self.clusters.is_some() {
            let labels: Vec<usize> = (0..self.rows).map(|row| row % groups).collect();
            data = data.with_clusters(&labels)?;
        }
        Ok(data)
    }

    /// The same rows with some cells hidden at random, as imputation takes them.
    pub fn hide(&self, data: &Samples, seed: u64) -> Result<Samples> {
        let (d, mut rng) = (self.columns, stream(seed, "gaps", 0));
        let mut is_hidden = || rng.random::<f64>() < self.missing;
        let rows = if data.domain().is_discrete() {
            let hide = |&state: &u8| if is_hidden() { 2 } else { state };
            Samples::categorical(vec![3; d], data.rows().states().iter().map(hide).collect())?
        } else {
            let hide = |&cell: &f64| if is_hidden() { Imputation::GAP } else { cell };
            let cells = data.rows().reals().iter().map(hide).collect();
            match self.kind {
                Kind::Truncated => Samples::non_negative(d, cells)?,
                _ => Samples::real(d, cells)?,
            }
        };
        Ok(rows.weighted_like(data)?)
    }

    /// One row from standard normal values. It may have a cell too many.
    fn row(&self, is_linked: bool, latent: &mut dyn FnMut(usize) -> f64) -> Vec<f64> {
        let mut row: Vec<f64> = Vec::new();
        while row.len() < self.columns {
            let (column, a) = (row.len(), latent(row.len()));
            if let Some((ones, weight)) = self.kind.binary() {
                let after = |&last: &f64| transitions(ones, weight)[last as usize];
                let chance = row.last().filter(|_| is_linked).map_or(ones, after);
                let tail = 0.5 * Estimate::new(a, 1.0).p_value();
                row.push(f64::from(if a < 0.0 { tail } else { 1.0 - tail } < chance));
                continue;
            }
            let own = latent(column + 1);
            let b = if is_linked { linked(a, own) } else { own };
            if self.kind != Kind::Truncated || a.min(b) >= 0.0 {
                row.extend([a, b].map(|z| self.kind.transform(z)));
            }
        }
        row
    }
}
