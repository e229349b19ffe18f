//! How the rows were sampled: survey weights, clusters, and resamples that follow them.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::{Binomial, Distribution};

use super::design::{Design, Unit};
use super::samples::Samples;
use crate::{Error, Stream, check};

impl Samples {
    /// The same rows, each one observation, with survey weights whose scale means nothing.
    ///
    /// The weights are scaled to sum to Kish's effective number of rows, (Σw)² / Σw², so that
    /// penalties and EBIC weigh the data by the information that they hold.
    ///
    /// ```
    /// use bregman_core::Samples;
    ///
    /// let rows = Samples::binary(1, vec![0, 1, 1])?;
    /// let survey = rows.with_sampling_weights(vec![5000.0; 3])?;
    /// assert_eq!(survey.merged().weights(), [1.0, 2.0]);
    /// assert_eq!(survey.merged().design().count(), 3.0);
    /// # Ok::<(), bregman_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`with_weights`](Self::with_weights), whose weights these replace.
    pub fn with_sampling_weights(self, weights: Vec<f64>) -> Result<Self, Error> {
        let mut data = self.with_effective_counts(weights)?;
        let largest = data.weights().iter().copied().fold(0.0, f64::max);
        let relative = || data.weights().iter().map(|weight| weight / largest);
        let scale = relative().sum::<f64>() / relative().map(|w| w * w).sum::<f64>();
        let weights: Vec<f64> = relative().map(|weight| weight * scale).collect();
        let singles = || Arc::new(Design::of_rows(weights.len(), |_| (1.0, 1.0)));
        data.shares.get_or_insert_with(singles);
        data.with_weights(weights)
    }

    /// The same rows, with weights that say how many independent observations each is worth.
    ///
    /// Unlike counts these need not be whole, as with the sequence weights of an alignment.
    ///
    /// # Errors
    /// As for [`with_weights`](Self::with_weights).
    pub fn with_effective_counts(mut self, weights: Vec<f64>) -> Result<Self, Error> {
        self.counted = false;
        self.with_weights(weights)
    }

    /// The same rows, of which those with the same label are not independent of each other.
    ///
    /// A fit is unchanged. Folds and resamples take whole clusters, and errors compare clusters.
    ///
    /// # Errors
    /// Unless there is one label for each row.
    pub fn with_clusters(mut self, labels: &[usize]) -> Result<Self, Error> {
        check::length("cluster labels", self.len(), labels.len())?;
        let mut rows: Vec<usize> = (0..self.len()).collect();
        rows.sort_by_key(|&row| labels[row]);
        let mut clusters: Vec<_> = rows.chunk_by(|&a, &b| labels[a] == labels[b]).collect();
        // In order of first occurrence, so that the labels' values do not matter.
        clusters.sort_by_key(|rows| rows[0]);
        let mut shares = Design::default();
        for rows in clusters {
            shares.push(rows.iter().map(|&row| (row, 1.0)), 1.0);
        }
        self.shares = Some(Arc::new(shares));
        Ok(self)
    }

    /// New rows with these `weights`, of which row k comes from row `sources[k]` of `origin`.
    ///
    /// Each stays in the cluster or observation of its source, and keeps its kind of weight.
    ///
    /// # Errors
    /// Unless there is a source in `origin` and a valid weight for each row.
    pub fn derived_from(
        mut self,
        origin: &Self,
        sources: &[usize],
        weights: Vec<f64>,
    ) -> Result<Self, Error> {
        check::length("source rows", self.len(), sources.len())?;
        let mut derived = vec![Vec::new(); origin.len()];
        for (row, &source) in sources.iter().enumerate() {
            check::within(
                "a source row",
                source as f64,
                0.0..=(origin.len() - 1) as f64,
            )?;
            derived[source].push(row);
        }
        self.counted = origin.counted;
        self.shares = origin.shares.as_ref().map(|old| {
            let mut shares = Design::default();
            for unit in old.units() {
                let rows = |&(source, share): &(usize, f64)| {
                    derived[source].iter().map(move |&row| (row, share))
                };
                shares.push(unit.rows.iter().flat_map(rows), unit.copies);
            }
            Arc::new(shares)
        });
        self.with_weights(weights)
    }

    /// Whether a row of weight w is w independent observations, as it is without sampling weights
    /// or clusters, and outside a resample.
    pub fn weights_are_copies(&self) -> bool {
        self.shares.is_none()
    }

    /// The independent units: clusters if there are any, and else observations.
    pub fn design(&self) -> Design {
        let weights = self.weights();
        match &self.shares {
            Some(shares) => shares.map(|row, share| (row, share * weights[row])),
            None => Design::of_rows(self.len(), |row| (weights[row], weights[row])),
        }
    }

    /// Checks that the weights say how much information there is, as errors and resamples need.
    ///
    /// # Errors
    /// [`Error::FractionalCount`] for a count that is not a whole number.
    pub fn check_counts(&self) -> Result<(), Error> {
        let fractional = |weight: &f64| self.counted && (weight - weight.round()).abs() > 1e-9;
        match self.weights().iter().position(fractional) {
            Some(row) => Err(Error::FractionalCount {
                value: self.weights()[row],
            }),
            None => Ok(()),
        }
    }

    /// A bootstrap resample: as many [units](Self::design) as there are, drawn with replacement.
    ///
    /// A unit that is drawn twice is one unit of twice the weight, so folds never split it.
    pub fn resample(&self, rng: &mut Stream) -> Self {
        let design = self.design();
        let mut later: Vec<f64> = design.units().map(|unit| unit.copies).collect();
        for index in (1..later.len()).rev() {
            later[index - 1] += later[index];
        }
        let mut left = later[0].round().clamp(1.0, 1e15) as u64;
        let each = later[0] / left as f64;
        let draw = |index: usize, unit: Unit<'_>| {
            let law = Binomial::new(left, unit.copies / later[index]);
            let taken = law.map_or(left, |law| law.sample(rng));
            left -= taken;
            let weight = taken as f64 * each * (unit.weight() / unit.copies);
            (weight, distinct_draws(unit.copies, taken, rng))
        };
        self.of_design(&design.reweighted(draw), true)
    }

    /// The rows that have weight in `design`, which they keep as theirs if `keep` is set.
    pub(super) fn of_design(&self, design: &Design, keep: bool) -> Self {
        let weights = design.row_weights(self.len());
        let (mut rows, mut places) = (Vec::new(), vec![0; self.len()]);
        for row in (0..self.len()).filter(|&row| weights[row] > 0.0) {
            places[row] = rows.len();
            rows.push(row);
        }
        let shares = keep.then(|| design.map(|row, weight| (places[row], weight / weights[row])));
        let kept = rows.iter().map(|&row| weights[row]).collect();
        self.copy_rows(&rows, kept, shares)
    }
}

/// How many different ones of `copies` observations occur in `draws` draws among them.
fn distinct_draws(copies: f64, draws: u64, rng: &mut Stream) -> f64 {
    let copies = copies.floor();
    if copies <= 1.0 || draws <= 1 {
        return 1.0;
    } else if draws > 100 {
        // The number hardly varies, so its mean will do.
        return (-copies * (draws as f64 * (-copies.recip()).ln_1p()).exp_m1()).round();
    }
    let next = |seen: f64, _| seen + f64::from(rng.random::<f64>() * copies >= seen);
    (1..draws).fold(1.0, next)
}
