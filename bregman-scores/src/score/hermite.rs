//! What a constant curvature −P of ln p contributes to a score tensor.

use bregman_tensor::SymmetricTensor;
use bregman_tensor::faer::MatRef;

use super::traits::MAX_ORDER;
use crate::error::Error;

/// From sums of orders 0, 1, … that leave P out, the true sums of orders 1, 2, …: every way to pair
/// off some of an entry's indices adds a factor −P for each pair.
pub(super) fn with_curvature(
    sums: &[SymmetricTensor],
    precision: MatRef<'_, f64>,
) -> Result<Vec<SymmetricTensor>, Error> {
    let tensor = |order: usize| {
        let entry = |index: &[usize]| pairings(sums, precision, index, 0, &mut [0; MAX_ORDER], 0);
        Ok(SymmetricTensor::from_fn(precision.nrows(), order, entry)?)
    };
    (1..sums.len()).map(tensor).collect()
}

/// `settled` marks the places of `index` that are dealt with, of which `count` went to `unpaired`.
fn pairings(
    sums: &[SymmetricTensor],
    precision: MatRef<'_, f64>,
    index: &[usize],
    settled: u32,
    unpaired: &mut [usize; MAX_ORDER],
    count: usize,
) -> f64 {
    let p = settled.trailing_ones() as usize;
    if p == index.len() {
        return sums[count].get(&unpaired[..count]).unwrap_or(f64::NAN);
    }
    unpaired[count] = index[p];
    let mut total = pairings(
        sums,
        precision,
        index,
        settled | 1 << p,
        unpaired,
        count + 1,
    );
    for q in (p + 1..index.len()).filter(|q| settled & 1 << q == 0) {
        total -= precision[(index[p], index[q])]
            * pairings(
                sums,
                precision,
                index,
                settled | 1 << p | 1 << q,
                unpaired,
                count,
            );
    }
    total
}

/// The Hermite polynomials of degrees `degree − 1` (0 if negative) and `degree`, for this variance.
#[inline]
pub(crate) fn hermite_pair(degree: usize, s: f64, variance: f64) -> (f64, f64) {
    (0..degree).fold((0.0, 1.0), |(lower, upper), k| {
        (upper, s * upper - k as f64 * variance * lower)
    })
}
