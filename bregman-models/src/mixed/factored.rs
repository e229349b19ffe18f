//! The model as a Potts model of its states, times a normal law of its reals given those.

use std::f64::consts::TAU;

use bregman_core::kernel::linalg::{Cholesky, Eigen, multiply, view, view_mut};
use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::rand::RngExt;
use bregman_core::{Domain, Model, Noise, RowBuffer, Rows, Samples, Stream, check, stream};
use rand_distr::StandardNormal;

use super::Mixed;
use super::shape::{Form, Shape};
use crate::sampling::{Draws, LogNormalizer, Normalize, Sample};
use crate::{Error, Potts};

/// The real columns, and the precision matrix of their statistics given the other columns.
fn precision(shape: &Shape, form: &Form) -> (Vec<usize>, Vec<f64>) {
    let reals = Vec::from_iter((0..shape.columns.len()).filter(|&at| shape.columns[at].is_real()));
    let entry = |i: usize, j: usize| match i == j {
        true => form.own[i][1],
        false => -form.couplings[shape.spans[i].start * shape.statistics + shape.spans[j].start],
    };
    let matrix = reals
        .iter()
        .flat_map(|&i| reals.iter().map(move |&j| entry(i, j)))
        .collect();
    (reals, matrix)
}

pub(super) fn improper_column(shape: &Shape, form: &Form) -> Option<usize> {
    let (reals, matrix) = precision(shape, form);
    if reals.is_empty() || Cholesky::new(&matrix, reals.len()).is_some() {
        return None;
    }
    let leader = Eigen::new(&matrix, reals.len()).and_then(|eigen| {
        (0..reals.len()).max_by(|&a, &b| eigen.vectors[a].abs().total_cmp(&eigen.vectors[b].abs()))
    });
    Some(reals[leader.unwrap_or(0)])
}

/// A [`Mixed`] model with its real columns integrated out.
///
/// What is left is a Potts model, so the samplers and normalisers of discrete models serve. The
/// reals are normal given the states, and are then drawn exactly.
#[derive(Debug, Clone)]
pub struct Factored {
    model: Mixed,
    potts: Potts,
    /// The columns that have states, and the real ones.
    discrete: Vec<usize>,
    reals: Vec<usize>,
    /// For each real column, its mean where all the statistics are 0, and its slope in each of them.
    means: Vec<f64>,
    slopes: Vec<f64>,
    /// The lower factor of the reals' precision matrix.
    lower: Vec<f64>,
    /// The logarithm of their normal law's normaliser.
    log_volume: f64,
}

impl Mixed {
    /// The model as the law of its states, times that of its reals given them.
    ///
    /// # Errors
    /// If it is no distribution, or too large.
    pub fn factored(&self) -> Result<Factored, Error> {
        check::all_finite("parameters", &self.parameters)?;
        if let Some(column) = self.improper_column() {
            return Err(Error::NoDistribution { column });
        }
        let (shape, form, m) = (&self.shape, self.form(), self.shape.statistics);
        let (reals, matrix) = precision(shape, form);
        let (r, mut couplings) = (reals.len(), form.couplings.clone());
        let linear = Vec::from_iter(reals.iter().map(|&at| form.own[at][0]));
        let mut links = Vec::from_iter(
            reals
                .iter()
                .flat_map(|&at| &couplings[shape.spans[at].start * m..][..m])
                .copied(),
        );
        for row in links.chunks_mut(m) {
            reals
                .iter()
                .for_each(|&at| row[shape.spans[at].start] = 0.0);
        }
        let (mut means, mut slopes, mut lower) = (linear.clone(), links.clone(), vec![0.0; r * r]);
        let (mut pulls, mut log_volume) = (vec![0.0; m], 0.0);
        if let Some(factors) = (r > 0).then(|| Cholesky::new(&matrix, r)).flatten() {
            factors.solve(&mut means);
            multiply(
                view_mut(&mut slopes, m),
                view(&factors.inverse(), r),
                view(&links, m),
            );
            let added = view_mut(&mut couplings, m);
            bregman_core::kernel::linalg::add_product(
                added,
                1.0,
                view(&links, m).transpose(),
                view(&slopes, m),
            );
            (links.chunks(m).zip(&means))
                .for_each(|(row, &mean)| add_scaled(&mut pulls, mean, row));
            (0..r).for_each(|i| (0..=i).for_each(|j| lower[i * r + j] = factors.lower()[(i, j)]));
            let units = reals.iter().map(|&at| shape.columns[at].statistics[1].ln());
            log_volume =
                0.5 * (r as f64 * TAU.ln() - factors.log_determinant()) + units.sum::<f64>();
        }
        let discrete = Vec::from_iter((0..shape.columns.len()).filter(|at| !reals.contains(at)));
        let constant = log_volume + 0.5 * dot(&linear, &means);
        Ok(Factored {
            potts: potts(shape, form, &discrete, (&couplings, &pulls, constant))?,
            model: self.clone(),
            discrete,
            reals,
            means,
            slopes,
            lower,
            log_volume,
        })
    }
}

/// The Potts model Σ fᵢ + ½tᵀMt + bᵀt + c of some columns, from M, b and c.
fn potts(
    shape: &Shape,
    form: &Form,
    sites: &[usize],
    (matrix, pulls, constant): (&[f64], &[f64], f64),
) -> Result<Potts, Error> {
    if sites.is_empty() {
        return Potts::new(&[1], &[constant], &[]);
    }
    let levels = Vec::from_iter(sites.iter().map(|&at| form.own[at].len()));
    check::allocation::<f32>("couplings", &[levels.iter().sum(); 2])?;
    let block = |i: usize, j: usize| {
        let (width, mut block) = (
            form.own[j].len(),
            vec![0.0; form.own[i].len() * form.own[j].len()],
        );
        for (a, first) in shape.spans[i].clone().zip(shape.columns[i].scores()) {
            let mut mixed = vec![0.0; width];
            for (b, second) in shape.spans[j].clone().zip(shape.columns[j].scores()) {
                add_scaled(&mut mixed, matrix[a * shape.statistics + b], second);
            }
            (block.chunks_mut(width).zip(first)).for_each(|(row, &t)| add_scaled(row, t, &mixed));
        }
        block
    };
    let field = |&at: &usize| {
        let mut field = form.own[at].clone();
        let within = block(at, at).into_iter().step_by(field.len() + 1);
        (field.iter_mut().zip(within))
            .for_each(|(entry, x)| *entry += 0.5 * x + constant / sites.len() as f64);
        for (a, score) in shape.spans[at].clone().zip(shape.columns[at].scores()) {
            add_scaled(&mut field, pulls[a], score);
        }
        field
    };
    let couplings =
        Vec::from_iter(pairs::all(sites.len()).flat_map(|(i, j)| block(sites[i], sites[j])));
    Potts::new(
        &levels,
        &Vec::from_iter(sites.iter().flat_map(field)),
        &couplings,
    )
}

impl Factored {
    /// The model of the columns that have states. It has the ln Z of the whole.
    ///
    /// If every column is real, it has one site with one state.
    pub fn potts(&self) -> &Potts {
        &self.potts
    }

    /// The column that each of its sites stands for.
    pub fn columns(&self) -> &[usize] {
        &self.discrete
    }

    /// The states of some mixed rows, as rows of the Potts model.
    ///
    /// # Errors
    /// If the rows are not of the model's domain.
    pub fn states(&self, rows: &Samples) -> Result<Samples, Error> {
        check::domain("rows", &self.model.domain(), rows.domain())?;
        Ok(Samples::new(self.potts.domain(), self.states_of(rows.rows()))?.weighted_like(rows)?)
    }

    /// Mixed rows that have these states, and reals drawn from the model given them.
    ///
    /// # Errors
    /// If the states are not of the Potts model's domain.
    pub fn complete(&self, states: &Samples, seed: u64) -> Result<Samples, Error> {
        check::domain("states", &self.potts.domain(), states.domain())?;
        let mut cells = RowBuffer::zeros(&self.model.domain(), states.len());
        self.fill(
            states.rows(),
            &mut stream(seed, "reals given states", 0),
            &mut cells,
        );
        Ok(Samples::new(self.model.domain(), cells)?.weighted_like(states)?)
    }

    /// The noise whose states are those of `states`, and whose reals follow the model given them.
    ///
    /// # Errors
    /// If that noise is not of the Potts model's domain.
    pub fn noise(self, states: Box<dyn Noise>) -> Result<impl Noise, Error> {
        check::domain("noise", &self.potts.domain(), &states.domain())?;
        Ok(GivenStates(self, states))
    }

    fn states_of(&self, rows: Rows<'_>) -> RowBuffer {
        let mut states = RowBuffer::zeros(&self.potts.domain(), rows.len());
        for (states, row) in states
            .states_mut()
            .chunks_mut(self.potts.sites())
            .zip(rows.real_rows())
        {
            for (state, &at) in states.iter_mut().zip(&self.discrete) {
                *state = self.model.shape.columns[at].state(row[at]) as u8;
            }
        }
        states
    }

    /// The mean of the reals' statistics, given the states of a row.
    fn mean_given(&self, row: &[f64]) -> Vec<f64> {
        let shape = &self.model.shape;
        let mut statistics = vec![0.0; shape.statistics];
        for &at in &self.discrete {
            (statistics[shape.spans[at].clone()].iter_mut().enumerate())
                .for_each(|(k, t)| *t = shape.columns[at].statistic(k, row[at]));
        }
        let reals = self.means.iter().zip(self.slopes.chunks(shape.statistics));
        reals
            .map(|(mean, slopes)| mean + dot(slopes, &statistics))
            .collect()
    }

    fn fill(&self, states: Rows<'_>, rng: &mut Stream, out: &mut RowBuffer) {
        let (columns, r) = (&self.model.shape.columns, self.reals.len());
        let mut offsets = vec![0.0; r];
        for (row, states) in out
            .reals_mut()
            .chunks_mut(columns.len())
            .zip(states.state_rows())
        {
            (self.discrete.iter().zip(states)).for_each(|(&at, &state)| row[at] = state.into());
            for i in (0..r).rev() {
                let later: f64 = (i + 1..r).map(|j| self.lower[j * r + i] * offsets[j]).sum();
                offsets[i] =
                    (rng.sample::<f64, _>(StandardNormal) - later) / self.lower[i * (r + 1)];
            }
            for ((&at, mean), offset) in self.reals.iter().zip(self.mean_given(row)).zip(&offsets) {
                row[at] = columns[at].statistics[0] + columns[at].statistics[1] * (mean + offset);
            }
        }
    }
}

struct GivenStates(Factored, Box<dyn Noise>);

impl Noise for GivenStates {
    fn domain(&self) -> Domain {
        self.0.model.domain()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let Self(law, states) = self;
        states.log_density(law.states_of(rows).rows(), out);
        let r = law.reals.len();
        for (sum, row) in out.iter_mut().zip(rows.real_rows()) {
            let mut white = vec![0.0; r];
            for (i, (&at, mean)) in law.reals.iter().zip(law.mean_given(row)).enumerate() {
                let offset = law.model.shape.columns[at].statistic(0, row[at]) - mean;
                add_scaled(&mut white, offset, &law.lower[i * r..][..r]);
            }
            *sum -= 0.5 * dot(&white, &white) + law.log_volume;
        }
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        let mut states = RowBuffer::zeros(&self.1.domain(), rows.rows().len());
        self.1.draw(rng, &mut states);
        self.0.fill(states.rows(), rng, rows);
    }
}

impl Sample for Mixed {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        let factored = self.factored()?;
        let draws = factored.potts.sample(rows, seed)?;
        Ok(Draws {
            samples: factored.complete(&draws.samples, seed)?,
            ..draws
        })
    }
}

impl Normalize for Mixed {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        self.factored()?.potts.log_normalizer(seed)
    }
}
