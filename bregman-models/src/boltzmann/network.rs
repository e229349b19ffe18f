use bregman_core::kernel::pairs;
use bregman_core::{EdgeScale, Network};

use super::Boltzmann;

impl Network for Boltzmann {
    fn edge_scale(&self) -> EdgeScale {
        EdgeScale::LogOddsRatio
    }

    fn edge_weights(&self) -> Vec<f64> {
        self.couplings()
    }

    fn edge_gradient(&self, i: usize, j: usize) -> Vec<(usize, f64)> {
        vec![(self.sites + pairs::index(self.sites, i, j), 1.0)]
    }
}
