//! Proptest strategies for the points at which a law is checked. They need the `proptest` feature.
//!
//! The example `own_generator` uses them.

use std::ops::Range;

use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::*;

use super::points::moderate;
use crate::{Domain, Model, Samples};

/// Three numbers of ordinary size inside a generator's domain, for [`generator_at`](super::generator_at).
pub fn points(domain: Range<f64>) -> impl Strategy<Value = [f64; 3]> {
    uniform3(moderate(&domain))
}

/// Three such vectors, for [`vector_generator_at`](super::vector_generator_at).
pub fn vectors(domain: Range<f64>, columns: usize) -> impl Strategy<Value = [Vec<f64>; 3]> {
    uniform3(vec(moderate(&domain), columns))
}

/// This many rows of a domain, with reals of ordinary size.
pub fn samples(domain: Domain, rows: usize) -> impl Strategy<Value = Samples> {
    let states = domain.levels().into_iter().map(|count| 0.0..count as f64);
    let reals = domain.supports().into_iter().map(|support| {
        let (low, high) = support.ends();
        moderate(&(low..high))
    });
    let row = Vec::from_iter(states.chain(reals));
    vec(row, rows).prop_filter_map("the domain or the size is not valid", move |rows| {
        let cell = |x: f64| if domain.is_discrete() { x.floor() } else { x };
        let cells = rows.concat().into_iter().map(cell).collect();
        Samples::from_values(domain.clone(), cells).ok()
    })
}

/// Copies of a model with every parameter between −1 and 1.
pub fn models<M: Model + Clone + std::fmt::Debug>(model: M) -> impl Strategy<Value = M> {
    vec(-1.0..1.0, model.parameters().len()).prop_map(move |parameters| {
        let mut model = model.clone();
        model.parameters_mut().copy_from_slice(&parameters);
        model
    })
}
