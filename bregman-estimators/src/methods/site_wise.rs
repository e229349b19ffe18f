use bregman_core::{Discrete, Footprint, Objective, Samples, SiteLoss, Usage, check};

use super::method::Method;
use crate::Error;
use crate::objectives::{PlainSites, Spread, memory};

fn is_bounded(loss: &SiteLoss) -> bool {
    matches!(loss, SiteLoss::RatioMatching | SiteLoss::Contrast(_))
}

impl<M: Discrete + Clone + 'static> Method<M> for SiteLoss {
    fn name(&self) -> String {
        SiteLoss::name(self)
    }

    /// A bounded loss is flat far from its minimum, so from a poor start a site can get stuck.
    fn pilot(&self, model: &M, data: &Samples) -> Option<Box<dyn Objective>> {
        is_bounded(self).then(|| model.fast_paths().pilot(data))?
    }

    fn is_self_contained(&self) -> bool {
        !is_bounded(self)
    }

    fn objective(&self, model: &M, data: &Samples, _: u64) -> Result<Box<dyn Objective>, Error> {
        check::discrete("model", &model.domain())?;
        check::domain("data", &model.domain(), data.domain())?;
        let fast = model.fast_paths().site_objective(data, self);
        Ok(fast.unwrap_or_else(|| {
            Box::new(PlainSites {
                model: Box::new(model.clone()),
                data: data.merged(),
                loss: self.clone(),
            })
        }))
    }

    fn memory(&self, footprint: &Footprint) -> Usage {
        let sites = footprint.workload.domain.columns();
        let own = footprint
            .site_objective
            .unwrap_or_else(|| memory::by_differences(footprint, sites));
        match is_bounded(self) {
            true => memory::with_pilot(own, footprint),
            false => own,
        }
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
