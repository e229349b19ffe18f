//! Signs that a fitted model should not be read at face value. Models here have unit columns.

use faer::Mat;

use crate::cp::Cp;
use crate::linalg::{normalize_columns, ridge_inverse};

/// The components that mostly cancel each other.
///
/// Where no best fit of a rank exists, some components grow without bound in opposite directions.
/// One counts once it is several times heavier than the whole model, or once it points against
/// another while at least as heavy as the model.
pub(super) fn diverging(cp: &Cp) -> Vec<usize> {
    let (overlaps, weights, all) = (cp.overlaps(None), cp.weights(), || 0..cp.rank());
    let term = |r: usize, s: usize| weights[r] * weights[s] * overlaps[(r, s)];
    let model = all()
        .flat_map(|r| all().map(move |s| term(r, s)))
        .sum::<f64>()
        .max(0.0)
        .sqrt();
    let heavy = |r: usize, times: f64| weights[r].abs() > times * model;
    let opposed = |r: usize, s: usize| term(r, s) < -0.95 * (weights[r] * weights[s]).abs();
    let paired = |r: usize| all().any(|s| opposed(r, s) && (heavy(r, 1.0) || heavy(s, 1.0)));
    all().filter(|&r| heavy(r, 5.0) || paired(r)).collect()
}

/// The components that can go, one after another, each raising the squared error by at most
/// `allowance`. The rest may make up for a loss by refitting one mode, which also exposes a true
/// component that was split in two.
pub(super) fn surplus(cp: &Cp, allowance: f64) -> Vec<usize> {
    let (mut cp, mut labels, mut removed) =
        (cp.clone(), (0..cp.rank()).collect::<Vec<_>>(), Vec::new());
    while !labels.is_empty() {
        let inverses: Vec<Mat<f64>> = (0..cp.factors.len())
            .map(|mode| ridge_inverse(&cp.overlaps(Some(mode)), 1e-15))
            .collect();
        let cost = |&(mode, r): &(usize, usize)| cp.weights[r].powi(2) / inverses[mode][(r, r)];
        let choices = (0..inverses.len()).flat_map(|mode| (0..cp.rank()).map(move |r| (mode, r)));
        let cheapest = choices.min_by(|a, b| cost(a).total_cmp(&cost(b)));
        let Some((mode, r)) = cheapest.filter(|choice| cost(choice) <= allowance) else {
            break;
        };
        let (factor, inverse) = (&cp.factors[mode], &inverses[mode]);
        let mut refitted = Mat::from_fn(factor.nrows(), cp.rank(), |i, s| {
            factor[(i, s)] * cp.weights[s]
                - factor[(i, r)] * cp.weights[r] * inverse[(r, s)] / inverse[(r, r)]
        });
        cp.weights = normalize_columns(&mut refitted);
        cp.factors[mode] = refitted;
        cp = cp.select(&(0..cp.rank()).filter(|&s| s != r).collect::<Vec<_>>());
        removed.push(labels.remove(r));
    }
    removed.sort_unstable();
    removed
}

/// The counts that say how much of pure noise one component can fit.
pub(super) struct Freedom {
    /// The tensor's distinct entries.
    entries: f64,
    /// The free parameters of a component.
    parameters: f64,
    /// The squared weight of the best component of unit noise, rounded up.
    pub noise_fit: f64,
}

impl Freedom {
    pub(super) fn general(shape: &[usize]) -> Self {
        let lengths = || shape.iter().map(|&n| n as f64);
        Self {
            entries: lengths().product(),
            parameters: 1.0 + lengths().map(|n| n - 1.0).sum::<f64>(),
            noise_fit: 1.2 * lengths().map(f64::sqrt).sum::<f64>().powi(2),
        }
    }

    /// The same if only this share of the entries is present.
    pub(super) fn with_share(self, share: f64) -> Self {
        Self {
            entries: share * self.entries,
            ..self
        }
    }

    pub(super) fn symmetric(tensors: usize, dim: usize, packed_len: usize) -> Self {
        let (tensors, dim) = (tensors as f64, dim as f64);
        Self {
            entries: tensors * packed_len as f64,
            parameters: tensors + dim - 1.0,
            noise_fit: (2.0 * dim.sqrt() + tensors.sqrt() - 1.0).powi(2),
        }
    }

    /// The degrees of freedom of the residual.
    pub(super) fn left(&self, rank: usize) -> f64 {
        self.entries - rank as f64 * self.parameters
    }

    /// What a component would gain on noise of the residual's size; 0 if too little is left to tell.
    pub(super) fn noise_gain(&self, loss: f64, rank: usize) -> f64 {
        let left = self.left(rank);
        if left > self.noise_fit {
            loss * self.noise_fit / left
        } else {
            0.0
        }
    }
}
