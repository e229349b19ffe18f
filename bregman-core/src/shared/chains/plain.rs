//! The conditional laws of a model that has no fast path for them.

use crate::{Conditionals, Discrete, Domain, RowBuffer, Stream, Sweep};

/// The model's own conditionals, or else ones that ask it for [`Discrete::site_logits`].
pub(super) fn conditionals(model: &dyn Discrete) -> Box<dyn Conditionals + '_> {
    model.fast_paths().conditionals().unwrap_or_else(|| {
        let domain = model.domain();
        Box::new(Plain {
            model,
            offsets: offsets(&domain),
            domain,
        })
    })
}

/// Where each site's states start in a list of them all, and then their number.
pub(super) fn offsets(domain: &Domain) -> Vec<usize> {
    let mut offsets = vec![0];
    for (site, count) in domain.levels().into_iter().enumerate() {
        offsets.push(offsets[site] + count);
    }
    offsets
}

struct Plain<'a> {
    model: &'a dyn Discrete,
    domain: Domain,
    offsets: Vec<usize>,
}

impl Plain<'_> {
    fn buffer(&self, row: &[u8]) -> RowBuffer {
        let mut buffer = RowBuffer::zeros(&self.domain, 1);
        buffer.states_mut().copy_from_slice(row);
        buffer
    }

    fn log_density(&self, row: &RowBuffer) -> f64 {
        let mut out = [0.0];
        self.model.log_density(row.rows(), &mut out);
        out[0]
    }
}

impl Conditionals for Plain<'_> {
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64) {
        (Vec::new(), self.log_density(&self.buffer(row)))
    }

    fn sweep(&self, row: &mut [u8], _: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64 {
        let (mut buffer, mut change) = (self.buffer(row), 0.0);
        let [mut logits, mut scratch] = [[0.0; 256]; 2];
        for &site in sweep.sites {
            let first = self.offsets[site];
            let logits = &mut logits[..self.offsets[site + 1] - first];
            self.model.site_logits(buffer.rows(), site, logits);
            let state = sweep.draw(logits, first, &mut scratch, rng);
            change += logits[usize::from(state)] - logits[usize::from(row[site])];
            (row[site], buffer.states_mut()[site]) = (state, state);
        }
        change
    }

    fn cost(&self) -> f64 {
        let (sites, parameters) = (self.domain.columns(), self.model.parameters().len());
        self.offsets[sites] as f64 * (150 + sites + parameters) as f64
    }
}
