//! Whether Markov chains agree with each other.

/// The running mean and scatter of a statistic along a chain.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trace {
    count: f64,
    mean: f64,
    scatter: f64,
}

impl Trace {
    /// Adds the next value.
    pub fn push(&mut self, value: f64) {
        let surprise = value - self.mean;
        self.count += 1.0;
        self.mean += surprise / self.count;
        self.scatter += surprise * (value - self.mean);
    }

    fn variance(&self) -> f64 {
        self.scatter / (self.count - 1.0)
    }
}

/// The square root of the variance over all chains relative to that within one.
pub fn r_hat(traces: impl Iterator<Item = Trace>) -> f64 {
    let [mut means, mut variances] = [Trace::default(); 2];
    for trace in traces {
        means.push(trace.mean);
        variances.push(trace.variance());
    }
    // The floor covers chains that never move: they agree if they differ by rounding alone.
    let within = variances.mean.max(1e-12 * (1.0 + means.mean * means.mean));
    (1.0 + means.variance() / within).sqrt()
}
