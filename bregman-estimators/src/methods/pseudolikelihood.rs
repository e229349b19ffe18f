use bregman_core::{CellLaws, Footprint, Objective, Samples, SiteLoss, Usage, check};

use super::method::Method;
use crate::Error;
use crate::objectives::Spread;

/// The pseudolikelihood (Besag, 1975) of a model of mixed columns: the product of the laws of the
/// cells, each given the rest of its row.
///
/// The model computes it, as its [site objective](bregman_core::FastPaths::site_objective). A
/// discrete model takes [`SiteLoss::Pseudolikelihood`] instead.
///
/// ```
/// use bregman_core::{Network, Samples, Variable};
/// use bregman_estimators::{Estimator, Pseudolikelihood};
/// use bregman_models::Mixed;
///
/// // A rank, and a number that rises with it.
/// let cells = (0..90).flat_map(|row| [row % 3, row % 3 + row % 5]).map(f64::from).collect();
/// let data = Samples::mixed(vec![Variable::Ordinal(3), Variable::Real], cells)?;
/// let fit = Estimator::new(Pseudolikelihood).fit(Mixed::for_data(&data)?, &data)?;
/// assert!((fit.into_converged()?.edge_weights()[1] - 0.5).abs() < 0.1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Pseudolikelihood;

impl<M: CellLaws + Clone + 'static> Method<M> for Pseudolikelihood {
    fn name(&self) -> String {
        SiteLoss::Pseudolikelihood.name()
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        check::domain("data", &model.domain(), data.domain())?;
        let own = model
            .fast_paths()
            .site_objective(data, &SiteLoss::Pseudolikelihood);
        own.ok_or_else(|| Error::Unsuitable {
            method: "pseudolikelihood",
            piece: "this model".into(),
            reason: "it has no site objective",
        })
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        footprint.site_objective.unwrap_or_default()
    }

    fn row_gradients(
        &self,
        model: &M,
        data: &Samples,
        seed: u64,
        point: &[f64],
        spread: &mut Spread,
    ) -> Result<(), Error> {
        spread.add_rows(data, seed, point, |row, seed| {
            self.objective(model, row, seed)
        })
    }
}
