use bregman_core::{Scaling, check, saved_as};

use super::model::{Stage, Term};
use super::{Expert, Experts};
use crate::Error;

saved_as!(Experts, |this| {
    kind: Expert = this.kind,
    power: f64 = this.power,
    biased: bool = this.biased,
    term: Term = this.term,
    stage: Stage = this.stage,
    scaling: Scaling = this.scaling.clone(),
    parameters: Vec<f64> = this.parameters.clone(),
} => Self::new(kind, scaling.scale().len(), &[])
    .and_then(|model| model.with_power(power))
    .and_then(|model| checked(Self { biased, term, stage, scaling, parameters, ..model })));

fn checked(model: Experts) -> Result<Experts, Error> {
    let (found, offset) = (model.parameters.len(), model.offset());
    let whole = offset + found.saturating_sub(offset).next_multiple_of(model.width());
    check::length("parameters", whole, found)?;
    check::all_finite("parameters", &model.parameters)?;
    Ok(model)
}
