//! Tests of the `bregman` binary, one module a topic.

mod alignments;
mod arrays;
mod bad_input;
mod boosting;
mod comparing;
mod continuous;
mod dialects;
mod every_command;
mod features;
mod fitting;
mod inference;
mod kernels;
mod limits;
mod model_files;
mod plots;
mod potts;
mod promises;
mod properties;
mod ratios;
#[cfg(unix)]
mod safe_output;
mod sparsity;
mod support;
mod tensors;
mod using_models;
