//! The autoregressive model of binary or categorical rows.

mod binary;
mod categorical;
mod order;

use bregman_core::{
    Discrete, Domain, FastPaths, Footprint, Layout, Model, Noise, Objective, Preparation,
    RowBuffer, Rows, Samples, Stream, Usage, Workload, check,
};

use crate::sampling::{Draws, LogNormalizer, Normalize, Sample};
use crate::{Boltzmann, Error, Potts};
use binary::Logistic;
use categorical::Softmax;

/// The autoregressive model: p(x) = Π p(xⱼ | the sites before j).
///
/// The *sites* are the columns in a chosen [`order`](Self::order), and each factor is a logistic
/// or softmax regression with the logits hⱼ(xⱼ) + Σ_{i<j} Jᵢⱼ(xᵢ, xⱼ). So p is normalised, its
/// draws are exact, and its log-likelihood is concave, at any size. That makes it a [`Noise`] too.
/// A coupling depends on the order, and is no edge of a network.
///
/// The [`parameters`](Model::parameters) are laid out as those of a [`Boltzmann`] machine on the
/// sites if the domain is binary, and else as those of a [`Potts`] model. Fit it by maximum
/// likelihood, from [`for_data`](Self::for_data).
///
/// The model is Frey's (*Graphical Models for Machine Learning and Digital Communication*, 1998).
/// The order by entropy is that of Trinquier, Uguzzoni, Pagnani, Zamponi and Weigt (*Nature
/// Communications* 12, 2021).
///
/// ```
/// use bregman_models::bregman_core::{Domain, Model, Samples};
/// use bregman_models::{Autoregressive, Sample};
///
/// // Column 1 is a fair bit. Column 0 has the log odds 0 after a zero, and ln 3 after a one.
/// let model = Autoregressive::new(&Domain::Binary(2), &[1, 0], &[0.0, 0.0], &[3f64.ln()])?;
/// let ones = Samples::binary(2, vec![1, 1])?;
/// assert!((model.log_densities(&ones)?[0].exp() - 0.5 * 0.75).abs() < 1e-12);
/// assert_eq!(model.sample(100, 0)?.r_hat, None);
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Autoregressive {
    domain: Domain,
    order: Vec<usize>,
    terms: Terms,
}

/// The pairwise model on the sites that has the same parameters, and brings the kernels.
#[derive(Debug, Clone, PartialEq)]
enum Terms {
    Binary(Boltzmann),
    Categorical(Potts),
}

/// Calls a method of the regressions that suit the model's domain.
macro_rules! regressions {
    ($model:ident.$method:ident($($argument:expr),*)) => {{
        let (order, parameters) = (&$model.order[..], $model.parameters());
        match &$model.terms {
            Terms::Binary(_) => Logistic { order, parameters }.$method($($argument),*),
            Terms::Categorical(potts) => {
                Softmax { order, shape: potts.shape(), parameters }.$method($($argument),*)
            }
        }
    }};
}

impl Autoregressive {
    /// The uniform distribution on `domain`, whose columns are drawn in this `order`.
    ///
    /// # Errors
    /// Unless the domain is discrete, `order` names each column once, and the couplings can be
    /// allocated.
    pub fn zeros(domain: &Domain, order: &[usize]) -> Result<Self, Error> {
        check::discrete("autoregressive model", domain)?;
        let levels = domain.levels();
        order::check(order, levels.len())?;
        let levels: Vec<usize> = order.iter().map(|&column| levels[column]).collect();
        Ok(Self {
            domain: domain.clone(),
            order: order.to_vec(),
            terms: match domain {
                Domain::Binary(sites) => Terms::Binary(Boltzmann::zeros(*sites)?),
                _ => Terms::Categorical(Potts::zeros(&levels)?),
            },
        })
    }

    /// The model to start a fit of `data` from: [`zeros`](Self::zeros), with the columns in order
    /// of rising entropy.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn for_data(data: &Samples) -> Result<Self, Error> {
        check::discrete("data", data.domain())?;
        Self::zeros(data.domain(), &order::by_entropy(data))
    }

    /// The model with these [`fields`](Self::fields) and [`couplings`](Self::couplings).
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros), or unless both are finite and of the right length.
    pub fn new(
        domain: &Domain,
        order: &[usize],
        fields: &[f64],
        couplings: &[f64],
    ) -> Result<Self, Error> {
        let mut model = Self::zeros(domain, order)?;
        check::length("fields", model.fields().len(), fields.len())?;
        check::length("couplings", model.couplings().len(), couplings.len())?;
        check::all_finite("fields", fields)?;
        check::all_finite("couplings", couplings)?;
        let (own_fields, own_couplings) = model.parameters_mut().split_at_mut(fields.len());
        own_fields.copy_from_slice(fields);
        own_couplings.copy_from_slice(couplings);
        Ok(model)
    }

    /// The memory that a model of these data takes.
    pub fn footprint(workload: &Workload) -> Footprint {
        let mut footprint = match workload.domain {
            Domain::Binary(_) => Boltzmann::footprint(workload),
            _ => Potts::footprint(workload),
        };
        // The rows are copied into the order of the sites.
        let copy = Usage::new(workload.bytes(), 0.0);
        footprint.likelihood_objective = footprint.site_objective.take().map(|pass| pass + copy);
        footprint.inspection += workload.bytes();
        footprint.preconditioner = None;
        footprint
    }

    /// The column of each site, from the first that is drawn to the last.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The fields, site by site: one for a binary site, and else one for each state.
    pub fn fields(&self) -> &[f64] {
        match &self.terms {
            Terms::Binary(terms) => terms.fields(),
            Terms::Categorical(terms) => terms.fields(),
        }
    }

    /// The couplings of the sites i < j in row order: one number for a binary pair, and else a
    /// block with a row for each state of i.
    pub fn couplings(&self) -> &[f64] {
        &self.parameters()[self.fields().len()..]
    }

    fn terms(&self) -> &dyn Model {
        match &self.terms {
            Terms::Binary(terms) => terms,
            Terms::Categorical(terms) => terms,
        }
    }

    fn terms_mut(&mut self) -> &mut dyn Model {
        match &mut self.terms {
            Terms::Binary(terms) => terms,
            Terms::Categorical(terms) => terms,
        }
    }

    /// The data with a column for each site, if they are of the model's domain.
    fn by_site(&self, data: &Samples) -> Option<Samples> {
        let permute = || order::permute(data, &self.order, self.terms().domain()).ok();
        self.domain.admits(data.domain()).then(permute)?
    }
}

impl Model for Autoregressive {
    fn domain(&self) -> Domain {
        self.domain.clone()
    }

    fn parameters(&self) -> &[f64] {
        self.terms().parameters()
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.terms_mut().parameters_mut()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        regressions!(self.log_density(rows, out));
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        regressions!(self.add_gradient(rows, weights, gradient));
    }

    fn layout(&self) -> Layout {
        self.terms().layout().reordered(self.order.clone())
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn closed_log_normalizer(&self, _: &mut [f64]) -> Option<f64> {
        Some(0.0)
    }

    /// Independent sites, constant columns and empty cells are what they are in a pairwise model.
    fn prepare(&mut self, data: &Samples, penalised: bool) -> Preparation {
        let Some(data) = self.by_site(data) else {
            return Preparation::default();
        };
        let mut preparation = self.terms_mut().prepare(&data, penalised);
        for warning in &mut preparation.warnings {
            order::rename(warning, &self.order);
        }
        preparation
    }
}

impl FastPaths for Autoregressive {
    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload))
    }

    fn likelihood_objective(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        let data = self.by_site(data)?;
        Some(match &self.terms {
            Terms::Binary(_) => Boltzmann::ordered_regressions(&data),
            Terms::Categorical(terms) => terms.ordered_regressions(&data),
        })
    }
}

impl Discrete for Autoregressive {}

impl Noise for Autoregressive {
    fn domain(&self) -> Domain {
        self.domain.clone()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        Model::log_density(self, rows, out);
    }

    fn draw(&self, rng: &mut Stream, rows: &mut RowBuffer) {
        regressions!(self.draw(rng, rows.states_mut()));
    }
}

impl Sample for Autoregressive {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        Ok(Draws::exact(Noise::sample(self, rows, seed)?))
    }
}

impl Normalize for Autoregressive {
    fn log_normalizer(&self, _: u64) -> Result<LogNormalizer, Error> {
        Ok(LogNormalizer::exact(0.0))
    }
}
