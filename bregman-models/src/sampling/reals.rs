//! What the exact and the approximate samplers of continuous models share.

use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{
    Differentiable, Model, RowBuffer, Rows, Samples, Scaling, Stream, check, stream,
};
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

/// Refuses a density that, from the best of some `typical` rows, does not decay along a column.
///
/// Chains can settle in a few periods of a periodic density, and would see nothing wrong.
pub(super) fn check_decay(model: &dyn Differentiable, typical: Rows<'_>) -> Result<(), Error> {
    // Even a tail as heavy as 1/x falls by 46 nats over this many units.
    const FAR: f64 = 1e20;
    const LEAST_FALL: f64 = 20.0;
    const ROUNDS: usize = 16;
    let (domain, scaling, mut densities) =
        (model.domain(), model.scaling(), vec![0.0; typical.len()]);
    model.log_density(typical, &mut densities);
    let rows = typical.real_rows().zip(densities.clone());
    let Some((start, level)) = rows.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Ok(());
    };
    let mut far = RowBuffer::zeros(&domain, typical.len());
    for (column, support) in domain.supports().into_iter().enumerate() {
        let distance = FAR * (scaling.scale()[column] + start[column].abs());
        for round in (0..ROUNDS).filter(|_| support.ends().1.is_infinite()) {
            for (k, row) in far.reals_mut().chunks_mut(start.len()).enumerate() {
                row.copy_from_slice(start);
                let stretch = ((2 + round * typical.len() + k) as f64).sqrt();
                row[column] = support.fold(distance * stretch * [1.0, -1.0][k % 2]);
            }
            model.log_density(far.rows(), &mut densities);
            if level.is_finite() && densities.iter().any(|&far| far > level - LEAST_FALL) {
                return Err(Error::NoDistribution { column });
            }
        }
    }
    Ok(())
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
