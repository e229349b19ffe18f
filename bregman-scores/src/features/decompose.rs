use bregman_tensor::faer::Mat;
use bregman_tensor::{CpFit, Decomposition, PowerIteration, SymmetricTensor, Whitening};

use crate::error::Error;

/// The joint least-squares fit of the responses' `moments`.
///
/// Beside its own starts it refines two from power iteration: with and without whitening by the
/// `second` moments. Neither is enough alone, since a second moment can be indefinite or vanish.
pub(super) fn decompose(
    moments: &[SymmetricTensor],
    second: &[SymmetricTensor],
    rank: usize,
    seed: u64,
) -> Result<CpFit, Error> {
    let mut decomposition = Decomposition::new(rank).seed(seed);
    let strongest = (0..moments.len())
        .max_by(|&a, &b| moments[a].norm().total_cmp(&moments[b].norm()))
        .unwrap_or(0);
    let moment = &moments[strongest];
    if moment.order() >= 3 && rank <= moment.dim() {
        let power = PowerIteration::new(rank).starts(8).steps(20).seed(seed);
        let plain = || power.deflated(moment).ok();
        let whitened = || {
            let whitening = Whitening::new(&second[strongest], rank).ok()?;
            whitening
                .restore(&power.deflated(&whitening.apply(moment).ok()?).ok()?)
                .ok()
        };
        let (plain, whitened) = rayon::join(plain, whitened);
        let guesses = plain
            .into_iter()
            .chain(whitened)
            .map(|cp| -> Mat<f64> { cp.factors()[0].clone() });
        decomposition = guesses.fold(decomposition, Decomposition::guess);
    }
    Ok(decomposition.fit_joint(moments)?)
}
