//! The `serde` feature.

use bregman_core::SiteLoss;
use bregman_estimators::{Estimator, Fit};
use bregman_models::{Boltzmann, Sample};

#[test]
fn a_fit_keeps_its_model_its_stop_and_its_warnings() {
    let constant = Boltzmann::new(&[0.0, -40.0], &[0.0; 4]).unwrap();
    let data = constant.sample(50, 0).unwrap().samples;
    let fit = Estimator::new(SiteLoss::Pseudolikelihood)
        .fit(Boltzmann::zeros(2).unwrap(), &data)
        .unwrap();
    assert!(!fit.report().warnings.is_empty());
    let loaded: Fit<Boltzmann> =
        serde_json::from_str(&serde_json::to_string(&fit).unwrap()).unwrap();
    assert_eq!(loaded, fit);
}
