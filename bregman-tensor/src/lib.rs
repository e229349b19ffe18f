//! Dense and symmetric tensors, power iteration, and least-squares CP (PARAFAC) decomposition.
//!
//! | to | use |
//! | --- | --- |
//! | hold a tensor, and evaluate forms such as T(I, v, w) | [`Tensor`], [`SymmetricTensor`] |
//! | decompose one, and learn how far to trust the answer | [`Decomposition`], [`Report`] |
//! | do so with missing entries, or choose the rank | [`IncompleteTensor`], [`Decomposition::compare_ranks`] |
//! | work with a symmetric tensor too large to store | [`SymmetricOperator`] |
//! | run the classical method for orthogonal components | [`PowerIteration`], [`Whitening`] |
//! | rebuild, normalise and compare models | [`Cp`], [`Matching`] |
//!
//! Matrices are those of [`faer`]. A seed gives the same bits on any number of threads.
//!
//! ```
//! use bregman_tensor::{Decomposition, Tensor};
//!
//! // sin(a + b + c) is a sum of three products.
//! let tensor = Tensor::from_fn(&[4, 5, 6], |index| (index.iter().sum::<usize>() as f64).sin())?;
//! let fit = Decomposition::new(3).fit(&tensor)?;
//! assert!(fit.cp.distance(&tensor)? < 1e-4);
//! # Ok::<(), bregman_tensor::Error>(())
//! ```

mod check;
mod cp;
mod decompose;
mod dense;
mod error;
mod incomplete;
mod khatri_rao;
mod linalg;
mod matching;
mod monitor;
mod operator;
mod power;
mod symmetric;
mod whitening;

pub use cp::Cp;
pub use decompose::{CpFit, Decomposition, RankFit, Ranks, Report, Warning};
pub use dense::Tensor;
pub use error::Error;
pub use faer;
pub use incomplete::IncompleteTensor;
pub use matching::Matching;
pub use operator::SymmetricOperator;
pub use power::PowerIteration;
pub use symmetric::SymmetricTensor;
pub use whitening::Whitening;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
