//! Choosing the number of components.

use std::ops::RangeInclusive;

use super::alternating::Problem;
use super::options::Options;
use super::{CpFit, Decomposition, Warning};
use crate::check::require;
use crate::cp::Cp;
use crate::dense::Tensor;
use crate::error::Error;
use crate::incomplete::IncompleteTensor;
use crate::linalg::{gram, product, ridge_inverse};

/// The share of the entries that is held out.
const HELD_OUT: f64 = 0.1;
const LEAST_CONSISTENCY: f64 = 80.0;
/// Nearly parallel components are never consistent, so one that leaves this share of the held-out
/// error counts all the same.
const CLEAR_GAIN: f64 = 0.7;

/// The fit of one rank, with the evidence for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RankFit {
    /// The fit to all the entries.
    pub fit: CpFit,
    /// The relative error at a random tenth of the entries, once the model is fitted without them.
    pub held_out_error: f64,
    /// Bro and Kiers' (2003) core consistency, which is 100 if the components do not interact and
    /// falls steeply past the right rank. A matrix has none, nor has a rank above a mode's length.
    pub core_consistency: Option<f64>,
}

/// The fits of a range of ranks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranks {
    /// From the lowest rank up. They end early if the entries cannot determine a rank.
    pub fits: Vec<RankFit>,
    /// The place of the highest rank that predicts better than every lower one, gains more than the
    /// next does, has no surplus or diverging component, and is either consistent or far better.
    /// If none is, it is the first.
    pub suggested: usize,
}

impl Decomposition {
    /// Fits each of the `ranks`, in place of this decomposition's own, and suggests one.
    ///
    /// ```
    /// use bregman_tensor::{Decomposition, Tensor};
    ///
    /// let entry = |at: &[usize]| 1.0 + at.iter().map(|&i| (i as f64).sin()).product::<f64>();
    /// let ranks = Decomposition::new(1).compare_ranks(&Tensor::from_fn(&[6, 7, 8], entry)?.into(), 1..=4)?;
    /// assert_eq!(ranks.fits[ranks.suggested].fit.cp.rank(), 2);
    /// # Ok::<(), bregman_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the range is empty, or as [`fit_incomplete`](Self::fit_incomplete) at its first rank.
    pub fn compare_ranks(
        &self,
        tensor: &IncompleteTensor,
        ranks: RangeInclusive<usize>,
    ) -> Result<Ranks, Error> {
        require(
            !ranks.is_empty(),
            "the last rank",
            *ranks.end() as f64,
            "at least the first",
        )?;
        let ([kept, held], mut fits) = (tensor.split(HELD_OUT, self.options.seed)?, Vec::new());
        for rank in ranks {
            let mut own = self.clone();
            own.options.rank = rank;
            let fit = match own.fit_incomplete(tensor) {
                Err(Error::Undetermined { .. }) if !fits.is_empty() => break,
                fit => fit?,
            };
            fits.push(RankFit {
                held_out_error: held.relative_error(&refitted(&fit.cp, &kept, &own.options)?)?,
                core_consistency: core_consistency(&fit.cp, tensor),
                fit,
            });
        }
        let suggested = (0..fits.len())
            .rfind(|&at| is_sound(&fits, at))
            .unwrap_or(0);
        Ok(Ranks { fits, suggested })
    }
}

fn is_sound(fits: &[RankFit], at: usize) -> bool {
    let left = |at: usize| {
        let errors = fits[..at].iter().map(|it| it.held_out_error);
        Some(fits.get(at)?.held_out_error / errors.fold(1.0, f64::min))
    };
    let is_spare = |it: &Warning| {
        matches!(
            it,
            Warning::Surplus(_) | Warning::Diverging(_) | Warning::Unsupported
        )
    };
    let consistency = fits[..=at].iter().rev().find_map(|it| it.core_consistency);
    let most = match consistency.is_none_or(|found| found >= LEAST_CONSISTENCY) {
        true => 1.0,
        false => CLEAR_GAIN,
    };
    // Structure that is no sum of components, such as scatter, lets every further rank gain alike.
    let most = left(at + 1).map_or(most, |next| next.min(most));
    left(at).is_some_and(|left| left < most) && !fits[at].fit.report.warnings.iter().any(is_spare)
}

/// The nearest fit to fewer entries.
fn refitted(cp: &Cp, tensor: &IncompleteTensor, options: &Options) -> Result<Cp, Error> {
    let options = &Options {
        tolerance: options.tolerance.max(1e-6),
        ..options.clone()
    };
    if tensor.values.norm() == 0.0 {
        return Cp::new(vec![0.0; cp.rank()], cp.factors.clone());
    }
    let problem = Problem {
        values: &tensor.values,
        mask: tensor.mask.as_ref(),
        options,
    };
    let mut found = problem.run(cp.factors(), &[])?.cp;
    found
        .weights
        .iter_mut()
        .for_each(|weight| *weight *= tensor.values.norm());
    Ok(found)
}

/// The core is the model's own, which is diagonal, plus that of the residual.
fn core_consistency(cp: &Cp, tensor: &IncompleteTensor) -> Option<f64> {
    if tensor.shape().len() < 3 || tensor.shape().iter().any(|&n| n < cp.rank()) {
        return None;
    }
    let mut core = Tensor::new(tensor.shape(), tensor.residual(cp).ok()?).ok()?;
    for (mode, factor) in cp.factors.iter().enumerate() {
        let mut inverse = product(
            factor.as_ref(),
            ridge_inverse(&gram(factor.as_ref()), 1e-14).as_ref(),
        );
        // Each mode bears an equal part of the weights.
        for (r, weight) in cp.weights.iter().enumerate() {
            let part = weight.powf((cp.factors.len() as f64).recip());
            inverse
                .col_as_slice_mut(r)
                .iter_mut()
                .for_each(|x| *x /= part);
        }
        core = core.transform(mode, inverse.as_ref()).ok()?;
    }
    Some(100.0 * (1.0 - core.norm().powi(2) / cp.rank() as f64))
}
