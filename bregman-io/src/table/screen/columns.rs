//! Columns that are not variables: identifiers, dates, comments and empty ones.

use std::collections::HashSet;

use crate::limits::LEVELS;
use crate::schema::LeftOut;
use crate::table::dictionary::SURPLUS_TEXT;
use crate::table::options::TableOptions;
use crate::table::raw::Table;
use crate::table::tally::Tally;
use crate::table::value::{Value, are_amounts, truth};
use crate::wording::{count, some_names};
use crate::{Result, Run, bail, ensure, message};

/// Fewer values than this can all differ by chance.
const ROWS_TO_TELL: usize = 8;
/// It takes this many to tell an identifier whose name does not say so.
const ROWS_TO_TELL_UNNAMED: usize = 30;

/// What Qualtrics, SurveyMonkey and LimeSurvey add to the answers. The first few are theirs alone.
const SURVEY_RECORDS: [&str; 27] = [
    "responseid",
    "respondentid",
    "ipaddress",
    "submitdate",
    "startdate",
    "enddate",
    "status",
    "progress",
    "durationinseconds",
    "finished",
    "recordeddate",
    "recipientlastname",
    "recipientfirstname",
    "recipientemail",
    "externalreference",
    "locationlatitude",
    "locationlongitude",
    "distributionchannel",
    "userlanguage",
    "collectorid",
    "emailaddress",
    "firstname",
    "lastname",
    "customdata1",
    "lastpage",
    "startlanguage",
    "seed",
];
/// Words in the name of an identifier, and words that may as well name an amount.
const IDENTIFIERS: [&str; 8] = [
    "id", "ids", "userid", "caseid", "subjid", "seqn", "rownames", "unnamed",
];
const NUMBERINGS: [&str; 17] = [
    "no",
    "nr",
    "num",
    "number",
    "code",
    "index",
    "row",
    "obs",
    "case",
    "record",
    "serial",
    "pid",
    "subject",
    "participant",
    "respondent",
    "person",
    "patient",
];

/// Names of amounts that may well count up from row to row.
const TIMES: [&str; 12] = [
    "t", "time", "second", "minute", "hour", "day", "week", "month", "year", "age", "trial", "dose",
];

/// The positions of a survey tool's own columns, if the names are those of such an export.
pub fn survey_records<S: AsRef<str>>(names: &[S]) -> Vec<usize> {
    let find = |(position, name): (usize, &S)| {
        let letters = name.as_ref().chars().filter(char::is_ascii_alphanumeric);
        let name = String::from_iter(letters).to_lowercase();
        Some((
            position,
            SURVEY_RECORDS.iter().position(|own| *own == name)?,
        ))
    };
    let found = Vec::from_iter(names.iter().enumerate().filter_map(find));
    let is_export = found.len() >= 3 && found.iter().any(|&(_, which)| which < 4);
    (found
        .into_iter()
        .filter(|_| is_export)
        .map(|(position, _)| position))
    .collect()
}

/// The words of a name such as `subject_id` or `ResponseID`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((after_lower && character.is_uppercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
        after_lower = character.is_lowercase();
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether a text starts as a date or a time does, such as 2024-01-05, 5/1/24, 5 Jan 2024 or 09:30.
fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ];
    let is_number =
        |part: &str| matches!(part.len(), 1 | 2 | 4) && part.bytes().all(|b| b.is_ascii_digit());
    let is_part = |part: &str| {
        is_number(part)
            || MONTHS
                .iter()
                .any(|month| part.to_lowercase().starts_with(month))
    };
    let parts = text
        .split(['-', '/', '.', ' ', ',', 'T'])
        .filter(|part| !part.is_empty());
    let parts = Vec::from_iter(parts.take(3));
    let is_time = text
        .split_once(':')
        .is_some_and(|(hour, rest)| is_number(hour) && rest.get(..2).is_some_and(is_number));
    is_time || (parts.len() == 3 && parts.iter().all(|part| is_part(part)))
}

impl Table {
    /// Leaves out the columns that hold no variable, unless they were asked for.
    pub(super) fn leave_out_columns(&mut self, options: &TableOptions, run: &Run) -> Result<()> {
        let varying = self.tallies.iter().filter(|tally| tally.size() > 1);
        let answers = HashSet::<&str>::from_iter(varying.flat_map(Tally::words));
        let is_remark =
            |word: &str| word.len() > 1 && truth(word).is_none() && !answers.contains(word);
        let mut found = Vec::with_capacity(self.width());
        for (column, (tally, about)) in self.tallies.iter().zip(&self.about).enumerate() {
            let is_first = self.origin.positions[column] == 0;
            found.push(match tally.filled() {
                0 if !about.is_wanted => Some("no values"),
                _ if about.is_wanted || self.width() == 1 => None,
                _ if is_first && options.row_labels == Some(false) => None,
                texts
                    if tally.size() == 1
                        && tally.words().any(is_remark)
                        && texts >= ROWS_TO_TELL
                        && 10 * tally.missing < self.rows() =>
                {
                    Some("one text throughout")
                }
                _ if tally.texts > tally.numbers => self.judge_text(column)?,
                _ => self.judge_numbers(column, is_first)?,
            });
        }
        let mut reasons = Vec::from_iter(found.iter().flatten().copied());
        if reasons.is_empty() {
            return Ok(());
        }
        let is_any_left = reasons.len() < self.width();
        reasons.sort_unstable();
        reasons.dedup();
        let source = self.source().to_owned();
        for reason in reasons {
            let names = self.origin.names.iter().zip(&found);
            let names = Vec::from_iter(
                names
                    .filter(|(_, own)| **own == Some(reason))
                    .map(|(name, _)| name),
            );
            let (columns, listed) = (count(names.len(), "column"), some_names(&names));
            ensure!(
                is_any_left,
                "{source}: no column holds a variable, and {listed} hold {reason}; " keep
                " takes a column that it names"
            );
            run.notice(format!(
                "{source}: left out {columns} with {reason}: {listed}"
            ));
            self.left_out
                .extend(names.into_iter().map(|name| LeftOut::new(name, reason)));
        }
        self.retain(&Vec::from_iter(found.iter().map(Option::is_none)));
        Ok(())
    }

    fn is_named(&self, column: usize, list: &[&str]) -> bool {
        let words = words(&self.names()[column]);
        let ends = words.first().into_iter().chain(words.last());
        ends.into_iter().any(|word| list.contains(&word.as_str()))
    }

    fn judge_text(&self, column: usize) -> Result<Option<&'static str>> {
        let tally = &self.tallies[column];
        let different = tally.words().count();
        if 4 * tally.words().filter(|word| is_date(word)).count() > 3 * different {
            return Ok(Some("dates or times"));
        }
        // Letters are residues or codes, and formatted numbers are refused as such.
        if tally.words().all(|word| word.chars().count() == 1)
            || (different > 1 && are_amounts(tally.words()))
        {
            return Ok(None);
        }
        let single = tally
            .seen()
            .filter(|(value, times)| !value.is_number() && *times == 1)
            .count();
        let is_sparse = self.rows() >= ROWS_TO_TELL && 4 * tally.filled() <= self.rows();
        if (is_sparse && single == tally.texts)
            || (single >= ROWS_TO_TELL && 5 * single >= 4 * different)
        {
            if 2 * single >= tally.texts || tally.has_surplus() {
                return Ok(Some("identifiers or comments"));
            }
            let (source, place, name) = (
                self.source(),
                self.origin.column(column),
                &self.names()[column],
            );
            bail!(
                "{source}: {place} has {single} texts that occur once, as comments do; leave it out \
                 with " drop ", or pass " categorical="{name}" " to take each as a level"
            );
        }
        self.refuse_repeated_identifier(column).map(|()| None)
    }

    fn judge_numbers(&self, column: usize, is_first: bool) -> Result<Option<&'static str>> {
        let (tally, rows) = (&self.tallies[column], self.rows());
        let is_named = self.is_named(column, &IDENTIFIERS);
        let may_be = self.is_named(column, &NUMBERINGS);
        let span = tally.range[1] - tally.range[0] + 1.0;
        let is_first = is_first && !self.is_named(column, &TIMES);
        let counts_rows = is_first && span == rows as f64 && matches!(tally.range[0], 0.0 | 1.0);
        if !(is_named || may_be || counts_rows) || tally.texts > 0 || rows < ROWS_TO_TELL {
            return Ok(None);
        }
        let whole = |(_, value): (usize, Value)| value.number().filter(|x| x.fract() == 0.0);
        let Some(mut numbers) = self.column(column).map(whole).collect::<Option<Vec<f64>>>() else {
            return Ok(None);
        };
        let is_rising = numbers.is_sorted();
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        let all_differ = numbers.len() == tally.numbers && numbers.len() >= ROWS_TO_TELL;
        let is_serial = match may_be {
            true => is_rising || span <= 1.5 * rows as f64,
            false => is_rising && rows >= ROWS_TO_TELL_UNNAMED,
        };
        match all_differ {
            true => Ok((is_named || is_serial).then_some("identifiers")),
            false => self.refuse_repeated_identifier(column).map(|()| None),
        }
    }

    /// A party's or a site's identifier, with a few values, is a variable.
    fn refuse_repeated_identifier(&self, column: usize) -> Result<()> {
        let (source, place, name) = (
            self.source(),
            self.origin.column(column),
            &self.names()[column],
        );
        let is_person = words(name).len() == 1 && self.is_named(column, &NUMBERINGS[12..]);
        ensure!(
            self.tallies[column].size() <= 10 || !(is_person || self.is_named(column, &IDENTIFIERS)),
            "{source}: {place} is named as an identifier, and its values repeat; pass " cluster="{name}"
            " if it groups the rows, leave it out with " drop ", or name it in " keep
        );
        Ok(())
    }

    /// Refuses a column with more texts than were kept.
    pub(super) fn refuse_surplus(&self) -> Result<()> {
        let Some(column) = self.tallies.iter().position(|tally| tally.has_surplus()) else {
            return Ok(());
        };
        let tally = &self.tallies[column];
        if tally.numbers > tally.texts || are_amounts(tally.words()) {
            return Err(self.stray_text(column));
        }
        let problem = message!(
            "the column has more than the limit of {LEVELS} different texts; leave it out with " drop
        );
        Err(self.error_at_first(column, Some(SURPLUS_TEXT), problem))
    }
}
