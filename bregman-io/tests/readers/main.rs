//! Tests of the readers and of result files, one module a topic.

mod alignments;
mod archives;
mod arrays;
mod designs;
mod dialects;
mod files;
mod formats;
mod progress;
mod properties;
mod screening;
mod support;
