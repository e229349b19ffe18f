use bregman_core::Order;

/// The features of one row, and those of their derivatives that are not zero.
#[derive(Debug, Default)]
pub struct RowFeatures {
    pub(super) values: Vec<f64>,
    /// The feature, the column and the derivative.
    pub(super) firsts: Vec<(usize, usize, f64)>,
    /// The feature, the two columns and the derivative.
    pub(super) seconds: Vec<(usize, usize, usize, f64)>,
}

impl RowFeatures {
    /// Appends the next feature.
    pub fn push(&mut self, value: f64) -> &mut Self {
        self.values.push(value);
        self
    }

    /// Gives the last feature's derivative in a column.
    pub fn first(&mut self, column: usize, derivative: f64) -> &mut Self {
        self.firsts
            .push((self.values.len().wrapping_sub(1), column, derivative));
        self
    }

    /// Gives the last feature's second derivative in two columns, in one order only.
    pub fn second(&mut self, i: usize, j: usize, derivative: f64) -> &mut Self {
        self.seconds
            .push((self.values.len().wrapping_sub(1), i, j, derivative));
        self
    }

    pub(super) fn fit(&self, count: usize, d: usize) -> bool {
        self.values.len() == count
            && self.firsts.iter().all(|&(k, i, _)| k < count && i < d)
            && self
                .seconds
                .iter()
                .all(|&(k, i, j, _)| k < count && i.max(j) < d)
    }

    /// The feature, the place among a row's second derivatives, and the derivative.
    pub(super) fn placed(
        &self,
        order: Order,
        d: usize,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        self.seconds.iter().flat_map(move |&(k, i, j, value)| {
            let places = match order {
                Order::First => [None, None],
                Order::Diagonal => [(i == j).then_some(i), None],
                Order::Hessian => [Some(i * d + j), (i != j).then_some(j * d + i)],
            };
            places
                .into_iter()
                .flatten()
                .map(move |place| (k, place, value))
        })
    }
}
