use std::ops::ControlFlow;

use bregman_core::Monitor;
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
    monitor: &Monitor,
) -> Result<CpFit, Error> {
    let mut decomposition = Decomposition::new(rank)
        .seed(seed)
        .monitor(callback(monitor));
    let strongest = (0..moments.len())
        .max_by(|&a, &b| moments[a].norm().total_cmp(&moments[b].norm()))
        .unwrap_or(0);
    let moment = &moments[strongest];
    if moment.order() >= 3 && rank <= moment.dim() {
        let power = PowerIteration::new(rank).starts(8).steps(20).seed(seed);
        let power = power.monitor(callback(monitor));
        let whitened = || {
            let whitening = Whitening::new(&second[strongest], rank)?;
            whitening.restore(&power.deflated(&whitening.apply(moment)?)?)
        };
        let (plain, whitened) = rayon::join(|| power.deflated(moment), whitened);
        for guess in [plain, whitened] {
            match guess {
                Ok(cp) => decomposition = decomposition.guess(cp.factors()[0].clone()),
                Err(error @ bregman_tensor::Error::Cancelled) => return Err(error.into()),
                // The decomposition has starts of its own.
                Err(_) => {}
            }
        }
    }
    Ok(decomposition.fit_joint(moments)?)
}

/// The monitor as the tensor crate takes it.
fn callback(monitor: &Monitor) -> impl Fn(&'static str, usize) -> ControlFlow<()> + use<> {
    let monitor = monitor.clone();
    move |task, done| match monitor.report(task, done, None) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    }
}
