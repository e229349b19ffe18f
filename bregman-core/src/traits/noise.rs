use rayon::prelude::*;

use crate::kernel::shards::{self, BLOCK_ROWS};
use crate::{Domain, Error, RowBuffer, Rows, Samples, Stream, check, stream};

/// A normalised distribution p_n that can be drawn from: the contrast of Eq. 11 and 13.
///
/// As with [`Model`](crate::Model), the required methods may assume rows of the right domain, and
/// the provided ones check their input.
pub trait Noise: Send + Sync {
    /// The rows on which p_n is defined.
    fn domain(&self) -> Domain;

    /// Writes ln p_n of each row to `out`.
    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]);

    /// Overwrites every row of `rows` with an independent draw.
    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer);

    /// ln p_n of every row of `data`, computed in parallel.
    ///
    /// # Errors
    /// If the data are not of the distribution's domain.
    fn log_densities(&self, data: &Samples) -> Result<Vec<f64>, Error> {
        check::domain("data", &self.domain(), data.domain())?;
        Ok(shards::map(data.len(), |range, out| {
            self.log_density(data.rows().block(range), out)
        }))
    }

    /// Independent draws, made in parallel.
    ///
    /// # Errors
    /// If `rows` is zero or too many to allocate.
    fn sample(&self, rows: usize, seed: u64) -> Result<Samples, Error> {
        let domain = self.domain();
        let columns = domain.columns().max(1);
        check::allocation::<f64>("sample", &[rows, columns])?;
        let draw = |index: usize| {
            let start = index * BLOCK_ROWS;
            let mut block = RowBuffer::zeros(&domain, BLOCK_ROWS.min(rows - start));
            self.draw(&mut stream(seed, "noise sample", start as u64), &mut block);
            block
        };
        let mut cells = RowBuffer::zeros(&domain, rows);
        // Only one kind of cell is present, so only one of these loops runs.
        let states = cells.states_mut().par_chunks_mut(BLOCK_ROWS * columns);
        states
            .enumerate()
            .for_each(|(index, out)| out.copy_from_slice(draw(index).rows().states()));
        let reals = cells.reals_mut().par_chunks_mut(BLOCK_ROWS * columns);
        reals
            .enumerate()
            .for_each(|(index, out)| out.copy_from_slice(draw(index).rows().reals()));
        Samples::new(domain, cells)
    }
}

impl<N: Noise + ?Sized> Noise for Box<N> {
    fn domain(&self) -> Domain {
        (**self).domain()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        (**self).log_density(rows, out);
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        (**self).draw(rng, rows);
    }
}
