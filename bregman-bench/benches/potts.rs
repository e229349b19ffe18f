//! Each estimator of a Potts model against pseudolikelihood: a pass, and a converged fit.

use anyhow::Result;
use bregman_bench::Benchmark;
use bregman_bench::relative::Relative;
use bregman_bench::statistics::squared_error;
use bregman_core::generator::Exponential;
use bregman_core::{Model, Role, stream};
use bregman_estimators::{Estimator, Perturbed};
use bregman_models::{Gibbs, Potts, sequence_weights};
use bregman_noise::{Categorical, SiteResampling};
use criterion::Criterion;
use rand_distr::{Distribution, StandardNormal};

/// Sites, states and rows: a small table, an RNA family and a protein domain.
const SIZES: [(usize, usize, usize); 3] = [(10, 4, 2000), (40, 5, 2000), (50, 21, 2000)];

/// Eq. 16 in its general form evaluates the whole model at every change of every site.
const MOST_MAPS: usize = 50;

/// Normal fields, and normal couplings between sites one or five apart.
fn random_model(sites: usize, states: usize) -> Result<Potts> {
    let (mut model, mut rng) = (
        Potts::zeros(&vec![states; sites])?,
        stream(0, "random Potts", 0),
    );
    for group in model.layout().groups() {
        let scale = match group.role {
            Role::Field(_) => 1.0,
            Role::Coupling(i, j) if j == i + 1 || j == i + 5 => 0.4,
            _ => continue,
        };
        let normal = || scale * Distribution::<f64>::sample(&StandardNormal, &mut rng);
        model.parameters_mut()[group.range].fill_with(normal);
    }
    Ok(model.zero_sum_gauge())
}

/// The root mean square error of the zero-sum couplings.
fn error(found: &[f64], truth: &Potts) -> Result<f64> {
    let (fields, couplings) = found[..truth.parameters().len()].split_at(truth.fields().len());
    let found = Potts::new(truth.levels(), fields, couplings)?.zero_sum_gauge();
    Ok((squared_error(found.couplings(), truth.couplings()) / couplings.len() as f64).sqrt())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for (sites, states, rows) in SIZES {
        let truth = random_model(sites, states)?;
        let data = Gibbs::new().burn_in(100).sample(&truth, rows, 0)?.samples;
        let name = format!("potts q={states}");
        let mut weights = Relative::new(&mut criterion, &format!("{name} weights"));
        weights.add(
            "sequence weights",
            || sequence_weights(&data, 0.8),
            |_| String::new(),
        );
        weights.finish();

        let penalise =
            move |each: Estimator<Potts>| each.l2(0.2 * (sites - 1) as f64).field_l2(0.01);
        let mut benchmark = Benchmark::new(move |_| Ok((truth.clone(), data.clone())))
            .size(rows, sites, 10.0)
            .error(error)
            .with_built_in(|data| Ok(Categorical::fit(data)?), penalise)?;
        if sites * states <= MOST_MAPS {
            benchmark = benchmark.estimator("Eq. 16, general", move |data, _| {
                let maps = SiteResampling::new(&data.domain().levels())?;
                Ok(penalise(Estimator::new(
                    Perturbed::new(maps).generator(Exponential),
                )))
            });
        }
        benchmark.criterion(&mut criterion, &name)?;
    }
    criterion.final_summary();
    Ok(())
}
