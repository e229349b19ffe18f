//! Small tables that say something of each variable, such as its group.

use std::collections::BTreeMap;

use super::record::Record;
use crate::input::{Input, Lines};
use crate::table::options::Delimiter;
use crate::table::value::{Value, fold, without_formula_guard};
use crate::wording::{count, quoted, some_names};
use crate::{Result, Run, Within, bad_input, ensure};

/// For each of the `names`, what `parse` makes of the cells after it on its line, if it has one.
///
/// The `headings` are those of the cells. The file may have a header or not.
fn read<T>(
    input: Input,
    (names, headings): (&[String], &[&str]),
    run: &Run,
    parse: impl Fn(&[&str]) -> Result<T>,
) -> Result<Vec<Option<T>>> {
    let source = input.name().to_owned();
    let mut lines = Lines::new(input.into_text(None, run)?);
    let (mut found, mut others) = (Vec::from_iter(names.iter().map(|_| None)), Vec::new());
    let (mut record, mut delimiter) = (Record::default(), None);
    while lines.advance().within(&source)? {
        let (line, is_first) = (lines.text().within(&source)?, delimiter.is_none());
        if line.trim().is_empty() || line.starts_with("# ") || line.starts_with("sep=") {
            continue;
        }
        let marks = |mark: &Delimiter| {
            line.bytes()
                .filter(|&byte| byte == mark.byte())
                .count()
                .min(headings.len())
        };
        let best = [Delimiter::Comma, Delimiter::Semicolon, Delimiter::Tab]
            .into_iter()
            .max_by_key(marks);
        let delimiter = *delimiter.get_or_insert(best.unwrap_or(Delimiter::Comma));
        record.read(&mut lines, delimiter).within(&source)?;
        let cells = Vec::from_iter(record.cells().map(without_formula_guard));
        let (place, name) = (format!("{source}: line {}", record.line), cells[0]);
        let alike = || names.iter().position(|own| fold(own) == fold(name));
        let is_header = cells
            .get(1)
            .is_some_and(|cell| cell.eq_ignore_ascii_case(headings[0]));
        match names.iter().position(|own| own == name).or_else(alike) {
            _ if record.filled_len() == 0 || (is_first && is_header) => {}
            None => others.extend((!is_first).then(|| name.to_owned())),
            Some(at) => {
                let wanted = headings.join(" and ");
                ensure!(
                    cells.len() > headings.len(),
                    "{place}: {} has no {wanted}",
                    quoted(name)
                );
                ensure!(
                    found[at].is_none(),
                    "{place}: {} is there twice",
                    quoted(name)
                );
                found[at] = Some(parse(&cells[1..]).within(place)?);
            }
        }
    }
    ensure!(
        found.iter().any(Option::is_some),
        "{source}: no line starts with a variable, such as {}, followed by its {}",
        quoted(&names[0]),
        headings.join(" and ")
    );
    if !others.is_empty() {
        let (lines, names) = (count(others.len(), "name"), some_names(&others));
        run.notice(format!(
            "{source}: passed over {lines} of no variable: {names}"
        ));
    }
    Ok(found)
}

fn absent<T>(names: &[String], found: &[Option<T>]) -> String {
    let lacking = names.iter().zip(found).filter(|(_, own)| own.is_none());
    some_names(lacking.map(|(name, _)| name))
}

/// Reads lines of `name,group`. A variable that has none gets an empty group.
pub fn read_groups(input: Input, names: &[String], run: &Run) -> Result<Vec<String>> {
    let source = input.name().to_owned();
    let mut found = read(input, (names, &["group"]), run, |cells| {
        Ok(cells[0].to_owned())
    })?;
    found
        .iter_mut()
        .for_each(|own| drop(own.take_if(|group| group.is_empty())));
    if found.contains(&None) {
        run.warn(format!(
            "{source} gives no group to {}, so they count as one",
            absent(names, &found)
        ));
    }
    // A group has the spelling that came first.
    let mut spellings = BTreeMap::new();
    let respelt = |group: String| spellings.entry(fold(&group)).or_insert(group).clone();
    Ok((found.into_iter().map(Option::unwrap_or_default))
        .map(respelt)
        .collect())
}

/// Reads lines of `name,x,y`.
pub fn read_positions(input: Input, names: &[String], run: &Run) -> Result<Vec<[f64; 2]>> {
    let source = input.name().to_owned();
    let number = |cell: &str| {
        let found = Value::parse(cell)
            .and_then(Value::number)
            .filter(|x| x.abs() < 1e100);
        found.ok_or_else(|| bad_input!("{} is not a position", quoted(cell)))
    };
    let found = read(input, (names, &["x", "y"]), run, |cells| {
        Ok([number(cells[0])?, number(cells[1])?])
    })?;
    ensure!(
        !found.contains(&None),
        "{source} has no position for {}; add them, or name a new file",
        absent(names, &found)
    );
    Ok(found.into_iter().flatten().collect())
}
