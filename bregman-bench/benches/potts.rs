//! Each estimator of a Potts model against pseudolikelihood: a pass, and a converged fit.

use anyhow::Result;
use bregman_bench::estimators::{Entry, add_fits, add_passes, discrete};
use bregman_bench::relative::Relative;
use bregman_bench::statistics::squared_error;
use bregman_core::generator::Exponential;
use bregman_core::{Model, Role, Samples, stream};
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

fn estimators(data: &Samples) -> Result<Vec<Entry<Potts>>> {
    let (mut all, levels) = (
        discrete(Categorical::fit(data)?, 10.0)?,
        data.domain().levels(),
    );
    if levels.iter().sum::<usize>() <= MOST_MAPS {
        let general = Perturbed::new(SiteResampling::new(&levels)?).generator(Exponential);
        all.push(("Eq. 16, general", Estimator::new(general)));
    }
    let l2 = 0.2 * (levels.len() - 1) as f64;
    let penalise = |(name, estimator): Entry<Potts>| (name, estimator.l2(l2).field_l2(0.01));
    Ok(all.into_iter().map(penalise).collect())
}

/// The root mean square error of the zero-sum couplings.
fn error(found: &Potts, truth: &Potts) -> f64 {
    let squares = squared_error(found.zero_sum_gauge().couplings(), truth.couplings());
    (squares / truth.couplings().len() as f64).sqrt()
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for (sites, states, rows) in SIZES {
        let truth = random_model(sites, states)?;
        let data = Gibbs::new().burn_in(100).sample(&truth, rows, 0)?.samples;
        let (estimators, start) = (estimators(&data)?, Potts::zeros(truth.levels())?);
        let size = format!("L={sites} q={states} rows={rows}");

        let mut passes = Relative::new(&mut criterion, &format!("potts pass/{size}"));
        add_passes(&mut passes, &estimators, &truth, &data)?;
        passes.add(
            "sequence weights",
            || sequence_weights(&data, 0.8),
            |_| String::new(),
        );
        passes.finish();

        let mut fits = Relative::new(&mut criterion, &format!("potts fit/{size}"));
        add_fits(&mut fits, &estimators, (&start, &data), |found| {
            error(found, &truth)
        });
        fits.finish();
    }
    criterion.final_summary();
    Ok(())
}
