use std::fmt;
use std::sync::Arc;

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{Discrete, Domain, Model, Rows, check};

use crate::Error;
use crate::sampling::{self, Draws, LogNormalizer, Normalize, Sample};

type Features = dyn Fn(&[u8], &mut [f64]) + Send + Sync;

/// The model ln p(x) = θ·φ(x) of discrete rows, for your feature function φ.
///
/// It is sampled and normalised exactly where its states can be listed, and otherwise by chains.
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
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "ExponentialFamily")]
pub struct DiscreteFamily {
    domain: Domain,
    features: Arc<Features>,
    parameters: Vec<f64>,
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
        check::at_least("the number of features", count, 1)?;
        let parameters = vec![0.0; check::allocation::<f64>("parameters", &[count])?];
        Ok(Self {
            domain,
            features: Arc::new(features),
            parameters,
        })
    }

    fn visit(&self, rows: Rows<'_>, mut visitor: impl FnMut(usize, &[f64])) {
        let mut features = vec![0.0; self.parameters.len()];
        for (index, row) in rows.state_rows().enumerate() {
            features.fill(0.0);
            (self.features)(row, &mut features);
            visitor(index, &features);
        }
    }
}

impl fmt::Debug for DiscreteFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DiscreteFamily")
            .field("domain", &self.domain)
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}

impl Model for DiscreteFamily {
    fn domain(&self) -> Domain {
        self.domain.clone()
    }

    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.parameters
    }

    fn log_density(&self, rows: Rows<'_>, out: &mut [f64]) {
        self.visit(rows, |row, features| {
            out[row] = dot(&self.parameters, features)
        });
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.visit(rows, |row, features| {
            add_scaled(gradient, weights[row], features)
        });
    }
}

impl Discrete for DiscreteFamily {}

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
