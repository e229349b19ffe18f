//! The default features: pooled Stein moments, refined through a small network.
//!
//! The network is first fitted without a fifth of the rows, which judge it. It then goes on with all.

mod descent;
mod held_out;
mod lines;
mod network;
mod separation;
mod start;
mod table;

use bregman_core::kernel::linalg::{to_vec, view};
use bregman_core::kernel::shards::live_states;
use bregman_core::kernel::simd::{dot, largest_magnitude};
use bregman_core::{Monitor, Samples};
use bregman_tensor::faer::Mat;
use bregman_tensor::{Matching, Report};

use crate::error::Error;
use crate::features::{Directions, FeatureFit};
use crate::moment::Control;
use crate::target::Target;
use crate::warning::Warning;
pub use held_out::HeldOut;
use network::Network;
use separation::{duals, without};
use table::{Part, Table};

/// The weight decay, in units of the variance that a regression leaves.
const DECAY: f64 = 10.0;
/// A direction is weak unless held-out rows lose this many standard errors without it.
const STRENGTH: f64 = 2.5;
/// Separate directions must stay this close when the last fifth of the rows is added.
const LEAST_COSINE: f64 = 0.97;

pub(crate) fn memory(rows: usize, dim: usize, responses: usize, rank: usize) -> f64 {
    let (n, d, c, k) = (
        rows as f64,
        dim as f64,
        responses as f64,
        rank.min(dim) as f64,
    );
    let (h, threads) = (
        network::units_for(rank.min(dim)) as f64,
        rayon::current_num_threads(),
    );
    let cube = if c * d.powi(3) <= start::MOST_ENTRIES as f64 {
        d.powi(3)
    } else {
        0.0
    };
    let (weights, dense) = (
        k * d + h * (k + c + 1.0),
        (h * (k + c + 1.0)).min(descent::MOST_DENSE as f64),
    );
    let sums = live_states(rows.div_ceil(2 * lines::ROWS), threads)
        * ((d + c).powi(2) + 0.5 * cube).max(dense * dense);
    let blocks = threads as f64 * lines::ROWS as f64 * (2.5 * (d + c) + dense + h);
    let table = (n + 512.0) * (0.5 * (d + c) + 3.0) + n * (c + 12.0);
    let result = 3.0 * rank as f64 * (d + c);
    8.0 * (table
        + sums
        + blocks
        + cube
        + 10.0 * d * d
        + 3.0 * dense * dense
        + (36.0 + k) * weights
        + result)
}

/// What each of some directions, were it hidden, would add to the error on a part.
fn losses(network: &Network, directions: &[f64], part: Part<'_>) -> Result<Vec<(f64, f64)>, Error> {
    let duals = duals(directions, network.dim)?;
    let blind = Vec::from_iter(duals.chunks(network.dim).map(|dual| without(network, dual)));
    Ok(held_out::losses(network, &blind, part))
}

pub(crate) fn fit(
    data: &Samples,
    target: &Target,
    (rank, seed): (usize, u64),
    monitor: &Monitor,
) -> Result<FeatureFit, Error> {
    let table = &Table::new(data, target, seed)?;
    let (d, [trained, held, all]) = (table.dim, table.parts());
    monitor.report("summing moments", 0, None)?;
    let (pooled, noise) = start::pooled(table, trained)?;
    let (basis, decay) = (
        table.leading(pooled, rank.min(d), trained.count)?,
        DECAY * noise,
    );
    let mut network = Network::new(basis, trained, decay, seed)?;
    let steps = descent::minimize(&mut network, (table, trained), decay, monitor)?.steps;
    let (first, early) = (
        network.clone(),
        separation::span(&network, (table, trained))?,
    );
    let ending = descent::minimize(&mut network, (table, all), decay, monitor)?;
    let span = separation::span(&network, (table, all))?;

    let matching = |ours: &[f64], theirs: &[f64]| {
        Matching::of_columns(view(ours, d).transpose(), view(theirs, d).transpose())
    };
    let counts =
        |&(loss, error): &(f64, f64)| loss > STRENGTH * error * table.cluster.sqrt() + 1e-6;
    // A spare direction would take a share of the others, and seem to matter.
    let strong = losses(&first, &early, held)?.iter().rposition(counts);
    let strong = d * strong.map_or(0, |last| last + 1);
    let separate = || {
        let late = separation::within(&span[..strong], &network, (table, all), seed)?;
        let before = separation::within(&early[..strong], &first, (table, trained), seed)?;
        let whole = |own: Vec<f64>, span: &[f64]| [&own, &span[strong..]].concat();
        (matching(&before, &late).ok()?.worst() > LEAST_COSINE)
            .then(|| [whole(late, &span), whole(before, &early)])
    };
    let separate = (strong > d).then(separate).flatten();
    let [directions, earlier] = separate
        .as_ref()
        .map_or([&span, &early], |it| it.each_ref());
    let (partners, importance) = (
        matching(earlier, directions)?,
        losses(&network, directions, table.sample(all, 32))?,
    );
    let evidence = losses(&first, earlier, held)?;
    let mut order = Vec::from_iter(0..network.rank);
    order.sort_by(|&a, &b| importance[b].0.total_cmp(&importance[a].0));
    let is_strong = |&j: &usize| counts(&evidence[partners.partners()[j]]);
    let weak = Vec::from_iter((0..rank).filter(|&at| !order.get(at).is_some_and(is_strong)));
    let mut warnings =
        Vec::from_iter((separate.is_none() && rank - weak.len() > 1).then_some(Warning::SpanOnly));
    warnings.extend((!weak.is_empty()).then_some(Warning::WeakDirections(weak)));

    let held_out = (!held.blocks.is_empty()).then(|| {
        let principal =
            Vec::from_iter((0..network.rank * d).map(|at| f64::from(at % d == d - 1 - at / d)));
        HeldOut {
            features: held_out::score(table, &early, target.labels()),
            principal_components: held_out::score(table, &principal, target.labels()),
        }
    });
    let sorted = Vec::from_iter(
        order
            .iter()
            .flat_map(|&j| &directions[j * d..][..d])
            .copied(),
    );
    Ok(FeatureFit {
        directions: restored(&network, table, &sorted, rank)?,
        importance: (0..rank)
            .map(|at| {
                order
                    .get(at)
                    .map_or(0.0, |&j| importance[j].0.clamp(0.0, 1.0))
            })
            .collect(),
        held_out,
        moments: None,
        control: Control::Linear,
        report: Report::of_one_start(ending.error.sqrt(), steps + ending.steps, ending.converged),
        warnings,
    })
}

/// White directions in the data's units. Those past the rank of the table repeat the others.
fn restored(
    network: &Network,
    table: &Table,
    directions: &[f64],
    rank: usize,
) -> Result<Directions, Error> {
    let (d, h, [.., all]) = (table.dim, network.units, table.parts());
    let columns = table.axes.len() / d;
    let (vectors, duals) = (
        to_vec((view(directions, d) * view(&table.axes, columns)).as_ref()),
        duals(directions, d)?,
    );
    let length = |vector: &[f64]| {
        let largest = largest_magnitude(vector);
        let sign = if vector.contains(&largest) { 1.0 } else { -1.0 };
        sign * largest
            * vector
                .iter()
                .map(|x| (x / largest).powi(2))
                .sum::<f64>()
                .sqrt()
    };
    let lengths = Vec::from_iter(vectors.chunks(columns).map(length));
    let third = |h: f32, _| (1.0 - h * h) * (6.0 * h * h - 2.0);
    let means = network.means(table.sample(all, 8), h + 1, |_, values| {
        let units = values.units[..h].iter().map(|unit| unit.with(unit, third));
        units.chain([lines::Line::ONE]).collect()
    });
    let (slopes, outer) = (network.slopes(), network.layers(&network.parameters)[2]);
    let weight = |response: usize, j: usize| -> f64 {
        let Some(dual) = duals.chunks(d).nth(j) else {
            return 0.0;
        };
        let units = slopes
            .chunks(d)
            .zip(&means[h * (h + 1)..])
            .zip(&outer[response * (h + 1)..]);
        units
            .map(|((slopes, mean), outer)| {
                outer * mean * (dot(slopes, dual) * lengths[j]).powi(3) * table.spread
            })
            .sum()
    };
    let found = Directions {
        vectors: Mat::from_fn(columns, rank, |i, j| {
            vectors[j % lengths.len() * columns + i] / lengths[j % lengths.len()]
        }),
        weights: Mat::from_fn(table.responses, rank, weight),
    };
    let finite = found.vectors.is_all_finite() && found.weights.is_all_finite();
    finite.then_some(found).ok_or(Error::NotFinite)
}
