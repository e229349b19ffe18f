//! Criterion benchmarks that are also reported as ratios to the first of their group.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};

use crate::statistics::quantile;

/// A group of benchmarks, which prints their median times and ratios when it is finished.
pub struct Relative<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    rows: Vec<(String, f64, String)>,
}

impl<'a> Relative<'a> {
    /// Starts a group, with short runs because there are many groups.
    pub fn new(criterion: &'a mut Criterion, name: &str) -> Self {
        let mut group = criterion.benchmark_group(name);
        group
            .sample_size(10)
            .sampling_mode(SamplingMode::Flat)
            .nresamples(2000);
        group
            .warm_up_time(Duration::from_millis(50))
            .measurement_time(Duration::from_millis(300));
        Self {
            group,
            rows: Vec::new(),
        }
    }

    /// Times `routine`, and notes `remark` of its last result beside the ratio.
    pub fn add<R>(
        &mut self,
        name: &str,
        mut routine: impl FnMut() -> R,
        remark: impl Fn(R) -> String,
    ) {
        let (mut seconds, mut last) = (Vec::new(), None);
        self.group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let start = Instant::now();
                (0..runs).for_each(|_| last = Some(black_box(routine())));
                let elapsed = start.elapsed();
                seconds.push(elapsed.as_secs_f64() / runs as f64);
                elapsed
            });
        });
        // A benchmark that the command line filters out never runs.
        self.rows
            .extend(last.map(|last| (name.to_owned(), quantile(&seconds, 0.5), remark(last))));
    }

    /// Prints the table.
    pub fn finish(self) {
        self.group.finish();
        let Some((baseline, unit, _)) = self.rows.first() else {
            return;
        };
        for (name, seconds, remark) in &self.rows {
            println!(
                "  {name:24}{:10.3} ms {:8.2} × {baseline}  {remark}",
                1e3 * seconds,
                seconds / unit
            );
        }
        println!();
    }
}
