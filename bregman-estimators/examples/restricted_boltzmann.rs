//! A restricted Boltzmann machine (Smolensky, 1986) with too many states to list. It is fitted by
//! pseudolikelihood until held-out rows say to stop, and normalised by annealing.

use bregman_core::{Discrete, Domain, Model, Rows, laws};
use bregman_estimators::{Estimator, SiteLoss};
use bregman_models::{Annealing, Gibbs};

const VISIBLE: usize = 24;
const HIDDEN: usize = 2;

/// With the hidden units summed out, ln p = b·x + Σₖ softplus(wₖ·x + cₖ).
/// The parameters are b, and then each wₖ followed by its cₖ.
#[derive(Clone)]
struct Machine(Vec<f64>);

fn dot(weights: &[f64], x: &[u8]) -> f64 {
    weights.iter().zip(x).map(|(w, &x)| w * f64::from(x)).sum()
}

fn add(sums: &mut [f64], scale: f64, x: &[u8]) {
    (sums.iter_mut().zip(x)).for_each(|(sum, &x)| *sum += scale * f64::from(x));
}

#[rustfmt::skip]
impl Model for Machine {
    fn domain(&self) -> Domain { Domain::Binary(VISIBLE) }
    fn parameters(&self) -> &[f64] { &self.0 }
    fn parameters_mut(&mut self) -> &mut [f64] { &mut self.0 }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (biases, units) = self.0.split_at(VISIBLE);
        for (x, out) in rows.state_rows().zip(out) {
            let odds = units.chunks(VISIBLE + 1).map(|unit| (dot(unit, x) + unit[VISIBLE]).exp());
            *out = dot(biases, x) + odds.map(f64::ln_1p).sum::<f64>();
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        for (x, &weight) in rows.state_rows().zip(weights) {
            add(gradient, weight, x);
            for first in (VISIBLE..gradient.len()).step_by(VISIBLE + 1) {
                let input = dot(&self.0[first..], x) + self.0[first + VISIBLE];
                let active = weight / (1.0 + (-input).exp());
                add(&mut gradient[first..], active, x);
                gradient[first + VISIBLE] += active;
            }
        }
    }
}

impl Discrete for Machine {}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = VISIBLE + HIDDEN * (VISIBLE + 1);
    let scattered = |size: f64, rate: f64| {
        Machine(Vec::from_iter(
            (0..count).map(|k| size * (rate * (k * k) as f64).sin()),
        ))
    };
    let (truth, gibbs) = (
        scattered(1.2, 1.0),
        Gibbs::new().chains(16).burn_in(100).thinning(3),
    );
    let [data, held_out] = [0, 1].map(|seed| gibbs.sample(&truth, 500, seed));
    let (data, held_out) = (data?.samples, held_out?.samples);
    laws::discrete(&truth, &data)?;

    let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(1.0);
    let fit = estimator.fit_stopping_early(scattered(0.1, 2.0), &data, &held_out, 5)?;
    println!("{fit}");
    let annealing = Annealing::new().effort(0.02).runs(64);
    let [found, best] = [&fit.into_converged()?, &truth].map(|model| {
        let log_normalizer = annealing.log_normalizer(model, 0)?.value;
        Ok::<_, bregman_models::Error>(
            held_out.mean(&model.log_densities(&held_out)?)? - log_normalizer,
        )
    });
    let (found, best) = (found?, best?);
    println!("held-out log-likelihood {found:.3}, and of the truth {best:.3}");
    assert!((found - best).abs() < 0.3);
    Ok(())
}

#[test]
fn the_fit_is_nearly_as_likely_as_the_truth() {
    main().unwrap();
}
