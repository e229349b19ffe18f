use bregman_core::kernel::pairs;
use bregman_core::{EdgeScale, Network};

use super::model::Quadratic;

impl<const NON_NEGATIVE: bool> Network for Quadratic<NON_NEGATIVE> {
    fn edge_scale(&self) -> EdgeScale {
        EdgeScale::PartialCorrelation
    }

    fn edge_weights(&self) -> Vec<f64> {
        self.partial_correlations()
    }

    fn edge_gradient(&self, i: usize, j: usize) -> Vec<(usize, f64)> {
        let (d, parameters) = (self.columns(), &self.parameters);
        let coupling = 2 * d + pairs::index(d, i, j);
        let slope = (parameters[d + i].sqrt() * parameters[d + j].sqrt()).recip();
        let diagonal = |k: usize| (k, -0.5 * slope * parameters[coupling] / parameters[k]);
        vec![(coupling, slope), diagonal(d + i), diagonal(d + j)]
    }
}
