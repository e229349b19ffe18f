use std::ops::ControlFlow;
use std::sync::Arc;

use faer::{Mat, MatRef};

use crate::check::{allocate, positive, require};
use crate::cp::Cp;
use crate::error::Error;
use crate::linalg::{
    add_product, column_dot, normalize_columns, product, random_directions, stream,
};
use crate::monitor::Monitor;
use crate::operator::{SymmetricOperator, check_operator, images};

/// Tensor power iteration, u ← T(I, u, …, u) / ‖·‖, with all the starts in one matrix product.
///
/// It is exact only for orthogonal components (Anandkumar, Ge, Hsu, Kakade and Telgarsky, 2014).
/// For others, whiten first ([`Whitening`](crate::Whitening)) or use
/// [`Decomposition`](crate::Decomposition).
///
/// ```
/// use bregman_tensor::{PowerIteration, SymmetricTensor};
///
/// let diagonal = SymmetricTensor::from_packed(2, 3, &[3.0, 0.0, 0.0, 2.0])?;
/// let cp = PowerIteration::new(2).deflated(&diagonal)?;
/// assert!((cp.weights()[0] - 3.0).abs() + (cp.weights()[1] - 2.0).abs() < 1e-12);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PowerIteration {
    rank: usize,
    starts: Option<usize>,
    steps: usize,
    threshold: f64,
    seed: u64,
    pub(crate) monitor: Monitor,
}

impl PowerIteration {
    /// Looks for `rank` components.
    pub fn new(rank: usize) -> Self {
        Self {
            rank,
            starts: None,
            steps: 30,
            threshold: 0.5,
            seed: 0,
            monitor: Monitor::default(),
        }
    }

    /// The number L of random starts. By default 16 for each component when deflating, and
    /// 20 × `rank` in all when clustering.
    pub fn starts(self, starts: usize) -> Self {
        Self {
            starts: Some(starts),
            ..self
        }
    }

    /// The number N of updates of each start, and again of each start chosen. By default 30.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// The |cosine| with a cluster's centre above which a candidate belongs to it. By default 0.5.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// The seed of the starts. By default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Calls `callback` at each step, with the name of the loop and the steps that it has done.
    ///
    /// It may be called from several threads at once. By returning `Break` it ends the work with
    /// [`Error::Cancelled`].
    pub fn monitor(
        mut self,
        callback: impl Fn(&'static str, usize) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.monitor = Monitor(Some(Arc::new(callback)));
        self
    }

    /// Algorithm 1 of Janzamin, Sedghi and Anandkumar (2014): iterates every start, then takes the
    /// candidate with the largest |T(u, …, u)|, iterates it further, drops its cluster, and repeats.
    ///
    /// There are fewer than `rank` components if the candidates run out.
    ///
    /// # Errors
    /// If an option is out of range, or the operator fails.
    pub fn clustered(&self, tensor: &dyn SymmetricOperator) -> Result<Cp, Error> {
        let starts = self.checked_starts(tensor, self.rank.saturating_mul(20))?;
        let mut candidates = random_directions(tensor.dim(), starts, &mut stream(self.seed, 0));
        let values = self.iterate(tensor, &mut candidates)?;
        let mut left: Vec<usize> = (0..starts).collect();
        let mut found = Deflated::new(tensor);
        while let Some(best) = strongest(&values, &left).filter(|_| found.weights.len() < self.rank)
        {
            let mut centre = candidates.subcols(best, 1).to_owned();
            let weight = self.iterate(tensor, &mut centre)?[0];
            let cosines = product(candidates.transpose(), centre.as_ref());
            left.retain(|&other| other != best && cosines[(other, 0)].abs() <= self.threshold);
            // A late candidate can drift onto a centre that is already out.
            if product(found.vectors.transpose(), centre.as_ref()).norm_max() <= self.threshold {
                found.push(weight, &centre);
            }
        }
        found.into_cp()
    }

    /// Finds the strongest component, subtracts it, and repeats `rank` times.
    ///
    /// # Errors
    /// If an option is out of range, or the operator fails.
    pub fn deflated(&self, tensor: &dyn SymmetricOperator) -> Result<Cp, Error> {
        let starts = self.checked_starts(tensor, 16)?;
        let (all, mut rest): (Vec<usize>, _) = ((0..starts).collect(), Deflated::new(tensor));
        for component in 0..self.rank {
            let mut candidates =
                random_directions(tensor.dim(), starts, &mut stream(self.seed, component));
            let values = self.iterate(&rest, &mut candidates)?;
            let mut best = candidates
                .subcols(strongest(&values, &all).unwrap_or(0), 1)
                .to_owned();
            let weight = self.iterate(&rest, &mut best)?[0];
            rest.push(weight, &best);
        }
        rest.into_cp()
    }

    fn checked_starts(
        &self,
        tensor: &dyn SymmetricOperator,
        default: usize,
    ) -> Result<usize, Error> {
        let starts = self.starts.unwrap_or(default);
        check_operator(tensor)?;
        positive("the rank", self.rank)?;
        positive("the number of starts", starts)?;
        require(
            (0.0..1.0).contains(&self.threshold),
            "the threshold",
            self.threshold,
            "in [0, 1)",
        )?;
        let columns = starts.max(self.rank);
        allocate(columns.checked_mul(tensor.dim()), &[tensor.dim(), columns])?;
        Ok(starts)
    }

    /// Updates the columns until the steps are spent or none moves, and returns each T(u, …, u).
    fn iterate(
        &self,
        tensor: &dyn SymmetricOperator,
        vectors: &mut Mat<f64>,
    ) -> Result<Vec<f64>, Error> {
        let mut step = 0;
        loop {
            self.monitor.report("power iteration", step)?;
            let mut next = images(tensor, vectors)?;
            let values: Vec<f64> = (0..next.ncols())
                .map(|j| column_dot(&next, vectors, j))
                .collect();
            normalize_columns(&mut next);
            let still = |j: usize| {
                let pairs = next.col_as_slice(j).iter().zip(vectors.col_as_slice(j));
                pairs
                    .into_iter()
                    .all(|(new, old)| (new - values[j].signum() * old).abs() < 1e-14)
            };
            if step == self.steps || (0..next.ncols()).all(still) {
                return Ok(values);
            }
            (*vectors, step) = (next, step + 1);
        }
    }
}

fn strongest(values: &[f64], among: &[usize]) -> Option<usize> {
    among
        .iter()
        .copied()
        .max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))
}

/// A tensor less the components found so far.
struct Deflated<'a> {
    tensor: &'a dyn SymmetricOperator,
    weights: Vec<f64>,
    vectors: Mat<f64>,
}

impl<'a> Deflated<'a> {
    fn new(tensor: &'a dyn SymmetricOperator) -> Self {
        Self {
            tensor,
            weights: Vec::new(),
            vectors: Mat::zeros(tensor.dim(), 0),
        }
    }

    fn push(&mut self, weight: f64, vector: &Mat<f64>) {
        self.weights.push(weight);
        self.vectors.push_col(vector.col(0));
    }

    fn into_cp(self) -> Result<Cp, Error> {
        Ok(Cp::symmetric(self.weights, self.vectors, self.tensor.order())?.normalized())
    }
}

impl SymmetricOperator for Deflated<'_> {
    fn dim(&self) -> usize {
        self.tensor.dim()
    }

    fn order(&self) -> usize {
        self.tensor.order()
    }

    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let mut images = images(self.tensor, &vectors.to_owned())?;
        let (cosines, power) = (
            product(self.vectors.transpose(), vectors),
            self.order() as i32 - 1,
        );
        let shares = Mat::from_fn(cosines.nrows(), cosines.ncols(), |r, j| {
            self.weights[r] * cosines[(r, j)].powi(power)
        });
        add_product(
            images.as_mut(),
            -1.0,
            self.vectors.as_ref(),
            shares.as_ref(),
        );
        Ok(images)
    }
}
