//! L1 penalties, their choice, node-wise fits and the bootstrap.

mod fixtures;
mod optimality;
mod selection;
