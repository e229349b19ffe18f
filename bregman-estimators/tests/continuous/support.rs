use bregman_core::generator::vector::{LogCosh, PseudoHuber, Quartic};
use bregman_core::{Differentiable, Domain, Model, Samples};
use bregman_estimators::*;
use bregman_models::{Expert, Experts, Gaussian, NonNegative, Sample};
use bregman_noise::{Folded, Jitter};

pub const PRECISION: [f64; 9] = [2.0, -0.6, 0.3, -0.6, 1.5, 0.0, 0.3, 0.0, 1.0];
pub const FILTERS: [f64; 4] = [1.0, 0.5, -0.75, 1.25];

pub fn gaussian() -> Gaussian {
    Gaussian::new(&[1.0, -2.0, 0.5], &PRECISION).unwrap()
}

pub fn non_negative() -> NonNegative {
    NonNegative::new(&[1.0, 0.0, 0.5], &PRECISION).unwrap()
}

pub fn sources(kind: Expert) -> Experts {
    Experts::new(kind, 2, &FILTERS)
        .unwrap()
        .with_biases(&[0.5, -1.0])
        .unwrap()
}

pub fn draw(model: &impl Sample, rows: usize, seed: u64) -> Samples {
    model.sample(rows, seed).unwrap().samples
}

/// The same rows and weights, with each cell changed by `change(column, cell)`.
pub fn mapped(data: &Samples, change: impl Fn(usize, f64) -> f64) -> Samples {
    let cells = data.rows().reals().iter().enumerate();
    let cells = cells.map(|(k, &x)| change(k % data.columns(), x)).collect();
    on(data.domain(), cells)
        .with_weights(data.weights().to_vec())
        .unwrap()
}

pub fn on(domain: &Domain, cells: Vec<f64>) -> Samples {
    match *domain {
        Domain::NonNegative(d) => Samples::non_negative(d, cells).unwrap(),
        _ => Samples::real(domain.columns(), cells).unwrap(),
    }
}

/// Eq. 16, 13 and 11, as far as the data allow their noise.
pub fn contrastive<M: Model + Clone + 'static>(data: &Samples) -> Vec<Estimator<M>> {
    let shifts = Jitter::new(data, 0.5).map(|shifts| Estimator::new(Perturbed::new(shifts)));
    let mut all = Vec::from_iter(shifts);
    let Ok(fitted) = bregman_noise::Gaussian::fit(data) else {
        return all;
    };
    // Wider than the data, since Eq. 11 has infinite variance under noise with lighter tails.
    let wide = fitted
        .covariance()
        .iter()
        .map(|entry| 3.0 * entry)
        .collect();
    let wide = bregman_noise::Gaussian::new(fitted.mean().to_vec(), wide).unwrap();
    let noise = || -> Box<dyn bregman_core::Noise> {
        match data.domain() {
            Domain::NonNegative(_) => Box::new(Folded::new(&wide).unwrap()),
            _ => Box::new(wide.clone()),
        }
    };
    all.push(Estimator::new(NoiseContrastive::new(noise()).nu(3.0)));
    all.push(Estimator::new(DensityMatching::new(noise()).nu(3.0)));
    all
}

pub fn score_matchers() -> [ScoreMatching; 4] {
    let plain = ScoreMatching::new;
    [
        plain(),
        plain().generator(Quartic),
        plain().generator(LogCosh),
        plain().generator(PseudoHuber),
    ]
}

/// Every estimator that suits the model.
pub fn suitable<M: Differentiable + Clone + 'static>(
    model: &M,
    data: &Samples,
) -> Vec<Estimator<M>> {
    let mut all = contrastive(data);
    if !model.has_kinks() {
        all.extend(score_matchers().map(Estimator::new));
        if matches!(model.domain(), Domain::Real(_)) {
            all.push(Estimator::new(Denoising::new(0.05)));
        }
    }
    all
}
