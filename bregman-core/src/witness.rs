use crate::Error;
use crate::law::Law;

/// A piece and a point at which it is held to its laws.
pub(crate) struct Witness<'a> {
    pub piece: &'a str,
    pub point: &'a [f64],
}

impl Witness<'_> {
    /// An error unless `holds`.
    pub fn holds(
        &self,
        law: Law,
        what: &'static str,
        [found, expected]: [f64; 2],
        holds: bool,
    ) -> Result<(), Error> {
        if holds {
            return Ok(());
        }
        Err(Error::Law {
            law,
            piece: self.piece.into(),
            point: self.point.into(),
            what,
            found,
            expected,
        })
    }

    /// An error unless the value found is within `slack` of the one expected.
    pub fn near(
        &self,
        law: Law,
        what: &'static str,
        [found, expected]: [f64; 2],
        slack: f64,
    ) -> Result<(), Error> {
        let close = found == expected || ((found - expected).abs() <= slack && slack.is_finite());
        self.holds(law, what, [found, expected], close)
    }

    /// An error unless `slopes` are the derivatives of `values`, at three points `step` apart.
    ///
    /// Simpson's rule keeps a steep function from failing. `floor` is a slope of ordinary size.
    pub fn slope(
        &self,
        what: &'static str,
        values: [f64; 3],
        slopes: [f64; 3],
        step: f64,
        floor: f64,
    ) -> Result<(), Error> {
        let claimed = (slopes[0] + 4.0 * slopes[1] + slopes[2]) / 6.0;
        let measured = (values[2] - values[0]) / (2.0 * step);
        let slack = 1e-5 * claimed.abs() + 1e-12 * values[1].abs() / step + 1e-7 * floor;
        self.near(Law::Derivatives, what, [claimed, measured], slack)
    }
}
