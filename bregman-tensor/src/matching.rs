use faer::{Mat, MatRef};

use crate::check::{finite_matrix, positive, require, same};
use crate::error::Error;
use crate::linalg::{normalize_columns, product, scale_columns};

/// The best one-to-one pairing of true components with estimated ones, up to sign, scale and order.
///
/// ```
/// use bregman_tensor::{Matching, faer::mat};
///
/// let truth = mat![[1.0, 0.0], [0.0, 1.0]];
/// let estimate = mat![[0.0, 5.0], [-2.0, 0.0]];
/// let matching = Matching::of_columns(estimate.as_ref(), truth.as_ref())?;
/// assert_eq!((matching.partners(), matching.worst()), (&[1, 0][..], 1.0));
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matching {
    partners: Vec<usize>,
    cosines: Vec<f64>,
}

impl Matching {
    /// Pairs each column of `truth` with its own column of `estimate`, for the largest total |cosine|.
    ///
    /// # Errors
    /// If the columns differ in length, are not finite, or are fewer in `estimate`.
    pub fn of_columns(estimate: MatRef<'_, f64>, truth: MatRef<'_, f64>) -> Result<Self, Error> {
        Self::of_cosines(&cosines(estimate, truth)?)
    }

    /// For each true component, the estimated one paired with it.
    pub fn partners(&self) -> &[usize] {
        &self.partners
    }

    /// For each true component, its |cosine| with its partner.
    pub fn cosines(&self) -> &[f64] {
        &self.cosines
    }

    /// The smallest of the [`cosines`](Self::cosines).
    pub fn worst(&self) -> f64 {
        self.cosines.iter().copied().fold(1.0, f64::min)
    }

    /// The Hungarian method, by shortest augmenting paths. Rows are true components.
    pub(crate) fn of_cosines(cosines: &Mat<f64>) -> Result<Self, Error> {
        let (rows, columns) = cosines.shape();
        let enough = "at least the number of true ones";
        require(
            columns >= rows,
            "the number of estimated components",
            columns as f64,
            enough,
        )?;
        let (mut row_price, mut price) = (vec![0.0; rows], vec![0.0; columns + 1]);
        // The extra column is the root of each search.
        let mut owner = vec![None; columns + 1];
        for row in 0..rows {
            owner[columns] = Some(row);
            let (mut slack, mut from) = (vec![f64::INFINITY; columns], vec![columns; columns]);
            let (mut reached, mut at) = (vec![false; columns + 1], columns);
            while let Some(i) = owner[at] {
                reached[at] = true;
                let (mut least, mut next) = (f64::INFINITY, 0);
                for j in (0..columns).filter(|&j| !reached[j]) {
                    let cost = -cosines[(i, j)].abs() - row_price[i] - price[j];
                    if cost < slack[j] {
                        (slack[j], from[j]) = (cost, at);
                    }
                    if slack[j] < least {
                        (least, next) = (slack[j], j);
                    }
                }
                for j in 0..=columns {
                    match owner[j] {
                        Some(i) if reached[j] => {
                            row_price[i] += least;
                            price[j] -= least;
                        }
                        _ => slack[j] -= least,
                    }
                }
                at = next;
            }
            while at != columns {
                owner[at] = owner[from[at]];
                at = from[at];
            }
        }
        let mut partners = vec![0; rows];
        for (j, owner) in owner[..columns].iter().enumerate() {
            owner.iter().for_each(|&i| partners[i] = j);
        }
        let paired = partners
            .iter()
            .enumerate()
            .map(|(i, &j)| cosines[(i, j)].abs().min(1.0));
        Ok(Self {
            cosines: paired.collect(),
            partners,
        })
    }
}

/// The cosine of each true column (a row of the result) with each estimated one; 0 for a zero column.
pub(crate) fn cosines(
    estimate: MatRef<'_, f64>,
    truth: MatRef<'_, f64>,
) -> Result<Mat<f64>, Error> {
    positive("the length of a component", truth.nrows())?;
    same(
        "the length of an estimated component",
        truth.nrows(),
        estimate.nrows(),
    )?;
    let unit = |matrix: MatRef<'_, f64>| {
        finite_matrix(matrix)?;
        let mut matrix = matrix.to_owned();
        let present: Vec<f64> = normalize_columns(&mut matrix)
            .iter()
            .map(|&n| f64::from(n > 0.0))
            .collect();
        Ok(scale_columns(matrix.as_ref(), &present))
    };
    Ok(product(unit(truth)?.transpose(), unit(estimate)?.as_ref()))
}
