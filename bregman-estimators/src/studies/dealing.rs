//! Dealing the units of a table into parts, again and again.

use std::fmt::Display;

use bregman_core::rand::RngExt;
use bregman_core::{Monitor, Part, Samples, Stream, check};

use crate::Error;

/// Each observation takes a random number, so more would take seconds for each deal.
const MOST_OBSERVATIONS: f64 = 1e8;

/// Rows that stay together, or several such sets that are equal.
pub(super) struct Card {
    /// Each row, with the weight that it has in all the copies together.
    pub rows: Vec<(usize, f64)>,
    pub copies: u64,
}

/// A card for each independent unit.
pub(super) fn cards(data: &Samples) -> Result<Vec<Card>, Error> {
    data.check_counts()?;
    let design = data.design();
    let name = "the number of independent rows or clusters";
    check::within(name, design.count().round(), 2.0..=MOST_OBSERVATIONS)?;
    let cards = design.units().map(|unit| Card {
        rows: unit.rows.to_vec(),
        copies: unit.copies.round().max(1.0) as u64,
    });
    Ok(cards.collect())
}

/// Deals `sizes[k]` of the copies to part k at random, and adds to the weights of its rows.
pub(super) fn deal(cards: &[Card], sizes: &[u64], rng: &mut Stream, parts: &mut [Vec<f64>]) {
    let (mut wanted, mut left) = (sizes.to_vec(), sizes.iter().sum::<u64>());
    let mut taken = vec![0u64; sizes.len()];
    for card in cards {
        taken.fill(0);
        for _ in 0..card.copies {
            let (mut place, mut part) = (rng.random_range(0..left), 0);
            while place >= wanted[part] {
                (place, part) = (place - wanted[part], part + 1);
            }
            (wanted[part], taken[part], left) = (wanted[part] - 1, taken[part] + 1, left - 1);
        }
        for (weights, &taken) in parts.iter_mut().zip(&taken) {
            for &(row, weight) in &card.rows {
                weights[row] += weight / card.copies as f64 * taken as f64;
            }
        }
    }
}

/// The rows that have these weights.
pub(super) fn part(data: &Samples, weights: Vec<f64>) -> Result<Samples, Error> {
    Ok(data.clone().with_weights(weights)?.select(|_| true)?)
}

/// A caller's refit, which fails by returning an error or a number that is not finite.
pub(super) type Refit<'a> = dyn Fn(&Samples, u64) -> Result<Vec<f64>, String> + Sync + 'a;

/// What a refit gave, if it is finite.
pub(super) fn checked<E: Display>(found: Result<Vec<f64>, E>) -> Result<Vec<f64>, String> {
    let found = found.map_err(|error| error.to_string())?;
    check::all_finite("statistics", &found).map_err(|error| error.to_string())?;
    Ok(found)
}

/// The attempts that could not be fitted.
#[derive(Default)]
pub(super) struct Failures {
    pub count: usize,
    pub first: Option<String>,
}

/// Makes `total` attempts in parallel, and gives those that succeed to `tally` in their order.
pub(super) fn repeat(
    (task, total, monitor): (&'static str, usize, &Monitor),
    attempt: impl Fn(usize) -> Part + Sync,
    mut tally: impl FnMut(usize, Vec<f64>),
) -> Result<Failures, Error> {
    let mut failures = Failures::default();
    monitor.for_parts::<Error>((task, total, 8), &attempt, &mut |index, outcome| {
        match outcome {
            Ok(found) => tally(index, found),
            Err(cause) => {
                failures.count += 1;
                failures.first.get_or_insert(cause);
            }
        }
        Ok(true)
    })?;
    Ok(failures)
}
