//! The tests of every topic, in one binary so that they are linked once and run side by side.

mod autoregressive;
mod boosting;
mod common;
mod continuous;
mod discrete;
mod inference;
mod kernels;
mod mixed;
mod own;
mod potts;
mod ratio;
mod sparse;
mod studies;
