//! A benchmark as groups of Criterion.

use anyhow::Result;
use bregman_core::Model;
use criterion::Criterion;

use crate::benchmark::{Benchmark, Entrant};
use crate::relative::Relative;

impl<M: Model + Clone + 'static> Benchmark<M> {
    /// Times the entrants on one problem of the benchmark's [size](Self::size), relative to the first.
    ///
    /// The group `NAME pass` has one pass of each [estimator](Self::estimator) at the truth, in the
    /// precision of all but the last passes of a fit. `NAME fit` has every entrant's whole estimate.
    ///
    /// # Errors
    /// If the problem, or an estimator or its objective, cannot be made.
    pub fn criterion(&self, criterion: &mut Criterion, name: &str) -> Result<()> {
        let (case, (truth, data)) = (self.centre, (self.problem)(self.centre)?);
        let size = format!("n={} rows={} nu={}", case.columns, case.rows, case.nu);
        let mut passes = Relative::new(criterion, &format!("{name} pass/{size}"));
        for (name, entrant) in &self.entrants {
            let Entrant::Estimator(build) = entrant else {
                continue;
            };
            let mut objective = build(&data, case)?.objective(&truth, &data)?;
            let mut point = truth.parameters().to_vec();
            point.resize(objective.dimension(), 0.0);
            objective.improve_start(&mut point);
            objective.allow_rough(true);
            let mut gradient = point.clone();
            passes.add(
                name,
                || objective.evaluate(&point, &mut gradient),
                |_| String::new(),
            );
        }
        passes.finish();

        let mut fits = Relative::new(criterion, &format!("{name} fit/{size}"));
        for (name, entrant) in &self.entrants {
            fits.add(
                name,
                self.attempt(entrant, &truth, &data, case)?,
                |outcome| {
                    let remark = outcome.and_then(|(estimate, passes)| {
                        let passes =
                            passes.map_or(String::new(), |count| format!(" in {count} passes"));
                        Ok(format!(
                            "error {:.4}{passes}",
                            self.score(name, &estimate, &truth)?
                        ))
                    });
                    remark.unwrap_or_else(|reason| reason.to_string())
                },
            );
        }
        fits.finish();
        Ok(())
    }
}
