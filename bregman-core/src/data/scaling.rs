use super::{Rows, Samples};
use crate::{Error, check};

/// The origin and unit of each real column: the standardised coordinates z = (x − centre)/scale.
///
/// A continuous model keeps its parameters in these coordinates, so that tolerances, penalties
/// and noise levels mean the same whatever the units of the data.
#[derive(Debug, Clone, PartialEq)]
pub struct Scaling {
    centre: Vec<f64>,
    scale: Vec<f64>,
}

impl Scaling {
    /// The coordinates z = x.
    pub fn identity(columns: usize) -> Self {
        Self {
            centre: vec![0.0; columns],
            scale: vec![1.0; columns],
        }
    }

    /// These origins and units.
    ///
    /// # Errors
    /// Unless the lengths agree, the origins are finite, and the units are between 1e-100 and
    /// 1e100, which keeps second derivatives in the range of `f64`.
    pub fn new(centre: Vec<f64>, scale: Vec<f64>) -> Result<Self, Error> {
        check::length("columns' scales", centre.len(), scale.len())?;
        let usable = |unit: f64| (1e-100..=1e100).contains(&unit);
        check::entries(
            "columns' scales",
            &scale,
            "between 1e-100 and 1e100",
            usable,
        )?;
        check::all_finite("columns' centres", &centre)?;
        Ok(Self { centre, scale })
    }

    /// The weighted mean and standard deviation of each column. A constant one has the unit 1.
    ///
    /// # Errors
    /// If the data are discrete, or as for [`new`](Self::new).
    pub fn centred(data: &Samples) -> Result<Self, Error> {
        // Measuring from one of the rows leaves a constant column exactly zero.
        let mut centre = counted(data)?
            .next()
            .map_or(Vec::new(), |(x, _)| x.to_vec());
        let mut shift = vec![0.0; centre.len()];
        for (row, share) in counted(data)? {
            for ((sum, x), origin) in shift.iter_mut().zip(row).zip(&centre) {
                *sum += share * (x - origin);
            }
        }
        centre.iter_mut().zip(shift).for_each(|(c, by)| *c += by);
        Self::about(data, centre)
    }

    /// The origin 0 and the root mean square of each column, for models that cannot be shifted.
    ///
    /// # Errors
    /// As for [`centred`](Self::centred).
    pub fn uncentred(data: &Samples) -> Result<Self, Error> {
        Self::about(data, vec![0.0; data.columns()])
    }

    fn about(data: &Samples, centre: Vec<f64>) -> Result<Self, Error> {
        let mut reach = vec![0.0_f64; centre.len()];
        for (row, _) in counted(data)? {
            for ((reach, x), centre) in reach.iter_mut().zip(row).zip(&centre) {
                *reach = reach.max((x - centre).abs());
            }
        }
        // Squares relative to the furthest cell can neither overflow nor all vanish.
        let mut squares = vec![0.0; centre.len()];
        for (row, share) in counted(data)? {
            for (((sum, x), centre), reach) in squares.iter_mut().zip(row).zip(&centre).zip(&reach)
            {
                *sum += share * ((x - centre) / reach).powi(2);
            }
        }
        let unit = |(square, &reach): (&f64, &f64)| match reach {
            0.0 => 1.0,
            f64::INFINITY => reach,
            _ => reach * square.sqrt(),
        };
        Self::new(centre, squares.iter().zip(&reach).map(unit).collect())
    }

    /// The origin of each column.
    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// The unit of each column.
    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    /// The standardised cells of some rows.
    pub fn standardise(&self, rows: Rows<'_>) -> Vec<f64> {
        let mut cells = rows.reals().to_vec();
        for row in cells.chunks_mut(rows.columns()) {
            for ((x, centre), scale) in row.iter_mut().zip(&self.centre).zip(&self.scale) {
                *x = (*x - centre) / scale;
            }
        }
        cells
    }

    /// Takes row-major standardised cells back to the units of the data.
    pub fn restore(&self, cells: &mut [f64]) {
        for row in cells.chunks_mut(self.scale.len().max(1)) {
            for ((z, centre), scale) in row.iter_mut().zip(&self.centre).zip(&self.scale) {
                *z = centre + scale * *z;
            }
        }
    }
}

/// The rows of positive weight, each with its share of the total.
fn counted(data: &Samples) -> Result<impl Iterator<Item = (&[f64], f64)>, Error> {
    check::continuous("data", data.domain())?;
    let rows = data.rows().real_rows().zip(data.weights());
    Ok(rows
        .filter(|(_, weight)| **weight > 0.0)
        .map(|(row, weight)| (row, weight / data.total_weight())))
}
