use std::sync::OnceLock;

use bregman_core::shared::radial::{RadialBasis, draw_centres, median_distance};
use bregman_core::{Differentiable, Model, Samples, Scaling, check, stream};

use crate::Error;
use crate::quadratic::Gaussian;
use crate::quadratic::form::{self, Form};

/// The kernel model: ln p(x) = a [`Gaussian`] term + Σₖ θₖ·exp(−‖z − zₖ‖²/(2·width²)).
///
/// Here z is x in the coordinates of the model's [`Scaling`]. The kernels shape the density near
/// the data, and the Gaussian term its tails. The [`parameters`](Model::parameters) are those of
/// the Gaussian term, which are never penalised, and then θ, which needs an L2 penalty.
///
/// It is the kernel exponential family of Sriperumbudur, Fukumizu, Gretton, Hyvärinen and Kumar
/// (2017), on a finite basis.
///
/// ```
/// use bregman_core::Samples;
/// use bregman_models::Kernels;
///
/// let data = Samples::real(1, vec![-2.1, -1.9, 1.8, 2.0, 2.2])?;
/// let to_fit = Kernels::drawn(&data, 100, 0)?;
/// assert_eq!(to_fit.count(), 5);
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Kernels {
    pub(super) scaling: Scaling,
    pub(super) basis: RadialBasis,
    pub(super) parameters: Vec<f64>,
    pub(super) form: OnceLock<Form>,
}

impl Kernels {
    /// Up to `count` kernels at distinct rows of the data, drawn by their weights, to start a fit
    /// from. The columns are standardised, and every θ is 0.
    ///
    /// The width is the median distance between centres times K^(−1/(d + 4)), the rate at which a
    /// kernel density estimate narrows.
    ///
    /// # Errors
    /// If `count` is 0, or the data are not real or cannot be standardised.
    pub fn drawn(data: &Samples, count: usize, seed: u64) -> Result<Self, Error> {
        check::at_least("the number of kernels", count, 1)?;
        let (d, scaling) = (data.columns(), Scaling::centred(data)?);
        check::allocation::<f64>("precision", &[d, d])?;
        let centres = draw_centres(data, count, &mut stream(seed, "kernel centres", 0));
        let centres = scaling.standardise(Samples::real(d, centres)?.rows());
        let count = centres.len() / d;
        let width = median_distance(&centres, d) * (count as f64).powf(-1.0 / (d + 4) as f64);
        let mut parameters = Form::standard(d).pack();
        parameters.resize(form::count(d) + count, 0.0);
        Ok(Self {
            scaling,
            basis: RadialBasis::new(d, centres, width),
            parameters,
            form: OnceLock::new(),
        })
    }

    /// The model with this Gaussian term and its scaling, row-major `centres` in the units of the
    /// data, and a coefficient θ for each.
    ///
    /// # Errors
    /// Unless the sizes agree, all is finite, and the width is as for
    /// [`with_width`](Self::with_width).
    pub fn new(
        gaussian: &Gaussian,
        centres: &[f64],
        width: f64,
        coefficients: &[f64],
    ) -> Result<Self, Error> {
        let (d, scaling) = (gaussian.columns(), gaussian.scaling());
        check::at_least("the number of kernels", coefficients.len(), 1)?;
        check::length(
            "cells in the centres",
            coefficients.len() * d,
            centres.len(),
        )?;
        check::all_finite("centres", centres)?;
        check::all_finite("kernels' coefficients", coefficients)?;
        let centres = scaling.standardise(Samples::real(d, centres.to_vec())?.rows());
        let near = |cell: f64| cell.abs() < 1e50;
        check::entries("standardised centres", &centres, "under 1e50 in size", near)?;
        let model = Self {
            scaling,
            basis: RadialBasis::new(d, centres, 1.0),
            parameters: [gaussian.parameters(), coefficients].concat(),
            form: OnceLock::new(),
        };
        model.with_width(width)
    }

    /// The model with kernels of this width, in the units of its scaling.
    ///
    /// # Errors
    /// Unless it is between 1e-50 and 1e50.
    pub fn with_width(self, width: f64) -> Result<Self, Error> {
        let usable = (1e-50..=1e50).contains(&width);
        check::value(
            "the kernels' width",
            width,
            "between 1e-50 and 1e50",
            usable,
        )?;
        let basis = RadialBasis::new(self.columns(), self.basis.centres().to_vec(), width);
        Ok(Self { basis, ..self })
    }

    /// The number of columns d.
    pub fn columns(&self) -> usize {
        self.scaling.scale().len()
    }

    /// The number of kernels K.
    pub fn count(&self) -> usize {
        self.basis.count()
    }

    /// The K×d centres, one a row, in the units of the data.
    pub fn centres(&self) -> Vec<f64> {
        let mut centres = self.basis.centres().to_vec();
        self.scaling.restore(&mut centres);
        centres
    }

    /// The kernels' width, in the units of the model's scaling.
    pub fn width(&self) -> f64 {
        self.basis.width()
    }

    /// The K coefficients θ.
    pub fn coefficients(&self) -> &[f64] {
        &self.parameters[self.offset()..]
    }

    /// The Gaussian term.
    pub fn gaussian(&self) -> Gaussian {
        Gaussian::standardised(self.scaling.clone(), self.form())
    }

    /// Where θ begins.
    pub(super) fn offset(&self) -> usize {
        form::count(self.columns())
    }

    pub(super) fn form(&self) -> &Form {
        let unpack = || Form::unpack(&self.parameters, self.columns());
        self.form.get_or_init(unpack)
    }
}
