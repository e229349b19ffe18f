use bregman_core::check;

use crate::Error;

/// How strongly each node of a network is linked to the others.
///
/// ```
/// use bregman_estimators::Centrality;
///
/// let weights = [0.0, 0.5, -0.25, 0.5, 0.0, 0.0, -0.25, 0.0, 0.0];
/// let nodes = Centrality::new(&weights, Some(&[0, 0, 1]))?;
/// assert_eq!((nodes.strength[0], nodes.expected_influence[0]), (0.75, 0.25));
/// assert_eq!(nodes.bridge_strength, Some(vec![0.25, 0.0, 0.25]));
/// # Ok::<(), bregman_estimators::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Centrality {
    /// The sum of the sizes of each node's edges.
    pub strength: Vec<f64>,
    /// The sum of their signed weights (Robinaugh, Millner and McNally, 2016).
    pub expected_influence: Vec<f64>,
    /// The strength of those that lead to other groups (Jones, Ma and McNally, 2021).
    pub bridge_strength: Option<Vec<f64>>,
}

impl Centrality {
    /// From the symmetric matrix of the weights, whose diagonal is ignored, and each node's group.
    ///
    /// # Errors
    /// Unless the matrix is square, finite and symmetric, with a row for each entry of `groups`.
    pub fn new(weights: &[f64], groups: Option<&[usize]>) -> Result<Self, Error> {
        let n = groups.map_or(weights.len().isqrt(), <[usize]>::len);
        check::length("edge weights", n.saturating_mul(n), weights.len())?;
        check::all_finite("edge weights", weights)?;
        check::symmetric("edge weights", weights, n)?;
        let sums = |term: &dyn Fn(usize, usize, f64) -> f64| -> Vec<f64> {
            let of_node = |i: usize| {
                let others = (0..n).filter(|&j| j != i);
                others.fold(0.0, |sum, j| sum + term(i, j, weights[i * n + j]))
            };
            (0..n).map(of_node).collect()
        };
        Ok(Self {
            strength: sums(&|_, _, weight| weight.abs()),
            expected_influence: sums(&|_, _, weight| weight),
            bridge_strength: groups
                .map(|of| sums(&|i, j, weight| f64::from(of[i] != of[j]) * weight.abs())),
        })
    }
}
