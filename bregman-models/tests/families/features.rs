//! The optional features.

use bregman_core::{Domain, Model};
use bregman_models::*;

use crate::catalogue::*;

#[test]
fn dual_numbers_give_the_derivatives_that_were_worked_by_hand() {
    use bregman_core::{Differentiable, Order};
    use num_dual::DualNum;

    let automatic = ContinuousFamily::automatic(Domain::Real(3), 2, |x, features| {
        features.copy_from_slice(&[x[0] * x[0] * x[2], x[1].sin()]);
    });
    let models = [automatic.unwrap(), polynomial_family()].map(|model| scrambled(model, 0));
    let data = rows_in(&models[0].scaling(), &Domain::Real(3), 2);
    bregman_core::laws::differentiable(&models[0], &data).unwrap();
    let [found, expected] = models.map(|model| {
        let (mut score, mut second) = ([0.0; 6], [0.0; 18]);
        model.derivatives(data.rows(), Order::Hessian, &mut score, &mut second);
        [&model.log_densities(&data).unwrap()[..], &score, &second].concat()
    });
    approx::assert_relative_eq!(found[..], expected[..], max_relative = 1e-14);
}

#[test]
fn saved_models_keep_their_densities_and_damaged_ones_are_refused() {
    use bregman_core::Samples;

    fn round_trip<M: Model + serde::Serialize + serde::de::DeserializeOwned>(
        model: M,
        data: &Samples,
    ) {
        let saved = serde_json::to_value(&model).unwrap();
        let loaded: M = serde_json::from_value(saved.clone()).unwrap();
        let [found, expected] = [loaded, model].map(|model| model.log_densities(data).unwrap());
        approx::assert_relative_eq!(found[..], expected[..], max_relative = 1e-12);
        for (name, _) in saved
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, list)| list.is_array())
        {
            let mut damaged = saved.clone();
            damaged[name].as_array_mut().unwrap().push(1.into());
            assert!(serde_json::from_value::<M>(damaged).is_err(), "{name}");
        }
    }

    let bits = Samples::binary(3, vec![0, 1, 1, 1, 1, 0]).unwrap();
    round_trip(scrambled(Boltzmann::zeros(3).unwrap(), 0), &bits);
    round_trip(scrambled(Potts::zeros(&[2; 3]).unwrap(), 0), &bits);
    round_trip(
        scrambled(Autoregressive::zeros(bits.domain(), &[2, 0, 1]).unwrap(), 0),
        &bits,
    );
    let sizes = rows_in(&uneven(false), &Domain::NonNegative(3), 4);
    round_trip(
        NonNegative::from_parts(uneven(false), &[1.0; 3], &PRECISION).unwrap(),
        &sizes,
    );
    let reals = rows_in(&uneven(true), &Domain::Real(3), 4);
    round_trip(
        Gaussian::from_parts(uneven(true), &[1.0; 3], &PRECISION).unwrap(),
        &reals,
    );
    round_trip(scrambled(Kernels::drawn(&reals, 2, 0).unwrap(), 0), &reals);
    round_trip(Experts::autoencoder(3, 2, 0.5, 0).unwrap(), &reals);
    every_product()
        .into_iter()
        .for_each(|model| round_trip(model, &reals));
}
