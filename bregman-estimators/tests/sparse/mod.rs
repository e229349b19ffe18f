//! L1 penalties, their choice, node-wise fits and the bootstrap.

mod auto;
mod bootstrap;
mod fixtures;
mod graphs;
mod nodewise;
mod optimality;
mod selection;
mod short;
