//! Where each field and coupling block lies among the parameters.

use std::ops::Range;

use bregman_core::kernel::pairs;
use bregman_core::{Error, check};

/// The number of states of a protein alignment, for which the block loops are unrolled.
const PROTEIN: usize = 21;

/// A *feature* is one state of one site, and a *strip* the blocks (i, j) of one i with every j > i.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shape {
    levels: Vec<usize>,
    /// Each site's first feature, and then the number of features.
    offsets: Vec<usize>,
    /// Each strip's first parameter, and then the number of parameters.
    strips: Vec<usize>,
}

impl Shape {
    /// Fails unless the levels are valid and their parameters can be allocated.
    pub fn new(levels: &[usize]) -> Result<Self, Error> {
        let shape = Self::of_any_size(levels)?;
        check::allocation::<f64>("couplings", &[shape.parameters()])?;
        Ok(shape)
    }

    /// The same where the parameters are never held together.
    pub fn of_any_size(levels: &[usize]) -> Result<Self, Error> {
        check::levels(levels)?;
        let starts = |first: usize, sizes: &mut dyn Iterator<Item = usize>| {
            let mut starts = vec![first];
            sizes.for_each(|size| starts.push(starts[starts.len() - 1].saturating_add(size)));
            starts
        };
        let offsets = starts(0, &mut levels.iter().copied());
        let features = offsets[levels.len()];
        let later = offsets[1..].iter().map(|end| features - end);
        let mut sizes = later.zip(levels).map(|(n, &q)| n.saturating_mul(q));
        let strips = starts(features, &mut sizes);
        Ok(Self {
            levels: levels.to_vec(),
            offsets,
            strips,
        })
    }

    #[inline]
    pub fn levels(&self) -> &[usize] {
        &self.levels
    }

    #[inline]
    pub fn sites(&self) -> usize {
        self.levels.len()
    }

    #[inline]
    pub fn features(&self) -> usize {
        self.offsets[self.sites()]
    }

    pub fn parameters(&self) -> usize {
        self.strips[self.sites()]
    }

    /// The features of a site, which are also the places of its fields.
    #[inline]
    pub fn field(&self, site: usize) -> Range<usize> {
        self.offsets[site]..self.offsets[site + 1]
    }

    /// The features of adjacent sites.
    pub fn span(&self, sites: &Range<usize>) -> Range<usize> {
        self.offsets[sites.start]..self.offsets[sites.end]
    }

    /// The feature of a site in a state.
    #[inline]
    pub fn feature(&self, site: usize, state: u8) -> usize {
        self.offsets[site] + usize::from(state)
    }

    /// The block of i < j within strip i. It has a row for each state of i.
    #[inline]
    pub fn in_strip(&self, i: usize, j: usize) -> Range<usize> {
        let start = self.levels[i] * (self.offsets[j] - self.offsets[i + 1]);
        start..start + self.levels[i] * self.levels[j]
    }

    /// The block of i < j among the parameters.
    #[inline]
    pub fn block(&self, i: usize, j: usize) -> Range<usize> {
        let Range { start, end } = self.in_strip(i, j);
        self.strips[i] + start..self.strips[i] + end
    }

    /// The place of the coupling of site i in state a with site j ≠ i in state b.
    #[inline]
    pub fn coupling(&self, (i, a): (usize, usize), (j, b): (usize, usize)) -> usize {
        if i < j {
            self.block(i, j).start + a * self.levels[j] + b
        } else {
            self.block(j, i).start + b * self.levels[i] + a
        }
    }

    /// The pairs i < j in row order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        pairs::all(self.sites())
    }

    /// Splits a vector like the parameters into its fields and its strips.
    pub fn split_mut<'a>(&self, vector: &'a mut [f64]) -> (&'a mut [f64], Vec<&'a mut [f64]>) {
        let (fields, mut rest) = vector.split_at_mut(self.features());
        let sizes = self.strips.windows(2).map(|ends| ends[1] - ends[0]);
        let strips = sizes.map_while(|size| rest.split_off_mut(..size));
        (fields, strips.collect())
    }
}

/// Calls `work(rows, columns)`, with constants in the commonest case. Mark it `#[inline(always)]`.
#[inline(always)]
pub(crate) fn unrolled(rows: usize, columns: usize, work: impl FnOnce(usize, usize)) {
    if (rows, columns) == (PROTEIN, PROTEIN) {
        work(PROTEIN, PROTEIN);
    } else {
        work(rows, columns);
    }
}
