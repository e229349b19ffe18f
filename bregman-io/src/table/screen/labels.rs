//! The labels of a column: which are the same, and in what order they stand.

use std::collections::{BTreeMap, BTreeSet};

use crate::table::options::TableOptions;
use crate::table::order::{items, known, place};
use crate::table::raw::Table;
use crate::table::value::{Value, fold, truth};
use crate::wording::{count, quoted, some_names, some_of};
use crate::{Result, Run, Schema, bail, message};

impl Table {
    /// Gives labels that differ only in case, spacing or Unicode form their commonest spelling.
    pub(super) fn merge_spellings(&mut self, run: &Run) {
        let merges = Vec::from_iter((0..self.width()).map(|column| self.respellings(column)));
        let changed = self.rewrite(|_, column| {
            let change =
                |[from, to]: &[String; 2]| (Value::Text(from).into(), Some(Value::Text(to).into()));
            merges[column].iter().map(change).collect()
        });
        if changed > 0 {
            let pairs = BTreeSet::from_iter(merges.iter().flatten());
            let pairs = pairs
                .iter()
                .map(|[from, to]| format!("{} as {}", quoted(from), quoted(to)));
            let (source, cells) = (self.source(), count(changed, "cell"));
            run.notice(format!("{source}: respelt {cells}: {}", some_of(pairs)));
        }
    }

    fn respellings(&self, column: usize) -> Vec<[String; 2]> {
        let mut groups: BTreeMap<String, Vec<(usize, &str)>> = BTreeMap::new();
        for (value, times) in self.tallies[column].seen() {
            if let Value::Text(word) = value {
                groups.entry(fold(word)).or_default().push((times, word));
            }
        }
        // Where case is all that tells a column's values apart, as in AA, Aa and aa, it is meant.
        // So is a capital inside a word, as in had and hAd, unless one spelling clearly prevails.
        let is_meant = |group: &Vec<(usize, &str)>| {
            let all: usize = group.iter().map(|&(times, _)| times).sum();
            let rises = |word: &str| {
                (word.chars().zip(word.chars().skip(1)))
                    .any(|(a, b)| a.is_lowercase() && b.is_uppercase())
            };
            let rising = group.iter().filter(|(_, word)| rises(word));
            (all..=2 * all).contains(&(3 * rising.map(|&(times, _)| times).sum::<usize>()))
        };
        if groups.len() < 2 || groups.values().any(is_meant) {
            return Vec::new();
        }
        let mut merges = Vec::new();
        for group in groups.values() {
            let usual = group.iter().max().map_or("", |&(_, word)| word);
            let others = group.iter().filter(|(_, word)| *word != usual);
            merges.extend(others.map(|(_, word)| [word, usual].map(str::to_owned)));
        }
        merges
    }

    /// Gives each column its scale: the model's, the user's, or a known one.
    pub(super) fn find_scales(
        &mut self,
        options: &TableOptions,
        matching: Option<&Schema>,
    ) -> Result<()> {
        if let Some(schema) = matching {
            for (column, about) in self.about.iter_mut().enumerate() {
                about.scale = schema.scale(column).to_vec();
            }
            return Ok(());
        }
        for list in &options.levels {
            self.apply_scale(items(list).map(str::to_owned).collect())?;
        }
        if let Some(blank) = options.blank.as_deref().and_then(Value::parse) {
            let means_yes =
                blank == Value::Number(1.0) || blank.text().and_then(truth) == Some(true);
            for (tally, about) in self.tallies.iter().zip(&mut self.about) {
                let is_box = tally.size() == 2
                    && tally.texts > 0
                    && tally.values().any(|value| value == blank);
                if is_box && about.scale.is_empty() {
                    let mut pair = Vec::from_iter(tally.values());
                    pair.sort_by_key(|&value| (value == blank) == means_yes);
                    about.scale = pair.into_iter().map(Value::label).collect();
                }
            }
        }
        let mut found: BTreeMap<Vec<&str>, Vec<usize>> = BTreeMap::new();
        for (column, tally) in self.tallies.iter().enumerate() {
            if tally.is_text() && self.about[column].scale.is_empty() {
                found
                    .entry(tally.words().collect())
                    .or_default()
                    .push(column);
            }
        }
        let orders = Vec::from_iter(found.into_iter().filter_map(|(words, columns)| {
            Some((
                Vec::from_iter(known(&words)?.into_iter().map(str::to_owned)),
                columns,
            ))
        }));
        for (own, columns) in &orders {
            // An answer that nobody gave to one item still has its rank.
            let completes = |other: &&Vec<String>| {
                other.len() == own.len() + 1
                    && own.len() > 2
                    && own.iter().all(|word| other.contains(word))
            };
            let scale = orders
                .iter()
                .map(|(other, _)| other)
                .find(completes)
                .unwrap_or(own);
            columns
                .iter()
                .for_each(|&column| self.about[column].scale = scale.clone());
        }
        Ok(())
    }

    /// Gives a scale to the columns whose values all lie on it.
    fn apply_scale(&mut self, scale: Vec<String>) -> Result<()> {
        let listed = some_names(&scale);
        if scale.len() < 2 || BTreeSet::from_iter(&scale).len() < scale.len() {
            bail!(levels " needs two or more different labels, not {listed}");
        }
        let (mut is_used, mut nearest) = (false, None);
        for (column, tally) in self.tallies.iter().enumerate().filter(|(_, t)| !t.has_many) {
            let (on, off): (Vec<_>, Vec<_>) =
                tally.values().partition(|&v| place(&scale, v).is_some());
            match off.first() {
                None => {
                    is_used = true;
                    if self.about[column].scale.is_empty() {
                        self.about[column].scale = scale.clone();
                    }
                }
                Some(&value) if on.len() >= off.len() => {
                    nearest = nearest.or(Some((column, value)))
                }
                Some(_) => {}
            }
        }
        match (is_used, nearest) {
            (true, _) => Ok(()),
            (false, Some((column, value))) => {
                let problem = message!("{value} is not among " levels "; add it, or pass " na " if it is no answer");
                Err(self.error_at_first(column, Some(value), problem))
            }
            (false, None) => bail!((self.source()) ": no column has only the " levels " {listed}"),
        }
    }

    /// Says where an order that decides the sign of edges was not known.
    pub fn note_unknown_orders(&self, run: &Run) {
        let is_unknown = |&j: &usize| {
            self.tallies[j].is_text()
                && self.tallies[j].size() == 2
                && self.about[j].scale.is_empty()
        };
        let columns = Vec::from_iter((0..self.width()).filter(is_unknown));
        if let Some(&first) = columns.first() {
            let words = Vec::from_iter(self.tallies[first].words());
            let (source, high) = (self.source(), quoted(words[1]));
            let names = some_names(columns.iter().map(|&j| &self.names()[j]));
            let reversed = format!("{},{}", words[1], words[0]);
            let reversed = if reversed.contains(|c: char| !c.is_alphanumeric() && c != ',') {
                quoted(&reversed)
            } else {
                reversed
            };
            run.notice(message!(
                "{source}: the labels of {names} have no known order, which decides the signs of \
                 edges; {high} is taken as the higher, and " levels="{reversed}" " would reverse that"
            ));
        }
    }
}
