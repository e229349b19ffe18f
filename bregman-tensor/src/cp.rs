use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::check::{allocate, finite_matrix, positive, same, symmetric_order};
use crate::dense::{Tensor, dense_len};
use crate::error::Error;
use crate::khatri_rao::{KhatriRao, balanced_split, side_by_side};
use crate::linalg::{
    add_product, frobenius, gram, hadamard, multiply_into, normalize_columns, scale_columns,
};
use crate::matching::{Matching, cosines};

/// A sum of weighted rank-one tensors, Σ_r λ_r a_r ⊗ b_r ⊗ …, with one factor matrix for each mode.
///
/// ```
/// use bregman_tensor::{Cp, faer::mat};
///
/// let cp = Cp::new(vec![-1.0], vec![mat![[3.0], [4.0]], mat![[0.0], [2.0]]])?;
/// assert_eq!(cp.to_tensor()?.as_slice(), [0.0, -6.0, 0.0, -8.0]);
/// assert_eq!(cp.normalized().weights(), [10.0]);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Cp {
    pub(crate) weights: Vec<f64>,
    pub(crate) factors: Vec<Mat<f64>>,
    pub(crate) symmetric: bool,
}

impl Cp {
    /// Takes the weights, and for each mode a matrix with a column for each weight.
    ///
    /// # Errors
    /// If anything is empty or not finite, or a factor has the wrong number of columns.
    pub fn new(weights: Vec<f64>, factors: Vec<Mat<f64>>) -> Result<Self, Error> {
        positive("the rank", weights.len())?;
        positive("the number of factors", factors.len())?;
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(Error::NotFinite {
                index: vec![at],
                value: weights[at],
            });
        }
        for factor in &factors {
            positive("the number of rows of a factor", factor.nrows())?;
            same(
                "the number of columns of a factor",
                weights.len(),
                factor.ncols(),
            )?;
            finite_matrix(factor.as_ref())?;
        }
        Ok(Self {
            weights,
            factors,
            symmetric: false,
        })
    }

    /// Σ_r λ_r u_r ⊗ … ⊗ u_r: the same factor in each of `order` modes.
    ///
    /// # Errors
    /// As [`Cp::new`], or if `order` is above 32.
    pub fn symmetric(weights: Vec<f64>, factor: Mat<f64>, order: usize) -> Result<Self, Error> {
        symmetric_order(order)?;
        Ok(Self {
            symmetric: true,
            ..Self::new(weights, vec![factor; order])?
        })
    }

    /// The number of components.
    pub fn rank(&self) -> usize {
        self.weights.len()
    }

    /// The shape of the tensor that this stands for.
    pub fn shape(&self) -> Vec<usize> {
        self.factors.iter().map(Mat::nrows).collect()
    }

    /// Whether every mode is tied to the same factor.
    pub fn is_symmetric(&self) -> bool {
        self.symmetric
    }

    /// The weight of each component.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// One matrix for each mode, with a column for each component.
    pub fn factors(&self) -> &[Mat<f64>] {
        &self.factors
    }

    /// The same tensor with unit columns, and the heaviest component first.
    ///
    /// The first factor takes the signs: weights are not negative, and in the other factors each
    /// column's largest entry is positive. A symmetric model stays symmetric, so at an even order
    /// its weights keep their signs.
    #[must_use]
    pub fn normalized(mut self) -> Self {
        for factor in &mut self.factors {
            for (r, length) in normalize_columns(factor).into_iter().enumerate() {
                let column = factor.col_as_slice_mut(r);
                let largest = column
                    .iter()
                    .fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
                column.iter_mut().for_each(|x| *x *= largest.signum());
                self.weights[r] *= length * largest.signum();
            }
        }
        let order = self.factors.len();
        let flipped = if self.symmetric {
            order * (order % 2)
        } else {
            1
        };
        let signs: Vec<f64> = self
            .weights
            .iter()
            .map(|&w| if w < 0.0 { -1.0 } else { 1.0 })
            .collect();
        for factor in &mut self.factors[..flipped] {
            *factor = scale_columns(factor.as_ref(), &signs);
        }
        for weight in self
            .weights
            .iter_mut()
            .filter(|weight| flipped > 0 || **weight == 0.0)
        {
            *weight = weight.abs();
        }
        let mut heaviest: Vec<usize> = (0..self.rank()).collect();
        heaviest.sort_by(|&a, &b| self.weights[b].abs().total_cmp(&self.weights[a].abs()));
        self.select(&heaviest)
    }

    /// The dense tensor.
    ///
    /// # Errors
    /// If it cannot be allocated, or overflows.
    pub fn to_tensor(&self) -> Result<Tensor, Error> {
        let (shape, joined) = (self.shape(), self.weighted_side_by_side());
        let mut entries = allocate(dense_len(&shape), &shape)?;
        let split = balanced_split(&shape);
        let modes = KhatriRao::new(&joined, &shape, 0..split);
        let (left, right) = (
            modes.to_vec(),
            KhatriRao::new(&joined, &shape, split..shape.len()).to_vec(),
        );
        let (left, right) = (modes.view(&left), modes.view(&right));
        let out = MatMut::from_row_major_slice_mut(&mut entries, left.ncols(), right.ncols());
        multiply_into(out, left.transpose(), right);
        Tensor::new(&shape, entries).map_err(|_| Error::Overflow)
    }

    /// The Frobenius norm of the difference from `tensor`, without storing that difference.
    ///
    /// # Errors
    /// If the shapes differ.
    pub fn distance(&self, tensor: &Tensor) -> Result<f64, Error> {
        let (shape, joined) = (self.shape(), self.weighted_side_by_side());
        same("the tensor's order", shape.len(), tensor.order())?;
        for (&expected, &found) in shape.iter().zip(tensor.shape()) {
            same("the length of a mode", expected, found)?;
        }
        let split = balanced_split(&shape);
        let left = KhatriRao::new(&joined, &shape, 0..split);
        let right = KhatriRao::new(&joined, &shape, split..shape.len()).to_vec();
        let columns = right.len() / self.rank();
        let height = ((1 << 15) / columns).max(1);
        let blocks = tensor.as_slice().par_chunks(height * columns).enumerate();
        let parts = blocks.map(|(number, block)| {
            let mut rows = vec![0.0; block.len() / columns * self.rank()];
            left.fill(number * height, &mut rows);
            let mut part =
                MatRef::from_column_major_slice(block, columns, block.len() / columns).to_owned();
            add_product(
                part.as_mut(),
                -1.0,
                left.view(&right).transpose(),
                left.view(&rows),
            );
            frobenius(&part)
        });
        Ok(parts.collect::<Vec<_>>().into_iter().fold(0.0, f64::hypot))
    }

    /// Pairs the components of `truth` with these, by the product of their cosines over the modes.
    ///
    /// # Errors
    /// If the shapes differ, or `truth` has more components.
    pub fn matching(&self, truth: &Self) -> Result<Matching, Error> {
        same(
            "the order of the estimate",
            truth.factors.len(),
            self.factors.len(),
        )?;
        let mut congruence = Mat::full(truth.rank(), self.rank(), 1.0);
        for (ours, theirs) in self.factors.iter().zip(&truth.factors) {
            congruence = hadamard(&congruence, &cosines(ours.as_ref(), theirs.as_ref())?);
        }
        Matching::of_cosines(&congruence)
    }

    /// These components, in this order.
    pub(crate) fn select(&self, components: &[usize]) -> Self {
        let pick =
            |f: &Mat<f64>| Mat::from_fn(f.nrows(), components.len(), |i, r| f[(i, components[r])]);
        Self {
            weights: components.iter().map(|&r| self.weights[r]).collect(),
            factors: self.factors.iter().map(pick).collect(),
            symmetric: self.symmetric,
        }
    }

    /// The inner products of the unweighted components, over all modes but `skipped`.
    pub(crate) fn overlaps(&self, skipped: Option<usize>) -> Mat<f64> {
        let modes = self
            .factors
            .iter()
            .enumerate()
            .filter(|&(mode, _)| Some(mode) != skipped);
        let ones = Mat::full(self.rank(), self.rank(), 1.0);
        modes.fold(ones, |all, (_, factor)| {
            hadamard(&all, &gram(factor.as_ref()))
        })
    }

    /// The layout of [`KhatriRao`], with the weights in the first factor.
    pub(crate) fn weighted_side_by_side(&self) -> Mat<f64> {
        let mut joined = side_by_side(&self.factors);
        for i in 0..self.factors[0].nrows() {
            joined
                .col_as_slice_mut(i)
                .iter_mut()
                .zip(&self.weights)
                .for_each(|(x, w)| *x *= w);
        }
        joined
    }
}
