//! ln Z and its gradient over all 2ⁿ states, in a few operations a state.

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::add_scaled;
use bregman_core::math::{self, log_sum_exp};

/// ln Z. It adds the mean of each feature to `gradient`. Site i is bit i of a state's number.
pub(super) fn log_normalizer(sites: usize, parameters: &[f64], gradient: &mut [f64]) -> f64 {
    let coupling = |i: usize, j: usize| sites + pairs::index(sites, i, j);
    let mut values = vec![0.0; 1 << sites];
    // The states with site j on are those before it, plus its logit, which doubles in the same way.
    for j in 0..sites {
        let (off, on) = values[..2 << j].split_at_mut(1 << j);
        on[0] = parameters[j];
        for i in 0..j {
            let (known, next) = on[..2 << i].split_at_mut(1 << i);
            next.fill(parameters[coupling(i, j)]);
            add_scaled(next, 1.0, known);
        }
        add_scaled(on, 1.0, off);
    }
    let log_normalizer = log_sum_exp(&values);
    values.iter_mut().for_each(|value| *value -= log_normalizer);
    math::exp(&mut values);
    // Folding a list in half sums a site out.
    for j in (0..sites).rev() {
        let (off, on) = values[..2 << j].split_at_mut(1 << j);
        add_scaled(off, 1.0, on);
        for i in (0..j).rev() {
            let (rest, both) = on[..2 << i].split_at_mut(1 << i);
            gradient[coupling(i, j)] += both.iter().sum::<f64>();
            add_scaled(rest, 1.0, both);
        }
        gradient[j] += on[0];
    }
    log_normalizer
}
