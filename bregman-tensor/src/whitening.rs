use faer::{Mat, MatRef};

use crate::check::{positive, same};
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{eigenpairs, product, scale_columns};
use crate::symmetric::SymmetricTensor;

/// Coordinates in which the components that a matrix Σ α_r u_r u_rᵀ shares with a tensor become
/// orthogonal, so that [`PowerIteration`](crate::PowerIteration) is exact.
///
/// That holds when the α_r have one sign; [`is_definite`](Self::is_definite) tells.
///
/// ```
/// use bregman_tensor::{Cp, PowerIteration, SymmetricTensor, Whitening, faer::mat};
///
/// let u = mat![[1.0, 0.8], [0.0, 0.6]];
/// let truth = |order| Cp::symmetric(vec![2.0, 1.0], u.clone(), order);
/// let moment = |order| SymmetricTensor::from_dense(&truth(order)?.to_tensor()?);
///
/// let whitening = Whitening::new(&moment(2)?, 2)?;
/// let white = PowerIteration::new(2).deflated(&whitening.apply(&moment(3)?)?)?;
/// assert!(whitening.restore(&white)?.matching(&truth(3)?)?.worst() > 1.0 - 1e-10);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Whitening {
    forward: Mat<f64>,
    backward: Mat<f64>,
    definite: bool,
}

impl Whitening {
    /// From the `rank` eigenpairs of largest magnitude of a tensor of order 2.
    ///
    /// # Errors
    /// If `rank` is 0 or above the numerical rank, or the order is not 2.
    pub fn new(matrix: &SymmetricTensor, rank: usize) -> Result<Self, Error> {
        positive("the rank", rank)?;
        same("the order of the tensor to whiten with", 2, matrix.order())?;
        let (values, vectors) = eigenpairs(matrix.unfolded())?;
        let found = values
            .iter()
            .filter(|value| value.abs() > 1e-12 * values[0].abs())
            .count();
        if found < rank {
            return Err(Error::RankDeficient {
                needed: rank,
                found,
            });
        }
        let scaled = |power: f64| {
            let scales: Vec<f64> = values[..rank]
                .iter()
                .map(|value| value.abs().powf(power))
                .collect();
            scale_columns(vectors.subcols(0, rank), &scales)
        };
        let definite = values[..rank]
            .iter()
            .all(|value| value.signum() == values[0].signum());
        Ok(Self {
            forward: scaled(-0.5),
            backward: scaled(0.5),
            definite,
        })
    }

    /// W, with `rank` columns, for which WᵀMW is diagonal with entries ±1.
    pub fn matrix(&self) -> MatRef<'_, f64> {
        self.forward.as_ref()
    }

    /// Whether the eigenvalues used have one sign.
    pub fn is_definite(&self) -> bool {
        self.definite
    }

    /// T(W, …, W).
    ///
    /// # Errors
    /// If the tensor's dimension is not the matrix's.
    pub fn apply(&self, tensor: &SymmetricTensor) -> Result<SymmetricTensor, Error> {
        tensor.transform(self.matrix())
    }

    /// Takes a decomposition of a whitened tensor back to the original coordinates.
    ///
    /// # Errors
    /// If its modes do not have length `rank`.
    pub fn restore(&self, whitened: &Cp) -> Result<Cp, Error> {
        let mut cp = whitened.clone();
        for factor in &mut cp.factors {
            same(
                "the length of a whitened component",
                self.backward.ncols(),
                factor.nrows(),
            )?;
            *factor = product(self.backward.as_ref(), factor.as_ref());
        }
        Ok(cp.normalized())
    }
}
