//! Categorical rows, taken through their softmax regressions one site after another.
//!
//! All the rows of a block go through one coupling block at a time, which keeps it in cache.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::rand::RngExt;
use bregman_core::shared::states::pick;
use bregman_core::{Rows, Stream, math};

use crate::potts::{Shape, unrolled};

/// The parameters are those of a Potts model on the sites.
pub(super) struct Softmax<'a> {
    pub order: &'a [usize],
    pub shape: &'a Shape,
    pub parameters: &'a [f64],
}

/// The conditional law of one site, row after row.
#[derive(Default)]
struct Laws {
    /// Less the largest of their row.
    logits: Vec<f64>,
    /// Their exponentials.
    masses: Vec<f64>,
}

impl Softmax<'_> {
    /// The states of each site in turn, in every row.
    fn by_site(&self, rows: Rows<'_>) -> Vec<Vec<u8>> {
        let column = |&column: &usize| rows.state_rows().map(|row| row[column]).collect();
        self.order.iter().map(column).collect()
    }

    /// Sets `laws` to those of `site`, from the `states` of the earlier sites.
    fn condition(&self, site: usize, states: &[Vec<u8>], laws: &mut Laws) {
        let Self {
            shape, parameters, ..
        } = self;
        let (Laws { logits, masses }, field) = (laws, &parameters[shape.field(site)]);
        logits.clear();
        (0..states[site].len()).for_each(|_| logits.extend_from_slice(field));
        vectorised(
            #[inline(always)]
            |_| {
                for (earlier, states) in states[..site].iter().enumerate() {
                    let block = &parameters[shape.block(earlier, site)];
                    unrolled(
                        shape.levels()[earlier],
                        field.len(),
                        #[inline(always)]
                        |_, width| {
                            for (logits, &state) in logits.chunks_exact_mut(width).zip(states) {
                                add(logits, &block[usize::from(state) * width..][..width]);
                            }
                        },
                    );
                }
            },
        );
        for logits in logits.chunks_exact_mut(field.len()) {
            let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            logits.iter_mut().for_each(|logit| *logit -= top);
        }
        masses.clone_from(logits);
        math::exp(masses);
    }

    pub fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (states, mut laws) = (self.by_site(rows), Laws::default());
        out.fill(0.0);
        for (site, &count) in self.shape.levels().iter().enumerate() {
            self.condition(site, &states, &mut laws);
            let rows = laws.logits.chunks(count).zip(laws.masses.chunks(count));
            for (((logits, masses), &state), out) in rows.zip(&states[site]).zip(&mut *out) {
                *out += logits[usize::from(state)] - masses.iter().sum::<f64>().ln();
            }
        }
    }

    pub fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        let (states, mut laws) = (self.by_site(rows), Laws::default());
        for (site, &count) in self.shape.levels().iter().enumerate() {
            self.condition(site, &states, &mut laws);
            let rows = laws.masses.chunks_mut(count).zip(&states[site]);
            for ((residuals, &state), weight) in rows.zip(weights) {
                let scale = -weight / residuals.iter().sum::<f64>();
                residuals.iter_mut().for_each(|mass| *mass *= scale);
                residuals[usize::from(state)] += weight;
                add(&mut gradient[self.shape.field(site)], residuals);
            }
            for (earlier, states) in states[..site].iter().enumerate() {
                let block = &mut gradient[self.shape.block(earlier, site)];
                for (residuals, &state) in laws.masses.chunks(count).zip(states) {
                    add(&mut block[usize::from(state) * count..], residuals);
                }
            }
        }
    }

    pub fn draw(&self, rng: &mut Stream, cells: &mut [u8]) {
        let sites = self.order.len();
        let (mut states, mut laws) = (vec![vec![0; cells.len() / sites]; sites], Laws::default());
        for (site, (&count, &column)) in self.shape.levels().iter().zip(self.order).enumerate() {
            self.condition(site, &states, &mut laws);
            let rows = laws.masses.chunks(count).zip(cells.chunks_mut(sites));
            for ((masses, row), state) in rows.zip(&mut states[site]) {
                *state = pick(masses, rng.random()) as u8;
                row[column] = *state;
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut [f64], terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
