use bregman_core::{
    Differentiable, Domain, Footprint, Objective, Order, Samples, Usage, Weighting, check,
};

use super::method::Method;
use crate::Error;
use crate::objectives::{Reconstruction, ScoreRows, Spread, check_smooth};

const METHOD: &str = "denoising";

/// Learns to undo Gaussian noise ε of deviation σ, by the reconstruction r(u) = u + σ²∇ln p(u).
///
/// It estimates the density smoothed by σ, and needs no second derivatives. All is measured in
/// the model's standardised coordinates. The loss is mean (‖x − r(x + ε)‖² − ‖ε‖²)/(2σ⁴), which
/// tends to that of [`ScoreMatching`](crate::ScoreMatching) as σ shrinks. Each ε is paired with
/// −ε, without which its variance would grow as 1/σ².
///
/// Vincent (2011) showed that this is score matching of the smoothed density.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_estimators::{Denoising, Estimator};
/// use bregman_models::Gaussian;
///
/// // Under noise as wide as the data, a Gaussian moves each row halfway to the mean.
/// let data = Samples::real(1, (-1000..=1000).map(f64::from).collect())?;
/// let method = Denoising::new(1.0);
/// let fit = Estimator::new(method).fit(Gaussian::standard(1)?, &data)?;
/// let cleaned = method.reconstruct(fit.model(), &Samples::real(1, vec![800.0])?)?;
/// assert!((cleaned.rows().reals()[0] - 400.0).abs() < 20.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Denoising {
    sigma: f64,
    pairs: usize,
}

impl Denoising {
    /// Noise of this deviation, from 1e-6 to 1e6, with two pairs ±ε for each distinct row.
    pub fn new(sigma: f64) -> Self {
        Self { sigma, pairs: 2 }
    }

    /// Sets the pairs ±ε of each row. More lower the variance at a proportional cost.
    pub fn pairs(self, pairs: usize) -> Self {
        Self { pairs, ..self }
    }

    /// The reconstruction r of each row: the mean of the clean rows that it may have come from.
    ///
    /// # Errors
    /// If a setting is out of range, or the model and data do not suit the method.
    pub fn reconstruct(
        &self,
        model: &dyn Differentiable,
        data: &Samples,
    ) -> Result<Samples, Error> {
        self.check(model, data)?;
        let (mut cells, scaling) = (model.scores(data)?, model.scaling());
        let observed = data
            .rows()
            .reals()
            .iter()
            .zip(scaling.scale().iter().cycle());
        for (cell, (x, unit)) in cells.iter_mut().zip(observed) {
            *cell = x + (self.sigma * unit).powi(2) * *cell;
        }
        Ok(Samples::real(data.columns(), cells)?.weighted_like(data)?)
    }

    fn check(&self, model: &dyn Differentiable, data: &Samples) -> Result<(), Error> {
        check::within("sigma", self.sigma, 1e-6..=1e6)?;
        check::at_least("the number of pairs", self.pairs, 1)?;
        check::domain("data", &model.domain(), data.domain())?;
        if !matches!(model.domain(), Domain::Real(_)) {
            return Err(Error::Unsuitable {
                method: METHOD,
                piece: format!("a model of {}", model.domain()),
                reason: "noisy rows would leave its domain; try score matching",
            });
        }
        check_smooth(METHOD, model)
    }
}

impl<M: Differentiable + Clone + 'static> Method<M> for Denoising {
    fn name(&self) -> String {
        format!("{METHOD} (sigma {})", self.sigma)
    }

    fn objective(&self, model: &M, data: &Samples, seed: u64) -> Result<Box<dyn Objective>, Error> {
        self.check(model, data)?;
        let loss = Box::new(Reconstruction {
            sigma: self.sigma,
            pairs: self.pairs,
            seed,
        });
        Ok(Box::new(ScoreRows::new(
            Box::new(model.clone()),
            data,
            Weighting::UNIFORM,
            loss,
        )))
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        ScoreRows::memory(footprint, Order::First, 5.0)
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        spread.add_rows(data, seed, point, |row, seed| {
            self.objective(model, row, seed)
        })
    }
}
