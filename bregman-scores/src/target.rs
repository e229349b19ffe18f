use bregman_core::{Samples, check};

use crate::error::Error;

/// The label y of each row, as one or more *responses* that each get their own moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Target(Labels);

#[derive(Clone, Debug, PartialEq)]
enum Labels {
    Real(Vec<f64>),
    Classes { labels: Vec<u8>, count: usize },
}

impl Target {
    /// One response: the numbers themselves.
    ///
    /// # Errors
    /// If one is not finite.
    pub fn real(values: Vec<f64>) -> Result<Self, Error> {
        check::all_finite("target", &values)?;
        Ok(Self(Labels::Real(values)))
    }

    /// Classes counted from 0. Two classes are one response, the indicator of class 1. More are
    /// one indicator each.
    pub fn classes(labels: Vec<u8>) -> Self {
        let count = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
        Self(Labels::Classes { labels, count })
    }

    /// The number of responses.
    pub fn responses(&self) -> usize {
        match self.0 {
            Labels::Classes { count, .. } if count > 2 => count,
            _ => 1,
        }
    }

    /// Each row's class, if the target has classes.
    pub fn labels(&self) -> Option<&[u8]> {
        match &self.0 {
            Labels::Real(_) => None,
            Labels::Classes { labels, .. } => Some(labels),
        }
    }

    /// Each row's number, or that of its class.
    pub fn values(&self) -> Vec<f64> {
        match &self.0 {
            Labels::Real(values) => values.clone(),
            Labels::Classes { labels, .. } => labels.iter().map(|&label| label.into()).collect(),
        }
    }

    /// One response's value in every row.
    pub(crate) fn response(&self, response: usize) -> Vec<f64> {
        match &self.0 {
            Labels::Real(values) => values.clone(),
            Labels::Classes { labels, count } => {
                let class = if *count > 2 { response } else { 1 };
                labels
                    .iter()
                    .map(|&label| f64::from(usize::from(label) == class))
                    .collect()
            }
        }
    }

    pub(crate) fn check(&self, data: &Samples) -> Result<(), Error> {
        match &self.0 {
            Labels::Real(values) => check_varies(values, data),
            Labels::Classes { labels, .. } => check_varies(labels, data),
        }
    }
}

fn check_varies<T: PartialEq>(labels: &[T], data: &Samples) -> Result<(), Error> {
    check::length("target values", data.len(), labels.len())?;
    let mut counted = labels
        .iter()
        .zip(data.weights())
        .filter(|(_, weight)| **weight > 0.0)
        .map(|(label, _)| label);
    let first = counted.next();
    if counted.all(|label| Some(label) == first) {
        Err(Error::ConstantTarget)
    } else {
        Ok(())
    }
}
