//! Decomposing a tensor into a sum of rank-one terms.

use std::ops::ControlFlow;

use bregman_io::input::{Input, npy};
use bregman_io::options::Syntax;
use bregman_io::{Run, Within, options};
use bregman_tensor::{CpFit, Decomposition, SymmetricTensor, Tensor};
use serde_json::json;

use crate::Result;
use crate::decomposition::{Factors, Report};
use crate::pipeline::unless_cancelled;

options! {
    /// How to decompose a tensor.
    pub struct CpOptions: "Decomposing" {
        /// Tie all the modes to one factor; the tensor must be symmetric
        symmetric: bool = Syntax::switch(),
        /// The most starts to try, if no two agree sooner [default: 16]
        starts: Option<usize> = Syntax::at_least("N", 1),
        /// Stop when a step would gain less than this share of the squared error [default: 1e-9]
        tol: Option<f64> = Syntax::non_negative(),
        /// The most steps of each start [default: 500]
        max_passes: Option<usize> = Syntax::at_least("N", 1),
    }
}

pub fn run(input: Input, rank: usize, options: &CpOptions, run: &Run) -> Result<Factors> {
    let (starts, tol) = (options.starts.unwrap_or(16), options.tol.unwrap_or(1e-9));
    let (max_passes, symmetric) = (options.max_passes.unwrap_or(500), options.symmetric);
    let monitor = run.monitor();
    let decomposition = Decomposition::new(rank)
        .seed(run.seed)
        .max_starts(starts)
        .tolerance(tol)
        .max_iterations(max_passes)
        .monitor(move |task, done| match monitor.report(task, done, None) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
    let source = input.name().to_owned();
    let fit = decompose(input, &decomposition, (rank, symmetric), run);
    let fit = unless_cancelled(fit, run).within(source)?;
    let report = Report::announce(&fit.report, run);
    let options = json!({ "rank": rank, "starts": starts, "tol": tol, "max_passes": max_passes });
    Ok(Factors::new(&fit.cp, symmetric, options, report, run.seed))
}

fn decompose(
    input: Input,
    decomposition: &Decomposition,
    (rank, symmetric): (usize, bool),
    run: &Run,
) -> Result<CpFit> {
    let reader = npy::Reader::open(input, &run.memory)?.watched(run);
    let shape = reader.shape().to_vec();
    let stored = 8.0 * shape.iter().map(|&n| n as f64).product::<f64>();
    let work = match shape[..] {
        [dim, ..] if symmetric && shape.iter().all(|&n| n == dim) => {
            decomposition.symmetric_memory(1, dim, shape.len())
        }
        _ => decomposition.memory(&shape),
    };
    let job = format!("a decomposition of shape {shape:?} and rank {rank}");
    run.memory.check(stored + work, job)?;
    let tensor = Tensor::new(&shape, reader.into_finite_array(&run.memory)?.values)?;
    if !symmetric {
        return Ok(decomposition.fit(&tensor)?);
    }
    let packed = SymmetricTensor::from_dense(&tensor)?;
    drop(tensor);
    Ok(decomposition.fit_symmetric(&packed)?)
}
