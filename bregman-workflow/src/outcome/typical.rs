//! The rows at which a saved model's chains start, since they have no data.

use bregman_core::{Domain, RowBuffer, Samples};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Within, ensure};

use crate::Result;

const NAME: &str = "typical_rows";

pub fn add_to(rows: &Samples, arrays: &mut Arrays<'_>) {
    let states = rows.rows().states().iter().map(|&state| f64::from(state));
    arrays.add(NAME, &[rows.len(), rows.columns()], Vec::from_iter(states));
}

pub fn load(archive: &mut Archive, domain: Domain) -> Result<Option<Samples>> {
    let rows = archive.rows(NAME);
    let Some(values) = archive.take_optional(NAME, &[rows, domain.columns()])? else {
        return Ok(None);
    };
    ensure!(
        domain.is_discrete() && values.iter().all(|&value| f64::from(value as u8) == value),
        "the array {NAME} does not hold states"
    );
    let mut cells = RowBuffer::zeros(&domain, rows);
    for (state, value) in cells.states_mut().iter_mut().zip(values) {
        *state = value as u8;
    }
    Ok(Some(
        Samples::new(domain, cells).within(format!("the array {NAME}"))?,
    ))
}
