//! Tests and intervals for the edges of a network that hold in samples of ordinary size.

use bregman_core::kernel::pairs;
use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::{EdgeScale, Network, Samples};

use super::edge::{EdgeTest, EdgeTests, Untested, stretch};
use super::floor::Floors;
use super::minimum::{Minimum, free_parameters};
use crate::error::NoErrors;
use crate::objectives::{Influence, Spread};
use crate::{Error, Estimator, Fit, Stop};

/// The L2 penalty under which log odds ratios are tested. Some is needed, since with rare items
/// or few rows there is often no finite estimate. It weighs about as much as half a row in a cell.
const WEAK_L2: f64 = 0.25;

/// The size of the true log odds ratios, against whose shrinkage by that penalty errors allow.
const LARGE_WEIGHT: f64 = 2.0;

/// An edge's estimate, with variances on its unbounded scale.
pub(super) struct Measured {
    pub estimate: f64,
    /// The square of the bias that the penalty may cause.
    pub pull: f64,
    pub variance: f64,
    /// The variance of `variance` from one sample to the next.
    pub noise: f64,
}

impl<M: Network + Clone> Estimator<M> {
    /// Tests each edge of a fit that this estimator made on these data, and gives its interval.
    ///
    /// Unlike [`uncertainty`](Self::uncertainty), this holds with few rows, rare items, skewed
    /// columns, few clusters and any L2 penalty:
    ///
    /// - The model is fitted again, without a penalty or for binary columns with a weak one, whose
    ///   pull is counted in the error.
    /// - In the sandwich, each row or cluster is corrected for its leverage (Bell and McCaffrey,
    ///   2002), and no variance is below the one that the model itself implies.
    /// - Tests use Student's t, with Satterthwaite's degrees of freedom.
    ///
    /// An edge with no valid error gets none, and is listed in [`EdgeTests::untested`].
    /// [`Uncertainty::memory`](crate::Uncertainty::memory) bounds the memory beyond the fit's.
    ///
    /// ```
    /// use bregman_core::Samples;
    /// use bregman_estimators::{Estimator, SiteLoss};
    /// use bregman_models::Boltzmann;
    ///
    /// let table = Samples::binary(2, vec![0, 0, 0, 1, 1, 0, 1, 1])?;
    /// let data = table.with_weights(vec![30.0, 10.0, 10.0, 30.0])?;
    /// let estimator = Estimator::new(SiteLoss::Pseudolikelihood).l2(10.0);
    /// let fit = estimator.fit(Boltzmann::zeros(2)?, &data)?;
    /// let edge = estimator.test_edges(&fit, &data)?.edges[0];
    /// let (lower, upper) = edge.interval(0.95)?;
    /// assert!(edge.weight < 1.0 && edge.p_value() < 1e-3);
    /// assert!(lower < 9f64.ln() && 9f64.ln() < upper); // the log odds ratio
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NoErrors`] for a fit that is sparse, too large or not converged, and else as for
    /// [`Samples::check_counts`] and [`fit`](Self::fit).
    pub fn test_edges(&self, fit: &Fit<M>, data: &Samples) -> Result<EdgeTests, Error> {
        self.check_for_errors(fit, data)?;
        let (model, varying) = (fit.model(), varying_columns(fit, data));
        let floors = Floors::new(model.edge_scale(), data, &varying);
        let measured = match floors.allow_a_test() {
            true => self.for_tests(data).measure_edges(model, data)?,
            false => None,
        };
        Ok(assemble(model, &varying, &floors, measured.as_deref()))
    }

    /// The estimator whose fit the tests rest on.
    pub(super) fn for_tests(&self, data: &Samples) -> Self {
        let l2 = match data.domain().has_states() {
            true => WEAK_L2,
            false => 0.0,
        };
        let tolerance = self.solver.tolerance.min(1e-5);
        let solver = self.solver.clone().tolerance(tolerance);
        self.clone().l2(l2).field_l2(0.0).solver(solver)
    }

    /// Fits from `start` and measures every edge, unless the data do not determine the fit.
    pub(super) fn measure_edges(
        &self,
        start: &M,
        data: &Samples,
    ) -> Result<Option<Vec<Measured>>, Error> {
        let fit = self.fit(start.clone(), data)?;
        match fit.report().stop {
            Stop::Cancelled => return Err(bregman_core::Error::Cancelled.into()),
            // The edges between well-behaved columns of an improper model are estimates still.
            stop if stop.is_converged() || stop == Stop::NoDistribution => {}
            _ => return Ok(None),
        }
        let (model, n) = (fit.model(), data.columns());
        let mut minimum = Minimum::new(self, &fit, data)?;
        let size = minimum.point.len();
        let variances = || {
            let spread = Spread::diagonal(size, &self.solver.monitor);
            Ok(self.gather(&fit, data, spread)?.0)
        };
        let inverse = match minimum.inverse_hessian(variances) {
            Err(Error::NoErrors(NoErrors::Singular)) => return Ok(None),
            found => found?,
        };
        let (scale, weights, layout) = (model.edge_scale(), model.edge_weights(), model.layout());
        let (mut edges, mut functions) = (Vec::new(), Vec::new());
        for (i, j) in pairs::all(n) {
            let mut gradient = model.edge_gradient(i, j);
            let mut response = vec![0.0; size];
            for &(k, slope) in &gradient {
                add_scaled(&mut response, slope, &inverse[k * size..][..size]);
            }
            // A Newton step removes what the solver's tolerance left, which matters in huge samples.
            let estimate = weights[i * n + j] - dot(&response, &minimum.gradient);
            let factor = stretch(scale, estimate);
            gradient.iter_mut().for_each(|(_, slope)| *slope *= factor);
            let penalised = layout.penalised_ranges().map(|range| &response[range]);
            let reach: f64 = penalised.map(|part| dot(part, part)).sum();
            let force = 2.0 * self.l2 / data.total_weight() * LARGE_WEIGHT;
            edges.push((estimate, reach * (factor * force).powi(2)));
            functions.push(gradient);
        }
        let is_clustered = data.design().units().any(|unit| unit.rows.len() > 1);
        let jackknife = is_clustered || data.domain().has_states();
        let influence = Influence::new(inverse, functions, jackknife);
        let spread = Spread::of_influence(size, &self.solver.monitor, influence);
        let (variances, noise) = self.gather(&fit, data, spread)?;
        let measured = |(index, (estimate, pull)): (usize, (f64, f64))| Measured {
            estimate,
            pull,
            variance: variances[index],
            noise: noise[index],
        };
        Ok(Some(edges.into_iter().enumerate().map(measured).collect()))
    }
}

/// Which columns have an edge that was fitted.
pub(super) fn varying_columns<M: Network + Clone>(fit: &Fit<M>, data: &Samples) -> Vec<bool> {
    let (model, free) = (fit.model(), free_parameters(fit, data));
    let mut varying = vec![false; data.columns()];
    for (i, j) in pairs::all(data.columns()) {
        let gradient = model.edge_gradient(i, j);
        if !gradient.is_empty() && gradient.iter().all(|&(k, _)| free[k]) {
            (varying[i], varying[j]) = (true, true);
        }
    }
    varying
}

/// Each edge's test, or why it has none. Nothing was `measured` if the fit is undetermined.
pub(super) fn assemble(
    model: &impl Network,
    varying: &[bool],
    floors: &Floors,
    measured: Option<&[Measured]>,
) -> EdgeTests {
    let (n, scale, weights) = (varying.len(), model.edge_scale(), model.edge_weights());
    let test = |index: usize, (i, j): (usize, usize)| {
        if model.edge_gradient(i, j).is_empty() {
            return Err(Untested::Unsigned);
        } else if !(varying[i] && varying[j]) {
            return Err(Untested::ConstantColumn);
        }
        let floor = floors.edges[index]?;
        let edge = &measured.ok_or(Untested::Undetermined)?[index];
        match (edge.variance + edge.noise).is_finite() {
            true => Ok((edge, floor)),
            false if scale != EdgeScale::PartialCorrelation => Err(Untested::Undetermined),
            false => Err(Untested::NoCorrelation),
        }
    };
    let (mut edges, mut untested) = (Vec::new(), Vec::new());
    for (index, (i, j)) in pairs::all(n).enumerate() {
        let mut edge = EdgeTest::new(scale, weights[i * n + j], f64::NAN, f64::NAN, f64::NAN);
        match test(index, (i, j)) {
            Ok((found, floor)) => {
                let variance = found.variance.max(floor.variance) + found.pull;
                edge.estimate = found.estimate;
                edge.standard_error = variance.sqrt() / stretch(scale, found.estimate);
                edge.freedom = (2.0 * variance * variance / found.noise).min(floor.freedom);
            }
            Err(reason) => untested.push(((i, j), reason)),
        }
        edges.push(edge);
    }
    EdgeTests { edges, untested }
}
