use rand::RngExt;

use crate::cp::Cp;
use crate::dense::{Tensor, advance};
use crate::error::Error;
use crate::linalg::{norm, stream};

/// A tensor of which some entries may be missing. It never holds what they were.
///
/// ```
/// use bregman_tensor::{Decomposition, IncompleteTensor};
///
/// // The multiplication table, without three times three.
/// let entries = vec![1.0, 2.0, 3.0, 2.0, 4.0, 6.0, 3.0, 6.0, f64::NAN];
/// let fit = Decomposition::new(1).fit_incomplete(&IncompleteTensor::new(&[3, 3], entries)?)?;
/// assert!((fit.cp.to_tensor()?.as_slice()[8] - 9.0).abs() < 1e-5);
/// # Ok::<(), bregman_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct IncompleteTensor {
    /// With 0 for what is missing.
    pub(crate) values: Tensor,
    /// 1 where an entry is present, unless all are.
    pub(crate) mask: Option<Tensor>,
}

impl From<Tensor> for IncompleteTensor {
    fn from(values: Tensor) -> Self {
        Self { values, mask: None }
    }
}

impl IncompleteTensor {
    /// Takes row-major entries, in which NaN is a missing one.
    ///
    /// # Errors
    /// As [`Tensor::new`], or if some slice has no entry present.
    pub fn new(shape: &[usize], mut entries: Vec<f64>) -> Result<Self, Error> {
        if !entries.iter().fold(false, |any, x| any | x.is_nan()) {
            return Ok(Tensor::new(shape, entries)?.into());
        }
        let mask = Tensor::new(
            shape,
            entries.iter().map(|x| f64::from(!x.is_nan())).collect(),
        )?;
        (entries.iter_mut().filter(|x| x.is_nan())).for_each(|x| *x = 0.0);
        let tensor = Self {
            values: Tensor::new(shape, entries)?,
            mask: Some(mask),
        };
        match tensor.emptiest_slice() {
            Some((0, (mode, index))) => Err(Error::EmptySlice { mode, index }),
            _ => Ok(tensor),
        }
    }

    /// The length of each mode.
    pub fn shape(&self) -> &[usize] {
        self.values.shape()
    }

    /// The number of entries that are missing.
    pub fn missing(&self) -> usize {
        let all = self.mask.iter().flat_map(Tensor::as_slice);
        all.filter(|&&present| present == 0.0).count()
    }

    /// The fewest entries in any slice, with its mode and index, if any entry is missing.
    fn emptiest_slice(&self) -> Option<(usize, (usize, usize))> {
        let (mask, (&last, leading)) = (self.mask.as_ref()?, self.shape().split_last()?);
        let mut counts = Vec::from_iter(self.shape().iter().map(|&n| vec![0.0; n]));
        let mut index = vec![0; leading.len()];
        for fibre in mask.as_slice().chunks(last) {
            let present: f64 = fibre.iter().sum();
            (counts.iter_mut().zip(&index)).for_each(|(counts, &i)| counts[i] += present);
            (counts[leading.len()].iter_mut().zip(fibre)).for_each(|(count, x)| *count += x);
            advance(&mut index, leading);
        }
        let slices = (counts.iter().enumerate()).flat_map(|(mode, counts)| {
            counts
                .iter()
                .enumerate()
                .map(move |(i, &count)| (count as usize, (mode, i)))
        });
        slices.min()
    }

    /// Refuses a rank that has more unknowns than there are entries, in all or in some slice.
    pub(crate) fn check_rank(&self, rank: usize) -> Result<(), Error> {
        let Some((fewest, slice)) = self.emptiest_slice() else {
            return Ok(());
        };
        let unknowns = 1 + self.shape().iter().map(|n| n - 1).sum::<usize>();
        let in_all = (self.values.as_slice().len() - self.missing()) / unknowns;
        let (most, slice) = (fewest.min(in_all), (fewest < in_all).then_some(slice));
        if rank > most {
            Err(Error::Undetermined { rank, most, slice })
        } else {
            Ok(())
        }
    }

    fn is_present(&self, at: usize) -> bool {
        self.mask
            .as_ref()
            .is_none_or(|mask| mask.as_slice()[at] != 0.0)
    }

    /// The tensor less a model, with 0 where an entry is missing.
    pub(crate) fn residual(&self, cp: &Cp) -> Result<Vec<f64>, Error> {
        let mut entries = cp.to_tensor()?.into_vec();
        for (at, (entry, value)) in entries.iter_mut().zip(self.values.as_slice()).enumerate() {
            *entry = if self.is_present(at) {
                value - *entry
            } else {
                0.0
            };
        }
        Ok(entries)
    }

    /// ‖T − model‖/‖T‖ over the entries present.
    pub(crate) fn relative_error(&self, cp: &Cp) -> Result<f64, Error> {
        Ok(norm(&self.residual(cp)?) / self.values.norm().max(f64::MIN_POSITIVE))
    }

    /// The tensor without a random share of its entries, and with those alone.
    pub(crate) fn split(&self, share: f64, seed: u64) -> Result<[Self; 2], Error> {
        let (values, mut rng) = (self.values.as_slice(), stream(seed, usize::MAX));
        let held = Vec::from_iter(values.iter().map(|_| rng.random::<f64>() < share));
        let part = |wanted: bool| {
            let mask = Vec::from_iter(
                (0..values.len()).map(|at| f64::from(self.is_present(at) && held[at] == wanted)),
            );
            Ok(Self {
                values: Tensor::new(
                    self.shape(),
                    values.iter().zip(&mask).map(|(x, kept)| x * kept).collect(),
                )?,
                mask: Some(Tensor::new(self.shape(), mask)?),
            })
        };
        Ok([part(false)?, part(true)?])
    }
}
