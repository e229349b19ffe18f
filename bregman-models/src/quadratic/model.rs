use std::sync::OnceLock;

use bregman_core::kernel::linalg::Cholesky;
use bregman_core::{Scaling, check};

use super::decay;
use super::form::Form;
use crate::Error;

/// The model ln p(x) = −½(x − c)ᵀK(x − c) + ηᵀ(x − c), as [`Gaussian`] or [`NonNegative`].
///
/// Here c is the centre of its [`Scaling`]. The methods of this type speak in the units of the
/// data. The [`parameters`](bregman_core::Model::parameters) are in standardised coordinates: the
/// fields η, the unpenalised diagonal of K, and then the couplings −Kᵢⱼ for i < j in row order.
/// As in a Boltzmann machine, a positive coupling makes two columns rise together.
#[derive(Debug, Clone)]
pub struct Quadratic<const NON_NEGATIVE: bool> {
    pub(super) scaling: Scaling,
    pub(super) parameters: Vec<f64>,
    pub(super) form: OnceLock<Form>,
    /// Whether a fit is still to choose the scaling and the start.
    pub(super) fresh: bool,
}

/// A multivariate normal model with precision K, whose zeros are the missing edges of a graph
/// (Dempster, 1972).
///
/// ```
/// use bregman_models::Gaussian;
///
/// let model = Gaussian::new(&[1.0, 2.0], &[2.0, -1.0, -1.0, 2.0])?;
/// assert!((model.partial_correlations()[1] - 0.5).abs() < 1e-15);
/// # Ok::<(), bregman_models::Error>(())
/// ```
pub type Gaussian = Quadratic<false>;

/// The Gaussian form on x ≥ 0, with c = 0: a truncated normal, whose normaliser has no closed form.
///
/// K need not be positive definite, but xᵀKx must be positive for x ≥ 0. That is decided exactly
/// up to 12 columns, and beyond them by a search from each column.
///
/// Lin, Drton and Shojaie (2016) fit its graph by score matching.
///
/// ```
/// use bregman_models::NonNegative;
///
/// let model = NonNegative::new(&[0.0, 0.0], &[2.0, 1.0, 1.0, 2.0])?;
/// assert!((model.partial_correlations()[1] + 0.5).abs() < 1e-15);
/// # Ok::<(), bregman_models::Error>(())
/// ```
pub type NonNegative = Quadratic<true>;

impl<const NON_NEGATIVE: bool> Quadratic<NON_NEGATIVE> {
    /// The model −½‖x‖², to start a fit from. The fit standardises the columns.
    ///
    /// # Errors
    /// If there are no columns, or too many to allocate their precision.
    pub fn standard(columns: usize) -> Result<Self, Error> {
        check::at_least("the number of columns", columns, 1)?;
        check::allocation::<f64>("precision", &[columns, columns])?;
        let model = Self::standardised(Scaling::identity(columns), &Form::standard(columns));
        Ok(Self {
            fresh: true,
            ..model
        })
    }

    /// The model with this scaling, and these η and row-major K in the units of the data.
    ///
    /// # Errors
    /// Unless the sizes agree, all are finite, and K is symmetric. The centre of a non-negative
    /// model must be 0.
    pub fn from_parts(scaling: Scaling, linear: &[f64], precision: &[f64]) -> Result<Self, Error> {
        let d = check::at_least("the number of columns", scaling.scale().len(), 1)?;
        check::length("linear terms", d, linear.len())?;
        check::length(
            "entries in the precision",
            d.saturating_mul(d),
            precision.len(),
        )?;
        check::all_finite("linear terms", linear)?;
        check::all_finite("precision", precision)?;
        check::entries("centre", scaling.centre(), "0", |c| {
            !NON_NEGATIVE || c == 0.0
        })?;
        check::symmetric("precision", precision, d)?;
        let form = Form {
            linear: linear.to_vec(),
            precision: precision.to_vec(),
        };
        let form = form.scaled(scaling.scale().iter().copied());
        let model = Self::standardised(scaling, &form);
        check::all_finite("standardised parameters", &model.parameters)?;
        Ok(model)
    }

    pub(crate) fn standardised(scaling: Scaling, form: &Form) -> Self {
        Self {
            scaling,
            parameters: form.pack(),
            form: OnceLock::new(),
            fresh: false,
        }
    }

    /// The number of columns d.
    pub fn columns(&self) -> usize {
        self.scaling.scale().len()
    }

    /// The linear term η, which is the score at the centre.
    pub fn linear(&self) -> Vec<f64> {
        self.in_data_units().linear
    }

    /// The symmetric d×d matrix K.
    pub fn precision(&self) -> Vec<f64> {
        self.in_data_units().precision
    }

    /// The d×d matrix −Kᵢⱼ/√(KᵢᵢKⱼⱼ), with 0 on the diagonal and wherever Kᵢᵢ is not positive.
    pub fn partial_correlations(&self) -> Vec<f64> {
        let (d, precision) = (self.columns(), &self.form().precision);
        let root = |i: usize| precision[i * (d + 1)].sqrt();
        let entry = |k: usize| 0.0 - precision[k] / root(k / d) / root(k % d);
        let shown = |k: usize| Some(entry(k)).filter(|r| k / d != k % d && r.is_finite());
        (0..d * d).map(|k| shown(k).unwrap_or(0.0)).collect()
    }

    pub(crate) fn form(&self) -> &Form {
        self.form
            .get_or_init(|| Form::unpack(&self.parameters, self.columns()))
    }

    fn in_data_units(&self) -> Form {
        let factors = self.scaling.scale().iter().map(|unit| unit.recip());
        self.form().clone().scaled(factors)
    }
}

impl Gaussian {
    /// The model with this mean and row-major precision, centred on the mean.
    ///
    /// # Errors
    /// As for [`from_parts`](Self::from_parts).
    pub fn new(mean: &[f64], precision: &[f64]) -> Result<Self, Error> {
        let scaling = Scaling::new(mean.to_vec(), vec![1.0; mean.len()])?;
        Self::from_parts(scaling, &vec![0.0; mean.len()], precision)
    }

    /// The mean c + K⁻¹η.
    ///
    /// # Errors
    /// If K is not positive definite.
    pub fn mean(&self) -> Result<Vec<f64>, Error> {
        let (_, mut mean) = self.factorised()?;
        self.scaling.restore(&mut mean);
        Ok(mean)
    }

    /// The factors of K and the mean, in standardised coordinates.
    pub(super) fn factorised(&self) -> Result<(Cholesky, Vec<f64>), Error> {
        let (d, Form { linear, precision }) = (self.columns(), self.form());
        check::all_finite("parameters", &self.parameters)?;
        let factors = Cholesky::new(precision, d).ok_or_else(|| Error::NoDistribution {
            column: decay::anywhere(precision, d).unwrap_or(0),
        })?;
        let mut mean = linear.clone();
        factors.solve(&mut mean);
        Ok((factors, mean))
    }
}

impl NonNegative {
    /// The model −½xᵀKx + ηᵀx with these η and row-major K.
    ///
    /// # Errors
    /// As for [`from_parts`](Self::from_parts).
    pub fn new(linear: &[f64], precision: &[f64]) -> Result<Self, Error> {
        Self::from_parts(Scaling::identity(linear.len()), linear, precision)
    }
}
