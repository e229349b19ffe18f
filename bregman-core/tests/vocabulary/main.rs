//! Samples, layouts, vector mathematics and the shared kernels.

mod design;
mod kernels;
mod math;
mod pieces;
mod samples;
