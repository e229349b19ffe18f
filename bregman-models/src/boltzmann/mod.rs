//! The fully visible Boltzmann machine.

mod conditionals;
mod density;
mod density_preconditioner;
mod footprint;
mod inspection;
mod listing;
mod moments;
mod network;
mod ordered_preconditioner;
mod site_hessian;
mod site_objective;
mod site_preconditioner;

use std::sync::OnceLock;

use bregman_core::kernel::bits::BitBlock;
use bregman_core::kernel::pairs;
use bregman_core::shared::sites::Predictors;
use bregman_core::shared::states;
use bregman_core::{
    Conditionals, Discrete, Domain, FastPaths, Footprint, Layout, LowPrecision, Model, Objective,
    Preconditioner, Preparation, Ridge, Rows, Samples, SiteLoss, Workload, check,
};

use crate::Error;
use crate::pilot::pseudolikelihood_pilot;
use crate::sampling::{self, Draws, LogNormalizer, Normalize, Sample};
use conditionals::LocalFields;
use density::QuadraticForm;
use site_objective::SiteObjective;

/// The Ising model, or fully visible Boltzmann machine: ln p(x) = Σ hᵢxᵢ + Σ_{i<j} Jᵢⱼxᵢxⱼ.
///
/// States are 0 and 1, so a coupling J is a conditional log odds ratio. The
/// [`parameters`](Model::parameters) are the fields, then the couplings for i < j in row order.
/// [`from_spins`](Self::from_spins) and the `spin_` methods use the states ±1 of Eq. 24 instead.
///
/// A fit that is given all zeros starts from independent sites with the data's means.
///
/// The model is Ising's (1925), and was made a learning machine by Ackley, Hinton and Sejnowski
/// (1985).
///
/// ```
/// use bregman_models::Boltzmann;
///
/// let model = Boltzmann::new(&[-1.0, -1.0], &[0.0, 2.0, 2.0, 0.0])?;
/// assert_eq!((model.spin_biases()[0], model.spin_couplings()[1]), (0.0, 0.5));
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Boltzmann {
    sites: usize,
    parameters: Vec<f64>,
    form: OnceLock<QuadraticForm<f64>>,
    rough_form: OnceLock<QuadraticForm<f32>>,
}

impl Boltzmann {
    /// The uniform distribution on `sites` bits.
    ///
    /// # Errors
    /// If there are no sites, or too many to allocate their couplings.
    pub fn zeros(sites: usize) -> Result<Self, Error> {
        check::at_least("the number of sites", sites, 1)?;
        check::allocation::<f64>("couplings", &[sites, sites])?;
        Ok(Self {
            sites,
            parameters: vec![0.0; sites + pairs::count(sites)],
            form: OnceLock::new(),
            rough_form: OnceLock::new(),
        })
    }

    /// The model with these n fields and n×n couplings.
    ///
    /// # Errors
    /// Unless all are finite, and the couplings are symmetric with a zero diagonal.
    pub fn new(fields: &[f64], couplings: &[f64]) -> Result<Self, Error> {
        let n = fields.len();
        check::length("couplings", n.saturating_mul(n), couplings.len())?;
        check::all_finite("fields", fields)?;
        check::all_finite("couplings", couplings)?;
        let mut model = Self::zeros(n)?;
        let diagonal: Vec<f64> = couplings.iter().copied().step_by(n + 1).collect();
        check::entries("couplings' diagonal", &diagonal, "0", |entry| entry == 0.0)?;
        check::symmetric("couplings", couplings, n)?;
        model.parameters[..n].copy_from_slice(fields);
        pairs::fill(n, &mut model.parameters[n..], |i, j| couplings[i * n + j]);
        Ok(model)
    }

    /// The model ½sᵀMs + bᵀs on the spins s = 2x − 1, from its n biases b and n×n couplings M.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn from_spins(biases: &[f64], couplings: &[f64]) -> Result<Self, Error> {
        let mut model = Self::new(biases, couplings)?;
        let (fields, pairs) = model.parameters.split_at_mut(model.sites);
        for (field, row) in fields.iter_mut().zip(couplings.chunks(model.sites)) {
            *field = 2.0 * (*field - row.iter().sum::<f64>());
        }
        pairs.iter_mut().for_each(|coupling| *coupling *= 4.0);
        check::all_finite("parameters", &model.parameters)?;
        Ok(model)
    }

    /// The number of sites n.
    pub fn sites(&self) -> usize {
        self.sites
    }

    /// The fields h.
    pub fn fields(&self) -> &[f64] {
        &self.parameters[..self.sites]
    }

    /// The couplings J, as a symmetric n×n matrix with a zero diagonal.
    pub fn couplings(&self) -> Vec<f64> {
        pairs::to_matrix(self.sites, &self.parameters[self.sites..])
    }

    /// The biases b of the same distribution on spins.
    pub fn spin_biases(&self) -> Vec<f64> {
        let couplings = self.couplings();
        let sites = self.fields().iter().zip(couplings.chunks(self.sites));
        sites
            .map(|(field, row)| field / 2.0 + row.iter().sum::<f64>() / 4.0)
            .collect()
    }

    /// The n×n couplings M = J/4 of the same distribution on spins.
    pub fn spin_couplings(&self) -> Vec<f64> {
        self.couplings()
            .iter()
            .map(|coupling| coupling / 4.0)
            .collect()
    }

    /// What the spin form adds to ln p at every state, and so to ln Z.
    pub fn spin_offset(&self) -> f64 {
        let (fields, couplings) = self.parameters.split_at(self.sites);
        -fields.iter().sum::<f64>() / 2.0 - couplings.iter().sum::<f64>() / 4.0
    }

    /// The log-loss of each site given the earlier ones, in parameters laid out as this model's.
    pub(crate) fn ordered_regressions(data: &Samples) -> Box<dyn Objective> {
        let loss = SiteLoss::Pseudolikelihood;
        Box::new(SiteObjective::new(data, loss, Predictors::Earlier))
    }

    fn form(&self) -> &QuadraticForm<f64> {
        self.form
            .get_or_init(|| QuadraticForm::new(self.sites, &self.parameters))
    }

    fn pack(&self, rows: Rows<'_>) -> BitBlock {
        BitBlock::new(self.sites, rows.state_rows())
    }
}

impl PartialEq for Boltzmann {
    fn eq(&self, other: &Self) -> bool {
        self.parameters == other.parameters
    }
}

impl Model for Boltzmann {
    fn domain(&self) -> Domain {
        Domain::Binary(self.sites)
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.form.take();
        self.rough_form.take();
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.form().evaluate(&self.pack(rows), out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        density::add_products::<f64>(self.sites, &self.pack(rows), weights, gradient);
    }

    fn layout(&self) -> Layout {
        Layout::new()
            .fields(vec![1; self.sites])
            .couplings(vec![1; self.sites])
    }

    fn backpropagate(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        (self.form()).backpropagate(&self.pack(rows), scratch, loss, gradient);
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn prepare(&mut self, data: &Samples, penalised: bool) -> Preparation {
        if !self.domain().admits(data.domain()) {
            return Preparation::default();
        }
        inspection::prepare(self.parameters_mut(), data, penalised)
    }

    fn closed_log_normalizer(&self, gradient: &mut [f64]) -> Option<f64> {
        states::count(&self.domain(), states::MOST_LISTED)?;
        Some(listing::log_normalizer(
            self.sites,
            &self.parameters,
            gradient,
        ))
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.domain()
            .admits(rows.domain())
            .then(|| density_preconditioner::new(rows, ridge))?
    }
}

impl Discrete for Boltzmann {
    fn site_logits(&self, rows: Rows<'_>, site: usize, out: &mut [f64]) {
        let (fields, couplings) = self.parameters.split_at(self.sites);
        let slopes: Vec<f64> = (0..self.sites)
            .map(|other| pairs::get(self.sites, couplings, site, other))
            .collect();
        for (row, logits) in rows.state_rows().zip(out.chunks_mut(2)) {
            let terms = row
                .iter()
                .zip(&slopes)
                .map(|(&state, slope)| f64::from(state) * slope);
            logits.copy_from_slice(&[0.0, fields[site] + terms.sum::<f64>()]);
        }
    }
}

impl FastPaths for Boltzmann {
    fn site_objective(&self, data: &Samples, loss: &SiteLoss) -> Option<Box<dyn Objective>> {
        let suits = self.domain().admits(data.domain());
        suits.then(|| Box::new(SiteObjective::new(data, loss.clone(), Predictors::Others)) as _)
    }

    fn conditionals(&self) -> Option<Box<dyn Conditionals + '_>> {
        Some(Box::new(LocalFields::new(self.sites, &self.parameters)))
    }

    fn pilot(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        pseudolikelihood_pilot(self, data)
    }

    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload))
    }

    fn low_precision(&self) -> Option<&dyn LowPrecision> {
        // Narrow rows take one vector in either precision, and would gain nothing.
        (self.sites > 32).then_some(self)
    }
}

impl LowPrecision for Boltzmann {
    fn relative_error(&self) -> f64 {
        1e-6
    }

    fn backpropagate_roughly(
        &self,
        rows: Rows<'_>,
        scratch: &mut [f64],
        loss: &mut dyn FnMut(&mut [f64]),
        gradient: &mut [f64],
    ) {
        self.rough_form
            .get_or_init(|| QuadraticForm::new(self.sites, &self.parameters))
            .backpropagate(&self.pack(rows), scratch, loss, gradient);
    }
}

impl Sample for Boltzmann {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        sampling::sample(self, rows, seed)
    }
}

impl Normalize for Boltzmann {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        sampling::log_normalizer(self, seed)
    }
}
