use bregman_core::{Model, Objective, Samples, SiteLoss};

/// The pseudolikelihood of a model whose couplings are still all zero.
pub(crate) fn pseudolikelihood_pilot(
    model: &dyn Model,
    data: &Samples,
) -> Option<Box<dyn Objective>> {
    let is_zero =
        |range: std::ops::Range<usize>| model.parameters()[range].iter().all(|&j| j == 0.0);
    let uncoupled = model.layout().penalised_ranges().all(is_zero);
    let fast = model.fast_paths();
    uncoupled.then(|| fast.site_objective(data, &SiteLoss::Pseudolikelihood))?
}
