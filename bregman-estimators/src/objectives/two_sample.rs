//! The objective that Eq. 11, 12 and 13 share: one loss on data rows and another on noise rows.

use std::sync::Arc;

use bregman_core::kernel::shards::{self, BLOCK_ROWS};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Generator, Model, Objective, Preconditioner, Ridge, Warning, check};

use super::coverage::Source;
use super::gauss_newton::GaussNewton;
use super::noise_rows::{Block, Listed, NoiseRows};
use super::spread::{RowLosses, Spread};
use crate::Error;

/// What the generator sees as its ratio g, and the measure μ that the divergence is summed under.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Form {
    /// Eq. 13: g = p/(ν·p_n), under ν·p_n.
    Ratio { nu: f64 },
    /// Eq. 11: g = p/ρ, under ρ times the uniform measure.
    Density { log_level: f64 },
    /// Eq. 11 as in the paper's first footnote: g = p/ρ, under p_n.
    WeightedDensity { log_level: f64 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Data,
    Noise,
}

pub(crate) struct TwoSample {
    pub model: Box<dyn Model>,
    pub generator: Arc<dyn Generator>,
    pub form: Form,
    pub data: Listed,
    pub noise: NoiseRows,
    pub source: Option<Source>,
    /// Whether the model may be evaluated in low precision.
    pub rough: bool,
}

/// Checks that a generator takes every ratio and obeys Eq. 7, as these objectives need.
pub(crate) fn check_generator(
    method: &'static str,
    generator: &dyn Generator,
) -> Result<(), Error> {
    if generator.domain() == (0.0..f64::INFINITY) {
        return Ok(bregman_core::laws::losses(generator)?);
    }
    Err(Error::Unsuitable {
        method,
        piece: format!("the {} generator", generator.name()),
        reason: "the ratio can be any positive number, and would leave the generator's domain",
    })
}

impl TwoSample {
    /// Replaces each ln p of a block by the derivative of the objective in it, and returns the
    /// block's part of the objective.
    pub(super) fn differentiate(
        &self,
        side: Side,
        block: &Block<'_>,
        constant: f64,
        densities: &mut [f64],
    ) -> f64 {
        let [mut factors, mut ratios, mut values] = [[0.0; BLOCK_ROWS]; 3];
        let len = densities.len();
        let (factors, ratios, values) =
            (&mut factors[..len], &mut ratios[..len], &mut values[..len]);
        let (log_level, noise_power) = match self.form {
            Form::Ratio { nu } => (nu.ln(), 1.0),
            Form::Density { log_level } | Form::WeightedDensity { log_level } => (log_level, 0.0),
        };
        for ((ratio, density), log_noise) in ratios.iter_mut().zip(&*densities).zip(block.log_noise)
        {
            *ratio = density + constant - log_level - noise_power * log_noise;
        }
        let total = match side {
            Side::Data => self.data.samples.total_weight(),
            Side::Noise => self.noise.total_weight(),
        };
        for ((factor, weight), log_noise) in
            factors.iter_mut().zip(block.weights).zip(block.log_noise)
        {
            *factor = weight / total
                * match (self.form, side) {
                    (Form::Ratio { nu }, Side::Noise) => nu,
                    (Form::Density { .. }, Side::Noise) => (log_level - log_noise).exp(),
                    (Form::WeightedDensity { .. }, Side::Data) => (log_noise - log_level).exp(),
                    _ => 1.0,
                };
        }
        match side {
            Side::Data => self.generator.data_loss(ratios, values, densities),
            Side::Noise => self.generator.noise_loss(ratios, values, densities),
        }
        densities
            .iter_mut()
            .zip(&*factors)
            .for_each(|(slope, factor)| *slope *= factor);
        dot(factors, values)
    }

    /// Adds a block's part of the gradient, and returns its part of the objective.
    fn add_block(&self, side: Side, block: &Block<'_>, constant: f64, gradient: &mut [f64]) -> f64 {
        let (in_model, in_constant) = gradient.split_at_mut(self.model.parameters().len());
        let mut value = 0.0;
        let mut loss = |densities: &mut [f64]| {
            value = self.differentiate(side, block, constant, densities);
            in_constant[0] += densities.iter().sum::<f64>();
        };
        let scratch = &mut [0.0; BLOCK_ROWS][..block.rows.len()];
        match self
            .model
            .fast_paths()
            .low_precision()
            .filter(|_| self.rough)
        {
            Some(fast) => fast.backpropagate_roughly(block.rows, scratch, &mut loss, in_model),
            None => (self.model).backpropagate(block.rows, scratch, &mut loss, in_model),
        }
        value
    }

    /// Gives `spread` the data rows and the noise rows, as two independent samples.
    pub fn row_gradients(mut self, point: &[f64], spread: &mut Spread) -> Result<(), Error> {
        check::length("parameters", self.dimension(), point.len())?;
        let constant = self.load(point);
        let losses = DataLosses {
            objective: &self,
            constant,
        };
        spread.add_units(&self.data.samples, &losses)?;
        spread.add_blocks(self.noise.len(), |range, weights, gradients| {
            self.noise.visit(range, |block| {
                weights.copy_from_slice(block.weights);
                self.add_row_gradients(Side::Noise, &block, constant, gradients);
            });
            Ok(())
        })
    }

    /// Writes the derivative of each row's own loss in its ln p.
    fn row_slopes(&self, side: Side, block: &Block<'_>, constant: f64, slopes: &mut [f64]) {
        let total = match side {
            Side::Data => self.data.samples.total_weight(),
            Side::Noise => self.noise.total_weight(),
        };
        self.model.log_density(block.rows, slopes);
        self.differentiate(side, block, constant, slopes);
        for (slope, weight) in slopes.iter_mut().zip(block.weights) {
            *slope *= total / weight;
        }
    }

    /// Writes the gradient of each row's own loss over the zeros of `gradients`.
    fn add_row_gradients(
        &self,
        side: Side,
        block: &Block<'_>,
        constant: f64,
        gradients: &mut [f64],
    ) {
        let slopes = &mut [0.0; BLOCK_ROWS][..block.rows.len()];
        self.row_slopes(side, block, constant, slopes);
        for (row, gradient) in gradients.chunks_mut(self.dimension()).enumerate() {
            let (in_model, slope) = gradient.split_at_mut(self.dimension() - 1);
            slope[0] = slopes[row];
            (self.model).add_gradient(block.rows.block(row..row + 1), slope, in_model);
        }
    }

    /// Gives the model its part of `point`, and returns the constant c.
    fn load(&mut self, point: &[f64]) -> f64 {
        let (parameters, constant) = point.split_at(self.model.parameters().len());
        self.model.parameters_mut().copy_from_slice(parameters);
        constant[0]
    }
}

struct DataLosses<'a> {
    objective: &'a TwoSample,
    constant: f64,
}

impl RowLosses for DataLosses<'_> {
    fn gradient(&self, row: usize, gradient: &mut [f64]) -> Result<(), Error> {
        let block = self.objective.data.block(row..row + 1);
        gradient.fill(0.0);
        (self.objective).add_row_gradients(Side::Data, &block, self.constant, gradient);
        Ok(())
    }

    /// It leaves out the curvature of ln p in the parameters, of which a network has none.
    fn curvature(&self, row: usize, direction: &[f64]) -> Result<f64, Error> {
        const STEP: f64 = 1e-4;
        let (objective, block) = (self.objective, self.objective.data.block(row..row + 1));
        let [[ahead], [behind]] = [STEP, -STEP].map(|step| {
            let mut slope = [0.0];
            objective.row_slopes(Side::Data, &block, self.constant + step, &mut slope);
            slope
        });
        let mut features = vec![0.0; direction.len() - 1];
        (objective.model).add_gradient(block.rows, &[1.0], &mut features);
        features.push(1.0);
        Ok((ahead - behind) / (2.0 * STEP) * dot(&features, direction).powi(2))
    }
}

impl Objective for TwoSample {
    fn dimension(&self) -> usize {
        self.model.parameters().len() + 1
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let constant = self.load(point);
        let data_blocks = self.data.samples.len().div_ceil(BLOCK_ROWS);
        let blocks = data_blocks + self.noise.len().div_ceil(BLOCK_ROWS);
        let rows_of =
            |block: usize, len: usize| block * BLOCK_ROWS..len.min((block + 1) * BLOCK_ROWS);
        let this = &*self;
        shards::sum(blocks, 1, gradient, |block, gradient| {
            match block.start.checked_sub(data_blocks) {
                None => {
                    let block = this
                        .data
                        .block(rows_of(block.start, this.data.samples.len()));
                    this.add_block(Side::Data, &block, constant, gradient)
                }
                Some(index) => this.noise.visit(rows_of(index, this.noise.len()), |block| {
                    this.add_block(Side::Noise, &block, constant, gradient)
                }),
            }
        })
    }

    fn allow_rough(&mut self, allowed: bool) -> Option<f64> {
        self.rough = allowed;
        let fast = self.model.fast_paths().low_precision()?;
        allowed.then(|| fast.relative_error())
    }

    /// At the optimum, the expected Hessian weighs each data row by minus its slope.
    fn preconditioner(&mut self, point: &[f64], ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let constant = self.load(point);
        let this = &*self;
        let curvatures = shards::map(this.data.samples.len(), |range, out| {
            let block = this.data.block(range);
            this.model.log_density(block.rows, out);
            this.differentiate(Side::Data, &block, constant, out);
            out.iter_mut().for_each(|slope| *slope = -*slope);
        });
        let rows = self.data.samples.clone().with_weights(curvatures).ok()?;
        let own = self.model.preconditioner(&rows, ridge);
        own.or_else(|| GaussNewton::of_densities(&*self.model, &rows, ridge))
    }

    /// Chooses c so that the model and the noise agree on average at the data.
    fn improve_start(&mut self, point: &mut [f64]) {
        self.load(point);
        let Listed { samples, log_noise } = &self.data;
        let gap = self.model.log_densities(samples).and_then(|mut densities| {
            add_scaled(&mut densities, -1.0, log_noise);
            samples.mean(&densities)
        });
        point[self.dimension() - 1] = gap
            .ok()
            .filter(|gap| gap.is_finite())
            .map_or(0.0, |gap| -gap);
    }

    fn warnings(&mut self, point: &[f64]) -> Vec<Warning> {
        let constant = self.load(point);
        Vec::from_iter(self.distant_noise(constant))
    }
}
