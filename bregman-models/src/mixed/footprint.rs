use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::{Domain, Footprint, Usage, Variable, Workload};

use super::Mixed;
use super::column::{COUNT_TERMS, width};
use crate::kronecker::Kronecker;

impl Mixed {
    /// The memory that a model of these data takes.
    pub fn footprint(workload: &Workload) -> Footprint {
        let variables = match &workload.domain {
            Domain::Mixed(variables) => variables.clone(),
            other => vec![Variable::Real; other.columns()],
        };
        let sum =
            |of: &dyn Fn(Variable) -> usize| variables.iter().map(|&it| of(it) as f64).sum::<f64>();
        let own = sum(&|variable| match variable {
            Variable::Real => 2,
            Variable::Count(states) => COUNT_TERMS.min(states),
            _ => variable.states().saturating_sub(1),
        });
        let (m, d) = (sum(&width), workload.columns());
        let tables = sum(&|variable| (variable.states() + 4).pow(2));
        let most = variables.iter().map(|it| it.states()).max().unwrap_or(0) as f64;
        let mut footprint =
            Footprint::new(workload, own + 0.5 * (m * m - sum(&|it| width(it).pow(2))));
        footprint.groups = 0.5 * d * (d - 1.0);
        footprint.cache = 8.0 * (m * m + 2.0 * tables);
        let rows = workload.rows.min(BLOCK_ROWS) as f64;
        footprint.block = 8.0 * (2.0 * m * BLOCK_ROWS as f64 + m * m);
        footprint.inspection = 24.0 * m * m;
        let inverse = Kronecker::memory(m) + footprint.vectors(2.0) + 8.0 * tables;
        let pass = 8.0 * m * m
            + workload.sum_bytes(m * m + tables)
            + workload.busy_threads() * 8.0 * rows * (m + 2.0 * most + 2.0);
        footprint.preconditioner =
            (footprint.parameters > 600.0).then_some(inverse + pass + 8.0 * workload.rows as f64);
        let held = 8.0 * (workload.rows as f64 * (m + 1.0) + m * m);
        footprint.site_objective = Some(Usage::new(
            held,
            workload.merging().peak().max(pass + inverse),
        ));
        footprint
    }
}
