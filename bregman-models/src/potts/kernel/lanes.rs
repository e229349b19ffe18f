//! Arithmetic on sixteen rows at once, in either precision, written so that it vectorises.

use std::ops::{Add, Div, Mul, Sub};

use bregman_core::math::Math;

pub const LANES: usize = 16;

/// `f32` or `f64`.
pub trait Real:
    Copy
    + Default
    + PartialOrd
    + Send
    + Sync
    + From<u8>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    fn narrow(value: f64) -> Self;
    fn exp(self, math: Math) -> Self;
    fn abs(self) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn exp(self, math: Math) -> Self {
        math.exp(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }
}

impl Real for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn exp(self, math: Math) -> Self {
        math.exp_single(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }
}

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

/// Transposes a matrix of [`LANES`] rows by four perfect shuffles, each of which vectorises.
#[inline(always)]
pub fn to_lanes<T: Real>(rows: &[T], scratch: &mut [T], out: &mut [T]) {
    shuffle(rows, scratch);
    shuffle(scratch, out);
    shuffle(out, scratch);
    shuffle(scratch, out);
}

/// The inverse of [`to_lanes`].
#[inline(always)]
pub fn to_rows<T: Real>(lanes: &[T], scratch: &mut [T], out: &mut [T]) {
    unshuffle(lanes, scratch);
    unshuffle(scratch, out);
    unshuffle(out, scratch);
    unshuffle(scratch, out);
}

#[inline(always)]
fn shuffle<T: Real>(cells: &[T], out: &mut [T]) {
    let (first, second) = cells.split_at(cells.len() / 2);
    for ((pair, &a), &b) in out.as_chunks_mut().0.iter_mut().zip(first).zip(second) {
        *pair = [a, b];
    }
}

#[inline(always)]
fn unshuffle<T: Real>(cells: &[T], out: &mut [T]) {
    let (first, second) = out.split_at_mut(cells.len() / 2);
    for ((pair, a), b) in cells.as_chunks().0.iter().zip(first).zip(second) {
        [*a, *b] = *pair;
    }
}
