//! What the families on real numbers share.

use bregman_core::{Differentiable, Footprint, Model, Noise, Samples, Scaling};
use bregman_estimators::{
    Estimator, FitCheck, Mismatch, NoiseContrastive, ScoreMatching, Solver, held_out,
};
use bregman_io::archive::{Archive, Arrays};
use bregman_io::{Run, ensure};
use bregman_models::{Draws, Hamiltonian, LogNormalizer, Normalize, Sample, Tempered};
use bregman_noise::{Gaussian, Mixture};

use super::chains::{Chains, is_exact};
use super::family::{Evaluation, RowScore, Support};
use crate::Result;
use crate::data::Variables;
use crate::methods::{MethodName, Setup, noise};
use crate::settings::Settings;

/// The rows and the effort of the chains that check a fit.
const SCREENING: (usize, f64) = (4000, 0.2);

/// `SCREENED` is whether the family can put its mass far from the data, so that fits are checked.
pub struct Reals<const SCREENED: bool = false>;

fn hamiltonian(chains: Chains) -> Hamiltonian {
    (Hamiltonian::new().effort(chains.effort)).monitor(chains.run.monitor())
}

impl<M, const SCREENED: bool> Support<M> for Reals<SCREENED>
where
    M: Differentiable + Sample + Normalize + Clone + 'static,
{
    fn estimator(method: MethodName, setup: &mut Setup) -> Result<Estimator<M>> {
        method.on_reals(setup)
    }

    fn loss(model: &M, rows: &Samples, evaluation: &Evaluation) -> Result<(f64, &'static str)> {
        let densities = &evaluation.log_densities;
        let (loss, name) = match (model.has_kinks(), evaluation.log_normalizer) {
            (true, Some(z)) => (z.value - rows.mean(densities)?, "negative log-likelihood"),
            (true, None) => (-rows.mean(densities)?, "negative unnormalised log-density"),
            (false, _) => {
                let mut objective = Estimator::new(ScoreMatching::new()).objective(model, rows)?;
                let mut gradient = vec![0.0; objective.dimension()];
                let loss = objective.evaluate(model.parameters(), &mut gradient);
                (loss, "score matching, in standardised units")
            }
        };
        ensure!(
            loss.is_finite() && densities.iter().all(|density| density.is_finite()),
            "some row is so far from the model that its density overflows; check the data's units"
        );
        Ok((loss, name))
    }

    fn loss_memory(footprint: &Footprint) -> f64 {
        let estimator = Estimator::<M>::new(ScoreMatching::new());
        estimator
            .solver(Solver::new().max_passes(1))
            .memory(footprint)
    }

    fn draw_memory(
        model: &M,
        size: &Footprint,
        rows: usize,
        temperature: f64,
        chains: Chains,
    ) -> f64 {
        let own = match temperature == 1.0 && is_exact(model) {
            true => size.workload.with_rows(rows).bytes(),
            false => hamiltonian(chains).memory(model.domain().columns(), rows),
        };
        own + size.inspection + size.workload.threads as f64 * size.derivative_block
    }

    fn draw(model: &M, rows: usize, temperature: f64, chains: Chains) -> Result<Draws> {
        let seed = chains.run.seed;
        if temperature == 1.0 && is_exact(model) {
            return Ok(model.sample(rows, seed)?);
        }
        let tempered = Tempered::new(model.clone(), temperature)?;
        Ok(hamiltonian(chains).sample(&tempered, rows, seed)?)
    }

    fn normalizer(model: &M, chains: Chains) -> Result<Option<LogNormalizer>> {
        // The model's own warning has already said that it is no distribution.
        if model.improper_column().is_some() {
            return Ok(None);
        }
        Ok(Some(match is_exact(model) {
            true => model.log_normalizer(chains.run.seed)?,
            false => hamiltonian(chains).log_normalizer(model, chains.run.seed)?,
        }))
    }

    fn mismatch(model: &M, rows: &Samples, run: &Run) -> Result<Option<Mismatch>> {
        if !SCREENED {
            return Ok(None);
        }
        let chains = (Hamiltonian::new().effort(SCREENING.1)).monitor(run.silent_monitor());
        let draws = chains.sample(model, SCREENING.0, run.seed)?;
        let check = FitCheck::new(rows, &draws.samples, run.seed)?;
        Ok(check.mismatch)
    }

    fn mismatch_memory(Footprint { workload, .. }: &Footprint) -> f64 {
        let chains = Hamiltonian::new().effort(SCREENING.1);
        let drawing = chains.memory(workload.domain.columns(), SCREENING.0);
        f64::from(SCREENED) * (drawing + FitCheck::memory(workload, SCREENING.0))
    }

    fn row_score(_: &M) -> RowScore<M> {
        ("Hyvärinen score", |model, rows| {
            Ok(held_out::hyvarinen(model, rows)?)
        })
    }
}

/// The method that the given options belong to.
pub fn implied_method(given: &Settings) -> Option<MethodName> {
    let of_noise = [
        given.noise.is_some(),
        given.nu.is_some(),
        given.generator.is_some(),
        given.boost.is_some(),
    ];
    let by_scores = given.score_generator.map(|_| MethodName::ScoreMatching);
    by_scores.or(of_noise.contains(&true).then_some(MethodName::Nce))
}

/// NCE as it stands in for the likelihood: against noise that reaches wherever the model puts mass,
/// and under the model's weak prior.
pub fn stand_in_for_likelihood<M: Model + Clone + 'static>(
    noise: impl Noise + 'static,
    name: &str,
    setup: &mut Setup,
) -> Estimator<M> {
    // Once the noise rows are many, more of them add time but little accuracy.
    let nu = (1e4 / setup.rows.total_weight())
        .round()
        .clamp(3.0, setup.choices.nu);
    let found = [
        ("noise", name.into()),
        ("nu", nu.into()),
        ("weak_prior", true.into()),
    ];
    setup
        .found
        .extend(found.map(|(option, value)| (option.into(), value)));
    Estimator::new(NoiseContrastive::new(noise).nu(nu)).weak_prior()
}

/// That stand-in, against a mixture of Gaussians with a wide one added.
pub fn against_wide_mixture<M: Model + Clone + 'static>(setup: &mut Setup) -> Result<Estimator<M>> {
    let noise = match Gaussian::fit(setup.rows) {
        Ok(_) => noise::on_reals(setup.rows, setup)?,
        // The covariance is singular. Any noise will do for the fit that names the column.
        Err(_) => {
            let scaling = Scaling::centred(setup.rows)?;
            let independent = Gaussian::independent(scaling.centre().to_vec(), scaling.scale())?;
            Mixture::new(vec![1.0], vec![independent])?
        }
    };
    Ok(stand_in_for_likelihood(
        noise.defensive()?,
        "defensive mixture",
        setup,
    ))
}

pub fn add_scaling(scaling: &Scaling, arrays: &mut Arrays<'_>) {
    for (name, values) in [("centre", scaling.centre()), ("scale", scaling.scale())] {
        arrays.add(name, &[values.len()], values.to_vec());
    }
}

pub fn take_scaling(archive: &mut Archive, variables: &Variables) -> Result<Scaling> {
    let d = variables.schema.len();
    ensure!(
        !variables.schema.is_discrete(),
        "meta.json gives levels to real variables"
    );
    Ok(Scaling::new(
        archive.take("centre", &[d])?,
        archive.take("scale", &[d])?,
    )?)
}
