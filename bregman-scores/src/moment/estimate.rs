use bregman_core::{Monitor, Samples};
use bregman_tensor::SymmetricTensor;

use super::control::{Control, Controller};
use super::dense::CrossMoments;
use super::operator::MomentOperator;
use super::summation::Summation;
use crate::error::Error;
use crate::score::{GaussianScore, Plan, Score, check_order, check_rows, live_accumulators};
use crate::target::Target;

/// Estimates cross-moments of a target with a score, in parallel and in blocks of rows.
///
/// ```
/// use bregman_scores::{Control, GaussianScore, Moments, Samples, Target};
///
/// let score = GaussianScore::new(&[0.0], &[1.0])?;
/// let data = Samples::real(1, vec![-1.0, 2.0])?.with_weights(vec![3.0, 1.0])?;
/// let target = Target::real(vec![5.0, 4.0])?;
/// let moments = Moments::new(2).control(Control::None).estimate(&score, &data, &target)?;
/// assert_eq!(moments.of_order(2)[0].packed(), [3.0]); // the mean of y (x² − 1)
/// # Ok::<(), bregman_scores::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Moments {
    pub(crate) order: usize,
    pub(crate) control: Control,
    pub(crate) monitor: Monitor,
}

impl Moments {
    /// The moments of orders 1 to `order`, which is at most 4.
    pub fn new(order: usize) -> Self {
        Self {
            order,
            control: Control::Auto,
            monitor: Monitor::default(),
        }
    }

    /// What to subtract from y. By default [`Control::Auto`].
    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Tells `monitor` of each pass over the rows, including those of the operators.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The bytes that [`estimate`](Self::estimate) needs at most, beyond its arguments, under a
    /// score of this many Gaussians or experts.
    pub fn memory(&self, rows: usize, dim: usize, responses: usize, parts: usize) -> f64 {
        let size = |order| {
            SymmetricTensor::packed_len(dim.saturating_add(1), order)
                .map_or(f64::MAX, |len| len as f64)
        };
        let (order, parts) = (self.order.min(8), parts as f64);
        let sums = size(order) + parts * (3.0 * size(order.saturating_sub(2)) + parts);
        // A change of coordinates passes through two dense tensors and a packed unfolding.
        let transform = 2.0 * (dim as f64).powi(order as i32)
            + 2.0 * dim as f64 * size(order.saturating_sub(1));
        let kept = (2.0 * responses as f64 + 4.0) * size(order) * (1.0 + order as f64);
        let block = 400.0 * dim as f64 + 264.0 * Plan::paired_columns(dim, order) as f64;
        let numbers = live_accumulators(sums) * (sums + block) + transform + kept;
        self.operator_memory(rows, dim, 0, parts as usize) + 8.0 * numbers
    }

    /// The same for [`operators`](Self::operators).
    pub(crate) fn operator_memory(
        &self,
        rows: usize,
        dim: usize,
        responses: usize,
        parts: usize,
    ) -> f64 {
        let (square, parts) = ((dim as f64).powi(2), parts as f64);
        let matrices = (live_accumulators(0.0) + 6.0 + 4.0 * parts) * square;
        8.0 * (matrices + rows as f64 * (6.0 + parts + responses as f64))
    }

    /// Forms the moments. One fitted score can serve any number of targets.
    ///
    /// # Errors
    /// If the sizes disagree, the target is constant, the order is out of range, or a tensor is
    /// too large or not finite.
    pub fn estimate(
        &self,
        score: &dyn Score,
        data: &Samples,
        target: &Target,
    ) -> Result<CrossMoments, Error> {
        self.check(score, data, target)?;
        SymmetricTensor::zeros(score.dim(), self.order)?;
        CrossMoments::estimate(
            &Controller::new(data, target, self.control)?,
            &Summation {
                score,
                data,
                order: self.order,
                monitor: &self.monitor,
            },
        )
    }

    /// The moment of the highest order for each response, without forming it. The control's guard
    /// looks at it in a few directions only.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate), or if the score is not that of Gaussians.
    pub fn operators<'a>(
        &self,
        score: &dyn Score,
        data: &'a Samples,
        target: &Target,
    ) -> Result<Vec<MomentOperator<'a>>, Error> {
        self.check(score, data, target)?;
        let gaussians = GaussianScore::of(score)?.ok_or(Error::NeedsGaussian)?;
        check_rows(gaussians.dim(), data.rows())?;
        let controller = Controller::new(data, target, self.control)?;
        MomentOperator::each(
            gaussians,
            data,
            &controller,
            target.responses(),
            self.order,
            &self.monitor,
        )
    }

    fn check(&self, score: &dyn Score, data: &Samples, target: &Target) -> Result<(), Error> {
        check_order(self.order)?;
        check_rows(score.dim(), data.rows())?;
        target.check(data)
    }
}
