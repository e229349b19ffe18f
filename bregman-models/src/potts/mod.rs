//! The Potts model.

mod block_map;
mod conditionals;
mod deflated;
mod density;
mod density_preconditioner;
mod footprint;
mod gauge;
mod inspection;
mod kernel;
mod preconditioner;
mod regressions;
mod scores;
mod sequence_weights;
mod shape;
mod site_objective;

use bregman_core::shared::sites::Predictors;
use bregman_core::{
    Conditionals, Discrete, Domain, FastPaths, Footprint, Layout, Model, Objective, Preconditioner,
    Preparation, Ridge, Rows, Samples, SiteLoss, Workload, check,
};

use crate::Error;
use crate::pilot::pseudolikelihood_pilot;
use crate::sampling::{self, Draws, LogNormalizer, Normalize, Sample};
use conditionals::LocalFields;
pub use regressions::{PairNorm, PairNorms, PottsRegressions, Regression};
pub use scores::CouplingScores;
pub use sequence_weights::sequence_weights;
pub(crate) use shape::{Shape, unrolled};
use site_objective::SiteObjective;

/// The Potts model of categorical rows: ln p(x) = Σ hᵢ(xᵢ) + Σ_{i<j} Jᵢⱼ(xᵢ, xⱼ).
///
/// Site i has its own number of states qᵢ. The [`parameters`](Model::parameters) are the fields
/// site by site, then a qᵢ×qⱼ block in row-major order for each pair i < j in row order.
///
/// Many parameters give the same distribution. A penalised fit returns the ones with the least
/// penalty; to compare models, put them in [one](Self::zero_sum_gauge)
/// [gauge](Self::reference_gauge). A fit that is given all zeros starts from independent sites
/// with the data's frequencies.
///
/// The model is Potts's (1952). Its use for contacts in proteins follows Ekeberg, Lövkvist, Lan,
/// Weigt and Aurell (2013).
///
/// ```
/// use bregman_models::Potts;
///
/// // Two sites of two and three states, which favour the row (1, 2).
/// let model = Potts::new(&[2, 3], &[0.0; 5], &[0.0, 0.0, 0.0, 0.0, 0.0, 3.0])?;
/// let centred = model.zero_sum_gauge();
/// assert_eq!(centred.coupling(0, 1), Some(&[0.5, 0.5, -1.0, -0.5, -0.5, 1.0][..]));
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Potts {
    shape: Shape,
    parameters: Vec<f64>,
}

impl Potts {
    /// The uniform distribution on rows in which site i has `levels[i]` states.
    ///
    /// # Errors
    /// If there are no sites, one has no states or over 256, or the couplings cannot be allocated.
    pub fn zeros(levels: &[usize]) -> Result<Self, Error> {
        let shape = Shape::new(levels)?;
        let parameters = vec![0.0; shape.parameters()];
        Ok(Self { shape, parameters })
    }

    /// The model with these fields and coupling blocks, each laid end to end.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros), or unless both are finite and of the right length.
    pub fn new(levels: &[usize], fields: &[f64], couplings: &[f64]) -> Result<Self, Error> {
        let shape = Shape::new(levels)?;
        check::length("fields", shape.features(), fields.len())?;
        let expected = shape.parameters() - shape.features();
        check::length("couplings", expected, couplings.len())?;
        check::all_finite("fields", fields)?;
        check::all_finite("couplings", couplings)?;
        let parameters = [fields, couplings].concat();
        Ok(Self { shape, parameters })
    }

    /// The number of sites L.
    pub fn sites(&self) -> usize {
        self.shape.sites()
    }

    /// The number of states of each site.
    pub fn levels(&self) -> &[usize] {
        self.shape.levels()
    }

    /// All the fields, site by site.
    pub fn fields(&self) -> &[f64] {
        &self.parameters[..self.shape.features()]
    }

    /// All the coupling blocks, for the pairs i < j in row order.
    pub fn couplings(&self) -> &[f64] {
        &self.parameters[self.shape.features()..]
    }

    /// The field of each state of a site, if there is such a site.
    pub fn field(&self, site: usize) -> Option<&[f64]> {
        (site < self.sites()).then(|| &self.parameters[self.shape.field(site)])
    }

    /// The block Jᵢⱼ, with a row for each state of i. `None` unless i < j < L.
    pub fn coupling(&self, i: usize, j: usize) -> Option<&[f64]> {
        (i < j && j < self.sites()).then(|| &self.parameters[self.shape.block(i, j)])
    }

    /// The same distribution, with every field, and every row and column of a block, summing to 0.
    ///
    /// No other gauge has smaller couplings. ln p and ln Z change by a constant.
    pub fn zero_sum_gauge(&self) -> Self {
        let uniform = |&count: &usize| vec![1.0 / count as f64; count];
        self.centred(&self.levels().iter().flat_map(uniform).collect::<Vec<_>>())
    }

    /// The same distribution, with a zero for every parameter that involves a state of `row`.
    ///
    /// Then ln p(`row`) = 0, and each field is the effect of a single change to that row.
    ///
    /// # Errors
    /// If `row` is not a row of the model's domain.
    pub fn reference_gauge(&self, row: &[u8]) -> Result<Self, Error> {
        check::length("states in the reference row", self.sites(), row.len())?;
        let row = Samples::categorical(self.levels().to_vec(), row.to_vec())?;
        Ok(self.centred(&density::frequencies(&row)))
    }

    fn centred(&self, laws: &[f64]) -> Self {
        let mut model = self.clone();
        gauge::centre(&self.shape, &mut model.parameters, laws);
        model
    }

    /// One number for each pair of sites, by which to rank contacts.
    ///
    /// The row and column of the state `gap`, if one is given, are left out of each block's norm.
    pub fn coupling_scores(&self, gap: Option<u8>) -> CouplingScores {
        CouplingScores::new(&self.shape, &self.parameters, gap.map(usize::from))
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The log-loss of each site given the earlier ones, in parameters laid out as this model's.
    pub(crate) fn ordered_regressions(&self, data: &Samples) -> Box<dyn Objective> {
        let loss = SiteLoss::Pseudolikelihood;
        Box::new(SiteObjective::new(
            &self.shape,
            data,
            loss,
            Predictors::Earlier,
        ))
    }

    fn suits(&self, data: &Samples) -> bool {
        self.domain().admits(data.domain())
    }
}

impl Model for Potts {
    fn domain(&self) -> Domain {
        Domain::Categorical(self.levels().to_vec())
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        density::evaluate(&self.shape, &self.parameters, rows, out);
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        density::add_features(&self.shape, rows, weights, gradient);
    }

    fn layout(&self) -> Layout {
        Layout::new()
            .fields(self.levels().to_vec())
            .couplings(self.levels().to_vec())
    }

    fn prepare(&mut self, data: &Samples, penalised: bool) -> Preparation {
        if !self.suits(data) {
            return Preparation::default();
        }
        inspection::prepare(&self.shape, &mut self.parameters, data, penalised)
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        self.suits(rows)
            .then(|| density_preconditioner::new(&self.shape, rows, ridge))?
    }
}

impl Discrete for Potts {
    fn site_logits(&self, rows: Rows<'_>, site: usize, out: &mut [f64]) {
        let field = &self.parameters[self.shape.field(site)];
        for (row, logits) in rows.state_rows().zip(out.chunks_mut(field.len())) {
            logits.copy_from_slice(field);
            for (other, &state) in row.iter().enumerate().filter(|(other, _)| *other != site) {
                for (a, logit) in logits.iter_mut().enumerate() {
                    *logit +=
                        self.parameters[self.shape.coupling((site, a), (other, state.into()))];
                }
            }
        }
    }
}

impl FastPaths for Potts {
    fn site_objective(&self, data: &Samples, loss: &SiteLoss) -> Option<Box<dyn Objective>> {
        self.suits(data).then(|| {
            Box::new(SiteObjective::new(
                &self.shape,
                data,
                loss.clone(),
                Predictors::Others,
            )) as _
        })
    }

    fn conditionals(&self) -> Option<Box<dyn Conditionals + '_>> {
        Some(Box::new(LocalFields::new(&self.shape, &self.parameters)))
    }

    fn pilot(&self, data: &Samples) -> Option<Box<dyn Objective>> {
        pseudolikelihood_pilot(self, data)
    }

    fn footprint_for(&self, workload: &Workload) -> Option<Footprint> {
        Some(Self::footprint(workload))
    }
}

impl Sample for Potts {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        sampling::sample(self, rows, seed)
    }
}

impl Normalize for Potts {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        sampling::log_normalizer(self, seed)
    }
}
