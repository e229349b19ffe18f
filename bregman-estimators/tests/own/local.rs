//! Local features give the model of the whole ones, under every estimator.

use bregman_core::laws::{self, Law};
use bregman_core::{Domain, Layout, Model, Samples, SiteLoss};
use bregman_estimators::{Estimator, Likelihood, Screening};
use bregman_models::{Annealing, Boltzmann, DiscreteFamily, Error, Gibbs, Sample};

use crate::common::{assert_close, evaluate};

/// The sum of the states, the neighbours that are equal and not 0, and a base measure.
fn both_ways(domain: &Domain) -> [DiscreteFamily; 2] {
    let whole = DiscreteFamily::new(domain.clone(), 3, |x, out| {
        out[0] = x.iter().map(|&state| f64::from(state)).sum();
        out[1] = x
            .windows(2)
            .filter(|pair| pair[0] == pair[1] && pair[0] > 0)
            .count() as f64;
        out[2] = -0.3 * f64::from(x[0]);
    });
    let local = DiscreteFamily::local(domain.clone(), 3, |x, site, state, out| {
        out.add(0, state.into())
            .add(2, -0.3 * f64::from(state) * f64::from(site == 0));
        for other in [site.wrapping_sub(1), site + 1] {
            out.add(1, f64::from(x.get(other) == Some(&state)));
        }
    });
    [whole, local].map(|model| {
        let model = model.unwrap().with_base_measure().unwrap();
        let mut model = model.with_layout(Layout::new().free(1).weights(1)).unwrap();
        model.parameters_mut().copy_from_slice(&[-0.6, 0.9]);
        model
    })
}

#[test]
fn local_features_give_the_objectives_of_whole_ones() {
    for domain in [
        Domain::Binary(10),
        Domain::Categorical(vec![3, 2, 1, 4, 4, 4]),
    ] {
        let models = both_ways(&domain);
        let data = models[0].sample(600, 0).unwrap().samples;
        models
            .iter()
            .for_each(|model| laws::discrete(model, &data).unwrap());
        for estimator in [
            Estimator::new(SiteLoss::Pseudolikelihood).l2(3.0),
            Estimator::new(SiteLoss::RatioMatching),
            Estimator::new(SiteLoss::ProbabilityFlow),
            Estimator::new(SiteLoss::Screening),
            Estimator::new(Likelihood::new()),
        ] {
            let [whole, local] = models.each_ref().map(|model| {
                let (value, gradient) = evaluate(&estimator, model, 0.0, &data);
                [vec![value], gradient].concat()
            });
            assert_close(&local, &whole, 1e-11, estimator);
        }
    }
}

#[test]
fn a_model_too_large_to_list_is_drawn_normalised_fitted_and_screened() {
    let [_, truth] = both_ways(&Domain::Binary(24));
    // ln Z of a chain, by its transfer matrix.
    let (one, joined) = (f64::exp(-0.6), f64::exp(0.9));
    let step = |[off, on]: [f64; 2], _| [off + on, one * (off + joined * on)];
    let exact = (1..24)
        .fold([1.0, f64::exp(-0.9)], step)
        .iter()
        .sum::<f64>()
        .ln();
    let found = Annealing::new()
        .effort(0.1)
        .log_normalizer(&truth, 0)
        .unwrap();
    assert!(
        (found.value - exact).abs() < 4.0 * found.standard_error,
        "{found:?} for {exact}"
    );

    let data = Gibbs::new()
        .chains(16)
        .burn_in(50)
        .thinning(2)
        .sample(&truth, 1000, 0);
    let (data, mut start) = (data.unwrap().samples, truth.clone());
    start.parameters_mut().fill(0.0);
    assert!(Screening::new().mismatch(&truth, &data).unwrap().is_none());
    let fit = Estimator::new(Likelihood::new())
        .l2(0.1)
        .fit(start, &data)
        .unwrap();
    assert_close(
        fit.into_converged().unwrap().parameters(),
        truth.parameters(),
        0.1,
        (),
    );
}

#[test]
fn a_pairwise_model_converges_to_the_built_in_one_on_both_sides_of_the_dense_preconditioner() {
    for n in [40, 72] {
        let built_in = Boltzmann::zeros(n).unwrap();
        let rare = Boltzmann::new(&vec![-2.0; n], &vec![0.0; n * n]).unwrap();
        let data: Samples = Gibbs::new()
            .chains(4)
            .burn_in(4)
            .thinning(1)
            .sample(&rare, 300, 0)
            .unwrap()
            .samples;
        let count = built_in.parameters().len();
        let own = DiscreteFamily::local(Domain::Binary(n), count, move |x, site, _, out| {
            out.add(site, 1.0);
            for other in (0..n).filter(|&other| x[other] == 1) {
                let (i, j) = (site.min(other), site.max(other));
                out.add(n + i * (2 * n - i - 1) / 2 + j - i - 1, 1.0);
            }
        });
        let own = own.unwrap().with_layout(built_in.layout()).unwrap();
        let found = Estimator::new(SiteLoss::Pseudolikelihood)
            .l2(3.0)
            .fit(own, &data)
            .unwrap();
        assert!(found.converged() && found.report().passes < 100, "{found}");
        let expected = Estimator::new(SiteLoss::Pseudolikelihood)
            .l2(3.0)
            .fit(built_in, &data);
        assert_close(
            found.model().parameters(),
            expected.unwrap().model().parameters(),
            2e-3,
            n,
        );
    }
}

#[test]
fn changes_that_belong_to_no_features_are_refused() {
    let one_sided = DiscreteFamily::local(Domain::Binary(4), 1, |x, site, _, out| {
        out.add(0, f64::from(x[(site + 1) % 4]));
    });
    let missing = DiscreteFamily::local(Domain::Binary(4), 3, |_, site, _, out| {
        out.add(site, 1.0);
    });
    for model in [one_sided, missing] {
        let Err(Error::Input(bregman_core::Error::Law { law, .. })) = model else {
            panic!("{model:?}");
        };
        assert_eq!(law, Law::PathIndependence);
    }
    let [model, _] = both_ways(&Domain::Binary(2));
    assert!(model.with_layout(Layout::new().weights(3)).is_err());
}
