//! Generators and divergences, against exact values and their defining identities.

mod catalogue;
mod identities;
mod laws;
mod losses;
mod reference;
mod vectors;
