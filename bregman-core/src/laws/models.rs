use std::f64::consts::TAU;

use super::points;
use crate::kernel::shards;
use crate::law::Law;
use crate::math::log_sum_exp;
use crate::shared::chains::Sweeper;
use crate::shared::states;
use crate::verification::{derivative_error, gradient_error, model_gradient_error};
use crate::witness::Witness;
use crate::{
    Differentiable, Discrete, Error, Model, Order, Rows, Samples, SiteLoss, Support, check, stream,
};

const MOST_ROWS: usize = 8;
/// The relative error of finite differences that is put down to rounding.
const SLACK: f64 = 1e-6;
const PIECE: &str = "model";

/// Calls `check` with each of the first rows, as samples of its own.
fn each_row(
    data: &Samples,
    mut check: impl FnMut(&Witness<'_>, &Samples) -> Result<(), Error>,
) -> Result<(), Error> {
    (0..data.len().min(MOST_ROWS)).try_for_each(|row| {
        let row = data.rows().block(row..row + 1);
        let witness = Witness {
            piece: PIECE,
            point: &points::values(row),
        };
        let cells = points::copy(data.domain(), row);
        check(&witness, &Samples::new(data.domain().clone(), cells)?)
    })
}

fn agree(
    witness: &Witness<'_>,
    law: Law,
    what: &'static str,
    found: &[f64],
    expected: &[f64],
) -> Result<(), Error> {
    (found.iter().zip(expected)).try_for_each(|(&found, &expected)| {
        witness.near(law, what, [found, expected], 1e-9 * (1.0 + expected.abs()))
    })
}

/// ln p of one row, and then its gradient in θ.
fn evaluate(model: &dyn Model, row: Rows<'_>) -> Vec<f64> {
    let mut all = vec![0.0; 1 + model.parameters().len()];
    let (density, gradient) = all.split_at_mut(1);
    model.log_density(row, density);
    model.add_gradient(row, &[1.0], gradient);
    all
}

/// The model, with irregular parameters if all are zero, where every derivative in x would vanish.
fn generic<M: Model + Clone>(model: &M) -> M {
    let mut model = model.clone();
    if model.parameters().iter().all(|&x| x == 0.0) {
        (model.parameters_mut().iter_mut().zip(1..))
            .for_each(|(x, k)| *x = 0.5 * f64::sin(k.into()));
    }
    model
}

/// Checks a model at the first 8 rows, and at its present parameters unless they are all zero.
///
/// It checks the layout's length, the gradient in θ, the fused pass, that the model is [`periodic`],
/// and a closed normaliser if the domain has at most 2¹⁶ states.
///
/// # Errors
/// [`Error::Law`] for the first law that is broken, or another error if the sizes do not match.
pub fn model<M: Model + Clone>(model: &M, data: &Samples) -> Result<(), Error> {
    let model = &generic(model);
    let (domain, count) = (model.domain(), model.parameters().len());
    check::domain("data", &domain, data.domain())?;
    check::length("parameters in the layout", count, model.layout().len())?;
    let together = model.log_densities(data)?;
    let mut together = together.iter();
    each_row(data, |witness, row| {
        let (what, error) = ("the error of ∇θ ln p", model_gradient_error(model, row)?);
        witness.near(Law::Derivatives, what, [error, 0.0], SLACK)?;
        // A gradient is added to what is there.
        let (plain, mut fused) = (evaluate(model, row.rows()), vec![1.0; 1 + count]);
        let (density, gradient) = fused.split_at_mut(1);
        let mut weigh = |scratch: &mut [f64]| density[0] = std::mem::replace(&mut scratch[0], 2.0);
        model.backpropagate(row.rows(), &mut [f64::NAN], &mut weigh, gradient);
        fused[1..].iter_mut().for_each(|x| *x = 0.5 * (*x - 1.0));
        agree(witness, Law::FastPath, "the fused pass", &fused, &plain)?;
        let in_block = together.next().copied().unwrap_or(f64::NAN);
        agree(
            witness,
            Law::FastPath,
            "ln p in a block",
            &[in_block],
            &plain,
        )
    })?;
    periodic(model)?;
    let mut gradient = vec![0.0; count];
    if let Some(states) = states::count(&domain, 1 << 16)
        && let Some(closed) = model.closed_log_normalizer(&mut gradient)
    {
        let mut chances = shards::map(states, |numbers, out| {
            model.log_density(states::rows(&domain, numbers).rows(), out);
        });
        let (summed, mut means) = (log_sum_exp(&chances), vec![0.0; count]);
        chances.iter_mut().for_each(|x| *x = (*x - summed).exp());
        for numbers in shards::blocks(0..states) {
            let rows = states::rows(&domain, numbers.clone());
            model.add_gradient(rows.rows(), &chances[numbers], &mut means);
        }
        let witness = Witness {
            piece: PIECE,
            point: model.parameters(),
        };
        agree(&witness, Law::Normalisation, "ln Z", &[closed], &[summed])?;
        agree(&witness, Law::Derivatives, "∇θ ln Z", &gradient, &means)?;
    }
    Ok(())
}

/// Checks that ln p and its gradient in θ have the period 2π in every column that is a circle.
///
/// Estimators and samplers run it before they use a model.
///
/// # Errors
/// [`Error::Law`] if they do not.
pub fn periodic(model: &dyn Model) -> Result<(), Error> {
    let domain = model.domain();
    let supports = domain.supports();
    if !supports.contains(&Support::Circle) {
        return Ok(());
    }
    let rows = points::real_rows(&domain, 4);
    for row in 0..rows.rows().len() {
        let row = rows.rows().block(row..row + 1);
        let (here, point) = (evaluate(model, row), row.reals());
        for column in (0..supports.len()).filter(|&k| supports[k] == Support::Circle) {
            let mut turned = points::copy(&domain, row);
            turned.reals_mut()[column] -= TAU.copysign(point[column]);
            let (what, there) = (
                "ln p or ∇θ ln p after a turn",
                evaluate(model, turned.rows()),
            );
            let piece = PIECE;
            agree(
                &Witness { piece, point },
                Law::Periodicity,
                what,
                &there,
                &here,
            )?;
        }
    }
    Ok(())
}

/// Checks a discrete [`model`], and that its site logits, its Gibbs sweeps and its own
/// pseudolikelihood agree with its density.
///
/// # Errors
/// As for [`model`].
pub fn discrete<M: Discrete + Clone>(model: &M, data: &Samples) -> Result<(), Error> {
    let model = &generic(model);
    check::discrete("model", &model.domain())?;
    self::model(model, data)?;
    let (domain, sweeper) = (model.domain(), Sweeper::new(model));
    let density = |cells: &[u8]| {
        let (mut row, mut out) = (crate::RowBuffer::zeros(&domain, 1), [f64::NAN]);
        row.states_mut().copy_from_slice(cells);
        model.log_density(row.rows(), &mut out);
        out[0]
    };
    each_row(data, |witness, row| {
        let (cells, mut loss) = (row.rows().states(), 0.0);
        for (site, states) in domain.levels().into_iter().enumerate() {
            let changed = |state| [&cells[..site], &[state as u8], &cells[site + 1..]].concat();
            let plain = Vec::from_iter((0..states).map(|state| density(&changed(state))));
            let mut logits = vec![f64::NAN; states];
            model.site_logits(row.rows(), site, &mut logits);
            let own = usize::from(cells[site]);
            let shift = plain[own] - logits[own];
            logits.iter_mut().for_each(|logit| *logit += shift);
            agree(witness, Law::FastPath, "a site's logit", &logits, &plain)?;
            loss += log_sum_exp(&plain) - plain[own];
        }
        let mut chain = sweeper.chain(cells, stream(0, "laws of chains", 0));
        chain.sweep();
        let (tracked, plain) = (chain.log_density(), density(chain.row()));
        agree(
            witness,
            Law::FastPath,
            "ln p after a sweep",
            &[tracked],
            &[plain],
        )?;
        let fast = model.fast_paths();
        let Some(mut own) = fast.site_objective(row, &SiteLoss::Pseudolikelihood) else {
            return Ok(());
        };
        let error = gradient_error(&mut *own, model.parameters())?;
        let value = own.evaluate(model.parameters(), &mut model.parameters().to_vec());
        agree(
            witness,
            Law::FastPath,
            "the pseudolikelihood",
            &[value],
            &[loss],
        )?;
        let what = "the error of the pseudolikelihood's gradient";
        witness.near(Law::Derivatives, what, [error, 0.0], SLACK)
    })
}

/// Checks a [`model`] of real rows, its derivatives in x, and their gradients in θ.
///
/// # Errors
/// As for [`model`].
pub fn differentiable<M: Differentiable + Clone>(model: &M, data: &Samples) -> Result<(), Error> {
    let model = &generic(model);
    check::continuous("model", &model.domain())?;
    self::model(model, data)?;
    each_row(data, |witness, row| {
        let (what, error) = (
            "the error of the derivatives in x",
            derivative_error(model, row)?,
        );
        witness.near(Law::Derivatives, what, [error, 0.0], SLACK)?;
        let (row, d) = (row.rows(), row.columns());
        for order in [Order::First, Order::Diagonal, Order::Hessian] {
            let [mut fused, mut halves] = [(); 2].map(|()| vec![1.0; model.parameters().len()]);
            let mut scratch = vec![f64::NAN; d + order.width(d)];
            model.backpropagate_derivatives(row, order, &mut scratch, &mut |_, _| (), &mut fused);
            let (score, second) = scratch.split_at_mut(d);
            model.derivatives(row, order, score, second);
            model.add_derivative_gradient(row, order, score, second, &mut halves);
            agree(
                witness,
                Law::FastPath,
                "the fused derivatives",
                &fused,
                &halves,
            )?;
        }
        Ok(())
    })
}
