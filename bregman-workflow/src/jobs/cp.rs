//! Decomposing a tensor into a sum of rank-one terms.

use std::ops::{ControlFlow, RangeInclusive};

use bregman_io::input::{Input, npy};
use bregman_io::options::Syntax;
use bregman_io::{Run, Within, ensure, options, require};
use bregman_tensor::{CpFit, Decomposition, IncompleteTensor, SymmetricTensor, Tensor};
use serde_json::json;

use crate::Result;
use crate::decomposition::{Factors, RankRow, Report};
use crate::pipeline::unless_cancelled;

options! {
    /// How to decompose a tensor.
    pub struct CpOptions: "Decomposing" {
        /// Tie all the modes to one factor; the tensor must be symmetric
        symmetric: bool = Syntax::switch(),
        /// Allow no negative entry in any factor
        nonnegative: bool = Syntax::switch(),
        /// The most starts to try, if no two agree sooner [default: 16]
        starts: Option<usize> = Syntax::at_least("N", 1),
        /// Stop when a step would gain less than this share of the squared error [default: 1e-9]
        tol: Option<f64> = Syntax::non_negative(),
        /// The most steps of each start [default: 500]
        max_passes: Option<usize> = Syntax::at_least("N", 1),
    }
}

/// Reads a rank, or a range such as `1:8`.
pub fn parse_ranks(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a whole number, or a rising range such as 1:8".into()),
    }
}

/// Fits one rank, or compares several and gives the one that is suggested.
pub fn run(
    input: Input,
    ranks: RangeInclusive<usize>,
    options: &CpOptions,
    run: &Run,
) -> Result<Factors> {
    let (starts, tol) = (options.starts.unwrap_or(16), options.tol.unwrap_or(1e-9));
    let (max_passes, symmetric) = (options.max_passes.unwrap_or(500), options.symmetric);
    require!(
        !symmetric || !(options.nonnegative || ranks.start() < ranks.end()),
        symmetric " cannot be used with " nonnegative ", or with a range for " rank
    );
    let monitor = run.monitor();
    let decomposition = Decomposition::new(*ranks.end())
        .seed(run.seed)
        .non_negative(options.nonnegative)
        .max_starts(starts)
        .tolerance(tol)
        .max_iterations(max_passes)
        .monitor(move |task, done| match monitor.report(task, done, None) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
    let source = input.name().to_owned();
    let found = decompose(input, &decomposition, (ranks.clone(), symmetric), run);
    let (fit, missing, rows) = unless_cancelled(found, run).within(source)?;
    if let Some(last) = rows.last().filter(|last| last.rank < *ranks.end()) {
        run.notice(format!(
            "the entries that are present cannot determine a rank above {}",
            last.rank
        ));
    }
    if (rows.iter()).any(|row| row.rank == fit.cp.rank() && row.held_out_error >= 0.99) {
        run.warn("no sound rank predicts held-out entries better than zeros do; the tensor may be noise, or be ruled by a few entries");
    }
    let report = Report::announce(&fit.report, run);
    let mut recorded =
        json!({ "rank": fit.cp.rank(), "starts": starts, "tol": tol, "max_passes": max_passes });
    if options.nonnegative {
        recorded["nonnegative"] = true.into();
    }
    Ok(Factors::new(
        &fit.cp,
        (symmetric, missing, rows),
        recorded,
        report,
        run.seed,
    ))
}

/// The fit, the number of missing entries, and the ranks that were compared.
fn decompose(
    input: Input,
    decomposition: &Decomposition,
    (ranks, symmetric): (RangeInclusive<usize>, bool),
    run: &Run,
) -> Result<(CpFit, usize, Vec<RankRow>)> {
    let reader = npy::Reader::open(input, &run.memory)?.watched(run);
    let (shape, is_range) = (reader.shape().to_vec(), ranks.start() < ranks.end());
    let stored = 8.0 * shape.iter().map(|&n| n as f64).product::<f64>();
    // The mask is as large as the tensor, and a comparison holds both for each part of the entries.
    let masked =
        decomposition.incomplete_memory(&shape) + stored * if is_range { 6.5 } else { 1.0 };
    let work = match shape[..] {
        [dim, ..] if symmetric && shape.iter().all(|&n| n == dim) => {
            decomposition.symmetric_memory(1, dim, shape.len())
        }
        _ if is_range => masked,
        _ => decomposition.memory(&shape),
    };
    let job = format!(
        "a decomposition of shape {shape:?} and rank {}",
        ranks.end()
    );
    run.memory.check(stored + work, job.clone())?;
    let (values, has_gaps) = reader.into_array_with_gaps(&run.memory)?;
    if symmetric {
        ensure!(!has_gaps, symmetric " needs every entry, and some are NaN");
        let packed = SymmetricTensor::from_dense(&Tensor::new(&shape, values)?)?;
        return Ok((decomposition.fit_symmetric(&packed)?, 0, Vec::new()));
    }
    let tensor = match has_gaps {
        true => {
            run.memory.check(stored + masked, job)?;
            IncompleteTensor::new(&shape, values)?
        }
        false => Tensor::new(&shape, values)?.into(),
    };
    if !is_range {
        return Ok((
            decomposition.fit_incomplete(&tensor)?,
            tensor.missing(),
            Vec::new(),
        ));
    }
    let mut found = decomposition.compare_ranks(&tensor, ranks)?;
    let rows = found.fits.iter().map(RankRow::new).collect();
    Ok((
        found.fits.swap_remove(found.suggested).fit,
        tensor.missing(),
        rows,
    ))
}
