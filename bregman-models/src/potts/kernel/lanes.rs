//! Arithmetic on sixteen rows at once, in either precision, written so that it vectorises.

use bregman_core::kernel::elementary::vectorised;
use bregman_core::kernel::float::Float;

pub const LANES: usize = 16;

/// One number for each of [`LANES`] rows.
pub type Lanes<T> = [T; LANES];

/// The lanes with the values of an expression in the lane `$k`.
macro_rules! lanes {
    (|$k:ident| $value:expr) => {{
        let mut lanes = [Default::default(); LANES];
        for ($k, lane) in lanes.iter_mut().enumerate() {
            *lane = $value;
        }
        lanes
    }};
}
pub(super) use lanes;

/// Each state's number and lanes. The hint keeps the compiler from vectorising across the states,
/// with gathers, what is meant to be vectorised across the lanes.
#[inline(always)]
pub fn by_state<T: Float>(states: &mut [Lanes<T>]) -> impl Iterator<Item = (usize, &mut Lanes<T>)> {
    states.iter_mut().enumerate().inspect(
        #[inline(always)]
        |_| std::hint::black_box(()),
    )
}

/// Transposes a matrix of [`LANES`] rows by two four-way shuffles, each of which vectorises.
#[inline(always)]
pub fn to_lanes<T: Float>(rows: &[T], scratch: &mut [T], out: &mut [T]) {
    shuffle(rows, scratch);
    shuffle(scratch, out);
}

/// The inverse of [`to_lanes`] for a matrix of 64 columns, which takes three more shuffles.
#[inline(always)]
pub fn to_rows<T: Float>(lanes: &mut [T], scratch: &mut [T], out: &mut [T]) {
    shuffle(lanes, scratch);
    to_lanes(scratch, lanes, out);
}

/// Interleaves the four quarters of `cells`. Inlined among its neighbours, the loop stays scalar.
#[inline(never)]
fn shuffle<T: Float>(cells: &[T], out: &mut [T]) {
    let (fours, _) = out.as_chunks_mut();
    let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| &cells[quarter * fours.len()..][..fours.len()]);
    vectorised(
        #[inline(always)]
        |_| {
            for (four, ((&a, &b), (&c, &d))) in
                fours.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)))
            {
                *four = [a, b, c, d];
            }
        },
    );
}
