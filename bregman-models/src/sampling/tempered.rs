use bregman_core::{
    Conditionals, Differentiable, Discrete, Domain, FastPaths, Layout, Model, Order, Rows, Scaling,
    Stream, Sweep, Weighting, check,
};

use crate::Error;

/// A model at a temperature T, whose density is p^(1/T).
///
/// Below 1 its draws keep nearer to the modes, and above 1 they stray further. Give it to
/// [`Enumeration`](crate::Enumeration), [`Gibbs`](crate::Gibbs) or
/// [`Hamiltonian`](crate::Hamiltonian).
///
/// ```
/// use bregman_models::{Boltzmann, Enumeration, Normalize, Tempered};
///
/// let cold = Tempered::new(Boltzmann::new(&[1.0], &[0.0])?, 0.5)?;
/// let log_z = Enumeration::new(&cold)?.log_normalizer(0)?.value;
/// assert!((log_z - 2f64.exp().ln_1p()).abs() < 1e-12);
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Tempered<M> {
    model: M,
    beta: f64,
}

impl<M> Tempered<M> {
    /// The model at this temperature.
    ///
    /// # Errors
    /// Unless the temperature is between 0.001 and 1000.
    pub fn new(model: M, temperature: f64) -> Result<Self, Error> {
        let beta = check::within("the temperature", temperature, 1e-3..=1e3)?.recip();
        Ok(Self { model, beta })
    }

    fn scale(&self, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value *= self.beta);
    }

    fn scaled(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|value| value * self.beta).collect()
    }
}

impl<M: Model> Model for Tempered<M> {
    fn domain(&self) -> Domain {
        self.model.domain()
    }

    fn parameters(&self) -> &[f64] {
        self.model.parameters()
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.model.parameters_mut()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.model.log_density(rows, out);
        self.scale(out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.model
            .add_gradient(rows, &self.scaled(weights), gradient);
    }

    fn layout(&self) -> Layout {
        self.model.layout()
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn has_kinks(&self) -> bool {
        self.model.has_kinks()
    }

    fn improper_column(&self) -> Option<usize> {
        self.model.improper_column()
    }
}

impl<M: Discrete> Discrete for Tempered<M> {
    fn site_logits(&self, rows: Rows<'_>, site: usize, out: &mut [f64]) {
        self.model.site_logits(rows, site, out);
        self.scale(out);
    }
}

impl<M: Differentiable> Differentiable for Tempered<M> {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        self.model.derivatives(rows, order, score, second);
        self.scale(score);
        self.scale(second);
    }

    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    ) {
        let (score, second) = (self.scaled(score_weights), self.scaled(second_weights));
        (self.model).add_derivative_gradient(rows, order, &score, &second, gradient);
    }

    fn scaling(&self) -> Scaling {
        self.model.scaling()
    }

    fn weighting(&self) -> Weighting {
        self.model.weighting()
    }

    fn landmarks(&self) -> Vec<f64> {
        self.model.landmarks()
    }
}

impl<M: Model> FastPaths for Tempered<M> {
    fn conditionals(&self) -> Option<Box<dyn Conditionals + '_>> {
        Some(Box::new(Tempered {
            model: self.model.fast_paths().conditionals()?,
            beta: self.beta,
        }))
    }
}

impl Conditionals for Tempered<Box<dyn Conditionals + '_>> {
    fn start(&self, row: &[u8]) -> (Vec<f64>, f64) {
        let (cache, log_density) = self.model.start(row);
        (cache, self.beta * log_density)
    }

    fn sweep(&self, row: &mut [u8], cache: &mut [f64], sweep: Sweep<'_>, rng: &mut Stream) -> f64 {
        let mut tempered = sweep;
        tempered.beta *= self.beta;
        self.beta * self.model.sweep(row, cache, tempered, rng)
    }

    fn cost(&self) -> f64 {
        self.model.cost()
    }
}
