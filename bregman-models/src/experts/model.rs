use std::sync::{Arc, OnceLock};

use bregman_core::kernel::linalg::faer::MatRef;
use bregman_core::kernel::linalg::view;
use bregman_core::kernel::simd::dot;
use bregman_core::{Differentiable, Scaling, check, stream};
use rand_distr::{Distribution, StandardNormal};

use super::kind::Expert;
use super::whitening::Whitening;
use crate::Error;
use crate::quadratic::Gaussian;
use crate::quadratic::form::{self, Form};

/// A product of experts: ln p(x) = power·Σₖ f(bₖ·x + aₖ), plus an optional [`Gaussian`] term.
///
/// There may be more experts than columns. The methods of this type speak in the units of the
/// data. The [`parameters`](bregman_core::Model::parameters) are in the coordinates of its
/// [`Scaling`]: those of the Gaussian term, which are never penalised, and then each expert's
/// filter b followed by its bias a, if it has one.
///
/// The model is Hinton's (2002). With one expert a column it is independent component analysis, and
/// Student's experts are those of Welling, Hinton and Osindero (2003).
///
/// ```
/// use bregman_models::{Expert, Experts};
///
/// let known = Experts::new(Expert::Laplace, 2, &[1.0, 0.5, -0.5, 1.0])?;
/// assert_eq!(known.count(), 2);
/// let to_fit = Experts::random(Expert::Student, 2, 3, 0)?;
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Experts {
    pub(super) kind: Expert,
    pub(super) power: f64,
    pub(super) biased: bool,
    pub(super) term: Term,
    pub(super) scaling: Scaling,
    pub(super) parameters: Vec<f64>,
    pub(super) form: OnceLock<Form>,
    pub(super) stage: Stage,
    /// What a fit chose to whiten the standardised rows.
    pub(super) whitening: Option<Arc<Whitening>>,
}

/// How much of the start is still for a fit to choose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Stage {
    /// The scaling, and filters that whiten the data.
    Random,
    /// The rotation of those filters.
    Whitened,
    Set,
}

/// The state of the Gaussian term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Term {
    Absent,
    Fitted,
    /// Its precision is power·I, as an autoencoder's is, so only η is among the parameters.
    Isotropic,
}

impl Experts {
    /// The model with these filters, one a row, and neither biases nor a Gaussian term.
    ///
    /// There may be no filters yet, for a model that is to [grow](Self::grown).
    ///
    /// # Errors
    /// Unless there are columns, and the filters are finite and fill whole rows.
    pub fn new(kind: Expert, columns: usize, filters: &[f64]) -> Result<Self, Error> {
        check::at_least("the number of columns", columns, 1)?;
        check::allocation::<f64>("filters' products", &[columns, columns])?;
        if !filters.len().is_multiple_of(columns) {
            let cells = filters.len();
            return Err(bregman_core::Error::Ragged { cells, columns }.into());
        }
        check::all_finite("filters", filters)?;
        Ok(Self {
            kind,
            power: 1.0,
            biased: false,
            term: Term::Absent,
            scaling: Scaling::identity(columns),
            parameters: filters.to_vec(),
            form: OnceLock::new(),
            stage: Stage::Set,
            whitening: None,
        })
    }

    /// `count` random experts with biases, to start a fit from. Softplus ones get a Gaussian term.
    ///
    /// The fit standardises the columns, and turns the filters so that they whiten the data.
    /// Scores are then matched in [whitened](Differentiable::whitened) coordinates.
    ///
    /// # Errors
    /// If there are no columns or experts, or too many to allocate.
    pub fn random(kind: Expert, columns: usize, count: usize, seed: u64) -> Result<Self, Error> {
        check::at_least("the number of experts", count, 1)?;
        let mut model = Self::new(kind, columns, &[])?.with_biases(&[])?;
        if kind == Expert::Softplus {
            model = model.with_gaussian(&Gaussian::standard(columns)?)?;
        }
        let model = model.grown(count, (columns as f64).sqrt().recip(), seed)?;
        Ok(Self {
            stage: Stage::Random,
            ..model
        })
    }

    /// The start of a tied-weight autoencoder with `hidden` sigmoid units, for denoising at the
    /// level `sigma`.
    ///
    /// It is a product of softplus experts whose power and Gaussian precision are both held at
    /// 1/σ². In standardised coordinates its reconstruction z + σ²∇ln p(z) is then Bᵀσ(Bz + a) + c.
    ///
    /// # Errors
    /// As for [`random`](Self::random), or if `sigma` is not positive.
    pub fn autoencoder(
        columns: usize,
        hidden: usize,
        sigma: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        let power = check::positive("sigma", sigma)?.powi(-2);
        let mut model = Self::random(Expert::Softplus, columns, hidden, seed)?.with_power(power)?;
        model.term = Term::Isotropic;
        model.parameters.drain(columns..form::count(columns));
        Ok(model)
    }

    /// The model with `count` more experts, last in order. Each standardised entry of their
    /// filters is normal with this deviation, and their biases are 0.
    ///
    /// # Errors
    /// If the deviation is not positive, or the experts are too many to allocate.
    pub fn grown(mut self, count: usize, deviation: f64, seed: u64) -> Result<Self, Error> {
        check::positive("the deviation of new filters", deviation)?;
        check::allocation::<f64>("filters", &[count, self.width()])?;
        for index in self.count()..self.count() + count {
            let normals = StandardNormal.sample_iter(stream(seed, "expert", index as u64));
            let filter = normals.take(self.columns()).map(|x: f64| deviation * x);
            self.parameters
                .extend(filter.chain(self.biased.then_some(0.0)));
        }
        self.checked()
    }

    /// The model with these biases, one for each expert.
    ///
    /// # Errors
    /// Unless they are finite and as many as the experts.
    pub fn with_biases(self, biases: &[f64]) -> Result<Self, Error> {
        check::length("biases", self.count(), biases.len())?;
        check::all_finite("biases", biases)?;
        let (scaling, gaussian) = (self.scaling.clone(), self.gaussian());
        self.rebuilt(scaling, Some(biases), gaussian.as_ref())
    }

    /// The model with no biases to fit, as in Eq. 26. Its columns are scaled but never centred.
    ///
    /// # Errors
    /// If moving the Gaussian term's centre to 0 overflows.
    pub fn without_biases(self) -> Result<Self, Error> {
        let (scaling, gaussian) = (self.scaling.clone(), self.gaussian());
        self.rebuilt(scaling, None, gaussian.as_ref())
    }

    /// The model with this Gaussian term, moved to the model's own centre.
    ///
    /// # Errors
    /// If the term has other columns.
    pub fn with_gaussian(self, gaussian: &Gaussian) -> Result<Self, Error> {
        check::length(
            "columns in the Gaussian term",
            self.columns(),
            gaussian.columns(),
        )?;
        let (scaling, biases) = (self.scaling.clone(), self.biases());
        self.rebuilt(scaling, biases.as_deref(), Some(gaussian))
    }

    /// The same distribution, with its parameters in other coordinates.
    ///
    /// Without biases the centre stays 0.
    ///
    /// # Errors
    /// If the scaling has other columns.
    pub fn with_scaling(mut self, scaling: Scaling) -> Result<Self, Error> {
        check::length("columns' scales", self.columns(), scaling.scale().len())?;
        let (biases, gaussian) = (self.biases(), self.gaussian());
        (self.stage, self.whitening) = (Stage::Set, None);
        self.rebuilt(scaling, biases.as_deref(), gaussian.as_ref())
    }

    /// The model with every expert raised to this power, which is not fitted. An autoencoder's
    /// precision follows it.
    ///
    /// # Errors
    /// Unless it is positive, and above ¼ for Student's experts, whose tails are too heavy below.
    pub fn with_power(self, power: f64) -> Result<Self, Error> {
        check::positive("the experts' power", power)?;
        let decays = self.kind != Expert::Student || power > 0.25;
        check::value(
            "the power of Student's experts",
            power,
            "above 0.25",
            decays,
        )?;
        let form = OnceLock::new();
        Ok(Self {
            power,
            form,
            ..self
        })
    }

    /// The same filters with the other parts replaced.
    fn rebuilt(
        self,
        mut scaling: Scaling,
        biases: Option<&[f64]>,
        gaussian: Option<&Gaussian>,
    ) -> Result<Self, Error> {
        let d = self.columns();
        if biases.is_none() {
            scaling = Scaling::new(vec![0.0; d], scaling.scale().to_vec())?;
        }
        let mut parameters = Vec::new();
        if let Some(gaussian) = gaussian {
            let centre = bregman_core::Samples::real(d, scaling.centre().to_vec())?;
            let (linear, precision) = (gaussian.scores(&centre)?, gaussian.precision());
            parameters = Form { linear, precision }
                .scaled(scaling.scale().iter().copied())
                .pack();
        }
        for (k, filter) in self.filters().chunks(d).enumerate() {
            parameters.extend(filter.iter().zip(scaling.scale()).map(|(b, unit)| b * unit));
            parameters.extend(biases.map(|biases| biases[k] + dot(filter, scaling.centre())));
        }
        let (biased, form) = (biases.is_some(), OnceLock::new());
        Self {
            term: gaussian.map_or(Term::Absent, |_| Term::Fitted),
            biased,
            scaling,
            parameters,
            form,
            ..self
        }
        .checked()
    }

    fn checked(self) -> Result<Self, Error> {
        check::all_finite("standardised parameters", &self.parameters)?;
        Ok(self)
    }

    /// The function f.
    pub fn kind(&self) -> Expert {
        self.kind
    }

    /// The factor of every f: 1 unless it was set, or the model is an autoencoder.
    pub fn power(&self) -> f64 {
        self.power
    }

    /// The number of columns d.
    pub fn columns(&self) -> usize {
        self.scaling.scale().len()
    }

    /// The number of experts K.
    pub fn count(&self) -> usize {
        self.experts().len() / self.width()
    }

    /// The K×d filters, one a row.
    pub fn filters(&self) -> Vec<f64> {
        let experts = self.experts().chunks(self.width());
        experts
            .flat_map(|expert| {
                expert
                    .iter()
                    .zip(self.scaling.scale())
                    .map(|(b, unit)| b / unit)
            })
            .collect()
    }

    /// The K biases, if the model has them.
    pub fn biases(&self) -> Option<Vec<f64>> {
        let (d, filters) = (self.columns(), self.filters());
        let experts = self.experts().chunks(self.width()).zip(filters.chunks(d));
        let bias = |(expert, filter): (&[f64], _)| expert[d] - dot(filter, self.scaling.centre());
        self.biased.then(|| experts.map(bias).collect())
    }

    /// The Gaussian term, if the model has one.
    pub fn gaussian(&self) -> Option<Gaussian> {
        Some(Gaussian::standardised(self.scaling.clone(), self.form()?))
    }

    /// The parameters of one expert.
    pub(super) fn width(&self) -> usize {
        self.columns() + usize::from(self.biased)
    }

    /// Where the experts' parameters begin.
    pub(super) fn offset(&self) -> usize {
        match self.term {
            Term::Absent => 0,
            Term::Isotropic => self.columns(),
            Term::Fitted => form::count(self.columns()),
        }
    }

    pub(super) fn experts(&self) -> &[f64] {
        &self.parameters[self.offset()..]
    }

    pub(super) fn standard_filters(&self) -> MatRef<'_, f64> {
        view(self.experts(), self.width()).subcols(0, self.columns())
    }

    pub(super) fn form(&self) -> Option<&Form> {
        let d = self.columns();
        let unpack = || match self.term {
            Term::Isotropic => {
                let mut form = Form::standard(d);
                form.precision.iter_mut().for_each(|k| *k *= self.power);
                form.linear.copy_from_slice(&self.parameters[..d]);
                form
            }
            _ => Form::unpack(&self.parameters, d),
        };
        (self.term != Term::Absent).then(|| self.form.get_or_init(unpack))
    }
}
