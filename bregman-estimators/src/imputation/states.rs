//! The gaps of discrete rows: every filling where they are few, and else Gibbs sweeps.

use bregman_core::kernel::shards;
use bregman_core::math::log_sum_exp;
use bregman_core::shared::chains::Sweeper;
use bregman_core::{Discrete, RowBuffer};

use super::filling::{Filling, Plan, append_from_margins};
use super::gaps::{Gaps, Incomplete};

/// The sweeps before a chain's first draw.
const BURN_IN: usize = 10;
/// The sweeps from one draw to the next.
const THINNING: usize = 2;

pub(super) struct States<'a> {
    gaps: &'a Gaps,
    model: &'a dyn Discrete,
    sweeper: Sweeper<'a>,
}

/// The number of ways to fill a row, if listing them costs little more than the plan's draws.
pub(super) fn listed(gaps: &Gaps, row: &Incomplete, plan: &Plan) -> Option<usize> {
    let most = 2 * plan.copies(gaps, row);
    let grow = |ways: usize, &site: &usize| {
        Some(ways * gaps.columns[site].states.len()).filter(|&ways| ways <= most)
    };
    (gaps.domain.is_discrete() && !plan.whole).then(|| row.sites.iter().try_fold(1, grow))?
}

impl<'a> States<'a> {
    pub fn new(gaps: &'a Gaps, model: &'a dyn Discrete) -> Self {
        Self {
            gaps,
            model,
            sweeper: Sweeper::new(model),
        }
    }

    /// Writes copies of `rows` to `out`, which is empty. `None` if the model is not finite.
    pub fn fill(&self, rows: &[Incomplete], plan: &Plan, out: &mut Filling) -> Option<()> {
        let mut drawn = Vec::new();
        for row in rows {
            match listed(self.gaps, row, plan) {
                Some(ways) => self.list(row, ways, out),
                None => drawn.push(row),
            }
        }
        self.weigh(out)?;
        for row in drawn {
            self.draw(row, plan, &mut out.cells);
            out.share_out(self.gaps, row, plan);
        }
        Some(())
    }

    fn list(&self, row: &Incomplete, ways: usize, out: &mut Filling) {
        for mut rest in 0..ways {
            self.gaps.append(row, &mut out.cells, |site| {
                let states = &self.gaps.columns[site].states;
                let state = states[rest % states.len()];
                rest /= states.len();
                state.into()
            });
            out.sources.push(row.row);
        }
    }

    /// Gives each listed filling its row's weight times its conditional probability.
    fn weigh(&self, out: &mut Filling) -> Option<()> {
        let mut weights = vec![0.0; out.sources.len()];
        for block in shards::blocks(0..weights.len()) {
            (self.model).log_density(out.cells.rows().block(block.clone()), &mut weights[block]);
        }
        for run in out.runs() {
            let weight = self.gaps.data.weights()[out.sources[run.start]];
            let total = Some(log_sum_exp(&weights[run.clone()])).filter(|sum| sum.is_finite())?;
            (weights[run].iter_mut()).for_each(|log| *log = weight * (*log - total).exp());
        }
        out.weights = weights;
        Some(())
    }

    fn draw(&self, row: &Incomplete, plan: &Plan, out: &mut RowBuffer) {
        let (gaps, sites, mut rng) = (self.gaps, self.gaps.open(row), plan.stream(row));
        let mut start = RowBuffer::zeros(&gaps.domain, 0);
        append_from_margins(gaps, row, &mut rng, &mut start);
        let mut chain = self.sweeper.chain(start.rows().states(), rng);
        for copy in 0..plan.copies(gaps, row) {
            let sweeps = match (sites.len(), copy) {
                (0 | 1, _) => 1,
                (_, 0) => BURN_IN,
                _ => THINNING,
            };
            (0..sweeps).for_each(|_| chain.sweep_sites(&sites));
            gaps.append(row, out, |site| chain.row()[site].into());
        }
    }
}
