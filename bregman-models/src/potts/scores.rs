//! One number for each coupling block.

use rayon::prelude::*;

use super::gauge::centre_block;
use super::shape::Shape;

/// The strength of each pair's coupling, in symmetric L×L matrices with a zero diagonal.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CouplingScores {
    /// The Frobenius norm of each block in the zero-sum gauge.
    pub norms: Vec<f64>,
    /// The norms after the average-product correction: each less the product of its two sites'
    /// mean norms over the mean of all.
    pub corrected: Vec<f64>,
}

impl CouplingScores {
    pub(super) fn new(shape: &Shape, parameters: &[f64], gap: Option<usize>) -> Self {
        let norms = norms(shape, parameters, gap);
        let corrected = corrected(shape.sites(), norms.clone());
        Self { norms, corrected }
    }
}

fn norms(shape: &Shape, parameters: &[f64], gap: Option<usize>) -> Vec<f64> {
    let sites = shape.sites();
    let mut norms = vec![0.0; sites * sites];
    norms
        .par_chunks_mut(sites)
        .enumerate()
        .for_each(|(i, row)| {
            for j in i + 1..sites {
                let mut block = parameters[shape.block(i, j)].to_vec();
                row[j] = norm(&mut block, shape.levels()[j], gap);
            }
        });
    for (i, j) in shape.pairs() {
        norms[j * sites + i] = norms[i * sites + j];
    }
    norms
}

/// Centres a block of this width, and gives its norm without the row and the column of the `gap`.
pub(super) fn norm(block: &mut [f64], width: usize, gap: Option<usize>) -> f64 {
    let [rows, columns] = [block.len() / width, width].map(|count| vec![1.0 / count as f64; count]);
    centre_block(block, &rows, &columns);
    let squares = without(block.chunks(width), gap)
        .map(|row| without(row.iter(), gap).map(|x| x * x).sum::<f64>());
    squares.sum::<f64>().sqrt().abs()
}

fn without<T>(items: impl Iterator<Item = T>, gap: Option<usize>) -> impl Iterator<Item = T> {
    let kept = items.enumerate().filter(move |(at, _)| Some(*at) != gap);
    kept.map(|(_, item)| item)
}

fn corrected(sites: usize, mut norms: Vec<f64>) -> Vec<f64> {
    let others = (sites - 1).max(1) as f64;
    let mean = |row: &[f64]| row.iter().sum::<f64>() / others;
    let means: Vec<f64> = norms.chunks(sites).map(mean).collect();
    let overall = means.iter().sum::<f64>() / sites as f64;
    for (at, norm) in norms.iter_mut().enumerate() {
        let (i, j) = (at / sites, at % sites);
        if i != j && overall > 0.0 {
            *norm -= means[i] * means[j] / overall;
        }
    }
    norms
}
