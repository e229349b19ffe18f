use bregman_core::rand::RngExt;
use bregman_core::stream;
use bregman_scores::faer::Mat;
use bregman_scores::{GaussianScore, Samples};
use bregman_tensor::SymmetricTensor;
use rand_distr::StandardNormal;

pub fn normal_rows(rows: usize, dim: usize, seed: u64) -> Samples {
    let cells = stream(seed, "test rows", 0)
        .sample_iter(StandardNormal)
        .take(rows * dim);
    Samples::real(dim, cells.collect()).unwrap()
}

pub fn identity(dim: usize) -> Vec<f64> {
    (0..dim * dim)
        .map(|at| f64::from(at % (dim + 1) == 0))
        .collect()
}

pub fn standard_score(dim: usize) -> GaussianScore {
    GaussianScore::new(&vec![0.0; dim], &identity(dim)).unwrap()
}

/// Unit columns with this cosine between every pair.
pub fn equiangular(dim: usize, rank: usize, cosine: f64) -> Mat<f64> {
    let cells = normal_rows(dim, rank + 1, 99);
    let basis = Mat::from_fn(dim, rank + 1, |i, j| {
        cells.rows().reals()[i * (rank + 1) + j]
    })
    .qr()
    .compute_thin_Q();
    Mat::from_fn(dim, rank, |i, j| {
        (1.0 - cosine).sqrt() * basis[(i, j)] + cosine.sqrt() * basis[(i, rank)]
    })
}

/// `response` of each row's inner products with the directions.
pub fn respond<T>(data: &Samples, directions: &Mat<f64>, response: impl Fn(&[f64]) -> T) -> Vec<T> {
    let inputs = |x: &[f64]| {
        directions
            .col_iter()
            .map(|w| w.iter().zip(x).map(|(w, x)| w * x).sum())
            .collect::<Vec<f64>>()
    };
    data.rows()
        .real_rows()
        .map(|x| response(&inputs(x)))
        .collect()
}

/// The first four derivatives of −ln cosh.
pub fn log_cosh(input: f64) -> [f64; 4] {
    let (t, s) = (input.tanh(), input.cosh().powi(-2));
    [-t, -s, 2.0 * t * s, 2.0 * s * (s - 2.0 * t * t)]
}

pub fn relative_gap(ours: &SymmetricTensor, truth: &SymmetricTensor) -> f64 {
    ours.add_scaled(-1.0, truth).unwrap().norm() / truth.norm()
}
