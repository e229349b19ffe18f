//! Tests of the `bregman` binary, one module a topic.

mod alignments;
mod autoregressive;
mod bad_input;
mod boosting;
mod checking;
mod comparing;
mod contacts;
mod continuous;

mod differences;
mod every_command;
mod experts;
mod exports;
mod families;
mod features;
mod fitting;
mod inference;
mod kernels;
mod limits;
mod missing;
mod mixed;
mod model_files;
mod mutants;
mod nodes;
mod penalties;
mod plots;
mod potts;
mod predicting;
mod promises;
mod ranges;
mod ratios;
mod reading;
#[cfg(unix)]
mod safe_output;
mod sparsity;
mod support;
mod tensors;
mod using_models;
mod valid_tests;
