//! The estimators of Eq. 11, 13 and 16 and the site-wise ones, on binary models.

mod bad_input;
mod existence;
mod fits;
mod identities;
mod likelihood;
mod reference;
mod solver;
mod support;
