//! A model as Hamiltonian chains see it.

use std::sync::Arc;

use bregman_core::kernel::linalg::{Cholesky, matrix_power, multiply, view, view_mut};
use bregman_core::kernel::simd::add_scaled;
use bregman_core::shared::moments::Moments;
use bregman_core::{Differentiable, Domain, Order, RowBuffer, Scaling, Support};

use super::bends::{self, Bend};
use super::partition::{Bump, Partition};
use super::reals::log_volume;
use crate::Error;

/// The chains in a group.
pub(super) const GROUP: usize = 16;

/// A model seen in coordinates w in which it is roughly standard normal.
///
/// The standardised row is y = mean + w·root, or a [`Bend`] of that unless the domain is real.
#[derive(Clone)]
pub(super) struct Target<'a> {
    model: &'a dyn Differentiable,
    domain: Domain,
    /// Empty for a real domain.
    supports: Vec<Support>,
    scaling: Scaling,
    mean: Vec<f64>,
    root: Vec<f64>,
    inverse_root: Vec<f64>,
    /// The logarithm of the Jacobian of the linear maps.
    pub log_volume: f64,
    /// The one mode's share of the density that the chains see, if there are several.
    pub region: Option<(Arc<Partition>, usize)>,
}

impl<'a> Target<'a> {
    pub fn new(model: &'a dyn Differentiable) -> Result<Self, Error> {
        let (domain, scaling) = (model.domain(), bends::scaling(model)?);
        let supports = match domain {
            Domain::Real(_) => Vec::new(),
            _ => domain.supports(),
        };
        let d = domain.columns();
        let root: Vec<f64> = (0..d * d).map(|k| f64::from(k % (d + 1) == 0)).collect();
        let log_volume = log_volume(&scaling);
        Ok(Self {
            model,
            domain,
            supports,
            scaling,
            mean: vec![0.0; d],
            inverse_root: root.clone(),
            root,
            log_volume,
            region: None,
        })
    }

    pub fn columns(&self) -> usize {
        self.mean.len()
    }

    /// The same coordinates, with their origin at `position`.
    pub fn centred_at(&self, position: &[f64]) -> Self {
        Self {
            mean: self.unwhitened(position),
            ..self.clone()
        }
    }

    /// The standard normal of these coordinates, at this level and this many times narrower.
    pub fn bump(&self, level: f64, narrowing: f64) -> Bump {
        Bump {
            mean: self.mean.clone(),
            whitening: self.inverse_root.iter().map(|x| narrowing * x).collect(),
            level,
        }
    }

    /// The positions of these values of y.
    pub fn positions(&self, cells: &[f64]) -> Vec<f64> {
        let (d, mut centred) = (self.columns(), cells.to_vec());
        centred
            .chunks_mut(d)
            .for_each(|row| add_scaled(row, -1.0, &self.mean));
        product(&centred, &self.inverse_root, d)
    }

    /// The positions of the model's landmarks.
    pub fn landmarks(&self) -> Vec<f64> {
        let mut cells = self.model.landmarks();
        cells.truncate(cells.len() / self.columns() * self.columns());
        let units = self.scaling.centre().iter().zip(self.scaling.scale());
        for (x, (centre, unit)) in cells.iter_mut().zip(units.cycle()) {
            *x = (*x - centre) / unit;
        }
        for (x, &support) in cells.iter_mut().zip(self.supports.iter().cycle()) {
            *x = Bend::inverse(support, *x);
        }
        self.positions(&cells)
    }

    /// Changes the coordinates to whiten positions with these moments, and moves `states` along.
    pub fn whiten(
        &mut self,
        Moments { mean, covariance }: Moments,
        states: &mut [&mut State],
    ) -> Option<()> {
        let d = self.columns();
        let power = |power| matrix_power(&covariance, d, power, 1e-14);
        let (widen, narrow) = (power(0.5)?, power(-0.5)?);
        self.log_volume += Cholesky::new(&widen, d)?.log_determinant();
        self.mean = self.unwhitened(&mean);
        self.root = product(&widen, &self.root, d);
        self.inverse_root = product(&self.inverse_root, &narrow, d);
        for state in states {
            let mut centred = state.positions.clone();
            centred
                .chunks_mut(d)
                .for_each(|row| add_scaled(row, -1.0, &mean));
            **state = self.at(product(&centred, &narrow, d), true);
        }
        Some(())
    }

    fn unwhitened(&self, positions: &[f64]) -> Vec<f64> {
        let d = self.columns();
        let mut cells = product(positions, &self.root, d);
        cells
            .chunks_mut(d)
            .for_each(|row| add_scaled(row, 1.0, &self.mean));
        cells
    }

    /// The state at these positions. Inside a trajectory the densities are not needed.
    pub fn at(&self, positions: Vec<f64>, with_densities: bool) -> State {
        let (d, cells) = (self.columns(), self.unwhitened(&positions));
        let supports = self.supports.iter().cycle();
        let bend = |(&y, &support): (&f64, &Support)| Bend::new(support, y);
        let bends: Vec<Bend> = cells.iter().zip(supports.clone()).map(bend).collect();
        let mut rows = RowBuffer::zeros(&self.domain, GROUP);
        rows.reals_mut().copy_from_slice(&cells);
        rows.reals_mut()
            .iter_mut()
            .zip(&bends)
            .for_each(|(z, bend)| *z = bend.cell);
        self.scaling.restore(rows.reals_mut());
        (rows.reals_mut().iter_mut().zip(supports)).for_each(|(x, support)| *x = support.fold(*x));

        let mut shares = [0.0; GROUP];
        // The forces leave the share out. It is flat where the chains are, and the test of each
        // transition makes up for the rest.
        if with_densities && let Some((partition, mode)) = &self.region {
            partition.add_log_shares(*mode, &cells, &mut shares);
        }
        let (mut scores, mut forces) = (cells, vec![0.0; positions.len()]);
        self.model
            .derivatives(rows.rows(), Order::First, &mut scores, &mut []);
        scores
            .iter_mut()
            .zip(self.scaling.scale().iter().cycle())
            .for_each(|(g, unit)| *g *= unit);
        scores
            .iter_mut()
            .zip(&bends)
            .for_each(|(g, bend)| *g = *g * bend.slope + bend.log_slope.1);
        multiply(
            view_mut(&mut forces, d),
            view(&scores, d),
            view(&self.root, d).transpose(),
        );
        let mut densities = [0.0; GROUP];
        if with_densities {
            self.model.log_density(rows.rows(), &mut densities);
            add_scaled(&mut densities, 1.0, &shares);
            for (density, bends) in densities.iter_mut().zip(bends.chunks(d)) {
                *density += bends.iter().map(|bend| bend.log_slope.0).sum::<f64>();
            }
        }
        State {
            positions,
            rows,
            densities,
            forces,
        }
    }
}

/// Row-major rows times a d×d matrix.
fn product(rows: &[f64], matrix: &[f64], d: usize) -> Vec<f64> {
    let mut out = vec![0.0; rows.len()];
    multiply(view_mut(&mut out, d), view(rows, d), view(matrix, d));
    out
}

/// Where each chain of a group is.
pub(super) struct State {
    pub positions: Vec<f64>,
    /// The same in the units of the data.
    pub rows: RowBuffer,
    /// The log-density of the positions, without the target's `log_volume`.
    pub densities: [f64; GROUP],
    /// Its gradient.
    pub forces: Vec<f64>,
}

impl State {
    /// Moves one chain to where it is in `other`.
    pub fn take(&mut self, chain: usize, other: &Self) {
        let d = self.positions.len() / GROUP;
        let row = chain * d..(chain + 1) * d;
        self.positions[row.clone()].copy_from_slice(&other.positions[row.clone()]);
        self.forces[row.clone()].copy_from_slice(&other.forces[row.clone()]);
        self.rows.reals_mut()[row.clone()].copy_from_slice(&other.rows.rows().reals()[row]);
        self.densities[chain] = other.densities[chain];
    }
}
