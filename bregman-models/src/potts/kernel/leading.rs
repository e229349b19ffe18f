//! The directions in which the features vary most. In an alignment they tell clades apart.

use bregman_core::kernel::linalg::{Eigen, multiply, view, view_mut};
use bregman_core::kernel::shards;
use bregman_core::kernel::simd::add_scaled;
use bregman_core::rand::RngExt;
use bregman_core::stream;

use super::SiteKernel;
use super::lists::{BLOCK_ROWS, Line, PANEL};
use super::products::{backward, forward, rebase, recover_commonest};

/// The most directions that are kept, of the [`PANEL`] that are iterated.
pub const RANK: usize = 32;

/// Rounds of subspace iteration. A preconditioner needs no more.
const ROUNDS: usize = 3;

/// The leading eigenvectors of the features' covariance.
pub struct Leading {
    /// Largest first.
    pub variances: Vec<f64>,
    /// A row for each feature, and a column for each direction.
    pub basis: Vec<f64>,
}

impl Leading {
    /// The peak bytes of finding them.
    pub fn memory(features: f64, threads: usize) -> f64 {
        let lines = features * (5.0 + shards::live_states(2, threads)) + 2.0 * BLOCK_ROWS as f64;
        4.0 * PANEL as f64 * lines + Eigen::memory(PANEL as f64)
    }

    /// Finds at most `rank` of them, and `None` if no feature varies.
    pub fn new(kernel: &SiteKernel, means: &[f64], rank: usize) -> Option<Self> {
        let mut rng = stream(0, "leading directions", 0);
        let mut basis = Vec::from_iter((0..means.len() * PANEL).map(|_| rng.random::<f64>() - 0.5));
        let mut variances = Vec::new();
        for _ in 0..ROUNDS {
            let (image, mut gram) = (covary(kernel, means, &basis), vec![0.0; PANEL * PANEL]);
            let image = view(&image, PANEL);
            multiply(view_mut(&mut gram, PANEL), image.transpose(), image);
            let Eigen { values, vectors } = Eigen::new(&gram, PANEL)?;
            let floor = 1e-10 * values[PANEL - 1];
            variances = Vec::from_iter(
                values
                    .iter()
                    .rev()
                    .map_while(|&x| (x > floor).then(|| x.sqrt())),
            );
            let mut turn = vec![0.0; PANEL * PANEL];
            for ((row, vector), size) in turn
                .chunks_mut(PANEL)
                .zip(vectors.rchunks(PANEL))
                .zip(&variances)
            {
                add_scaled(row, size.recip(), vector);
            }
            multiply(
                view_mut(&mut basis, PANEL),
                image,
                view(&turn, PANEL).transpose(),
            );
        }
        variances.truncate(rank);
        let basis = Vec::from_iter(
            basis
                .chunks(PANEL)
                .flat_map(|row| &row[..variances.len()])
                .copied(),
        );
        (!variances.is_empty()).then_some(Self { variances, basis })
    }
}

/// The covariance of the features times [`PANEL`] columns.
fn covary(kernel: &SiteKernel, means: &[f64], columns: &[f64]) -> Vec<f64> {
    let (shape, commonest, blocks) = (&kernel.shape, &kernel.commonest, &kernel.blocks);
    let zeros = |lines: usize| -> Vec<Line<f32>> { vec![[0.0; PANEL]; lines] };
    let (mut table, mut centre) = (zeros(means.len() + 1), [0.0; PANEL]);
    for ((line, row), mean) in table
        .iter_mut()
        .zip(columns.as_chunks::<PANEL>().0)
        .zip(means)
    {
        *line = row.map(|entry| entry as f32);
        add_scaled(&mut centre, -mean, row);
    }
    rebase(shape, commonest, &centre, &mut table);
    let mut sums = shards::fold(
        blocks.len(),
        blocks.len().div_ceil(2),
        || zeros(means.len()),
        |sums, range| {
            for block in &blocks[range] {
                let mut scores = zeros(block.rows);
                forward(block, &table, &mut scores);
                for (line, &share) in scores.iter_mut().zip(block.shares.as_flattened()) {
                    *line = line.map(|score| score * share as f32);
                }
                backward(block, &mut scores, sums);
            }
        },
        |sums, other| {
            let terms = sums.as_flattened_mut().iter_mut().zip(other.as_flattened());
            terms.for_each(|(sum, term)| *sum += term);
        },
    );
    // Centred scores add up to zero.
    recover_commonest(shape, commonest, &[0.0; PANEL], &mut sums);
    sums.as_flattened().iter().map(|&sum| sum.into()).collect()
}
