//! How far a method's loss is from being a negative log-likelihood.
//!
//! A useless parameter lowers twice the summed loss by φ on average, where φ is the ratio of the
//! variance V of a row's gradient to the curvature H. A likelihood has φ = 1; pseudolikelihood has
//! about 2, since each coupling serves two sites; other losses have a scale of their own.

use bregman_core::kernel::simd::{add_scaled, dot, largest_magnitude};
use bregman_core::rand::RngExt;
use bregman_core::{Domain, Model, Objective, Samples, stream};

use super::splits::{Part, Splits};
use crate::fitting::{Estimator, Problem};

/// Enough independent terms to know a trace within a few percent.
const TERMS: usize = 2000;
/// The largest move of a parameter in a finite difference, of exact gradients and of rough ones.
const NUDGES: [f64; 2] = [1e-5, 3e-3];
/// How many times the median a mixed coupling's variance may count.
const MOST_SHARE: f64 = 2.5;

/// Estimates φ as tr(PV)/tr(PH) at the problem's point, or `None` if the rows are too few to tell.
///
/// With the preconditioner as P every direction counts alike. But on a short table that stresses
/// the directions in which the rows happen not to vary, and φ comes out far too small. So the
/// identity is tried too, and the larger ratio stands.
pub(super) fn estimate<M: Model + Clone>(
    estimator: &Estimator<M>,
    problem: &mut Problem<M>,
    data: &Samples,
) -> Option<f64> {
    let (point, dimension) = (&problem.point, problem.point.len());
    let draws = (TERMS / dimension.max(1)).clamp(4, 100);
    let folds = Splits::new(estimator, data, draws + 1).ok()?;
    let [mut gradient, mut other] = [(); 2].map(|()| vec![0.0; dimension]);
    let nudge = NUDGES[usize::from(problem.objective.allow_rough(true).is_some())];
    problem.objective.loss.evaluate(point, &mut gradient);
    let mut inverse = problem.objective.preconditioner(point, Default::default());
    let mut hidden = problem.objective.fixed.to_vec();
    // One skewed column would outweigh the rest. So own terms are left out, and each coupling's
    // share of the scatter is kept, to be capped.
    let mut shares = [Vec::new(), Vec::new()];
    if matches!(data.domain(), Domain::Mixed(_)) {
        shares.fill(vec![0.0; dimension]);
        let own = (problem.objective.layout.groups()).filter(|group| !group.role.is_penalised());
        hidden.extend(own.flat_map(|group| group.range));
    }
    let mut image = |vector: &[f64], preconditioned: bool| {
        let mut image = vector.to_vec();
        hidden.iter().for_each(|&k| image[k] = 0.0);
        if let Some(inverse) = inverse.as_mut().filter(|_| preconditioned) {
            inverse.apply(&mut image);
        }
        image
    };

    // Welford's recurrence for the weighted scatter of the gradients of parts of the data.
    let (mut mean, mut weight, mut scatters, mut parts) =
        (vec![0.0; dimension], 0.0, [0.0; 2], 0.0);
    for (
        Part {
            estimator,
            rows: part,
        },
        seed,
    ) in folds.parts().zip(1..)
    {
        let seed = estimator.seed.wrapping_add(seed);
        let Ok(mut loss) = estimator.method.objective(&problem.model, &part, seed) else {
            continue;
        };
        loss.evaluate(point, &mut other);
        add_scaled(&mut other, -1.0, &mean);
        let share = part.total_weight() / (weight + part.total_weight());
        for kind in (0..2).filter(|_| weight > 0.0) {
            let image = image(&other, kind == 0);
            scatters[kind] += weight * share * dot(&other, &image);
            for ((sum, a), b) in shares[kind].iter_mut().zip(&other).zip(image) {
                *sum += weight * share * a * b;
            }
        }
        add_scaled(&mut mean, share, &other);
        weight += part.total_weight();
        parts += 1.0;
    }

    // A large model has terms enough in one probe.
    let probes = if dimension > 2 * TERMS { 1 } else { draws };
    let ratio = |(kind, mut shares): (usize, Vec<f64>)| {
        shares.retain(|&share| share != 0.0);
        shares.sort_by(f64::total_cmp);
        let excess = |share: &f64| (share - MOST_SHARE * shares[shares.len() / 2]).max(0.0);
        let scatter = scatters[kind] - shares.iter().map(excess).sum::<f64>();
        let (mut rng, mut curvature) = (stream(estimator.seed, "curvature probes", 0), 0.0);
        for _ in 0..probes {
            let sign = |_| if rng.random() { 1.0 } else { -1.0 };
            let signs: Vec<f64> = (0..dimension).map(sign).collect();
            let direction = image(&signs, kind == 0);
            let step = nudge / largest_magnitude(&direction);
            let mut moved = point.clone();
            add_scaled(&mut moved, step, &direction);
            problem.objective.loss.evaluate(&moved, &mut other);
            add_scaled(&mut other, -1.0, &gradient);
            hidden.iter().for_each(|&k| other[k] = 0.0);
            curvature += dot(&signs, &other) / step / probes as f64;
        }
        scatter / (parts - 1.0) / curvature
    };
    let ratios = shares.into_iter().enumerate().map(ratio);
    let largest = (ratios.filter(|ratio| ratio.is_finite() && *ratio > 0.0)).reduce(f64::max);
    problem.objective.allow_rough(false);
    largest
}
