//! One set of coordinates for two samples.

use bregman_core::{Samples, Scaling};

use crate::Error;

/// Standardised cells stop here, so that no feature overflows however far out a row lies.
const FURTHEST: f64 = 1e100;

/// The mean and deviation of each column under an even mixture of the samples.
pub(super) fn pooled(samples: &[Samples; 2]) -> Result<Scaling, Error> {
    let cells = samples.each_ref().map(|sample| sample.rows().reals());
    let shares = samples.iter().flat_map(|sample| {
        let total = sample.total_weight();
        sample.weights().iter().map(move |weight| weight / total)
    });
    let both = Samples::real(samples[0].columns(), cells.concat())?;
    Ok(Scaling::centred(&both.with_weights(shares.collect())?)?)
}

pub(super) fn standardised(data: &Samples, scaling: &Scaling) -> Result<Samples, Error> {
    let mut cells = scaling.standardise(data.rows());
    cells
        .iter_mut()
        .for_each(|z| *z = z.clamp(-FURTHEST, FURTHEST));
    Ok(Samples::real(data.columns(), cells)?.weighted_like(data)?)
}
