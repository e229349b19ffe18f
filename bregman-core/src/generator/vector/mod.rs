//! Generators of vectors, for divergences (Eq. 2) and for Bregman score matching (Eq. 21).
//!
//! | generator | Ψ(g) | [`ScoreGenerator`] |
//! | --- | --- | --- |
//! | [`Quadratic`] | Σ gᵢ²/2 | separable; this is score matching itself (Eq. 22) |
//! | [`Quartic`] | Σ gᵢ²/2 + gᵢ⁴/4 | separable |
//! | [`LogCosh`] | Σ ln cosh gᵢ | separable |
//! | [`PseudoHuber`] | √(1 + ‖g‖²) | not separable |
//! | [`Separable`] | Σ ψ(gᵢ), for a scalar generator ψ | no, since a score can be negative |
//!
//! ```
//! use bregman_core::generator::vector::{Quadratic, VectorGenerator};
//!
//! assert_eq!(Quadratic.divergence(&[1.0, 2.0], &[4.0, 6.0])?, 12.5);
//! # Ok::<(), bregman_core::Error>(())
//! ```

mod coordinatewise;
mod pseudo_huber;
mod traits;

pub use coordinatewise::{LogCosh, Quadratic, Quartic, Separable};
pub use pseudo_huber::PseudoHuber;
pub(crate) use traits::check_pair;
pub use traits::{ScoreGenerator, VectorGenerator};
