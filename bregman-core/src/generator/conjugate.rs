//! The search behind a convex conjugate.

use std::ops::Range;

/// Where the rising function `slope` reaches `level`, searching from `from`.
///
/// If it never does, that is the nearer end of `domain`, or the last number before a finite one.
pub(super) fn solve(
    mut slope: impl FnMut(f64) -> f64,
    level: f64,
    domain: &Range<f64>,
    from: f64,
) -> f64 {
    let rising = slope(from) < level;
    let (end, sign) = if rising {
        (domain.end, 1.0)
    } else {
        (domain.start, -1.0)
    };
    let mut is_short = |x: f64| sign * (level - slope(x)) > 0.0;
    if !is_short(from) {
        return from;
    }
    let (mut near, mut step) = (from, sign * from.abs().max(1.0));
    let mut far = loop {
        let next = from + step;
        if sign * (end - next) <= 0.0 {
            break end;
        } else if !is_short(next) {
            break next;
        } else if step.abs() > 1e150 && end.is_infinite() {
            return end;
        }
        (near, step) = (next, 2.0 * step);
    };
    loop {
        let middle = 0.5 * (near + far);
        if middle == near || middle == far || middle.is_nan() {
            return near;
        }
        *(if is_short(middle) {
            &mut near
        } else {
            &mut far
        }) = middle;
    }
}
