use bregman_core::{Conditionals, Stream, Sweep};

use super::local::Local;

/// Gibbs sweeps that ask only for the changes at each site.
pub(super) struct LocalConditionals<'a> {
    local: &'a Local,
    coefficients: &'a [f64],
    /// Where each site's states start in a list of them all.
    firsts: Vec<usize>,
}

impl<'a> LocalConditionals<'a> {
    pub fn new(local: &'a Local, coefficients: &'a [f64]) -> Self {
        let first = |next: &mut usize, count: &usize| Some(std::mem::replace(next, *next + count));
        Self {
            local,
            coefficients,
            firsts: local.levels.iter().scan(0, first).collect(),
        }
    }
}

impl Conditionals for LocalConditionals<'_> {
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64) {
        let mut features = self.local.no_changes();
        self.local.features(row, &mut features);
        (Vec::new(), features.all().dot(self.coefficients))
    }

    fn sweep(&self, row: &mut [u8], _: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64 {
        let (mut changes, mut change) = (self.local.no_changes(), 0.0);
        let [mut logits, mut scratch] = [[0.0; 256]; 2];
        for &site in sweep.sites {
            let logits = &mut logits[..self.local.levels[site]];
            (self.local).logits(self.coefficients, (row, site), &mut changes, logits);
            let state = sweep.draw(logits, self.firsts[site], &mut scratch, rng);
            change += logits[usize::from(state)] - logits[usize::from(row[site])];
            row[site] = state;
        }
        change
    }

    /// It supposes that the user's function reads the whole row.
    fn cost(&self) -> f64 {
        let levels = &self.local.levels;
        (levels.iter().sum::<usize>() * (40 + levels.len())) as f64
    }
}
