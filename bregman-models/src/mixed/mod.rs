//! The pairwise model of a table whose columns are of several kinds.

mod column;
mod density;
mod factored;
mod footprint;
mod inspection;
mod network;
mod preconditioner;
mod pseudolikelihood;
mod shape;

use std::sync::{Arc, OnceLock};

use bregman_core::{Domain, Samples, Variable, check};

use crate::Error;
use column::Column;
pub use column::Term;
pub use factored::Factored;
use shape::{Form, Shape};

/// A network of binary, ordinal, nominal, count and real columns:
/// ln p(x) = Σ fᵢ(xᵢ) + Σ_{i<j} tᵢ(xᵢ)ᵀJᵢⱼtⱼ(xⱼ).
///
/// | column | statistic t | own term f | its law given the rest |
/// | --- | --- | --- | --- |
/// | binary, ordinal | the rank | free | adjacent-category logit |
/// | nominal | contrasts of the states | free | softmax |
/// | count | ln(1 + x) | in ln(1 + x), x, ln x! and whether x is 0 | over its finite range |
/// | real | the value | linear and quadratic | normal |
///
/// Statistics are standardised by the data, so that a penalty weighs on all kinds alike. The
/// model is that of Lee and Hastie (2015), with the ordinal columns of Marsman, van den Bergh and
/// Haslbeck (2025). The method `Pseudolikelihood` of `bregman-estimators` fits it.
///
/// ```
/// use bregman_core::{Network, Variable};
/// use bregman_models::{Mixed, Sample, Term};
///
/// // Three ranks, and a number whose mean rises by 0.5 with each.
/// let terms = vec![
///     Term::States { variable: Variable::Ordinal(3), fields: vec![0.0; 3], statistics: vec![-1.0, 0.0, 1.0] },
///     Term::Real { centre: 0.0, scale: 1.0, linear: 0.0, precision: 1.0 },
/// ];
/// let model = Mixed::new(terms, &[0.0, 0.5, 0.5, 0.0])?;
/// assert!((model.edge_weights()[1] - 0.5 * (2f64 / 3.0).sqrt()).abs() < 1e-12);
/// let start = Mixed::for_data(&model.sample(100, 0)?.samples)?;
/// assert_eq!(start.couplings(), [0.0; 4]);
/// # Ok::<(), bregman_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mixed {
    shape: Arc<Shape>,
    parameters: Vec<f64>,
    form: OnceLock<Form>,
}

impl Mixed {
    /// The model to start a fit from: it has no couplings, and statistics in the units of `data`.
    ///
    /// Cells that are gaps are passed over.
    ///
    /// # Errors
    /// Unless the data are mixed, and each real column's spread is a number of ordinary size.
    pub fn for_data(data: &Samples) -> Result<Self, Error> {
        let Domain::Mixed(variables) = data.domain() else {
            let expected = Domain::Mixed(vec![Variable::Real; data.columns()]);
            let (what, found) = ("data", data.domain().clone());
            return Err(bregman_core::Error::Domain {
                what,
                expected,
                found,
            }
            .into());
        };
        let column =
            |(at, &variable)| Column::standardised(variable, &inspection::margin(data, at));
        Self::of(
            variables
                .iter()
                .enumerate()
                .map(column)
                .collect::<Result<_, _>>()?,
        )
    }

    /// The model with these columns, and the symmetric matrix of their statistics' couplings.
    ///
    /// # Errors
    /// Unless all is finite and of the right size, each precision and scale is positive, and the
    /// statistics of one column have no couplings with each other.
    pub fn new(terms: Vec<Term>, couplings: &[f64]) -> Result<Self, Error> {
        let mut model = Self::of(
            terms
                .into_iter()
                .map(Column::stated)
                .collect::<Result<_, _>>()?,
        )?;
        let m = model.shape.statistics;
        check::length("couplings", m * m, couplings.len())?;
        check::all_finite("couplings", couplings)?;
        check::symmetric("couplings", couplings, m)?;
        let own = model.shape.fields;
        (model.shape).gather(&mut model.parameters[own..], |a, b| couplings[a * m + b]);
        let mut within = couplings.to_vec();
        bregman_core::kernel::simd::add_scaled(&mut within, -1.0, &model.couplings());
        check::entries("couplings within a column", &within, "0", |x| {
            x.abs() < 1e-9
        })?;
        Ok(model)
    }

    fn of(columns: Vec<Column>) -> Result<Self, Error> {
        check::at_least("the number of columns", columns.len(), 1)?;
        let shape = Shape::new(columns);
        check::allocation::<f64>("couplings", &[shape.statistics; 2])?;
        Ok(Self {
            parameters: vec![0.0; shape.len],
            shape: Arc::new(shape),
            form: OnceLock::new(),
        })
    }

    /// Each column's statistics and own term.
    pub fn terms(&self) -> Vec<Term> {
        let columns = self.shape.columns.iter().zip(&self.form().own);
        columns.map(|(column, own)| column.term(own)).collect()
    }

    /// The couplings J, as a symmetric matrix with a row for each statistic of each column in turn.
    pub fn couplings(&self) -> Vec<f64> {
        self.form().couplings.clone()
    }

    /// The model whose density is this one's to the power 1/`temperature`.
    ///
    /// # Errors
    /// Unless the temperature is positive, and leaves every parameter finite.
    pub fn tempered(&self, temperature: f64) -> Result<Self, Error> {
        check::positive("the temperature", temperature)?;
        let scaled = |values: &[f64]| Vec::from_iter(values.iter().map(|x| x / temperature));
        let columns = self.shape.columns.iter().zip(&self.form().own);
        let terms = columns.map(|(column, own)| column.term(&scaled(own)));
        Self::new(terms.collect(), &scaled(&self.form().couplings))
    }

    fn form(&self) -> &Form {
        self.form.get_or_init(|| self.shape.form(&self.parameters))
    }
}

impl PartialEq for Mixed {
    fn eq(&self, other: &Self) -> bool {
        self.terms() == other.terms() && self.form().couplings == other.form().couplings
    }
}
