//! A Gaussian for each sample. Their log ratio has every cross term, for the price of two
//! covariances.

use bregman_core::kernel::linalg::{Eigen, matrix_power, multiply, to_vec, view, view_mut};
use bregman_core::kernel::shards::BLOCK_ROWS;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::shared::moments::Moments;
use bregman_core::{Domain, RowBuffer, Rows};
use rayon::prelude::*;

/// The parts of the log ratio, which noise affects to different degrees: that from the means,
/// that from the variances which differ beyond chance, and that from all the others.
pub(super) const TERMS: usize = 3;
pub(super) type Terms = [f64; TERMS];

/// Variances below this, in standardised units, are rounding.
const LEAST_VARIANCE: f64 = 1e-13;

/// An axis along which both Gaussians are independent of all the other axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Axis {
    /// The numerator's mean. The denominator's is minus that.
    pub mean: f64,
    /// The two variances, whose mean is 1.
    pub variances: [f64; 2],
    /// The term that its variances belong to.
    pub term: usize,
}

impl Axis {
    /// ln p/q is `slope`·y + `bend`·y² + `level`. Variances are raised to `floor`.
    pub fn coefficients(&self, floor: f64) -> [f64; 3] {
        let [above, below] = self.variances.map(|variance| variance.max(floor).recip());
        let bend = 0.5 * (below - above);
        let level = bend * self.mean.powi(2) + 0.5 * (above / below).ln();
        [self.mean * (above + below), bend, level]
    }

    /// The same as `slope`·y + `offset`, from the means, and `bend`·(y − `centre`)² + `level`.
    ///
    /// The centre is near the narrower Gaussian, which so keeps its place if one part is shrunk.
    fn parts(&self, floor: f64) -> ([f64; 2], [f64; 3]) {
        let [above, below] = self.variances.map(|variance| variance.max(floor).recip());
        let (bend, sum) = (0.5 * (below - above), above + below);
        let slope = 4.0 * self.mean * above * below / sum;
        let centre = self.mean * (above - below) / sum;
        let level = 0.5 * (above / below).ln();
        ([slope, -0.5 * slope * centre], [bend, centre, level])
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Gaussians {
    /// The midpoint of the means.
    centre: Vec<f64>,
    /// One row for each axis, which gives its coordinate y.
    directions: Vec<f64>,
    /// In rising order of the numerator's variance.
    pub axes: Vec<Axis>,
}

fn product(a: &[f64], b: &[f64], inner: usize) -> Vec<f64> {
    let (a, b) = (view(a, inner), view(b, inner));
    let mut out = vec![0.0; a.nrows() * b.nrows()];
    multiply(view_mut(&mut out, b.nrows()), a, b.transpose());
    out
}

impl Gaussians {
    /// From moments of this many independent rows. `None` if no column varies.
    pub fn new([above, below]: [Moments; 2], rows: [f64; 2]) -> Option<Self> {
        let d = above.mean.len();
        let means = || above.mean.iter().zip(&below.mean);
        let gap: Vec<f64> = means().map(|(a, b)| 0.5 * (a - b)).collect();
        let mut whole = product(&gap, &gap, 1);
        add_scaled(&mut whole, 0.5, &above.covariance);
        add_scaled(&mut whole, 0.5, &below.covariance);
        // Constant columns, and the sum of one column's indicators, have no spread to compare.
        let Eigen { values, vectors } = Eigen::new(&whole, d)?;
        let span = &vectors[d * values.partition_point(|&value| value < 1e3 * LEAST_VARIANCE)..];
        let rank = Some(span.len() / d).filter(|&rank| rank > 0)?;
        // The floor is felt only as the rows fall toward the columns in number.
        let crowding = (rank as f64 / rows[0].min(rows[1])).powi(4);
        let floor = LEAST_VARIANCE + crowding / (1.0 + crowding);
        let [own, mut pooled] = [&above, &below].map(|moments| {
            let mut covariance = product(span, &product(span, &moments.covariance, d), d);
            covariance
                .iter_mut()
                .step_by(rank + 1)
                .for_each(|v| *v += floor);
            covariance
        });
        (pooled.iter_mut().zip(&own)).for_each(|(pooled, own)| *pooled = 0.5 * (*pooled + own));
        let whitening = matrix_power(&pooled, rank, -0.5, 1e-16)?;
        let white = product(&whitening, &product(&whitening, &own, rank), rank);
        let Eigen { values, vectors } = Eigen::new(&white, rank)?;
        let span = to_vec(view(span, d).transpose());
        let directions = product(&product(&vectors, &whitening, rank), &span, rank);

        // Under equal covariances the log ratios of the variances stay about within this edge.
        let edge = 2.2 * (rank as f64 * (rows[0].recip() + rows[1].recip())).sqrt();
        let axis = |(direction, &variance): (&[f64], &f64)| {
            let variances = [variance, 2.0 - variance].map(|v| v.max(LEAST_VARIANCE));
            Axis {
                mean: dot(direction, &gap),
                variances,
                term: if (variances[0] / variances[1]).ln().abs() > edge {
                    1
                } else {
                    2
                },
            }
        };
        Some(Self {
            centre: means().map(|(a, b)| 0.5 * (a + b)).collect(),
            axes: directions.chunks(d).zip(&values).map(axis).collect(),
            directions,
        })
    }

    /// Puts as many axes at each end beyond chance as `other` has, so that their terms are alike.
    pub fn grouped_as(mut self, other: &Self) -> Self {
        let beyond = |side: usize| {
            let narrow = |axis: &&Axis| axis.term == 1 && axis.variances[side] < 1.0;
            other.axes.iter().filter(narrow).count()
        };
        let within = beyond(0)..self.axes.len().saturating_sub(beyond(1));
        for (index, axis) in self.axes.iter_mut().enumerate() {
            axis.term = 1 + usize::from(within.contains(&index));
        }
        self
    }

    /// Whether the numerator's rows are typically no further out than the denominator's own.
    pub fn is_nested(&self) -> bool {
        let square =
            |axis: &Axis| (4.0 * axis.mean.powi(2) + axis.variances[0]) / axis.variances[1];
        self.axes.iter().map(square).sum::<f64>() < self.axes.len() as f64 + 4.0
    }

    /// The coordinates y of a block of rows.
    fn coordinates(&self, cells: &[f64]) -> Vec<f64> {
        let (d, mut centred) = (self.centre.len(), cells.to_vec());
        for row in centred.chunks_mut(d) {
            row.iter_mut().zip(&self.centre).for_each(|(x, c)| *x -= c);
        }
        product(&centred, &self.directions, d)
    }

    /// The rows in the coordinates where one side's Gaussian is standard.
    pub fn standardised(&self, rows: Rows<'_>, side: usize) -> RowBuffer {
        let (rank, sign) = (self.axes.len(), [1.0, -1.0][side]);
        let units = Vec::from_iter(self.axes.iter().map(|axis| axis.variances[side].sqrt()));
        let mut out = RowBuffer::zeros(&Domain::Real(rank), rows.len());
        let blocks = rows.reals().par_chunks(BLOCK_ROWS * self.centre.len());
        blocks
            .zip(out.reals_mut().par_chunks_mut(BLOCK_ROWS * rank))
            .for_each(|(cells, out)| {
                let axes = self.axes.iter().zip(&units).cycle();
                for ((out, y), (axis, unit)) in
                    out.iter_mut().zip(self.coordinates(cells)).zip(axes)
                {
                    *out = (y - sign * axis.mean) / unit;
                }
            });
        out
    }

    /// The terms of the log ratio at each row, with variances raised to `floor`.
    pub fn terms(&self, rows: Rows<'_>, floor: f64) -> Vec<Terms> {
        let parts = Vec::from_iter(self.axes.iter().map(|axis| axis.parts(floor)));
        let mut terms = vec![[0.0; TERMS]; rows.len()];
        let blocks = rows.reals().par_chunks(BLOCK_ROWS * self.centre.len());
        blocks
            .zip(terms.par_chunks_mut(BLOCK_ROWS))
            .for_each(|(cells, terms)| {
                for (row, terms) in self.coordinates(cells).chunks(self.axes.len()).zip(terms) {
                    for ((y, axis), parts) in row.iter().zip(&self.axes).zip(&parts) {
                        let ([slope, offset], [bend, centre, level]) = parts;
                        terms[0] += slope * y + offset;
                        terms[axis.term] += bend * (y - centre).powi(2) + level;
                    }
                }
            });
        terms
    }

    /// Each term's mean under the numerator's Gaussian, less that under the denominator's. Their
    /// sum is the symmetric Kullback-Leibler divergence.
    pub fn separations(&self) -> Terms {
        let mut separations = [0.0; TERMS];
        for axis in &self.axes {
            let ([slope, _], [bend, centre, _]) = axis.parts(0.0);
            let squares = axis.variances[0] - axis.variances[1] - 4.0 * axis.mean * centre;
            separations[0] += 2.0 * slope * axis.mean;
            separations[axis.term] += bend * squares;
        }
        separations
    }

    /// The axes of Gaussians whose separations are these multiples of the present ones.
    pub fn scaled(&self, factors: Terms) -> Vec<Axis> {
        let scale = |axis: &Axis| {
            // The separation of two variances whose log ratio is 2h is 2·sinh²h.
            let half = 0.5 * (axis.variances[0] / axis.variances[1]).ln();
            let ratio = (2.0 * (factors[axis.term].sqrt() * half.sinh()).asinh()).exp();
            Axis {
                mean: factors[0].sqrt() * axis.mean,
                variances: [2.0 * ratio / (1.0 + ratio), 2.0 / (1.0 + ratio)],
                term: axis.term,
            }
        };
        self.axes.iter().map(scale).collect()
    }
}
