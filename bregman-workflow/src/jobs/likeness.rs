//! How like a family the sequences are that its model draws.

use bregman_core::{Samples, Workload};
use bregman_estimators::FitCheck;
use bregman_io::alignment::agreements;
use bregman_io::wording::{count, labelled_lines};
use bregman_io::{Run, message};
use rayon::prelude::*;
use serde::Serialize;

use crate::Result;
use crate::families::ModelName;

/// Frequencies are judged on this many draws, even if fewer are wanted, and on no more than that.
pub const FEWEST_DRAWS: usize = 1000;
const MOST_DRAWS: usize = 20_000;
/// The most draws whose nearest natural sequence is sought.
const MOST_SEARCHED: usize = 1000;
/// Draws are poor below these shares of the attainable r, for single sites and for pairs.
const POOR: [f64; 2] = [0.9, 0.8];
/// Where less than this is attainable, the family's frequencies are mostly chance.
const LEAST_ATTAINABLE: f64 = 0.5;

/// The match of one kind of frequency.
#[derive(Debug, Clone, Copy, Serialize)]
struct Agreement {
    /// The Pearson correlation of the draws' with the family's.
    r: Option<f64>,
    /// About what the family's true law would reach, with so many sequences and draws.
    attainable: f64,
}

#[derive(Debug, Serialize)]
pub struct Likeness {
    draws: usize,
    one_site: Agreement,
    /// Of the connected correlations f(a, b) − f(a) f(b).
    two_site: Agreement,
    /// The least, median and greatest number of sites at which a draw differs from the natural
    /// sequence nearest to it.
    nearest_distance: [usize; 3],
    sites: usize,
    pub poor: bool,
}

/// Refuses a comparison that would not fit beside the bytes that are `held`.
pub fn check_memory(family: &Samples, draws: usize, held: f64, run: &Run) -> Result<()> {
    let workload = Workload::of(family);
    let bytes = held
        + workload.bytes()
        + FitCheck::memory(&workload, draws.min(MOST_DRAWS))
        + 2.0 * workload.with_rows(draws).bytes();
    let sites = count(family.columns(), "site");
    Ok((run.memory).check(
        bytes,
        format!("comparing draws of {sites} with their family"),
    )?)
}

/// At most this many rows, evenly spaced, since those of one chain follow each other.
pub fn thinned(rows: &Samples, wanted: usize) -> Result<Samples> {
    let all = rows.len();
    Ok(match wanted < all {
        true => rows.select(|row| row * wanted % all < wanted)?,
        false => rows.clone(),
    })
}

impl Agreement {
    /// From the family's values, and the sum of their variances in a single row.
    fn new(r: Option<f64>, values: &[f64], variance: f64, sizes: [f64; 2]) -> Self {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let squares: f64 = values.iter().map(|x| (x - mean).powi(2)).sum();
        let [family, draws] = sizes.map(|size| variance / size);
        let signal = (squares - family).max(0.0);
        let attainable = signal / ((signal + family) * (signal + draws)).sqrt();
        let attainable = if signal > 0.0 { attainable } else { 0.0 };
        Self { r, attainable }
    }

    fn is_below(self, share: f64) -> bool {
        self.attainable >= LEAST_ATTAINABLE && self.r.unwrap_or(0.0) < share * self.attainable
    }

    fn text(self) -> String {
        match self.r {
            Some(r) if self.attainable < LEAST_ATTAINABLE => {
                format!("r = {r:.3} with the family's, which are mostly chance")
            }
            Some(r) => format!(
                "r = {r:.3} with the family's, where a true model has about {:.2}",
                self.attainable
            ),
            None => "too few, or too much alike, to correlate".into(),
        }
    }
}

impl Likeness {
    /// Compares the frequencies of the draws with those of the weighted family.
    pub fn new(family: &Samples, draws: &Samples, run: &Run) -> Result<Self> {
        let draws = thinned(draws, MOST_DRAWS)?;
        let check = FitCheck::new(family, &draws, run.seed)?;
        let (natural, drawn) = (&check.data.means, &check.model.means);
        let of_site = |shares: &[f64]| shares.iter().map(|f| f * (1.0 - f)).sum::<f64>();
        let sites = Vec::from_iter(
            natural
                .chunks(natural.len() / family.columns())
                .map(of_site),
        );
        let singles: f64 = sites.iter().sum();
        // Most pairs are near to independent, where the variances multiply.
        let pairs = 0.5 * (singles * singles - sites.iter().map(|v| v * v).sum::<f64>());
        let sizes = [family.total_weight(), draws.len() as f64];
        Ok(Self {
            draws: draws.len(),
            one_site: Agreement::new(pearson(natural, drawn), natural, singles, sizes),
            two_site: Agreement::new(check.correlation_r, &check.data.covariances, pairs, sizes),
            nearest_distance: [0; 3],
            sites: family.columns(),
            poor: false,
        })
    }

    /// Measures how far these draws are from the family.
    pub fn find_nearest(&mut self, family: &Samples, draws: &Samples) -> Result<()> {
        let (draws, sites) = (thinned(draws, MOST_SEARCHED)?, self.sites);
        let distance = |draw: &[u8]| {
            let natural = family.rows().state_rows();
            sites - natural.map(|row| agreements(draw, row)).max().unwrap_or(0)
        };
        let rows = draws.rows().states().par_chunks(sites);
        let mut distances: Vec<usize> = rows.map(distance).collect();
        distances.sort_unstable();
        self.nearest_distance = [0, draws.len() / 2, draws.len() - 1].map(|at| distances[at]);
        Ok(())
    }

    /// Marks the draws as poor if they are, and says what would do better.
    pub fn judge(&mut self, model: ModelName, run: &Run) {
        let kinds = [("one", self.one_site), ("two", self.two_site)];
        let mut kinds = kinds.into_iter().zip(POOR);
        if let Some(((kind, agreement), _)) = kinds.find(|((_, it), share)| it.is_below(*share)) {
            self.poor = true;
            let advice = match model {
                ModelName::Autoregressive => message!("fit with a smaller " l2),
                _ => message!("for new sequences, fit with " model="autoregressive"),
            };
            run.warn(message!(
                "the draws are unlike the family: their {kind}-site frequencies have "
                (agreement.text()) "; " (advice)
            ));
        }
    }

    pub fn text(&self) -> String {
        let ([least, median, most], sites) = (self.nearest_distance, self.sites);
        labelled_lines([
            ("judged on", count(self.draws, "draw")),
            ("one-site frequencies", self.one_site.text()),
            ("two-site correlations", self.two_site.text()),
            (
                "nearest natural sequence",
                format!("differs at a median of {median} of {sites} sites, from {least} to {most}"),
            ),
        ])
    }
}

fn pearson(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.iter().map(|value| value - mean))
    };
    let (x, y, dot) = (centred(xs), centred(ys), bregman_core::kernel::simd::dot);
    Some(dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()).filter(|r| r.is_finite())
}
