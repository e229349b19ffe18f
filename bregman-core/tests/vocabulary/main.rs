//! Samples, layouts, vector mathematics and the shared kernels.

mod kernels;
mod math;
mod samples;
