/// A correction of p-values for the number of hypotheses tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adjustment {
    /// Bounds the chance of any false discovery, however the tests depend on each other.
    Holm,
    /// Bounds the expected share of false discoveries, if the tests are not negatively dependent.
    BenjaminiHochberg,
}

impl Adjustment {
    /// The adjusted p-values, in the order given. A NaN stays one, and is not counted as a test.
    ///
    /// ```
    /// use bregman_estimators::Adjustment;
    ///
    /// assert_eq!(Adjustment::Holm.apply(&[0.04, 0.01]), [0.04, 0.02]);
    /// ```
    pub fn apply(self, p_values: &[f64]) -> Vec<f64> {
        let mut order: Vec<usize> = (0..p_values.len())
            .filter(|&k| !p_values[k].is_nan())
            .collect();
        order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
        let tests = order.len() as f64;
        let ranked = order.into_iter().enumerate();
        let mut adjusted = p_values.to_vec();
        match self {
            Self::Holm => {
                let mut floor = 0f64;
                for (rank, k) in ranked {
                    floor = floor.max(p_values[k] * (tests - rank as f64));
                    adjusted[k] = floor.min(1.0);
                }
            }
            Self::BenjaminiHochberg => {
                let mut ceiling = 1f64;
                for (rank, k) in ranked.rev() {
                    ceiling = ceiling.min(p_values[k] * tests / (rank + 1) as f64);
                    adjusted[k] = ceiling;
                }
            }
        }
        adjusted
    }
}
