use crate::{Domain, RowBuffer, Stream};

/// A list of volume-preserving bijections F, such as F(x) = Bx + v: the contrast of Eq. 16.
///
/// The objective is summed over the list.
pub trait Perturbation: Send + Sync {
    /// The rows on which the maps act.
    fn domain(&self) -> Domain;

    /// The number of maps.
    fn maps(&self) -> usize;

    /// The weight of each map in the objective: 1 to sum over them, 1/maps to average.
    fn weight(&self) -> f64 {
        1.0
    }

    /// Replaces each row x of `forward` by F(x), and of `backward` by F⁻¹(x), for one map.
    ///
    /// Both buffers arrive holding the same rows. A random map draws one F for each row from
    /// `rng`, which is in the same state at every pass of a fit.
    fn apply(
        &self,
        map: usize,
        rng: &mut Stream,
        forward: &mut RowBuffer,
        backward: &mut RowBuffer,
    );
}
