use crate::{Domain, Error, check};

/// The weight h(z) = min(z, cap)^power that score matching gives to each standardised cell.
///
/// On non-negative data h must vanish at 0, or the integration by parts behind score matching
/// leaves a term at the boundary. The default is min(z, 3).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weighting {
    power: i32,
    cap: f64,
}

impl Default for Weighting {
    fn default() -> Self {
        Self { power: 1, cap: 3.0 }
    }
}

impl Weighting {
    /// h = 1: plain score matching, for real data.
    pub const UNIFORM: Self = Self { power: 0, cap: 1.0 };

    /// The weight with this power and cap. The cap may be infinite.
    ///
    /// # Errors
    /// Unless the power is from 1 to 4, and the cap is positive.
    pub fn new(power: i32, cap: f64) -> Result<Self, Error> {
        check::within("the power of the weight", power.into(), 1.0..=4.0)?;
        check::value("the cap of the weight", cap, "positive", cap > 0.0)?;
        Ok(Self { power, cap })
    }

    /// The default weight on a non-negative domain, and the uniform one on any other.
    pub fn suiting(domain: &Domain) -> Self {
        match domain {
            Domain::NonNegative(_) => Self::default(),
            _ => Self::UNIFORM,
        }
    }

    /// h(z) and h′(z).
    #[inline]
    pub fn at(self, z: f64) -> (f64, f64) {
        let capped = z.min(self.cap);
        let lower = match self.power {
            0 => return (1.0, 0.0),
            1 => 1.0,
            power => capped.powi(power - 1),
        };
        let slope = f64::from(self.power) * lower;
        (lower * capped, if z < self.cap { slope } else { 0.0 })
    }
}
