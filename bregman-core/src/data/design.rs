/// The independent units that a sample is made of, from [`Samples::design`](super::Samples::design).
///
/// Folds and resamples take whole units, and standard errors measure how they differ.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Design {
    /// The rows of each unit in turn, with the weight that they have in it.
    members: Vec<(usize, f64)>,
    /// Where each unit's members end, and its copies.
    units: Vec<(usize, f64)>,
}

/// A cluster or a single observation, or several equal ones.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Unit<'a> {
    /// Its rows, each with the weight that it has in all the copies together.
    pub rows: &'a [(usize, f64)],
    /// How many independent copies there are. It is 1, unless a row's weight counts observations.
    pub copies: f64,
}

impl Unit<'_> {
    /// The weight of all its copies together.
    pub fn weight(&self) -> f64 {
        self.rows.iter().map(|(_, weight)| weight).sum()
    }
}

impl Design {
    /// The units. None is empty, and no row in them has a weight of zero.
    pub fn units(&self) -> impl ExactSizeIterator<Item = Unit<'_>> + Clone {
        (0..self.units.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |last| self.units[last].0);
            let (end, copies) = self.units[index];
            Unit {
                rows: &self.members[start..end],
                copies,
            }
        })
    }

    /// The number of independent units, with their copies.
    pub fn count(&self) -> f64 {
        self.units.iter().map(|(_, copies)| copies).sum()
    }

    /// Kish's effective number of units, which is below their count if their weights differ.
    pub fn effective_count(&self) -> f64 {
        let total: f64 = self.units().map(|unit| unit.weight()).sum();
        let square = |unit: Unit<'_>| (unit.weight() / total).powi(2) / unit.copies;
        self.units().map(square).sum::<f64>().recip()
    }

    fn with_capacity(members: usize, units: usize) -> Self {
        Self {
            members: Vec::with_capacity(members),
            units: Vec::with_capacity(units),
        }
    }

    /// Appends a unit of those rows that have weight, if any has.
    pub(super) fn push(&mut self, rows: impl IntoIterator<Item = (usize, f64)>, copies: f64) {
        let start = self.members.len();
        let weighted = rows.into_iter().filter(|(_, weight)| *weight > 0.0);
        self.members.extend(weighted);
        if self.members.len() > start {
            self.units.push((self.members.len(), copies));
        }
    }

    /// A unit for each of `rows` rows, with this weight and these copies.
    pub(super) fn of_rows(rows: usize, unit: impl Fn(usize) -> (f64, f64)) -> Self {
        let mut design = Self::with_capacity(rows, rows);
        for row in 0..rows {
            let (weight, copies) = unit(row);
            design.push([(row, weight)], copies);
        }
        design
    }

    /// The same units, with each row and its weight replaced.
    pub(super) fn map(&self, member: impl Fn(usize, f64) -> (usize, f64)) -> Self {
        let mut design = Self::with_capacity(self.members.len(), self.units.len());
        for unit in self.units() {
            let rows = unit.rows.iter().map(|&(row, weight)| member(row, weight));
            design.push(rows, unit.copies);
        }
        design
    }

    /// The same rows, with each unit given a new weight and number of copies.
    pub(super) fn reweighted(&self, mut new: impl FnMut(usize, Unit<'_>) -> (f64, f64)) -> Self {
        let mut design = Self::with_capacity(self.members.len(), self.units.len());
        for (index, unit) in self.units().enumerate() {
            let ((weight, copies), old) = (new(index, unit), unit.weight());
            let rows = unit
                .rows
                .iter()
                .map(|&(row, own)| (row, own / old * weight));
            design.push(rows, copies);
        }
        design
    }

    /// The weight that each of `rows` rows has in all the units.
    pub(super) fn row_weights(&self, rows: usize) -> Vec<f64> {
        let mut weights = vec![0.0; rows];
        for &(row, weight) in &self.members {
            weights[row] += weight;
        }
        weights
    }
}
