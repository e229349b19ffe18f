//! Hamiltonian transitions of a group of chains, which advance together through block evaluations.

use bregman_core::kernel::elementary::Math;
use bregman_core::kernel::linalg::{Cholesky, matrix_power, multiply, view, view_mut};
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::rand::RngExt;
use bregman_core::shared::moments::Moments;
use bregman_core::{Differentiable, Domain, Order, RowBuffer, Scaling, Stream};
use rand_distr::{Distribution, StandardNormal};

use super::reals::log_volume;

/// The chains in a group.
pub(super) const GROUP: usize = 16;
/// A quarter of the period of a standard normal, after which a position is independent of its start.
const DURATION: f64 = std::f64::consts::FRAC_PI_2;
const MOST_STEPS: usize = 32;

/// A model seen in coordinates w in which it is roughly standard normal.
///
/// The standardised row is y = mean + w·root, or softplus(y) on a non-negative domain.
pub(super) struct Target<'a> {
    model: &'a dyn Differentiable,
    domain: Domain,
    scaling: Scaling,
    mean: Vec<f64>,
    root: Vec<f64>,
    /// The logarithm of the Jacobian of the linear maps.
    pub log_volume: f64,
}

impl<'a> Target<'a> {
    pub fn new(model: &'a dyn Differentiable) -> Self {
        let (domain, scaling) = (model.domain(), model.scaling());
        let d = domain.columns();
        let root = (0..d * d).map(|k| f64::from(k % (d + 1) == 0)).collect();
        let log_volume = log_volume(&scaling);
        Self {
            model,
            domain,
            scaling,
            mean: vec![0.0; d],
            root,
            log_volume,
        }
    }

    pub fn columns(&self) -> usize {
        self.mean.len()
    }

    /// Changes the coordinates to whiten positions with these moments, and moves `groups` along.
    pub fn whiten(
        &mut self,
        Moments { mean, covariance }: Moments,
        groups: &mut [Group],
    ) -> Option<()> {
        let d = self.columns();
        let power = |power| matrix_power(&covariance, d, power, 1e-14);
        let (widen, narrow) = (power(0.5)?, power(-0.5)?);
        self.log_volume += Cholesky::new(&widen, d)?.log_determinant();
        self.mean = self.unwhitened(&mean);
        let old_root = self.root.clone();
        multiply(
            view_mut(&mut self.root, d),
            view(&widen, d),
            view(&old_root, d),
        );
        for group in groups {
            let mut centred = group.state.positions.clone();
            centred
                .chunks_mut(d)
                .for_each(|row| add_scaled(row, -1.0, &mean));
            let mut positions = vec![0.0; centred.len()];
            multiply(
                view_mut(&mut positions, d),
                view(&centred, d),
                view(&narrow, d),
            );
            group.state = self.at(positions, true);
        }
        Some(())
    }

    fn unwhitened(&self, positions: &[f64]) -> Vec<f64> {
        let (d, mut cells) = (self.columns(), vec![0.0; positions.len()]);
        multiply(
            view_mut(&mut cells, d),
            view(positions, d),
            view(&self.root, d),
        );
        cells
            .chunks_mut(d)
            .for_each(|row| add_scaled(row, 1.0, &self.mean));
        cells
    }

    /// The state at these positions. Inside a trajectory the densities are not needed.
    fn at(&self, positions: Vec<f64>, with_densities: bool) -> State {
        let (d, cells) = (self.columns(), self.unwhitened(&positions));
        let bends: Vec<_> = match self.domain {
            Domain::NonNegative(_) => cells.iter().map(|&y| Math::SCALAR.sigmoid(y)).collect(),
            _ => Vec::new(),
        };
        let mut rows = RowBuffer::zeros(&self.domain, GROUP);
        rows.reals_mut().copy_from_slice(&cells);
        rows.reals_mut()
            .iter_mut()
            .zip(&bends)
            .for_each(|(z, bend)| *z = bend.softplus);
        self.scaling.restore(rows.reals_mut());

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
            .for_each(|(g, bend)| *g = *g * bend.value + bend.complement);
        multiply(
            view_mut(&mut forces, d),
            view(&scores, d),
            view(&self.root, d).transpose(),
        );
        let mut densities = [0.0; GROUP];
        if with_densities {
            self.model.log_density(rows.rows(), &mut densities);
            for (density, bends) in densities.iter_mut().zip(bends.chunks(d)) {
                *density -= bends
                    .iter()
                    .map(|bend| bend.softplus_of_negative)
                    .sum::<f64>();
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

/// Where each chain of a group is.
pub(super) struct State {
    pub positions: Vec<f64>,
    /// The same in the units of the data.
    pub rows: RowBuffer,
    /// The log-density of the positions, without the target's `log_volume`.
    pub densities: [f64; GROUP],
    /// Its gradient.
    forces: Vec<f64>,
}

impl State {
    /// ½‖w‖² of each chain.
    pub fn base_energies(&self) -> [f64; GROUP] {
        half_squares(&self.positions)
    }

    fn energies(&self, momenta: &[f64], beta: f64) -> [f64; GROUP] {
        let (base, kinetic) = (self.base_energies(), half_squares(momenta));
        std::array::from_fn(|c| kinetic[c] + (1.0 - beta) * base[c] - beta * self.densities[c])
    }

    fn kick(&self, momenta: &mut [f64], beta: f64, time: f64) {
        add_scaled(momenta, beta * time, &self.forces);
        add_scaled(momenta, (beta - 1.0) * time, &self.positions);
    }
}

fn half_squares(cells: &[f64]) -> [f64; GROUP] {
    let mut rows = cells.chunks(cells.len() / GROUP);
    std::array::from_fn(|_| rows.next().map_or(0.0, |row| 0.5 * dot(row, row)))
}

pub(super) struct Group {
    pub state: State,
    pub step: f64,
    rng: Stream,
}

impl Group {
    /// Chains at independent standard normal positions.
    pub fn new(target: &Target<'_>, step: f64, mut rng: Stream) -> Self {
        let positions = StandardNormal
            .sample_iter(&mut rng)
            .take(GROUP * target.columns());
        Self {
            state: target.at(positions.collect(), true),
            step,
            rng,
        }
    }

    /// One transition for the law ∝ normal^(1 − β)·target^β. Returns the share of chains that moved.
    pub fn advance(&mut self, target: &Target<'_>, beta: f64) -> f64 {
        let d = target.columns();
        // A varying step avoids periodic orbits, and lets a chain out of a narrow place.
        let step = self.step * self.rng.random_range(0.3..1.3);
        let steps = ((DURATION / self.step).ceil() as usize).clamp(1, MOST_STEPS);
        let mut momenta: Vec<f64> = StandardNormal
            .sample_iter(&mut self.rng)
            .take(GROUP * d)
            .collect();
        let before = self.state.energies(&momenta, beta);
        let leap = |from: &State, momenta: &mut [f64], last: bool| {
            from.kick(momenta, beta, 0.5 * step);
            let mut positions = from.positions.clone();
            add_scaled(&mut positions, step, momenta);
            let to = target.at(positions, last);
            to.kick(momenta, beta, 0.5 * step);
            to
        };
        let first = leap(&self.state, &mut momenta, steps == 1);
        let end = (2..=steps).fold(first, |state, k| leap(&state, &mut momenta, k == steps));
        let after = end.energies(&momenta, beta);

        let mut moved = 0;
        for chain in 0..GROUP {
            if after[chain].is_finite()
                && self.rng.random::<f64>().ln() < before[chain] - after[chain]
            {
                let (state, row) = (&mut self.state, chain * d..(chain + 1) * d);
                state.positions[row.clone()].copy_from_slice(&end.positions[row.clone()]);
                state.forces[row.clone()].copy_from_slice(&end.forces[row.clone()]);
                state.rows.reals_mut()[row.clone()].copy_from_slice(&end.rows.rows().reals()[row]);
                state.densities[chain] = end.densities[chain];
                moved += 1;
            }
        }
        f64::from(moved) / GROUP as f64
    }
}
