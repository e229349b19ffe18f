//! What rows that the fit has not seen say of its features.

use bregman_core::kernel::elementary::vectorised;
use rayon::prelude::*;

use super::lines::{Line, combinations, narrow};
use super::network::Network;
use super::table::{Block, Part, Table};

const NEIGHBOURS: usize = 15;
/// The most blocks of rows that are asked about, and that are searched.
const MOST_BLOCKS: [usize; 2] = [8, 32];

/// How well fifteen nearest neighbours predict a fifth of the rows from the whitened features,
/// which were found without those rows. It is the accuracy for classes, and otherwise R².
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// With the features.
    pub features: f64,
    /// With as many principal components of the standardised columns.
    pub principal_components: f64,
}

fn squared_errors(network: &Network, block: &Block) -> Line {
    let errors = network.values(block).errors;
    errors.iter().fold(Line::ZERO, |sum, line| {
        sum.with(line, |sum, error| sum + error * error)
    })
}

/// How much each of the `others` adds to a network's mean squared error, with its standard error.
pub fn losses(network: &Network, others: &[Network], part: Part<'_>) -> Vec<(f64, f64)> {
    let (_, sums) = super::lines::sum(part.blocks, 2 * others.len(), |blocks, sums| {
        for block in blocks {
            let own = squared_errors(network, block);
            for (other, sums) in others.iter().zip(sums.chunks_mut(2)) {
                let added = squared_errors(other, block).with(&own, |theirs, ours| theirs - ours);
                super::lines::add_products(
                    sums,
                    [&[added.times(&block.weights)], &[Line::ONE, added]],
                    false,
                );
            }
        }
        0.0
    });
    let loss = |sums: &[f64]| {
        let (mean, square) = (sums[0] / part.weight, sums[1] / part.weight);
        (
            mean,
            ((square - mean * mean).max(0.0) / (part.count - 1.0).max(1.0)).sqrt(),
        )
    };
    sums.chunks(2).map(loss).collect()
}

/// The block and the place of the rows that are nearest to a point, from the nearest on.
fn nearest(
    point: &[f32],
    known: &[Vec<Line>],
    blocks: &[Block],
) -> [(f32, usize, usize); NEIGHBOURS] {
    let mut found = [(f32::INFINITY, 0, 0); NEIGHBOURS];
    vectorised(
        #[inline(always)]
        |_| {
            for (block, lines) in known.iter().enumerate() {
                for first in (0..blocks[block].rows.len()).step_by(32) {
                    let mut distances = [0f32; 32];
                    for (line, x) in lines.iter().zip(point) {
                        for (sum, cell) in distances
                            .iter_mut()
                            .zip(&line.0.as_chunks::<32>().0[first / 32])
                        {
                            *sum += (cell - x) * (cell - x);
                        }
                    }
                    let mut near = 0u32;
                    for (lane, &distance) in distances.iter().enumerate() {
                        near |= u32::from(distance < found[NEIGHBOURS - 1].0) << lane;
                    }
                    while near != 0 {
                        let lane = near.trailing_zeros() as usize;
                        near &= near - 1;
                        let mut place = NEIGHBOURS - 1;
                        if first + lane < blocks[block].rows.len()
                            && distances[lane] < found[place].0
                        {
                            while place > 0 && found[place - 1].0 > distances[lane] {
                                (found[place], place) = (found[place - 1], place - 1);
                            }
                            found[place] = (distances[lane], block, first + lane);
                        }
                    }
                }
            }
        },
    );
    found
}

/// The score of the features along the orthonormal rows of `basis`.
pub fn score(table: &Table, basis: &[f64], labels: Option<&[u8]>) -> f64 {
    let ([trained, held, _], basis) = (table.parts(), narrow(basis));
    let [asked, blocks] = [(held, MOST_BLOCKS[0]), (trained, MOST_BLOCKS[1])]
        .map(|(part, most)| &part.blocks[..most.min(part.blocks.len())]);
    let known = Vec::from_iter(
        blocks
            .iter()
            .map(|block| combinations(&basis, &block.inputs)),
    );
    let wanted = (NEIGHBOURS as f64).min(trained.count / 5.0) / table.unit;
    // The weight, the error and the first two powers of the target.
    let of_block = |block: &Block| {
        let (features, mut sums) = (combinations(&basis, &block.inputs), [0.0; 4]);
        for (at, &row) in block.rows.iter().enumerate() {
            let point = Vec::from_iter(features.iter().map(|line| line.0[at]));
            let (mut votes, mut mean, mut total) = (Vec::<(u8, f64)>::new(), 0.0, 0.0);
            for (_, other, place) in nearest(&point, &known, blocks)
                .into_iter()
                .filter(|it| it.0.is_finite())
            {
                let weight = f64::from(blocks[other].weights.0[place]) * f64::from(total < wanted);
                (mean, total) = (
                    mean + weight * f64::from(blocks[other].responses[0].0[place]),
                    total + weight,
                );
                let label = labels.map_or(0, |labels| labels[blocks[other].rows[place]]);
                match votes.iter_mut().find(|vote| vote.0 == label) {
                    Some(vote) => vote.1 += weight,
                    None => votes.push((label, weight)),
                }
            }
            let (weight, y) = (
                f64::from(block.weights.0[at]),
                f64::from(block.responses[0].0[at]),
            );
            let winner = votes
                .iter()
                .rev()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|vote| vote.0);
            let error = labels.map_or((mean / total - y).powi(2), |labels| {
                f64::from(winner != Some(labels[row]))
            });
            (sums.iter_mut().zip([1.0, error, y, y * y]))
                .for_each(|(sum, term)| *sum += weight * term);
        }
        sums
    };
    let parts: Vec<[f64; 4]> = asked.par_iter().map(of_block).collect();
    let [weight, error, first, second] =
        [0, 1, 2, 3].map(|k| parts.iter().map(|sums| sums[k]).sum::<f64>());
    1.0 - error
        / labels.map_or((second - first * first / weight).max(1e-6 * weight), |_| {
            weight
        })
}
