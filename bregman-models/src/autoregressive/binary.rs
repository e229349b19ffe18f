//! Binary rows, taken through their logistic regressions one site after another.

use bregman_core::kernel::elementary::{Math, vectorised};
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::dot;
use bregman_core::rand::RngExt;
use bregman_core::{Rows, Stream};

/// Rows that go together: few enough that their logits stay in registers.
const LANES: usize = 32;

type Lanes = [f64; LANES];

/// The parameters are those of a Boltzmann machine on the sites.
pub(super) struct Logistic<'a> {
    pub order: &'a [usize],
    pub parameters: &'a [f64],
}

impl Logistic<'_> {
    /// The logit of a one at `site`, from the states of the earlier sites.
    #[inline(always)]
    fn logits(&self, math: Math, site: usize, states: &[Lanes]) -> Lanes {
        let n = self.order.len();
        let mut logits = [self.parameters[site]; LANES];
        for (earlier, states) in states[..site].iter().enumerate() {
            let coupling = self.parameters[n + pairs::index(n, earlier, site)];
            for k in 0..LANES {
                logits[k] = math.mul_add(coupling, states[k], logits[k]);
            }
        }
        logits
    }

    /// Copies up to [`LANES`] rows to the lanes of their sites.
    #[inline(always)]
    fn load(&self, cells: &[u8], states: &mut [Lanes]) {
        for (k, row) in cells.chunks_exact(self.order.len()).enumerate() {
            for (lanes, &column) in states.iter_mut().zip(self.order) {
                lanes[k] = row[column].into();
            }
        }
    }

    pub fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let n = self.order.len();
        let mut states = vec![[0.0; LANES]; n];
        vectorised(
            #[inline(always)]
            |math| {
                for (cells, out) in rows.states().chunks(LANES * n).zip(out.chunks_mut(LANES)) {
                    self.load(cells, &mut states);
                    let mut sums = [0.0; LANES];
                    for (site, own) in states.iter().enumerate() {
                        let logits = self.logits(math, site, &states);
                        for k in 0..LANES {
                            let margin = (2.0 * own[k] - 1.0) * logits[k];
                            sums[k] -= math.sigmoid(margin).softplus_of_negative;
                        }
                    }
                    out.copy_from_slice(&sums[..out.len()]);
                }
            },
        );
    }

    pub fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        let n = self.order.len();
        let mut states = vec![[0.0; LANES]; n];
        for (cells, weights) in rows.states().chunks(LANES * n).zip(weights.chunks(LANES)) {
            self.load(cells, &mut states);
            for (site, own) in states.iter().enumerate() {
                let mut residuals = self.logits(Math::SCALAR, site, &states);
                let residuals = &mut residuals[..weights.len()];
                for ((residual, own), weight) in residuals.iter_mut().zip(own).zip(weights) {
                    *residual = weight * (own - Math::SCALAR.sigmoid(*residual).value);
                }
                gradient[site] += residuals.iter().sum::<f64>();
                for (earlier, states) in states[..site].iter().enumerate() {
                    gradient[n + pairs::index(n, earlier, site)] +=
                        dot(residuals, &states[..weights.len()]);
                }
            }
        }
    }

    pub fn draw(&self, rng: &mut Stream, cells: &mut [u8]) {
        let n = self.order.len();
        let mut states = vec![[0.0; LANES]; n];
        for cells in cells.chunks_mut(LANES * n) {
            // Each uniform number is replaced by the state that it picks.
            for lanes in &mut states {
                lanes[..cells.len() / n].fill_with(|| rng.random());
            }
            vectorised(
                #[inline(always)]
                |math| {
                    for site in 0..n {
                        let logits = self.logits(math, site, &states);
                        for (state, logit) in states[site].iter_mut().zip(logits) {
                            *state = f64::from(*state * (1.0 + math.exp(-logit)) < 1.0);
                        }
                    }
                },
            );
            for (k, row) in cells.chunks_exact_mut(n).enumerate() {
                for (lanes, &column) in states.iter().zip(self.order) {
                    row[column] = u8::from(lanes[k] > 0.0);
                }
            }
        }
    }
}
