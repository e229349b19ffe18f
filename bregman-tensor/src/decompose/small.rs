//! Least squares in a few unknowns, from their normal equations.

/// Solves G·x = b where `free`, by Cholesky's method, and leaves 0 elsewhere. `lower` is scratch.
fn solve(gram: &[f64], free: &[bool], x: &mut [f64], lower: &mut [f64]) {
    let n = x.len();
    for i in 0..n {
        for j in 0..=i {
            let known: f64 = (0..j).map(|k| lower[i * n + k] * lower[j * n + k]).sum();
            let left = if free[i] && free[j] {
                gram[i * n + j] - known
            } else {
                f64::from(i == j)
            };
            lower[i * n + j] = match i == j {
                true => left
                    .max(1e-14 * gram[i * n + i])
                    .max(f64::MIN_POSITIVE)
                    .sqrt(),
                false => left / lower[j * n + j],
            };
        }
        let known: f64 = (0..i).map(|k| lower[i * n + k] * x[k]).sum();
        x[i] = if free[i] {
            (x[i] - known) / lower[i * n + i]
        } else {
            0.0
        };
    }
    for i in (0..n).rev() {
        let known: f64 = (i + 1..n).map(|k| lower[k * n + i] * x[k]).sum();
        x[i] = (x[i] - known) / lower[i * n + i];
    }
}

pub(super) struct Solver {
    non_negative: bool,
    free: Vec<bool>,
    step: Vec<f64>,
    lower: Vec<f64>,
}

impl Solver {
    pub fn new(unknowns: usize, non_negative: bool) -> Self {
        Self {
            non_negative,
            free: vec![true; unknowns],
            step: vec![0.0; unknowns],
            lower: vec![0.0; unknowns * unknowns],
        }
    }

    /// Moves `x` down xᵀGx − 2bᵀx, to its minimum unless the bounds that hold keep changing.
    pub fn descend(&mut self, gram: &[f64], b: &[f64], x: &mut [f64]) {
        let n = x.len();
        let pull = |x: &[f64], i: usize| {
            b[i] - gram[i * n..].iter().zip(x).map(|(g, x)| g * x).sum::<f64>()
        };
        for _ in 0..4 {
            if self.non_negative {
                // One sweep of the coordinates frees those that pull away from 0.
                for i in 0..n {
                    x[i] = (x[i] + pull(x, i) / gram[i * n + i]).max(0.0);
                    self.free[i] = x[i] > 0.0;
                }
            }
            (0..n).for_each(|i| self.step[i] = pull(x, i));
            solve(gram, &self.free, &mut self.step, &mut self.lower);
            let blocked = x
                .iter()
                .zip(&self.step)
                .filter(|(_, step)| self.non_negative && **step < 0.0);
            let length = blocked.fold(1f64, |length, (x, step)| length.min(-x / step));
            let least = if self.non_negative { 0.0 } else { f64::MIN };
            (x.iter_mut().zip(&self.step))
                .for_each(|(x, step)| *x = (*x + length * step).max(least));
            if length == 1.0 && (0..n).all(|i| self.free[i] || pull(x, i) <= 0.0) {
                break;
            }
        }
    }
}
