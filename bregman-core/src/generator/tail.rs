//! A loss far from the ratio 1, where the terms of its formula cancel.
//!
//! The slope of a loss needs Ψ″ alone, which rarely cancels. So beyond the point where the formula
//! stops agreeing with the integral of the slope, the integral takes its place.

use super::scalar::GAUSS_LEGENDRE;

/// The distance in G between two entries of a table.
const PANEL: f64 = 0.5;
/// Beyond this, eᴳ is not a normal number.
pub(super) const REACH: f64 = 708.0;

/// A table of a loss at evenly spaced log ratios, which runs outward from `start`.
#[derive(Clone)]
pub(super) struct Tail {
    start: f64,
    step: f64,
    values: Vec<f64>,
}

/// The integral of the slope, where `loss` gives a value and a slope.
fn rise(loss: &dyn Fn(f64) -> [f64; 2], from: f64, to: f64) -> f64 {
    let term = |(t, weight): (f64, f64)| weight * loss(from + t * (to - from))[1];
    (to - from) * GAUSS_LEGENDRE.map(term).iter().sum::<f64>()
}

impl Tail {
    /// Walks from `origin` in the direction of `sign`. `None` if the formula holds all the way.
    pub fn new(loss: &dyn Fn(f64) -> [f64; 2], origin: f64, sign: f64) -> Option<Self> {
        let (step, unit) = (sign * PANEL, loss(origin)[1].abs());
        let knots = (0..).map(|k| origin + f64::from(k) * step);
        let mut knots = knots.take_while(|knot| (knot + step).abs() <= REACH);
        let start = loop {
            let near = knots.next()?;
            let (middle, far) = (near + 0.5 * step, near + step);
            let fine = rise(loss, near, middle) + rise(loss, middle, far);
            if !fine.is_finite() {
                return None;
            }
            let (value, doubt) = (loss(near)[0] + fine, (rise(loss, near, far) - fine).abs());
            let slack = 1e-12 * (value.abs() + unit) + 100.0 * doubt;
            let gap = (loss(far)[0] - value).abs();
            // A slope too steep for the quadrature says nothing against the formula.
            if (gap > slack || gap.is_nan()) && doubt <= 1e-3 * fine.abs() {
                break near;
            }
        };
        let mut values = vec![loss(start)[0]];
        for near in std::iter::once(start).chain(knots) {
            let value = values[values.len() - 1] + rise(loss, near, near + step);
            let [before, after] = [near, near + step].map(|knot| loss(knot)[1]);
            // A slope that drops to nothing at once has overflowed or cancelled too.
            if before * after <= 0.0 && before.abs() > 1e-9 * unit {
                break;
            }
            values.push(value);
        }
        Some(Self {
            start,
            step,
            values,
        })
    }

    /// The loss, if `log_ratio` is in the tail. It is NaN beyond the end of the table.
    pub fn at(&self, loss: &dyn Fn(f64) -> [f64; 2], log_ratio: f64) -> Option<f64> {
        let panels = (log_ratio - self.start) / self.step;
        (panels > 0.0).then(|| {
            let index = panels.ceil() as usize - 1;
            if index.saturating_add(1) >= self.values.len() {
                return f64::NAN;
            }
            self.values[index] + rise(loss, self.start + index as f64 * self.step, log_ratio)
        })
    }
}
