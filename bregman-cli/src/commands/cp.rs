use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use bregman_tensor::{CpFit, Decomposition, SymmetricTensor, Tensor};
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::decomposition::{Factors, Report};
use crate::input::{Input, npy};
use crate::model::non_negative;
use crate::outputs::{Content, Outputs};

/// Decompose a tensor into a sum of rank-one terms (CP, or PARAFAC)
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  bregman cp spectra.npy --rank 3 -o spectra.npz")]
pub struct Args {
    /// A NumPy array of any order; - is standard input
    #[arg(value_name = "TENSOR.npy")]
    tensor: PathBuf,
    /// The number of components
    #[arg(long, value_name = "R")]
    rank: usize,
    /// Tie all the modes to one factor; the tensor must be symmetric
    #[arg(long)]
    symmetric: bool,
    /// Save the weights and factors
    #[arg(short, long, value_name = "OUT.npz")]
    output: Option<PathBuf>,
    /// The most starts to try, if no two agree sooner
    #[arg(long, default_value = "16", value_name = "N")]
    starts: NonZeroUsize,
    /// Stop when a step would gain less than this share of the squared error
    #[arg(long, default_value = "1e-9", value_name = "X", value_parser = non_negative)]
    tol: f64,
    /// The most steps of each start
    #[arg(long, default_value = "500", value_name = "N")]
    max_passes: NonZeroUsize,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destinations = Outputs::new([&args.tensor]);
    let output = destinations.add("-o", &args.output, Content::Archive)?;
    context.assign_streams(&destinations)?;

    let input = Input::open(&args.tensor)?;
    let source = input.name().to_owned();
    let CpFit { cp, report, .. } = decompose(input, &args, context).context(source)?;
    let report = Report::announce(&report, context);
    let options = json!({
        "rank": args.rank,
        "starts": args.starts,
        "tol": args.tol,
        "max_passes": args.max_passes,
    });
    let factors = Factors::new(&cp, args.symmetric, options, report, context.seed);
    destinations.write(&output, |sink| {
        factors.save(sink).map_err(crate::context::typed)
    })?;
    destinations.commit()?;
    factors.present(context)
}

fn decompose(input: Input, args: &Args, context: &Context) -> Result<CpFit> {
    let decomposition = Decomposition::new(args.rank)
        .seed(context.seed)
        .max_starts(args.starts.get())
        .tolerance(args.tol)
        .max_iterations(args.max_passes.get());
    let reader = npy::Reader::open(input, &context.memory)?;
    let shape = reader.shape().to_vec();
    let stored = 8.0 * shape.iter().map(|&n| n as f64).product::<f64>();
    let work = match shape[..] {
        [dim, ..] if args.symmetric && shape.iter().all(|&n| n == dim) => {
            decomposition.symmetric_memory(1, dim, shape.len())
        }
        _ => decomposition.memory(&shape),
    };
    let job = format!("a decomposition of shape {shape:?} and rank {}", args.rank);
    context.memory.check(stored + work, job)?;
    let tensor = Tensor::new(&shape, reader.into_finite_array(&context.memory)?.values)?;
    if !args.symmetric {
        return Ok(decomposition.fit(&tensor)?);
    }
    let packed = SymmetricTensor::from_dense(&tensor)?;
    drop(tensor);
    Ok(decomposition.fit_symmetric(&packed)?)
}
