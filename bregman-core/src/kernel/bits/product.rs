/// To add to each row of `out` the rows of `table`, at most 64, that its mask picks.
pub(super) struct Product<'a, T> {
    pub masks: &'a [u64],
    pub table: &'a [T],
    pub width: usize,
    pub out: &'a mut [T],
    pub needed: Needed,
}

/// How much of a product matters to the left of its first column. Each column adds one to both.
#[derive(Clone, Copy)]
pub(super) struct Needed {
    /// The rows of the table that are not zero.
    pub table_rows: usize,
    /// The rows of the result that are read.
    pub masks: usize,
}

impl<T> Product<'_, T> {
    /// The cells in a cache line.
    pub const LINE: usize = 64 / size_of::<T>();

    #[inline(always)]
    pub fn table_rows(&self) -> usize {
        self.table.len() / self.width
    }

    /// The cache lines in a row.
    #[inline(always)]
    pub fn lines(&self) -> usize {
        self.width / Self::LINE
    }

    /// What matters to one cache line of the rows.
    #[inline(always)]
    pub fn needed_by(&self, line: usize) -> Needed {
        let columns = (line + 1) * Self::LINE;
        Needed {
            table_rows: self.table_rows().min(self.needed.table_rows + columns),
            masks: self.masks.len().min(self.needed.masks + columns),
        }
    }
}
