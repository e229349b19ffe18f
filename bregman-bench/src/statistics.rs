//! Summaries of an experiment's results.

/// The `level` quantile, interpolated between neighbours; NaN if there are no values.
pub fn quantile(values: &[f64], level: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = level * sorted.len().saturating_sub(1) as f64;
    match (
        sorted.get(position.floor() as usize),
        sorted.get(position.ceil() as usize),
    ) {
        (Some(low), Some(high)) if low == high => *low,
        (Some(low), Some(high)) => low + position.fract() * (high - low),
        _ => f64::NAN,
    }
}

/// The slope of the least-squares line through the points.
pub fn slope(points: &[(f64, f64)]) -> f64 {
    let mean = points.iter().map(|(x, _)| x).sum::<f64>() / points.len() as f64;
    let rise: f64 = points.iter().map(|(x, y)| (x - mean) * y).sum();
    rise / points.iter().map(|(x, _)| (x - mean).powi(2)).sum::<f64>()
}

/// The sum of squared differences.
pub fn squared_error(found: &[f64], truth: &[f64]) -> f64 {
    found
        .iter()
        .zip(truth)
        .map(|(found, truth)| (found - truth).powi(2))
        .sum()
}

#[test]
fn summaries_match_worked_examples() {
    assert_eq!(quantile(&[4.0, 1.0, 3.0, 2.0], 0.5), 2.5);
    assert_eq!(quantile(&[f64::INFINITY, 1.0, 3.0], 0.5), 3.0);
    assert_eq!(slope(&[(1.0, 5.0), (2.0, 3.0), (3.0, 1.0)]), -2.0);
    assert_eq!(squared_error(&[1.0, 2.0], &[0.0, 4.0]), 5.0);
}
