//! The whole estimate: one classifier, and a telescope if that is not enough.

use std::sync::Arc;

use bregman_core::generator::Logistic;
use bregman_core::{Generator, Warning};

use super::cross_fitted::CrossFitted;
use super::diagnostics::{Diagnostics, logistic_loss, overlap};
use super::fit::Form;
use super::folds::Dealt;
use super::search::{Search, Space};
use super::telescope::Bridged;
use crate::{Error, Report, Solution, Solver};

/// Samples that share less than this, as Gaussians 1.4 nats apart do, are far apart.
const FAR_APART: f64 = 0.4;
/// Bridges need this many rows in each sample for each column, and for two columns more.
const ROWS_PER_COLUMN: f64 = 5.0;

/// What to fit, and how.
pub(super) struct Task<'a> {
    pub dealt: Dealt,
    pub space: Space,
    pub gaussians: Option<CrossFitted>,
    /// Whether the Gaussians can be bridges, which they cannot between indicators.
    pub may_bridge: bool,
    pub generator: &'a Arc<dyn Generator>,
    pub solver: &'a Solver,
    pub seed: u64,
}

pub(super) struct Estimate {
    pub form: Form,
    pub diagnostics: Diagnostics,
    pub report: Report,
    /// The held-out logistic loss.
    loss: f64,
}

fn report(generator: &dyn Generator, solution: Solution, passes: usize) -> Report {
    Report {
        method: format!("density-ratio estimation ({})", generator.name()),
        stop: solution.stop,
        passes,
        objective: solution.progress.objective,
        gradient_norm: solution.progress.gradient_norm,
        warnings: Vec::new(),
    }
}

impl Task<'_> {
    pub fn run(&self) -> Result<Estimate, Error> {
        let gaussians = self.gaussians.as_ref();
        let apart = gaussians.is_some_and(|own| overlap(&own.predictions(&self.dealt)) < FAR_APART);
        // So far apart a few rows rule the other losses, or let them fall without bound.
        let logistic: Arc<dyn Generator> = Arc::new(Logistic);
        let (mut estimate, differ) = self.direct(if apart { &logistic } else { self.generator })?;
        let Diagnostics {
            overlap, is_bound, ..
        } = estimate.diagnostics;
        let far = apart || (differ && overlap < FAR_APART);
        let wanted = far || (differ && is_bound);
        let rows = self.dealt.rows[0].min(self.dealt.rows[1]);
        let suits = |own: &&CrossFitted| {
            self.may_bridge && rows >= ROWS_PER_COLUMN * (own.whole.axes.len() + 2) as f64
        };
        if let Some(gaussians) = gaussians.filter(suits)
            && wanted
            && estimate.report.stop.is_converged()
        {
            self.bridge(gaussians, far, &mut estimate)?;
        }
        let warnings = &mut estimate.report.warnings;
        warnings.splice(..0, estimate.diagnostics.warning());
        Ok(estimate)
    }

    /// One classifier under this loss, and whether it shows that the samples differ.
    fn direct(&self, loss: &Arc<dyn Generator>) -> Result<(Estimate, bool), Error> {
        let appended = self.gaussians.as_ref().map(|own| own.features(&self.dealt));
        let (features, appended) = appended.transpose()?.flatten().unzip();
        let dealt = appended.as_ref().unwrap_or(&self.dealt);
        let mut search = Search::new(dealt, self.space, loss, self.solver, self.seed)?;
        let chosen = search.run()?;
        let mut report = report(loss, chosen.solution, search.passes);
        let fits = search.failures();
        (report.warnings).extend((fits > 0).then_some(Warning::StiffRatio { fits }));

        let held_out = chosen.predictions(dealt);
        let form = Form::Direct(
            Box::new(chosen.fit),
            features.filter(|_| chosen.setting.uses_appended()),
        );
        let own = self.dealt.predict(|_, part| form.at(part.rows()));
        let diagnostics = Diagnostics::new(self.generator, &held_out).with_own(&own, &held_out);
        let estimate = Estimate {
            form,
            diagnostics,
            report,
            loss: logistic_loss(&held_out),
        };
        Ok((
            estimate,
            Diagnostics::new(&Logistic, &held_out).is_significant(),
        ))
    }

    /// Takes from a telescope whatever it does better than the `estimate`.
    fn bridge(
        &self,
        gaussians: &CrossFitted,
        far: bool,
        estimate: &mut Estimate,
    ) -> Result<(), Error> {
        let bridged = Bridged::new(
            &self.dealt,
            gaussians,
            self.space.centres,
            self.solver,
            self.seed,
        )?;
        estimate.report.passes += bridged.passes;
        if let Some(link) = (bridged.links.iter()).find(|link| !link.solution.stop.is_converged()) {
            estimate.report = report(&Logistic, link.solution, estimate.report.passes);
            return Ok(());
        }
        // The telescope is right at any distance between Gaussians, and for a narrow numerator
        // amid the denominator's rows. The loss sees only the few rows near the boundary, so there
        // it gives way only to a classifier that is clearly better.
        let nat = self.dealt.rows[0].min(self.dealt.rows[1]).recip();
        let starved = estimate.diagnostics.is_bound;
        let bar = match bridged.is_gaussian || (far && starved && gaussians.whole.is_nested()) {
            true if far => 1.03 * estimate.loss + 10.0 * nat,
            // Nearer, the Gaussians must explain most of what the classifier has found.
            true => estimate.loss + 0.2 * (4f64.ln() - estimate.loss),
            // Where the samples overlap, two fits against draws have twice the noise of one.
            false if !far => return Ok(()),
            false => estimate.loss - 2.0 * nat,
        };
        let is_taken = logistic_loss(&bridged.predictions) < bar;
        if is_taken {
            estimate.diagnostics = Diagnostics::new(self.generator, &bridged.predictions);
            estimate.diagnostics.is_bound |= starved;
            estimate.form = Form::Telescoped(Box::new(bridged.telescope));
            estimate.report.warnings.clear();
        }
        if bridged.is_gaussian && (far || is_taken) {
            let held_out = estimate.diagnostics;
            estimate.diagnostics = held_out.of_gaussians(self.generator, gaussians, self.seed);
        }
        Ok(())
    }
}
