//! The private extension of the Python package. It carries inputs, options and results across, and
//! decides nothing.

mod call;
mod cluster;
mod jobs;
mod source;
mod watch;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::{Call, Handle};
    #[pymodule_export]
    use crate::cluster::Server;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| bregman_cli::main(arguments))
    }
}
