//! Derivatives in x under a change of the columns' units.

use crate::Order;

/// One factor for each entry of a row's score, and the products that second derivatives take.
#[derive(Debug, Clone)]
pub struct Units {
    first: Vec<f64>,
    second: Vec<f64>,
}

impl Units {
    /// The change that multiplies the derivative in column i by `factors[i]`.
    pub fn new(factors: impl Iterator<Item = f64>, order: Order) -> Self {
        let first: Vec<f64> = factors.collect();
        let pairs = order.entries(first.len());
        let second = pairs.map(|(i, j)| first[i] * first[j]).collect();
        Self { first, second }
    }

    /// The change from derivatives in z = x/scale to derivatives in x.
    ///
    /// It also takes the weights of derivatives in x to those of derivatives in z.
    pub fn per(scale: &[f64], order: Order) -> Self {
        Self::new(scale.iter().map(|unit| unit.recip()), order)
    }

    /// Applies the change to a block of derivatives.
    pub fn apply(&self, score: &mut [f64], second: &mut [f64]) {
        for (cells, factors) in [(score, &self.first), (second, &self.second)] {
            for row in cells.chunks_mut(factors.len().max(1)) {
                row.iter_mut().zip(factors).for_each(|(x, by)| *x *= by);
            }
        }
    }

    /// A copy of a block of derivatives with the change applied.
    pub fn applied(&self, score: &[f64], second: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut score, mut second) = (score.to_vec(), second.to_vec());
        self.apply(&mut score, &mut second);
        (score, second)
    }
}
