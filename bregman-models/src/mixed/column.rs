//! How one column enters the model.

use bregman_core::kernel::simd::{add_scaled, dot};
use bregman_core::math::log_sum_exp;
use bregman_core::{Error, Scaling, Variable, check};

use super::inspection::Margin;

/// The share of an even law in the one that sets a statistic's unit. Without it a rare state would
/// have so large a statistic that no penalty held its couplings.
const EVEN_SHARE: f64 = 0.1;
/// The functions in a count's own term.
pub(super) const COUNT_TERMS: usize = 4;

/// One column of a [`Mixed`](crate::Mixed) model.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Term {
    /// A binary, ordinal, nominal or count column.
    States {
        /// Which of those it is.
        variable: Variable,
        /// Its own term at each state.
        fields: Vec<f64>,
        /// Each statistic in turn, at each state. A nominal column has one fewer than it has
        /// states, and any other has one.
        statistics: Vec<f64>,
    },
    /// A real column. Its statistic is z = (x − centre)/scale.
    Real {
        /// The origin of z.
        centre: f64,
        /// The unit of z.
        scale: f64,
        /// The coefficient of z in its own term.
        linear: f64,
        /// That of −z²/2.
        precision: f64,
    },
}

/// A column's statistics, and the own terms that it can have.
///
/// An own term is a number for each state, or the linear term and the precision of a real column.
#[derive(Debug)]
pub(super) struct Column {
    pub variable: Variable,
    /// As in [`Term`], or the centre and the scale of a real column.
    pub statistics: Vec<f64>,
    /// The own term when the parameters are zero.
    pub offset: Vec<f64>,
    /// What a unit of each parameter adds to it.
    pub basis: Vec<Vec<f64>>,
    /// The law under which that basis is orthonormal.
    pub measure: Vec<f64>,
}

/// The number of a column's statistics.
pub(super) fn width(variable: Variable) -> usize {
    match variable.is_ordered() {
        true => 1,
        false => variable.states() - 1,
    }
}

impl Column {
    pub fn standardised(variable: Variable, margin: &Margin) -> Result<Self, Error> {
        let q = variable.states();
        if q == 0 {
            let scale = if margin.varies { margin.deviation } else { 1.0 };
            return Self::real(margin.mean, scale, [0.0, 1.0]);
        }
        let evened = |share: &f64| (1.0 - EVEN_SHARE) * share + EVEN_SHARE / q as f64;
        let measure = Vec::from_iter(margin.shares.iter().map(evened));
        let over_states =
            |function: fn(f64) -> f64| Vec::from_iter((0..q).map(|x| function(x as f64)));
        let (scores, own) = match variable {
            Variable::Count(_) => {
                let seen = margin.shares.iter().filter(|&&share| share > 0.0).count();
                let log_factorial = |x: f64| (2..=x as usize).map(|k| (k as f64).ln()).sum();
                let functions: [fn(f64) -> f64; COUNT_TERMS] =
                    [f64::ln_1p, |x| x, log_factorial, |x| f64::from(x == 0.0)];
                // With as many terms as there are values, those that never occur would have no floor.
                let own = functions.into_iter().take(seen.max(2) - 1).map(over_states);
                (vec![over_states(f64::ln_1p)], own.collect())
            }
            _ if variable.is_ordered() => (vec![over_states(|x| x)], indicators(q)),
            _ => (indicators(q), indicators(q)),
        };
        // All the statistics of a nominal column together vary as much as one of another kind.
        let unit = (width(variable) as f64).sqrt();
        let centred = |score: &Vec<f64>| {
            let mean = dot(score, &margin.shares);
            Vec::from_iter(score.iter().map(|x| (x - mean) / unit))
        };
        let mut statistics = Vec::from_iter(orthonormal(scores, &measure).iter().flat_map(centred));
        statistics.resize(width(variable) * q, 0.0);
        Ok(Self {
            variable,
            statistics,
            offset: vec![0.0; q],
            basis: orthonormal(own, &measure),
            measure,
        })
    }

    pub fn stated(term: Term) -> Result<Self, Error> {
        match term {
            Term::Real {
                centre,
                scale,
                linear,
                precision,
            } => Self::real(centre, scale, [linear, precision]),
            Term::States {
                variable,
                fields,
                statistics,
            } => {
                let q = variable.states();
                check::levels(&[q])?;
                check::length("fields", q, fields.len())?;
                check::length("statistics", width(variable) * q, statistics.len())?;
                check::all_finite("fields", &fields)?;
                check::all_finite("statistics", &statistics)?;
                let measure = vec![1.0 / q as f64; q];
                Ok(Self {
                    variable,
                    statistics,
                    offset: fields,
                    basis: orthonormal(indicators(q), &measure),
                    measure,
                })
            }
        }
    }

    fn real(centre: f64, scale: f64, own: [f64; 2]) -> Result<Self, Error> {
        Scaling::new(vec![centre], vec![scale])?;
        check::finite("a linear term", own[0])?;
        check::positive("a precision", own[1])?;
        Ok(Self {
            variable: Variable::Real,
            statistics: vec![centre, scale],
            offset: own.to_vec(),
            basis: vec![vec![1.0, 0.0], vec![0.0, 1.0]],
            measure: vec![1.0; 2],
        })
    }

    pub fn term(&self, own: &[f64]) -> Term {
        match self.variable {
            Variable::Real => Term::Real {
                centre: self.statistics[0],
                scale: self.statistics[1],
                linear: own[0],
                precision: own[1],
            },
            variable => Term::States {
                variable,
                fields: own.to_vec(),
                statistics: self.statistics.clone(),
            },
        }
    }

    pub fn is_real(&self) -> bool {
        self.variable == Variable::Real
    }

    /// The own term at these parameters.
    pub fn own(&self, parameters: &[f64]) -> Vec<f64> {
        let mut own = self.offset.clone();
        (self.basis.iter().zip(parameters))
            .for_each(|(function, &by)| add_scaled(&mut own, by, function));
        own
    }

    /// The parameters whose own term is nearest to this one.
    pub fn project(&self, own: &[f64], parameters: &mut [f64]) {
        let entries = own.iter().zip(&self.offset).zip(&self.measure);
        let weighted = Vec::from_iter(entries.map(|((own, offset), share)| share * (own - offset)));
        parameters.fill(0.0);
        self.pull_back(&weighted, parameters);
    }

    /// Adds to a gradient in the parameters the one that is given in the own term.
    pub fn pull_back(&self, slopes: &[f64], gradient: &mut [f64]) {
        (gradient.iter_mut().zip(&self.basis))
            .for_each(|(sum, function)| *sum += dot(function, slopes));
    }

    /// A cell's state. A gap counts as the last, so that nothing is ever out of range.
    #[inline]
    pub fn state(&self, x: f64) -> usize {
        (x as usize).min(self.offset.len() - 1)
    }

    /// Statistic `k` of a cell.
    #[inline]
    pub fn statistic(&self, k: usize, x: f64) -> f64 {
        match self.variable {
            Variable::Real => (x - self.statistics[0]) / self.statistics[1],
            _ => self.statistics[k * self.offset.len() + self.state(x)],
        }
    }

    /// Each statistic of a column that has states, at each of them.
    pub fn scores(&self) -> std::slice::Chunks<'_, f64> {
        self.statistics.chunks(self.offset.len())
    }

    /// The probability of each state, if the other columns pull on each statistic this much.
    pub fn law(&self, own: &[f64], pulls: &[f64]) -> Vec<f64> {
        let mut logits = own.to_vec();
        (self.scores().zip(pulls)).for_each(|(score, &pull)| add_scaled(&mut logits, pull, score));
        let total = log_sum_exp(&logits);
        logits.iter().map(|logit| (logit - total).exp()).collect()
    }
}

/// Of every state but the first.
fn indicators(states: usize) -> Vec<Vec<f64>> {
    let indicator = |state| Vec::from_iter((0..states).map(|x| f64::from(x == state)));
    (1..states).map(indicator).collect()
}

/// Gram and Schmidt's basis under `measure`, less the constant and any function that adds nothing.
fn orthonormal(functions: Vec<Vec<f64>>, measure: &[f64]) -> Vec<Vec<f64>> {
    let inner = |a: &[f64], b: &[f64]| -> f64 {
        a.iter()
            .zip(b)
            .zip(measure)
            .map(|((a, b), share)| share * a * b)
            .sum()
    };
    let mut basis = vec![vec![1.0; measure.len()]];
    for mut function in functions {
        for earlier in &basis {
            let overlap = inner(&function, earlier);
            add_scaled(&mut function, -overlap, earlier);
        }
        let length = inner(&function, &function).sqrt();
        if length > 1e-7 {
            basis.push(function.iter().map(|x| x / length).collect());
        }
    }
    basis.split_off(1)
}
