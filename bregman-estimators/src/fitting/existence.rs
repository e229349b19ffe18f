//! Whether a finite estimate exists, at a point where the gradient is small.
//!
//! The problem is solved again under ever weaker ridges. Near a true minimum the solutions soon stop
//! moving. Where no finite estimate exists the loss flattens exponentially, so each ridge that is
//! 100 times weaker moves them about ln 100 further. Running the solver longer would not show this
//! at a point so far out that the gradient is below rounding.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Layout, Objective, Preconditioner, Ridge, Role, RunAway};

use super::penalised::Penalised;
use crate::solver::{Solution, Solver, unwatched};
use crate::{Error, Stop};

const RIDGES: [f64; 4] = [1e-6, 1e-8, 1e-10, 1e-12];

/// Whether a parameter has stopped moving. Where the loss is flat, the solver may be off by 0.1.
fn has_settled((step, parameter): (&f64, &f64)) -> bool {
    step.abs() < 0.15 + 0.02 * parameter.abs()
}

/// Checks a converged `solution` at `point`, and returns the final one.
pub(super) fn confirm(
    solver: &Solver,
    objective: &mut Penalised,
    layout: &Layout,
    point: &mut [f64],
    solution: Solution,
) -> Result<(Solution, Option<RunAway>), Error> {
    let (mut probe, mut passes) = (point.to_vec(), solution.progress.passes);
    let ended = |stop, passes| {
        let mut ended = Solution { stop, ..solution };
        ended.progress.passes = passes;
        ended
    };
    let mut furthest = None;
    for (level, strength) in RIDGES.into_iter().enumerate() {
        // One pass is kept back, to evaluate the objective without a ridge at the end.
        if passes + 1 >= solver.max_passes {
            return Ok((ended(Stop::MaxPasses, passes), None));
        }
        let mut moves = probe.clone();
        let tight = solver
            .clone()
            .tolerance(0.1 * strength)
            .max_passes(solver.max_passes - 1);
        let found = tight.resume(
            &mut WithRidge {
                objective,
                strength,
            },
            &mut probe,
            passes,
            &mut unwatched,
        )?;
        passes = found.progress.passes;
        add_scaled(&mut moves, -1.0, &probe);
        match found.stop {
            // Rounding has ended the search, so what the last level showed stands.
            Stop::Stalled | Stop::MaxPasses if furthest.is_some() => break,
            Stop::Converged | Stop::Stalled => {}
            stop => return Ok((ended(stop, passes), None)),
        }
        if level == 0 {
            continue;
        }
        if moves.iter().zip(&probe).all(has_settled) {
            // The probe is usually the more exact, but the ridge distorts a huge parameter.
            let polished = solver.resume(objective, &mut probe, passes, &mut unwatched)?;
            if !polished.stop.is_converged()
                || polished.progress.objective > solution.progress.objective
            {
                return Ok((ended(Stop::Converged, polished.progress.passes), None));
            }
            point.copy_from_slice(&probe);
            return Ok((polished, None));
        }
        furthest = (0..moves.len()).max_by(|&a, &b| moves[a].abs().total_cmp(&moves[b].abs()));
    }
    let group = layout
        .groups()
        .find(|group| furthest.is_some_and(|at| group.range.contains(&at)));
    let columns = group.and_then(|group| match group.role {
        Role::Coupling(i, j) => Some((i, j)),
        _ => None,
    });
    Ok((
        ended(Stop::NoFiniteEstimate, passes),
        Some(RunAway { columns }),
    ))
}

/// An objective plus strength·‖θ‖² over all the parameters that may move.
struct WithRidge<'a> {
    objective: &'a mut Penalised,
    strength: f64,
}

impl Objective for WithRidge<'_> {
    fn dimension(&self) -> usize {
        self.objective.dimension()
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let value = self.objective.evaluate(point, gradient);
        add_scaled(gradient, 2.0 * self.strength, point);
        self.objective
            .fixed
            .iter()
            .for_each(|&index| gradient[index] = 0.0);
        value + self.strength * dot(point, point)
    }

    fn preconditioner(&mut self, point: &[f64], _: Ridge) -> Option<Box<dyn Preconditioner>> {
        let ridge = Ridge::new(self.strength, self.strength);
        self.objective.preconditioner(point, ridge)
    }
}
