//! Boosting, against known filters and the objective of the whole model.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bregman_core::generator::{Brier, Exponential, KullbackLeibler, Logistic, Power, Squared};
use bregman_core::rand::RngExt;
use bregman_core::{Additive, Domain, Generator, Layout, Model, Monitor, Rows, Samples, stream};
use bregman_estimators::{Boosting, Estimator, NoiseContrastive, Solver, Stop};
use bregman_models::{Expert, Experts};
use bregman_noise::Gaussian;
use rand_distr::Exp1;

/// Two independent Laplace columns of variance 1, for which the filters are the axes and Z = 2.
fn laplace(rows: usize, seed: u64) -> Samples {
    let mut rng = stream(seed, "laplace", 0);
    let draw = |_| (rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1)) / 2f64.sqrt();
    Samples::real(2, (0..2 * rows).map(draw).collect()).unwrap()
}

fn boosting(data: &Samples) -> Boosting {
    Boosting::new(Gaussian::fit(data).unwrap()).nu(2.0)
}

fn start(kind: Expert, count: usize) -> Experts {
    let empty = Experts::new(kind, 2, &[]).unwrap();
    empty.grown(count, 0.1, 0).unwrap()
}

#[test]
fn refitting_recovers_the_filters_and_ln_z_with_each_generator() {
    let data = laplace(4000, 0);
    let generators: [Arc<dyn Generator>; 4] = [
        Arc::new(Logistic),
        Arc::new(Exponential),
        Arc::new(Brier),
        Arc::new(Power::new(0.5).unwrap()),
    ];
    for generator in generators {
        let boosting = boosting(&data).generator(generator).refit(true);
        let boosted = boosting.fit(start(Expert::Laplace, 2), &data).unwrap();
        let fit = boosted.into_fit();
        assert!(
            (fit.log_normalizer().unwrap() - 2f64.ln()).abs() < 0.1,
            "{fit}"
        );
        let filters = fit.into_converged().unwrap().filters();
        let sizes: Vec<f64> = filters.iter().map(|entry| entry.abs()).collect();
        let near = |axes: [f64; 4]| sizes.iter().zip(axes).all(|(a, b)| (a - b).abs() < 0.1);
        assert!(
            near([1.0, 0.0, 0.0, 1.0]) || near([0.0, 1.0, 1.0, 0.0]),
            "{filters:?}"
        );
    }
}

#[test]
fn each_stage_reports_the_objective_of_the_whole_model() {
    let data = laplace(1000, 1);
    let gaussian = bregman_models::Gaussian::standard(2).unwrap();
    let model = start(Expert::LogCosh, 5).with_gaussian(&gaussian).unwrap();
    let estimator = Estimator::new(NoiseContrastive::new(Gaussian::fit(&data).unwrap()).nu(2.0))
        .l2(3.0)
        .seed(7);
    for refit in [false, true] {
        let boosting = boosting(&data).step(2).l2(3.0).seed(7);
        let boosted = boosting.refit(refit).fit(model.clone(), &data).unwrap();
        let sizes: Vec<usize> = boosted.stages().iter().map(|stage| stage.experts).collect();
        assert_eq!(sizes, [2, 4, 5]);
        let fit = boosted.fit();
        let point = [fit.model().parameters(), &[-fit.log_normalizer().unwrap()]].concat();
        let mut whole = estimator.objective(fit.model(), &data).unwrap();
        let mut gradient = vec![0.0; point.len()];
        let value = whole.evaluate(&point, &mut gradient);
        assert!((value - fit.report().objective).abs() < 1e-12, "{fit}");
        // The Gaussian term, the last expert and c are at their optimum; refitted, all are.
        let frozen = if refit { 0..0 } else { 5..13 };
        gradient.drain(frozen);
        assert!(
            gradient.iter().all(|entry| entry.abs() < 1e-5),
            "{gradient:?}"
        );
    }
}

#[test]
fn frozen_experts_keep_their_values() {
    let data = laplace(1000, 2);
    let filters = |count| {
        let boosted = boosting(&data).fit(start(Expert::Laplace, count), &data);
        boosted.unwrap().fit().model().filters()
    };
    assert_eq!(filters(4)[..4], filters(2));
}

#[test]
fn held_out_rows_stop_it_once_the_experts_suffice() {
    let data = laplace(3000, 3);
    let boosting = boosting(&data).refit(true);
    let boosting = boosting.held_out(laplace(1000, 4));
    let boosted = boosting.fit(start(Expert::Laplace, 6), &data).unwrap();
    assert!(boosted.fit().converged(), "{boosted}");
    assert_eq!(
        (boosted.fit().model().count(), boosted.stages().len()),
        (2, 3)
    );
    let losses = boosted.stages().iter().map(|stage| stage.held_out_loss);
    let losses: Vec<f64> = losses.flatten().collect();
    assert!(losses[1] < losses[0] - 0.05 && losses[2] > losses[1] - 1e-3);
}

/// A user's model, ln p = Σ θₖ·cos(k·x₁) − ½‖x‖², that counts the expert-rows it computes.
#[derive(Clone)]
struct Waves {
    frequencies: Vec<f64>,
    thetas: Vec<f64>,
    work: Arc<AtomicUsize>,
}

impl Model for Waves {
    fn domain(&self) -> Domain {
        Domain::Real(2)
    }

    fn parameters(&self) -> &[f64] {
        &self.thetas
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.thetas
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        (self.work).fetch_add(rows.len() * self.thetas.len(), Ordering::Relaxed);
        for (x, out) in rows.real_rows().zip(out) {
            let waves = self.frequencies.iter().zip(&self.thetas);
            *out = waves.map(|(k, theta)| theta * (k * x[0]).cos()).sum();
            *out -= 0.5 * (x[0] * x[0] + x[1] * x[1]);
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        for (x, weight) in rows.real_rows().zip(weights) {
            for (slope, k) in gradient.iter_mut().zip(&self.frequencies) {
                *slope += weight * (k * x[0]).cos();
            }
        }
    }

    fn layout(&self) -> Layout {
        Layout::new().experts(self.thetas.len(), 1)
    }
}

impl Additive for Waves {
    fn with_experts(&self, experts: Range<usize>) -> Self {
        Self {
            frequencies: self.frequencies[experts.clone()].to_vec(),
            thetas: self.thetas[experts].to_vec(),
            work: self.work.clone(),
        }
    }
}

#[test]
fn a_pass_computes_no_frozen_expert() {
    let (data, work) = (laplace(200, 5), Arc::new(AtomicUsize::new(0)));
    let waves = Waves {
        frequencies: (1..=20).map(f64::from).collect(),
        thetas: vec![0.0; 20],
        work: work.clone(),
    };
    let boosted = boosting(&data).fit(waves, &data).unwrap();
    assert!(boosted.fit().converged(), "{boosted}");
    // Besides its passes, a stage starts, preconditions, checks the noise and freezes.
    let sweeps = boosted.fit().report().passes + 4 * 20;
    assert!(work.load(Ordering::Relaxed) <= 600 * sweeps);
}

#[test]
fn wrong_pairings_and_failed_fits_say_so() {
    let data = laplace(300, 6);
    let plain = || boosting(&data);
    let wide = Samples::real(3, vec![0.0; 6]).unwrap();
    for (boosting, experts, cause) in [
        (
            boosting(&data).generator(KullbackLeibler),
            2,
            "the kl generator",
        ),
        (boosting(&data).generator(Squared), 2, "use the logistic"),
        (plain().step(0), 2, "experts in a stage is 0"),
        (plain(), 0, "number of experts is 0"),
        (plain().l2(-1.0), 2, "L2 penalty is -1"),
        (plain().held_out(wide), 2, "not 3 real columns"),
    ] {
        let error = boosting.fit(start(Expert::Laplace, experts), &data);
        let message = error.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let stop = |boosting: Boosting, experts| {
        let boosted = boosting.fit(start(Expert::Laplace, experts), &data);
        boosted.unwrap().fit().report().stop
    };
    assert_eq!(stop(plain(), 1), Stop::NoDistribution);
    assert_eq!(
        stop(plain().solver(Solver::new().max_passes(2)), 3),
        Stop::MaxPasses
    );
}

#[test]
fn a_monitor_can_cancel_between_stages() {
    let data = laplace(300, 0);
    let monitor = Monitor::new(|step| match (step.task, step.done, step.total) {
        ("boosting", 2, Some(4)) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let boosting = boosting(&data).solver(Solver::new().monitor(monitor));
    let boosted = boosting.fit(start(Expert::Laplace, 4), &data).unwrap();
    assert_eq!(boosted.stages().len(), 2);
    assert_eq!(boosted.fit().report().stop, Stop::Cancelled);
}
