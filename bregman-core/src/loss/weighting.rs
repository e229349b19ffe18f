use crate::{Domain, Error, Support, check};

/// The weight h(z) = min(z, cap)^power that score matching gives to each standardised cell.
///
/// Where a column has an edge, h must vanish there, or the integration by parts behind score
/// matching leaves a term at the boundary. On x ≥ 0, z is the standardised cell. On an interval it
/// is the parabola that is 0 at both ends and 1 in the middle. Lines and circles have h = 1.
///
/// The default is min(z, 3), after Yu, Drton and Shojaie (2019). It is right only if the score is
/// bounded at the edge, which that of a Gamma or Beta law is not. [`SQUARE`](Self::SQUARE) is right
/// for those too.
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

    /// h = z², as in Hyvärinen (2007). It allows a score that grows as 1/z at an edge.
    pub const SQUARE: Self = Self {
        power: 2,
        cap: f64::INFINITY,
    };

    /// The weight with this power and cap. The cap may be infinite.
    ///
    /// # Errors
    /// Unless the power is from 1 to 4, and the cap is positive.
    pub fn new(power: i32, cap: f64) -> Result<Self, Error> {
        check::within("the power of the weight", power.into(), 1.0..=4.0)?;
        check::value("the cap of the weight", cap, "positive", cap > 0.0)?;
        Ok(Self { power, cap })
    }

    /// The default weight on a domain with an edge, and the uniform one on any other.
    pub fn suiting(domain: &Domain) -> Self {
        match domain.supports().into_iter().any(Support::has_boundary) {
            true => Self::default(),
            false => Self::UNIFORM,
        }
    }

    /// The weight of the cell `x` of a column, and its derivative in x/`unit`.
    #[inline]
    pub fn of_cell(self, support: Support, x: f64, unit: f64) -> (f64, f64) {
        match support {
            Support::Real | Support::Circle => (1.0, 0.0),
            Support::NonNegative => self.at(x / unit),
            Support::Interval(low, high) => {
                let (below, above) = ((x - low) / (high - low), (high - x) / (high - low));
                let (weight, rise) = self.at(4.0 * below * above);
                (weight, rise * 4.0 * (above - below) * unit / (high - low))
            }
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
