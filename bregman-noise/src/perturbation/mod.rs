//! The maps that make noise out of the data themselves (Eq. 16).

mod discrete;
mod jitter;
mod random;
mod rigid;

pub use discrete::{BitFlips, SiteResampling};
pub use jitter::Jitter;
pub use random::RandomMotions;
pub use rigid::RigidMotions;
