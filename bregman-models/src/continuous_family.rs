use std::fmt;
use std::sync::Arc;

use bregman_core::{Differentiable, Domain, Model, Order, Rows, check};

use crate::Error;
use crate::sampling::{Draws, Hamiltonian, LogNormalizer, Normalize, Sample};

type Describe = dyn Fn(&[f64], &mut RowFeatures) + Send + Sync;

/// The model ln p(x) = θ·φ(x) of real or non-negative rows, for your feature function φ.
///
/// The function also gives φ's derivatives, which score matching and sampling use, and which
/// [`derivative_error`](bregman_core::derivative_error) checks. It sees the data in their own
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
    parameters: Vec<f64>,
}

/// The features of one row, and those of their derivatives that are not zero.
#[derive(Debug, Default)]
pub struct RowFeatures {
    values: Vec<f64>,
    /// The feature, the column and the derivative.
    firsts: Vec<(usize, usize, f64)>,
    /// The feature, the two columns and the derivative.
    seconds: Vec<(usize, usize, usize, f64)>,
}

impl RowFeatures {
    /// Appends the next feature.
    pub fn push(&mut self, value: f64) -> &mut Self {
        self.values.push(value);
        self
    }

    /// Gives the last feature's derivative in a column.
    pub fn first(&mut self, column: usize, derivative: f64) -> &mut Self {
        self.firsts
            .push((self.values.len().wrapping_sub(1), column, derivative));
        self
    }

    /// Gives the last feature's second derivative in two columns, in one order only.
    pub fn second(&mut self, i: usize, j: usize, derivative: f64) -> &mut Self {
        self.seconds
            .push((self.values.len().wrapping_sub(1), i, j, derivative));
        self
    }

    fn fit(&self, count: usize, d: usize) -> bool {
        self.values.len() == count
            && self.firsts.iter().all(|&(k, i, _)| k < count && i < d)
            && self
                .seconds
                .iter()
                .all(|&(k, i, j, _)| k < count && i.max(j) < d)
    }

    /// The feature, the place among a row's second derivatives, and the derivative.
    fn placed(&self, order: Order, d: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        self.seconds.iter().flat_map(move |&(k, i, j, value)| {
            let places = match order {
                Order::First => [None, None],
                Order::Diagonal => [(i == j).then_some(i), None],
                Order::Hessian => [Some(i * d + j), (i != j).then_some(j * d + i)],
            };
            places
                .into_iter()
                .flatten()
                .map(move |place| (k, place, value))
        })
    }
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
        let columns = check::at_least("the number of columns", domain.columns(), 1)?;
        check::domain("model", &Domain::Real(columns), &domain)?;
        check::at_least("the number of features", count, 1)?;
        let parameters = vec![0.0; check::allocation::<f64>("parameters", &[count])?];
        Ok(Self {
            domain,
            describe: Arc::new(features),
            parameters,
        })
    }

    fn visit(&self, rows: Rows<'_>, mut visitor: impl FnMut(usize, &RowFeatures)) {
        let mut features = RowFeatures::default();
        for (index, row) in rows.real_rows().enumerate() {
            features.values.clear();
            features.firsts.clear();
            features.seconds.clear();
            (self.describe)(row, &mut features);
            if !features.fit(self.parameters.len(), row.len()) {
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
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}

impl Model for ContinuousFamily {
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
            out[row] = features
                .values
                .iter()
                .zip(&self.parameters)
                .map(|(f, theta)| f * theta)
                .sum();
        });
    }

    fn add_gradient(&self, rows: Rows<'_>, weights: &[f64], gradient: &mut [f64]) {
        self.visit(rows, |row, features| {
            gradient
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
        self.visit(rows, |row, features| {
            for &(k, i, value) in &features.firsts {
                score[row * d + i] += self.parameters[k] * value;
            }
            for (k, place, value) in features.placed(order, d) {
                second[row * width + place] += self.parameters[k] * value;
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
        self.visit(rows, |row, features| {
            for &(k, i, value) in &features.firsts {
                gradient[k] += score_weights[row * d + i] * value;
            }
            for (k, place, value) in features.placed(order, d) {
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
