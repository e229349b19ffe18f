//! What makes a covariance singular.

use bregman_core::Warning;
use bregman_core::kernel::simd::dot;
use bregman_core::shared::moments::Moments;

/// The share of a column's variance below which what the others leave of it is rounding.
const UNEXPLAINED: f64 = 1e-11;

/// The columns that never vary.
pub(crate) fn constant_columns(moments: &Moments) -> impl Iterator<Item = usize> + '_ {
    let d = moments.mean.len();
    (0..d).filter(move |i| moments.covariance[i * (d + 1)] == 0.0)
}

/// Why the covariance is singular, if it is: a constant column, or else a dependent one.
pub(crate) fn singularity(moments: &Moments) -> Option<Warning> {
    let constant = constant_columns(moments).next();
    let constant = constant.map(|column| Warning::NoSpread { column });
    constant.or_else(|| dependence(moments))
}

/// The first column that varies, but only as a linear function of earlier ones.
pub(crate) fn dependence(Moments { mean, covariance }: &Moments) -> Option<Warning> {
    let d = mean.len();
    let column = dependent_row(covariance, d)?;
    let closeness = |i: usize| covariance[column * d + i].powi(2) / covariance[i * (d + 1)];
    let whole = (1.0 - UNEXPLAINED) * covariance[column * (d + 1)];
    let partner = (0..column).find(|&i| closeness(i) > whole);
    Some(Warning::SingularCovariance { column, partner })
}

/// The first non-zero row of an n×n Gram matrix that is a combination of earlier ones.
pub(crate) fn dependent_row(gram: &[f64], n: usize) -> Option<usize> {
    let mut lower = vec![0.0; n * n];
    (0..n).find(|&i| {
        let (earlier, row) = lower.split_at_mut(i * n);
        for (j, other) in earlier
            .chunks(n)
            .enumerate()
            .filter(|(j, other)| other[*j] > 0.0)
        {
            row[j] = (gram[i * n + j] - dot(&row[..j], &other[..j])) / other[j];
        }
        let whole = gram[i * (n + 1)];
        let rest = whole - dot(&row[..i], &row[..i]);
        row[i] = rest.max(0.0).sqrt();
        whole > 0.0 && rest < UNEXPLAINED * whole
    })
}
