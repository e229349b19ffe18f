//! What the samplers and normalisers of a saved model are told.

use bregman_core::{Model, Samples};
use bregman_io::options::Syntax;
use bregman_io::{Run, options};

options! {
    /// The options of the commands that may run Markov chains.
    pub struct ChainOptions: "Markov chains" {
        /// Multiply the work of the chains by this, if they cannot be trusted or take too long
        /// [default: 1]
        effort: Option<f64> = Syntax::positive(),
    }
}

/// How to run chains, if the model needs them.
#[derive(Clone, Copy)]
pub struct Chains<'a> {
    pub effort: f64,
    /// Rows near which the model is known to have mass.
    pub starts: Option<&'a Samples>,
    pub run: &'a Run,
}

impl ChainOptions {
    pub(crate) fn chains<'a>(&self, starts: Option<&'a Samples>, run: &'a Run) -> Chains<'a> {
        Chains {
            effort: self.effort.unwrap_or(1.0),
            starts,
            run,
        }
    }
}

/// Whether the model's own sampler and normaliser need no chains.
pub fn is_exact(model: &impl Model) -> bool {
    let mut gradient = vec![0.0; model.parameters().len()];
    model.closed_log_normalizer(&mut gradient).is_some()
}
