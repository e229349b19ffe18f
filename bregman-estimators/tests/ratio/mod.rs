//! Density ratios, against closed forms.

mod accuracy;
mod bad_input;
mod distance;
mod support;
