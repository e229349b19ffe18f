//! Where each entry of a symmetric tensor is packed.
//!
//! Indices are sorted ascending, and the first runs fastest. So the entries whose indices are all
//! below k come first, whatever the dimension.

/// The number of sorted indices: `dim + order - 1` choose `order`.
pub(super) fn packed_len(dim: usize, order: usize) -> Option<usize> {
    (0..order).try_fold(1_usize, |len, k| {
        Some(len.checked_mul(dim.checked_add(k)?)? / (k + 1))
    })
}

/// Calls `visit` on every sorted index, in packed order.
pub(super) fn for_each_index(dim: usize, order: usize, mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; order];
    loop {
        visit(&index);
        if let [first, second, ..] = &mut index[..]
            && first < second
        {
            *first += 1;
            continue;
        }
        let limit = |p: usize| index.get(p + 1).copied().unwrap_or(dim - 1);
        let Some(p) = (0..order).find(|&p| index[p] < limit(p)) else {
            return;
        };
        index[p] += 1;
        index[..p].fill(0);
    }
}

/// The number of distinct permutations of a sorted index.
pub(super) fn multiplicity(index: &[usize]) -> f64 {
    let (mut orderings, mut repeats, mut run) = (1.0, 1.0, 1.0);
    for p in 1..index.len() {
        run = if index[p] == index[p - 1] {
            run + 1.0
        } else {
            1.0
        };
        orderings *= (p + 1) as f64;
        repeats *= run;
    }
    orderings / repeats
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// `offsets[p][i]` counts the sorted indices of length p + 1 that stay below i.
    offsets: Vec<Vec<usize>>,
}

impl Layout {
    pub(super) fn new(dim: usize, order: usize) -> Self {
        let running_total = |row: &Vec<usize>| {
            let totals = row.iter().scan(0_usize, |total, &count| {
                *total = total.saturating_add(count);
                Some(*total)
            });
            Some(totals.collect())
        };
        let rows = std::iter::successors(Some((0..=dim).collect()), running_total);
        Self {
            offsets: rows.take(order).collect(),
        }
    }

    pub(super) fn position(&self, sorted: &[usize]) -> usize {
        sorted
            .iter()
            .zip(&self.offsets)
            .map(|(&i, offsets)| offsets[i])
            .sum()
    }

    /// The number of sorted indices of this length, at least 1, that stay below `bound`.
    pub(super) fn count(&self, length: usize, bound: usize) -> usize {
        self.offsets[length - 1][bound]
    }

    /// Calls `visit(i, position)` for each i that completes `rest`, a sorted index one short.
    pub(super) fn fibre(&self, rest: &[usize], mut visit: impl FnMut(usize, usize)) {
        let shifted = rest.iter().zip(&self.offsets[1..]);
        let mut base: usize = shifted.map(|(&j, offsets)| offsets[j]).sum();
        let mut start = 0;
        for (p, offsets) in self.offsets.iter().enumerate() {
            let end = rest.get(p).copied().unwrap_or(offsets.len() - 1);
            for (i, offset) in (start..end).zip(&offsets[start..end]) {
                visit(i, base + offset);
            }
            if p < rest.len() {
                base = base + offsets[end] - self.offsets[p + 1][end];
            }
            start = end;
        }
    }
}
