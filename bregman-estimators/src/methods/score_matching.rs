use std::sync::Arc;

use bregman_core::generator::vector::{Quadratic, ScoreGenerator};
use bregman_core::{
    Differentiable, Footprint, Objective, Order, RowBuffer, Samples, Support, Usage, Weighting,
    check, laws,
};

use super::method::Method;
use crate::Error;
use crate::objectives::{RowLoss, ScoreLoss, ScoreRows, Spread, check_smooth};

const METHOD: &str = "score matching";

/// Matches the score g = ∇ₓ ln p, in which the normaliser cancels (Eq. 21 and 22).
///
/// The loss is mean ∇Ψ(g)·g − Ψ(g) + div ∇Ψ(g), in the model's standardised coordinates, or its
/// [whitened](Differentiable::whitened) ones. With the default Ψ it is mean ½‖g‖² + div g, and for an exponential family the fit is one linear solve.
/// Where a column has an edge, its terms are [weighted](Weighting).
///
/// The method is Hyvärinen's (2005), and its weights are those of Hyvärinen (2007) and of Yu, Drton
/// and Shojaie (2019).
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Estimator, ScoreMatching};
/// use bregman_models::Gaussian;
///
/// let data = Samples::real(1, vec![1e8, 5e8])?;
/// let fit = Estimator::new(ScoreMatching::new()).fit(Gaussian::standard(1)?, &data)?;
/// assert!((fit.into_converged()?.precision()[0] * 4e16 - 1.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ScoreMatching {
    generator: Arc<dyn ScoreGenerator>,
    weighting: Option<Weighting>,
}

impl Default for ScoreMatching {
    fn default() -> Self {
        Self::new()
    }
}

impl ScoreMatching {
    /// The quadratic generator, with the model's own [weighting](Differentiable::weighting).
    pub fn new() -> Self {
        Self {
            generator: Arc::new(Quadratic),
            weighting: None,
        }
    }

    /// Sets the generator. With any but the quadratic one, a fit starts from the quadratic estimate.
    ///
    /// If Ψ grows only linearly, as log-cosh and pseudo-Huber do, the objective of a finite sample
    /// is unbounded below. A fit whose scores grow tenfold from that start is reported as diverged.
    pub fn generator(self, generator: impl ScoreGenerator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets the weight for a domain with an edge.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self {
            weighting: Some(weighting),
            ..self
        }
    }

    fn by_rows(
        &self,
        model: Box<dyn Differentiable>,
        data: &Samples,
        weighting: Weighting,
    ) -> Box<dyn Objective> {
        let loss = Box::new(ScoreLoss {
            generator: self.generator.clone(),
            weighting,
        });
        let (model, data) = model
            .whitened(data)
            .unwrap_or_else(|| (model, data.clone()));
        Box::new(ScoreRows::new(model, &data, weighting, loss))
    }

    /// The weight to use, if the method suits the model and the data.
    fn checked(&self, model: &dyn Differentiable, data: &Samples) -> Result<Weighting, Error> {
        check::domain("data", &model.domain(), data.domain())?;
        check_smooth(METHOD, model)?;
        if self.generator.domain() != (f64::NEG_INFINITY..f64::INFINITY) {
            return Err(Error::Unsuitable {
                method: METHOD,
                piece: format!("the {} generator", self.generator.name()),
                reason: "a score can be any real number, and would leave the generator's domain",
            });
        }
        laws::score_generator(&*self.generator, data.columns())?;
        let bounded = Weighting::suiting(&model.domain()) != Weighting::UNIFORM;
        let weighting = self.weighting.unwrap_or_else(|| model.weighting());
        let (piece, reason) = match (bounded, weighting == Weighting::UNIFORM) {
            (true, true) => (
                "a uniform weight on a domain with an edge",
                "it is biased unless the weight vanishes at 0; keep the default weight",
            ),
            (false, false) => (
                "a weight on a real domain",
                "the weight is defined only for columns that have an edge",
            ),
            _ => return Ok(weighting),
        };
        Err(Error::Unsuitable {
            method: METHOD,
            piece: piece.into(),
            reason,
        })
    }
}

/// Refuses a model of the whole line whose density ends a little way beyond the data.
fn check_no_hidden_edge(model: &dyn Differentiable, data: &Samples) -> Result<(), Error> {
    let (domain, d) = (model.domain(), data.columns());
    let weighted = data.rows().real_rows().zip(data.weights());
    let counted = weighted
        .filter(|(_, weight)| **weight > 0.0)
        .map(|(row, _)| row);
    let Some(cells) = counted.clone().next() else {
        return Ok(());
    };
    let (mut rows, mut densities) = (RowBuffer::zeros(&domain, 3), [0.0; 3]);
    let supports = domain.supports();
    for column in (0..d).filter(|&column| supports[column] == Support::Real) {
        let values = counted.clone().map(|row| row[column]);
        let widen = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
        let (low, high) = values.fold((cells[column], cells[column]), widen);
        let probes = [
            cells[column],
            low - 0.5 * (high - low),
            high + 0.5 * (high - low),
        ];
        for (row, x) in rows.reals_mut().chunks_mut(d).zip(probes) {
            row.copy_from_slice(cells);
            row[column] = x;
        }
        model.log_density(rows.rows(), &mut densities);
        if densities[0].is_finite()
            && let Some(k) = (1..3).find(|&k| !densities[k].is_finite())
        {
            return Err(Error::Unsuitable {
                method: METHOD,
                piece: format!(
                    "a model whose ln p is {} where column {} is {}",
                    densities[k],
                    column + 1,
                    probes[k]
                ),
                reason: "it is biased unless it knows where a density ends; give the model an \
                         interval or a non-negative domain",
            });
        }
    }
    Ok(())
}

impl<M: Differentiable + Clone + 'static> Method<M> for ScoreMatching {
    fn name(&self) -> String {
        if self.generator.is_quadratic() {
            METHOD.into()
        } else {
            format!("{METHOD} ({})", self.generator.name())
        }
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        let weighting = self.checked(model, data)?;
        if self.generator.is_quadratic()
            && let Some(fast) = model.fast_paths().score_objective(data, weighting)
        {
            return Ok(fast);
        }
        check_no_hidden_edge(model, data)?;
        Ok(self.by_rows(Box::new(model.clone()), data, weighting))
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        let by_rows = || {
            let loss = ScoreLoss {
                generator: self.generator.clone(),
                weighting: Weighting::UNIFORM,
            };
            ScoreRows::memory(footprint, loss.order(), 11.0)
        };
        let quadratic = footprint
            .score_objective
            .unwrap_or_else(|| ScoreRows::memory(footprint, Order::Diagonal, 11.0));
        match self.generator.is_quadratic() {
            true => quadratic,
            false => by_rows().in_turn_with(Usage::new(0.0, quadratic.peak())),
        }
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        let weighting = self.checked(model, data)?;
        spread.add_rows(data, seed, point, |row, _| {
            Ok(self.by_rows(Box::new(model.clone()), row, weighting))
        })
    }

    /// With other generators only the minimum near that of Eq. 22 means anything.
    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        let quadratic = || {
            self.clone()
                .generator(Quadratic)
                .objective(model, data, 0)
                .ok()
        };
        (!self.generator.is_quadratic()).then(quadratic)?
    }
}
