//! Bregman generators and divergences, and the traits shared by the bregman crates.
