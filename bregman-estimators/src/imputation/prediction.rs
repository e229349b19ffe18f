//! What a fitted model expects in each gap.

use bregman_core::math::log_sum_exp;
use bregman_core::{CellLaw, GapLaw, Imputable, RowBuffer, Rows, Samples};

use super::filling::{Filling, Plan};
use super::gaps::Gaps;
use super::reals::Normal;
use super::settings::Imputation;
use crate::Error;

/// The draws of a row whose gaps cannot be listed, unless the caller says.
const DRAWS: usize = 1000;
/// About as many filled cells are held at once.
const CELLS_AT_ONCE: usize = 1 << 21;

/// The law of one missing cell, given the cells of its row that are present.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The cell's row.
    pub row: usize,
    /// The cell's column.
    pub column: usize,
    /// Its mean, where a state counts as its number.
    pub mean: f64,
    /// The probability of each state. A real column has none.
    pub probabilities: Vec<f64>,
}

impl Prediction {
    /// The most probable state, if the column has states.
    pub fn mode(&self) -> Option<usize> {
        let states = self.probabilities.iter().enumerate().rev();
        Some(states.max_by(|a, b| a.1.total_cmp(b.1))?.0)
    }

    /// The state that has half of the probability at or below it, if the column has states.
    pub fn median(&self) -> Option<usize> {
        let states = &self.probabilities;
        (!states.is_empty()).then(|| bregman_core::shared::states::pick(states, 0.5))
    }

    fn add(&mut self, value: f64, probability: f64) {
        self.mean += probability * value;
        if let Some(sum) = self.probabilities.get_mut(value as usize) {
            *sum += probability;
        }
    }
}

impl Imputation {
    /// Shows `visit` the law of every gap under a fitted model, in the order of rows and columns.
    ///
    /// It is exact for a Gaussian, for a lone gap, and for states with up to 2000 fillings. Any other row
    /// gets 1000 draws, unless [`draws`](Self::draws) says otherwise.
    ///
    /// ```
    /// use bregman_core::Samples;
    /// use bregman_estimators::Imputation;
    /// use bregman_models::Gaussian;
    ///
    /// let model = Gaussian::new(&[0.0, 0.0], &[2.0, -1.0, -1.0, 2.0])?;
    /// let (rows, mut means) = (Samples::real(2, vec![3.0, Imputation::GAP])?, Vec::new());
    /// Imputation::new().predict(&model, &rows, |gap| means.push(gap.mean))?;
    /// assert!((means[0] - 1.5).abs() < 1e-12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the data are not of the model's domain with gaps, or the model is no distribution.
    pub fn predict(
        &self,
        model: &dyn Imputable,
        data: &Samples,
        mut visit: impl FnMut(Prediction),
    ) -> Result<(), Error> {
        self.predict_any(model, data, &mut visit)
    }

    fn predict_any(
        &self,
        model: &dyn Imputable,
        data: &Samples,
        visit: &mut dyn FnMut(Prediction),
    ) -> Result<(), Error> {
        self.check()?;
        let (domain, draws) = (model.domain(), self.draws.unwrap_or(DRAWS));
        let step = (CELLS_AT_ONCE / draws.saturating_mul(data.columns())).max(1);
        for first in (0..data.len()).step_by(step) {
            let mut cells = RowBuffer::zeros(data.domain(), 0);
            cells.extend(data.rows().block(first..data.len().min(first + step)));
            let block = Samples::new(data.domain().clone(), cells)?;
            let gaps = Gaps::row_by_row(domain.clone(), block)?;
            let plan = Plan::prediction(draws, self.seed.wrapping_add(first as u64));
            let found = predictions(model, gaps, &plan).ok_or(Error::Unsuitable {
                method: "prediction",
                piece: "a model that is no distribution".into(),
                reason: "its gaps have no law",
            })?;
            for mut prediction in found {
                prediction.row += first;
                visit(prediction);
            }
            (self.monitor).report("predicting", first, Some(data.len()))?;
        }
        Ok(())
    }

    /// The most bytes that [`predict`](Self::predict) takes for this many rows and columns.
    pub fn prediction_memory(&self, rows: usize, columns: usize) -> f64 {
        let each = self.draws.unwrap_or(DRAWS) as f64 * columns as f64;
        let cells = (CELLS_AT_ONCE as f64).max(each).min(rows as f64 * each);
        cells * (24.0 + 96.0 / columns as f64) + 8192.0 * columns as f64
    }
}

fn predictions(model: &dyn Imputable, mut gaps: Gaps, plan: &Plan) -> Option<Vec<Prediction>> {
    let d = gaps.domain.columns();
    let (mut found, mut starts) = (Vec::new(), vec![0..0; gaps.data.len()]);
    for row in &gaps.incomplete {
        starts[row.row] = found.len()..found.len() + row.sites.len();
        found.extend(row.sites.iter().map(|&column| Prediction {
            row: row.row,
            column,
            mean: 0.0,
            probabilities: vec![0.0; gaps.domain.states(column)],
        }));
    }
    let means = match model.gap_law() {
        law @ (GapLaw::States(_) | GapLaw::Cells(_)) => {
            for row in gaps.incomplete.iter().filter(|row| row.sites.len() == 1) {
                lone_gap(law, gaps.row(row.row), &mut found[starts[row.row].start])?;
            }
            gaps.incomplete.retain(|row| row.sites.len() > 1);
            None
        }
        law => Normal::new(&gaps, law, false).and_then(|law| law.means()),
    };
    let filling = means.or_else(|| Filling::from_model(&gaps, model, plan))?;
    let rows = filling.cells.rows();
    for (copy, (&row, &weight)) in filling.sources.iter().zip(&filling.weights).enumerate() {
        for gap in &mut found[starts[row].clone()] {
            gap.add(value(rows, copy * d + gap.column), weight);
        }
    }
    Some(found)
}

/// A cell as a number.
pub(crate) fn value(rows: Rows<'_>, at: usize) -> f64 {
    (rows.states().get(at)).map_or_else(|| rows.reals()[at], |&state| state.into())
}

/// One conditional law costs far less than the density of every filling.
fn lone_gap(law: GapLaw<'_>, row: Rows<'_>, gap: &mut Prediction) -> Option<()> {
    let model = match law {
        GapLaw::States(model) => model,
        GapLaw::Cells(model) => {
            match model.cell_law(row.reals(), gap.column) {
                CellLaw::Normal { mean, .. } => gap.mean = mean,
                CellLaw::States(law) => {
                    (law.iter().enumerate()).for_each(|(state, &p)| gap.add(state as f64, p))
                }
            }
            return gap.mean.is_finite().then_some(());
        }
        _ => return None,
    };
    let (mut filled, mut logits) = (
        RowBuffer::zeros(&model.domain(), 0),
        gap.probabilities.clone(),
    );
    filled.extend(row);
    filled.states_mut()[gap.column] = 0;
    model.site_logits(filled.rows(), gap.column, &mut logits);
    let total = Some(log_sum_exp(&logits)).filter(|total| total.is_finite())?;
    for (state, logit) in logits.iter().enumerate() {
        gap.add(state as f64, (logit - total).exp());
    }
    Some(())
}
