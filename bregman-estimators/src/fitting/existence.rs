//! Whether a point with a small gradient is an estimate, or a stop on the way to infinity.
//!
//! Where no finite estimate exists the loss flattens exponentially, so each thousandfold fall of
//! the gradient costs the parameters about ln 1000 ≈ 7 more. At a true minimum it costs next to
//! nothing. So the solver is driven on, and the parameters are watched.

use bregman_core::{Layout, Objective, Role, Warning};

use crate::Error;
use crate::solver::{Solution, Solver, Stop};

/// A tolerance to drive on to, and the move that still leaves doubt there.
const STAGES: [(f64, f64); 2] = [(1e-9, 0.05), (1e-12, 0.5)];

/// Drives on from a converged `solution`, and returns what stands afterwards.
pub(super) fn confirm(
    solver: &Solver,
    objective: &mut dyn Objective,
    layout: &Layout,
    point: &mut [f64],
    mut solution: Solution,
) -> Result<(Solution, Option<Warning>), Error> {
    let mut furthest = 0;
    for (tolerance, doubtful) in STAGES {
        if solution.progress.passes >= solver.max_passes {
            return Ok((
                Solution {
                    stop: Stop::MaxPasses,
                    ..solution
                },
                None,
            ));
        }
        let before = point.to_vec();
        let tighter = solver.clone().tolerance(
            tolerance
                .min(1e-3 * solution.progress.gradient_norm)
                .max(1e-14),
        );
        solution = tighter.resume(objective, point, solution.progress.passes)?;
        let moves = before
            .iter()
            .zip(&*point)
            .map(|(old, new)| (new - old).abs());
        let (index, distance) = moves
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default();
        if distance < doubtful && matches!(solution.stop, Stop::Converged | Stop::Stalled) {
            return Ok((
                Solution {
                    stop: Stop::Converged,
                    ..solution
                },
                None,
            ));
        }
        if matches!(
            solution.stop,
            Stop::Cancelled | Stop::Diverged | Stop::MaxPasses
        ) {
            return Ok((solution, None));
        }
        furthest = index;
    }
    let group = layout
        .groups()
        .find(|group| group.range.contains(&furthest));
    let columns = group.and_then(|group| match group.role {
        Role::Coupling(i, j) => Some((i, j)),
        _ => None,
    });
    Ok((
        Solution {
            stop: Stop::NoFiniteEstimate,
            ..solution
        },
        Some(Warning::RunAway { columns }),
    ))
}
