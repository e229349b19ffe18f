//! The rows that a model's file keeps, since those who use it have no data.

use bregman_core::{Domain, RowBuffer, Samples};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Within, ensure};

use crate::Result;

/// Where chains start.
const TYPICAL: &str = "typical_rows";
/// The family that draws are compared with, and that gives the site-independent effects.
const SEQUENCES: &str = "sequences";
const WEIGHTS: &str = "sequence_weights";

pub fn add_typical(rows: &Samples, arrays: &mut Arrays<'_>) {
    let states = rows.rows().states().iter().map(|&state| f64::from(state));
    arrays.add(
        TYPICAL,
        &[rows.len(), rows.columns()],
        Vec::from_iter(states),
    );
}

pub fn add_sequences<'a>(rows: &'a Samples, arrays: &mut Arrays<'a>) {
    arrays.add_states(SEQUENCES, rows.columns(), rows.rows().states());
    arrays.add(WEIGHTS, &[rows.len()], rows.weights());
}

pub fn load_typical(archive: &mut Archive, domain: Domain) -> Result<Option<Samples>> {
    load(archive, TYPICAL, domain)
}

pub fn load_sequences(archive: &mut Archive, domain: Domain) -> Result<Option<Samples>> {
    let Some(rows) = load(archive, SEQUENCES, domain)? else {
        return Ok(None);
    };
    let weights = archive.take(WEIGHTS, &[rows.len()])?;
    let rows = rows.with_effective_counts(weights);
    Ok(Some(rows.within(format!("the array {WEIGHTS}"))?))
}

fn load(archive: &mut Archive, name: &str, domain: Domain) -> Result<Option<Samples>> {
    let rows = archive.rows(name);
    let Some(values) = archive.take_optional(name, &[rows, domain.columns()])? else {
        return Ok(None);
    };
    ensure!(
        domain.is_discrete() && values.iter().all(|&value| f64::from(value as u8) == value),
        "the array {name} does not hold states"
    );
    let mut cells = RowBuffer::zeros(&domain, rows);
    for (state, value) in cells.states_mut().iter_mut().zip(values) {
        *state = value as u8;
    }
    Ok(Some(
        Samples::new(domain, cells).within(format!("the array {name}"))?,
    ))
}
