//! A search for a step that meets the weak Wolfe conditions.

const SUFFICIENT_DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
/// The relative rounding error allowed for in an objective that is computed in double precision.
pub(super) const ROUNDING: f64 = 1e-12;
const MOST_TRIALS: usize = 40;

/// The objective and its derivative at one step along a line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trial {
    pub step: f64,
    pub value: f64,
    pub slope: f64,
}

impl Trial {
    /// Whether this is enough of a descent from `start`.
    ///
    /// Near the optimum differences of values drown in rounding, and the slope decides instead
    /// (Hager and Zhang's approximate Wolfe condition).
    fn descends_from(&self, start: &Self, rounding: f64) -> bool {
        let rise = self.value - start.value;
        let by_value = rise <= SUFFICIENT_DECREASE * self.step * start.slope;
        let by_slope = rise <= rounding * start.value.abs() && self.slope <= -0.8 * start.slope;
        self.value.is_finite() && self.slope.is_finite() && (by_value || by_slope)
    }
}

/// Tries steps from `first` on, at most `budget` of them. `Some` is the step tried last.
///
/// If the budget runs out while the objective still falls steeply, that last step is taken.
pub(super) fn search(
    start: Trial,
    first: f64,
    budget: usize,
    rounding: f64,
    mut attempt: impl FnMut(f64) -> Trial,
) -> Option<Trial> {
    let trials = budget.min(MOST_TRIALS);
    let (mut short, mut long, mut step) = (start, None, first);
    for count in 1..=trials {
        let trial = attempt(step);
        if !trial.descends_from(&start, rounding) {
            long = Some(trial);
        } else if trial.slope >= CURVATURE * start.slope || 2 * count > trials {
            return Some(trial);
        } else {
            short = trial;
        }
        step = long.map_or(4.0 * step, |long| between(short, long));
    }
    None
}

/// The minimum of the cubic through two trials, kept away from both.
fn between(short: Trial, long: Trial) -> f64 {
    let width = long.step - short.step;
    let bend = short.slope + long.slope - 3.0 * (long.value - short.value) / width;
    let root = (bend * bend - short.slope * long.slope).sqrt();
    let share = 1.0 - (long.slope + root - bend) / (long.slope - short.slope + 2.0 * root);
    short.step
        + width
            * if share.is_finite() {
                share.clamp(0.1, 0.7)
            } else {
                0.1
            }
}
