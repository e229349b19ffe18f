use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution};

use super::{Design, Samples};
use crate::{Error, Workload, check, stream};

/// A random partition of samples, for cross-validation.
///
/// A row of weight w counts as w copies (at least one), which may fall in different folds. The
/// partition depends only on the [merged](Samples::merged) rows, so a weight of 2 and a repeated
/// row give the same folds. A cluster, a row with a sampling weight, and the copies that a
/// [resample](Samples::resample) makes of one row each stay in one fold.
#[derive(Debug, Clone)]
pub struct Folds {
    data: Samples,
    design: Design,
    /// For each fold, how many copies it takes of each unit.
    shares: Vec<Vec<f64>>,
}

impl Folds {
    /// The peak bytes of this many folds, while one split is being made but without it.
    pub fn memory(workload: &Workload, folds: usize) -> f64 {
        let (merging, rows) = (workload.merging(), workload.distinct_rows() as f64);
        merging.held + merging.working.max(8.0 * rows * (folds as f64 + 12.0))
    }

    /// Deals the rows into `folds` folds, or into fewer if there are too few rows to fill them.
    ///
    /// # Errors
    /// If `folds` is not between 2 and 1000, or the rows cannot fill two folds.
    pub fn new(data: &Samples, folds: usize, seed: u64) -> Result<Self, Error> {
        check::within("the number of folds", folds as f64, 2.0..=1000.0)?;
        let data = data.merged();
        let mut rng = stream(seed, "folds", 0);
        let design = data.design();
        let sizes: Vec<f64> = design.units().map(|unit| unit.copies).collect();
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.shuffle(&mut rng);
        let mut shares = vec![vec![0.0; sizes.len()]; folds];
        let mut singles = 0;
        for unit in order {
            let size = sizes[unit];
            let copies = size.clamp(1.0, 1e15) as u64;
            if copies == 1 {
                // Dealing single units in turn keeps the folds the same size.
                shares[singles % folds][unit] = size;
                singles += 1;
                continue;
            }
            let mut left = copies;
            for (fold, share) in shares.iter_mut().enumerate() {
                let law = Binomial::new(left, 1.0 / (folds - fold) as f64);
                let taken = law.map_or(left, |law| law.sample(&mut rng));
                share[unit] = taken as f64 * (size / copies as f64);
                left -= taken;
            }
        }
        shares.retain(|share| share.iter().any(|&copies| copies > 0.0));
        if shares.len() < 2 {
            return Err(Error::Value {
                name: match data.shares {
                    Some(_) => "the number of independent rows or clusters",
                    None => "the total row weight",
                },
                value: design.count(),
                expected: "large enough to hold some rows out".into(),
            });
        }
        Ok(Self {
            data,
            design,
            shares,
        })
    }

    /// For each fold in turn, the rows of all the other folds and its own: `(train, test)`.
    pub fn splits(&self) -> impl ExactSizeIterator<Item = (Samples, Samples)> + '_ {
        (0..self.shares.len()).map(|test| self.split(test))
    }

    /// The first of the [`splits`](Self::splits), where one held-out part is enough.
    pub fn hold_out(&self) -> (Samples, Samples) {
        self.split(0)
    }

    /// The rows of each fold in turn.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Samples> + '_ {
        (0..self.shares.len()).map(|part| self.union(|fold| fold == part))
    }

    fn split(&self, test: usize) -> (Samples, Samples) {
        (
            self.union(|fold| fold != test),
            self.union(|fold| fold == test),
        )
    }

    fn union(&self, wanted: impl Fn(usize) -> bool) -> Samples {
        let design = self.design.reweighted(|index, unit| {
            let folds = (0..self.shares.len()).filter(|&fold| wanted(fold));
            let copies: f64 = folds.map(|fold| self.shares[fold][index]).sum();
            (copies * (unit.weight() / unit.copies), copies)
        });
        self.data.of_design(&design, self.data.shares.is_some())
    }
}
