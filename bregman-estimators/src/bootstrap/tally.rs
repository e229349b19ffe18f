//! Running summaries of one statistic, in a space that does not depend on the number of values.

/// The most values whose percentiles are exact. Further ones fall in equal batches.
pub(super) const BATCH: usize = 1000;

/// How one statistic varied over the resamples.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Variation {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation, which estimates its standard error.
    pub deviation: f64,
    /// The lower end of its percentile interval, or NaN if there were
    /// [too few resamples](crate::Resampled::needed).
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The share of the resamples in which it was not zero.
    pub frequency: f64,
}

/// The least values of the present batch, and the percentiles of earlier ones.
#[derive(Clone)]
struct Tail {
    /// Ascending.
    least: Vec<f64>,
    /// Each earlier batch's percentile, times its size.
    sum: f64,
}

impl Tail {
    fn add(&mut self, value: f64, capacity: usize) {
        let place = self.least.partition_point(|&kept| kept <= value);
        if place < capacity {
            self.least.truncate(capacity - 1);
            self.least.insert(place, value);
        }
    }

    /// Ends a batch of `size` values, interpolating between order statistics.
    fn close(&mut self, size: usize, share: f64) {
        let rank = share * (size - 1) as f64;
        let below = self.least[rank as usize];
        let above = self.least.get(rank as usize + 1).unwrap_or(&below);
        self.sum += size as f64 * (below + rank.fract() * (above - below));
        self.least.clear();
    }
}

#[derive(Clone)]
struct Running {
    mean: f64,
    squares: f64,
    selected: usize,
    /// Of the values, and of their negatives.
    tails: [Tail; 2],
}

pub(super) struct Tally {
    statistics: Vec<Running>,
    /// The probability in each tail.
    share: f64,
    batch: usize,
    pub count: usize,
}

impl Tally {
    pub fn new(statistics: usize, resamples: usize, share: f64) -> Self {
        let batch = resamples.div_ceil(resamples.div_ceil(BATCH));
        let running = |_| Running {
            mean: 0.0,
            squares: 0.0,
            selected: 0,
            tails: [(); 2].map(|()| Tail {
                least: Vec::with_capacity(capacity(share, batch)),
                sum: 0.0,
            }),
        };
        Self {
            statistics: (0..statistics).map(running).collect(),
            share,
            batch,
            count: 0,
        }
    }

    /// The most bytes that one statistic takes.
    pub fn bytes_each(level: f64, resamples: usize) -> usize {
        let kept = capacity(0.5 * (1.0 - level), resamples.clamp(1, BATCH));
        size_of::<Running>() + 2 * size_of::<f64>() * kept
    }

    pub fn statistics(&self) -> usize {
        self.statistics.len()
    }

    pub fn add(&mut self, values: &[f64]) {
        self.count += 1;
        let capacity = capacity(self.share, self.batch);
        for (running, &value) in self.statistics.iter_mut().zip(values) {
            let offset = value - running.mean;
            running.mean += offset / self.count as f64;
            running.squares += offset * (value - running.mean);
            running.selected += usize::from(value != 0.0);
            running.tails[0].add(value, capacity);
            running.tails[1].add(-value, capacity);
        }
        if self.count.is_multiple_of(self.batch) {
            self.close(self.batch);
        }
    }

    fn close(&mut self, size: usize) {
        let tails = self
            .statistics
            .iter_mut()
            .flat_map(|running| &mut running.tails);
        tails.for_each(|tail| tail.close(size, self.share));
    }

    /// It needs two values at least. The percentiles are NaN unless `intervals` is set.
    pub fn finish(mut self, intervals: bool) -> Vec<Variation> {
        if let size @ 1.. = self.count % self.batch {
            self.close(size);
        }
        let count = self.count as f64;
        let weight = if intervals { count } else { f64::NAN };
        let summary = |running: &Running| Variation {
            mean: running.mean,
            deviation: (running.squares / (count - 1.0)).sqrt(),
            lower: running.tails[0].sum / weight,
            upper: 0.0 - running.tails[1].sum / weight,
            frequency: running.selected as f64 / count,
        };
        self.statistics.iter().map(summary).collect()
    }
}

/// How many of a batch's least values its percentile can depend on.
fn capacity(share: f64, batch: usize) -> usize {
    (share * (batch - 1) as f64) as usize + 2
}
