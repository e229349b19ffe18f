//! The estimators on continuous models.

mod bad_input;
mod identities;
mod likelihood;
mod limits;
mod recovery;
mod reference;
mod support;
