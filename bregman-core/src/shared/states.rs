//! Listing, counting and drawing the states of a discrete domain.

use crate::kernel::elementary::vectorised;
use crate::kernel::shards;
use crate::{Domain, RowBuffer, Rows, Samples};

/// The most states that are listed: those of 22 binary columns.
pub const MOST_LISTED: usize = 1 << 22;

/// The number of states, if the domain is discrete and has at most `limit`.
pub fn count(domain: &Domain, limit: usize) -> Option<usize> {
    let grow = |count: usize, &levels: &usize| count.checked_mul(levels).filter(|&n| n <= limit);
    domain
        .is_discrete()
        .then(|| domain.levels().iter().try_fold(1, grow))?
}

/// The states with the given numbers, where the first column varies fastest.
pub fn rows(domain: &Domain, numbers: impl ExactSizeIterator<Item = usize>) -> RowBuffer {
    let levels = domain.levels();
    let mut buffer = RowBuffer::zeros(domain, numbers.len());
    for (row, number) in buffer.states_mut().chunks_mut(levels.len()).zip(numbers) {
        let mut rest = number as u32;
        for (state, &count) in row.iter_mut().zip(&levels) {
            (*state, rest) = match count {
                2 => ((rest & 1) as u8, rest >> 1),
                _ => ((rest % count as u32) as u8, rest / count as u32),
            };
        }
    }
    buffer
}

/// The weight of the rows in each state of each column, column after column.
pub fn weights(data: &Samples) -> Vec<f64> {
    const TASK_ROWS: usize = 2048;
    let levels = data.domain().levels();
    let binary = levels.iter().all(|&count| count == 2);
    let mut sums = vec![0.0; levels.iter().sum()];
    shards::sum(data.len(), TASK_ROWS, &mut sums, |range, sums| {
        let (rows, weights) = (data.rows().block(range.clone()), &data.weights()[range]);
        if binary {
            add_binary_weights(rows, weights, sums);
            return 0.0;
        }
        for (row, weight) in rows.state_rows().zip(weights) {
            let mut first = 0;
            for (&state, count) in row.iter().zip(&levels) {
                sums[first + usize::from(state)] += weight;
                first += count;
            }
        }
        0.0
    });
    sums
}

/// The [`weights`] of binary rows: of the zeros in each column, and of the ones.
pub fn zeros_and_ones(data: &Samples) -> (Vec<f64>, Vec<f64>) {
    weights(data)
        .chunks_exact(2)
        .map(|pair| (pair[0], pair[1]))
        .unzip()
}

/// Sums the zeros and the ones apart, so that the loop vectorises.
fn add_binary_weights(rows: Rows<'_>, weights: &[f64], sums: &mut [f64]) {
    let [mut zeros, mut ones] = [(); 2].map(|()| vec![0.0; rows.columns()]);
    vectorised(
        #[inline(always)]
        |_| {
            for (row, &weight) in rows.state_rows().zip(weights) {
                for ((zeros, ones), &state) in zeros.iter_mut().zip(&mut ones).zip(row) {
                    let one = weight * f64::from(state);
                    *ones += one;
                    *zeros += weight - one;
                }
            }
        },
    );
    for (sums, (zeros, ones)) in sums.chunks_exact_mut(2).zip(zeros.iter().zip(&ones)) {
        sums[0] += zeros;
        sums[1] += ones;
    }
}

/// The position at the quantile `uniform` of the law in proportion to `masses`, which are not none.
#[inline]
pub fn pick(masses: &[f64], uniform: f64) -> usize {
    let mut left = uniform * masses.iter().sum::<f64>();
    let passed = masses[..masses.len() - 1].iter().take_while(|&&mass| {
        left -= mass;
        left >= 0.0
    });
    passed.count()
}

/// The positions at `count` evenly spaced quantiles of the weights, the first at `shift`/`count`.
pub fn systematic(weights: &[f64], count: usize, shift: f64) -> Vec<usize> {
    let spacing = weights.iter().sum::<f64>() / count as f64;
    let (mut position, mut reached) = (0, weights[0]);
    let pick = |turn: usize| {
        while reached <= (turn as f64 + shift) * spacing && position + 1 < weights.len() {
            position += 1;
            reached += weights[position];
        }
        position
    };
    (0..count).map(pick).collect()
}
