use std::fmt;
use std::sync::Arc;

use bregman_core::{Differentiable, Domain, Layout, Model, Order, Rows, check};

use super::coefficients::Coefficients;
use super::row_features::RowFeatures;
use crate::Error;
use crate::sampling::{Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

/// Describes a row. It may leave out derivatives past the order, and all of them if there is none.
type Describe = dyn Fn(&[f64], Option<Order>, &mut RowFeatures) + Send + Sync;

/// The model ln p(x) = θ·φ(x) of real rows, for your feature function φ.
///
/// A column may be the line, a half line, an interval or a circle: see
/// [`Support`](bregman_core::Support). Score matching of such a family is a linear solve
/// (Hyvärinen, 2007).
///
/// The function also gives φ's derivatives, which score matching and sampling use, and which
/// [`laws::differentiable`](bregman_core::laws::differentiable) checks. It sees the data in their own
/// units, and whether θ gives a distribution is for you to know.
///
/// ```
/// use bregman_core::Domain;
/// use bregman_models::ContinuousFamily;
///
/// // A double well: x² and x⁴.
/// let model = ContinuousFamily::new(Domain::Real(1), 2, |x, features| {
///     let x = x[0];
///     features.push(x * x).first(0, 2.0 * x).second(0, 0, 2.0);
///     features.push(x.powi(4)).first(0, 4.0 * x.powi(3)).second(0, 0, 12.0 * x * x);
/// })?;
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "ExponentialFamily")]
pub struct ContinuousFamily {
    domain: Domain,
    describe: Arc<Describe>,
    coefficients: Coefficients,
}

impl ContinuousFamily {
    /// The model with θ = 0, where `features` pushes the `count` features of a row.
    ///
    /// Any row for which it pushes another number, or names a column that does not exist, has
    /// the log-density and score NaN, which stops a fit.
    ///
    /// # Errors
    /// If the domain is discrete, or there are no columns or features.
    pub fn new(
        domain: Domain,
        count: usize,
        features: impl Fn(&[f64], &mut RowFeatures) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let describe =
            move |row: &[f64], _: Option<Order>, out: &mut RowFeatures| features(row, out);
        Self::described(domain, count, Arc::new(describe))
    }

    pub(super) fn described(
        domain: Domain,
        count: usize,
        describe: Arc<Describe>,
    ) -> Result<Self, Error> {
        check::continuous("model", &domain)?;
        Ok(Self {
            domain,
            describe,
            coefficients: Coefficients::zeros(count)?,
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

    fn visit(
        &self,
        rows: Rows<'_>,
        order: Option<Order>,
        mut visitor: impl FnMut(usize, &RowFeatures),
    ) {
        let mut features = RowFeatures::default();
        for (index, row) in rows.real_rows().enumerate() {
            features.values.clear();
            features.firsts.clear();
            features.seconds.clear();
            (self.describe)(row, order, &mut features);
            if !features.fit(self.coefficients.all.len(), row.len()) {
                features = RowFeatures::default();
                features.push(f64::NAN).first(0, f64::NAN);
            }
            visitor(index, &features);
        }
    }
}

impl fmt::Debug for ContinuousFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContinuousFamily")
            .field("domain", &self.domain)
            .field("parameters", &self.parameters())
            .finish_non_exhaustive()
    }
}

impl Model for ContinuousFamily {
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
        self.visit(rows, None, |row, features| {
            out[row] = features
                .values
                .iter()
                .zip(&self.coefficients.all)
                .map(|(f, theta)| f * theta)
                .sum();
        });
    }

    fn layout(&self) -> Layout {
        self.coefficients.layout()
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.visit(rows, None, |row, features| {
            gradient[..self.coefficients.free]
                .iter_mut()
                .zip(&features.values)
                .for_each(|(sum, f)| *sum += weights[row] * f);
        });
    }
}

impl Differentiable for ContinuousFamily {
    fn derivatives(&self, rows: Rows<'_>, order: Order, score: &mut [f64], second: &mut [f64]) {
        let (d, width) = (rows.columns(), order.width(rows.columns()));
        score.fill(0.0);
        second.fill(0.0);
        self.visit(rows, Some(order), |row, features| {
            for &(k, i, value) in &features.firsts {
                score[row * d + i] += self.coefficients.all[k] * value;
            }
            for (k, place, value) in features.placed(order, d) {
                second[row * width + place] += self.coefficients.all[k] * value;
            }
        });
    }

    fn add_derivative_gradient(
        &self,
        rows: Rows<'_>,
        order: Order,
        score_weights: &[f64],
        second_weights: &[f64],
        gradient: &mut [f64],
    ) {
        let (d, width) = (rows.columns(), order.width(rows.columns()));
        self.visit(rows, Some(order), |row, features| {
            let free = self.coefficients.free;
            for &(k, i, value) in features.firsts.iter().filter(|entry| entry.0 < free) {
                gradient[k] += score_weights[row * d + i] * value;
            }
            for (k, place, value) in features.placed(order, d).filter(|entry| entry.0 < free) {
                gradient[k] += second_weights[row * width + place] * value;
            }
        });
    }

    fn is_linear(&self) -> bool {
        true
    }
}

impl Sample for ContinuousFamily {
    fn sample(&self, rows: usize, seed: u64) -> Result<Draws, Error> {
        Hamiltonian::new().sample(self, rows, seed)
    }
}

impl Normalize for ContinuousFamily {
    fn log_normalizer(&self, seed: u64) -> Result<LogNormalizer, Error> {
        Hamiltonian::new().log_normalizer(self, seed)
    }
}
