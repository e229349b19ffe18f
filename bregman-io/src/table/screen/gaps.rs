//! Which cells are missing, where the marks in them do not say.

use crate::table::options::TableOptions;
use crate::table::order::{known, place};
use crate::table::raw::Table;
use crate::table::value::{Value, fold, is_mark, truth};
use crate::wording::{count, quoted, some_names};
use crate::{Result, Run, Schema, message};

impl Table {
    /// Makes cells missing: those with the user's codes, and marks that were read as text in case
    /// they are levels, where they are not.
    pub(super) fn clear_gaps(
        &mut self,
        options: &TableOptions,
        matching: Option<&Schema>,
        run: &Run,
    ) {
        let codes = Vec::from_iter(
            options
                .missing_codes()
                .map(|code| Value::parse(code).unwrap_or(Value::Text(code))),
        );
        let before = Vec::from_iter(self.tallies.iter().map(|tally| tally.missing));
        let cleared = self.rewrite(|table, column| {
            let tally = &table.tallies[column];
            let is_listed = |value: &Value| {
                codes.iter().any(|code| {
                    code == value
                        || code
                            .text()
                            .zip(value.text())
                            .is_some_and(|(a, b)| fold(a) == fold(b))
                })
            };
            let unlisted = codes
                .iter()
                .copied()
                .filter(|code| tally.has_many && code.is_number());
            let values = tally.values().filter(is_listed).chain(unlisted);
            values.map(|value| (value.into(), None)).collect()
        });
        if cleared > 0 {
            let (source, cells) = (self.source(), count(cleared, "cell"));
            run.notice(message!("{source}: took {cells} for missing, by " na));
            let has_code_within = |&j: &usize| {
                let (tally, numbers) = (
                    &self.tallies[j],
                    codes.iter().filter_map(|code| code.number()),
                );
                tally.missing > before[j]
                    && numbers
                        .into_iter()
                        .any(|x| tally.range[0] < x && x < tally.range[1])
            };
            let names = some_names(
                (0..self.width())
                    .filter(has_code_within)
                    .map(|j| &self.names()[j]),
            );
            if !names.is_empty() {
                run.warn(message!("{source}: a code of " na " lies among the values of {names}, where it may have been data"));
            }
        }
        self.rewrite(|table, column| {
            let tally = &table.tallies[column];
            let (marks, words): (Vec<&str>, Vec<&str>) = tally
                .words()
                .filter(|word| !word.is_empty())
                .partition(|word| is_mark(word));
            let is_level = |mark: &str| match matching.filter(|it| !it.levels(column).is_empty()) {
                Some(schema) => place(schema.levels(column), Value::Text(mark)).is_some(),
                None => tally.numbers == 0 && !words.is_empty() && known(&words).is_none(),
            };
            let marks = marks.iter().filter(|mark| !is_level(mark));
            marks.map(|mark| (Value::Text(mark).into(), None)).collect()
        });
    }

    /// Refuses a column whose missing cells are more likely answers.
    pub(super) fn refuse_doubtful_gaps(&self, options: &TableOptions) -> Result<()> {
        let has = |column: usize, mark: &str| {
            self.cells.spelt(column).marks.iter().any(|own| own == mark)
        };
        let is_abbreviated = |column: usize| {
            let is_code = |word: &str| {
                (2..=5).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_uppercase())
            };
            let words = Vec::from_iter(self.tallies[column].words());
            self.tallies[column].is_text()
                && words.iter().all(|word| is_code(word))
                && known(&words).is_none()
        };
        // A mark that the file uses in other columns too is a mark.
        let has_na_elsewhere = (0..self.width()).any(|j| has(j, "NA") && !is_abbreviated(j));
        let has_few_abbreviated = (0..self.width()).filter(|&j| has(j, "NA")).count() <= 2;
        for (column, tally) in self.tallies.iter().enumerate() {
            let [mark] = &self.cells.spelt(column).marks[..] else {
                continue;
            };
            if 10 * tally.missing < self.rows() || tally.missing < 2 {
                continue;
            }
            let only = tally.values().next().filter(|_| tally.size() == 1);
            let is_tick = |value: &Value| {
                *value != Value::Number(0.0) && value.text().and_then(truth) != Some(false)
            };
            let gaps = count(tally.missing, "cell");
            let problem = if mark.is_empty() {
                let Some(only) = only.filter(|only| is_tick(only) && options.blank.is_none())
                else {
                    continue;
                };
                message!(
                    "the column holds only {only} and is empty in {gaps}, as a tick box is; pass "
                    blank="0" " if every empty cell means no, or " blank="NA" " if it is missing"
                )
            } else {
                let is_other_level =
                    only.is_some_and(|only| !only.is_number()) && mark.eq_ignore_ascii_case("null");
                let is_region = mark == "NA"
                    && is_abbreviated(column)
                    && has_few_abbreviated
                    && !has_na_elsewhere;
                if !(is_other_level || is_region)
                    || options
                        .missing_codes()
                        .any(|code| code.eq_ignore_ascii_case(mark))
                {
                    continue;
                }
                let (word, other) = (
                    quoted(mark),
                    quoted(tally.words().next().unwrap_or_default()),
                );
                message!(
                    "{word}, in {gaps}, may be a level like {other}; pass " na="none" " if it is, or "
                    na="{mark}" " if those cells are missing"
                )
            };
            return Err(self.error_at_first(column, None, problem));
        }
        Ok(())
    }
}
