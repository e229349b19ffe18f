//! From options and a table to a finished fit, and from a saved result to its model.
//!
//! A [`Job`] fits a file as the `bregman` command would, and [`Outcome::open`] reads what either
//! of them saved. What is hidden from this documentation serves the front ends. It is internal,
//! and may change in any release.

mod data;
#[doc(hidden)]
pub mod decomposition;
mod edges;
mod error;
#[doc(hidden)]
pub mod families;
#[doc(hidden)]
pub mod jobs;
#[doc(hidden)]
pub mod methods;
mod outcome;
mod pipeline;
mod plan;
#[doc(hidden)]
pub mod plot;
mod report;
#[doc(hidden)]
pub mod settings;
mod spec;

pub use error::{Error, Result};
pub use outcome::Outcome;
#[doc(hidden)]
pub use outcome::contacts::{ContactFormat, ContactOptions};
#[doc(hidden)]
pub use outcome::{Listing, Presentation, View};
pub use pipeline::Job;
#[doc(hidden)]
pub use report::Summary;
#[doc(hidden)]
pub use spec::Estimation;
pub use spec::Spec;
pub use {bregman_io, bregman_models};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
