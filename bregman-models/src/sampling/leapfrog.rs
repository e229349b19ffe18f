//! Hamiltonian transitions of a group of chains, which advance together through block evaluations.

use bregman_core::Stream;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::rand::RngExt;
use rand_distr::{Distribution, StandardNormal};

use super::target::{GROUP, State, Target};

/// A quarter of the period of a standard normal, after which a position is independent of its start.
const DURATION: f64 = std::f64::consts::FRAC_PI_2;
const MOST_STEPS: usize = 32;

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

    /// Chains that all start at the origin.
    pub fn at_origin(target: &Target<'_>, step: f64, rng: Stream) -> Self {
        let state = target.at(vec![0.0; GROUP * target.columns()], true);
        Self { state, step, rng }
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
                self.state.take(chain, &end);
                moved += 1;
            }
        }
        f64::from(moved) / GROUP as f64
    }
}
