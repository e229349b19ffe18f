#![doc = include_str!("../README.md")]

mod cp;
mod decompose;
mod dense;
mod error;
mod khatri_rao;
mod linalg;
mod matching;
mod operator;
mod power;
mod symmetric;
mod whitening;

pub use cp::Cp;
pub use decompose::{CpFit, Decomposition, Note, Report};
pub use dense::Tensor;
pub use error::{Error, Result};
pub use faer;
pub use matching::Matching;
pub use operator::SymmetricOperator;
pub use power::PowerIteration;
pub use symmetric::SymmetricTensor;
pub use whitening::Whitening;
