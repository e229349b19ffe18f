//! Features that are given by how they change with one site.

use std::sync::Arc;

use bregman_core::laws::Law;
use bregman_core::rand::RngExt;
use bregman_core::stream;

use crate::Error;

type Describe = dyn Fn(&[u8], usize, u8, &mut Changes) + Send + Sync;

/// The features of a [`DiscreteFamily::local`](crate::DiscreteFamily::local) model that change when
/// one site leaves the state 0.
#[derive(Debug, Clone)]
pub struct Changes {
    count: usize,
    /// The features that rise by exactly 1, as most do. They take a quarter of the memory.
    pub(super) units: Vec<u32>,
    pub(super) others: Vec<(u32, f64)>,
}

impl Changes {
    /// Says that a feature, counted from 0, rises by this amount.
    #[inline]
    pub fn add(&mut self, feature: usize, amount: f64) -> &mut Self {
        if feature >= self.count {
            self.others.push((0, f64::NAN));
        } else if amount == 1.0 {
            self.units.push(feature as u32);
        } else if amount != 0.0 {
            self.others.push((feature as u32, amount));
        }
        self
    }

    pub(super) fn clear(&mut self) {
        self.units.clear();
        self.others.clear();
    }

    pub(super) fn all(&self) -> Part<'_> {
        Part {
            units: &self.units,
            others: &self.others,
        }
    }
}

/// A sparse vector of features.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub units: &'a [u32],
    pub others: &'a [(u32, f64)],
}

impl Part<'_> {
    #[inline(always)]
    pub fn dot(self, coefficients: &[f64]) -> f64 {
        let mut sum = 0.0;
        for &feature in self.units {
            sum += coefficients[feature as usize];
        }
        for &(feature, amount) in self.others {
            sum += amount * coefficients[feature as usize];
        }
        sum
    }

    /// Adds the vector times `scale` to `sums`, which may have no place for a base measure.
    #[inline(always)]
    pub fn add_to(self, sums: &mut [f64], scale: f64) {
        for &feature in self.units {
            if let Some(sum) = sums.get_mut(feature as usize) {
                *sum += scale;
            }
        }
        for &(feature, amount) in self.others {
            if let Some(sum) = sums.get_mut(feature as usize) {
                *sum += scale * amount;
            }
        }
    }

    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> {
        let units = self.units.iter().map(|&feature| (feature, 1.0));
        (units.chain(self.others.iter().copied()))
            .map(|(feature, amount)| (feature as usize, amount))
    }
}

#[derive(Clone)]
pub(super) struct Local {
    pub describe: Arc<Describe>,
    pub levels: Vec<usize>,
    pub count: usize,
}

impl Local {
    pub fn no_changes(&self) -> Changes {
        Changes {
            count: self.count,
            units: Vec::new(),
            others: Vec::new(),
        }
    }

    /// Replaces `changes` by the features of a row, reached from the row of zeros a site at a time.
    pub fn features(&self, row: &[u8], changes: &mut Changes) {
        let mut path = vec![0; row.len()];
        changes.clear();
        for (site, &state) in row.iter().enumerate().filter(|(_, state)| **state > 0) {
            (self.describe)(&path, site, state, changes);
            path[site] = state;
        }
    }

    /// Writes the logit of each state of a site. The row is left as it was.
    pub fn logits(
        &self,
        coefficients: &[f64],
        (row, site): (&mut [u8], usize),
        changes: &mut Changes,
        logits: &mut [f64],
    ) {
        let own = std::mem::take(&mut row[site]);
        logits[0] = 0.0;
        for (state, logit) in logits.iter_mut().enumerate().skip(1) {
            changes.clear();
            (self.describe)(row, site, state as u8, changes);
            *logit = changes.all().dot(coefficients);
        }
        row[site] = own;
    }

    /// Checks on random rows, from sparse to full, that the changes are those of some features.
    pub fn check(&self) -> Result<(), Error> {
        const TRIALS: usize = 256;
        let (mut rng, mut changes) = (stream(0, "local features", 0), self.no_changes());
        let coefficients = Vec::from_iter((0..self.count).map(|_| rng.random_range(1.0..2.0)));
        for trial in 0..TRIALS {
            let (fill, site) = (rng.random::<f64>(), trial % self.levels.len());
            let site = if self.levels.len() > TRIALS {
                rng.random_range(0..self.levels.len())
            } else {
                site
            };
            let state = |&count: &usize| match count > 1 && rng.random::<f64>() < fill {
                true => rng.random_range(1..count) as u8,
                false => 0,
            };
            let mut row: Vec<u8> = self.levels.iter().map(state).collect();
            let mut logits = vec![0.0; self.levels[site]];
            self.logits(&coefficients, (&mut row, site), &mut changes, &mut logits);
            let own = rng
                .random_range(0..logits.len())
                .max(1)
                .min(logits.len() - 1);
            let [before, after] = [0, own].map(|state| {
                row[site] = state as u8;
                self.features(&row, &mut changes);
                changes.all().dot(&coefficients)
            });
            let (found, expected) = (logits[own], after - before);
            let gap = (found - expected).abs();
            if gap > 1e-9 * (1.0 + before.abs() + after.abs()) || !gap.is_finite() {
                return Err(Error::Input(bregman_core::Error::Law {
                    law: Law::PathIndependence,
                    piece: format!("local model's site {}", site + 1).into(),
                    point: row.iter().map(|&state| f64::from(state)).collect(),
                    what: "a random sum of its changes, which must all exist and be finite,",
                    found,
                    expected,
                }));
            }
        }
        Ok(())
    }
}
