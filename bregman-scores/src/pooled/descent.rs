//! Fitting the network by L-BFGS, from the Gauss-Newton matrix of a few of the rows.

use std::collections::VecDeque;

use bregman_core::Monitor;
use bregman_core::kernel::linalg::{Cholesky, Eigen, to_vec, view};
use bregman_core::kernel::simd::{add_scaled, dot};

use super::network::Network;
use super::table::{Part, Table};
use crate::error::Error;

const HISTORY: usize = 12;
const MOST_STEPS: usize = 2000;
/// The most weights of the units whose curvature is taken whole.
pub const MOST_DENSE: usize = 400;

/// A fit ends when this many steps gain less than this share of the parameters would in pure noise.
const PATIENCE: usize = 8;
const LEAST_GAIN: f64 = 0.1;

/// How a fit ended.
pub struct Ending {
    pub steps: usize,
    pub converged: bool,
    /// The mean squared error.
    pub error: f64,
}

/// The coefficient of each squared parameter. The basis is penalised in the columns' own units.
fn penalties(network: &Network, table: &Table, decay: f64) -> Vec<f64> {
    let basis = table
        .variances
        .iter()
        .map(|variance| 0.1 * table.dim as f64 / variance);
    let layer = |width: usize, rows: usize| {
        (0..rows * (width + 1)).map(move |at| f64::from(at % (width + 1) < width))
    };
    let all = (basis.cycle().take(network.rank * network.dim))
        .chain(layer(network.rank, network.units))
        .chain(layer(network.units, table.responses));
    all.map(|share| decay * share).collect()
}

/// An approximate inverse Hessian. The inputs are white, so the basis needs only a small matrix.
struct Inverse {
    of_features: Eigen,
    /// The penalty and the damping of each parameter.
    floors: Vec<f64>,
    /// The inverse for the units' weights, or only its diagonal if they are many.
    of_units: Vec<f64>,
}

impl Inverse {
    fn new(network: &Network, part: Part<'_>, floors: Vec<f64>, rows: f64) -> Option<Self> {
        let (k, h, overlaps) = (network.rank + 1, network.units, network.overlaps());
        let ([basis, inner, outer], slope) =
            (network.layers(&network.parameters), |h: f32| 1.0 - h * h);
        let (slopes, across) = (
            network.weighted_means(part, slope),
            view(inner, k).subcols(0, k - 1),
        );
        let of_features = Eigen::new(
            &to_vec((across.transpose() * view(&slopes, h) * across).as_ref()),
            k - 1,
        )?;
        let (own, size) = (&floors[basis.len()..], inner.len() + outer.len());
        // With few rows, a large inverse costs more than the steps that it saves.
        let of_units = if size > MOST_DENSE || size.pow(2) as f64 > 2e4 + 8.0 * rows {
            let curvature = |at: usize| {
                if at < h * k {
                    slopes[at / k * (h + 1)]
                } else {
                    1.0
                }
            };
            (0..size)
                .map(|at| (curvature(at) + own[at]).recip())
                .collect()
        } else {
            let width = h * k + h + 1;
            let means = network.means(part, width, |_, values| {
                let pairs = (0..h * k).map(|at| {
                    values.units[at / k].with(&values.features[at % k], |h, u| slope(h) * u)
                });
                pairs.chain(values.units.iter().copied()).collect()
            });
            // A weight's line, and its response if it is an outer one.
            let place = |at: usize| {
                at.checked_sub(h * k)
                    .map_or((at, None), |at| (h * k + at % (h + 1), Some(at / (h + 1))))
            };
            let entry = |at: usize| {
                let ((a, first), (b, second)) = (place(at / size), place(at % size));
                let factor = match (first, second) {
                    (None, None) => overlaps[a / k * h + b / k],
                    (Some(response), None) => outer[response * (h + 1) + b / k],
                    (None, Some(response)) => outer[response * (h + 1) + a / k],
                    _ => f64::from(first == second),
                };
                factor * means[a * width + b] + f64::from(at / size == at % size) * own[at / size]
            };
            Cholesky::new(&Vec::from_iter((0..size * size).map(entry)), size)?.inverse()
        };
        Some(Self {
            of_features,
            floors,
            of_units,
        })
    }

    fn apply(&self, network: &Network, vector: &[f64]) -> Vec<f64> {
        let (d, Eigen { values, vectors }) = (network.dim, &self.of_features);
        let (basis, units) = vector.split_at(network.rank * d);
        let mut image = vec![0.0; basis.len()];
        for (axis, value) in vectors.chunks(network.rank).zip(values) {
            let mut along = vec![0.0; d];
            (basis.chunks(d).zip(axis)).for_each(|(row, &by)| add_scaled(&mut along, by, row));
            (along.iter_mut().zip(&self.floors))
                .for_each(|(x, floor)| *x /= value.max(0.0) + floor);
            (image.chunks_mut(d).zip(axis)).for_each(|(row, &by)| add_scaled(row, by, &along));
        }
        match self.of_units.len() == units.len() {
            true => image.extend(
                units
                    .iter()
                    .zip(&self.of_units)
                    .map(|(x, factor)| x * factor),
            ),
            false => image.extend(self.of_units.chunks(units.len()).map(|row| dot(row, units))),
        }
        image
    }
}

/// Nocedal's two loops. Each pair of the history is a step and the change of the gradient.
fn ascent(
    gradient: &[f64],
    history: &VecDeque<[Vec<f64>; 2]>,
    inverse: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<f64> {
    let (mut vector, mut weights) = (gradient.to_vec(), Vec::new());
    for [step, change] in history {
        weights.push(dot(step, &vector) / dot(step, change));
        add_scaled(&mut vector, -weights[weights.len() - 1], change);
    }
    let scale = (history.front()).map_or(0.5, |[step, change]| {
        dot(step, change) / dot(change, &inverse(change))
    });
    let mut vector = Vec::from_iter(inverse(&vector).iter().map(|x| scale * x));
    for ([step, change], weight) in history.iter().zip(weights).rev() {
        let back = dot(change, &vector) / dot(step, change);
        add_scaled(&mut vector, weight - back, step);
    }
    vector
}

/// Minimises the summed squared error plus `decay` times the squared weights.
pub fn minimize(
    network: &mut Network,
    (table, part): (&Table, Part<'_>),
    decay: f64,
    monitor: &Monitor,
) -> Result<Ending, Error> {
    let penalties = penalties(network, table, decay / part.count);
    let evaluate = |network: &Network| {
        let (error, mut gradient) = network.error(part);
        let pulls = Vec::from_iter(
            network
                .parameters
                .iter()
                .zip(&penalties)
                .map(|(x, penalty)| x * penalty),
        );
        add_scaled(&mut gradient, 1.0, &pulls);
        (
            0.5 * (error + dot(&pulls, &network.parameters)),
            gradient,
            error,
        )
    };
    let (mut value, mut gradient, mut error) = evaluate(network);
    let (mut history, mut values, mut inverse, mut next) = (VecDeque::new(), Vec::new(), None, 0);
    for steps in 0..MOST_STEPS {
        monitor.report("refining", steps, None)?;
        values.push(value);
        let noise = (error / table.responses as f64).max(1e-4) / part.count;
        let least = 0.5 * LEAST_GAIN * gradient.len() as f64 * noise;
        if steps >= PATIENCE && values[steps - PATIENCE] - value < least {
            return Ok(Ending {
                steps,
                converged: true,
                error,
            });
        }
        if steps >= next {
            let damping = (0.01 * error / table.responses as f64).max(1e-5);
            let floors = penalties.iter().map(|penalty| penalty + damping).collect();
            inverse = Inverse::new(network, table.sample(part, 2), floors, part.count);
            next = steps + (steps + 10).min(30);
        }
        let direction = ascent(&gradient, &history, |vector| {
            (inverse.as_ref())
                .map_or_else(|| vector.to_vec(), |inverse| inverse.apply(network, vector))
        });
        let (slope, mut length) = (dot(&direction, &gradient), 1.0);
        let mut attempt = |_| {
            let mut trial = network.clone();
            add_scaled(&mut trial.parameters, -length, &direction);
            let found = evaluate(&trial);
            let (excess, is_lower) = (
                found.0 - value + length * slope,
                found.0 < value - 1e-4 * length * slope,
            );
            // The least of the parabola, unless the trial overflowed.
            let share = 0.5 * length * slope / excess;
            length *= if share > 0.1 { share.min(0.5) } else { 0.1 };
            is_lower.then_some((trial, found))
        };
        let Some((trial, (lower, slopes, left))) = (0..8).find_map(&mut attempt) else {
            // Without a history the direction leads down, so only rounding can stop it.
            if history.is_empty() {
                return Ok(Ending {
                    steps,
                    converged: value.is_finite(),
                    error,
                });
            }
            history.clear();
            continue;
        };
        let [mut step, mut change] = [trial.parameters.clone(), slopes.clone()];
        add_scaled(&mut step, -1.0, &network.parameters);
        add_scaled(&mut change, -1.0, &gradient);
        if dot(&step, &change) > 0.0 {
            history.truncate(HISTORY - 1);
            history.push_front([step, change]);
        }
        (*network, value, gradient, error) = (trial, lower, slopes, left);
    }
    Ok(Ending {
        steps: MOST_STEPS,
        converged: false,
        error,
    })
}
