//! What the exact and the approximate samplers of continuous models share.

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Model, Samples, Scaling, Stream, check, stream};
use rayon::prelude::*;

use super::traits::{Draws, LogNormalizer};
use crate::Error;

/// Refuses a model that is known to be no distribution.
pub(crate) fn check_proper(model: &dyn Model) -> Result<(), Error> {
    check::all_finite("parameters", model.parameters())?;
    model
        .improper_column()
        .map_or(Ok(()), |column| Err(Error::NoDistribution { column }))
}

/// Independent rows, whose standardised cells `draw` writes block by block.
pub(crate) fn exact_reals(
    scaling: &Scaling,
    rows: usize,
    seed: u64,
    draw: impl Fn(&mut Stream, &mut [f64]) + Sync,
) -> Result<Draws, Error> {
    let d = scaling.scale().len();
    let mut cells = vec![0.0; check::allocation::<f64>("sample", &[rows, d])?];
    cells
        .par_chunks_mut(BLOCK_ROWS * d)
        .enumerate()
        .for_each(|(index, block)| {
            draw(&mut stream(seed, "exact sample", index as u64), block);
            scaling.restore(block);
        });
    Ok(Draws::exact(Samples::real(d, cells)?))
}

/// ln Z in the units of the data, from its value in standardised coordinates.
pub(crate) fn exact_log_normalizer(
    scaling: &Scaling,
    standardised: f64,
) -> Result<LogNormalizer, Error> {
    let value = check::finite("ln Z", standardised + log_volume(scaling))?;
    Ok(LogNormalizer::exact(value))
}

/// The logarithm of the volume of a standardised unit cube.
pub(crate) fn log_volume(scaling: &Scaling) -> f64 {
    scaling.scale().iter().map(|unit| unit.ln()).sum()
}
