use std::fmt;
use std::sync::Arc;

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{
    Conditionals, Discrete, Domain, FastPaths, Layout, Model, Objective, Preconditioner, Ridge,
    Rows, Samples, SiteLoss, check,
};

use super::coefficients::Coefficients;
use super::gram::Gram;
use super::local::{Changes, Local};
use super::local_conditionals::LocalConditionals;
use super::local_objective::{LocalObjective, MOST_KEPT};
use crate::Error;
use crate::sampling::{self, Draws, LogNormalizer, Normalize, Sample};

type Whole = dyn Fn(&[u8], &mut [f64]) + Send + Sync;

#[derive(Clone)]
enum Features {
    Whole(Arc<Whole>),
    Local(Local),
}

/// The model ln p(x) = θ·φ(x) of discrete rows, for your feature function φ.
///
/// It is the law of greatest entropy that has given means of φ (Jaynes, 1957). It is sampled and
/// normalised exactly where its states can be listed, and otherwise by chains. With many features,
/// give them as [`local`](Self::local) ones.
///
/// ```
/// use bregman_core::Domain;
/// use bregman_models::DiscreteFamily;
///
/// // A field shared by all sites, and a three-way interaction.
/// let model = DiscreteFamily::new(Domain::Binary(3), 2, |x, features| {
///     features[0] = f64::from(x[0] + x[1] + x[2]);
///     features[1] = f64::from(x[0] * x[1] * x[2]);
/// })?;
///
/// // The same model, by what changes when a site turns to 1.
/// let local = DiscreteFamily::local(Domain::Binary(3), 2, |x, site, _state, changes| {
///     let others = x[(site + 1) % 3] * x[(site + 2) % 3];
///     changes.add(0, 1.0).add(1, f64::from(others));
/// })?;
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "ExponentialFamily")]
pub struct DiscreteFamily {
    domain: Domain,
    features: Features,
    coefficients: Coefficients,
}

impl DiscreteFamily {
    /// The model with θ = 0, where `features` writes the `count` features of a row over zeros.
    ///
    /// # Errors
    /// If the domain is not discrete, or there are no features.
    pub fn new(
        domain: Domain,
        count: usize,
        features: impl Fn(&[u8], &mut [f64]) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        check::discrete("model", &domain)?;
        Ok(Self {
            domain,
            features: Features::Whole(Arc::new(features)),
            coefficients: Coefficients::zeros(count)?,
        })
    }

    /// The model with θ = 0, whose `count` features are 0 at the row of zeros and change as you say.
    ///
    /// `changes(row, site, state, out)` gets a row that is 0 at `site`, and adds to `out` how much
    /// each feature rises if that site takes `state` instead. A site-wise pass or a Gibbs sweep then
    /// costs only what changes. A site-wise fit keeps up to about 270 MB of the changes, at 4 bytes
    /// for a rise of exactly 1 and 16 for any other, which estimates of memory do not count.
    ///
    /// # Errors
    /// As for [`new`](Self::new). Also if, on some random rows, a feature does not exist, or its
    /// value depends on the order in which the sites are set.
    pub fn local(
        domain: Domain,
        count: usize,
        changes: impl Fn(&[u8], usize, u8, &mut Changes) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        check::discrete("model", &domain)?;
        check::within("the number of features", count as f64, 1.0..=4e9)?;
        let coefficients = Coefficients::zeros(count)?;
        let local = Local {
            describe: Arc::new(changes),
            levels: domain.levels(),
            count,
        };
        local.check()?;
        Ok(Self {
            domain,
            features: Features::Local(local),
            coefficients,
        })
    }

    /// Makes the last feature the logarithm of a base measure: its coefficient is 1, and is no
    /// longer a parameter.
    ///
    /// # Errors
    /// If it is the only feature, or a layout that counts it has been set.
    pub fn with_base_measure(mut self) -> Result<Self, Error> {
        self.coefficients.set_base_measure()?;
        Ok(self)
    }

    /// Says what each parameter means, and so which are penalised. By default all are.
    ///
    /// # Errors
    /// Unless the layout is as long as the parameters.
    pub fn with_layout(mut self, layout: Layout) -> Result<Self, Error> {
        self.coefficients.set_layout(layout)?;
        Ok(self)
    }

    fn as_local(&self) -> Option<&Local> {
        match &self.features {
            Features::Local(local) => Some(local),
            Features::Whole(_) => None,
        }
    }
}

impl fmt::Debug for DiscreteFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DiscreteFamily")
            .field("domain", &self.domain)
            .field("parameters", &self.parameters())
            .finish_non_exhaustive()
    }
}

fn visit(whole: &Whole, count: usize, rows: Rows<'_>, mut visitor: impl FnMut(usize, &[f64])) {
    let mut features = vec![0.0; count];
    for (index, row) in rows.state_rows().enumerate() {
        features.fill(0.0);
        whole(row, &mut features);
        visitor(index, &features);
    }
}

fn visit_local(local: &Local, rows: Rows<'_>, mut visitor: impl FnMut(usize, &Changes)) {
    let mut features = local.no_changes();
    for (index, row) in rows.state_rows().enumerate() {
        local.features(row, &mut features);
        visitor(index, &features);
    }
}

impl Model for DiscreteFamily {
    fn domain(&self) -> Domain {
        self.domain.clone()
    }

    fn parameters(&self) -> &[f64] {
        self.coefficients.parameters()
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        self.coefficients.parameters_mut()
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        let all = &self.coefficients.all;
        match &self.features {
            Features::Whole(whole) => visit(&**whole, all.len(), rows, |row, features| {
                out[row] = dot(all, features);
            }),
            Features::Local(local) => visit_local(local, rows, |row, features| {
                out[row] = features.all().dot(all);
            }),
        }
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        let Coefficients { all, free, .. } = &self.coefficients;
        let gradient = &mut gradient[..*free];
        match &self.features {
            Features::Whole(whole) => visit(&**whole, all.len(), rows, |row, features| {
                add_scaled(gradient, weights[row], &features[..*free]);
            }),
            Features::Local(local) => visit_local(local, rows, |row, features| {
                features.all().add_to(gradient, weights[row]);
            }),
        }
    }

    fn layout(&self) -> Layout {
        self.coefficients.layout()
    }

    fn fast_paths(&self) -> &dyn FastPaths {
        self
    }

    fn preconditioner(&self, rows: &Samples, ridge: Ridge) -> Option<Box<dyn Preconditioner>> {
        let local = self
            .as_local()
            .filter(|_| self.domain.admits(rows.domain()))?;
        let free = self.coefficients.free;
        let mut gram = Gram::new(free + 1);
        visit_local(local, rows.rows(), |row, features| {
            let entries = features.all().entries().filter(|entry| entry.0 < free);
            gram.add(rows.weights()[row], entries.chain([(free, 1.0)]));
        });
        gram.inverse(&self.layout(), ridge)
    }
}

impl Discrete for DiscreteFamily {
    fn site_logits(&self, rows: Rows<'_>, site: usize, out: &mut [f64]) {
        let (all, states) = (&self.coefficients.all, out.len() / rows.len().max(1));
        let (mut changed, laws) = (Vec::new(), out.chunks_mut(states.max(1)));
        let mut features = vec![0.0; self.as_local().map_or(all.len(), |_| 0)];
        for (row, logits) in rows.state_rows().zip(laws) {
            row.clone_into(&mut changed);
            match &self.features {
                Features::Local(local) => {
                    local.logits(all, (&mut changed, site), &mut local.no_changes(), logits);
                }
                Features::Whole(whole) => {
                    for (state, logit) in logits.iter_mut().enumerate() {
                        changed[site] = state as u8;
                        features.fill(0.0);
                        whole(&changed, &mut features);
                        *logit = dot(all, &features);
                    }
                }
            }
        }
    }
}

impl FastPaths for DiscreteFamily {
    fn site_objective(&self, data: &Samples, loss: &SiteLoss) -> Option<Box<dyn Objective>> {
        let local = self
            .as_local()
            .filter(|_| self.domain.admits(data.domain()))?;
        let model = (local, &self.coefficients);
        Some(Box::new(LocalObjective::new(model, data, loss, MOST_KEPT)))
    }

    fn conditionals(&self) -> Option<Box<dyn Conditionals + '_>> {
        let local = self.as_local()?;
        Some(Box::new(LocalConditionals::new(
            local,
            &self.coefficients.all,
        )))
    }
}

impl Sample for DiscreteFamily {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        sampling::sample(self, rows, seed)
    }
}

impl Normalize for DiscreteFamily {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        sampling::log_normalizer(self, seed)
    }
}
