//! The gaps of discrete or mixed rows: every filling where they are few, and else Gibbs sweeps.

use bregman_core::kernel::shards;
use bregman_core::math::log_sum_exp;
use bregman_core::rand::RngExt;
use bregman_core::shared::chains::Sweeper;
use bregman_core::shared::states::pick;
use bregman_core::{CellLaw, CellLaws, GapLaw, Model, RowBuffer};

use super::filling::{Filling, Plan, append_from_margins};
use super::gaps::{Gaps, Incomplete};
use super::normal::quantile;

/// The sweeps before a chain's first draw.
const BURN_IN: usize = 10;
/// The sweeps from one draw to the next.
const THINNING: usize = 2;

pub(super) struct States<'a> {
    gaps: &'a Gaps,
    model: &'a dyn Model,
    sampler: Sampler<'a>,
}

enum Sampler<'a> {
    States(Sweeper<'a>),
    Cells(&'a dyn CellLaws),
}

/// The number of ways to fill a row, if listing them costs little more than the plan's draws.
pub(super) fn listed(gaps: &Gaps, row: &Incomplete, plan: &Plan) -> Option<usize> {
    let most = 2 * plan.copies(gaps, row);
    let grow = |ways: usize, &site: &usize| {
        Some(ways * gaps.columns[site].states.len()).filter(|ways| (1..=most).contains(ways))
    };
    (!plan.whole).then(|| row.sites.iter().try_fold(1, grow))?
}

impl<'a> States<'a> {
    /// `None` if the law is of another form.
    pub fn new(gaps: &'a Gaps, model: &'a dyn Model, law: GapLaw<'a>) -> Option<Self> {
        let sampler = match law {
            GapLaw::States(model) => Sampler::States(Sweeper::new(model)),
            GapLaw::Cells(model) => Sampler::Cells(model),
            _ => return None,
        };
        Some(Self {
            gaps,
            model,
            sampler,
        })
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
            self.draw(row, plan, &mut out.cells)?;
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

    fn draw(&self, row: &Incomplete, plan: &Plan, out: &mut RowBuffer) -> Option<()> {
        let (gaps, sites, mut rng) = (self.gaps, self.gaps.open(row), plan.stream(row));
        let mut start = RowBuffer::zeros(&gaps.domain, 0);
        append_from_margins(gaps, row, &mut rng, &mut start);
        let runs = (0..plan.copies(gaps, row)).map(|copy| match (sites.len(), copy) {
            (0 | 1, _) => 1,
            (_, 0) => BURN_IN,
            _ => THINNING,
        });
        match &self.sampler {
            Sampler::States(sweeper) => {
                let mut chain = sweeper.chain(start.rows().states(), rng);
                for sweeps in runs {
                    (0..sweeps).for_each(|_| chain.sweep_sites(&sites));
                    gaps.append(row, out, |site| chain.row()[site].into());
                }
            }
            Sampler::Cells(model) => {
                let cells = start.reals_mut();
                for sweeps in runs {
                    for &site in sites.iter().cycle().take(sweeps * sites.len()) {
                        // One number for each cell keeps the rounds' draws in step.
                        let uniform: f64 = rng.random();
                        cells[site] = match model.cell_law(cells, site) {
                            CellLaw::States(law) => pick(&law, uniform) as f64,
                            CellLaw::Normal { mean, deviation } => {
                                mean + deviation * quantile(1.0 - uniform)
                            }
                        };
                        (cells[site].abs() < 1e150).then_some(())?;
                    }
                    gaps.append(row, out, |site| cells[site]);
                }
            }
        }
        Some(())
    }
}
