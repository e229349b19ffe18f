//! Sorting data from what only stands among it.
//!
//! Where the file settles a matter, the table is mended and a notice says so. Where it does not,
//! the table is refused with the cell, and the option that settles it.

mod codes;
pub mod columns;
mod gaps;
mod labels;
mod matrix;
mod sums;
mod value_labels;

use super::options::TableOptions;
use super::raw::Table;
use crate::wording::count;
use crate::{Result, Run, Schema, message};

impl Table {
    /// Applies every rule. A table that is `matching` a model keeps that model's columns and scales.
    pub(super) fn screen(
        &mut self,
        options: &TableOptions,
        matching: Option<&Schema>,
        is_array: bool,
        run: &Run,
    ) -> Result<()> {
        if let Some(rows) = options.covariance {
            return self.draw_from_matrix(rows, run);
        }
        // An array is counted as it is read.
        if !is_array {
            self.leave_out_sums(run)?;
            self.count();
        }
        let is_coded = matching.is_some_and(Schema::is_discrete);
        self.clear_gaps(options, matching, run);
        if !is_coded {
            self.merge_spellings(run);
        }
        if matching.is_none() {
            self.refuse_matrix()?;
            if !is_array {
                self.leave_out_columns(options, run)?;
            }
            self.hint_at_transposing(options, run);
        }
        self.refuse_surplus()?;
        if !is_coded && self.carried.is_none() {
            self.refuse_doubtful_gaps(options)?;
        }
        if !is_coded && !options.suspects_are_data() {
            self.refuse_codes()?;
        }
        let pairs = self.apply_value_labels(matching, run);
        self.find_scales(options, matching)?;
        self.order_by_codes(pairs);
        if let Some(target) = &mut self.target {
            target.count();
            target.clear_gaps(options, None, run);
            target.merge_spellings(run);
            target.refuse_surplus()?;
            if !options.suspects_are_data() {
                target.refuse_codes()?;
            }
            let pairs = target.apply_value_labels(None, run);
            target.order_by_codes(pairs);
        }
        Ok(())
    }

    fn hint_at_transposing(&self, options: &TableOptions, run: &Run) {
        let (source, rows, width) = (self.source(), self.rows(), self.width());
        if !options.transpose && width >= 10 && width > 2 * rows {
            let rows = count(rows, "row");
            run.notice(message!(
                "{source}: {rows} of {width} variables; pass " transpose " if each row is a variable"
            ));
        }
    }
}
