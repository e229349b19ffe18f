use bregman_core::rand::RngExt;
use bregman_core::{Samples, stream};
use rand_distr::StandardNormal;

/// An even mixture of spherical Gaussians, each a mean and a deviation.
pub struct Blobs(pub Vec<(Vec<f64>, f64)>);

impl Blobs {
    pub fn normal(mean: &[f64], deviation: f64) -> Self {
        Self(vec![(mean.to_vec(), deviation)])
    }

    pub fn sample(&self, rows: usize, seed: u64) -> Samples {
        let mut rng = stream(seed, "blobs", 0);
        let mut cells = Vec::new();
        for _ in 0..rows {
            let (mean, deviation) = &self.0[rng.random_range(0..self.0.len())];
            let draw = |mean: &f64| mean + deviation * rng.sample::<f64, _>(StandardNormal);
            cells.extend(mean.iter().map(draw));
        }
        Samples::real(self.0[0].0.len(), cells).unwrap()
    }

    /// The density, without the powers of 2π.
    fn density(&self, row: &[f64]) -> f64 {
        let component = |(mean, deviation): &(Vec<f64>, f64)| -> f64 {
            let factor =
                |(x, m): (&f64, &f64)| (-0.5 * ((x - m) / deviation).powi(2)).exp() / deviation;
            row.iter().zip(mean).map(factor).product()
        };
        self.0.iter().map(component).sum::<f64>() / self.0.len() as f64
    }

    pub fn ratios(&self, denominator: &Self, at: &Samples) -> Vec<f64> {
        let ratio = |row| self.density(row) / denominator.density(row);
        at.rows().real_rows().map(ratio).collect()
    }
}

pub fn relative_error(estimate: &[f64], truth: &[f64]) -> f64 {
    let squares = estimate.iter().zip(truth).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f64>() / truth.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

/// The rows with `change(column, cell)` in each cell.
pub fn map(data: &Samples, change: impl Fn(usize, f64) -> f64) -> Samples {
    let cells = data.rows().reals().iter().enumerate();
    let cells = cells.map(|(at, &cell)| change(at % data.columns(), cell));
    Samples::real(data.columns(), cells.collect()).unwrap()
}
